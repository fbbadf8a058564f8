//! Removes the bones that move nothing.

use mesh_core::{NodeId, Scene};

use crate::Result;
use crate::geometry::weights;
use crate::hierarchy::placing;

/// For each skin, which of its bones some position has a weight for. `None` for a skin without a mesh.
pub fn weighted_bones(scene: &Scene) -> Vec<Option<Vec<bool>>> {
    let mut weighted = vec![None; scene.skins.len()];
    for (mesh, skin) in scene.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        let used = weighted[skin].get_or_insert_with(|| vec![false; scene.skins[skin].bones.len()]);
        for weights in scene.meshes[mesh].surfaces.iter().filter_map(|surface| surface.weights.as_ref()) {
            let pairs = weights.bones.iter().zip(weights.values.iter()).filter(|(_, weight)| **weight != 0.0);
            for (&bone, _) in pairs {
                used[usize::from(bone)] = true;
            }
        }
    }
    weighted
}

/// Takes out of every skin the bones whose flag in `keep` is not set, and removes the skins that had no others. No
/// position may have a weight for them.
pub fn remove_bones(scene: &mut Scene, keep: &[bool]) -> Result<()> {
    let numbers = scene.skins.iter().map(|skin| {
        let before =
            |kept: &mut u16, &bone: &NodeId| Some(std::mem::replace(kept, kept.saturating_add(keep[bone].into())));
        skin.bones.iter().any(|&bone| !keep[bone]).then(|| skin.bones.iter().scan(0, before).collect())
    });
    let numbers: Vec<Option<Vec<u16>>> = numbers.collect();
    let numbers_of = |scene: &Scene, node: NodeId| scene.nodes[node].skin.and_then(|skin| numbers[skin].as_ref());
    for (mesh, (_, node)) in placing::split_shared_meshes(scene, numbers_of)?.into_iter().enumerate() {
        if let Some(numbers) = node.and_then(|node| numbers_of(scene, node)) {
            let all = scene.meshes[mesh].surfaces.iter_mut().filter_map(|surface| surface.weights.as_mut());
            for weights in all {
                weights::renumber(weights, numbers);
            }
        }
    }
    for skin in &mut scene.skins {
        let bones = skin.bones.iter().copied().zip(skin.inverse_binds.iter().copied());
        (skin.bones, skin.inverse_binds) = bones.filter(|&(bone, _)| keep[bone]).unzip();
    }
    scene.retain_skins(|_, skin| !skin.bones.is_empty());
    Ok(())
}

/// Removes each bone that has no weight and nothing else under it than such bones, and returns their names. Bones
/// above weighted ones stay, since clips in other files may move them.
pub fn prune_bones(scene: &mut Scene) -> Result<Vec<String>> {
    let is_bone = scene.mark(scene.bones());
    let is_needed =
        |(node, is_bone): (&mesh_core::Node, &bool)| !is_bone || node.mesh.is_some() || node.relies_on_own_axes();
    let mut needed: Vec<bool> = scene.nodes.iter().zip(&is_bone).map(is_needed).collect();
    for (skin, weighted) in scene.skins.iter().zip(weighted_bones(scene)) {
        for (at, &bone) in skin.bones.iter().enumerate() {
            needed[bone] |= weighted.as_ref().is_none_or(|weighted| weighted[at]);
        }
    }
    let keep = scene.with_ancestors(needed);
    let pruned =
        scene.bones().into_iter().filter(|&bone| !keep[bone]).map(|bone| scene.nodes[bone].name.clone()).collect();
    remove_bones(scene, &keep)?;
    scene.retain_nodes(&keep);
    Ok(pruned)
}
