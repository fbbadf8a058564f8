//! The first cover of some grade: the solid is split until every part fits, and parts are merged while they still do.
//!
//! The grade only says where each of the two stops. It decides neither a cut nor the order of the merges, so a finer
//! grade that a draft also meets gets that same draft.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::HashMap;

use super::fragment::{Fragment, gap};
use super::model::{EXACT, Model};
use super::part::Part;
use super::random::Random;
use super::search::{PartWithId, SPLIT_TOGETHER, merge_cost};
use super::split::{Care, split};
use crate::parallel::Jobs;

/// The most pieces that one split makes, where a part falls apart.
const MAX_PIECES: usize = 32;

/// Whether two parts are near enough to be tried as one with this `error`. The solid may bridge some of the gap.
fn are_near(a: &Part, b: &Part, error: f32) -> bool {
    const MAX_GAP_IN_ERRORS: f32 = 4.0;
    gap(&a.bounds, &b.bounds) <= MAX_GAP_IN_ERRORS * error.max(EXACT)
}

/// Makes drafts, and keeps every split and merge for the next. An id follows from how its part was made.
pub struct Drafts {
    pub model: Model,
    whole: PartWithId,
    /// By the id of a part: its pieces, or none if no cut divides it.
    pieces: HashMap<u64, Vec<PartWithId>>,
    /// By the ids of two parts: an estimate of the error of their union, and the union itself.
    estimates: HashMap<[u64; 2], f32>,
    unions: HashMap<[u64; 2], PartWithId>,
}

fn with_id(part: Part, [first, second]: [u64; 2]) -> PartWithId {
    (Random(Random(first).bits() ^ second).bits(), Arc::new(part))
}

impl Drafts {
    pub fn new(voxels: Vec<Arc<Fragment>>, model: Model) -> Self {
        let whole = (0, Arc::new(Part::new(voxels, &model)));
        Self { model, whole, pieces: HashMap::default(), estimates: HashMap::default(), unions: HashMap::default() }
    }

    /// Parts with errors up to `limit`, as far as cuts can make them; `None` if it takes over `max_parts` to get there.
    pub fn split(&mut self, limit: f32, max_parts: usize) -> Option<Vec<PartWithId>> {
        loop {
            let mut parts = Vec::new();
            let mut open = Vec::new();
            let mut pending = vec![&self.whole];
            while let Some(entry @ (id, part)) = pending.pop() {
                match self.pieces.get(id).filter(|_| part.error > limit) {
                    Some(pieces) if !pieces.is_empty() => pending.extend(pieces),
                    None if part.error > limit => open.push(entry.clone()),
                    _ => parts.push(entry.clone()),
                }
            }
            if open.is_empty() {
                return (parts.len() <= max_parts).then_some(parts);
            }
            // The worst go first, since a coarser grade needs those too.
            let room = max_parts.checked_sub(parts.len() + open.len())?;
            open.sort_by(|a, b| b.1.error.total_cmp(&a.1.error));
            open.truncate(open.partition_point(|it| it.1.error >= SPLIT_TOGETHER * open[0].1.error).min(room + 1));
            let cut = |(id, part): PartWithId| {
                let pieces = split(&part, MAX_PIECES, Care::Thorough, &self.model, Random(id)).unwrap_or_default();
                (id, Vec::from_iter(pieces.into_iter().zip(0..).map(|(piece, index)| with_id(piece, [id, index]))))
            };
            let cuts: Vec<_> = open.into_iter().par_map(cut).collect();
            self.pieces.extend(cuts);
        }
    }

    /// Merges the cheapest pairs of `parts` for as long as their errors stay within `limit`.
    pub fn merged(&mut self, parts: Vec<PartWithId>, limit: f32) -> Vec<PartWithId> {
        let slack = 0.5 * self.model.field.step;
        let mut parts = Vec::from_iter(parts.into_iter().map(Some));
        let mut queue = BinaryHeap::new();
        let mut paired = 0;
        loop {
            let mut pairs = Vec::new();
            for (second, b) in parts.iter().enumerate().skip(paired).filter_map(|(at, it)| Some((at, it.as_ref()?))) {
                for (first, a) in parts[..second].iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))) {
                    if are_near(&a.1, &b.1, limit) {
                        pairs.push(([first, second], a, b));
                    }
                }
            }
            paired = parts.len();
            let new = pairs.iter().filter(|(_, a, b)| !self.estimates.contains_key(&[a.0, b.0]));
            let estimates: Vec<_> =
                new.par_map(|(_, a, b)| ([a.0, b.0], self.model.union_error(&a.1, &b.1, f32::MAX))).collect();
            self.estimates.extend(estimates);
            for (places, a, b) in pairs {
                let estimate = self.estimates[&[a.0, b.0]];
                if estimate <= limit + slack {
                    // Floats that are not negative order as their bits do.
                    queue.push(Reverse((merge_cost(estimate, &a.1, &b.1).max(0.0).to_bits(), places)));
                }
            }

            while paired == parts.len() {
                let Some(Reverse((_, [first, second]))) = queue.pop() else {
                    return parts.into_iter().flatten().collect();
                };
                let (Some(a), Some(b)) = (&parts[first], &parts[second]) else { continue };
                let ids = [a.0, b.0];
                let union = self.unions.entry(ids).or_insert_with(|| {
                    let mut union = a.1.united(&b.1, &self.model);
                    union.error = union.error.max(a.1.error).max(b.1.error);
                    with_id(union, ids)
                });
                // A pair is refused that a limit as low as its own error would not have tried.
                let error = union.1.error;
                let is_plain = self.estimates[&ids] <= error + slack && are_near(&a.1, &b.1, error);
                if error <= limit && is_plain {
                    parts[first] = None;
                    parts[second] = None;
                    parts.push(Some(union.clone()));
                }
            }
        }
    }
}
