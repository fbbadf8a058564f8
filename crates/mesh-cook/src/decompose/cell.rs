//! A convex cell of space with the source's surface clipped to it.
//!
//! The hull of what is solid in a cell is the hull of that surface and of the cell's corners that are inside. So a
//! cut needs no cap over the solid's section, which dirty meshes do not have.

use glam::DVec3;
use mesh_geom::NONE;

use super::plane::{ON_PLANE, Plane};
use super::solid::Solid;

#[derive(Default)]
pub struct Cell {
    corners: Vec<DVec3>,
    /// Where the corners of each end, and the triangle that it is part of; [`NONE`] for a wall.
    polygons: Vec<(u32, u32)>,
}

impl Cell {
    /// The whole solid, in a box from `low` to `high`.
    pub fn around(solid: &Solid, low: DVec3, high: DVec3) -> Self {
        let (mut cell, walls) = (Self::default(), mesh_shapes::Hull::of_box([1.0; 3]));
        for wall in walls.polygons.iter() {
            let signs =
                walls.corners_of(wall).iter().map(|&at| glam::Vec3::from(walls.vertices[at as usize]).as_dvec3());
            cell.add(signs.map(|sign| DVec3::select(sign.cmpgt(DVec3::ZERO), high, low)), NONE);
        }
        (0..).zip(&solid.triangles).for_each(|(triangle, corners)| cell.add(*corners, triangle));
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
            if vertices.iter().all(|other| other.distance_squared(corner) > 1e-6) {
                vertices.push(corner);
            }
        }
        vertices
    }

    pub fn corner_count(&self) -> usize {
        self.corners.len()
    }

    /// What is behind `plane`, and what is in front.
    pub fn split(&self, plane: Plane, solid: &Solid) -> [Self; 2] {
        let room = || Self {
            corners: Vec::with_capacity(self.corners.len() * 3 / 4 + 16),
            polygons: Vec::with_capacity(self.polygons.len() * 3 / 4 + 4),
        };
        let (mut halves, mut heights, mut section) = ([room(), room()], Vec::new(), Vec::new());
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
                    for (at, next) in (0..corners.len()).map(|at| (at, (at + 1) % corners.len())) {
                        halves[0].corners.extend((heights[at] <= 0.0).then_some(corners[at]));
                        halves[1].corners.extend((heights[at] >= 0.0).then_some(corners[at]));
                        if heights[at] * heights[next] < 0.0 {
                            // From the same end for both polygons on an edge, so that they get the same point.
                            let [from, to] = if heights[at] < 0.0 { [at, next] } else { [next, at] };
                            let share = heights[from] / (heights[from] - heights[to]);
                            let crossing = corners[from] + (corners[to] - corners[from]) * share;
                            halves.iter_mut().for_each(|half| half.corners.push(crossing));
                            section.extend((triangle == NONE && from == at).then_some(crossing));
                        }
                    }
                    halves.iter_mut().for_each(|half| half.add([], triangle));
                }
                [_, in_front] => halves[usize::from(in_front)].add(corners.iter().copied(), triangle),
            }
        }
        if section.len() >= 3 {
            sort_round(&mut section, plane.normal);
            halves.iter_mut().for_each(|half| half.add(section.iter().copied(), NONE));
        }
        halves
    }
}

/// A piece of surface that lies in the plane goes with the solid that it bounds: 0 for behind, or 1. A sheet goes behind.
pub fn side_of_flush(corners: &[DVec3], triangle: u32, plane: Plane, solid: &Solid) -> usize {
    let center = corners.iter().sum::<DVec3>() / corners.len() as f64;
    let [a, b, c] = solid.triangles[triangle as usize];
    match [-1.0, 1.0].map(|sign| solid.surely_holds(center + plane.normal * (2.0 * sign * ON_PLANE))) {
        [true, true] => usize::from((b - a).cross(c - a).dot(plane.normal) < 0.0),
        [_, in_front] => usize::from(in_front),
    }
}

/// Puts the corners of a convex polygon in order, without repeats.
fn sort_round(corners: &mut Vec<DVec3>, normal: DVec3) {
    let (center, (right, up)) = (corners.iter().sum::<DVec3>() / corners.len() as f64, normal.any_orthonormal_pair());
    // Rises with the angle, with no trigonometry.
    let turn = |corner: &DVec3| {
        let (x, y) = ((corner - center).dot(right), (corner - center).dot(up));
        (1.0 - x / (x.abs() + y.abs() + 1e-30)).copysign(y)
    };
    corners.sort_by(|a, b| turn(a).total_cmp(&turn(b)));
    corners.dedup();
}
