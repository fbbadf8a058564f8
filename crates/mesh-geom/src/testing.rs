//! Seeded points and small meshes for the unit tests.

use glam::Vec3;
use mesh_shapes::Hull;

use crate::faults::Mesh;

/// Points that are uniform in the cube from -1 to 1.
pub fn random_points(seed: u64, count: usize) -> Vec<Vec3> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0).collect()
}

/// Points on the unit sphere.
pub fn sphere_points(seed: u64, count: usize) -> Vec<Vec3> {
    random_points(seed, count).into_iter().map(Vec3::normalize).collect()
}

/// A closed box of twelve triangles that face outward.
pub fn cuboid(min: Vec3, max: Vec3) -> Mesh {
    let cube = Hull::of_box([1.0; 3]);
    let vertices = cube.vertices.iter().map(|&signs| Vec3::select(Vec3::from(signs).cmpgt(Vec3::ZERO), max, min));
    Mesh::new(vertices.collect(), &Vec::from_iter(cube.triangles().flatten()))
}

/// The triangles of all `meshes` in one, with equal positions merged.
pub fn merged(meshes: &[Mesh]) -> Mesh {
    let corners = |mesh: &Mesh| Vec::from_iter((0..mesh.triangles.len()).flat_map(|triangle| mesh.corners(triangle)));
    let positions: Vec<Vec3> = meshes.iter().flat_map(corners).collect();
    Mesh::merged(&positions, &Vec::from_iter(0..positions.len() as u32))
}

/// The greatest height of `point` over the planes of `hull`, which is negative inside it.
pub fn height_over(hull: &Hull, point: Vec3) -> f32 {
    hull.polygons.iter().map(|polygon| point.dot(polygon.normal.into()) + polygon.offset).fold(f32::MIN, f32::max)
}

/// The surface that a `profile` of radii and heights sweeps about the Z axis. It faces outward where the profile rises.
pub fn lathe(profile: &[[f32; 2]], segments: u32) -> Mesh {
    let point = |[radius, z]: [f32; 2], step: u32| {
        let (sine, cosine) = ((step % segments) as f32 / segments as f32 * std::f32::consts::TAU).sin_cos();
        let radius = if radius.abs() < 1e-6 { 0.0 } else { radius };
        Vec3::new(radius * cosine, radius * sine, z) + 0.0
    };
    let mut triangles = Vec::new();
    for rows in profile.windows(2) {
        for step in 0..segments {
            let [a, b, c, d] =
                [point(rows[0], step), point(rows[0], step + 1), point(rows[1], step + 1), point(rows[1], step)];
            triangles.extend([[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| a != b && b != c));
        }
    }
    Mesh::of_corners(&triangles)
}

/// The mesh without the triangles whose centres pass `test`.
pub fn without(mesh: &Mesh, test: impl Fn(Vec3) -> bool) -> Mesh {
    Mesh::of_corners(&Vec::from_iter(mesh.all_corners().into_iter().filter(|&[a, b, c]| !test((a + b + c) / 3.0))))
}

/// The signed volume inside a closed mesh.
pub fn enclosed_volume(mesh: &Mesh) -> f64 {
    mesh.all_corners().into_iter().map(|corners| corners[0].as_dvec3().dot(crate::area_normal(corners)) / 6.0).sum()
}
