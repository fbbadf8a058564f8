//! Reduces the number of parts, by merging two or by dividing one between two neighbours.

use super::fragment;
use super::part::Part;
use super::recut::{best_division, penalty};
use super::search::{Search, merge_cost, weight};
use crate::parallel::Jobs;

/// A merge whose error exceeds this fraction of the usual error is worth trying to avoid.
const COSTLY: f32 = 0.9;

/// The number of trios, each a part and two neighbours to divide it between, that are tried in place of such a merge.
const TRIOS: usize = 6;

/// An estimate of a union stops at this many times the error that the parts are to have.
const HOPELESS: f32 = 2.5;

/// What these steps add to [`Search::work`], where a recut adds 1.
const ESTIMATES_PER_WORK: f64 = 40.0;
const MERGE_WORK: f64 = 0.2;
const DIVIDE_WORK: f64 = 0.4;

impl Search<'_> {
    /// Each pair of parts that is near enough to merge, with an estimate of the error of its union.
    fn mergeable(&mut self, usual_error: f32) -> Vec<([usize; 2], f32)> {
        // The reach doubles until there is a pair for every two parts.
        let mut reach = 2.0 * usual_error;
        let mut pairs = self.pairs_within(reach);
        while pairs.len() < self.parts.len() / 2 {
            reach *= 2.0;
            pairs = self.pairs_within(reach);
        }
        let new = pairs.iter().filter(|&&pair| !self.unions.contains_key(&self.ids(pair)));
        let estimate = |pair: [usize; 2]| {
            let [a, b] = pair.map(|place| &*self.parts[place].1);
            (self.ids(pair), self.model.union_error(a, b, HOPELESS * usual_error))
        };
        let estimates: Vec<_> = new.copied().par_map(estimate).collect();
        self.work += estimates.len() as f64 / ESTIMATES_PER_WORK;
        self.unions.extend(estimates);
        pairs.into_iter().map(|pair| (pair, self.unions[&self.ids(pair)])).collect()
    }

    /// Merges the cheapest pairs until there are at most `max_parts` parts. `usual_error` is what they are to have.
    pub fn merge_to(&mut self, max_parts: usize, usual_error: f32) {
        while self.parts.len() > max_parts {
            let costs = self.mergeable(usual_error).into_iter().map(|(pair, error)| {
                let [a, b] = pair.map(|place| &*self.parts[place].1);
                (merge_cost(error, a, b), pair)
            });
            let mut costs: Vec<(f64, [usize; 2])> = costs.collect();
            costs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some(&(cost, pair)) = costs.first() else { return };
            if cost > penalty(COSTLY * usual_error) && self.divide_between_neighbours(&costs) {
                continue;
            }
            let united = self.parts[pair[0]].1.united(&self.parts[pair[1]].1, self.model);
            self.work += MERGE_WORK * weight(&united);
            self.replace(&self.ids(pair).into_iter().collect(), [united]);
        }
    }

    /// Divides a part between two neighbours, if that costs less than the first and cheapest of `merges`. Returns
    /// whether it did.
    fn divide_between_neighbours(&mut self, merges: &[(f64, [usize; 2])]) -> bool {
        // A part is a candidate once two of its merges have come up.
        let mut partners = vec![Vec::new(); self.parts.len()];
        let mut trios = Vec::new();
        for [part, receiver] in merges.iter().flat_map(|&(_, [a, b])| [[a, b], [b, a]]) {
            trios.extend(partners[part].iter().take(2).map(|&other| [part, other, receiver]));
            partners[part].push(receiver);
            if trios.len() >= TRIOS {
                break;
            }
        }
        let part = |place: usize| &*self.parts[place].1;
        let new: Vec<[usize; 3]> =
            trios.iter().copied().filter(|&trio| !self.divisions.contains_key(&self.ids(trio))).collect();
        let share = |&trio: &[usize; 3]| {
            let [whole, a, b] = trio;
            (self.ids(trio), best_division(part(whole), [a, b].map(part), self.model, self.random(whole as u64)))
        };
        let divisions: Vec<_> = new.iter().par_map(share).collect();
        self.work += new.iter().map(|trio| DIVIDE_WORK * weight(part(trio[0]))).sum::<f64>();
        self.divisions.extend(divisions);

        let before = |trio: [usize; 3]| trio.iter().map(|&place| penalty(part(place).error)).sum::<f64>();
        let costs = trios
            .into_iter()
            .filter_map(|trio| self.divisions[&self.ids(trio)].map(|(after, cut)| (after - before(trio), trio, cut)));
        let Some((_, trio, cut)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 < merges[0].0) else {
            return false;
        };
        let [behind, in_front] = fragment::split(&part(trio[0]).fragments, cut.plane, self.model);
        let grown =
            |receiver: usize, share: &[_]| Part::new(fragment::unite(&part(receiver).fragments, share), self.model);
        let receivers: [Part; 2] = rayon::join(|| grown(trio[1], &behind), || grown(trio[2], &in_front)).into();
        self.replace(&self.ids(trio).into_iter().collect(), receivers);
        true
    }
}
