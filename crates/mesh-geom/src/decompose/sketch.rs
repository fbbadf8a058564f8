//! A *sketch* is a cheap stand-in for a part: a few hundred of its points, with links between neighbours. Cuts are
//! tried on it before one is made on the fragments.

use std::sync::Arc;

use glam::{DMat3, DVec3, Vec3};

use super::fragment::{Extreme, Fragment, rounded};
use super::plane::Plane;
use crate::{Aabb, mass};

/// Points are thinned on a grid with this many cells along the longest axis, and at least `MIN_CELLS` along the others.
const CELLS: f32 = 13.0;
const MIN_CELLS: f32 = 3.0;

/// A plane to cut by.
#[derive(Clone, Copy)]
pub struct Cut {
    pub plane: Plane,
    /// Whether faces of the mesh lie in the plane. They go behind it.
    pub is_flush: bool,
}

impl From<Plane> for Cut {
    fn from(plane: Plane) -> Self {
        Self { plane, is_flush: false }
    }
}

pub struct Sketch {
    pub points: Vec<Vec3>,
    /// Pairs of indices of points that belong to one fragment.
    links: Vec<[u16; 2]>,
    /// Its principal axes, the longest first, and its extent along each.
    pub axes: [DVec3; 3],
    pub extents: DVec3,
    pub center: DVec3,
}

impl Sketch {
    /// `outline` is the vertices of the hull of `fragments`, or of several that hold them together.
    pub fn new(fragments: &[Arc<Fragment>], outline: &[Vec3]) -> Self {
        let mean = outline.iter().map(|it| it.as_dvec3()).sum::<DVec3>() / outline.len() as f64;
        let axes = mass::principal(outline.iter().map(|it| mass::of_point(it.as_dvec3() - mean)).sum::<DMat3>()).1;
        let along = axes.transpose().as_mat3();
        let bounds = Aabb::around(outline.iter().map(|&point| along * point));
        let extents = (bounds.max - bounds.min).max(Vec3::ONE);
        let middle = bounds.min.midpoint(bounds.max);
        let counts =
            (extents * CELLS / extents.max_element()).ceil().max(Vec3::splat(MIN_CELLS)).min(Vec3::splat(CELLS));
        let scale = counts / extents;
        let last = counts.to_array().map(|count| count as i32 - 1);

        // Each cell keeps its outermost point for each way that the surface faces, so both sides of a wall stay.
        let facings = usize::from(Extreme::INSIDE) + 1;
        let mut slots = vec![u16::MAX; counts.element_product() as usize * facings];
        let mut points = Vec::new();
        let mut reaches = Vec::new();
        let mut links = Vec::new();
        let mut own = Vec::new();
        for fragment in fragments {
            own.clear();
            for extreme in &fragment.extremes {
                let offset = (along * extreme.point - middle) * scale;
                let index = |axis: usize| ((offset[axis] + counts[axis] / 2.0) as i32).max(0).min(last[axis]);
                let cell = (index(2) * (last[1] + 1) + index(1)) * (last[0] + 1) + index(0);
                let slot = &mut slots[cell as usize * facings + usize::from(extreme.facing)];
                if *slot == u16::MAX {
                    *slot = points.len() as u16;
                    points.push(extreme.point);
                    reaches.push(0.0);
                }
                let number = usize::from(*slot);
                let reach = (offset / counts).length_squared();
                if reach > reaches[number] {
                    points[number] = extreme.point;
                    reaches[number] = reach;
                }
                if !own.contains(slot) {
                    links.extend(own.iter().map(|&other: &u16| [other.min(*slot), other.max(*slot)]));
                    own.push(*slot);
                }
            }
        }
        // Removes duplicate links, with one bit for each pair of points.
        let mut seen = vec![0u64; (points.len() * points.len()).div_ceil(64)];
        links.retain(|&[a, b]| {
            let bit = usize::from(a) * points.len() + usize::from(b);
            let word = &mut seen[bit / 64];
            let is_new = *word >> (bit % 64) & 1 == 0;
            *word |= 1 << (bit % 64);
            is_new
        });
        points.extend_from_slice(outline);
        let extents = extents.as_dvec3();
        let center = axes * middle.as_dvec3();
        Self { points, links, axes: [axes.x_axis, axes.y_axis, axes.z_axis], extents, center }
    }

    /// The points behind the cut and those in front, each with where links cross it. `None` if a side has none.
    pub fn split(&self, cut: Cut) -> Option<[Vec<Vec3>; 2]> {
        /// Points are rounded, so those of a face stand this far off it.
        const ROUNDING: f32 = 1.0;
        let distance = cut.plane.distance as f32 + if cut.is_flush { ROUNDING } else { 0.0 };
        let normal = cut.plane.normal.as_vec3();
        let heights: Vec<f32> = self.points.iter().map(|point| point.dot(normal) - distance).collect();
        let mut halves = [0; 2].map(|_| Vec::with_capacity(self.points.len() + 64));
        for (&point, &height) in self.points.iter().zip(&heights) {
            halves[usize::from(height > 0.0)].push(point);
        }
        if halves.iter().any(Vec::is_empty) {
            return None;
        }
        // Only the outline of the section matters. A link from a flush face would draw the front side out over it.
        if !cut.is_flush {
            let (right, up) = normal.any_orthonormal_pair();
            // Eight axes, about 22.5 degrees apart.
            let reaches = |point: Vec3| {
                let (x, y) = (point.dot(right), point.dot(up));
                [x, y, x + y, x - y, x + 0.4 * y, x - 0.4 * y, y + 0.4 * x, y - 0.4 * x]
            };
            let (mut least, mut most) = ([f32::MAX; 8], [f32::MIN; 8]);
            let mut section = Vec::with_capacity(256);
            for &[a, b] in &self.links {
                let (a, b) = (usize::from(a), usize::from(b));
                if heights[a] * heights[b] <= 0.0 && heights[a] != heights[b] {
                    let share = heights[a] / (heights[a] - heights[b]);
                    let point = self.points[a] + (self.points[b] - self.points[a]) * share;
                    for (axis, reach) in reaches(point).into_iter().enumerate() {
                        least[axis] = if reach < least[axis] { reach } else { least[axis] };
                        most[axis] = if reach > most[axis] { reach } else { most[axis] };
                    }
                    section.push(point);
                }
            }
            section.retain(|&point| {
                let reaches = reaches(point);
                (0..8)
                    .fold(false, |is_end, axis| is_end | (reaches[axis] == least[axis]) | (reaches[axis] == most[axis]))
            });
            for half in halves.iter_mut() {
                half.extend(section.iter().map(|&point| rounded(point)));
            }
        }
        Some(halves)
    }
}
