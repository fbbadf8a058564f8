//! Edge adjacency of a triangle mesh, which may be open or non-manifold.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Buckets, GRAIN};

/// Which triangles meet at each edge, matched by index.
///
/// A *side* is a half-edge: side `3t + k` runs from corner `k` of triangle `t` to its next corner. The sides on one
/// edge are linked in a ring, in ascending order, whichever way they run.
pub struct Edges {
    next: Vec<u32>,
}

impl Edges {
    /// Matches the sides of `triangles`, whose indices are below `point_count`.
    pub fn new(triangles: &[[u32; 3]], point_count: usize) -> Self {
        let lows: Vec<[u32; 3]> =
            triangles.par_iter().with_min_len(GRAIN).map(|&[a, b, c]| [a.min(b), b.min(c), c.min(a)]).collect();
        let by_low_end = Buckets::new(lows.as_flattened(), point_count);
        let next: Vec<AtomicU32> = lows.into_flattened().into_iter().map(AtomicU32::new).collect();
        // Sorting the sides at a point by their high end, then by their index, puts each ring together.
        (0..point_count).into_par_iter().with_min_len(GRAIN).for_each_init(Vec::new, |sides, point| {
            sides.clear();
            sides.extend(by_low_end.get(point).iter().map(|&side| {
                let [from, to] = Self::ends(triangles, side);
                u64::from(from.max(to)) << 32 | u64::from(side)
            }));
            sides.sort_unstable();
            for ring in sides.chunk_by(|a, b| a >> 32 == b >> 32) {
                let mut previous = ring[ring.len() - 1];
                for &side in ring {
                    next[previous as u32 as usize].store(side as u32, Relaxed);
                    previous = side;
                }
            }
        });
        Self { next: next.into_iter().map(AtomicU32::into_inner).collect() }
    }

    /// The points that `side` runs from and to.
    #[inline]
    pub fn ends(triangles: &[[u32; 3]], side: u32) -> [u32; 2] {
        let triangle = &triangles[side as usize / 3];
        let corner = side as usize % 3;
        [triangle[corner], triangle[(corner + 1) % 3]]
    }

    /// The next side on the same edge: `side` itself on a boundary.
    #[inline]
    pub fn next(&self, side: u32) -> u32 {
        self.next[side as usize]
    }

    /// All the sides on the edge of `side`, starting with `side`.
    #[inline]
    pub fn ring(&self, side: u32) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(Some(side), move |&it| Some(self.next(it)).filter(|&next| next != side))
    }

    /// The other side on the edge of `side`, if exactly two triangles share it.
    #[inline]
    pub fn twin(&self, side: u32) -> Option<u32> {
        let other = self.next(side);
        (other != side && self.next(other) == side).then_some(other)
    }
}
