//! A few hundred points of a part, with links between neighbours, on which cuts are tried before one is made.

use std::sync::Arc;

use glam::{DMat3, DVec3, Vec3};
use mesh_geom::mass;

use super::atom::{Atom, Mark, whole};
use super::plane::Plane;

/// Points are thinned on a grid with this many cells along the longest axis.
const CELLS: f32 = 11.0;

/// A plane to cut by.
#[derive(Clone, Copy)]
pub struct Cut {
    pub plane: Plane,
    /// Whether faces lie in it, which go behind it.
    pub is_flush: bool,
}

impl From<Plane> for Cut {
    fn from(plane: Plane) -> Self {
        Self { plane, is_flush: false }
    }
}

pub struct Sketch {
    pub points: Vec<Vec3>,
    links: Vec<[u16; 2]>,
    /// Its principal axes, the longest first, and its extent along each.
    pub axes: [DVec3; 3],
    pub extents: DVec3,
    pub center: DVec3,
}

impl Sketch {
    /// `outline` is the vertices of the hull of `atoms`, or of several that hold them together.
    pub fn new(atoms: &[Arc<Atom>], outline: &[Vec3]) -> Self {
        let mean = outline.iter().map(|it| it.as_dvec3()).sum::<DVec3>() / outline.len() as f64;
        let axes = mass::principal(outline.iter().map(|it| mass::of_point(it.as_dvec3() - mean)).sum::<DMat3>()).1;
        let along = axes.transpose().as_mat3();
        let bounds = mesh_core::Aabb::around(outline.iter().map(|&point| along * point));
        let (extents, middle) = ((bounds.max - bounds.min).max(Vec3::ONE), bounds.min.midpoint(bounds.max));
        let counts = (extents * CELLS / extents.max_element()).ceil().max(Vec3::splat(3.0)).min(Vec3::splat(CELLS));
        let (scale, last) = (counts / extents, counts.to_array().map(|count| count as i32 - 1));

        // Each cell keeps its outermost point for each way that the surface faces, so both sides of a wall stay.
        let facings = usize::from(Mark::INSIDE) + 1;
        let mut slots = vec![u16::MAX; counts.element_product() as usize * facings];
        let (mut points, mut reaches, mut links, mut own) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for atom in atoms {
            own.clear();
            for mark in &atom.marks {
                let offset = (along * mark.point - middle) * scale;
                let index = |axis: usize| ((offset[axis] + counts[axis] / 2.0) as i32).max(0).min(last[axis]);
                let cell = (index(2) * (last[1] + 1) + index(1)) * (last[0] + 1) + index(0);
                let slot = &mut slots[cell as usize * facings + usize::from(mark.facing)];
                if *slot == u16::MAX {
                    *slot = points.len() as u16;
                    points.push(mark.point);
                    reaches.push(0.0);
                }
                let (number, reach) = (usize::from(*slot), (offset / counts).length_squared());
                if reach > reaches[number] {
                    (points[number], reaches[number]) = (mark.point, reach);
                }
                if !own.contains(slot) {
                    links.extend(own.iter().map(|&other: &u16| [other.min(*slot), other.max(*slot)]));
                    own.push(*slot);
                }
            }
        }
        let mut seen = vec![0u64; (points.len() * points.len()).div_ceil(64)];
        links.retain(|&[a, b]| {
            let bit = usize::from(a) * points.len() + usize::from(b);
            let word = &mut seen[bit / 64];
            std::mem::replace(word, *word | 1 << (bit % 64)) >> (bit % 64) & 1 == 0
        });
        points.extend_from_slice(outline);
        let (extents, center) = (extents.as_dvec3(), axes * middle.as_dvec3());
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
        self.points.iter().zip(&heights).for_each(|(&point, &height)| halves[usize::from(height > 0.0)].push(point));
        if halves.iter().any(Vec::is_empty) {
            return None;
        }
        // Only the outline of the section matters. A link from a flush face would draw the front side out over it.
        if !cut.is_flush {
            let (right, up) = normal.any_orthonormal_pair();
            let mut outermost = [(f32::MIN, Vec3::ZERO); 16];
            for [a, b] in self.links.iter().map(|link| link.map(usize::from)) {
                if heights[a] * heights[b] <= 0.0 && heights[a] != heights[b] {
                    let share = heights[a] / (heights[a] - heights[b]);
                    let point = self.points[a] + (self.points[b] - self.points[a]) * share;
                    let (x, y) = (point.dot(right), point.dot(up));
                    let reaches = [x, y, x + y, x - y, x + 0.4 * y, x - 0.4 * y, y + 0.4 * x, y - 0.4 * x];
                    for (ends, reach) in outermost.as_chunks_mut::<2>().0.iter_mut().zip(reaches) {
                        for (end, reach) in ends.iter_mut().zip([-reach, reach]) {
                            if reach > end.0 {
                                *end = (reach, point);
                            }
                        }
                    }
                }
            }
            let section = outermost.iter().filter(|(reach, _)| *reach > f32::MIN).map(|&(_, point)| whole(point));
            halves.iter_mut().for_each(|half| half.extend(section.clone()));
        }
        Some(halves)
    }
}
