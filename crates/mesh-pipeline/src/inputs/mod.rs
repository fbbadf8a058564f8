//! Finds, pairs and reads the inputs of a pipeline.

mod dependencies;
mod find;
mod pairing;
mod read;
mod shard;

use std::path::{Path, PathBuf};

pub use dependencies::{Dependencies, TextureSearch};
pub use find::{Found, SkippedFolders, Wanted, expand, find, has_wildcard};
pub(crate) use pairing::pair;
pub use pairing::side_without;
pub use read::Loaded;
pub(crate) use read::{open, read};
pub use shard::Shard;

use crate::Error;

/// One file to read.
#[derive(Clone, Debug)]
pub struct Input {
    /// The path as the user would write it; `-` for standard input.
    pub path: PathBuf,
    /// Where it goes under an output folder.
    pub relative: PathBuf,
    /// The folder that was given, if the file was found in one.
    pub found_in: Option<PathBuf>,
    /// Why it cannot be processed, if that is known before it is read.
    pub error: Option<Error>,
}

impl Input {
    /// A file that was named, rather than found in a folder.
    pub fn named(path: PathBuf) -> Self {
        Self { relative: path.file_name().unwrap_or_default().into(), path, found_in: None, error: None }
    }

    /// Whether it stands for standard input.
    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }
}

/// One unit of work, which succeeds or fails as a whole.
#[derive(Debug)]
pub struct Task {
    /// The input that the task is reported under.
    pub input: Input,
    /// The inputs that are merged with it, drawn beside it or compared with it.
    pub others: Vec<Input>,
    /// The main file to write, if the destination is a file or a folder.
    pub output: Option<PathBuf>,
}

/// Why the inputs do not fit a pipeline as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputsError {
    /// It was named more than once.
    #[error("standard input can be read only once")]
    StandardInputTwice,
    /// It is no file.
    #[error("standard input cannot be replaced in place")]
    StandardInputInPlace,
    /// It was to be compared with a folder.
    #[error("standard input has no name to look for in a folder; compare it with a file")]
    StandardInputAgainstFolder,
    /// The destination holds one result, and there are this many inputs.
    #[error("the destination takes one input, and there are {0}")]
    SeveralForOneOutput(usize),
    /// A step writes to a path of its own, and there are this many inputs.
    #[error("a step that writes a file of its own takes one input, and there are {0}")]
    SeveralForFixedFile(usize),
    /// A comparison was given this many arguments.
    #[error("name two files or two folders to compare, not {0}")]
    NotTwoSides(usize),
}
