//! A point cloud, indexed for support queries (the farthest point in a direction) and with a sample of its outermost
//! points. A hull of few vertices is built on the sample, and only checked against the rest.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::group::{GROUP, Group, dots, first_highest_above};
use super::quickhull::{Polytope, quickhull};
use crate::dedup::look_up;
use crate::{Aabb, Buckets, GRAIN};

/// Up to this many points are their own sample.
const MAX_UNSAMPLED: usize = 2048;

/// Directions are sampled by a cube map with this many cells along each edge.
const CELLS: usize = 16;

/// The number of groups in a bundle. A query skips a whole group or bundle whose box cannot hold the answer.
const BUNDLE: usize = 16;

/// What writing a coordinate with six digits may move a point by, as a fraction of the bounding-box diagonal.
const TEXT_ROUNDING: f64 = 1e-6;

/// Boxes as rows of X, Y and Z, for SIMD. An unused lane holds NaN.
struct Boxes {
    middles: [[f32; BUNDLE]; 3],
    half_extents: [[f32; BUNDLE]; 3],
}

impl Boxes {
    fn of(boxes: &[Aabb]) -> Self {
        let rows = |value: fn(&Aabb) -> Vec3| {
            [0, 1, 2].map(|axis| std::array::from_fn(|at| boxes.get(at).map_or(f32::NAN, |it| value(it)[axis])))
        };
        Self { middles: rows(|it| (it.max + it.min) / 2.0), half_extents: rows(|it| (it.max - it.min) / 2.0) }
    }

    /// How far each box reaches along `direction`.
    fn limits(&self, direction: Vec3) -> [f32; BUNDLE] {
        let mut limits = dots(&self.middles, direction);
        let widths = dots(&self.half_extents, direction.abs());
        for at in 0..BUNDLE {
            limits[at] += widths[at];
        }
        limits
    }
}

/// Calls `visit` with each index and its limit, the highest first. That one lets nearly all others be skipped.
fn best_first(limits: &[f32], mut visit: impl FnMut(usize, f32)) {
    let (highest, first) = first_highest_above(f32::MIN, limits).unwrap_or((f32::MIN, 0));
    visit(first, highest);
    for (&limit, at) in limits.iter().zip(0..).filter(|&(_, at)| at != first) {
        visit(at, limit);
    }
}

/// Points that are prepared for building hulls.
pub struct Cloud<'a> {
    pub points: &'a [Vec3],
    /// The points, sorted by their direction from the centre, so that each group is compact.
    sorted: Vec<Vec3>,
    /// The sorted points in groups, relative to the centre.
    offsets: Vec<Group>,
    /// The bounding box of each group and of each bundle, relative to the centre.
    groups: Vec<Boxes>,
    bundles: Vec<Boxes>,
    /// The outermost point in each direction, and any that were found outside the hull of those.
    pub sample: Vec<Vec3>,
    /// What rounding to `f32`, or to the digits of a text file, may have moved a point by.
    pub tolerance: f64,
}

impl<'a> Cloud<'a> {
    pub fn new(points: &'a [Vec3]) -> Self {
        Self::with_bounds(points, Aabb::of(points))
    }

    /// For points whose bounding box is known already.
    pub fn with_bounds(points: &'a [Vec3], bounds: Aabb) -> Self {
        let center = bounds.min.midpoint(bounds.max);
        let size = bounds.max - bounds.min;
        // Stretches the box into a cube, so that a long shape is sampled evenly too. The floor is for flat ones.
        let scale = size.max(Vec3::splat(size.max_element() * 1e-6)).recip();
        let cells: Vec<u32> =
            points.par_iter().with_min_len(GRAIN).map(|&point| cell((point - center) * scale)).collect();
        let members = Buckets::new(&cells, 6 * CELLS * CELLS);
        let sorted = look_up(points, members.span(0..members.key_count()));

        let outermost = |rest: &mut &[Vec3], cell: usize| {
            // Floats that are not negative order as their bits do.
            let reach = |point: &&Vec3| ((*point - center) * scale).length_squared().to_bits();
            rest.split_off(..members.get(cell).len())?.iter().max_by_key(reach).copied()
        };
        let sample = || {
            let mut rest = &sorted[..];
            (0..members.key_count()).filter_map(|cell| outermost(&mut rest, cell)).collect()
        };
        let group = || -> (Vec<Aabb>, Vec<Group>) {
            sorted.chunks(GROUP).map(|points| Group::of(points, center)).map(|group| (group.bounds(), group)).unzip()
        };
        let (sample, (groups, offsets)) =
            if points.len() <= MAX_UNSAMPLED { (points.to_vec(), group()) } else { rayon::join(sample, group) };
        let bundles = Vec::from_iter(groups.chunks(BUNDLE).map(|it| it.iter().copied().fold(Aabb::EMPTY, Aabb::union)));
        let [groups, bundles] = [groups, bundles].map(|boxes| boxes.chunks(BUNDLE).map(Boxes::of).collect());
        Self { points, sorted, offsets, groups, bundles, sample, tolerance: rounding_tolerance(&bounds) }
    }

    /// The point that lies farthest along `direction`, to within rounding.
    fn support(&self, direction: DVec3) -> Vec3 {
        let direction = direction.as_vec3();
        let mut best = (f32::MIN, Vec3::ZERO);
        let limits = Vec::from_iter(self.bundles.iter().map(|boxes| boxes.limits(direction)));
        best_first(limits.as_flattened(), |bundle, limit| {
            if limit > best.0 {
                self.search_bundle(bundle, direction, &mut best);
            }
        });
        best.1
    }

    /// Updates `best`, the greatest height along `direction` so far and the point that has it.
    fn search_bundle(&self, bundle: usize, direction: Vec3, best: &mut (f32, Vec3)) {
        best_first(&self.groups[bundle].limits(direction), |group, limit| {
            if limit > best.0 {
                let number = bundle * BUNDLE + group;
                if let Some((height, at)) = self.offsets[number].highest_above(best.0, direction) {
                    *best = (height, self.sorted[number * GROUP + at]);
                }
            }
        });
    }

    /// The farthest point in front of each triangle, and how far in front it is.
    pub fn overhangs(&self, polytope: &Polytope) -> Vec<(Vec3, f64)> {
        let overhang = |(normal, distance): (DVec3, f64)| {
            let point = self.support(normal);
            (point, normal.dot(point.as_dvec3()) - distance)
        };
        polytope.planes().into_par_iter().with_min_len(1 + 4 * GRAIN / self.points.len()).map(overhang).collect()
    }

    /// The hull of all the points if that has at most `max_vertices`, or else a hull of that many of them. Returns
    /// `None` if they are flat.
    pub fn inner_hull(&mut self, max_vertices: usize) -> Option<Polytope> {
        /// A reduced hull gains little from a better sample after this many rounds.
        const REDUCED_ROUNDS: usize = 1;
        /// Beyond this many vertices or rounds, testing each face against the points costs more than the whole hull.
        const MAX_SAMPLED_VERTICES: usize = 300;
        const MAX_ROUNDS: usize = 16;
        let rounds = if max_vertices <= MAX_SAMPLED_VERTICES { MAX_ROUNDS } else { 0 };
        for round in 0..rounds {
            let Some(polytope) = quickhull(&self.sample, max_vertices, self.tolerance) else { break };
            if self.sample.len() >= self.points.len() || (!polytope.is_complete && round >= REDUCED_ROUNDS) {
                return Some(polytope);
            }
            let before = self.sample.len();
            let outside = self.overhangs(&polytope).into_iter().filter(|&(_, height)| height > 2.0 * self.tolerance);
            self.sample.extend(outside.map(|(point, _)| point));
            if self.sample.len() == before {
                return Some(polytope);
            }
        }
        self.sample = self.points.to_vec();
        quickhull(self.points, max_vertices, self.tolerance)
    }
}

/// How far rounding to `f32`, or to the digits of a text file, may have moved a point in `bounds`.
pub fn rounding_tolerance(bounds: &Aabb) -> f64 {
    let rounding = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element()) * f64::from(f32::EPSILON);
    (TEXT_ROUNDING * bounds.diagonal()).max(rounding)
}

/// The cell of the cube map that `offset` points through.
fn cell(offset: Vec3) -> u32 {
    let axis = offset.abs().max_position();
    let turned = [offset.x, offset.y, offset.z, offset.x, offset.y];
    let along =
        |step: usize| (((turned[axis + step] / turned[axis] + 1.0) * (CELLS / 2) as f32) as u32).min(CELLS as u32 - 1);
    ((2 * axis as u32 + u32::from(turned[axis] < 0.0)) * CELLS as u32 + along(1)) * CELLS as u32 + along(2)
}
