//! Makes the parts fewer.

use foldhash::HashSet;
use mesh_geom::parallel::Jobs;

use super::atom;
use super::model::EXACT;
use super::part::Part;
use super::recut::{share_out, strain};
use super::search::{Search, weight, worst};

/// A merge whose error comes this near the worst is worth trying to avoid.
const COSTLY: f32 = 0.85;

/// Parts with two heirs that are tried in place of one merge.
const TRIOS: usize = 12;

impl Search<'_> {
    /// Each pair that is near enough to merge, with about the error of its union.
    fn mergeable(&mut self, tolerance: f32) -> Vec<([usize; 2], f32)> {
        let mut reaches =
            std::iter::successors(Some(2.0 * worst(&self.parts).max(tolerance).max(EXACT)), |it| Some(2.0 * it));
        let enough = self.parts.len() / 2;
        let pairs =
            reaches.find_map(|it| Some(self.pairs_within(it)).filter(|it| it.len() >= enough)).unwrap_or_default();
        let new = pairs.iter().filter(|&&pair| !self.unions.contains_key(&self.numbers(pair)));
        let estimate = |pair: [usize; 2]| {
            let points = pair.map(|place| &self.parts[place].1.hull.vertices[..]).concat();
            (self.numbers(pair), self.model.trial_error(&points, f32::MAX))
        };
        let estimates: Vec<_> = new.copied().par_map(estimate).collect();
        self.work += estimates.len() as f64 / 40.0;
        self.unions.extend(estimates);
        pairs.into_iter().map(|pair| (pair, self.unions[&self.numbers(pair)])).collect()
    }

    /// Merges the pairs that strain least until there are at most `most` parts, and then while `tolerance` holds.
    pub fn merge_to(&mut self, most: usize, tolerance: f32) {
        let mut refused = HashSet::default();
        while self.parts.len() > 1 {
            let is_forced = self.parts.len() > most;
            let costs = self.mergeable(tolerance).into_iter().filter_map(|(pair, error)| {
                let [a, b] = pair.map(|place| self.parts[place].1.error);
                let may_fit = error < tolerance + 0.5 * self.model.field.step && a.max(b) <= tolerance;
                let cost = strain(1.001 * error.max(a).max(b)) - strain(a) - strain(b);
                (is_forced || (may_fit && !refused.contains(&self.numbers(pair)))).then_some((cost, pair))
            });
            let mut costs: Vec<(f64, [usize; 2])> = costs.collect();
            costs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some(&(cost, pair)) = costs.first() else { return };
            if is_forced && cost > strain(COSTLY * worst(&self.parts).max(tolerance)) && self.dissolve(&costs) {
                continue;
            }
            let united = self.parts[pair[0]].1.united(&self.parts[pair[1]].1, self.model);
            self.work += 0.2 * weight(&united);
            if is_forced || united.error <= tolerance {
                self.replace(&self.numbers(pair).into_iter().collect(), [united]);
            } else {
                refused.insert(self.numbers(pair));
            }
        }
    }

    /// Shares a part out between two neighbours, if that strains less than the first of `merges`, the cheapest.
    fn dissolve(&mut self, merges: &[(f64, [usize; 2])]) -> bool {
        // A part is a candidate once two of its merges have come up.
        let (mut partners, mut trios) = (vec![Vec::new(); self.parts.len()], Vec::new());
        for [part, heir] in merges.iter().flat_map(|&(_, [a, b])| [[a, b], [b, a]]) {
            trios.extend(partners[part].iter().take(2).map(|&other| [part, other, heir]));
            partners[part].push(heir);
            if trios.len() >= TRIOS {
                break;
            }
        }
        let part = |place: usize| &*self.parts[place].1;
        let new: Vec<[usize; 3]> =
            trios.iter().copied().filter(|&trio| !self.shares.contains_key(&self.numbers(trio))).collect();
        let share = |&trio: &[usize; 3]| {
            let [whole, a, b] = trio;
            (self.numbers(trio), share_out(part(whole), [a, b].map(part), self.model, self.random(whole as u64)))
        };
        let shares: Vec<_> = new.iter().par_map(share).collect();
        self.work += new.iter().map(|trio| 0.4 * weight(part(trio[0]))).sum::<f64>();
        self.shares.extend(shares);

        let before = |trio: [usize; 3]| trio.iter().map(|&place| strain(part(place).error)).sum::<f64>();
        let costs = trios
            .into_iter()
            .filter_map(|trio| self.shares[&self.numbers(trio)].map(|(after, cut)| (after - before(trio), trio, cut)));
        let Some((_, trio, cut)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 < merges[0].0) else {
            return false;
        };
        let [behind, in_front] = atom::split(&part(trio[0]).atoms, cut.plane, self.model);
        let grown = |heir: usize, share: &[_]| Part::new(atom::unite(&part(heir).atoms, share), self.model);
        let heirs: [Part; 2] = rayon::join(|| grown(trio[1], &behind), || grown(trio[2], &in_front)).into();
        self.replace(&self.numbers(trio).into_iter().collect(), heirs);
        true
    }
}
