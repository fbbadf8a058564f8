//! Compares what would be written with the file that is there.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// What a write would do to a file.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// It does not exist yet.
    Created,
    /// Its bytes would differ.
    Changed,
    /// It is left over from an earlier output.
    Removed,
}

/// A file that a write would not leave as it is.
#[derive(Clone, Debug)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// What would happen to it.
    pub effect: Effect,
}

/// Takes the new bytes. It holds the unread rest of the old file while the two agree, and from then on the effect.
pub struct Comparison(Result<BufReader<File>, Effect>);

impl Comparison {
    pub fn with(path: &Path) -> io::Result<Self> {
        match File::open(path) {
            Ok(file) => Ok(Self(Ok(BufReader::with_capacity(1 << 16, file)))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self(Err(Effect::Created))),
            Err(error) => Err(error),
        }
    }

    /// `None` if the file would stay as it is.
    pub fn finish(self) -> io::Result<Option<Effect>> {
        match self.0 {
            Ok(mut old) => Ok((!old.fill_buf()?.is_empty()).then_some(Effect::Changed)),
            Err(effect) => Ok(Some(effect)),
        }
    }
}

impl Write for Comparison {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let (Ok(old), false) = (&mut self.0, bytes.is_empty()) {
            let ahead = old.fill_buf()?;
            let length = ahead.len().min(bytes.len());
            if length > 0 && ahead[..length] == bytes[..length] {
                old.consume(length);
                return Ok(length);
            }
            self.0 = Err(Effect::Changed);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
