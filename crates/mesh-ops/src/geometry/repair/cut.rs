//! Drops and splits a surface's triangles. Pieces take the place of their triangle, so the order of drawing stays.

use glam::Vec3;
use mesh_core::Surface;
use mesh_geom::faults;

use super::blend::{self, Blend};
use super::polygons;

/// A corner's position index and vertex index.
pub type Corner = [u32; 2];

/// A new triangle, with the index of the old one that it was or was cut from.
#[derive(Clone, Copy)]
pub struct Piece {
    pub source: u32,
    pub corners: [Corner; 3],
}

/// Removes the `dropped` triangles and splits others at `cuts`. Each cut is a triangle, one of its sides and a point on
/// that, sorted by triangle and side. Returns the old index of each new triangle.
pub fn rebuild(surface: &mut Surface, dropped: &[u32], cuts: &[(u32, u8, Vec3)]) -> Vec<u32> {
    let positions = surface.position_indices.clone();
    let vertices = surface.corner_vertices().clone();
    let corners_of =
        |triangle: u32| [0, 1, 2].map(|at| 3 * triangle as usize + at).map(|at| [positions[at], vertices[at]]);
    let mut is_edited = vec![false; surface.element_count()];
    for &triangle in dropped.iter() {
        is_edited[triangle as usize] = true;
    }
    let added = add_corners(surface, cuts, corners_of);

    let mut pieces = Vec::with_capacity(is_edited.len() + cuts.len());
    let mut parts = Vec::new();
    let mut next = 0;
    for (source, is_edited) in (0..).zip(&mut is_edited) {
        let points = [0, 1, 2].map(|side| {
            let start = next;
            next += cuts[start..].iter().take_while(|cut| (cut.0, cut.1) == (source, side)).count();
            &added[start..next]
        });
        if !*is_edited {
            faults::split_triangle(corners_of(source), points, &mut parts);
            *is_edited = parts.len() > 1;
            pieces.extend(parts.drain(..).map(|corners| Piece { source, corners }));
        }
    }
    let runs = polygons::regroup(surface, &is_edited, &mut pieces);
    let sources: Vec<u32> = pieces.iter().map(|piece| piece.source).collect();
    let list = |list: usize| pieces.iter().flat_map(|piece| piece.corners.map(|corner| corner[list])).collect();
    surface.gather_elements(&sources);
    surface.position_indices = list(0);
    surface.polygons = runs.into();
    surface.vertex_indices = (!surface.vertex_rows().is_empty()).then(|| list(1));
    sources
}

/// Adds a vertex and a position for each cut. An existing position at that point is used instead, if it deforms alike.
fn add_corners(
    surface: &mut Surface,
    cuts: &[(u32, u8, Vec3)],
    corners_of: impl Fn(u32) -> [Corner; 3],
) -> Vec<Corner> {
    if cuts.is_empty() {
        return Vec::new();
    }
    let vertex_count = surface.vertex_count();
    let blends = |&(triangle, side, point): &(u32, u8, Vec3)| {
        let [from, to] = [side, (side + 1) % 3].map(|at| corners_of(triangle)[usize::from(at)].map(|row| row as usize));
        let [start, end] = [from[0], to[0]].map(|position| surface.positions[position].as_dvec3());
        let along = ((point.as_dvec3() - start).dot(end - start) / start.distance_squared(end)) as f32;
        let blend = |list: usize| Blend { from: from[list], towards: vec![(to[list], along)] };
        (blend(0), blend(1))
    };
    let (of_positions, of_vertices): (Vec<Blend>, Vec<Blend>) = cuts.iter().map(blends).unzip();
    blend::add_vertices(surface, &of_vertices);
    let positions = blend::add_positions_at(surface, &of_positions, &Vec::from_iter(cuts.iter().map(|cut| cut.2)));
    positions.into_iter().zip(vertex_count as u32..).map(|(position, vertex)| [position, vertex]).collect()
}
