//! Finds the *active* edges of a collision mesh, by PhysX's rule: those that may make contacts. A flat or concave edge
//! must not, or a sliding box trips on it.

use glam::Vec3;
use rayon::prelude::*;

use crate::faults::Mesh;
use crate::parallel::Jobs;
use crate::{Edges, GRAIN};

/// The cosine of 0.1 radians: a convex fold below that angle counts as flat.
const FLAT: f32 = 0.995_004_2;

/// Below this cosine, a fold is so close to a half turn that it is a sharp blade, whichever way it seems to bend.
const FOLDED_BACK: f32 = -0.999;

/// How far a mesh is from being watertight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeCounts {
    /// The number of edges that have one triangle.
    pub open: usize,
    /// The number of edges that have more than two, not counting those inside a two-sided sheet.
    pub non_manifold: usize,
    /// Whether as many triangles run one way along each edge as the other.
    pub is_closed: bool,
}

/// For each triangle, a byte in which bit `k` is set if the edge from corner `k` to the next is active. Also counts
/// the faulty edges.
pub fn classify(mesh: &Mesh, edges: &Edges) -> (Vec<u8>, EdgeCounts) {
    let mut flags = vec![0; mesh.triangles.len()];
    let triangles = (0..mesh.triangles.len()).into_par_iter().with_min_len(GRAIN);
    let normals: Vec<Vec3> = triangles.map(|triangle| mesh.cross(triangle).normalize_or_zero().as_vec3()).collect();
    let no_faults = EdgeCounts { open: 0, non_manifold: 0, is_closed: true };
    let corners = mesh.triangles.as_flattened();
    let chunks = flags.chunks_mut(GRAIN).enumerate().par_map(|(chunk, flags)| {
        let mut counts = no_faults;
        for (triangle, flags) in (chunk * GRAIN..).zip(flags) {
            for side in 3 * triangle as u32..3 * triangle as u32 + 3 {
                let others = edges.ring(side).skip(1);
                let is_active = match edges.twin(side) {
                    Some(twin) => {
                        counts.is_closed &= corners[twin as usize] != corners[side as usize];
                        is_sharp(mesh, &normals, side.min(twin), side.max(twin), false)
                    }
                    None => {
                        // Each edge is counted once, at the last side of its ring.
                        if edges.next(side) <= side {
                            let balance: isize = others
                                .clone()
                                .map(|it| if corners[it as usize] == corners[side as usize] { 1 } else { -1 })
                                .sum();
                            counts.is_closed &= balance == -1;
                            counts.open += usize::from(edges.next(side) == side);
                            counts.non_manifold +=
                                usize::from(edges.next(side) != side && mesh.is_non_manifold(edges, side));
                        }
                        across_two_sided_sheet(mesh, side, others)
                            .is_none_or(|other| is_sharp(mesh, &normals, side, other, true))
                    }
                };
                *flags |= u8::from(is_active) << (side % 3);
            }
        }
        counts
    });
    let add = |a: EdgeCounts, b: EdgeCounts| EdgeCounts {
        open: a.open + b.open,
        non_manifold: a.non_manifold + b.non_manifold,
        is_closed: a.is_closed && b.is_closed,
    };
    let counts = chunks.fold(no_faults, add);
    (flags, counts)
}

/// In a two-sided sheet, where each triangle has its reverse, four triangles meet at an edge. Returns the side of the
/// neighbour that faces the same way, or `None` if the edge is not of that kind.
fn across_two_sided_sheet(mesh: &Mesh, side: u32, others: impl Iterator<Item = u32>) -> Option<u32> {
    let (back, across): (Vec<u32>, Vec<u32>) =
        others.take(4).partition(|&other| mesh.opposite(other) == mesh.opposite(side));
    let corners = mesh.triangles.as_flattened();
    let is_sheet = back.len() == 1 && across.len() == 2 && mesh.opposite(across[0]) == mesh.opposite(across[1]);
    across.into_iter().find(|&other| is_sheet && corners[other as usize] != corners[side as usize])
}

/// Whether the fold between two sides of an edge is convex and not flat. `either_way` is for a two-sided sheet, which
/// is convex from one side whichever way it folds.
#[inline]
fn is_sharp(mesh: &Mesh, normals: &[Vec3], side: u32, other: u32, either_way: bool) -> bool {
    let normal = normals[side as usize / 3];
    let cosine = normal.dot(normals[other as usize / 3]);
    let at = |vertex: u32| mesh.vertices[vertex as usize];
    let is_convex = || normal.dot(at(mesh.opposite(other)) - at(mesh.triangles.as_flattened()[side as usize])) < 0.0;
    cosine < FLAT && (either_way | is_convex() | (cosine < FOLDED_BACK))
}
