//! The read-only data that every step of the search shares.

use std::sync::Arc;

use glam::Vec3;

use super::gaps;
use super::guides::Guides;
use super::passages::{self, AIMED_FREE, KEPT_FREE, Passage};
use super::rough_hull::RoughHull;
use super::solid::{SIZE, Solid};
use crate::Aabb;
use crate::distance_field::DistanceField;

/// An error up to this is rounding, and counts as an exact fit.
pub const EXACT: f32 = 2e-4 * SIZE;

/// The default tolerance. The search is not told the true one, and judges what is a large hollow by this.
pub const USUAL_TOLERANCE: f32 = 0.015 * SIZE;

/// A hull that closes a passage counts as having this error at least, which is above any tolerance.
pub const CLOSING_ERROR: f32 = 1.1 * SIZE;

/// The number of steps of the distance field along the bounding-box diagonal, at full detail.
const FIELD_STEPS: f32 = 160.0;

/// An error is measured well if it is this many steps of the field.
const STEPS_PER_ERROR: f32 = 5.0;

/// A mesh with this many triangles gets full detail. Fewer have coarser features, and get coarser grids.
const FULL_DETAIL_TRIANGLES: f32 = 150.0;
const MIN_DETAIL: f32 = 0.2;

/// The solid that is decomposed, with what is precomputed about it.
#[derive(Clone)]
pub struct Model {
    pub solid: Arc<Solid>,
    /// The distance to the solid, and the same with the gaps filled that need not stay open, which measures errors.
    pub bare_field: Arc<DistanceField>,
    pub field: Arc<DistanceField>,
    pub guides: Arc<Guides>,
    /// For each voxel, the indices of those that it touches. Empty until the solid is voxelised.
    pub touching: Arc<[Vec<u32>]>,
    /// The ways through the solid, the widest first, and how many of them are to stay open.
    pub passages: Vec<Passage>,
    pub open_count: usize,
    /// The resolution of the grids, as a fraction of the finest.
    pub detail: f32,
    /// The vertex limit of a finished hull.
    pub max_vertices: usize,
    /// Whether parts are to become boxes and cylinders rather than hulls.
    pub seeks_primitives: bool,
}

impl Model {
    /// The grids are fine enough to measure an error of `least_error`, as far as full detail can.
    pub fn new(solid: Solid, max_vertices: usize, clearance: f64, least_error: f32) -> Self {
        let for_triangles = libm::cbrtf(solid.triangles.len() as f32 / FULL_DETAIL_TRIANGLES);
        let for_error = STEPS_PER_ERROR * SIZE / (FIELD_STEPS * least_error);
        let detail = for_triangles.min(for_error).clamp(MIN_DETAIL, 1.0);
        let step = SIZE / (FIELD_STEPS * detail);
        let (bare_field, mut guides) = rayon::join(
            || Arc::new(DistanceField::of_triangles(&solid.rounded, &solid, solid.extent, step)),
            || Guides::new(&solid),
        );
        let mut field = bare_field.clone();
        if clearance > 0.0 {
            field = Arc::new(gaps::filled(&solid, &bare_field, clearance));
            guides.waists.retain(|waist| !waist.is_filled(&field));
        }
        let passages = passages::find(&solid, clearance);
        Self {
            solid: solid.into(),
            bare_field,
            field,
            guides: guides.into(),
            touching: Arc::default(),
            open_count: passages.len(),
            passages,
            detail,
            max_vertices,
            seeks_primitives: false,
        }
    }

    /// Whether the hull with these `vertices` and `faces` closes a passage that is to stay open.
    pub fn closes_passage(&self, vertices: &[Vec3], faces: &[[Vec3; 3]]) -> bool {
        let bounds = Aabb::around(vertices.iter().copied());
        let mut met = self.passages[..self.open_count].iter().filter(|passage| passage.may_meet(&bounds));
        met.any(|passage| passage.free_share(faces.iter().copied()) < KEPT_FREE)
    }

    /// What the error of `hull` counts as at least for the passages that it closes; 0 if it closes none.
    pub fn passage_error(&self, hull: &RoughHull) -> f32 {
        /// What the passages that are closed add, so that closing fewer, or less of one, is a gain.
        const SPREAD: f64 = 0.2;
        /// A hull that closes this many is bad enough.
        const MAX_COUNTED: f64 = 8.0;
        if self.open_count == 0 {
            return 0.0;
        }
        let bounds = Aabb::around(hull.vertices.iter().copied());
        let mut closed = 0.0;
        for passage in self.passages[..self.open_count]
            .iter()
            .filter(|it| it.may_meet(&bounds) && it.may_be_narrowed(&hull.vertices))
        {
            let free = passage.free_share(hull.faces.iter().map(|face| hull.corners(face)));
            if free < AIMED_FREE {
                closed += 1.0 - free / AIMED_FREE;
            }
            if closed >= MAX_COUNTED {
                break;
            }
        }
        if closed > 0.0 { CLOSING_ERROR * (1.0 + SPREAD * closed.sqrt()) as f32 } else { 0.0 }
    }
}
