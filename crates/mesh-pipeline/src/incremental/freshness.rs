//! Tells whether a target must be built, and why.

use std::path::{Path, PathBuf};

use mesh_io::Assets;
use xxhash_rust::xxh3::Xxh3;

use super::Recipe;
use super::cache::{Record, SearchRecord};
use super::stamp::{Content, Files, Stamp, StoredPath};
use crate::files::{PathText, shortened, without_dots};
use crate::inputs::{Task, TextureSearch};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Why a target is out of date.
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
pub fn key(task: &Task) -> Option<StoredPath> {
    task.output.as_ref().map(|output| StoredPath(without_dots(output)))
}

/// A hash of everything that decides a target's outputs, besides the tool and the content of files.
pub fn recipe_hash(task: &Task, recipe: &Recipe) -> u64 {
    let inputs = [&task.input].into_iter().chain(&task.others).map(|input| &input.path);
    let paths = inputs.chain(&recipe.pipeline.input.attached_clips).chain(&task.input.found_in);
    let mut hasher = Xxh3::new();
    let words = recipe.words.iter().map(String::as_bytes);
    for word in words.chain(paths.map(|path: &PathBuf| path.as_os_str().as_encoded_bytes())) {
        hasher.update(word);
        hasher.update(&[0]);
    }
    hasher.digest()
}

pub fn record_search(search: &TextureSearch, recipe: &Recipe) -> SearchRecord {
    SearchRecord {
        input: StoredPath(search.input.clone()),
        found_in: search.found_in.clone().map(StoredPath),
        references: search.references.clone(),
        result: search_again(&search.input, search.found_in.as_deref(), &search.references, recipe),
    }
}

/// A hash of the names of the files that a search for `references` finds.
fn search_again(input: &Path, found_in: Option<&Path>, references: &[String], recipe: &Recipe) -> u64 {
    let assets = Assets::new(input, recipe.pipeline.input.reference_roots(found_in));
    let mut hasher = Xxh3::new();
    for file in references.iter().flat_map(|reference| assets.candidates(reference)) {
        hasher.update(shortened(&file).as_os_str().as_encoded_bytes());
        hasher.update(&[0]);
    }
    hasher.digest()
}

/// Compares a target with the `record` of its last build.
pub fn judge(task: &Task, recipe: &Recipe, record: Option<&Record>, files: &Files) -> Freshness {
    let stale = |code, message: String| Freshness::Stale(Reason { code, message });
    let Some(record) = record else { return stale("new", "it is new".to_owned()) };
    if record.version != VERSION {
        return stale("version", format!("it was built by meshtool {}", record.version));
    }
    if record.recipe != recipe_hash(task, recipe) {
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
        if search_again(&input.0, found_in.as_ref().map(|folder| folder.0.as_path()), references, recipe) != *result {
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
