//! Applies skins and morph weights, for a format that has nodes but nothing that deforms a mesh.

use glam::DAffine3;
use mesh_core::{Mesh, Placement, Scene, inverse_or_identity};

use crate::Result;
use crate::posed::{self, InstanceBudget};

/// Gives each node whose mesh is skinned or morphed a copy in its stored pose. The nodes stay as they are.
pub fn apply_deformations(scene: &mut Scene) -> Result<()> {
    let view = scene.world();
    let mut budget = InstanceBudget::of(scene);
    let mut copies = Vec::new();
    for (id, node) in scene.nodes.entries() {
        let morph_weights = scene.morph_weights_of(id);
        let is_deformed = node.skin.is_some() || morph_weights.iter().any(|&weight| weight != 0.0);
        let Some(mesh) = node.mesh.filter(|_| is_deformed) else { continue };
        budget.spend(mesh, 1)?;
        let placement = Placement { node: Some(id), mesh, skin: node.skin, world: DAffine3::IDENTITY, morph_weights };
        let mut copy = Mesh { morph_weights: Vec::new(), ..scene.meshes[mesh].clone() };
        for surface in &mut copy.surfaces {
            let is_skinned = node.skin.is_some() && surface.weights.is_some();
            posed::bake_into_world(surface, &view, &placement)?;
            if is_skinned {
                // A skin leaves it in world space, and its node's transform is to apply.
                surface.transform(&inverse_or_identity(&view.transforms()[id]));
            }
        }
        copies.push((id, copy));
    }
    for (id, copy) in copies {
        let mesh = scene.meshes.add(copy);
        let node = &mut scene.nodes[id];
        node.mesh = Some(mesh);
        node.skin = None;
        node.morph_weights.clear();
    }
    scene.retain_skins(|_, _| false);
    for surface in scene.surfaces_mut() {
        surface.weights = None;
    }
    Ok(())
}
