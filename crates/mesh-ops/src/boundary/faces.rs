//! Finds which tets share each face, in linear time.

use std::ops::Range;

use mesh_core::Buckets;
use mesh_core::parallel::{Jobs, ranges};
use rayon::prelude::*;

use super::face_order::is_odd;

const POINTS_IN_TASK: usize = 1 << 10;

/// Two tets on one face.
#[derive(Clone, Copy)]
pub struct Neighbours {
    pub tets: [u32; 2],
    /// Whether their corners are in the same sense: they are both inverted or neither, unless they overlap.
    pub are_alike: bool,
}

/// What was found at a range of points.
#[derive(Default)]
pub struct Matches {
    /// The faces of one tet only, each as the tet and the corner that the face leaves out.
    pub lone: Vec<(u32, u8)>,
    pub neighbours: Vec<Neighbours>,
    /// For each face of three or more tets, the first three.
    pub crowded: Vec<[u32; 3]>,
}

/// Each corner's point above its place in the tet, in ascending order.
fn sorted(tet: [u32; 4]) -> [u64; 4] {
    let mut corners = [0, 1, 2, 3].map(|corner| u64::from(tet[corner]) << 2 | corner as u64);
    for [a, b] in [[0, 1], [2, 3], [0, 2], [1, 3], [1, 2]] {
        (corners[a], corners[b]) = (corners[a].min(corners[b]), corners[a].max(corners[b]));
    }
    corners
}

/// Matches the faces of `tets`, none of which has a point twice.
///
/// A face is filed under its lowest point. That is the tet's lowest for three of them, and its second for the last.
pub fn match_faces(tets: &[[u32; 4]], point_count: usize) -> Vec<Matches> {
    let two_lowest = |&tet: &[u32; 4]| {
        let [first, second, ..] = sorted(tet);
        [(first >> 2) as u32, (second >> 2) as u32]
    };
    let filed = Buckets::new(tets.par_iter().map(two_lowest).collect::<Vec<_>>().as_flattened(), point_count);
    let match_range = |points: Range<usize>| {
        // Fetched in a loop of their own, so that the cache misses overlap.
        let near = Vec::from_iter(filed.span(points.clone()).iter().map(|&entry| tets[entry as usize / 2]));
        let mut matches = Matches { neighbours: Vec::with_capacity(near.len()), ..Matches::default() };
        let (mut near, mut faces) = (near.into_iter(), Vec::new());
        for point in points {
            for (&entry, tet) in filed.get(point).iter().zip(&mut near) {
                let (corners, is_odd) = (sorted(tet), is_odd(tet));
                let mut add = |[left_out, middle, high]: [usize; 3]| {
                    let points = corners[middle] >> 2 << 32 | corners[high] >> 2;
                    let (corner, side) = (corners[left_out] as u8 & 3, is_odd ^ (left_out % 2 == 1));
                    faces.push((points, entry / 2, corner, side));
                };
                if entry % 2 == 0 {
                    [[1, 2, 3], [2, 1, 3], [3, 1, 2]].into_iter().for_each(add);
                } else {
                    add([0, 2, 3]);
                }
            }
            faces.sort_by_key(|face| face.0);
            for sharing in faces.chunk_by(|a, b| a.0 == b.0) {
                match *sharing {
                    [(_, tet, corner, _)] => matches.lone.push((tet, corner)),
                    [a, b] => matches.neighbours.push(Neighbours { tets: [a.1, b.1], are_alike: a.3 != b.3 }),
                    _ => matches.crowded.push([0, 1, 2].map(|at| sharing[at].1)),
                }
            }
            faces.clear();
        }
        matches
    };
    ranges(point_count, POINTS_IN_TASK).par_map(match_range).collect()
}
