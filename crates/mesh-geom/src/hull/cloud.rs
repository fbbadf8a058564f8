//! Many points, of which a hull of few vertices needs to see only a sample at a time.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::group::{GROUP, Group, dots, first_highest_above};
use super::quickhull::{Polytope, quickhull};
use crate::dedup::look_up;
use crate::{Aabb, Buckets, GRAIN};

/// Up to this many points are their own sample.
const FEW: usize = 2048;

/// Directions are sampled by a grid of this many cells along each edge of a cube.
const CELLS: usize = 16;

/// Groups in a bundle. Either is passed over whole if its box cannot hold the answer.
const BUNDLE: usize = 16;

/// As rows of X, Y and Z, which are tested many at once. A place without a box holds NaN.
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

    /// How far each reaches along `direction`.
    fn limits(&self, direction: Vec3) -> [f32; BUNDLE] {
        let (mut limits, widths) = (dots(&self.middles, direction), dots(&self.half_extents, direction.abs()));
        (0..BUNDLE).for_each(|at| limits[at] += widths[at]);
        limits
    }
}

/// Starting with the most promising box lets nearly all others be passed over.
fn best_first(limits: &[f32], mut visit: impl FnMut(usize, f32)) {
    let (highest, first) = first_highest_above(f32::MIN, limits).unwrap_or((f32::MIN, 0));
    visit(first, highest);
    limits.iter().zip(0..).filter(|&(_, at)| at != first).for_each(|(&limit, at)| visit(at, limit));
}

pub struct Cloud<'a> {
    pub points: &'a [Vec3],
    /// By direction from the centre, so that each group is compact.
    sorted: Vec<Vec3>,
    /// From the centre.
    offsets: Vec<Group>,
    /// About the centre.
    groups: Vec<Boxes>,
    bundles: Vec<Boxes>,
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
        let (center, size) = (bounds.min.midpoint(bounds.max), bounds.max - bounds.min);
        let scale = size.max(Vec3::splat(size.max_element() * 1e-6)).recip();
        let cells: Vec<u32> =
            points.par_iter().with_min_len(GRAIN).map(|&point| cell((point - center) * scale)).collect();
        let members = Buckets::new(&cells, 6 * CELLS * CELLS);
        let sorted = look_up(points, members.span(0..members.key_count()));

        let outermost = |rest: &mut &[Vec3], cell: usize| {
            // A square orders as its bits do.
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
            if points.len() <= FEW { (points.to_vec(), group()) } else { rayon::join(sample, group) };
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

    /// `best` is the highest point so far, after its height.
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

    /// The hull of all the points if that has at most `most_vertices`, or else that many of its vertices.
    pub fn inner_hull(&mut self, most_vertices: usize) -> Option<Polytope> {
        /// A reduced hull gains little from a better sample after this.
        const REDUCED_ROUNDS: usize = 1;
        /// Beyond this, testing every face against every point costs more than the whole hull.
        const MOST_SAMPLED: usize = 300;
        for round in 0.. {
            let sampled = quickhull(&self.sample, most_vertices, self.tolerance)
                .filter(|_| most_vertices <= MOST_SAMPLED && round < 16);
            let Some(polytope) = sampled else { break };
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
        quickhull(self.points, most_vertices, self.tolerance)
    }
}

pub fn rounding_tolerance(bounds: &Aabb) -> f64 {
    let rounding = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element()) * f64::from(f32::EPSILON);
    (1e-6 * bounds.diagonal()).max(rounding)
}

/// The cell of a cube about the origin that `offset` points through.
fn cell(offset: Vec3) -> u32 {
    let axis = offset.abs().max_position();
    let turned = [offset.x, offset.y, offset.z, offset.x, offset.y];
    let along =
        |step: usize| (((turned[axis + step] / turned[axis] + 1.0) * (CELLS / 2) as f32) as u32).min(CELLS as u32 - 1);
    ((2 * axis as u32 + u32::from(turned[axis] < 0.0)) * CELLS as u32 + along(1)) * CELLS as u32 + along(2)
}
