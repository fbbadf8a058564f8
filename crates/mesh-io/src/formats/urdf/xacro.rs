//! Tells a xacro template from a URDF. Published URDFs have leftovers of xacro that mean nothing, and those pass.

use crate::xml::Tag;
use crate::{Error, ErrorKind, Result};

const PREFIX: &str = "xacro:";

/// Elements that may add links or leave them out.
const STRUCTURAL: [&str; 3] = ["include", "if", "unless"];

/// Fails if what `robot` describes is known only once xacro has run.
pub fn require_expanded(robot: &Tag) -> Result<()> {
    let macros = robot.children_named("xacro:macro").filter_map(|tag| tag.attribute("name"));
    let macros = foldhash::HashSet::from_iter(macros);
    let has_links = robot.child("link").is_some();
    let changes_robot = |tag: &Tag| {
        tag.name
            .strip_prefix(PREFIX)
            .is_some_and(|name| !has_links || STRUCTURAL.contains(&name) || macros.contains(name))
    };
    let has_expression = |tag: &Tag| tag.attribute_values().any(|value| value.contains("${") || value.contains("$("));

    let mut found = robot.children().find(|tag| changes_robot(tag));
    let mut pending = Vec::from_iter(robot.children().filter(|tag| ["link", "joint"].contains(&&tag.name[..])));
    pending.reverse();
    while let Some(tag) = pending.pop().filter(|_| found.is_none()) {
        found = (changes_robot(tag) || has_expression(tag)).then_some(tag);
        pending.extend(tag.children());
    }
    let Some(tag) = found else { return Ok(()) };
    let message = "this is a xacro template; run `xacro` on it first, as in `xacro robot.urdf.xacro > robot.urdf`";
    Err(Error::new(ErrorKind::Unsupported, message).at(&tag.place))
}
