//! Traces the rims of holes: closed loops of edges that lack a triangle on one side.

use foldhash::HashMap;

use crate::faults::{Mesh, orient};
use crate::{Buckets, Edges, NONE};

/// The loops of sides that no opposite side matches. No loop visits a vertex twice, and each has an open edge.
///
/// A loop may also run along non-manifold edges, as where an open box stands on an edge of another.
pub fn trace(mesh: &Mesh, edges: &Edges) -> Vec<Vec<u32>> {
    let unmatched = unmatched_sides(mesh, edges);
    if unmatched.is_empty() {
        return Vec::new();
    }
    let ends = |side: u32| Edges::ends(&mesh.triangles, side);
    let leaving = Buckets::new(&Vec::from_iter(unmatched.iter().map(|&side| ends(side)[0])), mesh.vertices.len());
    let mut component_of = vec![0; mesh.triangles.len()];
    for (number, component) in orient::components(mesh, edges).iter().enumerate() {
        for &(triangle, _) in component {
            component_of[triangle as usize] = number;
        }
    }

    let mut is_taken = vec![false; unmatched.len()];
    let mut rims = Vec::new();
    for start in 0..unmatched.len() {
        let mut path: Vec<u32> = Vec::new();
        let mut place_of: HashMap<u32, usize> = HashMap::default();
        let mut next = Some(start).filter(|&start| !is_taken[start]);
        while let Some(taken) = next {
            is_taken[taken] = true;
            let side = unmatched[taken];
            let [from, to] = ends(side);
            place_of.insert(from, path.len());
            path.push(side);
            if let Some(&place) = place_of.get(&to) {
                let rim = path.split_off(place);
                for &side in &rim {
                    place_of.remove(&ends(side)[0]);
                }
                rims.push(rim);
            }
            let Some(&last) = path.last() else { break };
            // Where rims touch, a hole lies between two fans of one component.
            let in_same_fan = end_of_fan(mesh, edges, last);
            let rank = |&at: &usize| {
                (
                    component_of[unmatched[at] as usize / 3] != component_of[last as usize / 3],
                    unmatched[at] == in_same_fan,
                )
            };
            next = leaving.get(to as usize).iter().map(|&at| at as usize).filter(|&at| !is_taken[at]).min_by_key(rank);
        }
    }
    rims.retain(|rim| rim.len() >= 3 && rim.iter().any(|&side| edges.next(side) == side));
    rims
}

/// On each edge, the sides by which those that run one way outnumber the others. As many of them leave each vertex as
/// arrive at it, so they always form loops.
fn unmatched_sides(mesh: &Mesh, edges: &Edges) -> Vec<u32> {
    let mut unmatched = Vec::new();
    // The last side of a ring is the one that links to no higher side.
    let is_suspect = |side: u32| edges.next(side) <= side && edges.twin(side).is_none_or(|it| mesh.runs_with(side, it));
    for last in mesh.sides_where(is_suspect) {
        let (with, against): (Vec<u32>, Vec<u32>) = edges.ring(last).partition(|&side| mesh.runs_with(side, last));
        let matched = with.len().min(against.len());
        unmatched.extend(with[matched..].iter().chain(&against[matched..]));
    }
    unmatched
}

/// The side that leaves the end of `side` on the far border of the same fan of triangles.
fn end_of_fan(mesh: &Mesh, edges: &Edges, side: u32) -> u32 {
    let following = |side: u32| crate::fans::next_corner(side as usize) as u32;
    let mut leaving = following(side);
    while let Some(twin) = edges.twin(leaving) {
        if mesh.runs_with(leaving, twin) || twin == side {
            return NONE;
        }
        leaving = following(twin);
    }
    leaving
}
