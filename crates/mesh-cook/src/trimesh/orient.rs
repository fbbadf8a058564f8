//! Turns triangles. A *part* is what hangs together across edges that have exactly two.

use mesh_core::{Edges, GRAIN};
use rayon::prelude::*;

use super::repair::Mesh;

fn runs_with(mesh: &Mesh, side: u32, twin: u32) -> bool {
    mesh.triangles.as_flattened()[side as usize] == mesh.triangles.as_flattened()[twin as usize]
}

/// Returns how many there were.
pub fn reverse(mesh: &mut Mesh, triangles: impl IntoIterator<Item = u32>) -> usize {
    triangles.into_iter().map(|triangle| mesh.triangles[triangle as usize].swap(1, 2)).count()
}

/// Each part, as its triangles with whether each faces against the first.
fn parts(mesh: &Mesh, edges: &Edges) -> Vec<Vec<(u32, bool)>> {
    let (mut seen, mut parts) = (vec![false; mesh.triangles.len()], Vec::new());
    for seed in 0..mesh.triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let (mut part, mut visited) = (vec![(seed as u32, false)], 0);
        while let Some(&(triangle, against)) = part.get(visited) {
            for (side, twin) in (3 * triangle..3 * triangle + 3).filter_map(|side| Some((side, edges.twin(side)?))) {
                if !std::mem::replace(&mut seen[twin as usize / 3], true) {
                    part.push((twin / 3, against != runs_with(mesh, side, twin)));
                }
            }
            visited += 1;
        }
        parts.push(part);
    }
    parts
}

/// Makes each part face the way that most of its triangles do, or in a tie most of its area.
pub fn turn_strays(mesh: &mut Mesh, edges: &Edges) -> usize {
    let sides = (0..3 * mesh.triangles.len() as u32).into_par_iter().with_min_len(GRAIN);
    if sides.filter(|&side| edges.twin(side).is_some_and(|twin| runs_with(mesh, side, twin))).count() == 0 {
        return 0;
    }
    let strays = |part: Vec<(u32, bool)>| {
        let (against, with): (Vec<_>, Vec<_>) = part.into_iter().partition(|&(_, against)| against);
        let weight = |camp: &[(u32, bool)]| {
            (camp.len(), camp.iter().map(|&(it, _)| mesh.cross(it as usize).length()).sum::<f64>())
        };
        if weight(&against) > weight(&with) { with } else { against }
    };
    let strays: Vec<u32> = parts(mesh, edges).into_iter().flat_map(strays).map(|(triangle, _)| triangle).collect();
    reverse(mesh, strays)
}

/// Turns each part whose volume, taken about its own centre, is negative.
pub fn turn_outward(mesh: &mut Mesh, edges: &Edges) -> usize {
    let is_inward = |part: &Vec<(u32, bool)>| {
        let corner = |triangle: u32| mesh.vertices[mesh.triangles[triangle as usize][0] as usize].as_dvec3();
        let center = part.iter().map(|&(triangle, _)| corner(triangle)).sum::<glam::DVec3>() / part.len() as f64;
        let volumes = part.iter().map(|&(it, _)| (corner(it) - center, mesh.cross(it as usize)));
        let (volume, scale) = volumes
            .fold((0.0, 0.0), |sum, (arm, cross)| (sum.0 + arm.dot(cross), sum.1 + arm.length() * cross.length()));
        // A flat part has no inside.
        volume < -1e-5 * scale
    };
    let inward: Vec<u32> =
        parts(mesh, edges).into_iter().filter(is_inward).flatten().map(|(triangle, _)| triangle).collect();
    reverse(mesh, inward)
}
