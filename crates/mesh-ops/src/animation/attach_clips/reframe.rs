//! Restates a rig in the bone axes and the bone scale of another, so that the two can share one skeleton.

use glam::DAffine3;
use mesh_core::{LocalTransform, Node, Scene, Trs, inverse_or_identity};

use super::RestPose;
use super::fit::{BoneFrame, fit};
use super::keys::change_bone_frame;
use super::pairing::Rigs;
use crate::hierarchy::similarity::Similarity;

/// Gives the bones of `scene` the own coordinates of their namesakes in `model`. Its meshes and clips stay as they
/// look. Rigs that already agree, or that do not match at all, are left alone.
pub(crate) fn reframe_bones(scene: &mut Scene, model: &Scene) {
    let rigs = Rigs::new(model, scene);
    let Ok(fits) = fit(&rigs, RestPose::Stored) else { return };
    let mut frames: Vec<Option<BoneFrame>> = vec![None; scene.nodes.len()];
    // For a topmost bone: the change of its parent's coordinates, and the model's transform above it.
    let mut roots = Vec::new();
    for (pair, fit) in rigs.pairs.iter().zip(&fits) {
        if pair.is_bone && fit.after.matrix() != DAffine3::IDENTITY {
            frames[pair.source] = Some(fit.after);
        }
        let is_carried = pair.source_path.iter().any(|&node| rigs.moves[node]);
        if pair.is_bone && pair.parent.is_none() && !is_carried && Similarity::of(&fit.before).is_some() {
            roots.push((pair.source, fit.before, rigs.target_transform(&pair.target_path)));
        }
    }
    if frames.iter().all(Option::is_none) {
        return;
    }

    // What a bone holds keeps the old coordinates, on a child.
    for node in scene.nodes.ids() {
        if frames[node].is_some() && (scene.nodes[node].mesh.is_some() || scene.nodes[node].relies_on_own_axes()) {
            scene.move_attachments_to_child(node, LocalTransform::default());
        }
    }
    frames.resize(scene.nodes.len(), None);
    let mut parents = scene.parents();
    let undo = |frame: BoneFrame| inverse_or_identity(&frame.matrix());
    let mut befores: Vec<Option<DAffine3>> = parents.iter().map(|&parent| frames[parent?].map(undo)).collect();
    for &(root, before, _) in &roots {
        befores[root] = Some(before);
    }

    for (id, node) in scene.nodes.iter_mut().enumerate() {
        if befores[id].is_some() || frames[id].is_some() {
            let after = frames[id].map_or(DAffine3::IDENTITY, |frame| frame.matrix());
            let matrix = befores[id].unwrap_or(DAffine3::IDENTITY) * node.transform.matrix() * after;
            node.transform = LocalTransform::Trs(Trs::nearest_to(&matrix));
        }
    }
    for channel in scene.channels_mut() {
        let Some(node) = channel.moved_node() else { continue };
        if let Some(before) = befores[node].as_ref().and_then(Similarity::of) {
            before.fold_into_keys(channel);
        }
        if let Some(frame) = &frames[node] {
            change_bone_frame(channel, frame);
        }
    }
    for skin in &mut scene.skins {
        for (&bone, inverse_bind) in skin.bones.iter().zip(&mut skin.inverse_binds) {
            if let Some(frame) = frames[bone] {
                *inverse_bind = undo(frame) * *inverse_bind;
            }
        }
    }
    for (root, _, above) in roots {
        let transform = LocalTransform::Trs(Trs::nearest_to(&above));
        parents[root] = Some(scene.add_root(Node { transform, ..Node::default() }));
        parents.push(None);
    }
    scene.set_parents(&parents);
}
