//! How a pipeline reads its inputs, where it writes, and which warnings it accepts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mesh_io::{Folders, Format, ReadOptions, Roots, WriteOptions};

/// How each input is read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InputOptions {
    /// The format to read, whatever the content and the extension say.
    pub format: Option<Format>,
    /// The frame rate, the limits and recentring. A pipeline works out the other fields from its steps and its output.
    pub read: ReadOptions,
    /// Further folders that textures and buffers may come from. They are also searched for missing textures.
    pub asset_roots: Vec<PathBuf>,
    /// The folder of each ROS package that is not found on its own, by the name in its `package://` URIs.
    pub packages: Vec<(String, PathBuf)>,
    /// Files whose animation clips are added to each input, with bones matched by name.
    pub attached_clips: Vec<PathBuf>,
    /// What is known of the contents of folders. All inputs share it, so that each folder is listed once.
    folders: Arc<Folders>,
}

impl InputOptions {
    /// Where an input's references may reach, besides its own folder. `found_in` is the folder that was given for it.
    pub fn reference_roots(&self, found_in: Option<&Path>) -> Roots {
        Roots {
            given: found_in.map(Path::to_owned),
            assets: self.asset_roots.clone(),
            packages: self.packages.clone(),
            working: Some(".".into()),
            folders: self.folders.clone(),
        }
    }
}

/// Where the results go.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Destination {
    /// Nothing is written, as when inputs are only inspected.
    #[default]
    Nowhere,
    /// The one result goes to standard output.
    StandardOutput,
    /// The one result goes to something like `/dev/null` or a named pipe, which is written to and not replaced.
    Device(PathBuf),
    /// The one result goes to this file, with any further files beside it.
    File(PathBuf),
    /// Each result goes under this folder, which mirrors the folder that its input was found in.
    Folder(PathBuf),
    /// Each result replaces its input, unless it would lose something that no step asked for.
    InPlace,
}

impl Destination {
    /// Whether it holds one result only.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::File(_)) || self.is_stream()
    }

    /// Whether it takes the bytes of one file and no more.
    pub fn is_stream(&self) -> bool {
        matches!(self, Self::Device(_) | Self::StandardOutput)
    }
}

/// Where and how each result is written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OutputOptions {
    /// Where the results go.
    pub destination: Destination,
    /// The format to write; `None` keeps each input's own.
    pub format: Option<Format>,
    /// What the writers are told.
    pub write: WriteOptions,
    /// Whether to write nothing, and only find out which files would change.
    pub check_only: bool,
}

/// Which warnings fail an input.
#[derive(Clone, Debug, Default)]
pub struct WarningPolicy {
    /// Whether every warning does, unless it is allowed.
    pub strict: bool,
    /// The codes of the warnings that pass, even if they tell of a loss in an edit in place. "all" is every code.
    pub allowed: Vec<String>,
}

impl WarningPolicy {
    /// Whether warnings with this code were explicitly accepted.
    pub fn allows(&self, code: &str) -> bool {
        self.allowed.iter().any(|allowed| allowed == code || allowed == "all")
    }

    /// Whether a warning with this code fails its input.
    pub fn denies(&self, code: &str) -> bool {
        self.strict && !self.allows(code)
    }
}
