//! Rounds the positions and morph offsets of each mesh to a grid.
//!
//! The tolerance alone would allow grids that spoil a picture without moving anything far, so a mesh gets a finer one
//! where it is small in its scene, is dense, or lies close against a surface.

use glam::{DVec3, Vec3};
use mesh_core::far::Extent;
use mesh_core::{Mesh, MeshId, Scene, Stream, Surface};
use mesh_geom::parallel::Jobs;

use super::contacts::Contacts;
use super::{instances, is_untouchable};
use crate::animation::reduce::rig::{Rig, max_of};
use crate::grid::Grid;

/// A mesh has at least this many steps along its own diagonal.
const LEAST_STEPS: f64 = 512.0;

/// The shortest edge of a typical triangle has at least this many steps, so that few triangles collapse or flip.
const STEPS_PER_EDGE: f64 = 3.0;

/// The same without normals, where the shading comes from the positions and must not turn by much over a degree.
const STEPS_PER_FLAT_EDGE: f64 = 48.0;

/// The share of a morphed mesh's allowance that is for its offsets.
const OFFSET_SHARE: f64 = 0.5;

/// Rounds the meshes and instances of `scene`, which is a copy of the rig's, and returns a bound on the error of each
/// in the world. It is within `limit`, or within `moving_share` of that for a mesh that is skinned or that a clip
/// moves.
pub fn round(scene: &mut Scene, rig: &Rig, limit: f64, moving_share: f64) -> Vec<f64> {
    let source = rig.scene;
    let is_moving = moving_meshes(rig);
    let is_instanced =
        source.meshes.mark(source.nodes.iter().filter(|it| it.instances.is_some()).filter_map(|it| it.mesh));
    let step_of = |mesh: MeshId| {
        let share = if is_moving[mesh] { moving_share } else { 1.0 };
        let share = if rig.morph_loads[mesh] > 0.0 { share * (1.0 - OFFSET_SHARE) } else { share };
        // Instances get as much as the positions do.
        let share = if is_instanced[mesh] { share / 2.0 } else { share };
        // Rounding moves a point by up to half the diagonal of a cell.
        let for_tolerance = 2.0 * share * limit / (DVec3::ONE.length() * stretch_of(rig, mesh));
        for_tolerance.min(largest_harmless_step(&source.meshes[mesh]))
    };
    let mut steps: Vec<f64> = source.meshes.ids().par_map(step_of).collect();
    Contacts::find(source, limit).refine(&mut steps, |mesh| stretch_of(rig, mesh));

    let errors = scene.meshes.entries_mut().par_map(|(id, mesh)| {
        let load = rig.morph_loads[id];
        let grid = Grid::no_coarser_than(steps[id]);
        let offset_grid = Grid::no_coarser_than(steps[id] * OFFSET_SHARE / (1.0 - OFFSET_SHARE) / load);
        let mut error: f64 = 0.0;
        for surface in mesh.surfaces.iter_mut().filter(|surface| !is_untouchable(surface)) {
            let of_offsets = max_of(surface.morphs.iter_mut().map(|it| round_stream(&mut it.positions, offset_grid)));
            error = error.max(round_stream(&mut surface.positions, grid) + load * of_offsets);
            surface.precise_positions = Stream::default();
            surface.stored_bounds = None;
        }
        error * stretch_of(rig, id)
    });
    let allowance = |mesh: MeshId| steps[mesh] * stretch_of(rig, mesh) * DVec3::ONE.length() / 2.0;
    let of_instances = instances::round(scene, rig, &Vec::from_iter(source.meshes.ids().map(allowance)));
    errors.zip(of_instances).map(|(of_positions, of_instances)| of_positions + of_instances).collect()
}

/// A mesh that no node shows, or only at a scale of 0, is taken at its own size.
fn stretch_of(rig: &Rig, mesh: MeshId) -> f64 {
    if rig.mesh_stretches[mesh] > 0.0 { rig.mesh_stretches[mesh] } else { 1.0 }
}

/// For each mesh, whether it is skinned, or a clip moves or morphs it.
fn moving_meshes(rig: &Rig) -> Vec<bool> {
    let scene = rig.scene;
    let animated = Vec::from_iter(scene.channels().filter_map(|it| it.moved_node().or(it.morphed_node())));
    let is_animated = scene.mark(scene.descend(&animated));
    let moving = scene.nodes.entries().filter(|&(id, node)| is_animated[id] || node.skin.is_some());
    scene.meshes.mark(moving.filter_map(|(_, node)| node.mesh))
}

/// The coarsest step, in the mesh's coordinates, that keeps its shape and its shading.
fn largest_harmless_step(mesh: &Mesh) -> f64 {
    let for_surface = |surface: &Surface| {
        let steps = if surface.normals.is_empty() { STEPS_PER_FLAT_EDGE } else { STEPS_PER_EDGE };
        Some(typical_short_edge(surface)? / steps)
    };
    mesh.surfaces.iter().filter_map(for_surface).fold(Extent::of_mesh(mesh).diagonal() / LEAST_STEPS, f64::min)
}

/// The median of the shortest edges of a sample of the triangles.
fn typical_short_edge(surface: &Surface) -> Option<f64> {
    const SAMPLES: usize = 1024;
    let triangles = surface.triangles();
    let shortest = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| surface.positions[corner as usize].as_dvec3());
        a.distance(b).min(b.distance(c)).min(c.distance(a))
    };
    let sample = triangles.iter().step_by(triangles.len() / SAMPLES + 1);
    let mut lengths = Vec::from_iter(sample.map(shortest).filter(|&length| length > 0.0));
    lengths.sort_by(f64::total_cmp);
    lengths.get(lengths.len() / 2).copied()
}

/// Rounds `vectors`, and returns the farthest that one moved.
pub fn round_stream(vectors: &mut Stream<Vec3>, grid: Grid) -> f64 {
    let rounded = vectors.map(|vector| vector.map(|number| grid.round(number.into())));
    let moves = vectors.iter().zip(rounded.iter()).map(|(old, new)| (*old - *new).as_dvec3().length_squared());
    let farthest = max_of(moves).sqrt();
    *vectors = rounded;
    farthest
}
