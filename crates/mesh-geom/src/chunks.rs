//! Cuts a large list of triangles into compact pieces that can be worked on in parallel. The pieces depend on the
//! geometry alone, never on the thread count.

use glam::Vec3;
use rayon::prelude::*;

use crate::dedup::look_up;
use crate::{Aabb, Buckets, GRAIN};

/// Space is divided into a grid of `1 << BITS` cells along each axis.
const BITS: u32 = 6;

/// The indices of the triangles in each of `count` pieces of about equal size, some of which may be empty. A piece is a
/// run of a grid's cells in Morton order.
pub fn by_place(positions: &[Vec3], triangles: &[[u32; 3]], count: usize) -> Buckets {
    let bounds = Aabb::of(positions);
    let scale = (1 << BITS) as f32 / (bounds.max - bounds.min).max_element();
    // A Morton code interleaves the bits of the three coordinates, so each is spread out to every third bit.
    let spread: [u32; 1 << BITS] =
        std::array::from_fn(|it| (0..BITS).map(|bit| (it as u32 >> bit & 1) << (3 * bit)).sum());
    let cell = |triangle: &[u32; 3]| {
        let at = ((positions[triangle[0] as usize] - bounds.min) * scale).to_array();
        let [x, y, z] = at.map(|it| spread[(it as usize).min(spread.len() - 1)]);
        x | y << 1 | z << 2
    };
    let cells: Vec<u32> = triangles.par_iter().with_min_len(GRAIN).map(cell).collect();
    let mut chunk_of_cell = vec![0u32; 1 << (3 * BITS)];
    for &cell in cells.iter() {
        chunk_of_cell[cell as usize] += 1;
    }
    // Replaces each cell's count by its piece.
    let mut before = 0;
    for entry in &mut chunk_of_cell {
        before += std::mem::replace(entry, (before * count / triangles.len()).min(count - 1) as u32) as usize;
    }
    Buckets::new(&look_up(&chunk_of_cell, &cells), count)
}

/// Renumbers the vertex indices of a piece from 0, and returns the old index of each new one. A vertex gets a further
/// index each time that it has been used `max_uses` times.
pub fn localize(corners: &mut [u32], vertex_count: usize, max_uses: u32) -> Vec<u32> {
    // A table of all the vertices is faster, but one for each of many pieces would be quadratic.
    let mut table = vec![[0u32; 2]; if vertex_count < 8 * corners.len() { vertex_count } else { 0 }];
    let mut map = foldhash::HashMap::<u32, [u32; 2]>::default();
    let mut originals = Vec::with_capacity(corners.len() / 4);
    for corner in corners {
        let [number, uses_left] = table.get_mut(*corner as usize).unwrap_or_else(|| map.entry(*corner).or_default());
        if *uses_left == 0 {
            *number = originals.len() as u32;
            *uses_left = max_uses;
            originals.push(*corner);
        }
        *corner = *number;
        *uses_left -= 1;
    }
    originals
}
