//! Finds duplicate and unused items, and renumbers the rest. The work is parallel, and its result depends neither on
//! hashes nor on the thread count.

use rayon::prelude::*;

use crate::parallel::{Jobs, update};
use crate::{GRAIN, NONE, Rows};

/// Each shard scans all the hashes, so more than this many gain nothing.
const MAX_SHARDS: usize = 16;

/// [`Used`] sorts its indices, rather than fill a table, if they span more than this many items for each index.
const MAX_SPAN_PER_INDEX: usize = 16;

/// Folds a word into a hash. The constants are the fractional bits of pi and of the golden ratio.
#[inline]
pub fn mix(hash: u64, word: u32) -> u64 {
    let product = u128::from(hash ^ u64::from(word) ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// For each of `count` items, the lowest index of an item that is equal to it. Equal items must have equal hashes.
pub fn first_equal(
    count: usize,
    hash: impl Fn(usize) -> u64 + Sync,
    equal: impl Fn(usize, usize) -> bool + Sync,
) -> Vec<u32> {
    let mut hashes = vec![0; count];
    update(&mut hashes, |item, _| hash(item) as u32);
    // Each shard owns a range of hashes, and visits its items in order.
    let shards = rayon::current_num_threads().min(count.div_ceil(GRAIN)).clamp(1, MAX_SHARDS) as u64;
    let shard_of = |hash: u32| ((u64::from(hash) * shards) >> 32) as usize;
    let found: Vec<Vec<u32>> = (0..shards as usize)
        .par_map(|shard| {
            let mut items = members(&hashes, |hash| shard_of(hash) == shard);
            // Open addressing with linear probing, at most two thirds full.
            let mask = (items.len() + items.len() / 2 + 1).next_power_of_two() - 1;
            let mut table = vec![(0, NONE); mask + 1];
            for item in &mut items {
                let hash = hashes[*item as usize];
                let mut slot = hash as usize & mask;
                loop {
                    let (held_hash, held) = table[slot];
                    if held == NONE {
                        table[slot] = (hash, *item);
                        break;
                    }
                    if held_hash == hash && equal(held as usize, *item as usize) {
                        *item = held;
                        break;
                    }
                    slot = (slot + 1) & mask;
                }
            }
            items
        })
        .collect();

    let mut taken = vec![0; found.len()];
    let mut firsts = hashes;
    for entry in &mut firsts {
        let shard = shard_of(*entry);
        *entry = found[shard][taken[shard]];
        taken[shard] += 1;
    }
    firsts
}

/// The items whose hash passes `test`. The loop has no branch, since it could not be predicted.
fn members(hashes: &[u32], test: impl Fn(u32) -> bool) -> Vec<u32> {
    let count = hashes.iter().filter(|&&hash| test(hash)).count();
    let mut items = vec![0; count + 1];
    let mut filled = 0;
    for (item, &hash) in hashes.iter().enumerate() {
        items[filled] = item as u32;
        filled += usize::from(test(hash));
    }
    items.truncate(count);
    items
}

/// For each of `count` rows, the first row that is equal in every one of `streams`.
pub fn first_equal_rows(count: usize, streams: &[Rows]) -> Vec<u32> {
    first_equal(
        count,
        |row| streams.iter().fold(0, |hash, stream| stream.hash(row, hash)),
        |a, b| streams.iter().all(|stream| stream.equal(a, b)),
    )
}

/// For each position, the lowest index of an equal one.
pub fn first_equal_positions(positions: &[glam::Vec3]) -> Vec<u32> {
    // Adding zero turns -0 into 0.
    let key = |index: usize| (positions[index] + 0.0).to_array().map(f32::to_bits);
    first_equal(positions.len(), |index| key(index).into_iter().fold(0, mix), |a, b| key(a) == key(b))
}

/// New, consecutive indices for the items that are kept, in their old order.
pub struct Numbering {
    /// For each old index, the new one.
    pub numbers: Vec<u32>,
    /// For each new index, the old one.
    pub kept: Vec<u32>,
}

impl Numbering {
    /// Keeps the first of each set of equal items, as [`first_equal`] gives them.
    pub fn from_firsts(mut firsts: Vec<u32>) -> Self {
        let mut kept = Vec::new();
        for item in 0..firsts.len() {
            let first = firsts[item] as usize;
            if first == item {
                firsts[item] = kept.len() as u32;
                kept.push(item as u32);
            } else {
                firsts[item] = firsts[first];
            }
        }
        Self { numbers: firsts, kept }
    }

    /// Whether every item kept its number.
    pub fn keeps_all(&self) -> bool {
        self.kept.len() == self.numbers.len()
    }
}

/// The items that some index lists refer to, for dropping the unused ones.
///
/// The work grows with the number of indices and not of items, so that many small parts of one long list stay linear.
pub struct Used {
    /// The indices that occur, in ascending order.
    pub items: Vec<u32>,
    /// The place in `items` of each item from the first of them on; empty where they are too scattered for a table.
    places: Vec<u32>,
}

impl Used {
    /// Finds the items that any of `lists` refers to.
    pub fn by(lists: &[&[u32]]) -> Self {
        let all = || lists.iter().copied().flatten().copied();
        let (low, high) = all().fold((u32::MAX, 0), |(low, high), index| (low.min(index), high.max(index)));
        let span = high.saturating_sub(low) as usize + 1;
        if span > MAX_SPAN_PER_INDEX * lists.iter().map(|list| list.len()).sum::<usize>() {
            let mut items = Vec::from_iter(all());
            items.sort_unstable();
            items.dedup();
            return Self { items, places: Vec::new() };
        }
        // Marks of one byte stay in the cache for longer than the places would.
        let mut items = Vec::new();
        let mut places = vec![NONE; span];
        let mut is_used = vec![false; span];
        for &list in lists {
            for &index in list {
                is_used[(index - low) as usize] = true;
            }
        }
        for ((item, place), is_used) in (low..=high).zip(&mut places).zip(is_used) {
            if is_used {
                *place = items.len() as u32;
                items.push(item);
            }
        }
        Self { items, places }
    }

    #[inline]
    fn place(&self, item: u32) -> u32 {
        match self.places.get((item - self.items[0]) as usize) {
            Some(&place) => place,
            None => self.items.partition_point(|&used| used < item) as u32,
        }
    }

    /// Replaces each of `indices` by its place in `items`.
    pub fn renumber(&self, indices: &mut [u32]) {
        update(indices, |_, index| self.place(index));
    }

    /// The place in `items` of each of `indices`.
    pub fn places(&self, indices: &[u32]) -> Vec<u32> {
        indices.par_iter().with_min_len(GRAIN).map(|&index| self.place(index)).collect()
    }
}

/// The entry of `table` for each of `indices` (a gather), in parallel.
pub fn look_up<T: Copy + Send + Sync>(table: &[T], indices: &[u32]) -> Vec<T> {
    indices.par_iter().with_min_len(GRAIN).map(|&index| table[index as usize]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_map_across_shards() {
        let mut random = fastrand::Rng::with_seed(1);
        let values: Vec<u32> = (0..100_000).map(|_| random.u32(..30_000)).collect();
        let mut seen = std::collections::BTreeMap::new();
        let expected: Vec<u32> = (0..).zip(&values).map(|(index, value)| *seen.entry(value).or_insert(index)).collect();
        assert_eq!(first_equal_rows(values.len(), &[Rows::of_indices(&values)]), expected);
    }

    #[test]
    fn used_items_are_found_whether_close_or_scattered() {
        for far in [9, 4_000_000_000] {
            let used = Used::by(&[&[far, 5, 7, 5], &[6]]);
            assert_eq!((&used.items[..], used.places(&[7, far, 5])), (&[5, 6, 7, far][..], vec![2, 3, 0]));
        }
        assert_eq!(Used::by(&[&[]]).items, [0; 0]);
    }

    #[test]
    fn negative_zero_is_zero() {
        let points = [glam::Vec3::ZERO, glam::Vec3::X, -glam::Vec3::ZERO];
        assert_eq!(first_equal_positions(&points), [0, 1, 0]);
        assert_eq!(first_equal_rows(3, &[Rows::of_floats(&points)]), [0, 1, 0]);
    }
}
