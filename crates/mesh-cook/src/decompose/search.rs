//! The parts, and the rounds of splitting and recutting that improve them. Each round chooses its work in
//! order and then does it in parallel, so threads change nothing.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use mesh_geom::parallel::Jobs;

use super::atom::gap;
use super::model::{EXACT, Model};
use super::part::Part;
use super::plane::Plane;
use super::random::Random;
use super::recut::{recut, strain};
use super::sketch::Cut;
use super::split::split;

/// A part with a number that no other has had.
pub type Numbered = (u64, Arc<Part>);

pub struct Search<'a> {
    pub model: &'a Model,
    pub parts: Vec<Numbered>,
    last_number: u64,
    /// Recuts so far, each weighted by the size of its parts.
    pub work: f64,
    /// By the numbers of two parts: about the error of their union, and how often recutting them has failed.
    pub unions: HashMap<[u64; 2], f32>,
    failures: HashMap<[u64; 2], u32>,
    /// By the numbers of a part and two heirs: how they would share it out.
    pub shares: HashMap<[u64; 3], Option<(f64, Cut)>>,
    indivisible: HashSet<u64>,
}

pub fn worst(parts: &[Numbered]) -> f32 {
    parts.iter().map(|(_, part)| part.error).fold(0.0, f32::max)
}

impl<'a> Search<'a> {
    pub fn new(model: &'a Model, whole: Part) -> Self {
        let (unions, failures, shares, indivisible) = Default::default();
        Self {
            model,
            parts: vec![(0, Arc::new(whole))],
            last_number: 0,
            work: 0.0,
            unions,
            failures,
            shares,
            indivisible,
        }
    }

    pub fn replace(&mut self, gone: &HashSet<u64>, new: impl IntoIterator<Item = Part>) {
        self.parts.retain(|(number, _)| !gone.contains(number));
        for part in new {
            self.last_number += 1;
            self.parts.push((self.last_number, Arc::new(part)));
        }
    }

    pub fn random(&self, number: u64) -> Random {
        Random(self.last_number << 40 ^ (self.work as u64) << 20 ^ number)
    }

    /// Splits the worst parts until none is over `tolerance`, or there are `most`.
    pub fn split_to(&mut self, most: usize, tolerance: f32) {
        while self.parts.len() < most {
            let is_open = |(number, part): &&Numbered| part.error > tolerance && !self.indivisible.contains(number);
            let mut open: Vec<Numbered> = self.parts.iter().filter(is_open).cloned().collect();
            open.sort_by(|a, b| b.1.error.total_cmp(&a.1.error));
            let (Some(first), room) = (open.first().map(|(_, part)| part.error), most - self.parts.len()) else {
                return;
            };
            open.truncate(room.div_ceil(2).min(open.partition_point(|(_, part)| part.error >= 0.75 * first)));
            let most_pieces = 1 + room / open.len();
            let cut = |(number, part): &Numbered| split(part, most_pieces, self.model, self.random(*number));
            let pieces: Vec<Option<Vec<Part>>> = open.iter().par_map(cut).collect();
            self.work += open.iter().map(|(_, part)| 6.0 * weight(part)).sum::<f64>();
            let mut gone = HashSet::default();
            for ((number, _), pieces) in open.iter().zip(&pieces) {
                if pieces.is_some() { &mut gone } else { &mut self.indivisible }.insert(*number);
            }
            self.replace(&gone, pieces.into_iter().flatten().flatten());
        }
    }

    /// The places of the pairs of parts whose boxes are at most `reach` apart.
    pub fn pairs_within(&self, reach: f32) -> Vec<[usize; 2]> {
        let pairs = (0..self.parts.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        pairs.filter(|&[a, b]| gap(&self.parts[a].1.bounds, &self.parts[b].1.bounds) <= reach).collect()
    }

    pub fn numbers<const N: usize>(&self, places: [usize; N]) -> [u64; N] {
        places.map(|place| self.parts[place].0)
    }

    /// Recuts the borders that promise most, no two of one part. Returns whether there were any.
    pub fn recut(&mut self) -> bool {
        const MOST_FAILURES: u32 = 6;
        let promise = |(pair, union): ([usize; 2], f32)| {
            let failures = self.failures.get(&self.numbers(pair)).copied().unwrap_or(0);
            let [a, b] = pair.map(|place| &self.parts[place].1);
            let (high, low) = (a.error.max(b.error), a.error.min(b.error));
            // Two parts that nearly form a convex one have a long border with room to move.
            let closeness = f64::from(high / union.max(high));
            let promise = (strain(high) - 0.5 * strain(low)) * closeness / f64::from(1 + failures).powi(2);
            (failures < MOST_FAILURES && high > EXACT && touch(a, b, self.model)).then_some((promise, pair))
        };
        let mut ranked: Vec<(f64, [usize; 2])> = {
            let pairs = self.pairs_within(self.model.field.step);
            pairs
                .into_iter()
                .map(|pair| (pair, self.unions.get(&self.numbers(pair)).copied().unwrap_or(0.0)))
                .filter_map(promise)
                .collect()
        };
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut is_taken = vec![false; self.parts.len()];
        let chosen = ranked.into_iter().map(|(_, pair)| pair).filter(|&[a, b]| {
            !(is_taken[a] || is_taken[b]) && {
                (is_taken[a], is_taken[b]) = (true, true);
                true
            }
        });
        let chosen: Vec<[usize; 2]> = chosen.take((self.parts.len() / 6).max(4)).collect();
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
                Some(_) => gone.extend(self.numbers(pair)),
                None => *self.failures.entry(self.numbers(pair)).or_default() += 1,
            }
        }
        self.replace(&gone, results.into_iter().flatten().flatten());
        !chosen.is_empty()
    }
}

/// What working on a part costs, as against a small one.
pub fn weight(part: &Part) -> f64 {
    let corners: usize = part.atoms.iter().map(|atom| atom.cell.corner_count()).sum();
    1.0 + part.atoms.len() as f64 / 400.0 + corners as f64 / 40_000.0
}

/// Whether no face of either hull has the other well in front of it.
fn touch(a: &Part, b: &Part, model: &Model) -> bool {
    let parts = |a: &Part, b: &Part| {
        let is_clear = |plane: Plane| {
            b.hull.vertices.iter().all(|vertex| plane.height(vertex.as_dvec3()) > f64::from(model.field.step))
        };
        a.hull.faces.iter().any(|face| is_clear(face.plane))
    };
    !parts(a, b) && !parts(b, a)
}
