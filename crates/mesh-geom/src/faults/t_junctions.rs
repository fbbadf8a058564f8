//! Removes T-junctions, by splitting an open edge where the end of another open edge lies on it. No vertex moves.

use glam::{DVec3, Vec3};

use super::{Junction, Mesh};
use crate::bvh::Bvh;
use crate::parallel::Jobs;
use crate::{Aabb, Edges};

/// The distance that counts as on an edge, as a fraction of the bounding-box diagonal: about the rounding of six
/// digits.
const NEARNESS: f64 = 2e-6;

/// On a sliver, that distance is limited to this fraction of its height. A point further off might lie beyond the far
/// corner, and the pieces would fold over.
const MAX_FRACTION_OF_HEIGHT: f64 = 0.25;

const SIDES_PER_JOB: usize = 256;

/// Splits the triangles of `mesh` at all T-junctions, and returns those.
pub fn split(mesh: &mut Mesh, edges: &Edges, weld: f64) -> Vec<Junction> {
    let open = mesh.open_sides(edges);
    let mut ends: Vec<u32> = open.iter().flat_map(|&side| Edges::ends(&mesh.triangles, side)).collect();
    ends.sort_unstable();
    ends.dedup();
    let at = |vertex: u32| mesh.vertices[vertex as usize];
    let tree = Bvh::build(ends.len(), 4, |end| Aabb::around([at(ends[end])]));
    let bounds = Aabb::of(&mesh.vertices);
    let rounding = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element() * f32::EPSILON);
    let nearness = weld.max(NEARNESS * bounds.diagonal()).max(2.0 * rounding);

    let on_side = |&side: &u32| {
        let [from, to] = mesh.ends(side).map(Vec3::as_dvec3);
        let nearness =
            nearness.min(MAX_FRACTION_OF_HEIGHT * mesh.cross(side as usize / 3).length() / from.distance(to));
        let mut found = Vec::new();
        tree.visit(
            |bounds| passes(from, to, bounds, nearness),
            |end| {
                let point = at(ends[end]).as_dvec3();
                let along = (point - from).dot(to - from) / from.distance_squared(to);
                let is_between = along > 0.0 && along < 1.0 && point.distance(from).min(point.distance(to)) > nearness;
                if is_between && from.lerp(to, along).distance(point) <= nearness {
                    found.push((along, ends[end]));
                }
            },
        );
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.dedup_by_key(|(along, _)| *along);
        (!found.is_empty()).then(|| (side, found.into_iter().map(|(_, vertex)| vertex).collect::<Vec<u32>>()))
    };
    let cuts: Vec<(u32, Vec<u32>)> = open.chunks(SIDES_PER_JOB).par_concat(|sides| sides.iter().filter_map(&on_side));
    let junctions = cuts.iter().flat_map(|(side, vertices)| {
        let triangle = mesh.sources[*side as usize / 3];
        let side = (side % 3) as u8;
        vertices.iter().map(move |&vertex| Junction { triangle, side, point: at(vertex) })
    });
    let junctions = junctions.collect();

    for cuts in cuts.chunk_by(|a, b| a.0 / 3 == b.0 / 3) {
        let triangle = cuts[0].0 as usize / 3;
        let mut points: [&[u32]; 3] = [&[]; 3];
        for (side, vertices) in cuts.iter() {
            points[*side as usize % 3] = vertices;
        }
        let mut pieces = Vec::new();
        split_triangle(mesh.triangles[triangle], points, &mut pieces);
        mesh.triangles[triangle] = pieces[0];
        mesh.triangles.extend(&pieces[1..]);
        mesh.sources.resize(mesh.triangles.len(), mesh.sources[triangle]);
    }
    junctions
}

/// Whether the segment passes within about `margin` of a box.
fn passes(from: DVec3, to: DVec3, bounds: &Aabb, margin: f64) -> bool {
    let (low, high) = (bounds.min.as_dvec3() - margin, bounds.max.as_dvec3() + margin);
    let (a, b) = ((low - from) / (to - from), (high - from) / (to - from));
    a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(1.0)
}

/// Appends to `pieces` the triangles into which a triangle falls when it is split at `points`, which lists those along
/// each side in order. It is halved at the middle point of the side that has most, until no side has any.
pub fn split_triangle<T: Copy>(corners: [T; 3], points: [&[T]; 3], pieces: &mut Vec<[T; 3]>) {
    let Some(side) = (0..3).filter(|&side| !points[side].is_empty()).max_by_key(|&side| points[side].len()) else {
        pieces.push(corners);
        return;
    };
    let [a, b, c] = [0, 1, 2].map(|step| corners[(side + step) % 3]);
    let [along, after, before] = [0, 1, 2].map(|step| points[(side + step) % 3]);
    let middle = along.len() / 2;
    split_triangle([a, along[middle], c], [&along[..middle], &[], before], pieces);
    split_triangle([along[middle], b, c], [&along[middle + 1..], after, &[]], pieces);
}
