//! Puts positions on a grid of 16-bit integers, for formats that can store those. The nodes, instances and skins
//! that place a mesh take up the scale and the offset, so the scene looks the same to within half a step. A named
//! node keeps its transform, and gets a child for that.

use glam::Vec3;
use mesh_core::{Aabb, Mesh, Scene};

use crate::hierarchy::lengths;
use crate::hierarchy::placing::{self, MeshFrame, NamedNodes};
use crate::length::mesh_bounds;
use crate::proxy_names;

/// The grid steps from the centre of a mesh to its farthest side.
const STEPS: f64 = i16::MAX as f64;

/// A mesh that would get a smaller step is a point, and stays as it is.
const MIN_STEP: f64 = 1e-30;

/// The grid that just covers `bounds`, with its step for a scale.
fn grid_over(bounds: Aabb) -> Option<MeshFrame> {
    let low = bounds.min.as_dvec3();
    let high = bounds.max.as_dvec3();
    // Both must survive being stored as `f32`.
    let center = low.midpoint(high).as_vec3().as_dvec3();
    let step = f64::from((((high - center).max(center - low).max_element() / STEPS) as f32).next_up());
    (!bounds.is_empty() && step > MIN_STEP).then_some(MeshFrame { center, scale: step })
}

/// Quantises every mesh that a node places and that is `wanted`. Those that depend on their own units stay as they
/// are: one with a volume thickness or with Gaussian splats. So does a collision proxy, which must stay on its node.
pub fn quantize(scene: &mut Scene, wanted: &[bool]) {
    let grids = grids(scene, wanted);
    for (mesh, grid) in scene.meshes.iter_mut().zip(&grids) {
        let Some(MeshFrame { center, scale: step }) = *grid else { continue };
        for surface in &mut mesh.surfaces {
            surface.positions.update(|_, position| ((position.as_dvec3() - center) / step).round().as_vec3());
            for morph in &mut surface.morphs {
                morph.positions.update(|_, offset| (offset.as_dvec3() / step).round().as_vec3());
            }
        }
    }
    placing::fold_mesh_frames(scene, &grids, NamedNodes::Stay);
}

/// A grid for each mesh. All skinned meshes have the same one, since they may share skins.
fn grids(scene: &Scene, wanted: &[bool]) -> Vec<Option<MeshFrame>> {
    let is_thick = lengths::thick_materials(scene);
    let must_stay =
        |mesh: &Mesh| mesh.surfaces.iter().any(|it| it.has_splats() || lengths::uses_any(scene, it, &is_thick));
    let proxies = scene.nodes.iter().filter(|node| proxy_names::parse(&node.name).is_some());
    let is_proxy = scene.meshes.mark(proxies.filter_map(|node| node.mesh));
    // A mesh that is on a grid already would only lose precision.
    let is_whole = |position: &Vec3| position.round() == *position && position.abs().max_element() <= STEPS as f32;
    let is_done = |mesh: &Mesh| mesh.surfaces.iter().all(|surface| surface.positions.iter().all(is_whole));
    let mut is_placed = vec![false; scene.meshes.len()];
    let mut is_skinned = vec![false; scene.meshes.len()];
    for (mesh, node) in scene.nodes.iter().filter_map(|node| Some((node.mesh?, node))) {
        is_placed[mesh] = true;
        is_skinned[mesh] |= node.skin.is_some();
    }
    let grid_of = |meshes: &[&Mesh]| {
        let is_due = !meshes.iter().any(|mesh| must_stay(mesh)) && !meshes.iter().all(|mesh| is_done(mesh));
        if is_due {
            grid_over(meshes.iter().map(|mesh| mesh_bounds(mesh)).fold(Aabb::EMPTY, Aabb::union))
        } else {
            None
        }
    };
    let skinned =
        grid_of(&scene.meshes.iter().zip(&is_skinned).filter(|(_, is)| **is).map(|(mesh, _)| mesh).collect::<Vec<_>>());
    let wants_skinned = is_skinned.iter().zip(wanted).any(|(&is_skinned, &wanted)| is_skinned && wanted);
    let grid = |(index, mesh): (usize, &Mesh)| {
        if is_skinned[index] && wants_skinned {
            skinned
        } else if !is_skinned[index] && is_placed[index] && wanted[index] && !is_proxy[index] {
            grid_of(&[mesh])
        } else {
            None
        }
    };
    scene.meshes.iter().enumerate().map(grid).collect()
}
