//! Holds what would be written against the file that is there.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use crate::path_text::PathText;

/// What a write would do to a file.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Created,
    Changed,
    Removed,
}

#[derive(Clone)]
pub struct Change {
    pub path: PathBuf,
    pub effect: Effect,
}

impl Change {
    pub fn line(&self) -> String {
        let verb = match self.effect {
            Effect::Created => "be created",
            Effect::Changed => "change",
            Effect::Removed => "be removed",
        };
        format!("'{}' would {verb}", self.path.shown())
    }
}

/// The rest of the old file while all agrees, and else the effect.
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
