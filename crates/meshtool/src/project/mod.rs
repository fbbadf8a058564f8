//! `meshtool build`: runs the rules of a `meshtool.toml` on the assets that have changed.

mod file;
mod ninja;
mod patterns;
mod rules;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use file::Mistake;
use file::Project;
use mesh_core::{Code, counted};
use mesh_pipeline::files::{self, PathText};
use mesh_pipeline::incremental::{Build, Mode, Removal, Reporting};
use mesh_pipeline::inputs::Shard;
use mesh_pipeline::{Error, Outcome, batch};
use rules::{Assets, Surroundings};

use crate::commands::Style;
use crate::flags::{DepfileFlags, ReportFlags};
use crate::invocation::{Usage, refuse};
use crate::report::Reporter;
use crate::text::mistakes::suggestion;
use crate::text::terminal::{self, Level, labelled, printable};
use crate::text::wording::Dialect;

const FILE_NAME: &str = "meshtool.toml";

#[derive(clap::Args)]
pub struct BuildFlags {
    /// The project file, or its folder [default: the nearest meshtool.toml, from here upwards]
    project: Option<PathBuf>,
    /// Only the rules with this name (repeatable)
    #[arg(long, value_name = "NAME")]
    rule: Vec<String>,
    /// Build only the Ith of N subsets of the assets, to split a build between N machines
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
    /// Also remove the outputs of assets that no longer exist
    #[arg(long, conflicts_with = "emit")]
    prune: bool,
    /// Build nothing, and print a build file for this tool instead
    #[arg(long, value_name = "TOOL", conflicts_with_all = ["json", "depfile"])]
    emit: Option<Tool>,
    /// Write that build file here. It then regenerates itself when the project changes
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

impl BuildFlags {
    fn mode(&self) -> Mode {
        if self.dry_run || self.emit.is_some() {
            Mode::DryRun
        } else if self.check {
            Mode::Check
        } else {
            Mode::Write
        }
    }

    /// The flags that each rule's command gets too.
    fn for_rules(&self) -> Vec<String> {
        let mut words = Vec::new();
        if self.report.strict {
            words.push("--strict".to_owned());
        }
        words.extend(self.report.allow.iter().map(|code| format!("--allow={code}")));
        words
    }
}

/// Returns whether every asset passed.
pub fn build(flags: &BuildFlags) -> Result<bool> {
    batch::thread_pool(flags.report.threads())?.install(|| build_on_pool(flags))
}

fn build_on_pool(flags: &BuildFlags) -> Result<bool> {
    let path = locate(flags.project.as_deref())?;
    let bytes = std::fs::read(&path).with_context(|| format!("'{}' cannot be read", path.shown()))?;
    let writes = flags.mode() == Mode::Write;
    let depfile = if writes { flags.depfile.depfile(Some(&path))? } else { None };
    let emit_path = flags.output.as_deref().filter(|path| *path != Path::new("-")).map(files::resolve);
    // Every path in the file is relative to it, so that a build does the same wherever it is started.
    std::env::set_current_dir(path.with_file_name("."))?;

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let project = Project::parse(&mesh_io::decode_text(&bytes)).with_context(|| path.shown().into_owned())?;
    let on_waiting = || {
        if !flags.report.quiet {
            terminal::note("waiting for another build to end");
        }
    };
    let shard = flags.shard.filter(|_| writes && !flags.prune);
    let build = Build::open(&project.cache_folder, &name, shard, flags.mode(), on_waiting);
    let mut build = build.map_err(|error| Error { message: error.message + "; `cache-dir` moves it", ..error })?;
    if flags.clean {
        let mut reporter = Reporter::new(&flags.report, Dialect::ProjectKeys, writes);
        report_removals(build.clean()?, flags, &mut reporter);
        return reporter.finish();
    }

    let mut assets = find_assets(&project, &path, &build, flags)?;
    let chosen = choose(flags, &project, &assets)?;
    let mut report_flags = flags.report.clone();
    report_flags.json |= assets.style == Style::Json && flags.emit.is_none();
    let mut reporter = Reporter::new(&report_flags, Dialect::ProjectKeys, writes);
    if flags.emit.is_some() {
        return emit(flags, assets, &chosen, &project, &name, emit_path, reporter);
    }
    reporter.style = assets.style;

    let reporting = Reporting {
        all_targets: report_flags.json || report_flags.verbose,
        reasons: flags.dry_run || report_flags.verbose,
    };
    let stale = build.update(&mut assets.targets, &chosen, reporting, &mut reporter)?;
    reporter.depfile = depfile;
    if let Some(depfile) = &mut reporter.depfile {
        for outcome in chosen.iter().filter_map(|&index| build.last_outcome(&assets.targets, index)) {
            depfile.add(&outcome);
        }
    }
    // A rule that has failed may only seem to have lost its assets.
    let mut orphans = 0;
    if flags.prune && !reporter.has_failures() {
        report_removals(build.prune(&assets.targets), flags, &mut reporter);
    } else {
        orphans = build.count_orphans(&assets.targets);
    }
    build.finish()?;
    if !flags.report.quiet {
        reporter.last_line = Some(last_line(writes, chosen.len(), stale, orphans));
    }
    reporter.finish()
}

fn locate(given: Option<&Path>) -> Result<PathBuf, Usage> {
    let Some(given) = given else {
        let depth = std::env::current_dir().map_or(1, |folder| folder.ancestors().count());
        let mut candidates = (0..depth).map(|up| PathBuf::from_iter(vec![".."; up]).join(FILE_NAME));
        return candidates
            .find(|path| path.is_file())
            .ok_or_else(|| Usage("there is no meshtool.toml here or above".into()));
    };
    let path = if given.is_dir() { given.join(FILE_NAME) } else { given.to_owned() };
    if path.is_file() { Ok(path) } else { refuse(format!("there is no file '{}'", path.shown())) }
}

/// The assets of the project in the file at `path`. Prints the warnings about that file.
fn find_assets(project: &Project, path: &Path, build: &Build, flags: &BuildFlags) -> Result<Assets> {
    let surroundings = Surroundings {
        file: &path.file_name().unwrap_or_default().to_string_lossy(),
        extra_words: &flags.for_rules(),
        earlier_outputs: &build.earlier_outputs(),
        check_only: flags.check,
        as_json: flags.report.json,
    };
    let in_file = || path.shown().into_owned();
    let mut assets = Assets::of(project, &surroundings).with_context(in_file)?;
    for warning in std::mem::take(&mut assets.warnings) {
        if flags.report.policy().denies(Code::Suspicious.name()) {
            return Err(warning).with_context(in_file);
        } else if !flags.report.quiet {
            terminal::note(&labelled(Level::Warning, &format!("{}: {warning} [suspicious]", path.shown())));
        }
    }
    Ok(assets)
}

/// The indices of the targets that the flags ask for.
fn choose(flags: &BuildFlags, project: &Project, assets: &Assets) -> Result<Vec<usize>, Usage> {
    let names = || project.rules.iter().filter_map(|rule| rule.name.as_deref());
    if let Some(unknown) = flags.rule.iter().find(|wanted| names().all(|name| name != *wanted)) {
        return refuse(format!("no rule is called '{unknown}'{}", suggestion(unknown, names()).unwrap_or_default()));
    }
    let tasks = assets.targets.tasks();
    let is_wanted = |&index: &usize| {
        let name = project.rules[assets.rules[index]].name.as_ref();
        (flags.rule.is_empty() || name.is_some_and(|name| flags.rule.contains(name)))
            && flags.shard.is_none_or(|shard| shard.contains(&tasks[index].input.path))
    };
    Ok((0..tasks.len()).filter(is_wanted).collect())
}

/// Reports each file as an input would be.
fn report_removals(removals: Vec<Removal>, flags: &BuildFlags, reporter: &mut Reporter) {
    for removal in removals {
        let mut outcome = Outcome::default();
        let mut lines = Vec::new();
        outcome.summary.fields.insert("removed".to_owned(), matches!(removal, Removal::Removed(_)).into());
        let path = match removal {
            Removal::Removed(path) => {
                if flags.dry_run {
                    lines.push(printable(&format!("would remove {}", path.shown())));
                } else if !flags.report.quiet {
                    lines.push(printable(&format!("removed {}", path.shown())));
                }
                path
            }
            Removal::Edited(path) => {
                outcome.warnings.add(Code::Skipped, "it was changed after it was built, so it stays");
                path
            }
            Removal::Failed(path, error) => {
                outcome.error = Some(Error::from(error).context("it cannot be removed"));
                path
            }
        };
        outcome.summary.verbatim = Some(lines);
        reporter.print(&path, &outcome);
    }
}

fn last_line(writes: bool, total: usize, stale: usize, orphans: usize) -> String {
    let verb = match (writes, stale) {
        (true, 1) => "was",
        (true, _) => "were",
        (false, 1) => "is",
        (false, _) => "are",
    };
    let mut line = match stale {
        0 => format!("{}, all up to date", counted(total, "asset")),
        _ => format!("{}, of which {stale} {verb} out of date", counted(total, "asset")),
    };
    if orphans > 0 {
        line += &format!("; --prune would remove {} of assets that are gone", counted(orphans, "output"));
    }
    line
}

/// Writes the Ninja file for the project in the file called `name`, to `output` or to standard output.
fn emit(
    flags: &BuildFlags,
    mut assets: Assets,
    chosen: &[usize],
    project: &Project,
    name: &str,
    output: Option<PathBuf>,
    mut reporter: Reporter,
) -> Result<bool> {
    let is_output_free = assets.targets.check_for_collisions(Path::new(name), output.as_deref());
    for &index in chosen {
        let input = &assets.targets.tasks()[index].input;
        if let Some(error) = &input.error {
            reporter.print(&input.path, &Outcome::failed(error.clone()));
        }
    }
    if !reporter.finish()? {
        return Ok(false);
    }
    is_output_free?;
    let Some(output) = output else {
        terminal::print(ninja::write(&assets, chosen, &project.cache_folder, None)?.as_bytes())?;
        return Ok(true);
    };

    let output = files::shortened(&output);
    let mut arguments = Vec::from_iter(["build", &format!("./{name}"), "--emit=ninja", "--output"].map(OsString::from));
    arguments.push(Path::new(".").join(&output).into());
    arguments.extend(flags.rule.iter().map(|rule| format!("--rule={rule}").into()));
    arguments.extend(flags.shard.map(|shard| format!("--shard={shard}").into()));
    arguments.extend(flags.for_rules().into_iter().map(OsString::from));
    let regeneration = ninja::Regeneration { output: &output, project: Path::new(name), arguments };
    let text = ninja::write(&assets, chosen, &project.cache_folder, Some(regeneration))?;
    // Left alone when it is the same, so that Ninja does not take it for new.
    if !std::fs::read(&output).is_ok_and(|old| old == text.as_bytes()) {
        files::write_file(&output, text.as_bytes())
            .with_context(|| format!("'{}' cannot be written", output.shown()))?;
    }
    Ok(true)
}
