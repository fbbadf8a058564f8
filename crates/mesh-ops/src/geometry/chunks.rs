//! Cuts a large list of triangles into compact pieces that can be worked on in parallel. The pieces depend on the
//! geometry alone, never on the thread count.

use glam::Vec3;
use mesh_geom::dedup::look_up;
use mesh_geom::parallel::Jobs;
use mesh_geom::{Aabb, Buckets, GRAIN};
use rayon::prelude::*;

/// Large enough that the borders between pieces cost about one percent.
const TRIANGLES_PER_CHUNK: usize = 1 << 18;

/// Space is divided into a grid of `1 << BITS` cells along each axis.
const BITS: u32 = 6;

/// Whether cutting the list into runs of `length` would share fewer than one vertex for every hundred triangles.
fn is_coherent(triangles: &[[u32; 3]], length: usize, vertex_count: usize) -> bool {
    let mut last_run = vec![0u32; vertex_count];
    let mut shared = 0;
    for (run, triangles) in (1..).zip(triangles.chunks(length)) {
        for &vertex in triangles.as_flattened() {
            let before = std::mem::replace(&mut last_run[vertex as usize], run);
            shared += usize::from((before != 0) & (before != run));
        }
    }
    shared < triangles.len() / 100
}

/// Pieces of about [`TRIANGLES_PER_CHUNK`] triangles in their old order: runs of the list where it is coherent, and
/// else runs of cells in Morton order.
pub fn split(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec<[u32; 3]>> {
    let count = triangles.len().div_ceil(TRIANGLES_PER_CHUNK);
    if count < 2 {
        return vec![triangles.to_vec()];
    }
    // On a grid, cells cost 8% more cache misses than runs, since the ordering then starts from a ragged edge.
    let length = triangles.len().div_ceil(count);
    if is_coherent(triangles, length, positions.len()) {
        return triangles.chunks(length).par_map(<[_]>::to_vec).collect();
    }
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
    let buckets = Buckets::new(&look_up(&chunk_of_cell, &cells), count);
    (0..count).par_map(|chunk| look_up(triangles, buckets.get(chunk))).filter(|chunk| !chunk.is_empty()).collect()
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

/// Positions as the `meshopt` crate takes them.
pub fn adapter(positions: &[Vec3]) -> meshopt::VertexDataAdapter<'_> {
    meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the stride divides the data")
}
