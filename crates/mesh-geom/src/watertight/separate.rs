//! Makes a closed surface manifold, by parting it where it touches itself along an edge or at a point.

use foldhash::HashMap;
use glam::DVec3;

use super::outer::Boundary;
use crate::fans::{next_corner, previous_corner};
use crate::faults::{Mesh, split_triangle};
use crate::{Edges, UnionFind};

/// Gives each fan of triangles a vertex of its own, and moves those that were one up to `gap` apart. The vertices are
/// rounded to 32 bits, so the result may intersect itself. `None` if the surface is not closed.
pub fn separate(boundary: &Boundary, gap: f64) -> Option<Mesh> {
    let twins = pair_sides(boundary)?;
    let corners = boundary.triangles.as_flattened();
    let mut fans = UnionFind::new(corners.len());
    for (side, &twin) in twins.iter().enumerate() {
        fans.join(side as u32, next_corner(twin as usize) as u32);
    }
    let fans = fans.numbering();
    let mut points: Vec<DVec3> =
        fans.kept.iter().map(|&corner| boundary.points[corners[corner as usize] as usize]).collect();
    let mut fan_counts = vec![0; boundary.points.len()];
    for &corner in &fans.kept {
        fan_counts[corners[corner as usize] as usize] += 1;
    }
    let mut must_move: Vec<bool> =
        fans.kept.iter().map(|&corner| fan_counts[corners[corner as usize] as usize] > 1).collect();

    // Two edges that still have the same ends each get a vertex in the middle.
    let ends = |side: usize| [fans.numbers[side], fans.numbers[next_corner(side)]];
    let mut uses: HashMap<[u32; 2], u32> = HashMap::default();
    for side in 0..corners.len() {
        *uses.entry(ends(side)).or_default() += 1;
    }
    let mut middles: Vec<Option<u32>> = vec![None; corners.len()];
    for side in (0..corners.len()).filter(|&side| side < twins[side] as usize && uses[&ends(side)] > 1) {
        let [from, to] = ends(side).map(|end| points[end as usize]);
        middles[side] = Some(points.len() as u32);
        middles[twins[side] as usize] = middles[side];
        points.push((from + to) / 2.0);
        must_move.push(true);
    }
    let mut mesh = Mesh::default();
    for (triangle, &source) in boundary.sources.iter().enumerate() {
        let sides = [0, 1, 2].map(|side| 3 * triangle + side);
        split_triangle(sides.map(|it| fans.numbers[it]), sides.map(|it| middles[it].as_slice()), &mut mesh.triangles);
        mesh.sources.resize(mesh.triangles.len(), source);
    }

    // A tip retreats towards its own triangles, which is away from whatever it touches.
    let mut retreats = vec![DVec3::ZERO; points.len()];
    let mut angles = vec![0.0; points.len()];
    let corners = mesh.triangles.as_flattened();
    for (corner, &vertex) in corners.iter().enumerate().filter(|&(_, &vertex)| must_move[vertex as usize]) {
        let towards = |other: usize| (points[corners[other] as usize] - points[vertex as usize]).normalize_or_zero();
        let [next, previous] = [towards(next_corner(corner)), towards(previous_corner(corner))];
        let chord = next.distance(previous);
        retreats[vertex as usize] += (next + previous).normalize_or_zero() * chord;
        angles[vertex as usize] += chord;
    }
    let moved = |(at, point): (usize, &DVec3)| {
        /// A vertex whose triangles lean less than this to one side is in a flat face, and stays.
        const LEAST_LEAN: f64 = 1e-3;
        let is_tip = retreats[at].length() > LEAST_LEAN * angles[at];
        if is_tip { point + retreats[at].normalize() * gap } else { *point }.as_vec3()
    };
    mesh.vertices = points.iter().enumerate().map(moved).collect();
    Some(mesh)
}

/// The twin of each side. Where more than two triangles meet at an edge, it is the one across the material.
fn pair_sides(boundary: &Boundary) -> Option<Vec<u32>> {
    let triangles = &boundary.triangles;
    let edges = Edges::new(triangles, boundary.points.len());
    let point = |corner: usize| boundary.points[triangles.as_flattened()[corner] as usize];
    let mut twins = vec![0; 3 * triangles.len()];
    let mut ring: Vec<(f64, u32)> = Vec::new();
    for last in (0..twins.len() as u32).filter(|&side| edges.next(side) <= side) {
        let runs_with_last = |side: u32| Edges::ends(triangles, side) == Edges::ends(triangles, last);
        ring.clear();
        ring.extend(edges.ring(last).map(|side| (0.0, side)));
        if ring.len() > 2 {
            let origin = point(last as usize);
            let (across, up) =
                (point(next_corner(last as usize)) - origin).normalize_or(DVec3::Z).any_orthonormal_pair();
            for (angle, side) in &mut ring {
                let wing = point(previous_corner(*side as usize)) - origin;
                *angle = libm::atan2(wing.dot(up), wing.dot(across));
            }
            ring.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        // Turning about the edge, the material starts behind a triangle that runs against it.
        while !ring.is_empty() {
            let count = ring.len();
            let at = (0..count).find(|&at| !runs_with_last(ring[at].1) && runs_with_last(ring[(at + 1) % count].1))?;
            let [first, second] = [ring[at].1, ring[(at + 1) % count].1];
            twins[first as usize] = second;
            twins[second as usize] = first;
            ring.retain(|&(_, side)| side != first && side != second);
        }
    }
    Some(twins)
}
