//! A signed distance field on a regular grid, which is a hundred times quicker to read than an exact distance is to
//! compute.
//!
//! The nodes beside the surface get their exact nearest points, which sweeps along the axes then pass on to the rest.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::parallel::Jobs;

/// The number of nodes along each edge of a block, which is searched for the surface as one.
const BLOCK: usize = 8;

/// Where the solid is open, up to this many nodes in a row are taken to have the sign that both their ends have.
const STRIDE: usize = 8;

/// How often the nearest points are swept along all three axes.
const SWEEPS: usize = 2;

/// The coordinates of the nearest point of a node that has none yet.
const FAR_AWAY: f32 = 1e9;

/// The most local maxima that are kept, and the least distance between them in steps.
const MAX_PEAKS: usize = 2048;
const MIN_PEAK_SPACING: f32 = 4.0;

/// The exact queries from which a [`DistanceField`] is sampled.
pub trait SolidQueries: Sync {
    /// The distance from `point` to the surface. If that is no more than `enough`, any value up to `enough` will do.
    fn distance(&self, point: Vec3, enough: f32) -> f32;

    /// The point of the surface that is nearest to `point`.
    fn nearest(&self, point: Vec3) -> Vec3;

    /// Whether `point` is inside the solid.
    fn contains(&self, point: DVec3) -> bool;

    /// Whether every path from inside to outside crosses the surface.
    fn is_closed(&self) -> bool;
}

/// The signed distance to a solid, negative inside, sampled on a grid.
pub struct DistanceField {
    /// The distance between neighbouring nodes.
    pub step: f32,
    /// The number of nodes along each axis.
    counts: [usize; 3],
    /// The distance at each node, with X running fastest. The first node is one step before the origin on each axis.
    values: Vec<f32>,
    /// The local maxima of the distance outside the solid, each with that distance, the greatest first. The point of
    /// a hull that is furthest from the solid is one of these, unless it is on the hull's surface.
    pub peaks: Vec<(Vec3, f32)>,
}

impl DistanceField {
    /// Samples `solid`, which must lie in the box from the origin to `extent`, at nodes that are `step` apart.
    pub fn new(solid: &impl SolidQueries, extent: Vec3, step: f32) -> Self {
        // At least one node lies beyond the solid on each side.
        let counts = (extent / step).to_array().map(|count| count as usize + 4);
        let mut field = Self { step, counts, values: Vec::new(), peaks: Vec::new() };
        let mut nearest = vec![Vec3::splat(FAR_AWAY); counts.iter().product()];
        nearest.chunks_mut(BLOCK * counts[0] * counts[1]).enumerate().par_each(|(slab, nearest)| {
            for y in (0..counts[1]).step_by(BLOCK) {
                for x in (0..counts[0]).step_by(BLOCK) {
                    field.seed(solid, [x, y, slab * BLOCK], BLOCK, nearest);
                }
            }
        });
        for _ in 0..SWEEPS {
            field.sweep(&mut nearest);
        }

        let mut values = vec![0.0; nearest.len()];
        values.par_chunks_mut(counts[0]).zip(nearest.par_chunks(counts[0])).enumerate().for_each(
            |(row, (values, nearest))| {
                let at = |x: usize| field.position([x, row % counts[1], row / counts[1]]);
                for (x, (value, point)) in values.iter_mut().zip(nearest).enumerate() {
                    *value = at(x).distance(*point);
                }
                sign_row(values, step, solid.is_closed(), |x| solid.contains(at(x).as_dvec3()));
            },
        );
        field.values = values;
        field.peaks = field.find_peaks();
        field
    }

    fn position(&self, node: [usize; 3]) -> Vec3 {
        (Vec3::from(node.map(|index| index as i32 as f32)) - 1.0) * self.step
    }

    /// Finds the nearest point for each node within a step of the surface, in the block of `size` nodes from `low`.
    /// `slab` has the nearest points of the [`BLOCK`] slices that the block lies in.
    fn seed(&self, solid: &impl SolidQueries, low: [usize; 3], size: usize, slab: &mut [Vec3]) {
        if (0..3).any(|axis| low[axis] >= self.counts[axis]) {
            return;
        }
        if size == 1 {
            slab[((low[2] % BLOCK) * self.counts[1] + low[1]) * self.counts[0] + low[0]] =
                solid.nearest(self.position(low));
            return;
        }
        let half = (size - 1) as f32 * self.step / 2.0;
        let reach = half * 3f32.sqrt() + self.step;
        if solid.distance(self.position(low) + half, reach) <= reach {
            let octants = (0..8).map(|octant| [0, 1, 2].map(|axis| low[axis] + (octant >> axis & 1) * size / 2));
            for low in octants {
                self.seed(solid, low, size / 2, slab);
            }
        }
    }

    /// Offers each node's nearest point to its neighbours, up and down each axis.
    fn sweep(&self, nearest: &mut [Vec3]) {
        let [width, height, depth] = self.counts;
        let offer = |kept: &mut Vec3, offered: Vec3, at: Vec3| {
            if offered.distance_squared(at) < kept.distance_squared(at) {
                *kept = offered;
            }
        };
        let offer_row = |rows: &mut [Vec3], [from, to]: [usize; 2], start: Vec3| {
            let [from, to] = rows.get_disjoint_mut([from..from + width, to..to + width]).expect("the rows differ");
            for (x, (kept, offered)) in to.iter_mut().zip(&*from).enumerate() {
                offer(kept, *offered, start.with_x(start.x + x as f32 * self.step));
            }
        };
        let both_ways = |count: usize| (1..count).map(|to| [to - 1, to]).chain((1..count).rev().map(|to| [to, to - 1]));
        nearest.chunks_mut(width * height).enumerate().par_each(|(z, slice)| {
            for (y, row) in slice.chunks_mut(width).enumerate() {
                for [from, to] in both_ways(width) {
                    let offered = row[from];
                    offer(&mut row[to], offered, self.position([to, y, z]));
                }
            }
            for [from, to] in both_ways(height) {
                offer_row(slice, [from * width, to * width], self.position([0, to, z]));
            }
        });
        for [from, to] in both_ways(depth) {
            for y in 0..height {
                offer_row(nearest, [from, to].map(|z| (z * height + y) * width), self.position([0, y, to]));
            }
        }
    }

    fn find_peaks(&self) -> Vec<(Vec3, f32)> {
        let [width, height, depth] = self.counts;
        // The offsets of a 3 x 3 x 3 block of nodes from its first. Entry 13 is the middle one.
        let around: Vec<usize> = (0..27).map(|at| (at / 9 * height + at / 3 % 3) * width + at % 3).collect();
        let in_slice = |z: usize| {
            let nodes = (1..height - 1).flat_map(move |y| (1..width - 1).map(move |x| [x, y, z]));
            nodes.filter_map(|node| {
                let first = ((node[2] - 1) * height + node[1] - 1) * width + node[0] - 1;
                let value = self.values[first + around[13]];
                let is_peak =
                    value > self.step / 2.0 && around.iter().all(|offset| self.values[first + offset] <= value);
                is_peak.then(|| (self.position(node), value))
            })
        };
        let mut peaks: Vec<(Vec3, f32)> = (1..depth - 1).par_concat(in_slice);
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Between parallel walls a whole sheet of nodes is equally deep.
        let mut kept: Vec<(Vec3, f32)> = Vec::new();
        for (point, depth) in peaks {
            let spacing = depth.max(MIN_PEAK_SPACING * self.step);
            if kept.len() < MAX_PEAKS
                && kept.iter().rev().all(|other| other.0.distance_squared(point) > spacing * spacing)
            {
                kept.push((point, depth));
            }
        }
        kept
    }

    /// The signed distance at `point`, interpolated trilinearly. Within the grid, it is off by about half a step at
    /// most.
    #[inline]
    pub fn at(&self, point: Vec3) -> f32 {
        let scaled = point * self.step.recip() + 1.0;
        let [x, y, z] = [0, 1, 2].map(|axis| (scaled[axis] as i32).clamp(0, self.counts[axis] as i32 - 2));
        let share = scaled - Vec3::new(x as f32, y as f32, z as f32);
        let width = self.counts[0];
        let slice = self.counts[0] * self.counts[1];
        let cell = &self.values[z as usize * slice + y as usize * width + x as usize..][..slice + width + 2];
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let [a, b, c, d] = [0, width, slice, slice + width].map(|row| mix(cell[row], cell[row + 1], share.x));
        mix(mix(a, b, share.y), mix(c, d, share.y), share.z)
    }
}

/// Negates the distances of the nodes in one row that are inside the solid, calling `contains` for few of them.
fn sign_row(values: &mut [f32], step: f32, is_closed: bool, contains: impl Fn(usize) -> bool) {
    let mut start = 0;
    while start < values.len() {
        // No surface passes between two nodes whose distances add up to more than a step, plus 1% for rounding.
        let is_cut = |&x: &usize| values[x - 1] + values[x] <= 1.01 * step;
        let end = (start + 1..values.len()).find(is_cut).unwrap_or(values.len());
        if !is_closed {
            let mut previous = (start, contains(start));
            values[start] *= if previous.1 { -1.0 } else { 1.0 };
            while previous.0 + 1 < end {
                let last = (previous.0 + STRIDE).min(end - 1);
                let next = (last, contains(last));
                for x in (previous.0 + 1..=last).filter(|&x| if previous.1 == next.1 { next.1 } else { contains(x) }) {
                    values[x] = -values[x];
                }
                previous = next;
            }
        } else if start > 0 && end < values.len() {
            let deepest = (start..end).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(start);
            if contains(deepest) {
                for value in values[start..end].iter_mut() {
                    *value = -*value;
                }
            }
        }
        start = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_points;

    const CENTER: Vec3 = Vec3::splat(10.0);
    const STEP: f32 = 0.5;

    /// A ball of radius 10 around [`CENTER`], with a cavity of radius 4.
    struct HollowBall {
        is_closed: bool,
    }

    fn signed_distance(point: Vec3) -> f32 {
        (point.distance(CENTER) - 7.0).abs() - 3.0
    }

    impl SolidQueries for HollowBall {
        fn distance(&self, point: Vec3, _: f32) -> f32 {
            signed_distance(point).abs()
        }

        fn nearest(&self, point: Vec3) -> Vec3 {
            CENTER + (point - CENTER).normalize_or(Vec3::X) * if point.distance(CENTER) > 7.0 { 10.0 } else { 4.0 }
        }

        fn contains(&self, point: DVec3) -> bool {
            signed_distance(point.as_vec3()) < 0.0
        }

        fn is_closed(&self) -> bool {
            self.is_closed
        }
    }

    #[test]
    fn it_is_within_half_a_step_of_the_exact_distance() {
        for is_closed in [true, false] {
            let field = DistanceField::new(&HollowBall { is_closed }, 2.0 * CENTER, STEP);
            for point in random_points(1, 2000).into_iter().map(|point| CENTER + 10.0 * point) {
                assert!((field.at(point) - signed_distance(point)).abs() < STEP / 2.0, "{point}");
            }
        }
    }

    #[test]
    fn the_middle_of_a_cavity_is_a_peak() {
        let field = DistanceField::new(&HollowBall { is_closed: true }, 2.0 * CENTER, STEP);
        let &(_, depth) = field.peaks.iter().find(|(point, _)| *point == CENTER).unwrap();
        assert!((depth - 4.0).abs() < 1e-4);
    }
}
