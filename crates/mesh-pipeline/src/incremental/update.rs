//! Builds the targets that are out of date, and keeps the cache true at every moment.

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use mesh_core::ErrorContext;
use mesh_io::Format;
use rayon::prelude::*;

use super::cache::{Cache, Entry, Record};
use super::freshness::{self, Freshness, Reason};
use super::stamp::{self, Content, Stamp, StoredPath};
use super::{Build, Mode, Targets, cache_trouble, clean};
use crate::batch::{self, Observer, Progress};
use crate::files::{Claims, Staging, without_dots};
use crate::task::{self, Surroundings};
use crate::{Outcome, Result, Status};

/// How much an observer is told of a build. Each outcome has the fields `built` and `reason` in its summary.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reporting {
    /// Whether targets that are up to date are reported too, with the outcome of their last build.
    pub all_targets: bool,
    /// Whether the first line of each summary says why the target is built, or that it is up to date.
    pub reasons: bool,
}

impl Build {
    /// Builds those of the `chosen` targets that are out of date, and returns how many were.
    pub fn update(
        &mut self,
        targets: &mut Targets,
        chosen: &[usize],
        reporting: Reporting,
        observer: &mut dyn Observer,
    ) -> Result<usize> {
        if self.mode == Mode::Write {
            clean::remove_temporary_files(
                &mut self.cache,
                targets.tasks.iter().filter_map(|task| task.output.as_ref()),
            );
        }
        let reasons = self.find_stale(targets, chosen);
        let stale_count = reasons.iter().flatten().count();
        let claims =
            if stale_count > 0 { claim_outputs(targets, chosen, &reasons, &self.cache) } else { Claims::default() };

        let has_work = |index: usize| reasons[index].is_some() || targets.tasks[index].input.error.is_some();
        let reported: Vec<usize> =
            chosen.iter().copied().filter(|&index| reporting.all_targets || has_work(index)).collect();
        let progress = observer.begin(reported.len());
        let run = Run { build: self, targets, claims, progress, reporting, new_entries: Mutex::default() };
        let writes = stale_count > 0 && self.mode == Mode::Write;
        if writes {
            run.record(Entry::Started(std::process::id()))?;
            let outputs = reported.iter().filter(|&&index| has_work(index));
            for folder in missing_folders(outputs.filter_map(|&index| freshness::key(&targets.tasks[index]))) {
                run.record(Entry::Folder(folder))?;
            }
            stamp::wait_for_next_tick(self.files.began);
        }
        let paths = Vec::from_iter(reported.iter().map(|&index| targets.tasks[index].input.path.as_path()));
        let size = |place: usize| if has_work(reported[place]) { Format::estimate_size(paths[place]) } else { 0 };
        let work = |place: usize| run.outcome(reported[place], reasons[reported[place]].as_ref());
        batch::run_in_order(&paths, observer, size, work);
        if writes {
            stamp::wait_for_next_tick(SystemTime::now());
        }

        for entry in run.new_entries.into_inner().unwrap_or_else(PoisonError::into_inner) {
            self.has_changed = true;
            if !matches!(entry, Entry::Started(_)) {
                self.cache.add(entry);
            }
        }
        Ok(stale_count)
    }

    /// The outcome of the last build of the target with this index, if there was one.
    pub fn last_outcome(&self, targets: &Targets, index: usize) -> Option<Outcome> {
        record_of(targets, index, &self.cache).map(remembered)
    }

    /// For each target, why it is out of date; `None` if it is up to date or not chosen.
    fn find_stale(&mut self, targets: &Targets, chosen: &[usize]) -> Vec<Option<Reason>> {
        let judge = |&index: &usize| {
            let record = record_of(targets, index, &self.cache);
            freshness::judge(&targets.tasks[index], targets.recipe(index), record, &self.files)
        };
        let verdicts: Vec<Freshness> = chosen.par_iter().map(judge).collect();
        let mut reasons = Vec::from_iter(targets.tasks.iter().map(|_| None));
        for (&index, verdict) in chosen.iter().zip(verdicts) {
            match verdict {
                Freshness::Stale(reason) => reasons[index] = Some(reason),
                Freshness::Fresh(Some(record)) => {
                    self.cache.add(Entry::Built(record));
                    self.has_changed = true;
                }
                Freshness::Fresh(None) => {}
            }
        }
        reasons
    }
}

/// What the tasks of one update share.
struct Run<'a> {
    build: &'a Build,
    targets: &'a Targets,
    claims: Claims,
    progress: Progress,
    reporting: Reporting,
    /// What was added to the journal.
    new_entries: Mutex<Vec<Entry>>,
}

impl Run<'_> {
    fn record(&self, entry: Entry) -> Result<()> {
        let store = &self.build.store;
        store.append(&entry).with_context(|| cache_trouble(store))?;
        self.new_entries.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
        Ok(())
    }

    fn outcome(&self, index: usize, mut reason: Option<&Reason>) -> Outcome {
        let task = &self.targets.tasks[index];
        let record = record_of(self.targets, index, &self.build.cache);
        let mut outcome = if let Some(error) = &task.input.error {
            reason = None;
            Outcome::failed(error.clone())
        } else if let (None, Some(record)) = (reason, record) {
            remembered(record)
        } else if self.build.mode == Mode::DryRun {
            Outcome { outputs: Vec::from_iter(task.output.clone()), ..Outcome::default() }
        } else {
            self.build_target(index, record)
        };
        let is_built = reason.is_some() && self.build.mode == Mode::Write && outcome.error.is_none();
        outcome.summary.fields.insert("built".to_owned(), is_built.into());
        outcome.summary.fields.insert("reason".to_owned(), serde_json::json!(reason));
        if self.reporting.reasons {
            let line = reason.map_or("it is up to date", |reason| &reason.message);
            outcome.summary.lines.insert(0, line.to_owned());
        }
        outcome
    }

    fn build_target(&self, index: usize, old: Option<&Record>) -> Outcome {
        let task = &self.targets.tasks[index];
        let recipe = self.targets.recipe(index);
        let writes = self.build.mode == Mode::Write;
        let staged = Cell::new(Vec::new());
        let before_commit = |staging: &mut Staging| {
            if let Some(old) = old {
                self.remove_outdated(index, old, staging);
            }
            if writes {
                let mut stamps = Vec::new();
                for (path, file) in staging.contents()? {
                    stamps.push(Stamp::of_staged(&without_dots(path), file?)?);
                }
                self.record(Entry::Writing(stamps.clone()))?;
                staged.set(stamps);
            }
            Ok(())
        };
        let Self { claims, progress, .. } = self;
        let pipeline = &recipe.pipeline;
        let mut outcome =
            task::run(task, &Surroundings { index, pipeline, claims, progress, before_commit: &before_commit });

        if writes
            && outcome.status() == Status::Ok
            && let Some(key) = freshness::key(task)
        {
            let mut written = Vec::from_iter(staged.take().into_iter().map(Stamp::committed));
            written.sort_by_key(|stamp| stamp.path != key);
            let searches = outcome.dependencies.searches.iter();
            let record = Record {
                key,
                version: freshness::VERSION.to_owned(),
                recipe: freshness::recipe_hash(task, recipe),
                read: self.build.files.stamp_inputs(&outcome.dependencies.files),
                searches: searches.map(|search| freshness::record_search(search, recipe)).collect(),
                written,
                warnings: outcome.warnings.to_vec(),
            };
            outcome.error = self.record(Entry::Built(record)).err();
        }
        outcome
    }

    /// A level of detail or a hull that is no longer made would be taken for part of the asset.
    fn remove_outdated(&self, index: usize, old: &Record, staging: &mut Staging) {
        let new_files: HashSet<PathBuf> = staging.targets().map(without_dots).collect();
        for stamp in &old.written {
            if !new_files.contains(&stamp.path.0)
                && stamp.agrees_with(&self.build.files.restamp(stamp))
                && self.claims.claim_part(index, &stamp.path.0).is_ok()
            {
                staging.remove_on_commit(stamp.path.0.clone());
            }
        }
    }
}

fn record_of<'a>(targets: &Targets, index: usize, cache: &'a Cache) -> Option<&'a Record> {
    cache.records.get(&freshness::key(&targets.tasks[index])?)
}

/// Fails the tasks that would collide. What up-to-date targets read and wrote is known without reading them.
fn claim_outputs(targets: &mut Targets, chosen: &[usize], reasons: &[Option<Reason>], cache: &Cache) -> Claims {
    let mut up_to_date = vec![None; targets.tasks.len()];
    for &index in chosen.iter().filter(|&&index| reasons[index].is_none()) {
        up_to_date[index] = record_of(targets, index, cache);
    }
    let known_references = |index: usize| {
        let read = up_to_date[index]?.read.iter().filter(|stamp| stamp.content != Content::Absent);
        Some(read.map(|stamp| stamp.path.0.clone()).collect())
    };
    let Targets { tasks, recipes } = targets;
    let keys = batch::keys_of(tasks);
    let claims = batch::claim_outputs(tasks, keys, |index| &recipes[index].pipeline, known_references);
    for (index, record) in up_to_date.iter().enumerate() {
        let Some(record) = record else { continue };
        for part in record.written.iter().filter(|stamp| stamp.path != record.key) {
            if let Err(error) = claims.claim(index, &part.path.0) {
                tasks[index].input.error.get_or_insert(error);
            }
        }
    }
    claims
}

/// The outcome of the build that `record` is of.
fn remembered(record: &Record) -> Outcome {
    let paths = |stamps: &[Stamp]| stamps.iter().map(|stamp| stamp.path.0.clone()).collect::<Vec<PathBuf>>();
    let mut outcome = Outcome { outputs: paths(&record.written), ..Outcome::default() };
    outcome.dependencies.files = paths(&record.read);
    for warning in &record.warnings {
        outcome.warnings.push(warning.clone());
    }
    outcome
}

/// The folders that must be made for `outputs`, with their missing ancestors.
fn missing_folders(outputs: impl Iterator<Item = StoredPath>) -> BTreeSet<StoredPath> {
    let parents: HashSet<PathBuf> = outputs.filter_map(|output| output.0.parent().map(Path::to_owned)).collect();
    let is_missing = |folder: &&Path| *folder != Path::new("") && !folder.exists();
    let missing = parents.iter().flat_map(|folder| folder.ancestors().take_while(is_missing));
    missing.map(|folder| StoredPath(folder.to_owned())).collect()
}
