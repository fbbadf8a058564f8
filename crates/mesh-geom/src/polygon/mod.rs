//! Triangulates polygons, and recovers a polygon from its triangles.
//!
//! Ear clipping follows Eberly, "Triangulation by Ear Clipping" (2002). It is written here because the outline must
//! come back whole: `n` corners always give `n - 2` triangles, and collinear or repeated corners are never dropped.

mod blockers;

use std::collections::BTreeSet;
use std::hash::Hash;

use foldhash::HashMap;
use glam::{DVec2, DVec3};

use blockers::Blockers;

/// Appends the triangles of the polygon `corners` to `triangles`, as indices into `corners`.
///
/// The first triangle starts at corner 0 and each later one shares an edge with an earlier one, which is what
/// [`outline`] needs.
pub fn triangulate(corners: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    let count = corners.len() as u32;
    if count < 3 {
        return;
    }
    let fan_normals = || corners[1..].windows(2).map(|edge| (edge[0] - corners[0]).cross(edge[1] - corners[0]));
    let normal: DVec3 = fan_normals().sum();
    if normal == DVec3::ZERO || fan_normals().all(|part| part.dot(normal) > 0.0) {
        triangles.extend((2..count).map(|corner| [0, corner - 1, corner]));
        return;
    }
    // Dropping a coordinate, rather than rotating, keeps collinear corners exactly collinear.
    let axis = normal.abs().max_position();
    let (u, v) = if normal[axis] > 0.0 { ((axis + 1) % 3, (axis + 2) % 3) } else { ((axis + 2) % 3, (axis + 1) % 3) };
    let start = triangles.len();
    Ring::new(corners.iter().map(|corner| DVec2::new(corner[u], corner[v])).collect()).clip_ears(triangles);
    triangles[start..].reverse();
}

/// What is left of a counter-clockwise polygon while its ears are clipped, as a doubly linked list.
struct Ring {
    points: Vec<DVec2>,
    previous: Vec<usize>,
    next: Vec<usize>,
    clipped: Vec<bool>,
    blockers: Blockers,
}

/// Twice the signed area of a triangle: positive for a left turn at `b`.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

impl Ring {
    fn new(points: Vec<DVec2>) -> Self {
        let count = points.len();
        let mut ring = Self {
            points,
            previous: (0..count).map(|corner| (corner + count - 1) % count).collect(),
            next: (0..count).map(|corner| (corner + 1) % count).collect(),
            clipped: vec![false; count],
            blockers: Blockers::default(),
        };
        let not_convex = (0..count).filter(|&corner| ring.turn_at(corner) <= 0.0);
        ring.blockers = Blockers::new(not_convex.map(|corner| (ring.points[corner], corner)).collect());
        ring
    }

    fn ear(&self, corner: usize) -> [DVec2; 3] {
        [self.previous[corner], corner, self.next[corner]].map(|corner| self.points[corner])
    }

    fn turn_at(&self, corner: usize) -> f64 {
        let [a, b, c] = self.ear(corner);
        turn(a, b, c)
    }

    fn is_ear(&self, corner: usize) -> bool {
        let [a, b, c] = self.ear(corner);
        if a == b || b == c || a == c {
            // A repeated corner or a spike: clipping it changes no area.
            return true;
        }
        turn(a, b, c) > 0.0 && !self.blockers.any_in([a, b, c], &|other| !self.clipped[other])
    }

    fn clip_ears(mut self, triangles: &mut Vec<[u32; 3]>) {
        /// An outline that touches or crosses itself can take a new round for each ear.
        const MAX_ROUNDS: usize = 32;
        let mut left = self.points.len();
        let mut corner = 1;
        // A corner that is no ear stays so until a neighbour goes, and is not tried again before the next round.
        let mut untried = BTreeSet::new();
        let mut rounds = 0;
        let mut left_before_round = 0;
        // A polygon that crosses itself may have no ear. From then on any convex corner will do, and then any corner.
        let mut leniency = 0;
        while left > 3 {
            let Some(&found) = untried.range(corner..).next().or(untried.first()) else {
                leniency += usize::from(left == left_before_round || rounds >= MAX_ROUNDS);
                rounds += 1;
                left_before_round = left;
                // Every polygon has two ears, so corner 0 can wait until last.
                untried = (1..self.points.len()).filter(|&corner| !self.clipped[corner]).collect();
                continue;
            };
            untried.remove(&found);
            let clip = match leniency {
                0 => self.is_ear(found),
                1 => self.turn_at(found) > 0.0,
                _ => true,
            };
            let previous = self.previous[found];
            let next = self.next[found];
            corner = next;
            if clip {
                triangles.push([previous, found, next].map(|corner| corner as u32));
                self.next[previous] = next;
                self.previous[next] = previous;
                self.clipped[found] = true;
                untried.extend([previous, next].into_iter().filter(|&neighbour| neighbour != 0));
                // Skipping a corner avoids fans of slivers.
                left -= 1;
                corner = self.next[next];
            }
        }
        triangles.push([0, self.next[0] as u32, self.previous[0] as u32]);
    }
}

/// The corners of the polygon that `triangles` were cut from, or `None` if they no longer fit together.
pub fn outline<T: Copy + Eq + Hash>(triangles: &[[T; 3]]) -> Option<Vec<T>> {
    if let [[a, b, c], second] = *triangles {
        // Nearly every polygon is a quad, which is not worth a map.
        return (0..3).find_map(|side| match [0, 1, 2].map(|step| second[(side + step) % 3]) {
            [from, to, new] if (from, to) == (a, c) => Some(vec![a, b, c, new]),
            [from, to, new] if (from, to) == (b, a) => Some(vec![a, new, b, c]),
            [from, to, new] if (from, to) == (c, b) => Some(vec![a, b, new, c]),
            _ => None,
        });
    }
    let (first, rest) = triangles.split_first()?;
    let mut corners = first.to_vec();
    let mut next = vec![1, 2, 0];
    let mut edges = HashMap::<(T, T), Vec<usize>>::default();
    for corner in 0..3 {
        edges.entry((corners[corner], corners[next[corner]])).or_default().push(corner);
    }
    for triangle in rest {
        let (before, new) = (0..3).find_map(|side| {
            let [from, new, to] = [0, 1, 2].map(|step| triangle[(side + step) % 3]);
            Some((edges.get_mut(&(from, to))?.pop()?, new))
        })?;
        edges.entry((corners[before], new)).or_default().push(before);
        edges.entry((new, corners[next[before]])).or_default().push(corners.len());
        next.push(next[before]);
        next[before] = corners.len();
        corners.push(new);
    }
    Some(std::iter::successors(Some(0), |&at| Some(next[at])).take(corners.len()).map(|at| corners[at]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No triangle may be flipped; since signed areas always add up, they then cover the polygon exactly.
    fn check(points: &[[f64; 2]]) {
        let corners: Vec<DVec3> = points.iter().map(|&[x, y]| DVec3::new(y, 5.0, x)).collect();
        let mut triangles = Vec::new();
        triangulate(&corners, &mut triangles);
        assert_eq!(triangles.len(), points.len() - 2);
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|corner| DVec2::from(points[corner as usize]));
            assert!(turn(a, b, c) >= 0.0, "{triangle:?} of {points:?}");
        }
        assert_eq!(outline(&triangles).unwrap(), Vec::from_iter(0..points.len() as u32));
    }

    #[test]
    fn dart_from_every_corner() {
        let mut dart = [[0.0, 0.0], [2.0, 1.0], [4.0, 0.0], [2.0, 4.0]];
        for _ in 0..4 {
            check(&dart);
            dart.rotate_left(1);
        }
    }

    #[test]
    fn keyhole_from_every_corner() {
        let mut keyhole = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0], [3, 3], [3, 6], [6, 6], [6, 3], [3, 3]];
        for _ in 0..keyhole.len() {
            check(&keyhole.map(|point| point.map(f64::from)));
            keyhole.rotate_left(1);
        }
    }

    #[test]
    fn long_combs_and_spirals() {
        const COUNT: i32 = 20_000;
        let teeth = (0..COUNT).map(|step| [1 + step % 2 * 99, step]);
        check(&Vec::from_iter(teeth.chain([[0, COUNT], [0, 0]]).map(|point| point.map(f64::from))));
        let at = |step: i32, width: f64| DVec2::from_angle(f64::from(step) / 50.0) * (f64::from(step + 1000) + width);
        let sides = (0..COUNT).map(|step| at(step, 1.0)).chain((0..COUNT).rev().map(|step| at(step, 0.0)));
        check(&Vec::from_iter(sides.map(|point| point.to_array())));
    }

    #[test]
    fn random_stars_and_skylines() {
        let mut random = fastrand::Rng::with_seed(3);
        for count in 5..80 {
            let ray = |step: i32| DVec2::from_angle(f64::from(step) / f64::from(count) * std::f64::consts::TAU);
            check(&(0..count).map(|step| (ray(step) * (0.1 + random.f64())).to_array()).collect::<Vec<_>>());
            let mut skyline = vec![[0.0, 0.0], [f64::from(count), 0.0]];
            for x in (0..count).rev() {
                let height = f64::from(random.u8(1..4));
                skyline.extend([[f64::from(x + 1), height], [f64::from(x), height]]);
            }
            check(&skyline);
        }
    }
}
