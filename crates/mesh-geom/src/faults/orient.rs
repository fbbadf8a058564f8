//! Turns triangles. A *part* is what hangs together across edges that have exactly two.

use super::{Mesh, Winding};
use crate::dedup::look_up;
use crate::{Edges, UnionFind};

/// Its triangles, with whether each faces against the first.
pub type Part = Vec<(u32, bool)>;

/// Reverses the `chosen` ones of `triangles`.
pub fn reverse(triangles: &mut [[u32; 3]], chosen: &[u32]) {
    chosen.iter().for_each(|&triangle| triangles[triangle as usize].swap(1, 2));
}

/// In the order of their first triangles.
pub fn parts(mesh: &Mesh, edges: &Edges) -> Vec<Part> {
    let (mut seen, mut parts) = (vec![false; mesh.triangles.len()], Vec::new());
    for seed in 0..mesh.triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let (mut part, mut visited) = (vec![(seed as u32, false)], 0);
        while let Some(&(triangle, against)) = part.get(visited) {
            for (side, twin) in (3 * triangle..3 * triangle + 3).filter_map(|side| Some((side, edges.twin(side)?))) {
                if !std::mem::replace(&mut seen[twin as usize / 3], true) {
                    part.push((twin / 3, against != mesh.runs_with(side, twin)));
                }
            }
            visited += 1;
        }
        parts.push(part);
    }
    parts
}

/// Makes each part face the way that most of its triangles do, or in a tie most of its area. Returns the sources of
/// those that it turned.
pub(super) fn turn_strays(mesh: &mut Mesh, edges: &Edges) -> Vec<u32> {
    if mesh.sides_where(|side| edges.twin(side).is_some_and(|twin| mesh.runs_with(side, twin))).is_empty() {
        return Vec::new();
    }
    let (parts, mut faces_against) = (parts(mesh, edges), vec![false; mesh.triangles.len()]);
    parts.iter().flatten().for_each(|&(triangle, against)| faces_against[triangle as usize] = against);
    // A part like a Möbius strip clashes somewhere whatever is turned, and the clash must not just move on.
    let gains = |part: &Part| {
        let pairs = sides_of(part).filter_map(|side| Some((side, edges.twin(side)?)));
        let changing = pairs.filter(|&(a, b)| faces_against[a as usize / 3] != faces_against[b as usize / 3]);
        changing.map(|(side, twin)| if mesh.runs_with(side, twin) { 1 } else { -1 }).sum::<isize>() > 0
    };
    let strays = |part: Part| {
        let (against, with): (Vec<_>, Vec<_>) = part.into_iter().partition(|&(_, against)| against);
        let weight = |camp: &[(u32, bool)]| {
            (camp.len(), camp.iter().map(|&(it, _)| mesh.cross(it as usize).length()).sum::<f64>())
        };
        if weight(&against) > weight(&with) { with } else { against }
    };
    let strays: Vec<u32> = parts.into_iter().filter(gains).flat_map(strays).map(|(triangle, _)| triangle).collect();
    reverse(&mut mesh.triangles, &strays);
    look_up(&mesh.sources, &strays)
}

fn sides_of(part: &Part) -> impl Iterator<Item = u32> {
    part.iter().flat_map(|&(triangle, _)| 3 * triangle..3 * triangle + 3)
}

/// The parts that face outward, and those that face inward, by their volumes about their own centres. A flat part
/// has no inside, and is neither.
fn by_facing(mesh: &Mesh, parts: impl Iterator<Item = Part>) -> [Vec<Part>; 2] {
    let mut camps = [Vec::new(), Vec::new()];
    for part in parts {
        let corner = |triangle: u32| mesh.corners(triangle as usize)[0].as_dvec3();
        let center = part.iter().map(|&(triangle, _)| corner(triangle)).sum::<glam::DVec3>() / part.len() as f64;
        let volumes = part.iter().map(|&(it, _)| (corner(it) - center, mesh.cross(it as usize)));
        let (volume, scale) = volumes
            .fold((0.0, 0.0), |sum, (arm, cross)| (sum.0 + arm.dot(cross), sum.1 + arm.length() * cross.length()));
        if volume.abs() > 1e-5 * scale {
            camps[usize::from(volume < 0.0)].push(part);
        }
    }
    camps
}

pub fn triangles_of(parts: &[Part]) -> impl Iterator<Item = u32> {
    parts.iter().flatten().map(|&(triangle, _)| triangle)
}

/// Those of `parts` that lie inside `solids`, and the rest.
fn by_nesting(mesh: &Mesh, parts: Vec<Part>, solids: &[Part]) -> (Vec<Part>, Vec<Part>) {
    const PROBES: usize = 16;
    if parts.is_empty() {
        return Default::default();
    }
    let winding = Winding::new(&triangles_of(solids).map(|it| mesh.corners(it as usize)).collect::<Vec<_>>());
    parts.into_iter().partition(|part| {
        let probes = part.iter().step_by(part.len().div_ceil(PROBES));
        let mut centers = probes.map(|&(it, _)| mesh.corners(it as usize).map(|it| it.as_dvec3() / 3.0));
        centers.all(|[a, b, c]| winding.at(a + b + c).abs() > 0.75)
    })
}

/// The triangles of each part that faces inward, unless it is a cavity in one that faces outward.
pub fn facing_inward(mesh: &Mesh, edges: &Edges) -> Vec<u32> {
    let [outward, inward] = by_facing(mesh, parts(mesh, edges).into_iter());
    triangles_of(&by_nesting(mesh, inward, &outward).1).collect()
}

/// The triangles of the closed solids that are inside out, with those of their cavities.
pub fn inside_out(mesh: &Mesh, edges: &Edges) -> Vec<u32> {
    inside_out_parts(mesh, edges).iter().flat_map(|parts| triangles_of(parts)).collect()
}

/// The closed solids that are inside out, and their cavities.
pub fn inside_out_parts(mesh: &Mesh, edges: &Edges) -> [Vec<Part>; 2] {
    if !has_negative_volume(mesh, edges) {
        return Default::default();
    }
    let is_closed = |part: &Part| sides_of(part).all(|side| edges.twin(side).is_some());
    let [outward, inward] = by_facing(mesh, parts(mesh, edges).into_iter().filter(is_closed));
    let (_, solids) = by_nesting(mesh, inward, &outward);
    let cavities = if solids.is_empty() { Vec::new() } else { by_nesting(mesh, outward, &solids).0 };
    [solids, cavities]
}

/// Whether some closed part does. Unlike a walk over the parts, this reads the triangles in their order in memory.
pub fn has_negative_volume(mesh: &Mesh, edges: &Edges) -> bool {
    let (count, mut groups) = (mesh.triangles.len(), UnionFind::new(mesh.triangles.len()));
    for side in 0..3 * count as u32 {
        if let Some(twin) = edges.twin(side).filter(|&twin| twin < side) {
            groups.join(side / 3, twin / 3);
        }
    }
    let parts = groups.numbering();
    let (mut volumes, mut is_closed) = (vec![0.0; parts.kept.len()], vec![true; parts.kept.len()]);
    let corner = |triangle: u32| mesh.corners(triangle as usize)[0].as_dvec3();
    for (triangle, part) in (0..).zip(parts.numbers.iter().map(|&part| part as usize)) {
        volumes[part] += (corner(triangle) - corner(parts.kept[part])).dot(mesh.cross(triangle as usize));
        is_closed[part] &= (3 * triangle..3 * triangle + 3).all(|side| edges.twin(side).is_some());
    }
    volumes.into_iter().zip(is_closed).any(|(volume, is_closed)| is_closed && volume < 0.0)
}
