//! The rigid bodies of a scene, as an engine sees them.

use glam::DAffine3;
use mesh_geom::mass::combined_mass;
use mesh_geom::transform_shape::place_mass;

use crate::{BodyInfo, Joint, JointInfo, NodeId, PlacedBody, Scene, Trs};

/// What the product of a transform and its inverse leaves.
const ROUNDING: f64 = 1e-13;

impl Scene {
    /// Whether any node is a rigid body.
    pub fn has_bodies(&self) -> bool {
        self.nodes.iter().any(|node| node.body.is_some())
    }

    /// For each node, the rigid body that it moves with: the nearest one at or above it.
    pub fn bodies_of_nodes(&self) -> Vec<Option<NodeId>> {
        let mut bodies = vec![None; self.nodes.len()];
        for id in self.descend(&self.roots()) {
            if self.nodes[id].body.is_some() {
                bodies[id] = Some(id);
            }
            for &child in &self.nodes[id].children {
                bodies[child] = bodies[id];
            }
        }
        bodies
    }

    /// Every rigid body with its place and its mass, in the order of the nodes.
    pub fn placed_bodies(&self) -> Vec<PlacedBody> {
        if !self.has_bodies() {
            return Vec::new();
        }
        let worlds = self.world_transforms();
        let mut members = vec![Vec::new(); self.nodes.len()];
        for (id, body) in self.nodes.ids().zip(self.bodies_of_nodes()) {
            if let Some(body) = body {
                members[body].push(id);
            }
        }
        let mut placed = Vec::new();
        for (node, body) in self.nodes.entries().filter_map(|(id, node)| Some((id, node.body.as_ref()?))) {
            let pose = Trs::rigid_part(&worlds[node]);
            let in_body = |mass, holder: NodeId| match pose.inverse() * worlds[holder] {
                matrix if matrix.abs_diff_eq(DAffine3::IDENTITY, ROUNDING) => mass,
                matrix => place_mass(&mass, &matrix),
            };
            let mut masses = Vec::new();
            for &member in &members[node] {
                masses.extend(self.nodes[member].colliders.iter().filter_map(|it| Some(in_body(it.mass?, member))));
            }
            let mass = body.mass.map(|stated| in_body(stated, node)).or_else(|| combined_mass(&masses));
            placed.push(PlacedBody { node, motion: body.motion, pose, mass: mass.filter(|it| it.mass > 0.0) });
        }
        placed
    }

    /// Describes each rigid body.
    pub fn describe_bodies(&self) -> Vec<BodyInfo> {
        self.placed_bodies().iter().map(|body| BodyInfo::of(&self.nodes[body.node].name, body)).collect()
    }

    /// Describes each joint.
    pub fn describe_joints(&self) -> Vec<JointInfo> {
        let joint_of = self.joints_of_nodes();
        let describe = |joint: &Joint| JointInfo {
            name: joint.name.clone(),
            kind: joint.kind,
            parent: self.nodes[joint.parent].name.clone(),
            child: self.nodes[joint.child].name.clone(),
            axis: joint.axis.into(),
            value: joint.value,
            limits: joint.limits,
            max_effort: joint.max_effort,
            max_velocity: joint.max_velocity,
            damping: joint.damping,
            friction: joint.friction,
            mimics: joint.mimic.and_then(|mimic| Some(self.joints[joint_of[mimic.leader]?].name.clone())),
            multiplier: joint.mimic.map(|mimic| mimic.multiplier),
            offset: joint.mimic.map(|mimic| mimic.offset),
        };
        self.joints.iter().map(describe).collect()
    }
}
