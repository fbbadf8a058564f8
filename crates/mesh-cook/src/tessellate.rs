//! Shapes as surfaces, in their own coordinates.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3, Vec4};
use mesh_core::Surface;
use mesh_shapes::{Geometry, Hull};

const SLICES: u32 = 24;
const RINGS_IN_CAP: u32 = 6;

/// One surface for each material, with that material's index in the shape's list.
pub fn surfaces(geometry: &Geometry) -> Vec<(usize, Surface)> {
    let plain = |vertices: &[[f32; 3]], triangles: Vec<[u32; 3]>| {
        Surface::from_triangles(bytemuck::cast_slice(vertices).to_vec(), triangles.into_flattened())
    };
    let only = |surface: Surface| vec![(0, surface)];
    match *geometry {
        Geometry::TriangleMesh(ref mesh) => {
            let material = |triangle: usize| usize::from(mesh.materials.get(triangle).copied().unwrap_or(0));
            let mut order: Vec<usize> = (0..mesh.triangles.count()).collect();
            order.sort_by_key(|&triangle| (material(triangle), mesh.sources[triangle]));
            let shared = plain(&mesh.vertices, Vec::new());
            let surface = |triangles: &[usize]| {
                let position_indices = triangles.iter().flat_map(|&triangle| mesh.triangles.get(triangle)).collect();
                let mut surface = Surface { position_indices, ..shared.clone() };
                surface.drop_unused();
                (material(triangles[0]), surface)
            };
            order.chunk_by(|&a, &b| material(a) == material(b)).map(surface).collect()
        }
        Geometry::Convex(ref hull) => only(plain(&hull.vertices, hull.triangles().collect())),
        Geometry::Box { half_extents } => surfaces(&Geometry::Convex(Hull::of_box(half_extents))),
        Geometry::Sphere { radius } => only(capsule(radius, 0.0)),
        Geometry::Capsule { radius, half_height } => only(capsule(radius, half_height)),
        Geometry::Cloth(ref cloth) => {
            let mut colors = vec![Vec4::ONE; cloth.particles.len()];
            for &pin in cloth.pins.iter() {
                colors[pin as usize] = Vec4::new(1.0, 0.0, 0.0, 1.0);
            }
            only(Surface { color_sets: vec![colors.into()], ..plain(&cloth.particles, cloth.triangles.to_vec()) })
        }
    }
}

/// With its vertices on the true surface, and at its extremes along each axis, from which engines recover the size.
fn capsule(radius: f32, half_height: f32) -> Surface {
    let upper =
        (1..=RINGS_IN_CAP).map(|ring| Vec2::from_angle(FRAC_PI_2 * (RINGS_IN_CAP - ring) as f32 / RINGS_IN_CAP as f32));
    let upper: Vec<Vec2> = upper.map(|ring| ring * radius + Vec2::Y * half_height).collect();
    let lower = upper.iter().rev().skip(usize::from(half_height == 0.0)).map(|ring| ring.with_y(-ring.y));
    let rings: Vec<Vec2> = upper.iter().copied().chain(lower).collect();
    let around = |ring: Vec2| {
        (0..SLICES)
            .map(|slice| Vec2::from_angle(TAU * slice as f32 / SLICES as f32))
            .map(move |it| Vec3::new(it.x * ring.x, ring.y, it.y * ring.x))
    };
    let poles = [1.0, -1.0].map(|sign| Vec3::Y * sign * (radius + half_height));
    let positions = poles.into_iter().chain(rings.iter().copied().flat_map(around)).collect();

    let (at, last) = (|ring: u32, slice: u32| 2 + ring * SLICES + slice % SLICES, rings.len() as u32 - 1);
    let mut indices = Vec::new();
    for slice in 0..SLICES {
        indices.extend([0, at(0, slice + 1), at(0, slice), 1, at(last, slice), at(last, slice + 1)]);
        for [a, b, c, d] in
            (0..last).map(|ring| [at(ring, slice), at(ring, slice + 1), at(ring + 1, slice + 1), at(ring + 1, slice)])
        {
            indices.extend([a, b, c, a, c, d]);
        }
    }
    Surface::from_triangles(positions, indices)
}
