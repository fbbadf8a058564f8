//! Many points, of which a hull of few vertices needs to see only a sample at a time.

use glam::{DVec3, Vec3};
use mesh_core::Aabb;
use rayon::prelude::*;

use super::quickhull::{Polytope, quickhull};

/// Up to this many points are their own sample.
const FEW: usize = 2048;

/// Directions are sampled by a grid of this many cells along each edge of a cube.
const CELLS: usize = 16;

const LANES: usize = 16;

pub struct Cloud<'a> {
    pub points: &'a [Vec3],
    /// From the centre, axis by axis, so that many are tested at once.
    blocks: Vec<[[f32; LANES]; 3]>,
    pub sample: Vec<Vec3>,
    /// What rounding to `f32`, or to the digits of a text file, may have moved a point by.
    pub tolerance: f64,
}

impl<'a> Cloud<'a> {
    pub fn new(points: &'a [Vec3]) -> Self {
        let bounds = Aabb::of(points);
        let center = bounds.min.midpoint(bounds.max);
        let block = |chunk: &[Vec3]| {
            [0, 1, 2].map(|axis| std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)][axis] - center[axis]))
        };
        let sample =
            if points.len() <= FEW { points.to_vec() } else { outermost(points, center, bounds.max - bounds.min) };
        Self { points, blocks: points.chunks(LANES).map(block).collect(), sample, tolerance: tolerance(&bounds) }
    }

    /// The point that lies farthest along `direction`.
    pub fn support(&self, direction: DVec3) -> Vec3 {
        let [x, y, z] = direction.as_vec3().to_array();
        let heights = |block: &[[f32; LANES]; 3]| -> [f32; LANES] {
            std::array::from_fn(|it| block[0][it] * x + block[1][it] * y + block[2][it] * z)
        };
        let (mut best, mut found) = (f32::MIN, 0);
        for (index, block) in self.blocks.iter().enumerate() {
            if heights(block).iter().fold(false, |any, &height| any | (height > best)) {
                (best, found) = (heights(block).into_iter().fold(best, f32::max), index);
            }
        }
        let points = self.points[found * LANES..].iter().take(LANES).copied();
        points.max_by(|a, b| a.as_dvec3().dot(direction).total_cmp(&b.as_dvec3().dot(direction))).unwrap_or_default()
    }

    /// The farthest point in front of each triangle, and how far in front it is.
    pub fn overhangs(&self, polytope: &Polytope) -> Vec<(Vec3, f64)> {
        let overhang = |(normal, distance): (DVec3, f64)| {
            let point = self.support(normal);
            (point, normal.dot(point.as_dvec3()) - distance)
        };
        polytope.planes().into_par_iter().with_min_len(1 + 4096 / self.blocks.len()).map(overhang).collect()
    }

    /// The hull of all the points if that has at most `most_vertices`, or else that many of its vertices.
    pub fn inner_hull(&mut self, most_vertices: usize) -> Option<Polytope> {
        /// A reduced hull gains little from a better sample after this.
        const REDUCED_ROUNDS: usize = 1;
        /// Beyond this, testing every face against every point costs more than the whole hull.
        const MOST_SAMPLED: usize = 300;
        for round in 0.. {
            let sampled = quickhull(&self.sample, most_vertices, self.tolerance)
                .filter(|_| most_vertices <= MOST_SAMPLED && round < 16);
            let Some(polytope) = sampled else { break };
            if self.sample.len() >= self.points.len() || (!polytope.is_complete && round >= REDUCED_ROUNDS) {
                return Some(polytope);
            }
            let before = self.sample.len();
            let outside = self.overhangs(&polytope).into_iter().filter(|&(_, height)| height > 2.0 * self.tolerance);
            self.sample.extend(outside.map(|(point, _)| point));
            if self.sample.len() == before {
                return Some(polytope);
            }
        }
        self.sample = self.points.to_vec();
        quickhull(self.points, most_vertices, self.tolerance)
    }
}

pub fn tolerance(bounds: &Aabb) -> f64 {
    let rounding = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element()) * f64::from(f32::EPSILON);
    (1e-6 * bounds.diagonal()).max(rounding)
}

/// In each direction from the centre, the farthest point.
fn outermost(points: &[Vec3], center: Vec3, size: Vec3) -> Vec<Vec3> {
    let scale = size.max(Vec3::splat(size.max_element() * 1e-6)).recip();
    let mut best = vec![(-1.0, Vec3::ZERO); 6 * CELLS * CELLS];
    for &point in points {
        let offset = (point - center) * scale;
        let axis = offset.abs().max_position();
        let [u, v] = [1, 2].map(|step| {
            (((offset[(axis + step) % 3] / offset[axis] + 1.0) * (CELLS / 2) as f32) as usize).min(CELLS - 1)
        });
        let cell = &mut best[((2 * axis + usize::from(offset[axis] < 0.0)) * CELLS + u) * CELLS + v];
        if offset.length_squared() > cell.0 {
            *cell = (offset.length_squared(), point);
        }
    }
    best.into_iter().filter(|&(reach, _)| reach >= 0.0).map(|(_, point)| point).collect()
}
