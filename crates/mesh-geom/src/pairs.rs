//! Turns two index lists, such as positions and normals, into one.

use crate::NONE;
use crate::dedup::{Numbering, first_equal, mix};
use crate::parallel::indices_where;

/// A numbering of the distinct pairs in two index lists, which keeps the numbers of the first list.
///
/// The earliest pair with a given first index takes that index as its number. Other pairs follow, in order of use.
pub struct Pairs {
    /// The number of each corner's pair; `None` where that is the first list unchanged.
    pub indices: Option<Vec<u32>>,
    /// The second index of each pair; [`NONE`] for a first index that no corner uses.
    pub seconds: Vec<u32>,
    added_firsts: Vec<u32>,
}

impl Pairs {
    /// Numbers the pairs of `first`, whose values are below `first_count`, and `second`.
    pub fn number(first: &[u32], first_count: usize, second: &[u32]) -> Self {
        let mut seconds = vec![NONE; first_count];
        for (&a, &b) in first.iter().zip(second).rev() {
            seconds[a as usize] = b;
        }
        let others =
            indices_where(first.len(), |corner| seconds[first[corner as usize] as usize] != second[corner as usize]);
        if others.is_empty() {
            return Self { indices: None, seconds, added_firsts: Vec::new() };
        }

        let pair = |other: usize| (first[others[other] as usize], second[others[other] as usize]);
        let hash = |other| mix(mix(0, pair(other).0), pair(other).1);
        let added = Numbering::from_firsts(first_equal(others.len(), hash, |a, b| pair(a) == pair(b)));
        let mut indices = first.to_vec();
        for (&corner, &number) in others.iter().zip(&added.numbers) {
            indices[corner as usize] = first_count as u32 + number;
        }
        seconds.extend(added.kept.iter().map(|&other| pair(other as usize).1));
        let added_firsts = added.kept.iter().map(|&other| pair(other as usize).0).collect();
        Self { indices: Some(indices), seconds, added_firsts }
    }

    /// The first index of each pair.
    pub fn firsts(&self) -> Vec<u32> {
        let kept = (self.seconds.len() - self.added_firsts.len()) as u32;
        (0..kept).chain(self.added_firsts.iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_indices_keep_their_numbers() {
        let pairs = Pairs::number(&[2, 0, 2, 2, 0, 2], 3, &[7, 8, 9, 7, 5, 9]);
        assert_eq!(pairs.firsts(), [0, 1, 2, 2, 0]);
        assert_eq!(pairs.seconds, [8, NONE, 7, 9, 5]);
        assert_eq!(pairs.indices.unwrap(), [2, 0, 3, 2, 4, 3]);
    }
}
