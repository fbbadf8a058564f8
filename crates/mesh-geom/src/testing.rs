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
