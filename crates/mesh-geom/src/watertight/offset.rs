//! Moves triangles along their normals: to give a sheet a thickness, or to make shells that touch overlap.

use glam::DVec3;

use crate::dedup::look_up;
use crate::fans::{next_corner, previous_corner};
use crate::faults::Mesh;
use crate::{Edges, UnionFind};

/// Triangles whose normals have a lower cosine are thickened apart, as the two sides of a sheet are.
const SHARPEST: f64 = -0.7;

/// A corner moves at most this many times as far as a face.
const MAX_MITRE: f64 = 2.0;

/// For each vertex, the step that moves the faces around it about 1 forward.
fn steps(mesh: &Mesh) -> Vec<DVec3> {
    let corners = mesh.triangles.as_flattened();
    let at = |corner: usize| mesh.vertices[corners[corner] as usize].as_dvec3();
    let mut sums = vec![(DVec3::ZERO, 0.0); mesh.vertices.len()];
    for (corner, &vertex) in corners.iter().enumerate() {
        let [next, previous] = [next_corner(corner), previous_corner(corner)].map(|other| at(other) - at(corner));
        let cross = next.cross(previous);
        let angle = libm::atan2(cross.length(), next.dot(previous));
        sums[vertex as usize].0 += cross.normalize_or_zero() * angle;
        sums[vertex as usize].1 += angle;
    }
    sums.into_iter().map(|(sum, angle)| sum.normalize_or_zero() * (angle / sum.length()).min(MAX_MITRE)).collect()
}

/// The mesh with its faces moved forward by about `distance`.
pub fn inflate(mesh: &Mesh, distance: f64) -> Mesh {
    let mut inflated = mesh.clone();
    for (vertex, step) in inflated.vertices.iter_mut().zip(steps(mesh)) {
        *vertex = (vertex.as_dvec3() + step * distance).as_vec3();
    }
    inflated.merge_equal_vertices();
    inflated
}

/// The mesh with closed slabs around the triangles in `sheet`, which is sorted. A slab reaches `distance` to each
/// side.
pub fn thicken(mesh: &Mesh, sheet: &[u32], distance: f64) -> Mesh {
    let (middle, borders) = cut_out(mesh, sheet);
    let mut points: Vec<DVec3> = middle.vertices.iter().map(|vertex| vertex.as_dvec3()).collect();

    // Where the sheet meets other triangles or itself, the slabs reach past that, and the sheet stays inside them to keep
    // sealed what it seals. A sheet on its own keeps its outline.
    let edges = mesh.edges();
    let is_alone = sheet.len() == mesh.triangles.len() && borders.iter().all(|&side| edges.next(side) == side);
    let mut result = if is_alone { Mesh::default() } else { mesh.clone() };
    if !is_alone {
        let mut outward = vec![DVec3::ZERO; points.len()];
        for &side in &borders {
            let [from, to] = Edges::ends(&middle.triangles, side).map(|end| end as usize);
            let direction = (points[to] - points[from]).cross(middle.cross(side as usize / 3)).normalize_or_zero();
            outward[from] += direction;
            outward[to] += direction;
        }
        for (point, outward) in points.iter_mut().zip(outward) {
            *point += outward.normalize_or_zero() * distance / 2.0;
        }
    }

    let first = result.vertices.len() as u32;
    for (point, step) in points.iter().zip(steps(&middle)) {
        result.vertices.extend([point + step * distance, point - step * distance].map(DVec3::as_vec3));
    }
    let [front, back] = [0, 1].map(|side: u32| move |vertex: u32| first + 2 * vertex + side);
    for (&[a, b, c], &source) in middle.triangles.iter().zip(&middle.sources) {
        result.triangles.extend([[a, b, c].map(front), [a, c, b].map(back)]);
        result.sources.extend([source; 2]);
    }
    for side in borders {
        let [from, to] = Edges::ends(&middle.triangles, side);
        result.triangles.extend([[front(to), front(from), back(from)], [front(to), back(from), back(to)]]);
        result.sources.extend([middle.sources[side as usize / 3]; 2]);
    }
    result.merge_equal_vertices();
    result
}

/// The `sheet` as a mesh of its own, cut open at sharp and non-manifold edges, and the sides on its borders.
fn cut_out(mesh: &Mesh, sheet: &[u32]) -> (Mesh, Vec<u32>) {
    let mut part = mesh.clone();
    part.keep_triangles(sheet);
    let edges = part.edges();
    let normal = |side: u32| part.cross(side as usize / 3).normalize_or_zero();
    let mut fans = UnionFind::new(3 * sheet.len());
    let mut borders = Vec::new();
    for side in 0..3 * sheet.len() as u32 {
        match edges.twin(side).filter(|&twin| !part.runs_with(side, twin) && normal(side).dot(normal(twin)) > SHARPEST)
        {
            Some(twin) => _ = fans.join(side, next_corner(twin as usize) as u32),
            None => borders.push(side),
        }
    }
    let fans = fans.numbering();
    let vertices = look_up(&part.vertices, &look_up(part.triangles.as_flattened(), &fans.kept));
    (Mesh { sources: part.sources, ..Mesh::new(vertices, &fans.numbers) }, borders)
}
