//! Measures how well surfaces suit a GPU: vertex cache misses, overdraw and overfetch.

use mesh_core::{Scene, Surface};
use mesh_geom::parallel::Jobs;

use super::overdraw;
use crate::Selection;

/// The number of vertices in the simulated cache.
const CACHE_SIZE: u32 = 16;

/// The largest vertex that meshoptimizer's fetch analyser takes, in bytes.
const MAX_VERTEX_SIZE: usize = 256;

/// How well some surfaces suit a GPU, by meshoptimizer's models. Lower is better in each.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Statistics {
    /// The ACMR: vertices shaded for each triangle, with a first-in first-out cache of 16. From about 0.5 to 3.
    pub cache_miss_ratio: f32,
    /// Pixels shaded for each one covered, seen along the axes: 1 or more.
    pub overdraw: f32,
    /// Bytes fetched for each byte of vertex data: 1 or more.
    pub overfetch: f32,
}

/// Measures the selected triangle surfaces as they would be drawn.
pub fn statistics(scene: &Scene, selection: &Selection) -> Statistics {
    let chosen =
        scene.surfaces().enumerate().filter(|&(number, it)| selection.contains(number) && !it.triangles().is_empty());
    let fractions: Vec<_> = chosen.par_map(|(_, surface)| fractions(surface)).collect();
    let ratio = |which: usize| {
        let [above, below] = [0, 1].map(|part| fractions.iter().map(|it| it[which][part]).sum::<f64>());
        if below > 0.0 { (above / below) as f32 } else { 0.0 }
    };
    Statistics { cache_miss_ratio: ratio(0), overdraw: ratio(1), overfetch: ratio(2) }
}

/// The numerator and the denominator of each figure.
fn fractions(surface: &Surface) -> [[f64; 2]; 3] {
    let mut surface = surface.clone();
    surface.make_single_index();
    let indices = &surface.position_indices;
    let count = surface.positions.len();
    let rows = [surface.position_rows(), surface.vertex_rows()].concat();
    let vertex_size = rows.iter().map(|rows| rows.size()).sum::<usize>().min(MAX_VERTEX_SIZE);
    let (pixels, (cache, fetch)) = rayon::join(
        || overdraw::pixels(&surface.positions, surface.triangles()),
        || {
            (
                meshopt::analyze_vertex_cache(indices, count, CACHE_SIZE, 0, 0),
                meshopt::analyze_vertex_fetch(indices, count, vertex_size),
            )
        },
    );
    let stored = (surface.used_positions().len() * vertex_size) as f64;
    [
        [cache.vertices_transformed.into(), surface.element_count() as f64],
        pixels.map(|count| count as f64),
        [f64::from(fetch.overfetch) * stored, stored],
    ]
}
