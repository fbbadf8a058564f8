//! Whether two triangles intersect, decided exactly.
//!
//! Every answer follows from the signs of the orientation predicates of Shewchuk, "Adaptive Precision Floating-Point
//! Arithmetic and Fast Robust Geometric Predicates" (1997). There is no tolerance: triangles that touch intersect.

use glam::Vec3;
use robust::{Coord, Coord3D};

use crate::area_normal;

type Point2 = Coord<f32>;

fn sign(value: f64) -> i8 {
    i8::from(value > 0.0) - i8::from(value < 0.0)
}

/// The side of the line from `a` to `b` that `c` is on, or 0 if it is on it.
fn turn(a: Point2, b: Point2, c: Point2) -> i8 {
    sign(robust::orient2d(a, b, c))
}

/// The side of the plane of `a`, `b` and `c` that `d` is on, or 0 if it is in it.
fn side(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> i8 {
    let coordinates = |point: Vec3| Coord3D { x: point.x, y: point.y, z: point.z };
    sign(robust::orient3d(coordinates(a), coordinates(b), coordinates(c), coordinates(d)))
}

/// A point as it is seen along `axis`.
fn project(point: Vec3, axis: usize) -> Point2 {
    match axis {
        0 => Coord { x: point.y, y: point.z },
        1 => Coord { x: point.z, y: point.x },
        _ => Coord { x: point.x, y: point.y },
    }
}

/// A triangle that has an area, prepared for tests against others.
#[derive(Clone, Copy)]
pub struct Triangle {
    indices: [u32; 3],
    corners: [Vec3; 3],
    /// An axis along which it is not seen edge-on.
    axis: usize,
    /// The way that its corners turn when it is seen along `axis`.
    winding: i8,
}

impl Triangle {
    /// The triangle with these `indices` into `vertices`; `None` if its corners lie exactly on one line.
    pub fn new(indices: [u32; 3], vertices: &[Vec3]) -> Option<Self> {
        let corners = [vertices[indices[0] as usize], vertices[indices[1] as usize], vertices[indices[2] as usize]];
        let widest = area_normal(corners).abs().max_position();
        for axis in [widest, (widest + 1) % 3, (widest + 2) % 3] {
            let winding = turn(project(corners[0], axis), project(corners[1], axis), project(corners[2], axis));
            if winding != 0 {
                return Some(Self { indices, corners, axis, winding });
            }
        }
        None
    }

    /// Whether the two have a point in common, besides a vertex or an edge that they share by index.
    pub fn intersects(&self, other: &Self) -> bool {
        if self.is_seen_apart_from(other) {
            return false;
        }
        let is_shared = |triangle: &Self, with: &Self, corner: usize| with.indices.contains(&triangle.indices[corner]);
        match (0..3).filter(|&corner| is_shared(self, other, corner)).count() {
            0 => !self.is_on_one_side_of(other) && (self.has_side_through(other) || other.has_side_through(self)),
            // What they have in common is convex, so from the shared vertex it reaches to the far side of one of them.
            1 => [(self, other), (other, self)].into_iter().any(|(first, second)| {
                let shared = (0..3).find(|&corner| is_shared(first, second, corner)).unwrap_or(0);
                second.meets_segment(first.corners[(shared + 1) % 3], first.corners[(shared + 2) % 3])
            }),
            // Both are seen on the same side of their edge, so they overlap if they lie in one plane.
            2 => (0..3).all(|corner| is_shared(other, self, corner) || self.side_of(other.corners[corner]) == 0),
            _ => true,
        }
    }

    /// Whether, seen along the axis, `other` lies beyond one side of this triangle, but for vertices of that side. This
    /// settles most neighbours without the costlier predicate in space.
    fn is_seen_apart_from(&self, other: &Self) -> bool {
        (0..3).any(|from| {
            let to = (from + 1) % 3;
            let [start, end] = [project(self.corners[from], self.axis), project(self.corners[to], self.axis)];
            (0..3).all(|corner| {
                other.indices[corner] == self.indices[from]
                    || other.indices[corner] == self.indices[to]
                    || turn(start, end, project(other.corners[corner], self.axis)) == -self.winding
            })
        })
    }

    fn side_of(&self, point: Vec3) -> i8 {
        side(self.corners[0], self.corners[1], self.corners[2], point)
    }

    fn is_on_one_side_of(&self, other: &Self) -> bool {
        let first = other.side_of(self.corners[0]);
        first != 0 && first == other.side_of(self.corners[1]) && first == other.side_of(self.corners[2])
    }

    fn has_side_through(&self, other: &Self) -> bool {
        (0..3).any(|corner| other.meets_segment(self.corners[corner], self.corners[(corner + 1) % 3]))
    }

    fn meets_segment(&self, from: Vec3, to: Vec3) -> bool {
        // Seen along the axis, a segment that misses the triangle is beyond one of its sides, or has it all to one side.
        let seen = self.corners.map(|corner| project(corner, self.axis));
        let [start, end] = [project(from, self.axis), project(to, self.axis)];
        let is_beyond = |at: usize, point: Point2| turn(seen[at], seen[(at + 1) % 3], point) == -self.winding;
        if (0..3).any(|at| is_beyond(at, start) && is_beyond(at, end))
            || seen.iter().map(|&corner| turn(start, end, corner)).sum::<i8>().abs() == 3
        {
            return false;
        }
        let [from_side, to_side] = [self.side_of(from), self.side_of(to)];
        if from_side == to_side {
            return from_side == 0;
        }
        let passes = [0, 1, 2].map(|at| side(from, to, self.corners[at], self.corners[(at + 1) % 3]));
        !(passes.contains(&1) && passes.contains(&-1))
    }
}
