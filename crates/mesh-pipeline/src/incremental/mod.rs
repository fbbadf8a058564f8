//! Runs pipelines on only those inputs whose outputs are out of date.
//!
//! A cache records what each output was made from, by content. It stays true even if a build is killed.

mod cache;
mod clean;
mod freshness;
mod stamp;
mod update;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cache::{Cache, Store};
pub use clean::Removal;
use mesh_core::ErrorContext;
use stamp::{Files, Stamp, StoredPath};
pub use update::Reporting;

use crate::batch;
use crate::files::PathText;
use crate::inputs::{Shard, Task};
use crate::{Pipeline, Result};

/// A pipeline, with the words that identify it from one build to the next.
pub struct Recipe {
    /// What is done to each input.
    pub pipeline: Pipeline,
    /// Outputs are rebuilt when these change, so they must cover every option that affects an output.
    pub words: Vec<String>,
}

/// All that a project builds.
#[derive(Default)]
pub struct Targets {
    tasks: Vec<Task>,
    /// The recipe of each task.
    recipes: Vec<Arc<Recipe>>,
}

impl Targets {
    /// Adds a task, which [`batch::group_into_tasks`] made for the pipeline of `recipe`.
    pub fn push(&mut self, task: Task, recipe: Arc<Recipe>) {
        self.tasks.push(task);
        self.recipes.push(recipe);
    }

    /// The tasks, in the order in which they were added.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// The recipe of the task with this index.
    pub fn recipe(&self, task: usize) -> &Recipe {
        &self.recipes[task]
    }

    /// Gives an error to each task whose output is an input or another task's output. Then fails if `extra_output`
    /// is one of those, or is `extra_input`.
    pub fn check_for_collisions(&mut self, extra_input: &Path, extra_output: Option<&Path>) -> Result<()> {
        let keys = batch::keys_of(&self.tasks);
        let claims = batch::claim_outputs(&mut self.tasks, keys, |index| &self.recipes[index].pipeline, |_| None);
        claims.protect_file(extra_input);
        extra_output.map_or(Ok(()), |output| claims.claim_part(self.tasks.len(), output))
    }
}

/// What a build may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Build and remove files, and keep the cache up to date.
    Write,
    /// Run the tasks that are out of date, whose pipelines must only check their outputs, and leave the cache alone.
    Check,
    /// Only say what would be built or removed.
    DryRun,
}

/// One build of a project. It runs on the current thread pool.
pub struct Build {
    mode: Mode,
    store: Store,
    cache: Cache,
    files: Files,
    /// Whether the cache differs from what is stored.
    has_changed: bool,
}

impl Build {
    /// Loads the cache of the project called `project` from `cache_folder`. A build that writes first waits for any
    /// other to end, and calls `on_waiting` if it must.
    ///
    /// The build of a `shard` does not wait for other shards, and does not know what they built. So it must not clean
    /// or prune.
    pub fn open(
        cache_folder: &Path,
        project: &str,
        shard: Option<Shard>,
        mode: Mode,
        on_waiting: impl Fn(),
    ) -> Result<Self> {
        let files = Files::new();
        let mut store = Store::new(cache_folder, project, shard);
        if mode == Mode::Write {
            store.lock(on_waiting).with_context(|| cache_trouble(&store))?;
        }
        let cache = store.load().with_context(|| cache_trouble(&store))?;
        let has_changed = !cache.killed.is_empty() || (shard.is_none() && !store.files_of_shards().is_empty());
        Ok(Self { mode, store, has_changed, cache, files })
    }

    /// Every file that earlier builds wrote.
    pub fn earlier_outputs(&self) -> HashSet<&Path> {
        self.cache.outputs().map(|stamp| stamp.path.0.as_path()).collect()
    }

    /// How many earlier outputs still exist, though none of `targets` makes them any more.
    pub fn count_orphans(&mut self, targets: &Targets) -> usize {
        let (keys, live) = self.sort_out_outputs(targets);
        let is_orphan =
            |stamp: &&Stamp| !live.contains(&stamp.path) && !keys.contains(&stamp.path) && stamp.path.0.exists();
        self.cache.outputs().filter(is_orphan).count()
    }

    /// Removes those orphans, unless they were edited since.
    pub fn prune(&mut self, targets: &Targets) -> Vec<Removal> {
        let keys: HashSet<StoredPath> = targets.tasks.iter().filter_map(freshness::key).collect();
        let gone = self.cache.records.extract_if(.., |key, _| !keys.contains(key));
        self.cache.strays.extend(gone.flat_map(|(_, record)| record.written));
        self.sort_out_outputs(targets);
        // What a killed build wrote for a target that has not been built since is still that target's.
        let orphans: Vec<Stamp> = self.cache.strays.extract_if(.., |stamp| !keys.contains(&stamp.path)).collect();
        let (removals, left) = clean::remove(orphans.iter(), &self.files, self.mode);
        self.cache.strays.extend(left);
        if self.mode == Mode::Write {
            clean::remove_empty_folders(&mut self.cache);
        }
        self.has_changed = true;
        removals
    }

    /// Forgets the stray files that are gone or belong to a target again. Returns the main outputs of `targets`, and
    /// all the files that were last written for them.
    fn sort_out_outputs(&mut self, targets: &Targets) -> (HashSet<StoredPath>, HashSet<StoredPath>) {
        let keys: HashSet<StoredPath> = targets.tasks.iter().filter_map(freshness::key).collect();
        let records = self.cache.records.values().filter(|record| keys.contains(&record.key));
        let live: HashSet<StoredPath> =
            records.flat_map(|record| &record.written).map(|stamp| stamp.path.clone()).collect();
        self.cache.strays.retain(|stamp| !live.contains(&stamp.path) && stamp.path.0.exists());
        (keys, live)
    }

    /// Stores the cache in its shortest form, if it has changed.
    pub fn finish(self) -> Result<()> {
        if self.mode == Mode::Write && self.has_changed {
            self.store.save(&self.cache).with_context(|| cache_trouble(&self.store))?;
        }
        Ok(())
    }

    /// Removes all that earlier builds wrote, unless it was edited since, and then the cache.
    pub fn clean(mut self) -> Result<Vec<Removal>> {
        let (removals, left) = clean::remove(self.cache.outputs(), &self.files, self.mode);
        if self.mode == Mode::Write {
            let outputs: Vec<PathBuf> = self.cache.outputs().map(|stamp| stamp.path.0.clone()).collect();
            clean::remove_temporary_files(&mut self.cache, outputs.iter());
            clean::remove_empty_folders(&mut self.cache);
            if left.is_empty() {
                self.store.remove();
            } else {
                self.store.save(&Cache { strays: left, folders: self.cache.folders, ..Cache::default() })?;
            }
        }
        Ok(removals)
    }
}

fn cache_trouble(store: &Store) -> String {
    format!("the cache in '{}' cannot be used", store.folder().shown())
}
