//! A counting sort that groups item indices by a small key, in compressed sparse row form.

/// Slots are found for this many items before any is stored. A store whose address waits for a cache miss holds up the
/// loads after it on some CPUs, which made scattered keys four times as slow.
const BLOCK: usize = 256;

/// Item indices grouped by a key, each group in ascending order: the corners at each vertex, for example.
pub struct Buckets {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Buckets {
    /// Groups the items `0..keys.len()` by their keys, which are below `key_count`.
    pub fn new(keys: &[u32], key_count: usize) -> Self {
        let mut starts = vec![0u32; key_count + 2];
        for &key in keys.iter() {
            starts[key as usize + 2] += 1;
        }
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        // Entry `key + 1` is the cursor of its bucket, and so ends up as the start of the next.
        let mut items = vec![0; keys.len()];
        let mut slots = [0; BLOCK];
        for (number, block) in keys.chunks(BLOCK).enumerate() {
            for (slot, &key) in slots.iter_mut().zip(block) {
                let cursor = &mut starts[key as usize + 1];
                *slot = std::mem::replace(cursor, *cursor + 1);
            }
            for (item, &slot) in (number * BLOCK..).zip(&slots[..block.len()]) {
                items[slot as usize] = item as u32;
            }
        }
        starts.pop();
        Self { starts, items }
    }

    /// The number of keys.
    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The items with `key`.
    #[inline]
    pub fn get(&self, key: usize) -> &[u32] {
        self.span(key..key + 1)
    }

    /// The items of each key in `keys`, one group after another.
    #[inline]
    pub fn span(&self, keys: std::ops::Range<usize>) -> &[u32] {
        &self.items[self.starts[keys.start] as usize..self.starts[keys.end] as usize]
    }
}
