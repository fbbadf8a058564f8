//! Finds the solids whose every face is there twice, once for each side, as some exporters write them.

use crate::faults::Mesh;
use crate::{Edges, UnionFind};

/// A surface is closed if its open edges are no longer than this many times the root of its area.
const MAX_RIM: f64 = 0.25;

/// What is known of the triangles that form one side of a surface.
#[derive(Clone, Copy, Default)]
struct Face {
    volume: f64,
    area: f64,
    rim: f64,
    is_two_sided: bool,
}

/// `mesh` without the inner side of each closed surface that has two; `None` if there is no such surface.
pub fn without_inner_sides(mesh: &Mesh, edges: &Edges) -> Option<Mesh> {
    let is_doubled =
        |side: u32| edges.twin(side).is_none() && edges.next(side) != side && !mesh.is_non_manifold(edges, side);
    if mesh.sides_where(is_doubled).is_empty() {
        return None;
    }
    // Across an edge, a side of the surface goes on in the triangle that runs the other way and is not its back.
    let onward = |side: u32| {
        edges.ring(side).take(4).find(|&other| !mesh.runs_with(side, other) && !mesh.are_back_to_back(side, other))
    };
    let sides = 0..3 * mesh.triangles.len() as u32;
    let mut connected = UnionFind::new(mesh.triangles.len());
    for side in sides.clone().filter(|&side| !mesh.is_non_manifold(edges, side)) {
        connected.join(side / 3, onward(side).unwrap_or(side) / 3);
    }
    let numbering = connected.numbering();
    let mut faces = vec![Face::default(); numbering.kept.len()];
    for side in sides {
        let triangle = side as usize / 3;
        let number = numbering.numbers[triangle] as usize;
        let face = &mut faces[number];
        let [from, to] = mesh.ends(side).map(|end| end.as_dvec3());
        face.volume += (from - mesh.corners(numbering.kept[number] as usize)[0].as_dvec3()).dot(mesh.cross(triangle));
        face.area += mesh.cross(triangle).length() / 6.0;
        face.is_two_sided |= is_doubled(side);
        if mesh.is_non_manifold(edges, side) || onward(side).is_none() {
            face.rim += from.distance(to);
        }
    }
    let is_inner = |face: &Face| face.is_two_sided && face.volume < 0.0 && face.rim <= MAX_RIM * face.area.sqrt();
    let kept = mesh.triangles.iter().zip(&numbering.numbers).filter(|&(_, &face)| !is_inner(&faces[face as usize]));
    let indices = Vec::from_iter(kept.flat_map(|(corners, _)| *corners));
    faces.iter().any(is_inner).then(|| Mesh::new(mesh.vertices.clone(), &indices))
}
