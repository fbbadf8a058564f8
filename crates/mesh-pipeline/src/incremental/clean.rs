//! Removes files that a build made, and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Mode;
use super::cache::Cache;
use super::stamp::{Content, Files, Stamp};
use crate::files::temporary;

/// What became of an earlier output that was to be removed.
#[derive(Debug)]
pub enum Removal {
    /// It was removed, or in a dry run would be.
    Removed(PathBuf),
    /// It stays, since it was edited after it was built.
    Edited(PathBuf),
    /// The system refused to remove it.
    Failed(PathBuf, io::Error),
}

/// Removes those of `outputs` that still hold what was written. Also returns the ones that could not be removed.
pub fn remove<'a>(outputs: impl Iterator<Item = &'a Stamp>, files: &Files, mode: Mode) -> (Vec<Removal>, Vec<Stamp>) {
    // A killed build leaves it open which of two versions a file has.
    let mut versions = BTreeMap::<&Path, Vec<&Stamp>>::new();
    for stamp in outputs {
        versions.entry(&stamp.path.0).or_default().push(stamp);
    }
    let mut removals = Vec::new();
    let mut left = Vec::new();
    for (path, versions) in versions {
        let now = files.restamp(versions[0]);
        if now.content == Content::Absent {
            continue;
        }
        if !versions.iter().any(|version| version.agrees_with(&now)) {
            removals.push(Removal::Edited(path.to_owned()));
        } else if mode == Mode::Write
            && let Err(error) = fs::remove_file(path)
        {
            removals.push(Removal::Failed(path.to_owned(), error));
            left.push(now);
        } else {
            removals.push(Removal::Removed(path.to_owned()));
        }
    }
    (removals, left)
}

/// Removes the folders that a build made and that are now empty.
pub fn remove_empty_folders(cache: &mut Cache) {
    for folder in cache.folders.iter().rev() {
        drop(fs::remove_dir(&folder.0));
    }
    cache.folders.retain(|folder| folder.0.is_dir());
}

/// Removes the temporary files that killed builds left beside `outputs`.
pub fn remove_temporary_files<'a>(cache: &mut Cache, outputs: impl Iterator<Item = &'a PathBuf>) {
    if cache.killed.is_empty() {
        return;
    }
    let prefixes = Vec::from_iter(cache.killed.drain(..).map(temporary::prefix));
    for folder in BTreeSet::from_iter(outputs.map(|output| output.with_file_name("."))) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(|name| prefixes.iter().any(|prefix| name.starts_with(prefix))) {
                drop(fs::remove_file(entry.path()));
            }
        }
    }
}
