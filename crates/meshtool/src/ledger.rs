//! Who reads and who writes each file of a run, so that no output replaces an input or another output.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::problem::Problem;

/// `path`, absolute and with links resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved =
        absolute.ancestors().find_map(|start| Some((start.canonicalize().ok()?, absolute.strip_prefix(start).ok()?)));
    let Some((mut resolved, rest)) = resolved else { return absolute };
    for part in rest.components() {
        match part {
            std::path::Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// The same for all spellings of one file.
pub fn key(path: &Path) -> PathBuf {
    let resolved = resolve(path);
    if cfg!(any(windows, target_os = "macos")) { resolved.to_string_lossy().to_lowercase().into() } else { resolved }
}

#[derive(Default)]
pub struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    read: HashSet<PathBuf>,
    /// With the task that writes it.
    written: HashMap<PathBuf, usize>,
    /// For each folder looked into, how many glTF files use each buffer.
    buffer_users: HashMap<PathBuf, HashMap<PathBuf, usize>>,
}

impl Ledger {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Marks files as inputs, by their [`key`].
    pub fn protect(&self, keys: impl IntoIterator<Item = PathBuf>) {
        self.entries().read.extend(keys);
    }

    /// Lets `task` write `path`, unless that is an input or another task's output.
    pub fn claim(&self, task: usize, path: &Path) -> Result<(), Problem> {
        let key = key(path);
        let mut entries = self.entries();
        if entries.read.contains(&key) {
            let message = format!("writing '{}' would replace an input; only --in-place does that", path.display());
            return Err(Problem::new("replaces-input", message));
        }
        if *entries.written.entry(key).or_insert(task) != task {
            return Err(Problem::new(
                "output-collision",
                format!("another input is also written to '{}'", path.display()),
            ));
        }
        Ok(())
    }

    /// Lets an edit in place replace `part`, if it is among the files that the input `used` and no other file's buffer.
    pub fn claim_in_place(&self, task: usize, part: &Path, used: &[PathBuf]) -> Result<(), Problem> {
        if !part.exists() {
            return self.claim(task, part);
        }
        let part = resolve(part);
        let folder = part.parent().unwrap_or(&part);
        let mut entries = self.entries();
        let users = entries.buffer_users.entry(folder.to_owned()).or_insert_with(|| count_buffer_users(folder));
        if used.contains(&part) && users.get(&part).is_none_or(|&count| count <= 1) {
            return Ok(());
        }
        let message =
            format!("writing '{}' would replace a file that is not this input's alone; use --out-dir", part.display());
        Err(Problem::new("replaces-input", message))
    }
}

fn count_buffer_users(folder: &Path) -> HashMap<PathBuf, usize> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let documents =
        files.filter(|path| mesh_io::Format::of_path(path) == Some(mesh_io::Format::Gltf) && path.is_file());
    let mut users = HashMap::new();
    documents
        .flat_map(|path| mesh_io::Format::buffer_files(&path))
        .for_each(|buffer| *users.entry(buffer).or_default() += 1);
    users
}
