//! Orders triangles and vertices for a GPU, after merging duplicate vertices. The same triangles come out, each with
//! its corners as they were; only their order changes, so polygons do not survive.
//!
//! The orderings are meshoptimizer's, after Forsyth, "Linear-Speed Vertex Cache Optimisation" (2006), and Sander,
//! Nehab and Barczak, "Fast Triangle Reordering for Vertex Locality and Reduced Overdraw" (2007).

mod overdraw;
mod statistics;

use glam::Vec3;
use mesh_core::{Aabb, AlphaMode, Scene, Stream, Surface, Topology};
use mesh_geom::dedup::{first_equal_rows, look_up};
use mesh_geom::parallel::Jobs;
use mesh_geom::{Buckets, GRAIN, NONE, Rows};
use rayon::prelude::*;

use crate::Selection;
use crate::geometry::weld::Counts;
use crate::geometry::{chunks, dedupe};
pub use statistics::{Statistics, statistics};

/// The factor by which cache misses may grow for the sake of less overdraw.
const CACHE_SLACK: f32 = 1.01;

/// The cache optimiser is quadratic in the triangles at a vertex, so it sees a vertex with more than this as several.
const MAX_USES: u32 = 64;

/// A larger mesh is not ordered for overdraw: areas and their sums must stay within `f32`, or the sort gets NaN keys.
const MAX_OVERDRAW_DIAGONAL: f64 = 1e9;

/// What triangles are ordered for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// For the vertex cache, and then for less overdraw.
    #[default]
    Cache,
    /// The outermost triangles first and the central ones last.
    BackToFront,
    /// For a small file once it is compressed, at some cost in cache misses. Points are ordered too. The elements of a
    /// see-through surface keep their order, on which its look depends, and so does a surface with data that is not
    /// understood.
    Size,
}

/// How surfaces are optimised.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What triangles are ordered for.
    pub order: Order,
    /// Whether a surface with two index lists is to end with one, as it must for a GPU.
    pub single_index: bool,
}

/// What merging and ordering achieved.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sizes of the selected surfaces before.
    pub before: Counts,
    /// Their sizes afterwards.
    pub after: Counts,
}

/// Optimises the selected triangle surfaces.
pub fn optimize(scene: &mut Scene, selection: &Selection, options: &Options) -> Report {
    let before = Counts::of(scene, selection);
    selection.unshare(scene);
    let materials = scene.materials.clone();
    selection.surfaces(scene).into_iter().par_each(|surface| {
        let is_for_size = options.order == Order::Size;
        if is_for_size && !surface.carried.opaque().is_empty() {
            return;
        }
        let is_blended = surface.possible_materials(&materials).any(|it| materials[it].alpha_mode == AlphaMode::Blend);
        let keeps_order = is_for_size && is_blended;
        if !surface.triangles().is_empty() {
            optimize_surface(surface, options, keeps_order);
        } else if is_for_size && surface.topology == Topology::Points && !keeps_order {
            order_points(surface);
        }
    });
    Report { before, after: Counts::of(scene, selection) }
}

/// Puts points that lie near each other after each other, and numbers them in that order.
fn order_points(surface: &mut Surface) {
    surface.make_single_index();
    if surface.positions.is_empty() {
        return;
    }
    let ranks = meshopt::spatial_sort_remap(&chunks::adapter(&surface.positions));
    let mut picks = surface.position_indices.to_vec();
    picks.sort_by_key(|&point| ranks[point as usize]);
    surface.gather_positions(&picks);
    surface.gather_vertices(&picks);
    surface.position_indices = (0..picks.len() as u32).collect();
    surface.polygons = Stream::default();
}

fn optimize_surface(surface: &mut Surface, options: &Options, keeps_order: bool) {
    let keeps_two_lists = surface.vertex_indices.is_some() && !options.single_index;
    dedupe::together(surface);
    let reordered = match options.order {
        _ if keeps_order => surface.triangles().to_vec(),
        Order::Cache => cache_order(&surface.positions, surface.triangles()),
        Order::Size => in_pieces(&surface.positions, surface.triangles(), meshopt::optimize_vertex_cache_strip),
        Order::BackToFront => back_to_front(&surface.positions, surface.triangles()),
    };
    if surface.smoothing_groups.iter().any(|&group| group != surface.smoothing_groups[0]) {
        surface.smoothing_groups = look_up(&surface.smoothing_groups, &origins(surface.triangles(), &reordered)).into();
    }
    surface.polygons = Stream::default();

    let mut indices = reordered.into_flattened();
    let first_uses = number_by_first_use(&mut indices, surface.positions.len());
    surface.gather_positions(&first_uses);
    surface.gather_vertices(&first_uses);
    surface.position_indices = indices.into();
    if keeps_two_lists {
        dedupe::separately(surface);
        surface.drop_unused();
    }
}

/// The triangles as `order` puts those of each piece. It is given the indices and the number of vertices.
fn in_pieces(positions: &[Vec3], triangles: &[[u32; 3]], order: fn(&[u32], usize) -> Vec<u32>) -> Vec<[u32; 3]> {
    let mut pieces = chunks::split(positions, triangles);
    pieces.iter_mut().par_each(|piece| {
        let corners = piece.as_flattened_mut();
        let originals = mesh_geom::chunks::localize(corners, positions.len(), MAX_USES);
        let ordered = order(corners, originals.len());
        for (corner, local) in corners.iter_mut().zip(ordered) {
            *corner = originals[local as usize];
        }
    });
    pieces.concat()
}

fn cache_order(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut ordered = in_pieces(positions, triangles, meshopt::optimize_vertex_cache);
    if Aabb::of(positions).diagonal() < MAX_OVERDRAW_DIAGONAL {
        meshopt::optimize_overdraw_in_place(ordered.as_flattened_mut(), &chunks::adapter(positions), CACHE_SLACK);
    }
    ordered
}

fn back_to_front(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let bounds = Aabb::around(triangles.as_flattened().iter().map(|&index| positions[index as usize]));
    let center = bounds.min.as_dvec3().midpoint(bounds.max.as_dvec3());
    let keyed = |&triangle: &[u32; 3]| {
        let centroid = triangle.map(|index| positions[index as usize].as_dvec3()).iter().sum::<glam::DVec3>() / 3.0;
        (centroid.distance_squared(center), triangle)
    };
    let mut keyed: Vec<_> = triangles.par_iter().with_min_len(GRAIN).map(keyed).collect();
    keyed.par_sort_by(|a, b| b.0.total_cmp(&a.0));
    keyed.into_iter().map(|(_, triangle)| triangle).collect()
}

/// For each triangle of `after`, which is a permutation of `before`, its index in `before`.
fn origins(before: &[[u32; 3]], after: &[[u32; 3]]) -> Vec<u32> {
    let columns =
        [0, 1, 2].map(|corner| before.iter().chain(after).map(|triangle| triangle[corner]).collect::<Vec<_>>());
    let firsts = first_equal_rows(2 * before.len(), &columns.each_ref().map(|column| Rows::of_indices(column)));
    let twins = Buckets::new(&firsts[..before.len()], before.len());
    let mut taken = vec![0; before.len()];
    let next_twin = |&first: &u32| {
        taken[first as usize] += 1;
        twins.get(first as usize)[taken[first as usize] - 1]
    };
    firsts[before.len()..].iter().map(next_twin).collect()
}

/// Renumbers `indices` in the order of first use, and returns the old number of each new one.
fn number_by_first_use(indices: &mut [u32], count: usize) -> Vec<u32> {
    let mut numbers = vec![NONE; count];
    let mut originals = vec![0; count + 1];
    let mut used = 0;
    // Without a branch, since whether a vertex is new cannot be predicted.
    for index in indices {
        let number = &mut numbers[*index as usize];
        let is_new = *number == NONE;
        originals[used as usize] = *index;
        *number = (*number).min(used);
        *index = *number;
        used += u32::from(is_new);
    }
    originals.truncate(used as usize);
    originals
}
