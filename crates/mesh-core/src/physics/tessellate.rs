//! Turns collision shapes into triangle surfaces, in the shapes' own coordinates, and knows such surfaces again.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{DAffine3, Vec2, Vec3, Vec4};
use mesh_geom::transform_shape::transform_geometry;
use mesh_shapes::{Geometry, Hull};

use crate::{Aabb, Surface, Trs};

/// The vertices in each ring of a round shape.
const SLICES: u32 = 24;
/// The rings from a pole to the equator.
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
        Geometry::Cylinder { radius, half_height } => {
            only(revolved(&[Vec2::new(radius, half_height), Vec2::new(radius, -half_height)], half_height))
        }
        Geometry::Cloth(ref cloth) => {
            let mut colors = vec![Vec4::ONE; cloth.particles.len()];
            for &pin in cloth.pins.iter() {
                colors[pin as usize] = Vec4::new(1.0, 0.0, 0.0, 1.0);
            }
            only(Surface { color_sets: vec![colors.into()], ..plain(&cloth.particles, cloth.triangles.to_vec()) })
        }
    }
}

/// The box, sphere, cylinder or capsule that `surface` was made from by [`surfaces`], if there is one.
pub fn primitive_of(surface: &Surface) -> Option<Geometry<'static>> {
    /// The share of its size by which a scale may have rounded a position.
    const ROUNDING: f32 = 1e-6;
    let most_positions = 2 + 2 * RINGS_IN_CAP * SLICES;
    if surface.positions.len() > most_positions as usize || surface.has_colors() || !surface.uv_sets.is_empty() {
        return None;
    }
    let half = Aabb::of(&surface.positions).max;
    let candidates = [
        Geometry::Box { half_extents: half.into() },
        Geometry::Sphere { radius: half.y },
        Geometry::Cylinder { radius: half.x, half_height: half.y },
        Geometry::Capsule { radius: half.x, half_height: half.y - half.x },
    ];
    let is_source = |geometry: &Geometry| {
        let (_, made) = &surfaces(geometry)[0];
        let mut pairs = made.positions.iter().zip(surface.positions.iter());
        made.position_indices == surface.position_indices
            && pairs.all(|(made, &own)| made.abs_diff_eq(own, ROUNDING * half.max_element()))
    };
    if half.min_element() > 0.0 { candidates.into_iter().find(is_source) } else { None }
}

/// `geometry` with the scale of `transform`, and the rest of that; `None` unless it is and stays a primitive.
pub fn placed_primitive(geometry: &Geometry, transform: &DAffine3) -> Option<(Geometry<'static>, DAffine3)> {
    let is_primitive =
        |it: &Geometry| !matches!(it, Geometry::TriangleMesh(_) | Geometry::Convex(_) | Geometry::Cloth(_));
    let pose = Trs::rigid_part(transform);
    let scaled =
        transform_geometry(Some(geometry).filter(|it| is_primitive(it))?, &(pose.inverse() * *transform).matrix3);
    scaled.filter(is_primitive).map(|scaled| (scaled, pose))
}

/// A capsule along Y, or a sphere if `half_height` is zero.
///
/// The vertices lie on the true surface and include its extremes along each axis, from which engines recover the size.
fn capsule(radius: f32, half_height: f32) -> Surface {
    // Each ring as (radius, height), from top to bottom.
    let mut rings = Vec::new();
    for ring in 1..=RINGS_IN_CAP {
        let latitude = FRAC_PI_2 * (RINGS_IN_CAP - ring) as f32 / RINGS_IN_CAP as f32;
        rings.push(Vec2::from_angle(latitude) * radius + Vec2::Y * half_height);
    }
    // The two halves of a sphere share the equator.
    let mirrored = if half_height == 0.0 { rings.len() - 1 } else { rings.len() };
    for ring in (0..mirrored).rev() {
        rings.push(rings[ring].with_y(-rings[ring].y));
    }
    revolved(&rings, radius + half_height)
}

/// A closed surface around Y, through `rings` of (radius, height) from top to bottom and a pole at each end.
fn revolved(rings: &[Vec2], pole_height: f32) -> Surface {
    let [top, bottom] = [0, 1];
    let mut positions = Vec::from([1.0, -1.0].map(|sign| Vec3::Y * sign * pole_height));
    for ring in rings {
        for slice in 0..SLICES {
            let direction = Vec2::from_angle(TAU * slice as f32 / SLICES as f32);
            positions.push(Vec3::new(direction.x * ring.x, ring.y, direction.y * ring.x));
        }
    }

    let vertex = |ring: u32, slice: u32| 2 + ring * SLICES + slice % SLICES;
    let last_ring = rings.len() as u32 - 1;
    let mut indices = Vec::new();
    for slice in 0..SLICES {
        let next = slice + 1;
        indices.extend([top, vertex(0, next), vertex(0, slice)]);
        indices.extend([bottom, vertex(last_ring, slice), vertex(last_ring, next)]);
        for ring in 0..last_ring {
            let [a, b, c, d] =
                [vertex(ring, slice), vertex(ring, next), vertex(ring + 1, next), vertex(ring + 1, slice)];
            indices.extend([a, b, c, a, c, d]);
        }
    }
    Surface::from_triangles(positions, indices)
}
