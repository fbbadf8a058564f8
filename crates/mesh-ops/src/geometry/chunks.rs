//! Hands a large list of triangles to meshoptimizer in pieces, so that it can work on all threads.

use glam::Vec3;
use mesh_geom::chunks::by_place;
use mesh_geom::dedup::look_up;
use mesh_geom::parallel::Jobs;

/// Large enough that the borders between pieces cost about one percent.
const TRIANGLES_PER_CHUNK: usize = 1 << 18;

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
    let buckets = by_place(positions, triangles, count);
    (0..count).par_map(|chunk| look_up(triangles, buckets.get(chunk))).filter(|chunk| !chunk.is_empty()).collect()
}

/// Positions as the `meshopt` crate takes them.
pub fn adapter(positions: &[Vec3]) -> meshopt::VertexDataAdapter<'_> {
    meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the stride divides the data")
}
