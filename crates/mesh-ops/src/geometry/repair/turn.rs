//! Reverses triangles, and the frames that faced as they did.

use mesh_core::Surface;
use mesh_geom::Pairs;

/// Normals that already point the new way stay, as where only the order of the corners was wrong.
pub fn turn(surface: &mut Surface, is_turned: &[bool]) {
    if !surface.normals.is_empty() {
        let (positions, vertices) = (&surface.position_indices, surface.corner_vertices());
        // One normal may serve several positions, and must be judged at each.
        let pairs = Pairs::number(positions, surface.positions.len(), vertices);
        let pair_of = pairs.indices.as_deref().unwrap_or(positions);
        let mut agreement = vec![0.0; pairs.seconds.len()];
        for (at, triangle) in surface.triangles().iter().enumerate().filter(|&(at, _)| is_turned[at]) {
            let [a, b, c] = triangle.map(|position| surface.positions[position as usize].as_dvec3());
            let facing = (b - a).cross(c - a).normalize_or_zero();
            for corner in 3 * at..3 * at + 3 {
                agreement[pair_of[corner] as usize] +=
                    facing.dot(surface.normals[vertices[corner] as usize].as_dvec3());
            }
        }
        let is_reversed =
            |(corner, &pair): (usize, &u32)| u32::from(is_turned[corner / 3] && agreement[pair as usize] > 0.0);
        let labels: Vec<u32> = pair_of.iter().enumerate().map(is_reversed).collect();
        let labels = surface.split_vertices(&labels);
        reverse_frames(surface, |vertex| labels[vertex] == 1);
    }
    for indices in std::iter::once(&mut surface.position_indices).chain(&mut surface.vertex_indices) {
        let triangles = indices.edit().chunks_exact_mut(3).zip(is_turned);
        triangles.filter(|(_, is_turned)| **is_turned).for_each(|(triangle, _)| triangle.swap(1, 2));
    }
}

/// Reverses every triangle and every normal.
pub fn flip(surface: &mut Surface) {
    if !surface.triangles().is_empty() {
        surface.drop_unused();
        surface.reverse_winding();
        reverse_frames(surface, |_| true);
    }
}

/// The UVs still run as they did, so the tangent stays and its sign keeps the bitangent.
fn reverse_frames(surface: &mut Surface, is_reversed: impl Fn(usize) -> bool + Sync) {
    for normals in surface.morphs.iter_mut().map(|morph| &mut morph.normals).chain([&mut surface.normals]) {
        normals.update(|vertex, normal| if is_reversed(vertex) { 0.0 - normal } else { normal });
    }
    surface.tangents.update(|vertex, tangent| if is_reversed(vertex) { tangent.with_w(-tangent.w) } else { tangent });
}
