//! Approximate convex decomposition: covers a concave solid with few hulls that reach little into empty space.
//! `docs/decomposition.md` describes the method.
//!
//! The error of a hull is its greatest distance from the solid, on its surface or within, after Wei, Liu, Ling and Su,
//! "Approximate Convex Decomposition for 3D Meshes with Collision-Aware Concavity and Tree Search" (2022).
//!
//! Designs that lost, by the mean error over 13 models: no moving of hulls between parts (9% worse), and the 4th power
//! of the errors (16% worse than the 8th). By the hulls that 9 models need: growing each cover from the one with a hull
//! less (33% more), and merging down through every count (7% more, in twice the time). On 30 game props, coarser
//! lattices saved a sixth of the time for 1% more hulls, and with quick cuts and a third of the refining too, a third for
//! 10% more.

mod caps;
mod cell;
mod choose;
mod coarse;
mod concavity;
mod draft;
mod envelope;
mod final_shape;
mod finish;
mod fragment;
mod gaps;
mod grade;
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
mod winding;

use std::cell::LazyCell;

use glam::Vec3;

use crate::faults::{self, Mesh, orient};
use crate::hull::{Hull, HullReport};
use crate::parallel::Jobs;
use crate::{Edges, Error, PlacedGeometry};
use choose::Covers;
use final_shape::{FinalShape, THICKNESS};
use model::{EXACT, Model};
pub use options::{ClosedPassage, Limit, Opening, Options, Report, Tolerance};
use passages::Passage;
use solid::{SIZE, Solid};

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
    let source = mesh;
    let is_dense = source.triangles.len() > coarse::MAX_TRIANGLES;
    let mut simpler = crate::solid::without_inner_sides(source, edges);
    if is_dense {
        simpler = Some(coarse::coarsened(simpler.as_ref().unwrap_or(source))).filter(|it| !it.triangles.is_empty());
    }
    let simpler = simpler.map(|mesh| (mesh.edges(), mesh));
    let (edges, mesh) = simpler.as_ref().map_or((edges, source), |(edges, mesh)| (edges, mesh));

    let mut solid = Solid::new(mesh, edges, options.hollow);
    let opening = opening_of(&solid, options.up);
    if opening == Some(Opening::Cup) {
        solid = Solid::new(mesh, edges, true);
    }
    let frame = solid.frame;
    let scale = frame.scale;
    let diagonal = crate::Aabb::of(&source.vertices).diagonal();
    let clearance = options.clearance.map_or(0.0, |clearance| clearance.length(diagonal));
    let tolerance = options.tolerance.length(diagonal);
    let finally_allowed = ((tolerance * scale) as f32).clamp(EXACT, SIZE);
    let allowed = (finally_allowed - if is_dense { coarse::GROWTH } else { 0.0 }).max(EXACT);
    let least_error = if options.quick { allowed } else { EXACT };
    let max_vertices = options.max_vertices.min(options.max_polygons).max(4);
    let model = Model::new(solid, max_vertices, clearance * scale, least_error);
    let mut shapes = cover(mesh, edges, allowed, &model, options, progress).ok_or(Error::NoHull)?;
    if is_dense {
        shapes = coarse::grown(shapes, source, finally_allowed, &model, options).ok_or(Error::NoHull)?;
    }
    let is_closed = |passage: &&Passage| shapes.iter().any(|it| passage.free_share(it.faces.iter().copied()) < SHUT);
    let closed = |passage: &Passage| ClosedPassage {
        center: frame.to_mesh(passage.center).into(),
        width: (2.0 * passage.radius / scale) as f32,
    };
    let closed_passages = model.passages.iter().filter(is_closed).map(closed).collect();

    let worst = shapes.iter().max_by(|a, b| a.error.total_cmp(&b.error)).ok_or(Error::NoHull)?;
    let overshoot = f64::from(worst.error) / scale;
    let limit = if worst.error <= EXACT.max(if worst.report.thickened { THICKNESS } else { 0.0 }) {
        Limit::Precision
    } else if overshoot - worst.report.error <= tolerance {
        Limit::MaxVertices
    } else {
        Limit::MaxHulls
    };
    let report = Report {
        hulls: shapes.len(),
        overshoot: overshoot as f32,
        tolerance: tolerance as f32,
        diagonal: diagonal as f32,
        limited_by: (tolerance > 0.0 && overshoot > tolerance).then_some(limit),
        opening,
    };
    let primitives = shapes.iter().filter_map(|shape| shape.primitive.clone()).collect();
    let hulls = shapes.into_iter().filter(|it| it.primitive.is_none()).map(|it| (it.hull, it.report)).collect();
    Ok(Decomposition { hulls, primitives, report, closed_passages })
}

/// The shapes that cover `mesh`, which `model` was made from; `None` if it has no valid hull.
fn cover(
    mesh: &Mesh,
    edges: &Edges,
    allowed: f32,
    model: &Model,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Option<Vec<FinalShape>> {
    let whole = FinalShape::new(&mesh.vertices, allowed, model, options)?;
    let covers = || Covers::new(allowed, model, options, progress);
    let cut_to_fit = LazyCell::new(|| covers().of_primitives());
    // Primitives that are few enough nearly always cost less than hulls, so a quick search does not try both.
    let in_place_of_hulls = || {
        let primitives = if options.quick && options.primitives { cut_to_fit.clone() } else { None };
        primitives.filter(|shapes| shapes.len() <= options.max_hulls)
    };
    let mut shapes = if whole.is_within(allowed) || options.max_hulls <= 1 {
        vec![whole]
    } else {
        let parts = convex_components(mesh, edges, EXACT, model, options);
        parts.or_else(in_place_of_hulls).or_else(|| covers().best(whole.error)).unwrap_or(vec![whole])
    };
    if options.primitives {
        // Props are often built of bevelled blocks, which no cut separates as well as the artist did.
        let blocks = convex_components(mesh, edges, allowed, model, options);
        shapes = primitives::cheapest([Some(shapes), blocks].into_iter().flatten().collect(), allowed, model, options);
        if shapes.iter().any(|shape| shape.primitive.is_none())
            && let Some(cut_to_fit) = cut_to_fit.clone()
        {
            shapes = primitives::cheapest(vec![shapes, cut_to_fit], allowed, model, options);
        }
    }
    Some(shapes)
}

/// One hull for each connected component of the mesh, if they are not too many and none reaches further than
/// `allowed` into empty space.
fn convex_components(
    mesh: &Mesh,
    edges: &Edges,
    allowed: f32,
    model: &Model,
    options: &Options,
) -> Option<Vec<FinalShape>> {
    let components = orient::components(mesh, edges);
    if !(2..=options.max_hulls).contains(&components.len()) {
        return None;
    }
    let hull_of = |component: &orient::Component| {
        let points: Vec<Vec3> = component.iter().flat_map(|&(triangle, _)| mesh.corners(triangle as usize)).collect();
        FinalShape::new(&points, allowed, model, options)
            .filter(|piece| piece.is_within(allowed) && !piece.report.thickened)
    };
    components.iter().par_map(hull_of).collect()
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
