//! Moves the offset of a mesh that lies far from its own origin into the nodes and skins that place it, so that its
//! 32-bit positions keep their digits. What a viewer shows stays the same.

use glam::DVec3;
use mesh_core::far::{COARSE_DISTANCE, Extent, FARTHEST};
use mesh_core::{Mesh, Scene, Surface};
use mesh_geom::parallel::Jobs;

use crate::hierarchy::placing::{self, MeshFrame, NamedNodes};

/// Lets the surfaces be moved far from their origin without rounding. [`recenter_meshes`] should follow.
pub(crate) fn widen_positions(scene: &mut Scene) {
    crate::Selection::ALL.unshare(scene);
    scene.surfaces_mut().collect::<Vec<_>>().into_iter().par_each(Surface::widen_positions);
}

/// Recentres each mesh that has precise positions and gains by it.
pub(crate) fn recenter_meshes(scene: &mut Scene) {
    let is_precise = |mesh: &Mesh| mesh.surfaces.iter().any(Surface::has_precise_positions);
    if !scene.meshes.iter().any(is_precise) {
        return;
    }
    let extent_of = |mesh: &Mesh| if is_precise(mesh) { Extent::of_mesh(mesh) } else { Extent::EMPTY };
    let mut extents: Vec<Extent> = scene.meshes.iter().par_map(extent_of).collect();
    if !extents.iter().any(gains_by_recentering) {
        return;
    }
    scene.place_meshes();

    // Skinned meshes may share their skins, so they all move alike. A mesh that no node places cannot move.
    let mut is_placed = vec![false; extents.len()];
    let mut skinned = Vec::new();
    for node in &scene.nodes {
        if let Some(mesh) = node.mesh {
            is_placed[mesh] = true;
            skinned.extend(node.skin.map(|_| mesh));
        }
    }
    let of_skinned = skinned.iter().map(|&mesh| extents[mesh]).fold(Extent::EMPTY, Extent::union);
    for mesh in skinned {
        extents[mesh] = of_skinned;
    }

    let mut frames = vec![None; extents.len()];
    for (index, mesh) in scene.meshes.iter_mut().enumerate() {
        let center = extents[index].origin();
        if is_placed[index] && gains_by_recentering(&extents[index]) && center != DVec3::ZERO {
            for surface in &mut mesh.surfaces {
                surface.shift(-center);
            }
            frames[index] = Some(MeshFrame { center, scale: 1.0 });
        }
    }
    placing::fold_mesh_frames(scene, &frames, NamedNodes::MayMove);
}

/// A building at the edge of a city model is not far from the city's centre, and would still be rounded there.
fn gains_by_recentering(extent: &Extent) -> bool {
    extent.is_far() || (COARSE_DISTANCE.max(extent.diagonal())..FARTHEST).contains(&extent.distance())
}
