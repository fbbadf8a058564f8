//! Builds the assets that are out of date, and keeps the cache true at every moment.

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context as _, Result};
use mesh_core::{Code, Warning};
use rayon::ThreadPool;
use rayon::prelude::*;

use super::Flags;
use super::assets::Assets;
use super::cache::{Cache, Entry, Record, Store};
use super::freshness::{self, Freshness, Reason};
use super::stamp::{self, Content, Files, Name, Stamp};
use crate::job::{self, Context, Outcome};
use crate::ledger::Ledger;
use crate::report::{Progress, Reporter};
use crate::staging::Staging;
use crate::{batch, plan};

/// One run over some of the assets.
pub struct Update<'a> {
    pub flags: &'a Flags,
    pub files: &'a Files,
    pub store: &'a Store,
    pub pool: &'a ThreadPool,
}

/// How many of the chosen assets were out of date, and whether the cache has changed.
pub struct Tally {
    pub stale: usize,
    pub has_news: bool,
}

/// What the jobs of a run share.
struct Shared<'a> {
    assets: &'a Assets,
    cache: &'a Cache,
    ledger: Ledger,
    progress: Progress,
    /// What the journal was told.
    news: Mutex<Vec<Entry>>,
}

impl Update<'_> {
    /// `done` sees the outcome of every chosen asset, built or not.
    pub fn run(
        &self,
        assets: &mut Assets,
        chosen: &[usize],
        cache: &mut Cache,
        reporter: &mut Reporter,
        mut done: impl FnMut(&Outcome) + Send,
    ) -> Result<Tally> {
        let judge = |&index: &usize| {
            freshness::judge(&assets.tasks[index], assets.variant(index), record_of(assets, index, cache), self.files)
        };
        let verdicts: Vec<Freshness> = self.pool.install(|| chosen.par_iter().map(judge).collect());
        let (mut reasons, mut has_news) = (Vec::from_iter(assets.tasks.iter().map(|_| None)), false);
        for (&index, verdict) in chosen.iter().zip(verdicts) {
            match verdict {
                Freshness::Stale(reason) => reasons[index] = Some(reason),
                Freshness::Fresh(Some(record)) => (has_news, _) = (true, cache.add(Entry::Built(record))),
                Freshness::Fresh(None) => {}
            }
        }
        let stale = reasons.iter().flatten().count();
        let ledger =
            if stale > 0 { self.pool.install(|| ledger(assets, chosen, &reasons, cache)) } else { Ledger::default() };

        let shows_all = self.flags.report.json || self.flags.report.verbose;
        let has_work = |&index: &usize| reasons[index].is_some() || assets.tasks[index].input.problem.is_some();
        let (shown, unshown): (Vec<usize>, Vec<usize>) = chosen.iter().partition(|index| shows_all || has_work(index));
        if self.flags.depfile.depfile.is_some() {
            unshown.iter().filter_map(|&index| record_of(assets, index, cache)).for_each(|it| done(&remembered(it)));
        }
        reporter.expect(shown.len());
        let shared = Shared { assets, cache, ledger, progress: reporter.progress(), news: Mutex::default() };
        let writes = stale > 0 && self.flags.writes();
        if writes {
            self.note(&shared, Entry::Started(std::process::id()))?;
            let outputs =
                shown.iter().filter(|index| has_work(index)).flat_map(|&index| freshness::key(&assets.tasks[index]));
            missing_folders(outputs).into_iter().try_for_each(|folder| self.note(&shared, Entry::Folder(folder)))?;
            stamp::outlast_tick(self.files.began);
        }
        let paths = Vec::from_iter(shown.iter().map(|&index| assets.tasks[index].input.path.as_path()));
        let size =
            |place: usize| if has_work(&shown[place]) { mesh_io::Format::estimate_size(paths[place]) } else { 0 };
        let work = |place: usize| self.outcome(&shared, shown[place], reasons[shown[place]].as_ref());
        batch::run(&paths, self.pool, reporter, size, work, done);
        if writes {
            stamp::outlast_tick(SystemTime::now());
        }
        let news = shared.news.into_inner().unwrap_or_else(PoisonError::into_inner);
        has_news |= !news.is_empty();
        news.into_iter().filter(|entry| !matches!(entry, Entry::Started(_))).for_each(|entry| cache.add(entry));
        Ok(Tally { stale, has_news })
    }

    fn note(&self, shared: &Shared, entry: Entry) -> Result<()> {
        self.store.append(&entry).with_context(|| super::cache_trouble(self.store))?;
        shared.news.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
        Ok(())
    }

    fn outcome(&self, shared: &Shared, index: usize, reason: Option<&Reason>) -> Outcome {
        let (task, record) = (&shared.assets.tasks[index], record_of(shared.assets, index, shared.cache));
        let mut outcome = match (&task.input.problem, reason, record) {
            (Some(problem), ..) => Outcome { problem: Some(problem.clone()), ..Outcome::default() },
            (None, None, Some(record)) => remembered(record),
            _ if self.flags.dry_run => Outcome { outputs: Vec::from_iter(task.output.clone()), ..Outcome::default() },
            _ => self.build(shared, index, record),
        };
        let is_built = reason.is_some() && self.flags.writes() && outcome.problem.is_none();
        let reason = reason.filter(|_| task.input.problem.is_none());
        outcome.summary.fields.insert("built".to_owned(), is_built.into());
        outcome.summary.fields.insert("reason".to_owned(), serde_json::json!(reason));
        if self.flags.dry_run || self.flags.report.verbose {
            outcome
                .summary
                .lines
                .insert(0, reason.map_or("it is up to date".to_owned(), |reason| reason.message.clone()));
        }
        outcome
    }

    fn build(&self, shared: &Shared, index: usize, old: Option<&Record>) -> Outcome {
        let (task, variant) = (&shared.assets.tasks[index], shared.assets.variant(index));
        let staged = Cell::new(Vec::new());
        let before_commit = |staging: &mut Staging| {
            // A level of detail or a hull that is no longer made would be taken for part of the asset.
            let targets: HashSet<PathBuf> = staging.targets().map(super::patterns::tidy).collect();
            for stamp in old.iter().flat_map(|record| &record.written) {
                if !targets.contains(&stamp.path.0)
                    && stamp.agrees_with(&self.files.restamp(stamp))
                    && shared.ledger.claim_part(index, &stamp.path.0).is_ok()
                {
                    staging.retire(stamp.path.0.clone());
                }
            }
            if self.flags.writes() {
                let stamps =
                    staging.contents()?.map(|(path, file)| Stamp::of_staged(&super::patterns::tidy(path), file?));
                let stamps = stamps.collect::<Result<Vec<_>, _>>()?;
                self.note(shared, Entry::Writing(stamps.clone()))?;
                staged.set(stamps);
            }
            Ok(())
        };
        let Shared { ledger, progress, .. } = shared;
        let context = Context { index, settings: &variant.settings, ledger, progress, before_commit: &before_commit };
        let mut outcome = job::run(task, &context);
        let Some(key) = freshness::key(task).filter(|_| self.flags.writes() && outcome.status() == "ok") else {
            return outcome;
        };
        let mut written = Vec::from_iter(staged.take().into_iter().map(Stamp::committed));
        written.sort_by_key(|stamp| stamp.path != key);
        let warning = |it: &Warning| (it.code.name().to_owned(), it.message.clone(), it.place.clone());
        let record = Record {
            key,
            version: freshness::VERSION.to_owned(),
            recipe: freshness::recipe(task, variant),
            read: self.files.stamp_inputs(&outcome.consulted.files),
            searches: outcome.consulted.searches.iter().map(|it| freshness::record_search(it, variant)).collect(),
            written,
            warnings: outcome.warnings.iter().map(warning).collect(),
        };
        outcome.problem = self.note(shared, Entry::Built(record)).err().map(Into::into);
        outcome
    }
}

fn record_of<'a>(assets: &Assets, index: usize, cache: &'a Cache) -> Option<&'a Record> {
    cache.records.get(&freshness::key(&assets.tasks[index])?)
}

/// Refuses the tasks that would collide. What up-to-date assets read and wrote is known without reading them.
fn ledger(assets: &mut Assets, chosen: &[usize], reasons: &[Option<Reason>], cache: &Cache) -> Ledger {
    let mut fresh = vec![None; assets.tasks.len()];
    chosen
        .iter()
        .filter(|&&index| reasons[index].is_none())
        .for_each(|&index| fresh[index] = record_of(assets, index, cache));
    let (tasks, settings) = assets.split();
    let references = |index: usize| {
        let read = fresh[index]?.read.iter().filter(|stamp| stamp.content != Content::Absent);
        Some(read.map(|stamp| stamp.path.0.clone()).collect())
    };
    let keys = plan::keys_of(tasks);
    let ledger = plan::refuse_collisions(tasks, keys, |index| settings[index], references);
    for (index, record) in fresh.iter().enumerate().filter_map(|(index, record)| Some((index, (*record)?))) {
        for part in record.written.iter().filter(|stamp| stamp.path != record.key) {
            let problem = &mut tasks[index].input.problem;
            *problem = problem.take().or(ledger.claim(index, &part.path.0).err());
        }
    }
    ledger
}

/// The outcome of the build that `record` is of.
fn remembered(record: &Record) -> Outcome {
    let paths = |stamps: &[Stamp]| stamps.iter().map(|stamp| stamp.path.0.clone()).collect::<Vec<PathBuf>>();
    let mut outcome = Outcome { outputs: paths(&record.written), ..Outcome::default() };
    outcome.consulted.files = paths(&record.read);
    for (name, message, place) in record.warnings.iter().cloned() {
        let code = Code::ALL.iter().find(|code| code.name() == name);
        code.into_iter()
            .for_each(|&code| outcome.warnings.push(Warning { code, message: message.clone(), place: place.clone() }));
    }
    outcome
}

fn missing_folders(outputs: impl Iterator<Item = Name>) -> BTreeSet<Name> {
    let parents: HashSet<PathBuf> = outputs.filter_map(|output| output.0.parent().map(Path::to_owned)).collect();
    let missing =
        parents.iter().flat_map(|folder| folder.ancestors().take_while(|it| *it != Path::new("") && !it.exists()));
    missing.map(|folder| Name(folder.to_owned())).collect()
}
