//! Refines the parts by local search. It spends a fixed amount of work on a better fit, or on needing fewer parts.

use super::model::EXACT;
use super::recut::penalty;
use super::search::{PartWithId, Search, worst};

/// The budget, in recuts. It grows with the number of parts only up to `PAID_PARTS`, which bounds the time, and even a
/// single part gets the work of `BASE_PARTS` more.
const WORK_PER_PART: f64 = 20.0;
const PAID_PARTS: usize = 60;
const BASE_PARTS: usize = 10;

/// A round that raises the errors by less than this factor is kept, since the next may gain from it.
const SETBACK: f32 = 1.02;

/// Rounds of recutting while there are spare parts, and after those are merged away again.
const RECUTS_AFTER_SPLIT: usize = 2;
const RECUTS_AFTER_MERGE: usize = 6;

fn total_penalty(parts: &[PartWithId]) -> f64 {
    parts.iter().map(|(_, part)| penalty(part.error)).sum()
}

impl Search<'_> {
    /// Improves the fit of at most `max_parts` parts. Once `tolerance` holds, the work that is left goes into needing
    /// fewer.
    pub fn refine(&mut self, max_parts: usize, tolerance: f32, progress: &dyn Fn(f64)) {
        let budget = WORK_PER_PART * (self.parts.len().min(PAID_PARTS) + BASE_PARTS) as f64;
        let begun = self.work;
        let end = self.work + budget;
        let progress = |work: f64| progress(((work - begun) / budget).min(1.0));
        self.improve(max_parts, tolerance, end, &progress);
        self.merge_to(max_parts, tolerance);
        // Tries to do without an eighth of the parts, and after each failure without half as many.
        let mut fewer = self.parts.len().div_ceil(8);
        let slack = EXACT..=tolerance;
        while (1..self.parts.len()).contains(&fewer) && self.work < end && slack.contains(&worst(&self.parts)) {
            let fitting = self.parts.clone();
            let count = self.parts.len() - fewer;
            self.merge_to(count, 0.0);
            self.improve(count, tolerance, end.min(self.work + budget / 3.0), &progress);
            if worst(&self.parts) > tolerance {
                self.parts = fitting;
                fewer /= 2;
            }
        }
    }

    /// Recuts borders, and moves hulls from where they are cheap to the worst parts, until `tolerance` holds or the
    /// work reaches `end`. Leaves the best parts that it saw.
    fn improve(&mut self, max_parts: usize, tolerance: f32, end: f64, progress: &dyn Fn(f64)) {
        let mut best = self.parts.clone();
        let mut base = self.parts.clone();
        let mut round = 0;
        let recut = |search: &mut Self, times: usize| {
            for _ in 0..times {
                if !(worst(&search.parts) > tolerance && search.work < end && search.recut()) {
                    break;
                }
            }
        };
        while worst(&best) > tolerance && self.work < end {
            progress(self.work);
            if round > 0 {
                let spare = 1 + self.random(round).below(2 + max_parts.min(PAID_PARTS) / 12);
                self.split_to(max_parts.saturating_add(spare), tolerance);
                recut(self, RECUTS_AFTER_SPLIT);
                self.merge_to(max_parts, 0.0);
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
    }
}
