//! Tells whether an asset must be built, and why.

use std::path::{Path, PathBuf};

use mesh_io::Assets;

use super::assets::Variant;
use super::cache::{Record, SearchRecord};
use super::patterns::tidy;
use super::stamp::{Content, Files, Name, Stamp};
use crate::consulted::{Search, search_result};
use crate::path_text::PathText;
use crate::plan::Task;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(serde::Serialize)]
pub struct Reason {
    code: &'static str,
    pub message: String,
}

pub enum Freshness {
    /// With a new record, if files were touched but are equal.
    Fresh(Option<Record>),
    Stale(Reason),
}

/// The name of a task's record; `None` for one that has failed already.
pub fn key(task: &Task) -> Option<Name> {
    task.output.as_ref().map(|output| Name(tidy(output)))
}

/// Everything that decides an asset's outputs, besides the tool and the content of files.
pub fn recipe(task: &Task, variant: &Variant) -> u64 {
    let inputs = [&task.input].into_iter().chain(&task.others).map(|input| &input.path);
    let paths = inputs.chain(&variant.settings.input.attach_anim).chain(&task.input.root);
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let words = variant.words.iter().map(String::as_bytes);
    for word in words.chain(paths.map(|path: &PathBuf| path.as_os_str().as_encoded_bytes())) {
        hasher.update(word);
        hasher.update(&[0]);
    }
    hasher.digest()
}

pub fn record_search(search: &Search, variant: &Variant) -> SearchRecord {
    SearchRecord {
        input: Name(search.input.clone()),
        found_in: search.found_in.clone().map(Name),
        references: search.references.clone(),
        result: search_again(&search.input, search.found_in.as_deref(), &search.references, variant),
    }
}

fn search_again(input: &Path, found_in: Option<&Path>, references: &[String], variant: &Variant) -> u64 {
    search_result(&Assets::new(input, variant.settings.reference_roots(found_in)), references)
}

pub fn judge(task: &Task, variant: &Variant, record: Option<&Record>, files: &Files) -> Freshness {
    let stale = |code, message: String| Freshness::Stale(Reason { code, message });
    let Some(record) = record else { return stale("new", "it is new".to_owned()) };
    if record.version != VERSION {
        return stale("version", format!("it was built by meshtool {}", record.version));
    }
    if record.recipe != recipe(task, variant) {
        return stale("rule", "its rule has changed".to_owned());
    }
    let restamp = |stamps: &[Stamp]| -> Result<Vec<Stamp>, String> {
        let unchanged = |old: &Stamp| {
            let now = files.restamp(old);
            let change = match (old.content, now.content) {
                _ if old.agrees_with(&now) => return Ok(now),
                (_, Content::Absent) => "was deleted",
                (Content::Absent, _) => "has appeared",
                _ => "has changed",
            };
            Err(format!("'{}' {change}", old.path.0.shown()))
        };
        stamps.iter().map(unchanged).collect()
    };
    let read = match restamp(&record.read) {
        Ok(stamps) => stamps,
        Err(change) => return stale("input", change),
    };
    for SearchRecord { input, found_in, references, result } in &record.searches {
        if search_again(&input.0, found_in.as_ref().map(|folder| folder.0.as_path()), references, variant) != *result {
            return stale("input", format!("a texture of '{}' has appeared", input.0.shown()));
        }
    }
    let written = match restamp(&record.written) {
        Ok(stamps) => stamps,
        Err(change) => return stale("output", format!("the output {change}")),
    };
    Freshness::Fresh((read != record.read || written != record.written).then(|| Record {
        read,
        written,
        ..record.clone()
    }))
}
