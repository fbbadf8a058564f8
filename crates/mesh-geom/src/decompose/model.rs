//! The read-only data that every step of the search shares.

use glam::Vec3;

use super::guides::Guides;
use super::passages::{KEPT_FREE, Passage};
use super::solid::{SIZE, Solid};
use crate::Aabb;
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
    /// The ways through the solid that are to stay open.
    pub passages: Vec<Passage>,
    /// The least error of a hull that closes one of them. It is above the tolerance.
    pub closing_error: f32,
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
        Self {
            solid,
            field,
            guides,
            touching: Vec::new(),
            passages: Vec::new(),
            closing_error: 0.0,
            detail,
            max_vertices,
        }
    }

    /// What a hull's error counts as at least for the passages that it closes; 0 if it closes none.
    pub fn passage_error(&self, vertices: &[Vec3], faces: impl Iterator<Item = [Vec3; 3]> + Clone) -> f32 {
        /// What each passage that is fully closed adds, so that closing fewer, or less of one, is a gain.
        const PER_PASSAGE: f64 = 0.2;
        if self.passages.is_empty() {
            return 0.0;
        }
        let bounds = Aabb::around(vertices.iter().copied());
        let met = self.passages.iter().filter(|passage| passage.may_meet(&bounds));
        let closed: f64 = met.map(|passage| (1.0 - passage.free_share(faces.clone()) / KEPT_FREE).max(0.0)).sum();
        if closed > 0.0 { self.closing_error * (1.0 + PER_PASSAGE * closed.sqrt()) as f32 } else { 0.0 }
    }
}
