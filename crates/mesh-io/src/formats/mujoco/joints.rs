//! The joints of a robot, and the sections of a model that refer to them.

use glam::DVec3;
use mesh_core::{Joint, JointKind, Link};

use crate::xml::Tag;

/// MuJoCo refuses a range that is empty, so a joint that cannot move gets this much room.
const MIN_RANGE: f64 = 1e-9;

/// The elements that give a body the freedom of `joint`, under `name`.
pub fn elements(joint: &Joint, name: &str) -> Vec<Tag> {
    let new = |name: &str, kind: &str| {
        let mut tag = Tag::new("joint").with("name", name).with("type", kind);
        for (key, value) in [("damping", joint.damping), ("frictionloss", joint.friction)] {
            if value > 0.0 {
                tag.set(key, value);
            }
        }
        tag
    };
    let along = |name: &str, kind: &str, axis: DVec3| new(name, kind).with_numbers("axis", (axis + 0.0).to_array());
    let kind = match joint.kind {
        JointKind::Fixed => return Vec::new(),
        JointKind::Floating => return vec![Tag::new("freejoint").with("name", name)],
        JointKind::Spherical => return vec![new(name, "ball")],
        JointKind::Planar => {
            let (u, v) = joint.axis.any_orthonormal_pair();
            let slides = [("u", u), ("v", v)].map(|(suffix, axis)| along(&format!("{name}/{suffix}"), "slide", axis));
            return slides.into_iter().chain([along(name, "hinge", joint.axis)]).collect();
        }
        JointKind::Revolute => "hinge",
        JointKind::Prismatic => "slide",
    };
    let mut tag = along(name, kind, joint.axis);
    if let Some([low, high]) = joint.limits {
        let high = high.max(low + MIN_RANGE * low.abs().max(1.0));
        tag = tag.with("limited", true).with_numbers("range", [low, high]);
    }
    if joint.value != 0.0 {
        tag.set("ref", joint.value);
    }
    if let Some(effort) = joint.max_effort.filter(|&effort| effort > 0.0) {
        tag = tag.with_numbers("actuatorfrcrange", [-effort, effort]);
    }
    vec![tag]
}

/// Whether any angle is written, which MuJoCo would take for degrees.
pub fn has_angles(links: &[Link]) -> bool {
    let mut joints = links.iter().filter_map(|link| Some(&link.mount.as_ref()?.1));
    joints.any(|joint| joint.kind == JointKind::Revolute && (joint.limits.is_some() || joint.value != 0.0))
}

/// The sections for mimic joints and for velocity limits. `names` has that of the joint of each link.
pub fn sections(links: &[Link], names: &[String]) -> [Tag; 2] {
    let joints = || links.iter().zip(names).filter_map(|(link, name)| Some((&link.mount.as_ref()?.1, name)));
    let of_child = foldhash::HashMap::from_iter(joints().map(|(joint, name)| (joint.child, (joint, name))));
    let mut equality = Tag::new("equality");
    let mut custom = Tag::new("custom");
    for (joint, name) in joints().filter(|(joint, _)| joint.kind.has_value()) {
        if let Some(mimic) = joint.mimic
            && let Some((leader, leader_name)) = of_child.get(&mimic.leader)
        {
            // MuJoCo measures both joints from their `ref`.
            let offset = mimic.multiplier * leader.value + mimic.offset - joint.value;
            let tag = Tag::new("joint").with("name", name).with("joint1", name).with("joint2", leader_name);
            equality.push(tag.with_numbers("polycoef", [offset, mimic.multiplier, 0.0, 0.0, 0.0]));
        }
        // MuJoCo has no limit on velocity, but a controller can read this.
        if let Some(velocity) = joint.max_velocity.filter(|&velocity| velocity > 0.0) {
            custom.push(Tag::new("numeric").with("name", format!("{name}/max_velocity")).with("data", velocity));
        }
    }
    [equality, custom]
}
