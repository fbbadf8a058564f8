//! Measures how far a hull reaches into empty space: on a lattice over each face, then by hill climbing from the best
//! points. The *depth* of a point is its distance from the solid.

use std::sync::Arc;

use glam::Vec3;

use super::model::Model;
use super::rough_hull::{Face, RoughHull};
use crate::Aabb;
use crate::distance_field::SolidQueries;

/// No point of a triangle is further from all its corners than this fraction of its longest side: about 1 / √3.
const MAX_DISTANCE_FROM_CORNERS: f32 = 0.58;

/// A smaller depth, in the coordinates of the search, is rounding.
const MIN_DEPTH: f32 = 0.5;

/// The most moves in one climb.
const MAX_CLIMB_MOVES: usize = 24;

/// The directions of a move: a hexagon. Peaks lie on ridges, which a move along the lattice alone would fall off.
const CLIMB_DIRECTIONS: [(f32, f32); 6] =
    [(1.0, 0.0), (-1.0, 0.0), (0.5, 0.87), (-0.5, -0.87), (-0.5, 0.87), (0.5, -0.87)];

/// A climb halves its step after a move that gains less than this fraction of it.
const MIN_CLIMB_SLOPE: f32 = 0.2;

/// The point of a hull that is furthest from the solid.
#[derive(Clone, Copy, Default)]
pub struct Peak {
    pub depth: f32,
    pub point: Vec3,
    /// The corners of the face that it is on, starting with the longest side.
    pub face: [Vec3; 3],
}

/// How thoroughly to search for a peak.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The number of lattice steps along the hull's diagonal.
    steps: f32,
    /// The number of faces from which to climb.
    climbs: usize,
    /// Whether to finish on the solid's triangles rather than on its distance field.
    is_exact: bool,
}

impl Effort {
    /// For comparing candidate cuts and merges.
    pub const TRIAL: Self = Self { steps: 16.0, climbs: 2, is_exact: false };
    /// For a part that the search may keep.
    pub const PART: Self = Self { steps: 36.0, climbs: 6, is_exact: true };
    /// For the error that is reported.
    pub const FINAL: Self = Self { steps: 80.0, climbs: 12, is_exact: true };
}

/// The corners of a triangle, rotated to start with its longest side; and the length of that side.
#[inline]
pub fn longest_first([a, b, c]: [Vec3; 3]) -> ([Vec3; 3], f32) {
    let sides = Vec3::new(a.distance_squared(b), b.distance_squared(c), c.distance_squared(a));
    let first = sides.max_position();
    let around = [a, b, c, a, b];
    ([around[first], around[first + 1], around[first + 2]], sides[first].sqrt())
}

/// Calls `each` with points of a triangle that are about `spacing` apart, in rows parallel to the side from `a` to
/// `b`, which has `length`. `each` returns the distance along the row that may be skipped.
#[inline]
pub fn lattice([a, b, c]: [Vec3; 3], length: f32, spacing: f32, mut each: impl FnMut(Vec3) -> f32) {
    let rows = 1 + ((b - a).cross(c - a).length() / (length * spacing) + 0.4) as i32;
    for row in 0..rows {
        let share = row as f32 / rows as f32;
        let (from, to) = (a + (c - a) * share, b + (c - b) * share);
        let count = 1 + (length * (1.0 - share) / spacing) as i32;
        let step = (to - from) / count as f32;
        let per_length = count as f32 / (length * (1.0 - share));
        let mut at = 0;
        while at < count {
            at += ((each(from + step * (at as f32 + 0.5)) * per_length) as i32).clamp(1, count);
        }
    }
}

/// Moves `peak` uphill over its face, in steps that start at `step` and end at `least`.
fn climb(mut peak: Peak, mut step: f32, least: f32, depth: impl Fn(Vec3, f32) -> f32) -> Peak {
    let [a, b, c] = peak.face;
    let length = a.distance(b);
    let along = (b - a).normalize_or_zero();
    let foot = (c - a).dot(along);
    let height = (c - a - along * foot).length();
    let up = (c - a - along * foot).normalize_or_zero();
    let (mut x, mut y) = ((peak.point - a).dot(along), (peak.point - a).dot(up));
    for _ in 0..MAX_CLIMB_MOVES {
        let before = peak.depth;
        let start = (x, y);
        for (right, above) in CLIMB_DIRECTIONS {
            let tried_y = (start.1 + above * step).min(height).max(0.0);
            let share = if height > 0.0 { tried_y / height } else { 0.0 };
            let tried_x = (start.0 + right * step).min(length + (foot - length) * share).max(foot * share);
            let point = a + along * tried_x + up * tried_y;
            let found = depth(point, peak.depth);
            if found > peak.depth {
                peak.depth = found;
                peak.point = point;
                x = tried_x;
                y = tried_y;
            }
        }
        step *= if peak.depth > before + MIN_CLIMB_SLOPE * step { 1.0 } else { 0.5 };
        if step < least {
            break;
        }
    }
    peak
}

impl Model {
    /// The depth by the field, also for a point beyond that. It is then too small, but by less than a third.
    #[inline]
    pub fn rough_depth(&self, point: Vec3) -> f32 {
        let within = point.max(Vec3::splat(-self.field.step)).min(self.solid.extent + self.field.step);
        let depth = self.field.at(within);
        if within == point { depth } else { depth.max(0.7 * (depth + within.distance(point))) }
    }

    /// How far `point` is outside the solid, or any value up to `known` if it is no more than that.
    pub fn exact_depth(&self, point: Vec3, known: f32) -> f32 {
        let estimate = self.rough_depth(point);
        // The edge of a filled gap is known to the field alone.
        if !Arc::ptr_eq(&self.field, &self.bare_field) && self.field.at(point) < self.bare_field.at(point) {
            return estimate.max(0.0);
        }
        let is_in_box = point.cmpge(Vec3::ZERO).all() && point.cmple(self.solid.extent).all();
        if is_in_box && estimate + self.field.step < known {
            return 0.0;
        }
        let is_inside = if is_in_box { self.field.side_at(point) } else { Some(false) };
        if is_inside == Some(true) {
            return 0.0;
        }
        let distance = self.solid.distance(point, known.max(MIN_DEPTH));
        let is_outside = || is_inside == Some(false) || !self.solid.contains(point.as_dvec3());
        if distance > known.max(MIN_DEPTH) && is_outside() { distance } else { 0.0 }
    }

    /// The peak of a hull, or any point of it that is deeper than `cutoff`.
    pub fn peak_of(&self, hull: &RoughHull, effort: Effort, cutoff: f32) -> Peak {
        let contains = |point: Vec3| hull.faces.iter().all(|face| face.plane.height(point.as_dvec3()) <= 0.0);
        let faces = hull.faces.iter().map(|face| hull.corners(face));
        if !self.seeks_primitives {
            // The corners are on the solid, so a face is no deeper than its distance from them.
            return self.peak(&hull.vertices, faces, contains, MAX_DISTANCE_FROM_CORNERS, effort, cutoff);
        }
        let mut peak = Peak::default();
        for &point in &hull.vertices {
            let depth = if effort.is_exact { self.exact_depth(point, peak.depth) } else { self.rough_depth(point) };
            if depth > peak.depth {
                let face = faces.clone().find(|face| face.contains(&point)).unwrap_or([point; 3]);
                peak = Peak { depth, point, face };
            }
        }
        if peak.depth > cutoff {
            return peak;
        }
        let on_faces = self.peak(&hull.vertices, faces, contains, f32::MAX, effort, cutoff);
        if on_faces.depth >= peak.depth { on_faces } else { peak }
    }

    /// As [`Self::peak_of`], for any hull; `contains` tells whether a point is inside it. A face is skipped if `reach`
    /// times its longest side is less than a depth that was found.
    pub fn peak(
        &self,
        vertices: &[Vec3],
        faces: impl Iterator<Item = [Vec3; 3]> + Clone,
        contains: impl Fn(Vec3) -> bool,
        reach: f32,
        effort: Effort,
        cutoff: f32,
    ) -> Peak {
        let bounds = Aabb::around(vertices.iter().copied());
        let spacing = (bounds.min.distance(bounds.max) / effort.steps).max(self.field.step / 2.0);
        let rough = |point: Vec3, _: f32| self.field.at(point);
        let exact = |point: Vec3, known: f32| self.exact_depth(point, known);
        let mut starts = survey(faces.clone(), spacing, reach, effort.climbs, cutoff, true, rough);
        if starts[0].depth > cutoff {
            return starts[0];
        }
        // The field rounds off edges and thin walls, so it cannot tell a small depth from none.
        if effort.is_exact && starts[0].depth < 0.5 * self.field.step {
            starts = survey(faces, 2.0 * spacing, reach, effort.climbs, f32::MAX, false, exact);
        }
        let first = starts[0].depth;
        let mut best = Peak { depth: 0.0, ..starts[0] };
        // Climbs from each start that could overtake the first: on the field, and then on the triangles.
        for start in starts.into_iter().take_while(|start| start.depth > 0.0 && start.depth + 0.5 * spacing > first) {
            let mut peak = climb(start, 0.5 * spacing, 0.3 * self.field.step, rough);
            if effort.is_exact && peak.depth + 0.4 * self.field.step > best.depth {
                let [on_field, on_lattice] = [peak, start].map(|it| Peak { depth: exact(it.point, 0.0), ..it });
                let higher = if on_field.depth > on_lattice.depth { on_field } else { on_lattice };
                peak = climb(higher, 0.5 * self.field.step, 0.5 * self.field.step / effort.climbs as f32, exact);
            } else if effort.is_exact {
                continue;
            }
            if peak.depth > best.depth {
                best = peak;
            }
        }
        // A cavity inside the hull may be deeper than anything on its surface.
        let is_within = |point: Vec3| point.cmpge(bounds.min).all() && point.cmple(bounds.max).all() && contains(point);
        let mut deeper = self.field.peaks.iter().take_while(|(_, depth)| *depth > best.depth);
        deeper.find(|(point, _)| is_within(*point)).map_or(best, |&(point, depth)| Peak { depth, point, ..best })
    }

    /// The squared depth, summed over the volume of a hull and a skin round it. Unlike the peak, it falls when any one
    /// of several hollows is cut open.
    pub fn excess(&self, hull: &RoughHull) -> f64 {
        let hull = &*self.shape_of(hull);
        let center = hull.center();
        let bounds = Aabb::around(hull.vertices.iter().copied());
        let size = bounds.min.distance(bounds.max);
        let of_face = |face: &Face| {
            let (corners, length) = longest_first(hull.corners(face));
            let cone = -face.plane.height(center.as_dvec3()) as f32 / 3.0;
            // The cone from a face to the centre is sampled in three layers: how far inward each lies, and its share
            // of the volume. The outermost also stands for a skin of 1% of the hull's size.
            let layers = [(0.0, 0.25 * cone + 0.01 * size), (0.17, 0.45 * cone), (0.5, 0.3 * cone)];
            let mut sum = 0.0;
            let mut count = 0.0;
            lattice(corners, length, size / 8.0, |point| {
                let squared = |inward: f32| self.field.at(point + (center - point) * inward).max(0.0).powi(2);
                sum += layers.iter().map(|&(inward, weight)| squared(inward) * weight).sum::<f32>();
                count += 1.0;
                0.0
            });
            f64::from(face.area() * (sum / count + hull.shortfall.powi(3)))
        };
        hull.faces.iter().map(of_face).sum()
    }
}

/// The deepest lattice point of each of the `most` deepest faces, the deepest first; never empty.
#[inline]
fn survey(
    faces: impl Iterator<Item = [Vec3; 3]>,
    spacing: f32,
    reach: f32,
    most: usize,
    cutoff: f32,
    may_skip: bool,
    depth: impl Fn(Vec3, f32) -> f32,
) -> Vec<Peak> {
    let mut starts: Vec<Peak> = Vec::with_capacity(most + 1);
    let mut faces = Vec::from_iter(faces.map(longest_first));
    if may_skip {
        // Much more is skipped after a deep face, and the middle of a long side tells which may be one.
        let mut likeliest = (0, Peak { depth: f32::MIN, ..Peak::default() });
        for (place, &(face, length)) in faces.iter().enumerate() {
            if reach * length > likeliest.1.depth {
                let point = face[0].midpoint(face[1]);
                let found = depth(point, 0.0);
                if found > cutoff {
                    return vec![Peak { depth: found, point, face }];
                } else if found > likeliest.1.depth {
                    likeliest = (place, Peak { depth: found, point, face });
                }
            }
        }
        faces.swap(0, likeliest.0);
    }
    for (face, length) in faces {
        let deepest = starts.first().map_or(f32::MIN, |peak| peak.depth);
        if deepest > cutoff {
            break;
        }
        if reach * length > deepest {
            let mut peak = Peak { depth: f32::MIN, point: face[0], face };
            lattice(face, length, spacing, |point| {
                let found = depth(point, peak.depth.max(0.0));
                if found > peak.depth {
                    peak.depth = found;
                    peak.point = point;
                }
                // A depth grows no faster than the distance moved.
                if may_skip { deepest.max(peak.depth) - found } else { 0.0 }
            });
            starts.insert(starts.partition_point(|it| it.depth >= peak.depth), peak);
            starts.truncate(most);
        }
    }
    starts
}
