//! Ray casts by brute force, to check cooked shapes against.

use glam::{DVec3, Vec3};
use mesh_cook::cooked::{AlignedBytes, Cooked, Ray};

use super::viewer::Triangle;

/// The nearest hit from either side, by Möller and Trumbore's test in `f64`.
pub fn nearest_hit(triangles: &[Triangle], origin: DVec3, direction: DVec3) -> Option<f64> {
    let distance = |triangle: &Triangle| {
        let [a, b, c] = triangle.map(Vec3::as_dvec3);
        let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
        let [u, v, t] = [(origin - a).dot(p), direction.dot(q), (c - a).dot(q)].map(|it| it / (b - a).dot(p));
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t >= 0.0).then_some(t)
    };
    triangles.iter().filter_map(distance).min_by(f64::total_cmp)
}

/// Seeded rays from around `triangles` to points among them, each of unit direction.
pub fn rays_through(triangles: &[Triangle], count: usize) -> Vec<[Vec3; 2]> {
    let (bounds, mut random) = (mesh_core::Aabb::of(triangles.as_flattened()), fastrand::Rng::with_seed(5));
    let mut point = |spread: f32| {
        let offset = (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * spread;
        bounds.min.midpoint(bounds.max) + offset * (bounds.max - bounds.min)
    };
    (0..count).map(|_| (point(2.0), point(1.0))).map(|(origin, aim)| [origin, (aim - origin).normalize()]).collect()
}

#[track_caller]
pub fn assert_rays_agree(cooked: &[u8], triangles: &[Triangle]) {
    let bytes = AlignedBytes::from(cooked);
    let (mesh, mut hits) = (&Cooked::load(&bytes).unwrap().shapes[0], 0);
    let size = mesh_core::Aabb::of(triangles.as_flattened()).diagonal();
    for [origin, direction] in rays_through(triangles, 300) {
        let ray = Ray { origin: origin.into(), direction: direction.into(), reach: f32::INFINITY, both_sides: true };
        let found = mesh.raycast(&ray).map(|hit| f64::from(hit.distance));
        let expected = nearest_hit(triangles, origin.as_dvec3(), direction.as_dvec3());
        assert!(
            found.zip(expected).map_or(found == expected, |(a, b)| (a - b).abs() < 1e-4 * size),
            "{found:?}, not {expected:?}"
        );
        hits += usize::from(found.is_some());
    }
    assert!(hits > 20, "only {hits} rays hit");
}
