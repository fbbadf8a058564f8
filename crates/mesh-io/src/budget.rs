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
    pub fn for_stored(bytes: u64, limits: &Limits) -> Self {
        let budget =
            Self { allowance: limits.decoded_bytes, left: limits.decoded_bytes.into(), files: RefCell::default() };
        budget.add_stored(bytes);
        budget
    }

    fn add_stored(&self, bytes: u64) {
        self.left.update(|left| left.saturating_add(bytes.saturating_mul(Limits::DECODED_PER_STORED)));
    }

    /// Counts a file that the input refers to: as stored data the first time, and as one more copy after that.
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

    /// Takes `count` rows of `size` bytes, before they are allocated, and returns their length.
    pub fn spend(&self, count: usize, size: usize) -> Result<usize> {
        let bytes = count.saturating_mul(size);
        let left = self.left().checked_sub(bytes as u64).filter(|_| isize::try_from(bytes).is_ok());
        self.left.set(left.ok_or_else(|| self.exceeded(&format!("{} more", byte_size(bytes as u64))))?);
        Ok(bytes)
    }

    /// The refusal of `claim`.
    pub fn exceeded(&self, claim: &str) -> Error {
        let limit = format!("{} plus {} times the file's size", byte_size(self.allowance), Limits::DECODED_PER_STORED);
        let message = format!("{claim} would take the decoded data past the limit of {limit}");
        Error::new(ErrorKind::TooLarge, message).with_remedy(Remedy::Raise(Setting::MaxDecoded))
    }
}
