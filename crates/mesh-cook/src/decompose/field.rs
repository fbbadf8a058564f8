//! The signed distance to the solid on a grid, which is a hundred times quicker to read than to compute.

use glam::Vec3;
use mesh_geom::parallel::Jobs;
use rayon::prelude::*;

use super::solid::{SIZE, Solid};

/// Along the diagonal, at full detail.
const STEPS: f32 = 160.0;

/// Nodes along each edge of a block that is searched for the surface as one.
const BLOCK: usize = 8;

/// The most nodes along a row that are taken to be alike because its ends are, where the solid is open.
const STRIDE: usize = 8;

pub struct Field {
    pub step: f32,
    counts: [usize; 3],
    /// Negative inside. The first node is one step before the origin on each axis.
    values: Vec<f32>,
    /// Where the distance has a local maximum, with that distance, the deepest first. The deepest point in a hull is
    /// one of these unless it is on the hull's surface.
    pub peaks: Vec<(Vec3, f32)>,
}

impl Field {
    /// `detail` is up to 1.
    pub fn new(solid: &Solid, detail: f32) -> Self {
        let step = SIZE / (STEPS * detail);
        let counts = (solid.extent / step).to_array().map(|count| count as usize + 4);
        let mut field = Self { step, counts, values: Vec::new(), peaks: Vec::new() };
        let mut nearest = vec![Vec3::splat(1e9); counts.iter().product()];
        nearest.chunks_mut(BLOCK * counts[0] * counts[1]).enumerate().par_each(|(slab, nearest)| {
            for (y, x) in (0..counts[1]).step_by(BLOCK).flat_map(|y| (0..counts[0]).step_by(BLOCK).map(move |x| (y, x)))
            {
                field.seed(solid, [x, y, slab * BLOCK], BLOCK, nearest);
            }
        });
        (0..2).for_each(|_| field.spread(&mut nearest));

        let mut values = vec![0.0; nearest.len()];
        values.par_chunks_mut(counts[0]).zip(nearest.par_chunks(counts[0])).enumerate().for_each(
            |(row, (values, nearest))| {
                let at = |x: usize| field.position([x, row % counts[1], row / counts[1]]);
                values
                    .iter_mut()
                    .zip(nearest)
                    .enumerate()
                    .for_each(|(x, (value, point))| *value = at(x).distance(*point));
                sign_row(values, step, solid.is_closed, |x| solid.holds(at(x).as_dvec3()));
            },
        );
        field.values = values;
        field.peaks = field.find_peaks();
        field
    }

    fn position(&self, node: [usize; 3]) -> Vec3 {
        (Vec3::from(node.map(|index| index as i32 as f32)) - 1.0) * self.step
    }

    /// Gives the nodes of a block that are within a step of the surface their nearest points, in their `slab`.
    fn seed(&self, solid: &Solid, low: [usize; 3], size: usize, slab: &mut [Vec3]) {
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
            octants.for_each(|low| self.seed(solid, low, size / 2, slab));
        }
    }

    /// Offers each node's nearest point to its neighbours, up and down each axis.
    fn spread(&self, nearest: &mut [Vec3]) {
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
        for ([from, to], y) in both_ways(depth).flat_map(|pair| (0..height).map(move |y| (pair, y))) {
            offer_row(nearest, [from, to].map(|z| (z * height + y) * width), self.position([0, y, to]));
        }
    }

    fn find_peaks(&self) -> Vec<(Vec3, f32)> {
        const MOST: usize = 2048;
        let [width, height, depth] = self.counts;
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
            let spacing = depth.max(4.0 * self.step);
            if kept.len() < MOST && kept.iter().rev().all(|other| other.0.distance_squared(point) > spacing * spacing) {
                kept.push((point, depth));
            }
        }
        kept
    }

    /// Within about half a step of the truth.
    #[inline]
    pub fn at(&self, point: Vec3) -> f32 {
        let scaled = point * self.step.recip() + 1.0;
        let [x, y, z] = [0, 1, 2].map(|axis| (scaled[axis] as i32).clamp(0, self.counts[axis] as i32 - 2));
        let share = scaled - Vec3::new(x as f32, y as f32, z as f32);
        let (width, slice) = (self.counts[0], self.counts[0] * self.counts[1]);
        let cell = &self.values[z as usize * slice + y as usize * width + x as usize..][..slice + width + 2];
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let [a, b, c, d] = [0, width, slice, slice + width].map(|row| mix(cell[row], cell[row + 1], share.x));
        mix(mix(a, b, share.y), mix(c, d, share.y), share.z)
    }
}

/// Negates the distances of the nodes that the solid `holds`, asking about few of them.
fn sign_row(values: &mut [f32], step: f32, is_closed: bool, holds: impl Fn(usize) -> bool) {
    let mut start = 0;
    while start < values.len() {
        // No surface passes between two nodes whose distances add up to more than a step.
        let is_cut = |&x: &usize| values[x - 1] + values[x] <= 1.01 * step;
        let end = (start + 1..values.len()).find(is_cut).unwrap_or(values.len());
        if !is_closed {
            let mut previous = (start, holds(start));
            values[start] *= if previous.1 { -1.0 } else { 1.0 };
            while previous.0 + 1 < end {
                let last = (previous.0 + STRIDE).min(end - 1);
                let next = (last, holds(last));
                for x in (previous.0 + 1..=last).filter(|&x| if previous.1 == next.1 { next.1 } else { holds(x) }) {
                    values[x] = -values[x];
                }
                previous = next;
            }
        } else if start > 0 && end < values.len() {
            let deepest = (start..end).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(start);
            if holds(deepest) {
                values[start..end].iter_mut().for_each(|value| *value = -*value);
            }
        }
        start = end;
    }
}
