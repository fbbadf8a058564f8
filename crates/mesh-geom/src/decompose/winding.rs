//! The generalised winding number of a mesh that has few holes, without a sum over its triangles.
//!
//! With a fan over each hole the mesh is closed, and its winding number is the signed count of the triangles above a
//! point. The fans' own share is then taken off again.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::caps::rims;
use crate::Aabb;
use crate::bvh::Bvh;
use crate::winding_number::WindingNumber;

/// The tip of a fan is moved by this, and a ray by a thousandth of it. The values are arbitrary, and keep both off the
/// planes and edges of a regular model.
const OFFSET: DVec3 = DVec3::new(3.71, 5.33, 4.19);

pub struct Winding {
    /// Those of the mesh, and then the fans.
    triangles: Vec<[Vec3; 3]>,
    tree: Bvh,
    fans: WindingNumber,
}

impl Winding {
    pub fn new(triangles: &[[u32; 3]], points: &[Vec3]) -> Self {
        let mut fans = Vec::new();
        for rim in rims(triangles, points.len()) {
            let corners = crate::dedup::look_up(points, &rim);
            let tip = (corners.iter().map(|it| it.as_dvec3()).sum::<DVec3>() / rim.len() as f64 + OFFSET).as_vec3();
            fans.extend((0..rim.len()).map(|at| [corners[at], corners[(at + 1) % rim.len()], tip]));
        }
        let own = triangles.iter().map(|corners| corners.map(|index| points[index as usize]));
        let triangles = Vec::from_iter(own.chain(fans.iter().copied()));
        let tree = Bvh::build(triangles.len(), 4, |triangle| Aabb::around(triangles[triangle]));
        Self { triangles, tree, fans: WindingNumber::new(&fans) }
    }

    /// About 1 inside a mesh that faces outward, and 0 outside it.
    pub fn at(&self, point: DVec3) -> f64 {
        let point = point + OFFSET.with_z(0.0) / 1000.0;
        let rounded = point.as_vec3();
        let is_above = |bounds: &Aabb| bounds.min.xy().cmple(rounded.xy()).all() && bounds.max.cmpge(rounded).all();
        let mut count = 0;
        self.tree.visit(is_above, |triangle| {
            let [a, b, c] = self.triangles[triangle].map(|corner| corner.as_dvec3() - point);
            // The two triangles of an edge get exactly opposite values, so no ray slips between them.
            let weights = DVec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| DVec2::perp_dot(from.xy(), to.xy())));
            let height = weights.dot(DVec3::new(a.z, b.z, c.z));
            count += i32::from(weights.min_element() > 0.0 && height > 0.0);
            count -= i32::from(weights.max_element() < 0.0 && height < 0.0);
        });
        f64::from(count) - self.fans.at(point)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuboid, merged, random_points};

    #[test]
    fn it_agrees_with_the_sum_over_all_triangles() {
        let mut mesh =
            merged(&[cuboid(Vec3::splat(-600.0), Vec3::splat(300.0)), cuboid(Vec3::ZERO, Vec3::splat(800.0))]);
        for left in [24, 23, 20, 14] {
            mesh.triangles.truncate(left);
            let summed = WindingNumber::new(&Vec::from_iter((0..left).map(|triangle| mesh.corners(triangle))));
            let counted = Winding::new(&mesh.triangles, &mesh.vertices);
            for point in random_points(1, 300).into_iter().map(|point| point.as_dvec3() * 1000.0) {
                assert!((counted.at(point) - summed.at(point)).abs() < 0.05, "{left}: {point}");
            }
        }
    }
}
