//! A signed distance field on a regular grid, which is a hundred times quicker to read than an exact distance is to
//! compute.
//!
//! The nodes beside the surface get their exact nearest points, which sweeps along the axes then pass on to the rest.

use glam::{DVec3, Mat3, Vec3};
use rayon::prelude::*;

use crate::parallel::Jobs;

/// The number of nodes along each edge of a block, which is searched for the surface as one.
const BLOCK: usize = 8;

/// A triangle is offered to the nodes within this many steps of it.
const SEED_REACH: f32 = 1.02;

/// Where the solid is open, up to this many nodes in a row are taken to have the sign that both their ends have.
const STRIDE: usize = 8;

/// How often the nearest points are swept along all three axes.
const SWEEPS: usize = 2;

/// The coordinates of the nearest point of a node that has none yet.
const FAR_AWAY: f32 = 1e9;

/// The interpolated distance is off by less than this many steps: half the diagonal of a cell.
const SURE_STEPS: f32 = 0.87;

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
    steps_per_unit: f32,
    /// The indices of the low corner of the last cell.
    last_cell: Vec3,
    /// The distance at each node, with X running fastest. The first node is one step before the origin on each axis.
    values: Vec<f32>,
    /// The local maxima of the distance outside the solid, each with that distance, the greatest first. The point of
    /// a hull that is furthest from the solid is one of these, unless it is on the hull's surface.
    pub peaks: Vec<(Vec3, f32)>,
}

impl DistanceField {
    /// Samples `solid`, which must lie in the box from the origin to `extent`, at nodes that are `step` apart.
    pub fn new(solid: &impl SolidQueries, extent: Vec3, step: f32) -> Self {
        let (field, mut nearest) = Self::unknown(extent, step);
        let counts = field.counts;
        nearest.chunks_mut(BLOCK * counts[0] * counts[1]).enumerate().par_each(|(slab, nearest)| {
            for y in (0..counts[1]).step_by(BLOCK) {
                for x in (0..counts[0]).step_by(BLOCK) {
                    field.seed(solid, [x, y, slab * BLOCK], BLOCK, nearest);
                }
            }
        });
        field.signed(nearest, SWEEPS, solid)
    }

    /// As [`Self::new`], where `triangles` are the surface of `solid`. It is several times quicker, and a little less
    /// exact far from the surface.
    pub fn of_triangles(triangles: &[[Vec3; 3]], solid: &impl SolidQueries, extent: Vec3, step: f32) -> Self {
        let (field, mut nearest) = Self::unknown(extent, step);
        for &corners in triangles {
            field.seed_around(corners, &mut nearest);
        }
        field.signed(nearest, 1, solid)
    }

    /// The distance to the solid together with a dense cloud of further `points` within its box.
    pub fn with_points(&self, points: impl Iterator<Item = Vec3>) -> Self {
        let mut nearest = vec![Vec3::splat(FAR_AWAY); self.values.len()];
        for point in points {
            let node = (point / self.step + 1.5).to_array().map(|index| index as usize);
            nearest[self.index(node)] = self.position(node);
        }
        let mut values = self.distances(nearest, 1);
        for (value, own) in values.iter_mut().zip(&self.values) {
            *value = value.min(*own);
        }
        self.with_values(values)
    }

    /// A grid without values, and the nearest points of its nodes, of which none is known yet.
    fn unknown(extent: Vec3, step: f32) -> (Self, Vec<Vec3>) {
        // At least one node lies beyond the solid on each side.
        let counts = (extent / step).to_array().map(|count| count as usize + 4);
        let last_cell = Vec3::from(counts.map(|count| (count - 2) as f32));
        let field =
            Self { step, counts, steps_per_unit: step.recip(), last_cell, values: Vec::new(), peaks: Vec::new() };
        (field, vec![Vec3::splat(FAR_AWAY); counts.iter().product()])
    }

    fn with_values(&self, values: Vec<f32>) -> Self {
        let mut field = Self { values, peaks: Vec::new(), ..*self };
        field.peaks = field.find_peaks();
        field
    }

    /// The distance of each node, from the `nearest` points of those beside the surface.
    fn distances(&self, mut nearest: Vec<Vec3>, sweeps: usize) -> Vec<f32> {
        for _ in 0..sweeps {
            self.sweep(&mut nearest);
        }
        let [width, height, _] = self.counts;
        let mut values = Vec::with_capacity(nearest.len());
        for (row, points) in nearest.chunks(width).enumerate() {
            let start = self.position([0, row % height, row / height]);
            values.extend(
                points.iter().zip(0..).map(|(point, x)| point.distance(start + Vec3::X * (x as f32 * self.step))),
            );
        }
        values
    }

    fn signed(&self, nearest: Vec<Vec3>, sweeps: usize, solid: &impl SolidQueries) -> Self {
        let [width, height, _] = self.counts;
        let mut values = self.distances(nearest, sweeps);
        values.par_chunks_mut(width).enumerate().for_each(|(row, values)| {
            let contains = |x: usize| solid.contains(self.position([x, row % height, row / height]).as_dvec3());
            sign_row(values, self.step, solid.is_closed(), contains);
        });
        self.with_values(values)
    }

    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.counts[1] + y) * self.counts[0] + x
    }

    /// Offers the nearest point of a triangle to each node within a step of it, and to a few others.
    fn seed_around(&self, corners: [Vec3; 3], nearest: &mut [Vec3]) {
        let [a, b, c] = corners.map(|corner| corner / self.step + 1.0);
        let (low, high) = (a.min(b).min(c) - SEED_REACH, a.max(b).max(c) + SEED_REACH);
        let nodes = |from: f32, to: f32, axis: usize| (from + 1.0) as usize..self.counts[axis].min((to + 1.0) as usize);
        let normal = crate::area_normal([a, b, c]).normalize_or_zero().as_vec3();
        // The nodes are visited in columns, along the axis that the triangle faces most.
        let up = normal.abs().max_position();
        let (first, second) = ((up + 1) % 3, (up + 2) % 3);
        let outward = |from: Vec3, to: Vec3| (from, (to - from).cross(Vec3::AXES[up] * normal[up]).normalize_or_zero());
        let sides = [outward(a, b), outward(b, c), outward(c, a)];
        let (mut node, mut foot) = ([0; 3], a);
        for row in nodes(low[second], high[second], second) {
            for column in nodes(low[first], high[first], first) {
                (node[first], node[second]) = (column, row);
                (foot[first], foot[second]) = (column as f32, row as f32);
                if sides.iter().any(|(from, outward)| (foot - from).dot(*outward) > SEED_REACH) {
                    continue;
                }
                // Without a normal these are no numbers, and the triangle's box alone counts.
                let height = a[up] - (foot - a).dot(normal) / normal[up];
                let reach = SEED_REACH / normal[up].abs();
                for layer in nodes(low[up].max(height - reach), high[up].min(height + reach), up) {
                    node[up] = layer;
                    let at = self.position(node);
                    let found = crate::nearest_in_triangle(at, corners);
                    let kept = &mut nearest[self.index(node)];
                    if found.distance_squared < f64::from(kept.distance_squared(at)) {
                        *kept = Mat3::from_cols(corners[0], corners[1], corners[2]) * found.weights;
                    }
                }
            }
        }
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
                // Nearly every node fails the first, quick tests.
                let is_peak = value > self.step / 2.0
                    && self.values[first + around[12]].max(self.values[first + around[14]]) <= value
                    && around.iter().all(|offset| self.values[first + offset] <= value);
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
    #[inline(always)]
    pub fn at(&self, point: Vec3) -> f32 {
        let ([low, high], share) = self.cell_at(point);
        let mut rows = low;
        for lane in 0..4 {
            rows[lane] += (high[lane] - low[lane]) * share.z;
        }
        let left = rows[0] + (rows[2] - rows[0]) * share.y;
        let right = rows[1] + (rows[3] - rows[1]) * share.y;
        left + (right - left) * share.x
    }

    /// Whether `point` is inside the solid, if the nodes around it leave no doubt: they agree, and are so far from the
    /// surface that it cannot pass between them.
    pub fn side_at(&self, point: Vec3) -> Option<bool> {
        let (nodes, _) = self.cell_at(point);
        let is_inside = nodes[0][0] < 0.0;
        let agree = nodes.as_flattened().iter().all(|&value| (value < 0.0) == is_inside);
        (agree && self.at(point).abs() > SURE_STEPS * self.step).then_some(is_inside)
    }

    /// The values at the corners of the cell that holds `point`, in its two slices, and where it lies in that cell.
    #[inline(always)]
    fn cell_at(&self, point: Vec3) -> ([[f32; 4]; 2], Vec3) {
        /// Adding this leaves an `f32` no bits for a fraction, so its low bits are the nearest integer.
        const SHIFT: f32 = 8_388_608.0;
        let scaled = point * self.steps_per_unit + 1.0;
        let shifted = (scaled - 0.5).max(Vec3::ZERO).min(self.last_cell) + SHIFT;
        let index = |shifted: f32| usize::from(shifted.to_bits() as u16);
        let width = self.counts[0];
        let slice = self.counts[0] * self.counts[1];
        let first = index(shifted.z) * slice + index(shifted.y) * width + index(shifted.x);
        let square = |first: usize| {
            let (near, far) = (&self.values[first..first + 2], &self.values[first + width..first + width + 2]);
            [near[0], near[1], far[0], far[1]]
        };
        ([square(first), square(first + slice)], scaled - (shifted - SHIFT))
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
