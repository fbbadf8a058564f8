//! The bodies of a scene as the links of robots, and the motion of their joints.

use glam::DMat3;

use crate::{Joint, JointKind, LocalTransform, Motion, NodeId, PlacedBody, Scene};

/// A rigid body with the joint that holds it, as [`Scene::links`] gives it. Links refer to each other by their indices
/// in that list.
#[derive(Clone, Debug)]
pub struct Link {
    /// Its node, place and mass.
    pub body: PlacedBody,
    /// The link that its joint is mounted on, and that joint in the coordinates of the body's pose. A root has none.
    pub mount: Option<(usize, Joint)>,
    /// The topmost link that it is welded to by fixed joints, which may be itself.
    pub weld: usize,
    /// Whether forces move it, rather than the world or a program.
    pub is_moving: bool,
}

impl Scene {
    /// Whether any body is a link of a robot.
    pub fn is_robot(&self) -> bool {
        self.nodes.iter().any(|node| node.body.as_ref().is_some_and(|body| body.is_link))
    }

    /// Every rigid body, after the one that it is mounted on. A joint counts only between a body and one further down.
    pub fn links(&self) -> Vec<Link> {
        let mut bodies = vec![None; self.nodes.len()];
        let mut scales = vec![None; self.nodes.len()];
        let worlds = self.world_transforms();
        for body in self.placed_bodies() {
            let node = body.node;
            scales[node] = Some(body.pose.matrix3.transpose() * worlds[node].matrix3).filter(is_scaled);
            bodies[node] = Some(body);
        }
        let mut joints = self.joints.clone();
        transform_joints(&mut joints, &scales);
        let mut joint_of = vec![None; self.nodes.len()];
        for joint in joints {
            let child = joint.child;
            joint_of[child] = Some(joint);
        }

        let mut links: Vec<Link> = Vec::new();
        let mut index_of = vec![None::<usize>; self.nodes.len()];
        for node in self.descend(&self.roots()) {
            let Some(body) = bodies[node].take() else { continue };
            let mount = joint_of[node].take().and_then(|joint| Some((index_of[joint.parent]?, joint)));
            let (weld, is_moving) = match &mount {
                Some((parent, joint)) if joint.kind == JointKind::Fixed => {
                    (links[*parent].weld, links[*parent].is_moving)
                }
                Some(_) => (links.len(), true),
                None => (links.len(), body.motion == Motion::Dynamic),
            };
            index_of[node] = Some(links.len());
            links.push(Link { body, mount, weld, is_moving });
        }
        links
    }

    /// Has the joints follow `changes`: for each node, the linear change of its own coordinates, if any.
    pub fn transform_joints(&mut self, changes: &[Option<DMat3>]) {
        transform_joints(&mut self.joints, changes);
    }

    /// Moves each joint to its entry of `values`, with all that hangs on it. One that mimics another follows that one.
    pub fn set_joint_values(&mut self, values: &[f64]) {
        for (index, value) in self.with_followers(values).into_iter().enumerate() {
            let joint = &mut self.joints[index];
            if joint.kind.has_value() && value != joint.value {
                let node = &mut self.nodes[joint.child];
                let moved = node.transform.matrix() * joint.motion(value - joint.value);
                node.transform = LocalTransform::of(&moved);
                joint.value = value;
                self.stored_bounds = None;
            }
        }
    }

    /// `values`, one for each joint, in which those that mimic another have what follows from its value.
    pub fn with_followers(&self, values: &[f64]) -> Vec<f64> {
        let joint_of = self.joints_of_nodes();
        let leader_of = |joint: usize| joint_of[self.joints[joint].mimic?.leader];
        let mut values = values.to_vec();
        let mut is_settled = vec![false; values.len()];
        for first in 0..values.len() {
            let mut followers = Vec::new();
            let mut next = Some(first);
            while let Some(joint) = next.filter(|&joint| !is_settled[joint]) {
                is_settled[joint] = true;
                followers.push(joint);
                next = leader_of(joint);
            }
            for joint in followers.into_iter().rev() {
                if let Some((mimic, leader)) = self.joints[joint].mimic.zip(leader_of(joint)) {
                    values[joint] = mimic.multiplier * values[leader] + mimic.offset;
                }
            }
        }
        values
    }

    /// For each node, the index of the joint whose child it is.
    pub fn joints_of_nodes(&self) -> Vec<Option<usize>> {
        let mut joint_of = vec![None; self.nodes.len()];
        for (index, joint) in self.joints.iter().enumerate() {
            joint_of[joint.child] = Some(index);
        }
        joint_of
    }

    /// For each body's node, the nodes that move with it, itself first. It is empty for other nodes.
    pub fn members_of_bodies(&self) -> Vec<Vec<NodeId>> {
        let body_of = self.bodies_of_nodes();
        let mut members = vec![Vec::new(); self.nodes.len()];
        for node in self.descend(&self.roots()) {
            if let Some(body) = body_of[node] {
                members[body].push(node);
            }
        }
        members
    }
}

fn is_scaled(matrix: &DMat3) -> bool {
    /// What the product of a rotation and its inverse leaves.
    const ROUNDING: f64 = 1e-12;
    !matrix.abs_diff_eq(DMat3::IDENTITY, ROUNDING)
}

fn transform_joints(joints: &mut [Joint], changes: &[Option<DMat3>]) {
    let mut factors = vec![1.0; changes.len()];
    for joint in joints.iter_mut() {
        if let Some(change) = &changes[joint.child] {
            factors[joint.child] = joint.transform(change);
        }
    }
    for joint in joints {
        if let Some(mimic) = &mut joint.mimic {
            mimic.multiplier *= factors[joint.child] / factors[mimic.leader];
            mimic.offset *= factors[joint.child];
        }
    }
}
