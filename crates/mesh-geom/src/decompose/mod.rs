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
mod finish;
mod fragment;
mod guides;
mod merge;
mod model;
mod options;
mod part;
mod passages;
mod plane;
mod primitives;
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
mod waists;
mod wedges;

use std::sync::Arc;

use glam::Vec3;

use crate::faults::{self, Mesh, orient};
use crate::hull::{Hull, HullReport};
use crate::parallel::Jobs;
use crate::{Edges, Error, PlacedGeometry};
use final_hull::FinalHull;
use fragment::Fragment;
use model::{EXACT, Model};
pub use options::{ClosedPassage, Limit, Opening, Options, Report, Tolerance};
use part::Part;
use passages::Passage;
use primitives::Cover;
use search::Search;
use solid::{SIZE, Solid};

/// The search aims at this fraction of the tolerance, since finished hulls are measured more finely.
const MARGIN: f32 = 0.97;

/// The most parts beyond the hull limit, which are merged again. Each merge looks at every pair, so they must stay few.
const MAX_SPARE_PARTS: usize = 128;

/// The share of the tolerance for hulls that primitives are to be fitted around.
const FINER: f32 = 0.4;

/// About how many hulls it takes to keep a passage open.
const HULLS_PER_PASSAGE: usize = 2;

/// Closing a passage counts as this many times the tolerance, or as so many times a usual one if that is more.
const CLOSING_ERROR: f32 = 1.2;
const MIN_CLOSING_TOLERANCE: f32 = 0.015 * SIZE;

/// A passage is reported as closed if less than this share of its radius is free.
const SHUT: f64 = 0.2;

/// The result of [`decompose`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decomposition {
    /// The hulls, in the coordinates of the mesh, each with how well it fits the exact hull of its part. Together they
    /// hold the whole solid, and they may overlap.
    pub hulls: Vec<(Hull<'static>, HullReport)>,
    /// The shapes that take the place of further hulls, if [`Options::primitives`] asks for them. Their mass properties
    /// are for a density of 1.
    pub primitives: Vec<PlacedGeometry>,
    /// How well the hulls fit the mesh.
    pub report: Report,
    /// The ways through the solid that the limits did not allow to stay open, the widest first.
    pub closed_passages: Vec<ClosedPassage>,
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
    let mut solid = Solid::new(mesh, edges, options.hollow);
    let opening = opening_of(&solid, options.up);
    if opening == Some(Opening::Cup) {
        solid = Solid::new(mesh, edges, true);
    }
    let frame = solid.frame;
    let scale = frame.scale;
    let diagonal = f64::from(SIZE) / scale;
    let clearance = options.clearance.map_or(0.0, |clearance| clearance.length(diagonal));
    let tolerance = options.tolerance.length(diagonal).max(clearance / 2.0);
    let allowed = ((tolerance * scale) as f32).max(EXACT);
    let mut passages = passages::find(&solid, allowed.min(SIZE).into());
    passages.retain(|passage| 2.0 * passage.radius >= clearance * scale);
    let mut model = Model::new(solid, options.max_vertices.min(options.max_polygons).max(4));
    model.passages = passages.iter().take(options.max_hulls / HULLS_PER_PASSAGE).copied().collect();
    model.closing_error = CLOSING_ERROR * allowed.clamp(MIN_CLOSING_TOLERANCE, SIZE);

    let mut hulls_within = |allowed: f32, progress: &dyn Fn(f64)| {
        let whole = FinalHull::new(&mesh.vertices, allowed, &model, options)?;
        if whole.cost <= allowed || options.max_hulls <= 1 {
            return Some(vec![whole]);
        }
        convex_components(mesh, edges, EXACT, &model, options)
            .or_else(|| open_search(&mut model, &passages, allowed, options, progress))
    };
    let hulls = hulls_within(allowed, progress).ok_or(Error::NoHull)?;
    let hull_count = hulls.len();
    let cover = if options.primitives {
        // A hull that has used up the tolerance leaves no room for a primitive around it, so finer ones are tried too.
        let has_no_room = worst_error(&hulls) > FINER * allowed && hull_count < options.max_hulls;
        let finer = if has_no_room { hulls_within((FINER * allowed).max(EXACT), &|_| {}) } else { None };
        // Props are often built of bevelled blocks, which no cut separates as well as the artist did.
        let blocks = convex_components(mesh, edges, allowed, &model, options);
        let covers = [Some(hulls), blocks, finer]
            .into_iter()
            .flatten()
            .map(|it| Cover::of_primitives(it, allowed, &model, options));
        covers.min_by_key(|cover| (cover.error() > allowed, cover.cost())).ok_or(Error::NoHull)?
    } else {
        Cover { hulls, primitives: Vec::new() }
    };
    let is_closed = |passage: &&Passage| cover.faces().any(|faces| passage.free_share(faces.iter().copied()) < SHUT);
    let closed = |passage: &Passage| ClosedPassage {
        center: frame.to_mesh(passage.center).into(),
        width: (2.0 * passage.radius / scale) as f32,
    };
    let closed_passages = passages.iter().filter(is_closed).map(closed).collect();

    let overshoot = f64::from(cover.error()) / scale;
    let worst = cover.hulls.iter().max_by(|a, b| a.error.total_cmp(&b.error));
    let limit = if hull_count < options.max_hulls {
        Limit::Precision
    } else if overshoot - worst.map_or(0.0, |worst| worst.report.error) <= tolerance {
        Limit::MaxVertices
    } else {
        Limit::MaxHulls
    };
    let report = Report {
        hulls: cover.faces().count(),
        overshoot: overshoot as f32,
        tolerance: tolerance as f32,
        diagonal: diagonal as f32,
        limited_by: (tolerance > 0.0 && overshoot > tolerance).then_some(limit),
        opening,
    };
    let hulls = cover.hulls.into_iter().map(|piece| (piece.hull, piece.report)).collect();
    let primitives = cover.primitives.into_iter().map(|primitive| primitive.placed).collect();
    Ok(Decomposition { hulls, primitives, report, closed_passages })
}

/// One hull for each connected component of the mesh, if they are not too many and none reaches further than
/// `allowed` into empty space.
fn convex_components(
    mesh: &Mesh,
    edges: &Edges,
    allowed: f32,
    model: &Model,
    options: &Options,
) -> Option<Vec<FinalHull>> {
    let components = orient::components(mesh, edges);
    if !(2..=options.max_hulls).contains(&components.len()) {
        return None;
    }
    let hull_of = |component: &orient::Component| {
        let points: Vec<Vec3> = component.iter().flat_map(|&(triangle, _)| mesh.corners(triangle as usize)).collect();
        FinalHull::new(&points, allowed, model, options)
            .filter(|piece| piece.cost <= allowed && !piece.report.thickened)
    };
    components.iter().par_map(hull_of).collect()
}

/// Decomposes the solid so that its `passages`, which come widest first, stay open as far as the limits allow.
fn open_search(
    model: &mut Model,
    passages: &[Passage],
    allowed: f32,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Option<Vec<FinalHull>> {
    let (voxels, touching) = fragment::voxelize(model);
    model.touching = touching;
    let pieces = search(model, voxels.clone(), allowed, options, progress)?;
    // The tolerance comes first, so where it is missed, the passages that it does not call for are given up.
    let needed = passages.partition_point(|passage| passage.radius > allowed.into());
    if worst_error(&pieces) <= allowed || needed >= model.passages.len() {
        return Some(pieces);
    }
    model.passages.truncate(needed);
    let others = search(model, voxels, allowed, options, &|_| {})?;
    Some(if worst_error(&others) < worst_error(&pieces) { others } else { pieces })
}

fn worst_error(pieces: &[FinalHull]) -> f32 {
    pieces.iter().map(|piece| piece.error).fold(0.0, f32::max)
}

/// Splits the `voxels` into too many parts, merges and refines those, and builds the final hull of each.
fn search(
    model: &Model,
    voxels: Vec<Arc<Fragment>>,
    allowed: f32,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Option<Vec<FinalHull>> {
    let max_hulls = options.max_hulls;
    let goal = (MARGIN * allowed).max(EXACT);
    let mut search = Search::new(model, Part::new(voxels, model));
    progress(0.1);
    search.split_to(max_hulls.saturating_add(max_hulls.min(MAX_SPARE_PARTS) + 2), goal);
    progress(0.3);
    search.merge_to(max_hulls, goal);
    search.refine(max_hulls, goal, &|fraction| progress(0.35 + 0.6 * fraction));
    search.finish(allowed, options)
}

/// What to make of the largest capped hole of `solid`.
fn opening_of(solid: &Solid, up: Option<Vec3>) -> Option<Opening> {
    /// The least share of the surface that an opening is, to be worth a word and to be surely that of a cup.
    const NOTABLE: f64 = 0.04;
    const PLAIN: f64 = 0.1;
    /// A shallower shape, as a share of the diagonal, is a plate without a back.
    const MIN_DEPTH: f64 = 0.15;
    /// The cosine within which an opening faces some way.
    const FACING: f64 = 0.7;
    let (plane, share) = solid.largest_cap?;
    let depth = solid.triangles.as_flattened().iter().map(|&corner| -plane.height(corner)).fold(0.0, f64::max);
    let rise = |up: Vec3| plane.normal.dot(up.as_dvec3());
    let faces_down = up.map_or(rise(Vec3::Y).min(rise(Vec3::Z)), rise) < -FACING;
    if share < NOTABLE || depth < MIN_DEPTH * f64::from(SIZE) || faces_down {
        return None;
    }
    Some(if share >= PLAIN && up.is_some_and(|up| rise(up) > FACING) { Opening::Cup } else { Opening::Plugged })
}
