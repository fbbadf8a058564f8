use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, ErrorKind, Result};

const ALLOWANCE: u64 = 1 << 30;
const BYTES_PER_STORED_BYTE: u64 = 32;

/// Caps what one file may decode to, since compression and sparse data let a tiny file claim any size.
pub struct Budget(AtomicU64);

impl Budget {
    pub fn for_stored(bytes: u64) -> Self {
        let budget = Self(AtomicU64::new(ALLOWANCE));
        budget.add_stored(bytes);
        budget
    }

    pub fn add_stored(&self, bytes: u64) {
        self.0.fetch_add(bytes.saturating_mul(BYTES_PER_STORED_BYTE), Relaxed);
    }

    pub fn left(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// Takes `count` rows of `size` bytes, before they are allocated, and returns their length.
    pub fn spend(&self, count: usize, size: usize) -> Result<usize> {
        let bytes = count.saturating_mul(size);
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes as u64)).map(|_| bytes).map_err(|_| {
            let limit = format!("1 GiB plus {BYTES_PER_STORED_BYTE} times the file's size");
            Error::new(ErrorKind::TooLarge, format!("{bytes} more bytes would take the decoded data past {limit}"))
        })
    }
}
