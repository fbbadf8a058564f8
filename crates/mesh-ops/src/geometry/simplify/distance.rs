//! Measures how far a simplified surface lies from the positions that it had.

use glam::Vec3;
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::dedup::look_up;
use mesh_geom::parallel::{Jobs, ranges};
use mesh_geom::{Buckets, GRAIN, NONE, distance_squared_to_triangle};

/// The most nearby triangles that are tried for a point. Beyond that, the BVH finds the right one sooner.
const MAX_GUESSES: usize = 12;

/// The distance from the `kept` triangles to the farthest position: a one-sided Hausdorff distance. `points` has, for
/// each vertex, the first vertex at the same position.
pub fn farthest(positions: &[Vec3], points: &[u32], original: &[[u32; 3]], kept: &[[u32; 3]]) -> f64 {
    if kept.is_empty() {
        return 0.0;
    }
    let corners = |triangle: usize| {
        let [a, b, c] = kept[triangle];
        [positions[a as usize], positions[b as usize], positions[c as usize]]
    };
    let ((around, neighbours), tree) = rayon::join(
        || {
            let around = Buckets::new(&look_up(points, kept.as_flattened()), points.len());
            let neighbours = kept_neighbours(points, original, &around);
            (around, neighbours)
        },
        || Bvh::build(kept.len(), 4, |triangle| Aabb::around(corners(triangle))),
    );
    let of_range = |vertices: std::ops::Range<usize>| {
        let mut farthest = 0.0;
        let mut last = 0;
        for vertex in vertices.filter(|&it| points[it] as usize == it && around.get(it).is_empty()) {
            let distance_squared = |triangle: usize| distance_squared_to_triangle(positions[vertex], corners(triangle));
            // Any triangle within the farthest so far settles it, so the likeliest are tried before the tree.
            let near = neighbours[vertex].into_iter().filter(|&it| it != NONE).flat_map(|it| around.get(it as usize));
            let mut guesses = [last].into_iter().chain(near.map(|&corner| corner as usize / 3)).take(MAX_GUESSES);
            last = guesses.find(|&triangle| distance_squared(triangle) <= farthest).unwrap_or_else(|| {
                let (triangle, found) = tree.nearest(positions[vertex], farthest, distance_squared);
                farthest = found.max(farthest);
                triangle
            });
        }
        farthest
    };
    ranges(points.len(), GRAIN).par_map(of_range).fold(0.0, f64::max).sqrt()
}

/// For each point, up to two that shared a triangle with it and are still used.
fn kept_neighbours(points: &[u32], original: &[[u32; 3]], around: &Buckets) -> Vec<[u32; 2]> {
    let mut neighbours = vec![[NONE; 2]; points.len()];
    for &[a, b, c] in original {
        let corners = [points[a as usize], points[b as usize], points[c as usize]];
        let Some(&kept) = corners.iter().find(|&&point| !around.get(point as usize).is_empty()) else { continue };
        for point in corners {
            let known = &mut neighbours[point as usize];
            known[usize::from(known[0] != NONE && known[0] != kept)] = kept;
        }
    }
    neighbours
}
