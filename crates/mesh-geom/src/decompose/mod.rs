//! Approximate convex decomposition: covers a concave solid with few hulls that reach little into empty space.
//! `docs/decomposition.md` describes the method.
//!
//! The error of a hull is its greatest distance from the solid, on its surface or within, after Wei, Liu, Ling and Su,
//! "Approximate Convex Decomposition for 3D Meshes with Collision-Aware Concavity and Tree Search" (2022).
//!
//! Designs that lost, by the mean error over 13 models: no moving of hulls between parts (9% worse), splitting no
//! further than the hull limit (11% worse than twice as far), and the 4th power of the errors (16% worse than the 8th).

mod caps;
mod cell;
mod concavity;
mod final_hull;
mod fragment;
mod guides;
mod merge;
mod model;
mod options;
mod part;
mod plane;
mod random;
mod recut;
mod refine;
mod rough_hull;
mod search;
mod sketch;
mod solid;
mod split;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;

use crate::faults::{self, Mesh, orient};
use crate::hull::{Hull, HullReport};
use crate::parallel::Jobs;
use crate::{Edges, Error};
use final_hull::FinalHull;
use model::{EXACT, Model};
pub use options::{Limit, Options, Report, Tolerance};
use part::Part;
use search::Search;
use solid::{SIZE, Solid};

/// The search aims at this fraction of the tolerance, since finished hulls are measured more finely.
const MARGIN: f32 = 0.97;

/// The most parts beyond the hull limit, which are merged again. Each merge looks at every pair, so they must stay few.
const MAX_SPARE_PARTS: usize = 128;

/// The result of [`decompose`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decomposition {
    /// The hulls, in the coordinates of the mesh, each with how well it fits the exact hull of its part. Together they
    /// hold the whole solid, and they may overlap.
    pub hulls: Vec<(Hull<'static>, HullReport)>,
    /// How well the hulls fit the mesh.
    pub report: Report,
}

/// Covers the solid that `triangles` bound with convex hulls.
///
/// The mesh may be open, self-intersecting or inconsistently wound, and its vertices need not be shared. A tolerance
/// that the limits do not allow is no error: see [`Report::limited_by`].
///
/// ```
/// use mesh_geom::decompose::{Options, decompose};
/// use mesh_geom::glam::Vec3;
///
/// // An L-shaped prism.
/// let outline = [[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
/// let positions = [0.0, 1.0].map(|z| outline.map(|[x, y]| Vec3::new(x, y, z))).concat();
/// let sides = (0..6).flat_map(|i| [[i, (i + 1) % 6, i + 6], [(i + 1) % 6, (i + 1) % 6 + 6, i + 6]]);
/// let ends = (1..5).flat_map(|i| [[0, i + 1, i], [6, i + 6, i + 7]]);
/// let triangles: Vec<[u32; 3]> = sides.chain(ends).collect();
///
/// let result = decompose(&positions, &triangles, &Options::default())?;
/// assert_eq!(result.hulls.len(), 2);
/// assert!(result.report.overshoot <= result.report.tolerance);
/// # Ok::<(), mesh_geom::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::InvalidPosition`] or [`Error::IndexOutOfRange`] for a malformed mesh, [`Error::Empty`] if no triangle has
/// an area, and [`Error::NoHull`] if a part has no valid hull.
pub fn decompose(positions: &[Vec3], triangles: &[[u32; 3]], options: &Options) -> Result<Decomposition, Error> {
    crate::error::check_positions(positions)?;
    for (triangle, corners) in triangles.iter().enumerate() {
        if let Some(&index) = corners.iter().find(|&&index| index as usize >= positions.len()) {
            return Err(Error::IndexOutOfRange { triangle, index });
        }
    }
    // Unused positions must not count towards the hulls.
    let used = crate::dedup::Used::by(&[triangles.as_flattened()]);
    let positions = crate::dedup::look_up(positions, &used.items);
    let mut mesh = Mesh::merged(&positions, &used.places(triangles.as_flattened()));
    let (edges, _) = faults::repair(&mut mesh, 0.0);
    decompose_repaired(&mesh, &edges, options, &|_| {})
}

/// As [`decompose`], for a mesh in range that has been through [`faults::repair`], with the edges that it returned.
/// Calls `progress` with the fraction of the work that is done.
pub fn decompose_repaired(
    mesh: &Mesh,
    edges: &Edges,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Result<Decomposition, Error> {
    if mesh.triangles.is_empty() {
        return Err(Error::Empty);
    }
    let solid = Solid::new(mesh, edges, options.hollow);
    let scale = solid.frame.scale;
    let diagonal = f64::from(SIZE) / scale;
    let tolerance = match options.tolerance {
        Tolerance::Absolute(length) => length,
        Tolerance::Relative(fraction) => fraction * diagonal,
    };
    let allowed = ((tolerance * scale) as f32).max(EXACT);
    let mut model = Model::new(solid, options.max_vertices.min(options.max_polygons).max(4));

    let whole = FinalHull::new(&mesh.vertices, allowed, &model, options).ok_or(Error::NoHull)?;
    let pieces = if whole.error <= allowed || options.max_hulls <= 1 {
        vec![whole]
    } else if let Some(pieces) = convex_components(mesh, edges, &model, options) {
        pieces
    } else {
        search(&mut model, allowed, options, progress).ok_or(Error::NoHull)?
    };

    let worst = pieces.iter().max_by(|a, b| a.error.total_cmp(&b.error)).ok_or(Error::NoHull)?;
    let overshoot = f64::from(worst.error) / scale;
    let limit = if pieces.len() < options.max_hulls {
        Limit::Precision
    } else if overshoot - worst.report.error <= tolerance {
        Limit::MaxVertices
    } else {
        Limit::MaxHulls
    };
    let report = Report {
        hulls: pieces.len(),
        overshoot: overshoot as f32,
        tolerance: tolerance as f32,
        diagonal: diagonal as f32,
        limited_by: (tolerance > 0.0 && overshoot > tolerance).then_some(limit),
    };
    Ok(Decomposition { hulls: pieces.into_iter().map(|piece| (piece.hull, piece.report)).collect(), report })
}

/// One hull for each connected component of the mesh, if they are all convex and not too many.
fn convex_components(mesh: &Mesh, edges: &Edges, model: &Model, options: &Options) -> Option<Vec<FinalHull>> {
    let components = orient::components(mesh, edges);
    if !(2..=options.max_hulls).contains(&components.len()) {
        return None;
    }
    let hull_of = |component: &orient::Component| {
        let points: Vec<Vec3> = component.iter().flat_map(|&(triangle, _)| mesh.corners(triangle as usize)).collect();
        FinalHull::new(&points, EXACT, model, options).filter(|piece| piece.error <= EXACT && !piece.report.thickened)
    };
    components.iter().par_map(hull_of).collect()
}

/// Splits the solid into too many parts, merges and refines those, and builds the final hull of each.
fn search(model: &mut Model, allowed: f32, options: &Options, progress: &dyn Fn(f64)) -> Option<Vec<FinalHull>> {
    let (voxels, touching) = fragment::voxelize(model);
    model.touching = touching;
    let model = &*model;
    let max_hulls = options.max_hulls;
    let goal = (MARGIN * allowed).max(EXACT);
    let mut search = Search::new(model, Part::new(voxels, model));
    progress(0.1);
    search.split_to(max_hulls.saturating_add(max_hulls.min(MAX_SPARE_PARTS) + 2), goal);
    progress(0.3);
    search.merge_to(max_hulls, goal);
    search.refine(max_hulls, goal, &|fraction| progress(0.35 + 0.6 * fraction));

    // The search only estimates what the vertex limit adds to an error, so its parts may need more cuts.
    let mut finished = HashMap::default();
    loop {
        let unfinished = search.parts.iter_mut().filter(|(id, _)| !finished.contains_key(id));
        let new = unfinished.par_map(|(id, part)| {
            let points = part
                .fragments
                .iter()
                .flat_map(|fragment| fragment.points())
                .map(|point| model.solid.frame.to_mesh(point));
            let piece = FinalHull::new(&points.collect::<Vec<_>>(), allowed, model, options)?;
            Arc::make_mut(part).error = piece.error;
            Some((*id, piece))
        });
        let new = new.collect::<Option<Vec<_>>>()?;
        if new.is_empty() {
            return search.parts.iter().map(|(id, _)| finished.remove(id)).collect();
        }
        finished.extend(new);
        search.split_to(max_hulls, allowed);
    }
}
