//! Measures the Hausdorff distance between the source and the result.
//!
//! Every point of both is measured. The triangles that come out worst, and the largest, are then searched throughout.

use glam::Vec3;

use super::Simplifier;
use crate::hausdorff::{Proof, Target, TreeSearch, prove_within, tree_over};
use crate::parallel::{Jobs, ranges};
use crate::{NONE, longest_side};

/// How many of the worst triangles, and of the largest, are searched at rest. The poses share as many again.
const SEARCHED: usize = 1024;
const MAX_STEPS: usize = 256;
/// The search ends when the distance is known to within this share.
const ACCURACY: f64 = 0.01;
/// Distances under this share of the diagonal are rounding.
const ROUNDING: f64 = 1e-6;
/// A point whose distance is under this share of the largest so far is not measured exactly.
const NOTABLE: f64 = 0.5;
const POINTS_PER_JOB: usize = 4096;
const TRIANGLES_PER_JOB: usize = 64;

/// Triangles to measure from.
struct Side<'a> {
    positions: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    group_of: &'a (dyn Fn(usize) -> u32 + Sync),
    /// Whether the middle of each triangle's longest side is measured too.
    probes_sides: bool,
}

impl Simplifier<'_> {
    /// The greatest distance from a point of the source to the result, or from one of the result to the source, in
    /// any pose. Each group of surfaces is measured on its own.
    pub fn error(&self) -> f64 {
        let source = &self.source;
        let kept = self.triangles();
        let points: Vec<[u32; 3]> = kept.iter().map(|kept| kept.points).collect();
        let group_of_kept = |place: usize| source.surface(kept[place].triangle).group;
        let group_of_source = |triangle: usize| match source.is_sound(triangle as u32) {
            true => source.surface(triangle as u32).group,
            false => NONE,
        };
        source.build_trees();
        let mut error = 0.0;
        for pose in 0..source.pose_count() {
            let searched = if pose == 0 { SEARCHED } else { SEARCHED.div_ceil(source.pose_count() - 1) };
            let floor = ROUNDING * source.diagonal;
            let corners = |place: usize| self.mesh.corners(kept[place].triangle, pose);
            let tree = tree_over(kept.len(), corners);
            let result_in = |group| TreeSearch::new(&tree, move |it| (group_of_kept(it) == group).then(|| corners(it)));
            let positions = &source.positions[pose];
            let from =
                Side { positions, triangles: &source.triangles, group_of: &group_of_source, probes_sides: false };
            error = from.farthest(&result_in, error, floor, searched);
            let positions = &self.mesh.positions[pose];
            let from = Side { positions, triangles: &points, group_of: &group_of_kept, probes_sides: true };
            error = from.farthest(&|group| source.group(group, pose), error, floor, searched);
        }
        // A search that was cut short may overstate it.
        error.min(self.bound)
    }
}

impl Side<'_> {
    fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|point| self.positions[point as usize])
    }

    /// For each of `count` points, each in a group, its distance to the target of that group. One that is far below the
    /// largest may be overstated, but not beyond that.
    fn distances<T: Target>(
        count: usize,
        point_at: impl Fn(usize) -> (Vec3, u32) + Sync,
        target_in: &(impl Fn(u32) -> T + Sync),
        known: f64,
    ) -> Vec<f32> {
        ranges(count, POINTS_PER_JOB).par_concat(|range| {
            let mut largest = known;
            let mut search = (NONE, target_in(NONE));
            let mut distances = Vec::with_capacity(range.len());
            for (point, group) in range.map(&point_at) {
                if group != search.0 && group != NONE {
                    search = (group, target_in(group));
                }
                let found = if group == NONE { None } else { search.1.nearest(point, NOTABLE * largest) };
                let distance = found.map_or(0.0, |found| found.distance);
                largest = largest.max(distance);
                distances.push(distance as f32);
            }
            distances
        })
    }

    /// The greatest distance to the targets, or `known` if that is more.
    fn farthest<T: Target>(
        &self,
        target_in: &(impl Fn(u32) -> T + Sync),
        known: f64,
        floor: f64,
        searched: usize,
    ) -> f64 {
        let mut groups = vec![NONE; self.positions.len()];
        let counted: Vec<usize> = (0..self.triangles.len()).filter(|&it| (self.group_of)(it) != NONE).collect();
        for &triangle in &counted {
            for point in self.triangles[triangle] {
                groups[point as usize] = (self.group_of)(triangle);
            }
        }
        let at_points = Self::distances(groups.len(), |it| (self.positions[it], groups[it]), target_in, known);
        let mut largest = at_points.iter().fold(known, |largest, &it| largest.max(it.into()));
        let middle_of_side = |triangle: usize| {
            let [a, b, c] = self.corners(triangle);
            let sides = [[a, b], [b, c], [c, a]];
            let [from, to] =
                sides.into_iter().max_by_key(|[from, to]| from.distance_squared(*to).to_bits()).unwrap_or([a, b]);
            ((from + to) / 2.0, (self.group_of)(triangle))
        };
        let count = if self.probes_sides { self.triangles.len() } else { 0 };
        let at_sides = Self::distances(count, middle_of_side, target_in, largest);
        largest = at_sides.iter().fold(largest, |largest, &it| largest.max(it.into()));

        let worst_probe = |triangle: usize| {
            let at_corners = self.triangles[triangle].map(|point| at_points[point as usize]);
            at_corners.into_iter().chain(at_sides.get(triangle).copied()).fold(0.0, f32::max)
        };
        let mut chosen = highest(&counted, searched, worst_probe);
        chosen.extend(highest(&counted, searched, |triangle| longest_side(self.corners(triangle))));
        chosen.sort_unstable();
        chosen.dedup();
        let search = |triangles: &[usize]| {
            let mut largest = largest;
            for &triangle in triangles {
                let mut target = target_in((self.group_of)(triangle));
                let limit = |largest: f64| (largest * (1.0 + ACCURACY)).max(floor);
                while let Proof::Beyond(distance) =
                    prove_within(self.corners(triangle), &mut target, limit(largest), MAX_STEPS, drop)
                {
                    largest = distance;
                }
            }
            largest
        };
        chosen.chunks(TRIANGLES_PER_JOB).par_map(search).fold(largest, f64::max)
    }
}

/// The `count` of `items` with the highest `score`, which is not negative, in no order.
fn highest(items: &[usize], count: usize, score: impl Fn(usize) -> f32 + Sync) -> Vec<usize> {
    let top = |mut scored: Vec<(u32, usize)>| {
        if scored.len() > count {
            scored.select_nth_unstable_by(count, |a, b| b.cmp(a));
            scored.truncate(count);
        }
        scored
    };
    let of_chunk = |items: &[usize]| top(items.iter().map(|&item| (score(item).to_bits(), item)).collect());
    top(items.chunks(1 << 16).par_concat(of_chunk)).into_iter().map(|(_, item)| item).collect()
}
