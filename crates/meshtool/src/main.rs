//! The `meshtool` command. It turns flags into a pipeline and reports into text; the work is done by the libraries.

mod cli;
mod commands;
mod flags;
mod help;
mod invocation;
mod manuals;
mod project;
mod report;
mod text;
// Microsoft's linker may refuse a second definition.
#[cfg(not(target_env = "msvc"))]
mod trigonometry;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches};
use invocation::{Invocation, Usage};
use mesh_pipeline::batch::{self, Plan};
use report::Reporter;
use text::terminal::{self, Level, labelled};
use text::wording::Dialect;

/// It reuses freed pages, and asks for huge ones. With the system's allocator, page faults are a quarter of a large job.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status for a mistake on the command line or in the project file.
const WRONG_USAGE: u8 = 2;

// Only with `scalar-math` is a quaternion aligned like its floats. Without it, output bytes would depend on the CPU.
const _: () = assert!(align_of::<glam::Quat>() == align_of::<f32>());

fn main() -> ExitCode {
    let mut command = cli::command();
    let matches = command.get_matches_mut();
    let (name, matches) = matches.subcommand().expect("clap requires a subcommand");
    let error = match dispatch(name, matches) {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => return ExitCode::FAILURE,
        Err(error) => error,
    };
    if let Some(usage) = error.downcast_ref::<Usage>() {
        let subcommand = command.find_subcommand_mut(name).expect("it was just matched");
        subcommand.error(ErrorKind::ArgumentConflict, terminal::printable(&usage.0)).exit();
    }
    let message = match error.downcast_ref::<mesh_pipeline::Error>() {
        Some(error) => Dialect::Flags.located_error(error),
        None => format!("{error:#}"),
    };
    terminal::note(&labelled(Level::Error, &message));
    if error.is::<project::Mistake>() { ExitCode::from(WRONG_USAGE) } else { ExitCode::FAILURE }
}

/// Returns whether every input passed.
fn dispatch(name: &str, matches: &ArgMatches) -> Result<bool> {
    match name {
        "build" => project::build(&project::BuildFlags::from_arg_matches(matches)?),
        "completions" => manuals::Completions::from_arg_matches(matches)?.run().map(|()| true),
        "man" => manuals::Man::from_arg_matches(matches)?.run().map(|()| true),
        _ => run_pipeline(&Invocation::resolve(name, matches, false)?),
    }
}

fn run_pipeline(invocation: &Invocation) -> Result<bool> {
    let Invocation { pipeline, input, report, .. } = invocation;
    batch::thread_pool(report.threads())?.install(|| {
        let mut plan = Plan::new(pipeline, &input.inputs, &input.found_in).map_err(Usage::from)?;
        if let Some(shard) = input.shard {
            plan.keep_shard(shard);
        }
        let mut reporter = Reporter::for_invocation(invocation)?;
        plan.run(&mut reporter);
        if let Some(closing) = &invocation.closing {
            reporter.summary = closing()?;
        }
        reporter.finish()
    })
}
