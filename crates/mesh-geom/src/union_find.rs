//! Items that are joined into groups, two at a time.

use crate::Buckets;
use crate::dedup::Numbering;

/// A group goes by the number of its lowest item, its *leader*.
pub struct UnionFind(Vec<u32>);

impl UnionFind {
    /// Each item alone.
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// Of the group that `item` is in.
    pub fn leader(&mut self, mut item: u32) -> u32 {
        while self.0[item as usize] != item {
            self.0[item as usize] = self.0[self.0[item as usize] as usize];
            item = self.0[item as usize];
        }
        item
    }

    /// Returns the leader of the joined group.
    pub fn join(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b) as usize] = a.min(b);
        a.min(b)
    }

    /// Numbers the groups in the order of their leaders.
    pub fn numbering(self) -> Numbering {
        Numbering::from_firsts(self.0)
    }

    /// The items of each group.
    pub fn members(self) -> Vec<Vec<u32>> {
        let numbering = self.numbering();
        let buckets = Buckets::new(&numbering.numbers, numbering.kept.len());
        (0..buckets.key_count()).map(|group| buckets.get(group).to_vec()).collect()
    }
}
