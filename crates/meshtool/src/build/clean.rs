//! Removes files that a build made, and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::stamp::{Content, Files, Stamp};
use crate::job::Outcome;
use crate::path_text::PathText;
use crate::problem::Problem;
use crate::report::Reporter;
use crate::staging::temporary;

/// Removes the files of `made` that still hold what was written, or with `dry_run` only says so. Each is reported as
/// an input would be. Returns those that could not be removed.
pub fn remove<'a>(
    made: impl Iterator<Item = &'a Stamp>,
    files: &Files,
    dry_run: bool,
    reporter: &mut Reporter,
) -> Vec<Stamp> {
    let mut versions = BTreeMap::<&Path, Vec<&Stamp>>::new();
    made.for_each(|stamp| versions.entry(&stamp.path.0).or_default().push(stamp));
    let mut left = Vec::new();
    for (path, versions) in versions {
        let now = files.restamp(versions[0]);
        if now.content == Content::Absent {
            continue;
        }
        let mut outcome = Outcome::default();
        let is_ours = versions.iter().any(|version| version.agrees_with(&now));
        if !is_ours {
            outcome.warnings.add(mesh_core::Code::Skipped, "it was changed after it was built, so it stays");
        } else if let Some(Err(error)) = (!dry_run).then(|| fs::remove_file(path)) {
            outcome.problem = Some(Problem::new("io", format!("it cannot be removed: {error}")));
            left.push(now);
        }
        let is_removed = is_ours && outcome.problem.is_none();
        let line = format!("{} {}", if dry_run { "would remove" } else { "removed" }, path.shown());
        outcome.summary.fields.insert("removed".to_owned(), is_removed.into());
        let is_shown = is_removed && (dry_run || !reporter.is_quiet());
        outcome.summary.verbatim = Some(Vec::from_iter(is_shown.then(|| crate::terminal::printable(&line))));
        reporter.report(path, &outcome, None);
    }
    left
}

/// Removes the folders that a build made and that are now empty.
pub fn remove_empty_folders(cache: &mut Cache) {
    cache.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(&folder.0)));
    cache.folders.retain(|folder| folder.0.is_dir());
}

/// Removes the temporary files that killed builds left beside `outputs`.
pub fn sweep<'a>(cache: &mut Cache, outputs: impl Iterator<Item = &'a PathBuf>) {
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
