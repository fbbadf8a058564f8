//! A convex cell of space, with the mesh's surface clipped to it.
//!
//! The hull of what is solid in a cell is the hull of that surface and of the cell's corners that are inside. So a
//! cut needs no cap over the solid's section, which dirty meshes do not have.

use glam::DVec3;

use super::plane::{ON_PLANE, Plane};
use super::solid::Solid;
use crate::NONE;

/// Two corners within this squared distance are the same.
pub const SAME_POINT_SQUARED: f64 = 1e-6;

/// A list of polygons: the walls of the cell, and the pieces of triangles within it.
#[derive(Default)]
pub struct Cell {
    /// The corners of all polygons, one polygon after another.
    corners: Vec<DVec3>,
    /// For each polygon, where its corners end and which triangle it is a piece of; [`NONE`] for a wall.
    polygons: Vec<(u32, u32)>,
}

impl Cell {
    /// The whole solid, in a box from `low` to `high`.
    pub fn around(solid: &Solid, low: DVec3, high: DVec3) -> Self {
        let mut cell = Self::default();
        let walls = mesh_shapes::Hull::of_box([1.0; 3]);
        for wall in walls.polygons.iter() {
            let signs =
                walls.corners_of(wall).iter().map(|&at| glam::Vec3::from(walls.vertices[at as usize]).as_dvec3());
            cell.add(signs.map(|sign| DVec3::select(sign.cmpgt(DVec3::ZERO), high, low)), NONE);
        }
        for (triangle, corners) in (0..).zip(&solid.triangles) {
            cell.add(*corners, triangle);
        }
        cell
    }

    fn add(&mut self, corners: impl IntoIterator<Item = DVec3>, triangle: u32) {
        self.corners.extend(corners);
        self.polygons.push((self.corners.len() as u32, triangle));
    }

    fn polygons(&self) -> impl Iterator<Item = (&[DVec3], u32)> {
        self.polygons.iter().scan(0, |start, &(end, triangle)| {
            Some((&self.corners[std::mem::replace(start, end as usize)..end as usize], triangle))
        })
    }

    /// Each piece of the surface, with its triangle.
    pub fn surface(&self) -> impl Iterator<Item = (&[DVec3], u32)> {
        self.polygons().filter(|&(_, triangle)| triangle != NONE)
    }

    /// The corners of the cell itself.
    pub fn vertices(&self) -> Vec<DVec3> {
        let mut vertices: Vec<DVec3> = Vec::with_capacity(12);
        for &corner in self.polygons().filter(|&(_, triangle)| triangle == NONE).flat_map(|(corners, _)| corners) {
            if vertices.iter().all(|other| other.distance_squared(corner) > SAME_POINT_SQUARED) {
                vertices.push(corner);
            }
        }
        vertices
    }

    pub fn corner_count(&self) -> usize {
        self.corners.len()
    }

    /// Cuts the cell by `plane`, into the cell behind it and the cell in front.
    pub fn split(&self, plane: Plane, solid: &Solid) -> [Self; 2] {
        let empty_half = || Self {
            corners: Vec::with_capacity(self.corners.len() * 3 / 4 + 16),
            polygons: Vec::with_capacity(self.polygons.len() * 3 / 4 + 4),
        };
        let mut halves = [empty_half(), empty_half()];
        let mut heights = Vec::new();
        // The corners of the new wall.
        let mut section = Vec::new();
        for (corners, triangle) in self.polygons() {
            heights.clear();
            heights.extend(
                corners.iter().map(|&it| plane.height(it)).map(|it| if it.abs() > ON_PLANE { it } else { 0.0 }),
            );
            if triangle == NONE {
                section.extend(corners.iter().zip(&heights).filter(|(_, height)| **height == 0.0).map(|(it, _)| *it));
            }
            match [heights.iter().any(|&it| it < 0.0), heights.iter().any(|&it| it > 0.0)] {
                [false, false] if triangle == NONE => {}
                [false, false] => {
                    halves[side_of_flush(corners, triangle, plane, solid)].add(corners.iter().copied(), triangle)
                }
                [true, true] => {
                    for at in 0..corners.len() {
                        let next = (at + 1) % corners.len();
                        if heights[at] <= 0.0 {
                            halves[0].corners.push(corners[at]);
                        }
                        if heights[at] >= 0.0 {
                            halves[1].corners.push(corners[at]);
                        }
                        if heights[at] * heights[next] < 0.0 {
                            // From the same end for both polygons on an edge, so that they get the same point.
                            let [from, to] = if heights[at] < 0.0 { [at, next] } else { [next, at] };
                            let share = heights[from] / (heights[from] - heights[to]);
                            let crossing = corners[from] + (corners[to] - corners[from]) * share;
                            for half in halves.iter_mut() {
                                half.corners.push(crossing);
                            }
                            if triangle == NONE && from == at {
                                section.push(crossing);
                            }
                        }
                    }
                    for half in halves.iter_mut() {
                        half.add([], triangle);
                    }
                }
                [_, in_front] => halves[usize::from(in_front)].add(corners.iter().copied(), triangle),
            }
        }
        if section.len() >= 3 {
            sort_by_angle(&mut section, plane.normal);
            for half in halves.iter_mut() {
                half.add(section.iter().copied(), NONE);
            }
        }
        halves
    }
}

/// The side of `plane` that a piece of surface lying in it belongs to: 0 for behind, 1 for in front. It goes with the
/// solid that it bounds, and a sheet, which bounds none, goes behind.
pub fn side_of_flush(corners: &[DVec3], triangle: u32, plane: Plane, solid: &Solid) -> usize {
    let center = corners.iter().sum::<DVec3>() / corners.len() as f64;
    let [a, b, c] = solid.triangles[triangle as usize];
    match [-1.0, 1.0].map(|sign| solid.surely_contains(center + plane.normal * (2.0 * sign * ON_PLANE))) {
        [true, true] => usize::from((b - a).cross(c - a).dot(plane.normal) < 0.0),
        [_, in_front] => usize::from(in_front),
    }
}

/// Puts the corners of a convex polygon in order, without repeats.
fn sort_by_angle(corners: &mut Vec<DVec3>, normal: DVec3) {
    let center = corners.iter().sum::<DVec3>() / corners.len() as f64;
    let (right, up) = normal.any_orthonormal_pair();
    // A pseudo-angle: it rises with the angle, and needs no trigonometry. The tiny term avoids dividing by zero.
    let turn = |corner: &DVec3| {
        let (x, y) = ((corner - center).dot(right), (corner - center).dot(up));
        (1.0 - x / (x.abs() + y.abs() + 1e-30)).copysign(y)
    };
    corners.sort_by(|a, b| turn(a).total_cmp(&turn(b)));
    corners.dedup();
}
