//! Reduces the number of parts, by merging two or by dividing one between two neighbours.

use foldhash::HashSet;

use super::fragment;
use super::model::EXACT;
use super::part::Part;
use super::recut::{best_division, penalty};
use super::search::{Search, weight, worst};
use crate::parallel::Jobs;

/// A merge whose error exceeds this fraction of the worst error is worth trying to avoid.
const COSTLY: f32 = 0.85;

/// The number of trios, each a part and two neighbours to divide it between, that are tried in place of such a merge.
const TRIOS: usize = 12;

/// A union counts as this much worse than its worse half at least, so that no merge is free.
const MERGE_SURCHARGE: f32 = 1.001;

/// What these steps add to [`Search::work`], where a recut adds 1.
const ESTIMATES_PER_WORK: f64 = 40.0;
const MERGE_WORK: f64 = 0.2;
const DIVIDE_WORK: f64 = 0.4;

impl Search<'_> {
    /// Each pair of parts that is near enough to merge, with an estimate of the error of its union.
    fn mergeable(&mut self, tolerance: f32) -> Vec<([usize; 2], f32)> {
        // The reach doubles until there is a pair for every two parts.
        let mut reach = 2.0 * worst(&self.parts).max(tolerance).max(EXACT);
        let mut pairs = self.pairs_within(reach);
        while pairs.len() < self.parts.len() / 2 {
            reach *= 2.0;
            pairs = self.pairs_within(reach);
        }
        let new = pairs.iter().filter(|&&pair| !self.unions.contains_key(&self.ids(pair)));
        let estimate = |pair: [usize; 2]| {
            let points = pair.map(|place| &self.parts[place].1.hull.vertices[..]).concat();
            (self.ids(pair), self.model.trial_error(&points, f32::MAX))
        };
        let estimates: Vec<_> = new.copied().par_map(estimate).collect();
        self.work += estimates.len() as f64 / ESTIMATES_PER_WORK;
        self.unions.extend(estimates);
        pairs.into_iter().map(|pair| (pair, self.unions[&self.ids(pair)])).collect()
    }

    /// Merges the cheapest pairs until there are at most `max_parts` parts, and then for as long as `tolerance` holds.
    pub fn merge_to(&mut self, max_parts: usize, tolerance: f32) {
        let mut refused = HashSet::default();
        while self.parts.len() > 1 {
            let is_forced = self.parts.len() > max_parts;
            let costs = self.mergeable(tolerance).into_iter().filter_map(|(pair, error)| {
                let [a, b] = pair.map(|place| self.parts[place].1.error);
                let may_fit = error < tolerance + 0.5 * self.model.field.step && a.max(b) <= tolerance;
                let cost = penalty(MERGE_SURCHARGE * error.max(a).max(b)) - penalty(a) - penalty(b);
                (is_forced || (may_fit && !refused.contains(&self.ids(pair)))).then_some((cost, pair))
            });
            let mut costs: Vec<(f64, [usize; 2])> = costs.collect();
            costs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some(&(cost, pair)) = costs.first() else { return };
            if is_forced
                && cost > penalty(COSTLY * worst(&self.parts).max(tolerance))
                && self.divide_between_neighbours(&costs)
            {
                continue;
            }
            let united = self.parts[pair[0]].1.united(&self.parts[pair[1]].1, self.model);
            self.work += MERGE_WORK * weight(&united);
            if is_forced || united.error <= tolerance {
                self.replace(&self.ids(pair).into_iter().collect(), [united]);
            } else {
                refused.insert(self.ids(pair));
            }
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
