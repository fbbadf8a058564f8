//! The `meshtool` command: flags, the batch runner and reports. The algorithms are in the libraries.

mod batch;
mod build;
mod cli;
mod commands;
mod consulted;
mod depfile;
mod flags;
mod formats;
mod inputs;
mod job;
mod ledger;
mod limits;
mod manuals;
mod memory;
mod pairing;
mod path_text;
mod plan;
mod problem;
mod read;
mod report;
mod settings;
mod shapes;
mod shard;
mod staging;
mod terminal;
// Microsoft's linker may refuse a second definition.
#[cfg(not(target_env = "msvc"))]
mod trigonometry;
mod values;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches};

use depfile::Depfile;
use job::Context;
use memory::{SmallPages, TINY_INPUT};
use plan::Plan;
use report::Reporter;
use settings::{Settings, Usage};
use terminal::{Level, labelled};

fn main() -> ExitCode {
    let small_pages = SmallPages;
    let mut command = cli::command();
    let matches = command.get_matches_mut();
    let (name, matches) = matches.subcommand().expect("clap requires a subcommand");
    let error = match dispatch(name, matches, small_pages) {
        Ok(passed) => return if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE },
        Err(error) => error,
    };
    if let Some(usage) = error.downcast_ref::<Usage>() {
        let subcommand = command.find_subcommand_mut(name).expect("it was just matched");
        subcommand.error(ErrorKind::ArgumentConflict, terminal::printable(&usage.0)).exit();
    }
    terminal::note(&labelled(Level::Error, &format!("{error:#}")));
    if error.is::<build::Mistake>() { ExitCode::from(2) } else { ExitCode::FAILURE }
}

/// Returns whether every input passed.
fn dispatch(name: &str, matches: &ArgMatches, small_pages: SmallPages) -> Result<bool> {
    match name {
        "build" => {
            drop(small_pages);
            build::run(&build::Flags::from_arg_matches(matches)?)
        }
        "completions" => manuals::Completions::from_arg_matches(matches)?.run().map(|()| true),
        "man" => manuals::Man::from_arg_matches(matches)?.run().map(|()| true),
        _ => operate(&Settings::resolve(name, matches)?, small_pages),
    }
}

fn operate(settings: &Settings, small_pages: SmallPages) -> Result<bool> {
    let pool = batch::threads(settings.report.jobs)?;
    let Plan { tasks, ledger } = pool.install(|| plan::plan(settings))?;
    let mut reporter = Reporter::of(settings);
    reporter.expect(tasks.len());
    let mut depfile = Depfile::new(&settings.depfile, None)?.filter(|_| !settings.checks);
    let (ledger, progress) = (&ledger, &reporter.progress());
    let paths = Vec::from_iter(tasks.iter().map(|(_, task)| task.input.path.as_path()));
    let work = |place: usize| {
        let (index, ref task) = tasks[place];
        job::run(task, &Context { index, settings, ledger, progress, before_commit: &|_| Ok(()) })
    };
    let size = |place: usize| mesh_io::Format::estimate_size(paths[place]);
    // Standard input and what is generated have no size.
    if paths.len() != 1 || !tasks[0].1.others.is_empty() || !(1..TINY_INPUT).contains(&size(0)) {
        drop(small_pages);
    }
    let done = |outcome: &job::Outcome| depfile.iter_mut().for_each(|depfile| depfile.add(outcome));
    batch::run(&paths, &pool, &mut reporter, size, work, done);
    let passed = reporter.finish()?;
    depfile.filter(|_| passed).map_or(Ok(()), Depfile::write)?;
    Ok(passed)
}
