//! Tests against one triangle.

use glam::{DVec3, Vec3};

use crate::Ray;

/// The unit normal of a triangle, or zero if it has no area.
pub fn normal(corners: [Vec3; 3]) -> [f32; 3] {
    let [a, b, c] = corners.map(Vec3::as_dvec3);
    (b - a).cross(c - a).normalize_or_zero().as_vec3().into()
}

/// The vector from `point` to the nearest point of the triangle.
pub fn offset_to(corners: [Vec3; 3], point: DVec3) -> DVec3 {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3() - point);
    let normal = (b - a).cross(c - a);
    let sides = [(a, b), (b, c), (c, a)];
    if sides.iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0) {
        return a.project_onto(normal);
    }
    let on_side = |(from, to): (DVec3, DVec3)| {
        let along = -from.dot(to - from) / from.distance_squared(to);
        from.lerp(to, if along > 0.0 { along.min(1.0) } else { 0.0 })
    };
    sides
        .map(on_side)
        .into_iter()
        .fold(a, |best, it| if it.length_squared() < best.length_squared() { it } else { best })
}

/// Whether a triangle overlaps a box around the origin, by the 13 separating axes of Akenine-Möller, "Fast 3D
/// Triangle-Box Overlap Testing" (2001).
pub fn overlaps_box(corners: [DVec3; 3], half_extents: DVec3) -> bool {
    let [a, b, c] = corners;
    let across = [b - a, c - b, a - c].into_iter().flat_map(|edge| DVec3::AXES.map(|axis| axis.cross(edge)));
    DVec3::AXES.into_iter().chain([(b - a).cross(c - a)]).chain(across).all(|axis| {
        let along = DVec3::from(corners.map(|corner| corner.dot(axis)));
        let reach = half_extents.dot(axis.abs());
        along.min_element() <= reach && along.max_element() >= -reach
    })
}

/// A ray, sheared to run along Z from the origin. No ray slips between two triangles: see Woop, Benthin and Wald,
/// "Watertight Ray/Triangle Intersection" (2013).
pub struct RayTest {
    origin: Vec3,
    rows: [Vec3; 3],
    both_sides: bool,
}

impl RayTest {
    #[inline]
    pub fn new(ray: &Ray) -> Self {
        let direction = Vec3::from(ray.direction);
        let along = direction.abs().max_position();
        let (u, v) = ((along + 1) % 3, (along + 2) % 3);
        let (u, v) = if direction[along] < 0.0 { (v, u) } else { (u, v) };
        let depth = Vec3::AXES[along] / direction[along];
        let rows = [Vec3::AXES[u] - depth * direction[u], Vec3::AXES[v] - depth * direction[v], depth];
        Self { origin: ray.origin.into(), rows, both_sides: ray.both_sides }
    }

    /// The distance at which the ray hits the triangle, if it does.
    #[inline]
    pub fn intersect(&self, corners: [Vec3; 3]) -> Option<f32> {
        let corners = corners.map(|corner| corner - self.origin);
        let [a, b, c] = corners.map(|corner| [corner.dot(self.rows[0]), corner.dot(self.rows[1])].map(f64::from));
        // Products of `f32` are exact in `f64`, so these signs are too.
        let [u, v, w] = [(c, b), (a, c), (b, a)].map(|(p, q)| p[0] * q[1] - p[1] * q[0]);
        if !((u >= 0.0) & (v >= 0.0) & (w >= 0.0) | self.both_sides & (u <= 0.0) & (v <= 0.0) & (w <= 0.0)) {
            return None;
        }
        let [x, y, z] = corners.map(|corner| f64::from(corner.dot(self.rows[2])));
        let distance = ((u * x + v * y + w * z) / (u + v + w)) as f32;
        (distance >= 0.0).then_some(distance)
    }
}
