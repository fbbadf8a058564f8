use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use mesh_core::{Limits, Remedy, Setting, byte_size};

use crate::{Error, ErrorKind, Result};

/// Caps what one file may decode to, since compression, sparse data and sharing let a tiny file claim any size.
pub struct Budget {
    allowance: u64,
    left: Cell<u64>,
    files: RefCell<HashSet<PathBuf>>,
}

impl Budget {
    /// The budget for an input of `bytes` bytes.
    pub fn for_stored(bytes: u64, limits: &Limits) -> Self {
        let budget =
            Self { allowance: limits.decoded_bytes, left: limits.decoded_bytes.into(), files: RefCell::default() };
        budget.add_stored(bytes);
        budget
    }

    fn add_stored(&self, bytes: u64) {
        self.left.update(|left| left.saturating_add(bytes.saturating_mul(Limits::DECODED_PER_STORED)));
    }

    /// Accounts for a file that the input refers to. Its first use raises the budget, and each
    /// further use spends it.
    pub fn add_file(&self, path: &Path) -> Result<()> {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        if self.files.borrow_mut().insert(path.to_owned()) {
            self.add_stored(size);
            return Ok(());
        }
        self.spend(size as usize, 1).map(drop)
    }

    pub fn left(&self) -> u64 {
        self.left.get()
    }

    /// Spends `count` rows of `size` bytes, and returns their total size. Call it before allocating
    /// them.
    pub fn spend(&self, count: usize, size: usize) -> Result<usize> {
        let bytes = count.saturating_mul(size);
        if bytes as u64 > self.left() || isize::try_from(bytes).is_err() {
            return Err(self.exceeded(&format!("{} more", byte_size(bytes as u64))));
        }
        self.left.set(self.left() - bytes as u64);
        Ok(bytes)
    }

    /// The error for going over the budget. `claim` describes what did not fit.
    pub fn exceeded(&self, claim: &str) -> Error {
        let limit = format!("{} plus {} times the file's size", byte_size(self.allowance), Limits::DECODED_PER_STORED);
        let message = format!("{claim} would take the decoded data past the limit of {limit}");
        Error::new(ErrorKind::TooLarge, message).with_remedy(Remedy::Raise(Setting::MaxDecoded))
    }
}
