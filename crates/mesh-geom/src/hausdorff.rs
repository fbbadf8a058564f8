//! Proves that all of a triangle, and not just its corners, lies within some distance of a surface.
//!
//! The distance to one triangle is convex, so over a convex polygon it is largest at a corner. The triangle is cut into
//! polygons until each is near enough to a single triangle of the surface. Cuts follow that triangle's sides, so the
//! work depends on how many triangles overlap, and not on how small the distance is.

use std::cell::Cell;
use std::collections::VecDeque;

use glam::Vec3;

use crate::bvh::Bvh;
use crate::{Aabb, area_normal, longest_side, nearest_in_triangle};

/// A [`TreeSearch`] settles for the nearest of this many triangles, and so may overstate a distance. Around the hub of a
/// fan, where all boxes overlap, it would otherwise try them all.
const MAX_TESTS: usize = 512;

/// A triangle that was found near a point.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    /// The triangle's index in its surface.
    pub triangle: usize,
    /// Its corners.
    pub corners: [Vec3; 3],
    /// Its distance from the point.
    pub distance: f64,
}

/// A surface to measure distances to.
pub trait Target {
    /// The triangle that is nearest to `point`, or any that is within `enough`; `None` if there is no triangle.
    fn nearest(&mut self, point: Vec3, enough: f64) -> Option<Found>;
}

/// A few triangles, each with its index, which are searched one by one.
impl Target for Vec<(u32, [Vec3; 3])> {
    fn nearest(&mut self, point: Vec3, enough: f64) -> Option<Found> {
        let mut best = (None, f64::INFINITY);
        for (place, &(_, corners)) in self.iter().enumerate() {
            let distance_squared = nearest_in_triangle(point, corners).distance_squared;
            if distance_squared < best.1 {
                best = (Some(place), distance_squared);
            }
            if distance_squared <= enough * enough {
                break;
            }
        }
        let (triangle, corners) = self[best.0?];
        Some(Found { triangle: triangle as usize, corners, distance: best.1.sqrt() })
    }
}

/// A search among the triangles of a tree. It tries its last find first, so it is quickest for points near each other.
pub struct TreeSearch<'a, F> {
    tree: &'a Bvh,
    corners_of: F,
    last: Option<usize>,
}

/// The tree over `count` triangles, for a [`TreeSearch`].
pub fn tree_over(count: usize, corners_of: impl Fn(usize) -> [Vec3; 3] + Sync) -> Bvh {
    const LEAF_SIZE: usize = 4;
    Bvh::build(count, LEAF_SIZE, |triangle| Aabb::around(corners_of(triangle)))
}

impl<'a, F: Fn(usize) -> Option<[Vec3; 3]>> TreeSearch<'a, F> {
    /// `corners_of` gives the corners of a triangle of `tree`, or `None` for one that does not count.
    pub fn new(tree: &'a Bvh, corners_of: F) -> Self {
        Self { tree, corners_of, last: None }
    }

    /// Has the next search try `triangle` first.
    pub fn starting_at(self, triangle: usize) -> Self {
        Self { last: Some(triangle), ..self }
    }
}

impl<F: Fn(usize) -> Option<[Vec3; 3]>> Target for TreeSearch<'_, F> {
    fn nearest(&mut self, point: Vec3, enough: f64) -> Option<Found> {
        if self.tree.nodes.is_empty() {
            return None;
        }
        let best = Cell::new((0, f64::INFINITY));
        let tests = Cell::new(0);
        let to = |triangle: usize| {
            let Some(corners) = (self.corners_of)(triangle) else { return f64::INFINITY };
            let distance_squared = nearest_in_triangle(point, corners).distance_squared;
            if distance_squared < best.get().1 {
                best.set((triangle, distance_squared));
            }
            tests.set(tests.get() + 1);
            // A distance of zero ends the search.
            if tests.get() < MAX_TESTS { distance_squared } else { 0.0 }
        };
        let known = self.last.map_or(best.get(), |last| (last, to(last)));
        self.tree.nearer_than(known, point, enough * enough, to);
        let (triangle, distance_squared) = best.get();
        if distance_squared == f64::INFINITY {
            return None;
        }
        self.last = Some(triangle);
        Some(Found { triangle, corners: (self.corners_of)(triangle)?, distance: distance_squared.sqrt() })
    }
}

/// The outcome of [`prove_within`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    /// Every point of the triangle is within the limit.
    Within,
    /// Some point is at this distance, which is past the limit.
    Beyond(f64),
    /// The steps ran out, or the distance is too close to the limit to tell.
    Undecided,
}

const MAX_CORNERS: usize = 10;

/// A convex part of the triangle.
#[derive(Clone, Copy, Default)]
struct Polygon {
    slots: [Vec3; MAX_CORNERS],
    count: usize,
}

impl Polygon {
    fn corners(&self) -> &[Vec3] {
        &self.slots[..self.count]
    }

    /// Returns `None` if it is full.
    fn push(&mut self, corner: Vec3) -> Option<()> {
        *self.slots.get_mut(self.count)? = corner;
        self.count += 1;
        Some(())
    }

    /// The parts below and above `plane`; `None` if one would have too many corners.
    fn split(&self, plane: Plane) -> Option<[Self; 2]> {
        let mut parts = [Self::default(); 2];
        let mut from = self.slots[self.count - 1];
        for &to in self.corners() {
            let [from_height, to_height] = [plane.height(from), plane.height(to)];
            if (from_height > 0.0) != (to_height > 0.0) {
                let crossing = from + (to - from) * (from_height / (from_height - to_height));
                parts[0].push(crossing)?;
                parts[1].push(crossing)?;
            }
            parts[usize::from(to_height > 0.0)].push(to)?;
            from = to;
        }
        Some(parts)
    }
}

#[derive(Clone, Copy)]
struct Plane {
    point: Vec3,
    normal: Vec3,
}

impl Plane {
    fn height(self, point: Vec3) -> f32 {
        (point - self.point).dot(self.normal)
    }
}

/// Of the planes that stand upright on the sides of `triangle`, `margin` outside it, the one that cuts off most of
/// `polygon` and still leaves some.
fn best_wall(triangle: [Vec3; 3], margin: f32, polygon: &Polygon) -> Option<Plane> {
    let up = area_normal(triangle).try_normalize()?.as_vec3();
    let mut best = (None, margin / 4.0);
    for side in 0..3 {
        let normal = (triangle[(side + 1) % 3] - triangle[side]).cross(up).normalize_or_zero();
        let wall = Plane { point: triangle[side] + normal * margin, normal };
        let heights = polygon.corners().iter().map(|&corner| wall.height(corner));
        let highest = heights.clone().fold(f32::MIN, f32::max);
        if highest > best.1 && heights.fold(f32::MAX, f32::min) < -margin / 4.0 {
            best = (Some(wall), highest);
        }
    }
    best.0
}

/// Finds out, in at most `max_steps` searches, whether every point of `triangle` is within `limit` of `target`. If so,
/// the triangles of the target that were passed to `rely_on` suffice for that.
pub fn prove_within(
    triangle: [Vec3; 3],
    target: &mut impl Target,
    limit: f64,
    max_steps: usize,
    mut rely_on: impl FnMut(usize),
) -> Proof {
    /// A polygon whose radius is under this share of the limit is not cut again.
    const SMALLEST: f64 = 1.0 / 64.0;
    let mut polygon = Polygon { count: 3, ..Polygon::default() };
    polygon.slots[..3].copy_from_slice(&triangle);
    // Large parts come first, so that a point beyond the limit is found early.
    let mut waiting = VecDeque::new();
    for _ in 0..max_steps {
        let center = polygon.corners().iter().sum::<Vec3>() / polygon.count as f32;
        let mut spoke = Vec3::ZERO;
        for &corner in polygon.corners() {
            if corner.distance_squared(center) > spoke.length_squared() {
                spoke = corner - center;
            }
        }
        let radius = f64::from(spoke.length());
        // Any triangle that is well within the limit is as good to cut by as the nearest, and is found sooner.
        let Some(found) = target.nearest(center, (limit - radius).max(limit / 2.0)) else { return Proof::Undecided };
        if found.distance > limit {
            return Proof::Beyond(found.distance);
        }
        let is_near = |&corner: &Vec3| nearest_in_triangle(corner, found.corners).distance_squared <= limit * limit;
        if found.distance + radius <= limit || polygon.corners().iter().all(is_near) {
            rely_on(found.triangle);
        } else if radius < SMALLEST * limit {
            return Proof::Undecided;
        } else {
            // A polygon that is far larger than the triangle is halved, which keeps the number of cuts low.
            let margin = ((limit * limit - found.distance * found.distance).sqrt() / 2.0) as f32;
            let may_follow_side =
                f64::from(longest_side(found.corners)) > radius / 2.0 && polygon.count < MAX_CORNERS - 3;
            let wall = if may_follow_side { best_wall(found.corners, margin, &polygon) } else { None };
            let Some(parts) = polygon.split(wall.unwrap_or(Plane { point: center, normal: spoke })) else {
                return Proof::Undecided;
            };
            waiting.extend(parts.into_iter().filter(|part| part.count > 0));
        }
        match waiting.pop_front() {
            Some(next) => polygon = next,
            None => return Proof::Within,
        }
    }
    Proof::Undecided
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_points;
    use crate::{distance_squared_to_triangle, interpolate};

    #[test]
    fn the_proof_agrees_with_dense_samples() {
        const CUTS: usize = 150;
        for seed in 0..40 {
            let points = random_points(seed, 27);
            let (&triangle, others) = points.as_chunks::<3>().0.split_first().unwrap();
            let mut sampled = 0.0f64;
            for (u, v) in (0..=CUTS).flat_map(|u| (0..=CUTS - u).map(move |v| (u, v))) {
                let weights = Vec3::new(u as f32, v as f32, (CUTS - u - v) as f32) / CUTS as f32;
                let to = |&other: &[Vec3; 3]| distance_squared_to_triangle(interpolate(triangle, weights), other);
                sampled = sampled.max(others.iter().map(to).fold(f64::INFINITY, f64::min).sqrt());
            }
            let mut target = Vec::from_iter((0..).zip(others.iter().copied()));
            assert_ne!(prove_within(triangle, &mut target, sampled * 0.999, 10_000, drop), Proof::Within);
            assert_eq!(prove_within(triangle, &mut target, sampled * 1.05 + 0.02, 10_000, drop), Proof::Within);
        }
    }

    #[test]
    fn a_tiny_limit_takes_few_steps_on_a_flat_surface() {
        let [a, b, c, d] = [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y];
        let mut square = vec![(0, [a, b, c]), (1, [a, c, d])];
        let mut used = Vec::new();
        assert_eq!(prove_within([a, b, d], &mut square, 1e-5, 4, |triangle| used.push(triangle)), Proof::Within);
        assert_eq!(used.len(), 2);
        assert!(matches!(prove_within([a, b * 1.1, d], &mut square, 1e-5, 100, drop), Proof::Beyond(_)));
    }
}
