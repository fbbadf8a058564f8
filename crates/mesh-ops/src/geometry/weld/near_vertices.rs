//! Merges the vertices at one position whose directions and UVs nearly agree. As with positions, each goes to a
//! leader that stays as it is.

use glam::{Vec3, Vec4};
use mesh_core::{Stream, Surface};
use mesh_geom::dedup::first_equal_rows;
use mesh_geom::fans;

use super::Options;

/// A vertex is compared with this many of the latest leaders, so that the hub of a fan is not quadratic.
const MAX_LEADERS: usize = 64;

pub fn merge(surface: &mut Surface, options: &Options) {
    let rest =
        Surface { normals: Stream::default(), tangents: Stream::default(), uv_sets: Vec::new(), ..surface.clone() };
    let classes = first_equal_rows(surface.vertex_count(), &rest.vertex_rows());
    // The angle as a chord, which unlike a cosine is still precise when it is small; plus a little for rounding.
    let longest_chord = 2.0 * libm::sin(options.normal_angle.to_radians() / 2.0) as f32 * (1.0 + 1e-6);
    let aligned = |a: Vec3, b: Vec3| a == b || a.normalize_or_zero().distance(b.normalize_or_zero()) < longest_chord;
    let agree = |a: usize, b: usize| {
        let same_frame = |a: Vec4, b: Vec4| a.w == b.w && aligned(a.truncate(), b.truncate());
        let mut uv_sets = surface.uv_sets.iter().filter(|uvs| !uvs.is_empty());
        classes[a] == classes[b]
            && (surface.normals.is_empty() || aligned(surface.normals[a], surface.normals[b]))
            && (surface.tangents.is_empty() || same_frame(surface.tangents[a], surface.tangents[b]))
            && uv_sets.all(|uvs| uvs[a].as_dvec2().distance(uvs[b].as_dvec2()) <= options.uv_tolerance)
    };

    let vertices = surface.corner_vertices();
    let fans = fans::build(&surface.position_indices, surface.positions.len(), |star, (): &mut (), output| {
        let start = output.values.len();
        for &corner in &star.corners {
            let vertex = vertices[corner as usize];
            let mut leaders = output.values.len().saturating_sub(MAX_LEADERS).max(start)..output.values.len();
            let leader =
                leaders.find(|&at| output.values[at] == vertex || agree(output.values[at] as usize, vertex as usize));
            output.assign(corner, leader.unwrap_or(output.values.len()));
            if leader.is_none() {
                output.values.push(vertex);
            }
        }
    });
    surface.vertex_indices = Some(mesh_geom::dedup::look_up(&fans.values, &fans.labels).into());
}
