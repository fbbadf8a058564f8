/// Items grouped by a key, each group in ascending order: the corners round each point, for example.
pub struct Buckets {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Buckets {
    /// Groups the items `0..keys.len()` by their keys, which are below `key_count`.
    pub fn new(keys: &[u32], key_count: usize) -> Self {
        let mut starts = vec![0u32; key_count + 2];
        keys.iter().for_each(|&key| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        // Entry `key + 1` is the cursor of its bucket, and so ends up as the start of the next.
        let mut items = vec![0; keys.len()];
        for (item, &key) in keys.iter().enumerate() {
            let cursor = &mut starts[key as usize + 1];
            items[*cursor as usize] = item as u32;
            *cursor += 1;
        }
        starts.pop();
        Self { starts, items }
    }

    /// The number of keys.
    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The items with `key`.
    pub fn get(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
