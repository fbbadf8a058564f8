//! Meshes to test on.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use mesh_core::{Morph, Scene, Surface, Weights};

/// Applies `operation` to a scene of one surface, checks the scene, and returns the surface and the report.
pub fn apply<T>(surface: &Surface, operation: impl FnOnce(&mut Scene) -> T) -> (Surface, T) {
    let mut scene = Scene::from_surfaces([surface.clone()]);
    let report = operation(&mut scene);
    scene.validate().unwrap();
    (scene.meshes.remove(0).surfaces.remove(0), report)
}

/// A grid over the unit square of UVs, with V running down, facing the viewer.
pub fn grid(side: u32, place: impl Fn(Vec2) -> Vec3) -> Surface {
    let uvs: Vec<Vec2> =
        (0..=side).flat_map(|y| (0..=side).map(move |x| Vec2::new(x as f32, y as f32) / side as f32)).collect();
    let firsts = (0..side * side).map(|cell| cell / side * (side + 1) + cell % side);
    let indices = firsts.flat_map(|at| [at, at + side + 1, at + 1, at + 1, at + side + 1, at + side + 2]).collect();
    let surface = Surface::from_triangles(uvs.iter().map(|&uv| place(uv)).collect(), indices);
    Surface { uv_sets: vec![uvs.into()], ..surface }
}

pub fn plane(side: u32) -> Surface {
    grid(side, |uv| Vec3::new(uv.x, -uv.y, 0.0))
}

/// A unit sphere with a UV seam, and degenerate triangles at its poles.
pub fn sphere(side: u32) -> Surface {
    grid(side, |uv| {
        let ring = if uv.y.fract() == 0.0 { 0.0 } else { (uv.y * PI).sin() };
        Vec3::new(ring * (uv.x.fract() * TAU).sin(), (uv.y * PI).cos(), ring * (uv.x.fract() * TAU).cos())
    })
}

pub fn cube() -> Surface {
    let corners = (0..8).map(|it| Vec3::from([1, 2, 4].map(|bit| if it & bit == 0 { -1.0 } else { 1.0 }))).collect();
    let quads = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    Surface::from_triangles(corners, quads.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]).collect())
}

/// Triangles round one vertex.
pub fn fan(count: u32) -> Surface {
    let rim = (0..count).map(|step| Vec2::from_angle(step as f32 / count as f32 * TAU));
    let uvs: Vec<Vec2> = [Vec2::ZERO].into_iter().chain(rim).collect();
    let indices = (0..count).flat_map(|step| [0, 1 + step, 1 + (step + 1) % count]).collect();
    Surface {
        uv_sets: vec![uvs.clone().into()],
        ..Surface::from_triangles(uvs.iter().map(|uv| uv.extend(0.0)).collect(), indices)
    }
}

/// Gives a surface weights and a morph target that depend on its positions alone.
pub fn deformable(surface: Surface) -> Surface {
    let values = surface.positions.iter().flat_map(|it| [it.y.abs(), 1.0 - it.y.abs()]).collect();
    let weights = Weights { per_position: 2, bones: [0, 1].repeat(surface.positions.len()).into(), values };
    let morph = Morph { positions: surface.positions.map(|it| Vec3::X * it.y), ..Morph::default() };
    Surface { weights: Some(weights), morphs: vec![morph], ..surface }
}

/// Everything about each corner except its directions, as bits.
pub fn corners(surface: &Surface) -> Vec<Vec<u32>> {
    let corner = |(&position, &vertex): (&u32, &u32)| {
        let (position, vertex) = (position as usize, vertex as usize);
        let mut numbers = surface.positions[position].to_array().to_vec();
        numbers.extend(surface.uv_sets.iter().flat_map(|uvs| uvs[vertex].to_array()));
        numbers.extend(
            surface.weights.iter().flat_map(|it| it.of(position)).flat_map(|(joint, weight)| [joint.into(), weight]),
        );
        numbers.extend(surface.morphs.iter().flat_map(|morph| morph.positions[position].to_array()));
        numbers.into_iter().map(|number| (number + 0.0).to_bits()).collect()
    };
    surface.position_indices.iter().zip(surface.corner_vertices().iter()).map(corner).collect()
}

/// The position and the vertex of each corner.
pub fn each_corner(surface: &Surface) -> impl Iterator<Item = (Vec3, usize)> {
    surface
        .position_indices
        .iter()
        .zip(surface.corner_vertices().iter())
        .map(|(&at, &vertex)| (surface.positions[at as usize], vertex as usize))
}
