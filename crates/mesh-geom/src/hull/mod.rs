//! Convex hulls with a limited number of vertices and polygons, as physics engines need them.
//!
//! The hull always encloses its points. Where the exact hull has too many vertices, a smaller one is grown until it
//! does, and the report says how far it stands off the exact one.

pub(crate) mod cloud;
mod enclose;
mod gpu;
mod group;
pub(crate) mod polygons;
pub(crate) mod quickhull;
#[cfg(test)]
mod tests;
mod thicken;

use glam::Vec3;
pub use mesh_shapes::Hull;
pub use polygons::{directed_edges, is_closed};
pub use thicken::thicken;

use crate::{Aabb, Error, distance_squared_to_triangle, primitives};
use cloud::Cloud;
use quickhull::{Polytope, quickhull};

/// A tetrahedron has this many vertices and polygons, and no hull has fewer.
const MIN_LIMIT: usize = 4;

/// Up to this many vertices, one more can fit worse, so every count is tried.
const TRY_EVERY_COUNT_UP_TO: usize = 8;

/// Below this many vertices or polygons, a box may fit better than a reduced hull.
const TRY_BOX_BELOW: usize = 24;

/// The limits for [`convex_hull`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HullOptions {
    /// The most vertices that the hull may have. Less than 4 counts as 4.
    pub max_vertices: usize,
    /// The most polygons that the hull may have. Less than 4 counts as 4.
    pub max_polygons: usize,
    /// Points that span no volume get a thickness of 1% of their bounding-box diagonal, but no more than this length
    /// (unless `f32` needs more). With `None` they are used as they are, and exactly flat ones are an error.
    pub max_thickness: Option<f64>,
    /// Whether to keep PhysX's limits for the GPU too: 64 vertices and polygons, 32 corners to a polygon, and a
    /// thickness of about 1% of the length.
    pub for_gpu: bool,
}

impl Default for HullOptions {
    fn default() -> Self {
        Self::with_limits(64, 255)
    }
}

impl HullOptions {
    /// The default options, with other limits.
    pub fn with_limits(max_vertices: usize, max_polygons: usize) -> Self {
        Self { max_vertices, max_polygons, max_thickness: Some(thicken::DEFAULT_MAX_THICKNESS), for_gpu: false }
    }

    /// The same options, except that flat input is not given a thickness.
    pub fn without_thickening(self) -> Self {
        Self { max_thickness: None, ..self }
    }
}

/// How well the result of [`convex_hull`] fits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HullReport {
    /// An upper bound on how far the hull reaches beyond the exact one, in the units of the points. It is 0 if the
    /// exact hull is within the limits.
    pub error: f64,
    /// Whether the points were flat, collinear or all the same, and were given a thickness.
    pub thickened: bool,
}

/// The convex hull of `points`, within the limits of `options`.
///
/// ```
/// use mesh_geom::glam::Vec3;
/// use mesh_geom::hull::{HullOptions, convex_hull};
///
/// // A 3 x 3 x 3 grid of points, of which only the corners are on the hull.
/// let points: Vec<Vec3> = (0..27).map(|i| Vec3::new((i % 3) as f32, (i / 3 % 3) as f32, (i / 9) as f32)).collect();
/// let (hull, report) = convex_hull(&points, &HullOptions::default())?;
/// assert_eq!((hull.vertices.len(), hull.polygons.len()), (8, 6));
/// assert_eq!(report.error, 0.0);
/// # Ok::<(), mesh_geom::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Empty`] or [`Error::InvalidPosition`] for unusable points, and [`Error::NoHull`] if no valid hull is found.
pub fn convex_hull(points: &[Vec3], options: &HullOptions) -> Result<(Hull<'static>, HullReport), Error> {
    crate::error::check_positions(points)?;
    hull_of_valid_points(points, options).ok_or(Error::NoHull)
}

/// [`convex_hull`] for points that are known to be finite, and at least one.
pub(crate) fn hull_of_valid_points(points: &[Vec3], options: &HullOptions) -> Option<(Hull<'static>, HullReport)> {
    if options.for_gpu {
        return gpu::hull_for_gpu(points, options);
    }
    let bounds = Aabb::of(points);
    let thickened = options.max_thickness.and_then(|limit| thicken::thicken_within(points, &bounds, 3, limit));
    let cloud = match &thickened {
        Some(points) => Cloud::new(points),
        None => Cloud::with_bounds(points, bounds),
    };
    let (hull, error) = limited_hull(cloud, options.max_vertices.max(MIN_LIMIT), options.max_polygons.max(MIN_LIMIT))?;
    Some((hull, HullReport { error, thickened: thickened.is_some() }))
}

/// The hull of a cloud that spans a volume, and a bound on how far it reaches beyond the exact hull.
fn limited_hull(mut cloud: Cloud, max_vertices: usize, max_polygons: usize) -> Option<(Hull<'static>, f64)> {
    let tolerance = cloud.tolerance;
    let within_limits = |polytope: &Polytope| {
        let hull = polygons::to_hull(polytope, tolerance)?;
        (hull.vertices.len() <= max_vertices && hull.polygons.len() <= max_polygons).then_some(hull)
    };
    // Points along edges and in faces count as vertices until polygons are made, so there must be room for some.
    let exact = cloud.inner_hull(max_vertices.saturating_add(max_vertices / 2 + 8))?;
    if exact.is_complete
        && let Some(hull) = within_limits(&exact)
    {
        return Some((hull, 0.0));
    }

    let sampled = quickhull(&cloud.sample, usize::MAX, tolerance)?;
    let reduce_to = |vertex_count: usize| {
        let inner = quickhull(&sampled.vertices, vertex_count, tolerance)?;
        within_limits(&enclose::enclose(inner, &cloud, &sampled.vertices)?)
    };
    let most = max_vertices.min(sampled.vertices.len());
    let mut candidates = Vec::new();
    if most <= TRY_EVERY_COUNT_UP_TO {
        candidates.extend((MIN_LIMIT..=most).filter_map(reduce_to));
    } else {
        // With this many vertices even a hull of triangles has few enough polygons, by Euler's formula.
        let safe = most.min(max_polygons / 2 + 2);
        let mut counts = vec![most, (most + safe) / 2, safe, (safe * 3 / 4).max(MIN_LIMIT), MIN_LIMIT];
        counts.dedup();
        candidates.extend(counts.into_iter().find_map(reduce_to));
    }

    if (max_vertices.min(max_polygons) < TRY_BOX_BELOW || candidates.is_empty())
        && let Some(corners) = primitives::box_corners(&mut cloud)
    {
        let hull_of = |points: &Vec<Vec3>| within_limits(&quickhull(points, usize::MAX, 0.0)?);
        match hull_of(&corners) {
            Some(hull) => candidates.push(hull),
            None => candidates.extend(solids_around_box(&corners).iter().filter_map(hull_of)),
        }
    }
    let measured = candidates.into_iter().map(|hull| (distance_beyond(&hull, &sampled), hull));
    measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(error, hull)| (hull, error))
}

/// The vertices of three wedges and a tetrahedron that each hold a box, for limits that even a box exceeds. Bit `k`
/// of a corner's index says on which side of axis `k` it lies.
fn solids_around_box(corners: &[Vec3]) -> [Vec<Vec3>; 4] {
    // Two edges from one corner, drawn out twofold, span a wedge that holds the box. Three, drawn out threefold, span
    // a tetrahedron. The extra thousandth makes up for rounding.
    const WEDGE_SCALE: f32 = 2.001;
    const TETRAHEDRON_SCALE: f32 = 3.001;
    let wedge = |a: usize, b: usize, along: usize| {
        [0, along].map(|base| [0, a, b].map(|step| corners[base].lerp(corners[base + step], WEDGE_SCALE))).concat()
    };
    let tetrahedron = [0, 1, 2, 4].map(|corner| corners[0].lerp(corners[corner], TETRAHEDRON_SCALE));
    [wedge(1, 2, 4), wedge(2, 4, 1), wedge(4, 1, 2), tetrahedron.to_vec()]
}

/// The distance from `inner` to the farthest vertex of `hull`.
fn distance_beyond(hull: &Hull, inner: &Polytope) -> f64 {
    let planes = inner.planes();
    let mut farthest_squared = 0.0;
    'vertices: for vertex in hull.vertices.iter().copied().map(Vec3::from) {
        let mut nearest_squared: Option<f64> = None;
        for (face, (normal, distance)) in planes.iter().enumerate() {
            if normal.dot(vertex.as_dvec3()) > *distance {
                let squared = distance_squared_to_triangle(vertex, inner.corners(face));
                // One face within the known distance shows that this vertex is not the farthest.
                if squared <= farthest_squared {
                    continue 'vertices;
                }
                nearest_squared = Some(nearest_squared.map_or(squared, |nearest| nearest.min(squared)));
            }
        }
        farthest_squared = nearest_squared.unwrap_or(farthest_squared);
    }
    farthest_squared.sqrt()
}
