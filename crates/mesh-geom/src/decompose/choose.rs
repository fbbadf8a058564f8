//! Chooses the grade of the cover, and the passages that it keeps open.
//!
//! Each grade has one cover, which depends on neither the tolerance nor the hull limit. Its error is in that grade, or
//! else it is the cover of the finer grade that it is in. So of two covers, that of the finer grade never fits worse.
//! The result is the finest that has few enough hulls, from the grade of the tolerance on.

use std::sync::Arc;

use super::draft::Drafts;
use super::final_shape::FinalShape;
use super::fragment::{self, Fragment};
use super::grade::Grade;
use super::model::Model;
use super::{Options, refine};

/// A grade is given up if its split has more parts than twice the hull limit, and some spare ones: as many again and a
/// few, up to a limit.
const SPARE_PARTS: std::ops::RangeInclusive<usize> = 8..=136;

/// Where the passages cannot all stay open, so many of the widest are tried.
const PASSAGE_COUNTS: [usize; 5] = [256, 64, 16, 4, 1];

/// Makes the covers of one solid.
pub struct Covers<'a> {
    model: Model,
    voxels: Vec<Arc<Fragment>>,
    /// One for each number of open passages that has been tried.
    drafts: Vec<Drafts>,
    allowed: f32,
    options: &'a Options,
    progress: &'a dyn Fn(f64),
}

impl<'a> Covers<'a> {
    /// `allowed` is the tolerance.
    pub fn new(allowed: f32, model: &Model, options: &'a Options, progress: &'a dyn Fn(f64)) -> Self {
        let (voxels, touching) = fragment::voxelize(model);
        let model = Model { touching: touching.into(), ..model.clone() };
        Self { model, voxels, drafts: Vec::new(), allowed, options, progress }
    }

    /// The cover of `grade` that keeps the `open_count` widest passages open; `None` if it has too many hulls.
    fn of(&mut self, grade: Grade, open_count: usize) -> Option<Vec<FinalShape>> {
        let index = self.drafts.iter().position(|it| it.model.open_count == open_count).unwrap_or_else(|| {
            self.drafts.push(Drafts::new(self.voxels.clone(), Model { open_count, ..self.model.clone() }));
            self.drafts.len() - 1
        });
        let drafts = &mut self.drafts[index];
        let twice = self.options.max_hulls.saturating_mul(2);
        let max_parts = twice.saturating_add(twice.saturating_add(*SPARE_PARTS.start()).min(*SPARE_PARTS.end()));
        let parts = drafts.split(grade.limit(), max_parts)?;
        (self.progress)(0.3);
        let parts = drafts.merged(parts, grade.limit());
        let progress = |fraction| (self.progress)(0.4 + 0.6 * fraction);
        refine::refined(parts, grade, self.allowed, &drafts.model, self.options, &progress)
    }

    /// A cover within the tolerance by boxes and cylinders alone; `None` if it takes far more than the hull limit.
    pub fn of_primitives(&self) -> Option<Vec<FinalShape>> {
        let options = &Options { max_hulls: self.options.max_hulls.saturating_mul(2), ..*self.options };
        let model = Model { seeks_primitives: true, ..self.model.clone() };
        let mut covers = Covers { model, voxels: self.voxels.clone(), drafts: Vec::new(), options, ..*self };
        covers.of(Grade::within(self.allowed), self.model.passages.len())
    }

    /// The cover within the tolerance, or as near to it as the hull limit permits. The tolerance comes before the
    /// passages. Returns `None` if no cover is better than one hull, which has `error_of_one`.
    pub fn best(&mut self, error_of_one: f32) -> Option<Vec<FinalShape>> {
        let all = self.model.passages.len();
        let mut grade = Grade::within(self.allowed);
        loop {
            if let Some(hulls) = self.of(grade, all) {
                return Some(hulls);
            }
            // A passage that is wider than the limit is open in any cover.
            let needed = self.model.passages.partition_point(|passage| passage.radius > grade.limit().into());
            if needed < all
                && let Some(hulls) = self.of(grade, 0)
            {
                let mut counts = PASSAGE_COUNTS.into_iter().filter(|count| (needed + 1..all).contains(count));
                return counts.find_map(|count| self.of(grade, count)).or(Some(hulls));
            }
            grade = grade.coarser();
            if grade.limit() >= error_of_one {
                return None;
            }
        }
    }
}
