//! Bakes the hierarchy for a format that holds a rest pose apart from the bind pose.

use glam::DAffine3;
use mesh_core::{
    Channel, Clip, Code, LocalTransform, MeshId, NodeId, Property, Scene, Trs, Warnings, inverse_or_identity,
};

use crate::Result;
use crate::hierarchy::flatten;

/// As flattening, except that a skeleton which is stored bent stays bent, and bound as it was.
pub fn flatten_keeping_pose(scene: &mut Scene, warnings: &mut Warnings) -> Result<()> {
    if is_flat(scene) {
        return Ok(());
    }
    // Flattening keeps every clip exact, so the stored pose passes through it as one.
    let hold = |bone: NodeId| {
        let trs = scene.nodes[bone].transform.trs();
        Property::TRS.map(|property| Channel::linear(bone, property, vec![0.0].into(), property.key(&trs).into()))
    };
    let channels: Vec<Channel> = scene.bones().into_iter().flat_map(hold).collect();
    if channels.is_empty() {
        return flatten::flatten(scene, true, warnings);
    }
    scene.clips.push(Clip { channels, ..Clip::default() });
    let mut arising = Warnings::default();
    flatten::flatten(scene, true, &mut arising)?;
    for it in arising.iter().filter(|warning| warning.code != Code::LostSkin) {
        warnings.push(it.clone());
    }
    for channel in scene.clips.pop().into_iter().flat_map(|clip| clip.channels) {
        let Some(node) = channel.node.map(|node| &mut scene.nodes[node]) else { continue };
        let mut trs = node.transform.trs();
        // A part that flattening left alone keeps all its digits.
        if channel.property.key(&trs)[..] != channel.values[..] {
            channel.pose(0.0, &mut trs);
        }
        node.transform = LocalTransform::Trs(trs);
    }
    Ok(())
}

/// Whether the nodes are the bones of one skin, bound without shear, and then each mesh in its own place.
fn is_flat(scene: &Scene) -> bool {
    /// The shear that rounding explains, relative to the largest number of a matrix.
    const MAX_SHEAR: f64 = 1e-6;
    let [skin] = &scene.skins[..] else { return false };
    let count = skin.bones.len();
    let parents = scene.parents();
    let is_bone = |(bone, &node): (usize, &NodeId)| {
        node.index() == bone
            && scene.nodes[node].mesh.is_none()
            && parents[node].is_none_or(|parent| parent.index() < count)
    };
    let has_no_shear = |bone: usize| {
        let to_parent = parents[bone].map_or(DAffine3::IDENTITY, |parent| skin.inverse_binds[parent]);
        let local = to_parent * inverse_or_identity(&skin.inverse_binds[bone]);
        let size = local.matrix3.to_cols_array().into_iter().fold(0.0, |most, number| number.abs().max(most));
        Trs::nearest_to(&local).matrix().abs_diff_eq(local, MAX_SHEAR * size)
    };
    let is_in_place = |(mesh, node): (usize, usize)| {
        let held = &scene.nodes[node];
        let is_root = parents[node].is_none();
        let mut surfaces = scene.meshes[mesh].surfaces.iter();
        (held.mesh, held.transform.matrix()) == (Some(MeshId(mesh)), DAffine3::IDENTITY)
            && is_root
            && held.instances.is_none()
            && held.morph_weights.iter().chain(&scene.meshes[mesh].morph_weights).all(|&weight| weight == 0.0)
            && surfaces.all(|surface| surface.weights.is_some() == held.skin.is_some())
    };
    let mut moved = scene.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.node);
    scene.root_sets.is_empty()
        && scene.nodes.len() == count + scene.meshes.len()
        && skin.bones.iter().enumerate().all(is_bone)
        && (0..count).all(has_no_shear)
        && (count..scene.nodes.len()).enumerate().all(is_in_place)
        && moved.all(|node| node.index() < count)
}
