//! The motion that a `<joint>` allows: its type, axis, limits and dynamics.

use glam::DVec3;
use mesh_core::{Carried, Joint, JointKind, Mimic, NodeId};

use super::carried::Origin;
use super::values::{bound, coordinates, invalid, is_near, number_or, numbers_or, required, short};
use crate::Result;
use crate::text::excerpt;
use crate::xml::Tag;

/// The type of a revolute joint without limits.
const CONTINUOUS: &str = "continuous";

/// Files write a limit of at least this size for none. USD could not hold a much larger one.
const UNLIMITED: f64 = 1e30;

/// The joint of `tag` between two nodes, without what it mimics.
pub fn read(tag: &Tag, parent: NodeId, child: NodeId) -> Result<Joint> {
    let type_name = required(tag, "type")?;
    let kind = JointKind::ALL.into_iter().find(|kind| kind.name() == type_name);
    let kind = kind.or((type_name == CONTINUOUS).then_some(JointKind::Revolute));
    let kind = kind.ok_or_else(|| invalid(tag, format!("'{}' is no type of joint", excerpt(type_name))))?;
    let mut joint = Joint::new(kind, parent, child);
    joint.name = tag.attribute("name").unwrap_or_default().to_owned();
    joint.carried = Carried::new(Origin::of(tag));
    if let Some(axis) = tag.child("axis").filter(|_| kind.has_value() || kind == JointKind::Planar) {
        let direction = DVec3::from(numbers_or(axis, "xyz", [1.0, 0.0, 0.0])?).try_normalize();
        joint.axis = direction.ok_or_else(|| invalid(axis, "the axis has no direction"))?;
    }
    if let Some(limit) = tag.child("limit").filter(|_| kind.has_value()) {
        let within_reach = |key: &str| Ok::<_, crate::Error>(bound(limit, key)?.filter(|it| it.abs() < UNLIMITED));
        joint.max_effort = within_reach("effort")?;
        joint.max_velocity = within_reach("velocity")?;
        let ends = [bound(limit, "lower")?, bound(limit, "upper")?];
        let [low, high] = ends.map(|end| end.unwrap_or(0.0).clamp(-UNLIMITED, UNLIMITED));
        // Bullet's files turn the range round to say that there is none.
        let is_limited = ends != [None; 2] && low <= high && [low, high] != [-UNLIMITED, UNLIMITED];
        joint.limits = (is_limited && type_name != CONTINUOUS).then_some([low, high]);
    }
    if let Some(dynamics) = tag.child("dynamics") {
        joint.damping = number_or(dynamics, "damping", 0.0)?;
        joint.friction = number_or(dynamics, "friction", 0.0)?;
    }
    Ok(joint)
}

pub fn read_mimic(tag: &Tag, leader: NodeId) -> Result<Mimic> {
    Ok(Mimic { leader, multiplier: number_or(tag, "multiplier", 1.0)?, offset: number_or(tag, "offset", 0.0)? })
}

/// Makes `tag` say what [`read`] takes from it, but for the name.
pub fn set(tag: &mut Tag, joint: &Joint) {
    const ROUNDING: f64 = 1e-10;
    let old = read(tag, joint.parent, joint.child).ok();
    let old = old.filter(|old| old.kind == joint.kind && old.limits.is_some() == joint.limits.is_some());
    let old = old.unwrap_or_else(|| {
        let is_wheel = joint.kind == JointKind::Revolute && joint.limits.is_none();
        tag.set("type", if is_wheel { CONTINUOUS } else { joint.kind.name() });
        Joint { axis: DVec3::NAN, ..Joint::new(joint.kind, joint.parent, joint.child) }
    });
    if (joint.kind.has_value() || joint.kind == JointKind::Planar) && !old.axis.abs_diff_eq(joint.axis, ROUNDING) {
        tag.child_mut("axis").set("xyz", coordinates(joint.axis));
    }
    let numbers = |joint: &Joint| {
        [
            ("limit", "lower", joint.limits.map(|[low, _]| low)),
            ("limit", "upper", joint.limits.map(|[_, high]| high)),
            // A range without these two is invalid.
            ("limit", "effort", joint.max_effort.or(joint.limits.map(|_| 0.0))),
            ("limit", "velocity", joint.max_velocity.or(joint.limits.map(|_| 0.0))),
            ("dynamics", "damping", Some(joint.damping)),
            ("dynamics", "friction", Some(joint.friction)),
        ]
    };
    for ((element, key, wanted), (_, _, old)) in numbers(joint).into_iter().zip(numbers(&old)) {
        if let Some(wanted) = wanted.filter(|&wanted| !old.is_some_and(|old| is_near(old, wanted))) {
            tag.child_mut(element).set(key, short(wanted));
        }
    }
}

/// Makes the joint of `tag` follow the one called `leader`.
pub fn set_mimic(tag: &mut Tag, mimic: &Mimic, leader: &str) {
    let tag = tag.child_mut("mimic");
    tag.set("joint", leader);
    for (key, wanted, default) in [("multiplier", mimic.multiplier, 1.0), ("offset", mimic.offset, 0.0)] {
        if !number_or(tag, key, default).is_ok_and(|old| is_near(old, wanted)) {
            tag.set(key, short(wanted));
        }
    }
}
