//! Welds: merges equal or nearly equal positions, and likewise vertices.
//!
//! Points whose weights or morph offsets differ are never merged. What is kept keeps its order and its exact values;
//! elements that collapse, and rows that nothing uses, are dropped.

mod near_vertices;

use std::hash::{BuildHasher, Hash, Hasher};

use glam::Vec3;
use mesh_core::{Scene, Surface};
use mesh_geom::parallel::{Jobs, indices_where};
use mesh_geom::{GRAIN, snap};
use rayon::prelude::*;

use crate::geometry::{dedupe, weights};
use crate::{Length, Result, Selection, length};

/// What counts as equal.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The weld distance: how far a position may move to be merged with another.
    pub tolerance: Length,
    /// The widest angle, in degrees, between the normals and between the tangents of vertices that merge.
    pub normal_angle: f64,
    /// The greatest distance between the UVs of vertices that merge.
    pub uv_tolerance: f64,
    /// Whether positions and vertices are to share one index list afterwards.
    pub single_index: bool,
}

/// The sizes of some surfaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// The number of triangles, with polygons triangulated.
    pub triangles: usize,
    /// The number of points in space.
    pub positions: usize,
    /// The number of sets of attributes (normal, UVs and so on), of which a position may have several.
    pub vertices: usize,
}

impl Counts {
    pub(crate) fn of(scene: &Scene, selection: &Selection) -> Self {
        let chosen = scene.surfaces().enumerate().filter(|&(number, _)| selection.contains(number));
        chosen.fold(Self::default(), |sum, (_, surface)| Self {
            triangles: sum.triangles + surface.triangles().len(),
            positions: sum.positions + surface.positions.len(),
            vertices: sum.vertices + surface.vertex_count(),
        })
    }

    /// The counts after the surface `old`, which is among them, has given way to `new` or to nothing.
    pub(crate) fn with_replaced(self, old: &Surface, new: Option<&Surface>) -> Self {
        let replace = |sum: usize, count: fn(&Surface) -> usize| sum - count(old) + new.map_or(0, count);
        Self {
            triangles: replace(self.triangles, |surface| surface.triangles().len()),
            positions: replace(self.positions, |surface| surface.positions.len()),
            vertices: replace(self.vertices, Surface::vertex_count),
        }
    }
}

/// What was merged.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sizes of the selected surfaces before.
    pub before: Counts,
    /// Their sizes afterwards.
    pub after: Counts,
    /// Triangles and lines that were dropped because two of their corners became one.
    pub collapsed: usize,
}

/// Welds the selected surfaces. Those of one mesh snap to the same points, so no crack opens between them.
pub fn weld(scene: &mut Scene, selection: &Selection, options: &Options) -> Result<Report> {
    let before = Counts::of(scene, selection);
    selection.unshare(scene);
    let tolerance = options.tolerance.in_scene(scene)?;
    let scales = length::mesh_scales(scene);
    let weld_mesh = |(mut surfaces, scale): (Vec<&mut Surface>, f64)| {
        if tolerance > 0.0 {
            snap_surfaces(&mut surfaces, tolerance / scale);
        }
        surfaces.into_iter().par_map(|surface| weld_surface(surface, options)).sum::<usize>()
    };
    let collapsed = selection.by_mesh(scene).into_iter().zip(scales).par_map(weld_mesh).sum();
    Ok(Report { before, after: Counts::of(scene, selection), collapsed })
}

/// The reverse of [`weld`]: gives every corner a position and a vertex of its own.
pub fn split(scene: &mut Scene, selection: &Selection) -> Report {
    let before = Counts::of(scene, selection);
    selection.surfaces(scene).into_iter().par_each(|surface| {
        let positions = surface.position_indices.clone();
        let vertices = surface.corner_vertices().clone();
        surface.gather_positions(&positions);
        surface.gather_vertices(&vertices);
        surface.position_indices = (0..positions.len() as u32).collect();
        surface.vertex_indices = None;
    });
    Report { before, after: Counts::of(scene, selection), collapsed: 0 }
}

fn snap_surfaces(surfaces: &mut [&mut Surface], tolerance: f64) {
    // An unused position must not draw used ones to itself.
    for surface in surfaces.iter_mut() {
        surface.drop_unused();
    }
    let mut positions: Vec<Vec3> = surfaces.iter().flat_map(|surface| surface.positions.iter().copied()).collect();
    let classes: Vec<u64> = surfaces.iter().flat_map(|surface| deformation_classes(surface)).collect();
    snap(&mut positions, &classes, tolerance);
    let mut rest = &positions[..];
    for surface in surfaces {
        surface.positions = rest.split_off(..surface.positions.len()).unwrap_or_default().to_vec().into();
    }
}

/// For each position, a hash of its skin weights and morph offsets.
pub(crate) fn deformation_classes(surface: &Surface) -> Vec<u64> {
    let weights = surface.weights.as_ref().map(weights::sorted);
    let class = |position: usize| {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        if let Some(weights) = &weights {
            for (bone, weight) in weights.of(position) {
                (bone, weight.to_bits()).hash(&mut hasher);
            }
        }
        for (target, morph) in surface.morphs.iter().enumerate() {
            if let Some(offset) = morph.positions.get(position).filter(|offset| **offset != Vec3::ZERO) {
                // Adding zero turns -0 into 0, which has other bits.
                (target, (offset + 0.0).to_array().map(f32::to_bits)).hash(&mut hasher);
            }
        }
        hasher.finish()
    };
    (0..surface.positions.len()).into_par_iter().with_min_len(GRAIN).map(class).collect()
}

/// Returns how many elements collapsed.
fn weld_surface(surface: &mut Surface, options: &Options) -> usize {
    dedupe::separately(surface);
    let width = surface.topology.corners();
    let whole = indices_where(surface.element_count(), |element| {
        let corners = &surface.position_indices[element as usize * width..][..width];
        (1..width).all(|at| !corners[..at].contains(&corners[at]))
    });
    let collapsed = surface.element_count() - whole.len();
    if collapsed > 0 {
        surface.gather_elements(&whole);
    }
    if surface.vertex_indices.is_some() && (options.normal_angle > 0.0 || options.uv_tolerance > 0.0) {
        near_vertices::merge(surface, options);
    }
    surface.drop_unused();
    if options.single_index {
        surface.make_single_index();
    }
    collapsed
}
