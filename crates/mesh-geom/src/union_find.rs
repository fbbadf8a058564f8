//! Union-find (disjoint sets), for connected components.

use crate::Buckets;
use crate::dedup::Numbering;

/// Disjoint sets of the items `0..count`. The *root* of a set is always its lowest item, so results do not depend on
/// the order of the joins.
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    /// Puts each of `count` items in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The root of the set that `item` is in.
    #[inline]
    pub fn root(&mut self, mut item: u32) -> u32 {
        while self.parents[item as usize] != item {
            self.parents[item as usize] = self.parents[self.parents[item as usize] as usize];
            item = self.parents[item as usize];
        }
        item
    }

    /// Joins the sets of `a` and `b`, and returns the root of the result.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a.min(b)
    }

    /// Numbers the sets in the order of their roots.
    pub fn numbering(self) -> Numbering {
        Numbering::from_firsts(self.parents)
    }

    /// The items of each set, in ascending order.
    pub fn members(self) -> Vec<Vec<u32>> {
        let numbering = self.numbering();
        let buckets = Buckets::new(&numbering.numbers, numbering.kept.len());
        (0..buckets.key_count()).map(|group| buckets.get(group).to_vec()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_are_ordered_by_their_lowest_items() {
        let mut sets = UnionFind::new(7);
        assert_eq!([(5, 3), (6, 1), (3, 6), (4, 2)].map(|(a, b)| sets.join(a, b)), [3, 1, 1, 2]);
        assert_eq!(sets.members(), [vec![0], vec![1, 3, 5, 6], vec![2, 4]]);
    }
}
