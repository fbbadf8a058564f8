//! `meshtool build`: runs the rules of a `meshtool.toml` on the assets that have changed.

mod assets;
mod cache;
mod clean;
mod freshness;
mod ninja;
mod patterns;
mod project;
mod stamp;
mod update;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mesh_core::counted;

use crate::depfile::Depfile;
use crate::flags::{DepfileFlags, ReportFlags};
use crate::job::Outcome;
use crate::path_text::PathText;
use crate::report::Reporter;
use crate::settings::{Usage, refuse};
use crate::shard::Shard;
use crate::terminal::{self, Level, labelled};
use crate::{batch, cli, ledger, plan, staging};
use assets::{Assets, Surroundings};
use cache::{Cache, Store};
pub use project::Mistake;
use project::Project;
use stamp::{Files, Name};
use update::Update;

const FILE_NAME: &str = "meshtool.toml";

#[derive(clap::Args)]
pub struct Flags {
    /// The project's file, or its folder [default: the nearest meshtool.toml, from here upwards]
    project: Option<PathBuf>,
    /// Only the rules with this name (repeatable)
    #[arg(long, value_name = "NAME")]
    rule: Vec<String>,
    /// Only the Ith of N shares of the assets, for N machines
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    shard: Option<Shard>,
    /// Say what would be built or removed, and why
    #[arg(short = 'n', long, conflicts_with_all = ["check", "emit"])]
    dry_run: bool,
    /// Write nothing, and exit with 1 if an output would change
    #[arg(long, conflicts_with_all = ["clean", "prune", "emit"])]
    check: bool,
    /// Build nothing, and remove what earlier builds made
    #[arg(long, conflicts_with_all = ["rule", "shard", "prune", "emit", "depfile"])]
    clean: bool,
    /// Also remove the outputs of assets that are gone
    #[arg(long, conflicts_with = "emit")]
    prune: bool,
    /// Build nothing, and print a file with which this tool does
    #[arg(long, value_name = "TOOL", conflicts_with_all = ["json", "depfile"])]
    emit: Option<Tool>,
    /// Write that file here. It then renews itself when the project changes
    #[arg(short, long, value_name = "FILE", requires = "emit")]
    output: Option<PathBuf>,
    #[command(flatten)]
    depfile: DepfileFlags,
    #[command(flatten)]
    report: ReportFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    Ninja,
}

impl Flags {
    fn writes(&self) -> bool {
        !self.dry_run && !self.check && self.emit.is_none()
    }

    /// The flags that each rule's command gets too.
    fn for_rules(&self) -> Vec<String> {
        let switches =
            [(self.report.strict, "--strict")].into_iter().filter(|(on, _)| *on).map(|(_, it)| it.to_owned());
        switches.chain(self.report.allow.iter().map(|code| format!("--allow={code}"))).collect()
    }
}

/// Returns whether every asset passed.
pub fn run(flags: &Flags) -> Result<bool> {
    let path = locate(flags.project.as_deref())?;
    let bytes = std::fs::read(&path).with_context(|| format!("'{}' cannot be read", path.shown()))?;
    let mut depfile = Depfile::new(&flags.depfile, Some(&path))?.filter(|_| flags.writes());
    let output = flags.output.as_deref().filter(|path| *path != Path::new("-")).map(ledger::resolve);
    // Every path in the file is relative to it, so that a build does the same wherever it is started.
    std::env::set_current_dir(path.with_file_name("."))?;

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let in_file = || path.shown().into_owned();
    let project = Project::parse(&mesh_io::decode_text(&bytes)).with_context(in_file)?;
    let (files, pool) = (Files::new(), batch::threads(flags.report.jobs)?);
    let mut store = Store::new(&project.cache_folder, &name);
    if flags.writes() {
        let waiting = || {
            if !flags.report.quiet {
                terminal::note("waiting for another build to end");
            }
        };
        store.lock(waiting).with_context(|| cache_trouble(&store))?;
    }
    let mut cache = pool.install(|| store.load()).with_context(|| cache_trouble(&store))?;
    let mut reporter = Reporter::new(&flags.report, flags.writes());
    if flags.clean {
        return clean_all(flags, cache, store, &files, reporter);
    }

    let made: HashSet<&Path> = cache.made().map(|stamp| stamp.path.0.as_path()).collect();
    let surroundings = Surroundings { file: &name, extra_words: &flags.for_rules(), was_made: &|it| made.contains(it) };
    let mut assets = Assets::of(&project, &surroundings, flags).with_context(in_file)?;
    for doubt in std::mem::take(&mut assets.doubts) {
        if flags.report.denies(mesh_core::Code::Suspicious.name()) {
            return Err(doubt).with_context(in_file);
        } else if !flags.report.quiet {
            terminal::note(&labelled(Level::Warning, &format!("{}: {doubt} [suspicious]", path.shown())));
        }
    }
    let chosen = choose(flags, &project, &assets)?;
    if flags.emit.is_some() {
        return emit(flags, assets, &chosen, &store, (&name, output), reporter);
    }

    let was_killed = !cache.killed.is_empty();
    if flags.writes() {
        clean::sweep(&mut cache, assets.tasks.iter().filter_map(|task| task.output.as_ref()));
    }
    let done = |outcome: &Outcome| depfile.iter_mut().for_each(|depfile| depfile.add(outcome));
    let tally = Update { flags, files: &files, store: &store, pool: &pool }.run(
        &mut assets,
        &chosen,
        &mut cache,
        &mut reporter,
        done,
    )?;
    let failed = reporter.failed();
    // A rule that has failed may only seem to have lost its assets.
    let prunes = flags.prune && failed == 0;
    let orphans = settle(&mut cache, &assets, &files, prunes.then_some((flags.dry_run, &mut reporter)));
    if flags.writes() && (tally.has_news || was_killed || prunes) {
        store.save(&cache).with_context(|| cache_trouble(&store))?;
    }
    if !flags.report.quiet {
        reporter.close_with(summary(flags, chosen.len(), tally.stale, orphans));
    }
    let passed = reporter.finish()?;
    depfile.filter(|_| passed).map_or(Ok(()), Depfile::write)?;
    Ok(passed)
}

fn locate(given: Option<&Path>) -> Result<PathBuf, Usage> {
    let Some(given) = given else {
        let depth = std::env::current_dir().map_or(1, |folder| folder.ancestors().count());
        let mut candidates = (0..depth).map(|up| PathBuf::from_iter(vec![".."; up]).join(FILE_NAME));
        return candidates
            .find(|path| path.is_file())
            .map_or_else(|| refuse("there is no meshtool.toml here or above"), Ok);
    };
    let path = if given.is_dir() { given.join(FILE_NAME) } else { given.to_owned() };
    if path.is_file() { Ok(path) } else { refuse(format!("there is no file '{}'", path.shown())) }
}

fn cache_trouble(store: &Store) -> String {
    format!("the cache in '{}' cannot be used (cache-dir moves it)", store.folder().shown())
}

/// The numbers of the tasks that the flags ask for.
fn choose(flags: &Flags, project: &Project, assets: &Assets) -> Result<Vec<usize>, Usage> {
    let names = || project.rules.iter().filter_map(|rule| rule.name.as_deref());
    if let Some(unknown) = flags.rule.iter().find(|wanted| names().all(|name| name != *wanted)) {
        return refuse(format!(
            "no rule is called '{unknown}'{}",
            cli::suggestion(unknown, names()).unwrap_or_default()
        ));
    }
    let is_wanted = |&index: &usize| {
        let name = project.rules[assets.variant(index).rule].name.as_ref();
        (flags.rule.is_empty() || name.is_some_and(|name| flags.rule.contains(name)))
            && flags.shard.is_none_or(|shard| shard.holds(&assets.tasks[index].input.path))
    };
    Ok((0..assets.tasks.len()).filter(is_wanted).collect())
}

fn clean_all(flags: &Flags, mut cache: Cache, store: Store, files: &Files, mut reporter: Reporter) -> Result<bool> {
    let left = clean::remove(cache.made(), files, flags.dry_run, &mut reporter);
    if flags.writes() {
        let outputs = Vec::from_iter(cache.made().map(|stamp| stamp.path.0.clone()));
        clean::sweep(&mut cache, outputs.iter());
        clean::remove_empty_folders(&mut cache);
        match left.is_empty() {
            true => store.remove(),
            false => store.save(&Cache { strays: left, folders: cache.folders, ..Cache::default() })?,
        }
    }
    reporter.finish()
}

/// Sees to the files that belong to no asset any more: with a reporter they are pruned, and else counted.
fn settle(cache: &mut Cache, assets: &Assets, files: &Files, pruning: Option<(bool, &mut Reporter)>) -> usize {
    let keys: HashSet<Name> = assets.tasks.iter().filter_map(freshness::key).collect();
    let gone = cache.records.extract_if(.., |key, _| pruning.is_some() && !keys.contains(key));
    cache.strays.extend(gone.flat_map(|(_, record)| record.written));
    let live = cache.records.values().filter(|record| keys.contains(&record.key)).flat_map(|record| &record.written);
    let live: HashSet<&Name> = live.map(|stamp| &stamp.path).collect();
    // What a killed build wrote for an asset that has not been built since is still that asset's.
    let is_pending = |stamp: &stamp::Stamp| keys.contains(&stamp.path) && !live.contains(&stamp.path);
    cache.strays.retain(|stamp| !live.contains(&stamp.path) && stamp.path.0.exists());
    let Some((dry_run, reporter)) = pruning else {
        let orphans = cache.made().filter(|stamp| !live.contains(&stamp.path) && !is_pending(stamp));
        return orphans.filter(|stamp| stamp.path.0.exists()).count();
    };
    let (pending, orphans): (Vec<_>, Vec<_>) = std::mem::take(&mut cache.strays).into_iter().partition(is_pending);
    cache.strays = [pending, clean::remove(orphans.iter(), files, dry_run, reporter)].concat();
    if !dry_run {
        clean::remove_empty_folders(cache);
    }
    0
}

fn summary(flags: &Flags, total: usize, stale: usize, orphans: usize) -> String {
    let verb = if flags.writes() { "were" } else { "are" };
    let mut line = match stale {
        0 => format!("{}, all up to date", counted(total, "asset")),
        1 if flags.writes() => format!("{}, of which 1 was out of date", counted(total, "asset")),
        1 => format!("{}, of which 1 is out of date", counted(total, "asset")),
        _ => format!("{}, of which {stale} {verb} out of date", counted(total, "asset")),
    };
    if orphans > 0 {
        line += &format!("; --prune would remove {} of assets that are gone", counted(orphans, "output"));
    }
    line
}

fn emit(
    flags: &Flags,
    mut assets: Assets,
    chosen: &[usize],
    store: &Store,
    (name, output): (&str, Option<PathBuf>),
    mut reporter: Reporter,
) -> Result<bool> {
    let (tasks, settings) = assets.split();
    let keys = plan::keys_of(tasks);
    let ledger = plan::refuse_collisions(tasks, keys, |index| settings[index], |_| None);
    for task in chosen.iter().map(|&index| &assets.tasks[index]).filter(|task| task.input.problem.is_some()) {
        reporter.report(&task.input.path, &Outcome { problem: task.input.problem.clone(), ..Outcome::default() }, None);
    }
    if !reporter.finish()? {
        return Ok(false);
    }
    let Some(output) = output else {
        return Ok(terminal::print(ninja::write(&assets, chosen, store.folder(), None)?.as_bytes()).map(|()| true)?);
    };
    ledger.protect_file(Path::new(name));
    ledger.claim_part(usize::MAX, &output)?;
    let output = ledger::shortened(&output);
    let mut arguments = Vec::from_iter(["build", &format!("./{name}"), "--emit=ninja", "--output"].map(OsString::from));
    arguments.push(Path::new(".").join(&output).into());
    let choices =
        flags.rule.iter().map(|rule| format!("--rule={rule}")).chain(flags.shard.map(|it| format!("--shard={it}")));
    arguments.extend(choices.chain(flags.for_rules()).map(OsString::from));
    let renewal = ninja::Renewal { output: &output, project: Path::new(name), arguments };
    let text = ninja::write(&assets, chosen, store.folder(), Some(renewal))?;
    // Left alone when it is the same, so that Ninja does not take it for new.
    if !std::fs::read(&output).is_ok_and(|old| old == text.as_bytes()) {
        staging::write_file(&output, text.as_bytes())
            .with_context(|| format!("'{}' cannot be written", output.shown()))?;
    }
    Ok(true)
}
