//! The generalised winding number: how many times a mesh wraps around a point. It is 1 inside a closed mesh, 0 outside,
//! and in between near holes, so it tells inside from outside on meshes that are not watertight.
//!
//! Distant triangles are summed as one dipole, after Barill, Dickson, Schmidt, Levin and Jacobson, "Fast Winding
//! Numbers for Soups and Clouds" (2018).

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec3, Vec3};

use crate::Aabb;
use crate::bvh::Bvh;

/// A node counts as distant from this many times its radius.
const DISTANT: f64 = 2.0;

/// The far-field approximation of the triangles under a node.
#[derive(Clone, Copy, Default)]
struct Dipole {
    /// Their centroid, weighted by area.
    center: DVec3,
    area: f64,
    /// The sum of their areas along their normals.
    moment: DVec3,
    /// Within this squared distance of the centre, the approximation is too coarse.
    near_squared: f64,
    /// The index of the first node after this one's subtree.
    end: usize,
}

/// Triangles that are prepared for winding number queries.
pub struct WindingNumber {
    /// In the order of the leaves.
    triangles: Vec<[Vec3; 3]>,
    tree: Bvh,
    dipoles: Vec<Dipole>,
}

impl WindingNumber {
    /// Prepares `triangles`, which are counter-clockwise from outside.
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let tree = Bvh::build(triangles.len(), 4, |triangle| Aabb::around(triangles[triangle]));
        let triangles = crate::dedup::look_up(triangles, &tree.order);
        let mut dipoles = vec![Dipole::default(); tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().rev() {
            let mut sum = Dipole::default();
            let mut add = |center: DVec3, area: f64, moment: DVec3| {
                sum.center += center * area;
                sum.area += area;
                sum.moment += moment;
            };
            let end = if node.count == 0 {
                let children = [dipoles[index + 1], dipoles[index + node.link as usize]];
                for child in children.iter() {
                    add(child.center, child.area, child.moment);
                }
                children[1].end
            } else {
                for corners in &triangles[node.link as usize..][..node.count as usize] {
                    let [a, b, c] = corners.map(Vec3::as_dvec3);
                    let moment = (b - a).cross(c - a) / 2.0;
                    add((a + b + c) / 3.0, moment.length(), moment);
                }
                index + 1
            };
            let (low, high) = (node.bounds.min.as_dvec3(), node.bounds.max.as_dvec3());
            let center = if sum.area > 0.0 { sum.center / sum.area } else { low };
            let near_squared = (center - low).max(high - center).length_squared() * DISTANT * DISTANT;
            dipoles[index] = Dipole { center, near_squared, end, ..sum };
        }
        Self { triangles, tree, dipoles }
    }

    /// The winding number at `point`: about 1 inside a closed mesh that faces outward, and 0 outside it.
    pub fn at(&self, point: DVec3) -> f64 {
        let mut angle = 0.0;
        let mut index = 0;
        while let Some(dipole) = self.dipoles.get(index) {
            let arm = dipole.center - point;
            let node = &self.tree.nodes[index];
            let squared = arm.length_squared();
            if squared > dipole.near_squared {
                angle += dipole.moment.dot(arm) / (squared * squared.sqrt());
                index = dipole.end;
                continue;
            }
            if node.count > 0 {
                let leaf = &self.triangles[node.link as usize..][..node.count as usize];
                angle += leaf.iter().map(|corners| solid_angle(corners.map(|it| it.as_dvec3() - point))).sum::<f64>();
            }
            index += 1;
        }
        angle / (4.0 * PI)
    }
}

/// The signed solid angle of a triangle seen from the origin, by Van Oosterom and Strackee (1983).
fn solid_angle([a, b, c]: [DVec3; 3]) -> f64 {
    let [la, lb, lc] = [a, b, c].map(DVec3::length);
    2.0 * arctangent(a.dot(b.cross(c)), la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb)
}

/// `atan2` to within about 1e-5, which is much quicker. The polynomial is from Abramowitz and Stegun, section 4.4.
#[inline]
fn arctangent(y: f64, x: f64) -> f64 {
    let across = y.abs();
    let along = x.abs();
    let ratio = if across < along { across / along } else { along / (across + f64::MIN_POSITIVE) };
    let terms = [0.020_835_1, -0.085_133_0, 0.180_141_0, -0.330_299_5, 0.999_866_0];
    let least = ratio * terms.iter().fold(0.0, |sum, term| sum * ratio * ratio + term);
    let acute = if across <= along { least } else { FRAC_PI_2 - least };
    (if x < 0.0 { PI - acute } else { acute }).copysign(y)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_the_closed_surfaces_around_a_point() {
        let shell = |half: f32| crate::testing::cuboid(Vec3::splat(-half), Vec3::splat(half));
        let corners = |mesh: &crate::faults::Mesh| Vec::from_iter((0..12).map(|triangle| mesh.corners(triangle)));
        let winding = WindingNumber::new(&[corners(&shell(0.4)), corners(&shell(0.8))].concat());
        for point in crate::testing::random_points(1, 300) {
            let expected = [0.4, 0.8].into_iter().filter(|&half| point.abs().max_element() < half).count();
            assert!((winding.at(point.as_dvec3()) - expected as f64).abs() < 0.05, "{point}");
        }
    }

    #[test]
    fn the_quick_arctangent_is_close_all_round_the_circle() {
        for step in -314..=314 {
            let angle = f64::from(step) / 100.0;
            assert!((arctangent(3.0 * angle.sin(), 3.0 * angle.cos()) - angle).abs() < 2e-5, "{angle}");
        }
    }

    #[test]
    fn a_face_of_a_cube_takes_a_sixth_of_the_view_from_its_centre() {
        let at = |step: u8| Vec3::new(f32::from(step % 9) / 4.0 - 1.0, f32::from(step / 9) / 4.0 - 1.0, 1.0);
        let quads = (0..72).filter(|step| step % 9 < 8);
        let triangles: Vec<_> =
            quads.flat_map(|it| [[it, it + 1, it + 10], [it, it + 10, it + 9]]).map(|it| it.map(at)).collect();
        let winding = WindingNumber::new(&triangles);
        for (z, expected) in [(0.0, 1.0 / 6.0), (0.9999, 0.5), (1.0001, -0.5), (2.0, -1.0 / 6.0)] {
            assert!((winding.at(DVec3::new(0.001, 0.002, z)) - expected).abs() < 0.01, "{z}");
        }
    }
}
