//! A *part* is a set of fragments that is to become one hull.

use std::borrow::Cow;
use std::sync::Arc;

use glam::Vec3;

use super::concavity::{Effort, Peak};
use super::fragment::{self, Fragment};
use super::guides::Guide;
use super::model::Model;
use super::rough_hull::RoughHull;
use super::sketch::{Cut, Sketch};
use crate::Aabb;

/// The vertex limit of the hulls by which candidate cuts and merges are compared.
const TRIAL_VERTICES: usize = 32;

/// A guide divides a part if that reaches further than this to both sides of it.
const MIN_REACH: f64 = 4.0;

/// A set of fragments, with its hull and the error of that.
#[derive(Clone)]
pub struct Part {
    /// In the order of their voxels; never empty.
    pub fragments: Vec<Arc<Fragment>>,
    pub hull: RoughHull,
    pub bounds: Aabb,
    pub peak: Peak,
    /// How far its finished hull is expected to reach into empty space.
    pub error: f32,
}

impl Part {
    pub fn new(fragments: Vec<Arc<Fragment>>, model: &Model) -> Self {
        let extremes: Vec<Vec3> =
            fragments.iter().flat_map(|fragment| &fragment.extremes).map(|extreme| extreme.point).collect();
        let hull = RoughHull::new(&extremes, RoughHull::MAX_VERTICES, model.max_vertices);
        let shape = model.shape_of(&hull);
        let peak = model.peak_of(&shape, Effort::PART, f32::MAX);
        let bounds = fragments.iter().map(|fragment| fragment.bounds).fold(Aabb::EMPTY, Aabb::union);
        Self { error: error(peak, &shape, model), fragments, hull, bounds, peak }
    }

    pub fn united(&self, other: &Self, model: &Model) -> Self {
        Self::new(fragment::unite(&self.fragments, &other.fragments), model)
    }

    pub fn sketch(&self) -> Sketch {
        Sketch::new(&self.fragments, &self.hull.vertices)
    }
}

/// The expected error of the finished hull. One that is short of vertices is pushed outward until it encloses, which
/// adds to any depth that it has.
fn error(peak: Peak, hull: &RoughHull, model: &Model) -> f32 {
    let closing = model.passage_error(hull);
    (peak.depth + 0.5 * hull.shortfall).max(1.5 * hull.shortfall).max(closing)
}

impl Model {
    /// What is measured of a part with this `hull`: the hull itself, or in a search for primitives its envelope.
    pub fn shape_of<'a>(&self, hull: &'a RoughHull) -> Cow<'a, RoughHull> {
        if self.seeks_primitives { Cow::Owned(self.envelope(hull).polyhedron()) } else { Cow::Borrowed(hull) }
    }

    /// A coarse hull, for comparing candidates.
    pub fn trial_hull(&self, points: &[Vec3]) -> RoughHull {
        RoughHull::new(points, TRIAL_VERTICES, self.max_vertices)
    }

    /// An estimate of the error of a part with these points. It may stop at any value above `cutoff`.
    pub fn trial_error(&self, points: &[Vec3], cutoff: f32) -> f32 {
        let hull = self.trial_hull(points);
        let hull = self.shape_of(&hull);
        let peak = self.peak_of(&hull, Effort::TRIAL, cutoff);
        if peak.depth > cutoff { peak.depth } else { error(peak, &hull, self) }
    }

    /// As [`Self::trial_error`], for the union of two parts.
    pub fn union_error(&self, a: &Part, b: &Part, cutoff: f32) -> f32 {
        self.trial_error(&[&a.hull.vertices[..], &b.hull.vertices].concat(), cutoff)
    }

    /// The cuts along the guides of `fragments` that divide them, the most promising first. `outline` has the vertices
    /// of their hull.
    pub fn guided_cuts(&self, fragments: &[Arc<Fragment>], outline: &[Vec3]) -> impl Iterator<Item = Cut> {
        let mut numbers: Vec<u32> = fragments.iter().flat_map(|fragment| fragment.guides.iter().copied()).collect();
        numbers.sort_unstable();
        // A face that is large elsewhere may hardly be in this part.
        let weigh = |same: &[u32]| {
            let guide = self.guides.all[same[0] as usize];
            (guide.weight.sqrt() * same.len() as f64, guide)
        };
        let mut guides: Vec<(f64, Guide)> = numbers.chunk_by(|a, b| a == b).map(weigh).collect();
        guides.sort_by(|a, b| b.0.total_cmp(&a.0));
        guides.into_iter().filter_map(move |(_, Guide { plane, is_face, is_sheet, .. })| {
            let reaches = |sign: f64| outline.iter().any(|point| sign * plane.height(point.as_dvec3()) > MIN_REACH);
            let plane = match [reaches(-1.0), reaches(1.0)] {
                [true, true] => plane,
                [false, true] if is_sheet => plane,
                [true, false] if is_sheet => plane.flipped(),
                _ => return None,
            };
            Some(Cut { plane, is_flush: is_face })
        })
    }
}
