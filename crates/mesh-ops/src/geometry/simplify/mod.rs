//! Removes triangles by collapsing edges. What is left is a subset of the vertices, unchanged, so weights and morph
//! targets stay exact. Seams in UVs, colours, weights and morphs stay, and so do the borders between a mesh's surfaces.
//!
//! The collapses are meshoptimizer's, after Garland and Heckbert, "Surface Simplification Using Quadric Error
//! Metrics" (1997). Its error is only an estimate, so the one reported is measured on the result.

mod distance;
mod problem;

use glam::Vec3;
use mesh_core::{Scene, Surface};
use mesh_geom::dedup::first_equal_positions;
use mesh_geom::parallel::Jobs;

use crate::geometry::dedupe;
use crate::geometry::weld::Counts;
use crate::{Length, Result, Selection, length};
use problem::Problem;

/// How far to simplify. With both a ratio and a tolerance, it stops at whichever comes first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The fraction of each surface's triangles to keep.
    pub ratio: Option<f64>,
    /// The largest error: how far from the result any of the old positions may lie.
    pub tolerance: Option<Length>,
    /// Whether vertices on open edges must stay.
    pub lock_border: bool,
}

/// What was removed, and the error that it caused.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sizes of the selected surfaces before.
    pub before: Counts,
    /// Their sizes afterwards.
    pub after: Counts,
    /// The fraction of the triangles that is left.
    pub ratio: f32,
    /// The distance from the result to the farthest of the old positions, in scene units.
    pub max_error: f32,
    /// The same, as a percentage of the scene's bounding-box diagonal.
    pub max_error_percent: f32,
    /// Whether seams, borders or the tolerance left more triangles than the ratio asked for.
    pub target_missed: bool,
}

/// Simplifies the selected triangle surfaces.
pub fn simplify(scene: &mut Scene, selection: &Selection, options: &Options) -> Result<Report> {
    /// Collapses come two triangles at a time, so a little over the ratio is no miss.
    const SLACK: f64 = 1.02;
    let before = Counts::of(scene, selection);
    selection.unshare(scene);
    let diagonal = length::diagonal(scene)?;
    let scales = length::mesh_scales(scene);
    let shared: Vec<Vec<Vec3>> = scene.meshes.iter().par_map(|mesh| shared_positions(&mesh.surfaces)).collect();
    let meshes = selection.by_mesh(scene).into_iter().zip(scales).zip(&shared);
    let surfaces =
        meshes.flat_map(|((surfaces, scale), shared)| surfaces.into_iter().map(move |it| (it, scale, shared)));
    let errors =
        surfaces.filter(|(surface, ..)| !surface.triangles().is_empty()).par_map(|(surface, scale, shared)| {
            let tolerance = options.tolerance.map(|tolerance| tolerance.at(diagonal) / scale);
            scale * simplify_surface(surface, shared, tolerance, options)
        });
    let error = errors.fold(0.0, f64::max);
    let after = Counts::of(scene, selection);
    Ok(Report {
        before,
        after,
        ratio: if before.triangles > 0 { after.triangles as f32 / before.triangles as f32 } else { 1.0 },
        max_error: error as f32,
        max_error_percent: if diagonal > 0.0 { (100.0 * error / diagonal) as f32 } else { 0.0 },
        target_missed: options
            .ratio
            .is_some_and(|ratio| after.triangles as f64 > (before.triangles as f64 * ratio * SLACK).ceil()),
    })
}

/// The points that more than one of `surfaces` has.
fn shared_positions(surfaces: &[Surface]) -> Vec<Vec3> {
    if surfaces.len() < 2 {
        return Vec::new();
    }
    let owned = |(owner, surface): (usize, &Surface)| {
        surface.used_positions().iter().map(|&it| (it, owner)).collect::<Vec<_>>()
    };
    let (points, owners): (Vec<Vec3>, Vec<usize>) = surfaces.iter().enumerate().flat_map(owned).unzip();
    let firsts = first_equal_positions(&points);
    (0..points.len())
        .filter(|&point| owners[firsts[point] as usize] != owners[point])
        .map(|point| points[point])
        .collect()
}

/// Returns the error, in the surface's own units.
fn simplify_surface(surface: &mut Surface, fixed: &[Vec3], tolerance: Option<f64>, options: &Options) -> f64 {
    /// Each try lowers the estimate that is allowed; after these the surface is left as it is.
    const TRIES: usize = 8;
    /// A new try aims at this fraction of the tolerance, but lowers the estimate by no more than `MIN_FACTOR`.
    const AIM: f64 = 0.9;
    const MIN_FACTOR: f64 = 0.25;
    if options.ratio.is_some_and(|ratio| ratio >= 1.0) {
        return 0.0;
    }
    let mut merged = surface.clone();
    dedupe::together(&mut merged);
    merged.drop_unused();
    let problem = Problem::new(&merged, fixed, options.lock_border);
    let target = (surface.element_count() as f64 * options.ratio.unwrap_or(0.0)) as usize;

    let mut allowed = tolerance.unwrap_or(f64::INFINITY);
    for _ in 0..TRIES {
        let triangles = problem.solve(target, allowed);
        let error = problem.distance_to(&triangles);
        if let Some(tolerance) = tolerance.filter(|&tolerance| error > tolerance) {
            allowed *= (AIM * tolerance / error).max(MIN_FACTOR);
            continue;
        }
        if triangles.len() < surface.element_count() {
            let had_two_lists = surface.vertex_indices.is_some();
            *surface = Surface {
                smoothing_groups: problem.groups_of(&triangles),
                polygons: Default::default(),
                ..merged.clone()
            };
            surface.position_indices = triangles.into_flattened().into();
            if had_two_lists {
                dedupe::separately(surface);
            }
            surface.drop_unused();
        }
        return error;
    }
    0.0
}
