//! Refines a draft by local search, which spends a fixed amount of work on needing fewer parts.

use super::Options;
use super::final_shape::FinalShape;
use super::finish::Finisher;
use super::grade::Grade;
use super::model::Model;
use super::recut::penalty;
use super::search::{PartWithId, Search, worst};

/// A draft is given up if it has more parts than this many times the hull limit, and two.
const MAX_DRAFT_PER_HULL: f64 = 1.4;

/// The budget, in recuts. It grows with the number of parts only up to `PAID_PARTS`, which bounds the time, and even a
/// single part gets the work of `BASE_PARTS` more.
const WORK_PER_PART: f64 = 26.0;
/// On game props this takes a third less time in all, and 5% more hulls.
const QUICK_WORK_PER_PART: f64 = 10.0;
const PAID_PARTS: usize = 60;
const BASE_PARTS: usize = 10;

/// An attempt is to do without one part in so many, and after each failure without half as many. It gets this share
/// of the budget.
const PARTS_PER_SAVED: usize = 16;
const ATTEMPT_SHARE: f64 = 0.25;

/// Once less than this share of its work is left, an attempt ends if its error is still too high by more than
/// `MAX_CATCH_UP` times that share.
const SHARE_LEFT_IN_DOUBT: f32 = 0.7;
const MAX_CATCH_UP: f32 = 0.4;

/// A round that raises the errors by less than this factor is kept, since the next may gain from it.
const SETBACK: f32 = 1.02;

/// Rounds of recutting while there are spare parts, and after those are merged away again.
const RECUTS_AFTER_SPLIT: usize = 2;
const RECUTS_AFTER_MERGE: usize = 6;

fn total_penalty(parts: &[PartWithId]) -> f64 {
    parts.iter().map(|(_, part)| penalty(part.error)).sum()
}

/// The final shapes of `draft`, made fewer. Their error is in the grade of the draft's, or in a coarser one up to
/// `coarsest`. Returns `None` if they are still too many, or if a part has no valid hull.
pub fn refined(
    draft: Vec<PartWithId>,
    coarsest: Grade,
    allowed: f32,
    model: &Model,
    options: &Options,
    progress: &dyn Fn(f64),
) -> Option<Vec<FinalShape>> {
    let max_parts = ((options.max_hulls as f64 * MAX_DRAFT_PER_HULL) as usize).saturating_add(2);
    let mut grade = Grade::of(worst(&draft)).min(coarsest);
    let mut finisher = Finisher::new(allowed, model, options);
    let mut search = Search::new(model, draft);
    // The search only estimates what the vertex limit adds to an error, so its parts may need more cuts.
    loop {
        if search.parts.len() > max_parts {
            return None;
        }
        finisher.correct_errors(&mut search.parts)?;
        if !search.split_worst(usize::MAX, grade.limit()) {
            break;
        }
    }

    let work_per_part = if options.quick { QUICK_WORK_PER_PART } else { WORK_PER_PART };
    let budget = work_per_part * (search.parts.len().min(PAID_PARTS) + BASE_PARTS) as f64;
    let end = search.work + budget;
    let mut result = search.parts.clone();
    let mut count = result.len();
    let mut fewer = count.div_ceil(PARTS_PER_SAVED);
    while (1..count).contains(&fewer) && search.work < end && grade > Grade::EXACT {
        progress(1.0 - (end - search.work) / budget);
        let stop = end.min(search.work + ATTEMPT_SHARE * budget);
        search.merge_to(count - fewer, grade.limit());
        let error = loop {
            let has_work_left = search.improve(count - fewer, grade.limit(), stop);
            let estimate = worst(&search.parts);
            let error =
                if estimate <= coarsest.limit() { finisher.correct_errors(&mut search.parts)? } else { estimate };
            if error <= grade.limit() || !has_work_left {
                break error;
            }
        };
        if error <= coarsest.limit() {
            count = search.parts.len();
            // A lucky fit in a finer grade is only a step on the way, since the cover of that grade might fit worse.
            if Grade::of(error) >= grade {
                grade = Grade::of(error);
                result = search.parts.clone();
            }
        } else {
            fewer /= 2;
            if count.saturating_sub(2 * fewer) > options.max_hulls {
                return None;
            } else if fewer > 0 {
                search.split_to(count - fewer, grade.limit());
            }
        }
    }
    Some(finisher.tidied(&result, grade.limit())).filter(|shapes| shapes.len() <= options.max_hulls)
}

impl Search<'_> {
    /// Recuts borders, and moves hulls from where they are cheap to the worst parts, until `tolerance` holds or the
    /// work reaches `end`. Leaves the best parts that it saw, and returns whether they fit with work to spare.
    fn improve(&mut self, max_parts: usize, tolerance: f32, end: f64) -> bool {
        let allotted = end - self.work;
        let mut best = self.parts.clone();
        let mut base = self.parts.clone();
        let mut round = 0;
        let recut = |search: &mut Self, times: usize| {
            for _ in 0..times {
                if !(worst(&search.parts) > tolerance && search.work < end && search.recut(tolerance)) {
                    break;
                }
            }
        };
        while worst(&best) > tolerance && self.work < end {
            let left = ((end - self.work) / allotted) as f32;
            if left < SHARE_LEFT_IN_DOUBT && worst(&best) > tolerance * (1.0 + MAX_CATCH_UP * left) {
                break;
            }
            if round > 0 {
                let spare = 1 + self.random(round).below(2 + max_parts.min(PAID_PARTS) / 12);
                self.split_to(max_parts + spare, tolerance);
                recut(self, RECUTS_AFTER_SPLIT);
                self.merge_to(max_parts, tolerance);
            }
            round += 1;
            self.work += 1.0;
            recut(self, RECUTS_AFTER_MERGE);
            if worst(&self.parts) < worst(&best) {
                best = self.parts.clone();
            }
            if total_penalty(&self.parts) < penalty(SETBACK) * total_penalty(&base) {
                base = self.parts.clone();
            } else {
                self.parts = base.clone();
            }
        }
        self.parts = best;
        worst(&self.parts) <= tolerance && self.work < end
    }
}
