//! The links and the joints of a robot as labelled values, which a dump prints and a diff compares.

use mesh_core::{Aabb, JointKind, Scene};
use mesh_geom::transform_shape::place_mass;

use crate::robot::shapes;

/// The rows that are points in the world.
pub(crate) const PLACES: [&str; 3] = ["origin", "center-of-mass", "collision-bounds"];

/// A link or a joint. Its numbers are in the world, so they do not depend on how its own axes are turned.
#[derive(Clone, Debug)]
pub struct Part {
    /// "link" or "joint".
    pub noun: &'static str,
    /// Its name.
    pub name: String,
    /// Its kind and the names that it refers to, each with its label.
    pub words: Vec<(&'static str, String)>,
    /// Its numbers, each row with its label.
    pub numbers: Vec<(&'static str, Vec<f64>)>,
}

/// Each link of `scene`, and then each joint; nothing unless it is a robot.
pub fn parts(scene: &Scene) -> Vec<Part> {
    if !scene.is_robot() {
        return Vec::new();
    }
    let links = scene.links();
    let mut parts = Vec::new();
    for (link, colliders) in links.iter().zip(shapes::collisions(scene, &links, |_| true)) {
        let body = &link.body;
        let mut numbers = vec![("origin", body.pose.translation.to_array().to_vec())];
        if let Some(mass) = body.mass.map(|mass| place_mass(&mass, &body.pose)) {
            numbers.extend([
                ("mass", vec![mass.mass]),
                ("center-of-mass", mass.center.into()),
                ("inertia", mass.inertia.concat()),
            ]);
        }
        let points = colliders.iter().flat_map(|surface| surface.positions.iter());
        let bounds = Aabb::around(points.map(|point| body.pose.transform_point3(point.as_dvec3()).as_vec3()));
        if !bounds.is_empty() {
            numbers.push(("collision-bounds", [bounds.min, bounds.max].map(|it| it.as_dvec3().to_array()).concat()));
        }
        parts.push(Part { noun: "link", name: scene.nodes[body.node].name.clone(), words: Vec::new(), numbers });
    }

    let worlds = scene.world_transforms();
    for (joint, info) in scene.joints.iter().zip(scene.describe_joints()) {
        let mut words = vec![("type", joint.kind.name().to_owned()), ("parent", info.parent), ("child", info.child)];
        words.extend(info.mimics.map(|leader| ("mimics", leader)));
        let has_axis = joint.kind.has_value() || joint.kind == JointKind::Planar;
        let single = |number: Option<f64>| number.filter(|&number| number != 0.0).map(|number| vec![number]);
        let rows = [
            ("axis", has_axis.then(|| worlds[joint.child].transform_vector3(joint.axis).to_array().to_vec())),
            ("limits", joint.limits.map(Vec::from)),
            ("max-effort", single(joint.max_effort)),
            ("max-velocity", single(joint.max_velocity)),
            ("damping", single(Some(joint.damping))),
            ("friction", single(Some(joint.friction))),
            ("multiplier-and-offset", joint.mimic.map(|mimic| vec![mimic.multiplier, mimic.offset])),
        ];
        let numbers = rows.into_iter().filter_map(|(label, row)| Some((label, row?))).collect();
        parts.push(Part { noun: "joint", name: info.name, words, numbers });
    }
    parts
}
