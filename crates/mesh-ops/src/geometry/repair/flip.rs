//! Flips triangles, with their normals and tangents.

use mesh_core::Surface;
use mesh_geom::Pairs;

/// Flips the triangles that are marked. Normals that already point the new way stay, as where only the winding was
/// wrong.
pub fn triangles(surface: &mut Surface, is_flipped: &[bool]) {
    if !surface.normals.is_empty() {
        let positions = &surface.position_indices;
        let vertices = surface.corner_vertices();
        // One normal may serve several positions, and must be judged at each.
        let pairs = Pairs::number(positions, surface.positions.len(), vertices);
        let pair_of = pairs.indices.as_deref().unwrap_or(positions);
        let mut agreement = vec![0.0; pairs.seconds.len()];
        for (at, triangle) in surface.triangles().iter().enumerate().filter(|&(at, _)| is_flipped[at]) {
            let [a, b, c] = triangle.map(|position| surface.positions[position as usize].as_dvec3());
            let facing = (b - a).cross(c - a).normalize_or_zero();
            for corner in 3 * at..3 * at + 3 {
                agreement[pair_of[corner] as usize] +=
                    facing.dot(surface.normals[vertices[corner] as usize].as_dvec3());
            }
        }
        let is_reversed =
            |(corner, &pair): (usize, &u32)| u32::from(is_flipped[corner / 3] && agreement[pair as usize] > 0.0);
        let labels: Vec<u32> = pair_of.iter().enumerate().map(is_reversed).collect();
        let labels = surface.split_vertices(&labels);
        reverse_frames(surface, |vertex| labels[vertex] == 1);
    }
    for indices in std::iter::once(&mut surface.position_indices).chain(&mut surface.vertex_indices) {
        let triangles = indices.edit().chunks_exact_mut(3).zip(is_flipped);
        for (triangle, _) in triangles.filter(|(_, is_flipped)| **is_flipped) {
            triangle.swap(1, 2);
        }
    }
}

/// Reverses every triangle and every normal.
pub fn all(surface: &mut Surface) {
    if !surface.triangles().is_empty() {
        surface.drop_unused();
        surface.reverse_winding();
        reverse_frames(surface, |_| true);
    }
}

/// Negates normals. The UVs still run as they did, so a tangent stays, and negating its sign keeps the bitangent.
pub fn reverse_frames(surface: &mut Surface, is_reversed: impl Fn(usize) -> bool + Sync) {
    for normals in surface.morphs.iter_mut().map(|morph| &mut morph.normals).chain([&mut surface.normals]) {
        // Subtracting from zero, unlike negating, makes no -0.
        normals.update(|vertex, normal| if is_reversed(vertex) { 0.0 - normal } else { normal });
    }
    surface.tangents.update(|vertex, tangent| if is_reversed(vertex) { tangent.with_w(-tangent.w) } else { tangent });
}
