//! The read-only data that every step of the search shares.

use super::guides::Guides;
use super::solid::{SIZE, Solid};
use crate::distance_field::DistanceField;

/// An error up to this is rounding, and counts as an exact fit.
pub const EXACT: f32 = 2e-4 * SIZE;

/// The number of steps of the distance field along the bounding-box diagonal, at full detail.
const FIELD_STEPS: f32 = 160.0;

/// A mesh with this many triangles gets full detail. Fewer have coarser features, and get coarser grids.
const FULL_DETAIL_TRIANGLES: f32 = 150.0;
const MIN_DETAIL: f32 = 0.2;

/// The solid that is decomposed, with what is precomputed about it.
pub struct Model {
    pub solid: Solid,
    pub field: DistanceField,
    pub guides: Guides,
    /// For each voxel, the indices of those that it touches. Empty until the solid is voxelised.
    pub touching: Vec<Vec<u32>>,
    /// The resolution of the grids, as a fraction of the finest.
    pub detail: f32,
    /// The vertex limit of a finished hull.
    pub max_vertices: usize,
}

impl Model {
    pub fn new(solid: Solid, max_vertices: usize) -> Self {
        let detail = libm::cbrtf(solid.triangles.len() as f32 / FULL_DETAIL_TRIANGLES).clamp(MIN_DETAIL, 1.0);
        let step = SIZE / (FIELD_STEPS * detail);
        let (field, guides) = rayon::join(|| DistanceField::new(&solid, solid.extent, step), || Guides::new(&solid));
        Self { solid, field, guides, touching: Vec::new(), detail, max_vertices }
    }
}
