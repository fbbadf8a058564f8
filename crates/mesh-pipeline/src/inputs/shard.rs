//! Divides the inputs between machines.

use std::path::{Component, Path};

/// One of several disjoint subsets of the inputs. A path's shard depends on the path alone, so adding a file moves no other,
/// and each machine's cache stays of use.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// Counted from 0.
    index: u64,
    count: u64,
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index + 1, self.count)
    }
}

impl Shard {
    /// Reads `I/N`, which is the Ith of N shards.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text.split_once('/').map(|(index, count)| (index.trim().parse::<u64>(), count.trim().parse())) {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => Ok(Self { index: index - 1, count }),
            _ => Err("it is I/N, with I from 1 to N, such as 1/4"),
        }
    }

    /// Whether the input at `path` belongs to this shard.
    pub fn contains(self, path: &Path) -> bool {
        let parts = path.components().filter(|part| *part != Component::CurDir);
        let portable = parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/");
        xxhash_rust::xxh3::xxh3_64(portable.as_bytes()) % self.count == self.index
    }
}
