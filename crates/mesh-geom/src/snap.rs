//! Welds points by moving each onto a nearby *leader*, which is one of them. Leaders never move and lie more than the
//! tolerance apart, so no point moves further than the tolerance, and a row of close points cannot collapse into one.
//!
//! Space is cut into slabs. Every other slab picks its leaders on its own; the rest then also see their neighbours'.

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::parallel::Jobs;
use crate::{Aabb, Buckets, GRAIN, NONE};

/// The width of a grid cell, in tolerances. Wider cells mean fewer to look into, and more leaders in each.
const CELL_IN_TOLERANCES: f64 = 8.0;

/// The least width of a slab, in tolerances, so that a point is within reach of one neighbouring slab at most.
const MIN_SLAB_IN_TOLERANCES: f64 = 4.0;
const POINTS_PER_SLAB: usize = 1 << 15;

/// Keeps cell coordinates finite, however small the tolerance.
const MAX_CELLS_PER_UNIT: f64 = 1e200;

/// A cell's corner as the bits of floats, which unlike integers cannot overflow; and the class of its points.
type Cell = ([u64; 3], u64);

/// The leaders of one slab, chained by cell.
#[derive(Default)]
struct Leaders {
    heads: HashMap<Cell, u32>,
    chain: Vec<(Vec3, u32)>,
}

struct Grid {
    tolerance: f64,
    cells_per_unit: f64,
}

impl Grid {
    fn cell(&self, point: DVec3) -> [u64; 3] {
        // Adding zero turns -0 into 0, which has other bits.
        ((point * self.cells_per_unit).floor() + 0.0).to_array().map(f64::to_bits)
    }

    /// The nearest leader of `class` within the tolerance of `point`.
    fn nearest(&self, point: Vec3, class: u64, slabs: &[&Leaders]) -> Option<Vec3> {
        let exact = point.as_dvec3();
        let ends = [self.cell(exact - self.tolerance), self.cell(exact + self.tolerance)];
        let straddled: usize = (0..3).map(|axis| usize::from(ends[0][axis] != ends[1][axis]) << axis).sum();
        let mut best = (self.tolerance * self.tolerance, None);
        for corner in (0..8).filter(|corner| corner & !straddled == 0) {
            let cell = ([0, 1, 2].map(|axis| ends[corner >> axis & 1][axis]), class);
            for leaders in slabs {
                let mut next = leaders.heads.get(&cell).copied().unwrap_or(NONE);
                while let Some(&(leader, after)) = leaders.chain.get(next as usize) {
                    let distance_squared = leader.as_dvec3().distance_squared(exact);
                    if distance_squared <= best.0 {
                        best = (distance_squared, Some(leader));
                    }
                    next = after;
                }
            }
        }
        best.1
    }
}

/// Moves points that are within `tolerance` of each other onto one of them. No point moves further than that.
///
/// Only points with the same entry in `classes` meet. It may be empty, which puts all points in one class.
pub fn snap(points: &mut [Vec3], classes: &[u64], tolerance: f64) {
    let bounds = Aabb::of(points);
    let size = bounds.max.as_dvec3() - bounds.min.as_dvec3();
    let axis = size.max_position();
    let slab_count =
        (points.len() / POINTS_PER_SLAB).min((size[axis] / (MIN_SLAB_IN_TOLERANCES * tolerance)) as usize).max(1);
    let slab_of = |coordinate: f64| {
        (((coordinate - f64::from(bounds.min[axis])) / size[axis] * slab_count as f64) as usize).min(slab_count - 1)
    };
    let slabs: Vec<u32> =
        points.par_iter().with_min_len(GRAIN).map(|point| slab_of(point[axis].into()) as u32).collect();
    let members = Buckets::new(&slabs, slab_count);
    let grid = Grid { tolerance, cells_per_unit: (CELL_IN_TOLERANCES * tolerance).recip().min(MAX_CELLS_PER_UNIT) };

    let settle = |slab: usize, settled: &[(Leaders, Vec<Vec3>)]| {
        let mut own = Leaders::default();
        let mut place = |&member: &u32| {
            let point = points[member as usize];
            let class = classes.get(member as usize).copied().unwrap_or(0);
            let reached = [-tolerance, tolerance].map(|step| slab_of(f64::from(point[axis]) + step));
            let found = match reached.into_iter().find(|&other| other != slab).and_then(|other| settled.get(other / 2))
            {
                Some((neighbour, _)) => grid.nearest(point, class, &[&own, neighbour]),
                None => grid.nearest(point, class, &[&own]),
            };
            found.unwrap_or_else(|| {
                let before = own.heads.insert((grid.cell(point.as_dvec3()), class), own.chain.len() as u32);
                own.chain.push((point, before.unwrap_or(NONE)));
                point
            })
        };
        let snapped: Vec<Vec3> = members.get(slab).iter().map(&mut place).collect();
        (own, snapped)
    };
    let even: Vec<_> = (0..slab_count).step_by(2).par_map(|slab| settle(slab, &[])).collect();
    let odd: Vec<_> = (1..slab_count).step_by(2).par_map(|slab| settle(slab, &even).1).collect();
    for slab in 0..slab_count {
        let snapped = if slab % 2 == 0 { &even[slab / 2].1 } else { &odd[slab / 2] };
        for (&member, &point) in members.get(slab).iter().zip(snapped) {
            points[member as usize] = point;
        }
    }
}
