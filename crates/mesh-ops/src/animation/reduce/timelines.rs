//! Chooses the times of keys. In glTF, a list of times costs as much JSON as thirty keys cost data, so channels share
//! one wherever that is smaller, although each then has keys that it could do without.

use super::curve::Curve;

/// About the bytes of JSON for one list of times.
const LIST_SIZE: f64 = 110.0;

/// About the bytes of one time.
const TIME_SIZE: f64 = 3.0;

/// Channels that have their keys at the same frames.
pub struct Timeline {
    /// The numbers of the channels.
    pub members: Vec<usize>,
    pub keys: Vec<usize>,
}

/// Few frames at which keys keep all of `curves` within their allowances. From each key, it goes as far as it can.
pub fn shared_keys(curves: &[&Curve]) -> Vec<usize> {
    let candidates = &curves[0].frames().candidates;
    let last = candidates.len() - 1;
    let mut keys = vec![candidates[0]];
    let mut from = 0;
    while from < last {
        let fits = |to: usize| curves.iter().all(|curve| curve.fits_between(candidates[from], candidates[to]));
        // Steps that double, and then halve, keep a long still stretch from costing the square of its length.
        let mut to = from + 1;
        let mut step = 1;
        while to + step <= last && fits(to + step) {
            to += step;
            step *= 2;
        }
        while step > 1 {
            step /= 2;
            if to + step <= last && fits(to + step) {
                to += step;
            }
        }
        keys.push(candidates[to]);
        from = to;
    }
    keys
}

impl Timeline {
    pub fn new(members: Vec<usize>, curves: &[Curve]) -> Self {
        let keys = match members[..] {
            [only] => curves[only].own_keys.clone(),
            _ => shared_keys(&Vec::from_iter(members.iter().map(|&member| &curves[member]))),
        };
        Self { members, keys }
    }

    fn size(&self, curves: &[Curve]) -> f64 {
        let key_size: f64 = self.members.iter().map(|&member| curves[member].key_size).sum();
        LIST_SIZE + self.keys.len() as f64 * (TIME_SIZE + key_size)
    }
}

/// Puts the `members` of `curves` on timelines that are small in total.
pub fn plan(mut members: Vec<usize>, curves: &[Curve]) -> Vec<Timeline> {
    members.sort_by_key(|&member| curves[member].own_keys.len());
    best_split(&members, curves)
}

/// The timelines of each half of `members`, with the two in the middle joined if that is smaller.
fn best_split(members: &[usize], curves: &[Curve]) -> Vec<Timeline> {
    if members.len() < 2 {
        return members.iter().map(|&member| Timeline::new(vec![member], curves)).collect();
    }
    let (sparse, dense) = members.split_at(members.len() / 2);
    let mut apart = best_split(sparse, curves);
    let mut others = best_split(dense, curves).into_iter();
    // The two timelines that meet in the middle need about as many keys as each other.
    if let Some((before, after)) = apart.pop().zip(others.next()) {
        let joined = Timeline::new([&before.members[..], &after.members].concat(), curves);
        if joined.size(curves) <= before.size(curves) + after.size(curves) {
            apart.push(joined);
        } else {
            apart.extend([before, after]);
        }
    }
    apart.extend(others);
    apart
}
