//! Finds the triangles of a mesh that cross, overlap or touch, by exact predicates.

mod pair;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use glam::Vec3;
pub use pair::Triangle;

use crate::faults::Mesh;
use crate::hausdorff::tree_over;
use crate::parallel::{Jobs, ranges};
use crate::{Aabb, Crossing, cross_triangle};

const TRIANGLES_PER_JOB: usize = 1024;

/// The pairs of triangles that intersect and pass `counts`, in order. A vertex or an edge that two triangles share by
/// index is no intersection, and triangles without area are skipped.
///
/// Each triangle is paired with at most `most_each` later ones, since in a tangle nearly all pairs intersect.
pub fn pairs(mesh: &Mesh, most_each: usize, counts: impl Fn(u32, u32) -> bool + Sync) -> Vec<[u32; 2]> {
    let count = mesh.triangles.len();
    let tree = tree_over(count, |triangle| mesh.corners(triangle));
    let prepare = |triangle: usize| Triangle::new(mesh.triangles[triangle], &mesh.vertices);
    let mut pairs = ranges(count, TRIANGLES_PER_JOB).par_concat(|range| {
        let mut pairs = Vec::new();
        // The order of the leaves keeps consecutive searches in one part of the tree.
        for &first in &tree.order[range] {
            let Some(triangle) = prepare(first as usize) else { continue };
            let bounds = Aabb::around(mesh.corners(first as usize));
            let found = Cell::new(0);
            let test = |second: usize| {
                if second as u32 > first
                    && found.get() < most_each
                    && bounds.touches(&Aabb::around(mesh.corners(second)))
                    && counts(first, second as u32)
                    && prepare(second).is_some_and(|other| triangle.intersects(&other))
                {
                    found.set(found.get() + 1);
                    pairs.push([first, second as u32]);
                }
            };
            tree.visit(|node| found.get() < most_each && bounds.touches(node), test);
        }
        pairs
    });
    pairs.sort_unstable();
    pairs
}

/// A point at or near which two triangles intersect, to show a user.
pub fn meeting_point(first: [Vec3; 3], second: [Vec3; 3]) -> Vec3 {
    let mut nearest = (f64::INFINITY, first[0]);
    for (one, other) in [(first, second), (second, first)] {
        for corner in 0..3 {
            let [from, to] = [one[corner], one[(corner + 1) % 3]].map(Vec3::as_dvec3);
            let direction = (to - from).normalize_or_zero();
            let along = match cross_triangle(from, direction, other.map(Vec3::as_dvec3)) {
                Some(Crossing { along, .. }) => along.clamp(0.0, from.distance(to)),
                None => 0.0,
            };
            let point = (from + direction * along).as_vec3();
            let distance = crate::distance_squared_to_triangle(point, other);
            if distance < nearest.0 && !(one.contains(&point) && other.contains(&point)) {
                nearest = (distance, point);
            }
        }
    }
    nearest.1
}
