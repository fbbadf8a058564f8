//! Turns a whole scene from one up axis to another.
//!
//! Every local space turns with the world, so a transform `T` becomes `R T R⁻¹`. No wrapper node is added, and a
//! skeleton still fits a clip that was turned on its own.

use foldhash::HashMap;
use glam::{DQuat, Quat, Vec3};

use crate::{AxisTurn, LocalTransform, Node, Property, Scene, Stream, Trs};

/// Edits each shared stream once, so that it stays shared.
struct SharedEdits<T>(HashMap<usize, (Stream<T>, Stream<T>)>);

impl<T> SharedEdits<T> {
    fn new() -> Self {
        Self(HashMap::default())
    }

    fn recall(&self, stream: &Stream<T>) -> Option<Stream<T>> {
        self.0.get(&stream.identity()).map(|(_, edited)| edited.clone())
    }

    /// Holding the original keeps its identity from being reused.
    fn remember(&mut self, original: Stream<T>, edited: &Stream<T>) {
        self.0.insert(original.identity(), (original, edited.clone()));
    }
}

impl Scene {
    /// Rotates the geometry, nodes, instances, bind poses and clips by `turn`. Only Gaussian splats are rounded.
    pub fn turn(&mut self, turn: AxisTurn) {
        if turn.matrix() == glam::DAffine3::IDENTITY {
            return;
        }
        self.turn_surfaces(turn);
        self.stored_bounds = self.stored_bounds.map(|bounds| bounds.turned(turn));
        for node in &mut self.nodes {
            turn_node(node, turn);
        }
        for inverse_bind in self.skins.iter_mut().flat_map(|skin| &mut skin.inverse_binds) {
            *inverse_bind = turn.affine(inverse_bind);
        }
        for channel in self.clips.iter_mut().flat_map(|clip| &mut clip.channels) {
            match channel.property {
                Property::Translation => edit_keys(&mut channel.values, |key| turn.vec3(key.into()).into()),
                Property::Scale => edit_keys(&mut channel.values, |key| turn.factors(key)),
                Property::Rotation => edit_keys(&mut channel.values, |key| turn.quat(Quat::from_array(key)).into()),
                _ => {}
            }
        }
        self.transform_joints(&vec![Some(turn.matrix().matrix3); self.nodes.len()]);
        self.restore_own_axes(turn);
    }

    fn turn_surfaces(&mut self, turn: AxisTurn) {
        let mut uses = HashMap::<usize, usize>::default();
        for surface in self.surfaces() {
            *uses.entry(surface.positions.identity()).or_default() += 1;
        }
        let mut vectors = SharedEdits::new();
        let mut tangents = SharedEdits::new();
        for surface in self.surfaces_mut() {
            if uses[&surface.positions.identity()] == 1 {
                surface.turn(turn);
                continue;
            }
            let original = surface.clone();
            surface.turn(turn);
            for (before, after) in
                [(original.positions, &mut surface.positions), (original.normals, &mut surface.normals)]
            {
                match vectors.recall(&before) {
                    Some(shared) => *after = shared,
                    None => vectors.remember(before, after),
                }
            }
            match tangents.recall(&original.tangents) {
                Some(shared) => surface.tangents = shared,
                None => tangents.remember(original.tangents, &surface.tangents),
            }
        }
    }

    /// A camera looks along its own -Z and a capsule lies along its own Y, so their local spaces must not turn.
    fn restore_own_axes(&mut self, turn: AxisTurn) {
        let rotation = DQuat::from_mat3(&turn.matrix().matrix3);
        let Some(back) = AxisTurn::from_matrix(&turn.matrix().inverse()) else { return };
        let is_bone = self.mark(self.bones());
        for index in self.nodes.ids() {
            let node = &mut self.nodes[index];
            if node.camera.is_none() && node.light.is_none() && node.colliders.is_empty() {
                continue;
            }
            if node.mesh.is_some() || node.body.is_some() || !node.children.is_empty() || is_bone[index] {
                // The node's other users need the turned space, so what relies on its own axes moves to a child.
                self.move_attachments_to_child(index, LocalTransform::Trs(Trs { rotation, ..Trs::IDENTITY }));
                continue;
            }
            match &mut node.transform {
                LocalTransform::Matrix(matrix) => *matrix *= turn.matrix(),
                LocalTransform::Trs(trs) => {
                    trs.rotation = (trs.rotation * rotation).normalize();
                    trs.scale = back.factors(trs.scale.to_array()).into();
                }
            }
            let channels = self.clips.iter_mut().flat_map(|clip| &mut clip.channels);
            for channel in channels.filter(|channel| channel.node == Some(index)) {
                match channel.property {
                    Property::Scale => edit_keys(&mut channel.values, |key| back.factors(key)),
                    Property::Rotation => {
                        edit_keys(&mut channel.values, |key| (Quat::from_array(key) * rotation.as_quat()).into());
                    }
                    _ => {}
                }
            }
        }
    }
}

fn edit_keys<const WIDTH: usize>(values: &mut Stream<f32>, change: impl Fn([f32; WIDTH]) -> [f32; WIDTH]) {
    for key in values.edit().as_chunks_mut().0 {
        *key = change(*key);
    }
}

fn turn_node(node: &mut Node, turn: AxisTurn) {
    match &mut node.transform {
        LocalTransform::Matrix(matrix) => *matrix = turn.affine(matrix),
        LocalTransform::Trs(trs) => {
            trs.translation = turn.dvec3(trs.translation);
            trs.rotation = turn.dquat(trs.rotation);
            trs.scale = turn.factors(trs.scale.to_array()).into();
        }
    }
    if let Some(body) = &mut node.body {
        body.transform(&turn.matrix().matrix3);
    }
    if let Some(instances) = &mut node.instances {
        instances.translations.update(|_, translation| turn.vec3(translation));
        instances.rotations.update(|_, rotation| turn.quat(rotation));
        instances.scales.update(|_, scale| Vec3::from(turn.factors(scale.to_array())));
    }
}
