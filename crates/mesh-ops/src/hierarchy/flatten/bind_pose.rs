//! A flat skeleton has one pose, both to show and to bind in. Binding anew in the stored pose is exact only where the
//! bones of each vertex moved together to get there. Otherwise every clip would deform a little wrongly, so the
//! skeleton goes back to its bind pose instead.

use std::collections::BTreeMap;

use glam::{BVec3, DAffine3, DVec3, Vec3};
use mesh_core::{Channel, LocalTransform, NodeId, Property, Scene, Trs, inverse_or_identity};

use crate::posed;

/// Widens the tolerance between bone matrices, for the rounding that builds up along a chain of bones.
const SLACK: f64 = 100.0;

/// Puts the bones in their bind pose if the clips need that, and says whether it did.
pub fn use_bind_pose_if_needed(scene: &mut Scene) -> bool {
    if !scene.moved_by_clips().contains(&true) || !is_bent(scene, &scene.world_transforms()) {
        return false;
    }
    for (node, local) in bind_locals(scene) {
        hold_stored_pose(scene, node);
        scene.nodes[node].transform = LocalTransform::Trs(local);
    }
    scene.stored_bounds = None;
    true
}

/// Each bone with its transform in the bind pose, a parent before its children.
pub fn bind_locals(scene: &Scene) -> Vec<(NodeId, Trs)> {
    let parents = scene.parents();
    let mut worlds = scene.world_transforms();
    let wanted = bind_worlds(scene, &worlds);
    let mut locals = Vec::new();
    for node in scene.descend(&scene.roots()) {
        let parent = parents[node].map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
        let local = wanted[node].map(|world| Trs::nearest_to(&(inverse_or_identity(&parent) * world)));
        worlds[node] = parent * local.map_or(scene.nodes[node].transform.matrix(), |local| local.matrix());
        locals.extend(local.map(|local| (node, local)));
    }
    locals
}

/// The nodes that are stored at a scale of 0 or near it and whose scale a clip sets, each with the axes concerned.
pub fn collapsed_axes(scene: &Scene) -> BTreeMap<NodeId, BVec3> {
    /// Maya stores 1e-12 for a scale of 0, and animators type 0.0001 to hide a prop. A mesh baked at under this share
    /// of the size that it grows to has lost most of its digits to its place in the world.
    const COLLAPSED_SHARE: f64 = 2e-4;
    /// No change of units gives a scale this small.
    const LEAST_SCALE: f64 = 1e-10;
    let mut collapsed = BTreeMap::new();
    for channel in scene.clips.iter().flat_map(|clip| &clip.channels) {
        let (Some(node), Property::Scale) = (channel.node, channel.property) else { continue };
        // A cubic key is its value between two tangents.
        let per_key = channel.values_per_key();
        let keys = channel.values.as_chunks().0.iter().skip(per_key / 2).step_by(per_key);
        let largest = keys.fold(DVec3::ZERO, |largest, &key| largest.max(Vec3::from(key).abs().as_dvec3()));
        let stored = scene.nodes[node].transform.trs().scale.abs();
        // A clip that is attached later may grow a node that these leave collapsed.
        let axes = stored.cmple(largest * COLLAPSED_SHARE) | stored.cmplt(DVec3::splat(LEAST_SCALE));
        if axes.any() {
            *collapsed.entry(node).or_insert(BVec3::FALSE) |= axes;
        }
    }
    collapsed
}

/// Gives a scale of 1 to the [collapsed axes](collapsed_axes), since nothing can be bound to a point or a plane.
/// Returns how many nodes had some.
pub fn expand_collapsed(scene: &mut Scene) -> usize {
    let collapsed = collapsed_axes(scene);
    for (&node, &axes) in &collapsed {
        hold_stored_pose(scene, node);
        let trs = scene.nodes[node].transform.trs();
        let scale = DVec3::select(axes, DVec3::ONE, trs.scale);
        scene.nodes[node].transform = LocalTransform::Trs(Trs { scale, ..trs });
    }
    collapsed.len()
}

/// Whether some vertex blends bones that have moved apart since binding.
fn is_bent(scene: &Scene, worlds: &[DAffine3]) -> bool {
    scene.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)).any(|(mesh, skin)| {
        let matrices = scene.skins[skin].matrices(worlds);
        scene.meshes[mesh].surfaces.iter().any(|surface| {
            let (Some(weights), reach) = (&surface.weights, posed::largest_coordinate(surface)) else { return false };
            (0..weights.count()).any(|position| {
                let mut used = weights.of(position).map(|(bone, _)| &matrices[usize::from(bone)]);
                used.next().is_some_and(|first| used.any(|other| !posed::same_matrix(first, other, SLACK * reach)))
            })
        })
    })
}

/// Where each bone is in the bind pose, with every skin's topmost bone staying put.
fn bind_worlds(scene: &Scene, worlds: &[DAffine3]) -> Vec<Option<DAffine3>> {
    let mut ranks = vec![0; scene.nodes.len()];
    for (rank, node) in scene.descend(&scene.roots()).into_iter().enumerate() {
        ranks[node] = rank;
    }
    let mut wanted: Vec<Option<DAffine3>> = vec![None; scene.nodes.len()];
    for skin in &scene.skins {
        let bones = || skin.bones.iter().copied().zip(&skin.inverse_binds);
        // A bone that an earlier skin has placed decides where this one goes.
        let Some((anchor, inverse_bind)) = bones().min_by_key(|&(bone, _)| (wanted[bone].is_none(), ranks[bone]))
        else {
            continue;
        };
        let mesh_to_world = wanted[anchor].unwrap_or(worlds[anchor]) * *inverse_bind;
        for (bone, inverse_bind) in bones() {
            wanted[bone].get_or_insert(mesh_to_world * inverse_or_identity(inverse_bind));
        }
    }
    wanted
}

/// A clip leaves what it does not animate in the stored pose, so that pose goes into the clips before it changes.
pub fn hold_stored_pose(scene: &mut Scene, node: NodeId) {
    let stored = scene.nodes[node].transform.trs();
    for clip in &mut scene.clips {
        for property in Property::TRS {
            if !clip.channels.iter().any(|channel| (channel.node, channel.property) == (Some(node), property)) {
                clip.channels.push(Channel::linear(node, property, vec![0.0].into(), property.key(&stored).into()));
            }
        }
    }
}
