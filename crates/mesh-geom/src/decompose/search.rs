//! The state of the search, and the rounds of splitting and recutting that improve it. Each round chooses its work in
//! order and then does it in parallel, so the thread count changes nothing.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::fragment::gap;
use super::model::Model;
use super::part::Part;
use super::plane::Plane;
use super::random::Random;
use super::recut::{penalty, recut};
use super::sketch::Cut;
use super::split::{Care, split};
use crate::parallel::Jobs;

/// A round splits the parts whose errors are at least this fraction of the worst.
pub const SPLIT_TOGETHER: f32 = 0.75;

/// What a split adds to [`Search::work`], where a recut adds 1.
const SPLIT_WORK: f64 = 3.0;

/// The border between two parts is left alone once recutting it has failed this often.
const MAX_FAILURES: u32 = 6;

/// A round recuts one border for every so many parts, and at least `MIN_RECUTS`.
const PARTS_PER_RECUT: usize = 8;
const MIN_RECUTS: usize = 2;

/// It leaves alone parts whose errors are under this share of the tolerance, and borders that promise less than this
/// share of the best.
const WORTH_RECUTTING: f32 = 0.8;
const MIN_PROMISE: f64 = 0.02;

/// This many fragments, or polygon corners in them, take as long as all the rest of the work on a part.
const FRAGMENTS_PER_WEIGHT: f64 = 400.0;
const CORNERS_PER_WEIGHT: f64 = 40_000.0;

/// A part with an id that no other has had, by which results about it are cached.
pub type PartWithId = (u64, Arc<Part>);

/// The present parts, and what is known about them.
pub struct Search<'a> {
    pub model: &'a Model,
    pub parts: Vec<PartWithId>,
    last_id: u64,
    /// The effort so far, in recuts of small parts. It stands in for time, which would differ between machines.
    pub work: f64,
    /// By the ids of two parts: an estimate of the error of their union.
    pub unions: HashMap<[u64; 2], f32>,
    /// By the ids of two parts: how often recutting their border has failed.
    failures: HashMap<[u64; 2], u32>,
    /// By the ids of a part and two neighbours: the best cut for dividing it between them, with its penalty.
    pub divisions: HashMap<[u64; 3], Option<(f64, Cut)>>,
    /// The ids of the parts that no cut divides.
    indivisible: HashSet<u64>,
}

/// The largest error among `parts`.
pub fn worst(parts: &[PartWithId]) -> f32 {
    parts.iter().map(|(_, part)| part.error).fold(0.0, f32::max)
}

/// What merging two parts adds to the sum of penalties, if their union has the error `estimate`.
pub fn merge_cost(estimate: f32, a: &Part, b: &Part) -> f64 {
    /// A union counts as this much worse than its worse half at least, so that no merge is free.
    const SURCHARGE: f32 = 1.001;
    penalty(SURCHARGE * estimate.max(a.error).max(b.error)) - penalty(a.error) - penalty(b.error)
}

impl<'a> Search<'a> {
    pub fn new(model: &'a Model, parts: Vec<PartWithId>) -> Self {
        Self {
            model,
            parts,
            last_id: 0,
            work: 0.0,
            unions: HashMap::default(),
            failures: HashMap::default(),
            divisions: HashMap::default(),
            indivisible: HashSet::default(),
        }
    }

    /// Removes the parts whose ids are in `gone`, and adds `new` ones.
    pub fn replace(&mut self, gone: &HashSet<u64>, new: impl IntoIterator<Item = Part>) {
        self.parts.retain(|(id, _)| !gone.contains(id));
        for part in new {
            self.last_id += 1;
            self.parts.push((self.last_id, Arc::new(part)));
        }
    }

    /// A generator for one job, seeded by `id` and by how far the search has come.
    pub fn random(&self, id: u64) -> Random {
        Random(self.last_id << 40 ^ (self.work as u64) << 20 ^ id)
    }

    /// Splits the worst parts until none is over `tolerance`, or there are `max_parts`.
    pub fn split_to(&mut self, max_parts: usize, tolerance: f32) {
        while self.parts.len() < max_parts && self.split_worst(max_parts, tolerance) {}
    }

    /// One round of [`Self::split_to`]. Returns whether there was a part to try.
    pub fn split_worst(&mut self, max_parts: usize, tolerance: f32) -> bool {
        let is_open = |(id, part): &&PartWithId| part.error > tolerance && !self.indivisible.contains(id);
        let mut open: Vec<PartWithId> = self.parts.iter().filter(is_open).cloned().collect();
        open.sort_by(|a, b| b.1.error.total_cmp(&a.1.error));
        let Some(largest_error) = open.first().map(|(_, part)| part.error) else { return false };
        let room = max_parts - self.parts.len();
        let nearly_as_bad = open.partition_point(|(_, part)| part.error >= SPLIT_TOGETHER * largest_error);
        open.truncate(room.div_ceil(2).min(nearly_as_bad));
        let max_pieces = (room / open.len()).saturating_add(1);
        let cut = |(id, part): &PartWithId| split(part, max_pieces, Care::Quick, self.model, self.random(*id));
        let pieces: Vec<Option<Vec<Part>>> = open.iter().par_map(cut).collect();
        self.work += open.iter().map(|(_, part)| SPLIT_WORK * weight(part)).sum::<f64>();
        let mut gone = HashSet::default();
        for ((id, _), pieces) in open.iter().zip(&pieces) {
            if pieces.is_some() {
                gone.insert(*id);
            } else {
                self.indivisible.insert(*id);
            }
        }
        self.replace(&gone, pieces.into_iter().flatten().flatten());
        true
    }

    /// The indices of the pairs of parts whose boxes are at most `reach` apart.
    pub fn pairs_within(&self, reach: f32) -> Vec<[usize; 2]> {
        let pairs = (0..self.parts.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.filter(|&[a, b]| gap(&self.parts[a].1.bounds, &self.parts[b].1.bounds) <= reach).collect()
    }

    /// The ids of the parts at these indices.
    pub fn ids<const N: usize>(&self, places: [usize; N]) -> [u64; N] {
        places.map(|place| self.parts[place].0)
    }

    /// Recuts the borders that promise most, no two of one part. Returns whether there were any.
    pub fn recut(&mut self, tolerance: f32) -> bool {
        let promise = |pair: [usize; 2]| {
            let union = self.unions.get(&self.ids(pair)).copied().unwrap_or(0.0);
            let failures = self.failures.get(&self.ids(pair)).copied().unwrap_or(0);
            let [a, b] = pair.map(|place| &self.parts[place].1);
            let (high, low) = (a.error.max(b.error), a.error.min(b.error));
            // Two parts that nearly form a convex one have a long border with room to move.
            let closeness = f64::from(high / union.max(high));
            let promise = (penalty(high) - 0.5 * penalty(low)) * closeness / f64::from(1 + failures).powi(2);
            (failures < MAX_FAILURES && high > WORTH_RECUTTING * tolerance).then_some((promise, pair))
        };
        let neighbours = self.pairs_within(self.model.field.step);
        let mut ranked: Vec<(f64, [usize; 2])> = neighbours.into_iter().filter_map(promise).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut is_taken = vec![false; self.parts.len()];
        let wanted = (self.parts.len() / PARTS_PER_RECUT).max(MIN_RECUTS);
        let mut chosen: Vec<[usize; 2]> = Vec::new();
        let mut least_promise = 0.0;
        for (promise, [a, b]) in ranked {
            if chosen.len() == wanted || promise < least_promise {
                break;
            }
            if !is_taken[a] && !is_taken[b] && touch(&self.parts[a].1, &self.parts[b].1, self.model) {
                least_promise = f64::max(least_promise, promise * MIN_PROMISE);
                is_taken[a] = true;
                is_taken[b] = true;
                chosen.push([a, b]);
            }
        }
        let attempt = |&pair: &[usize; 2]| {
            let [(first, a), (second, b)] = pair.map(|place| &self.parts[place]);
            let (worse, other) = if a.error >= b.error { (a, b) } else { (b, a) };
            recut(worse, other, self.model, self.random(first ^ second << 10))
        };
        let results: Vec<Option<[Part; 2]>> = chosen.iter().par_map(attempt).collect();
        let mut gone = HashSet::default();
        for (&pair, result) in chosen.iter().zip(&results) {
            self.work += pair.iter().map(|&place| weight(&self.parts[place].1) / 2.0).sum::<f64>();
            match result {
                Some(_) => gone.extend(self.ids(pair)),
                None => *self.failures.entry(self.ids(pair)).or_default() += 1,
            }
        }
        self.replace(&gone, results.into_iter().flatten().flatten());
        !chosen.is_empty()
    }
}

/// What working on a part costs, relative to a small one.
pub fn weight(part: &Part) -> f64 {
    let corners: usize = part.fragments.iter().map(|fragment| fragment.cell.corner_count()).sum();
    1.0 + part.fragments.len() as f64 / FRAGMENTS_PER_WEIGHT + corners as f64 / CORNERS_PER_WEIGHT
}

/// Whether two parts touch: no face of either hull has the other hull well in front of it.
fn touch(a: &Part, b: &Part, model: &Model) -> bool {
    let separates = |a: &Part, b: &Part| {
        let is_clear = |plane: Plane| {
            b.hull.vertices.iter().all(|vertex| plane.height(vertex.as_dvec3()) > f64::from(model.field.step))
        };
        a.hull.faces.iter().any(|face| is_clear(face.plane))
    };
    !separates(a, b) && !separates(b, a)
}
