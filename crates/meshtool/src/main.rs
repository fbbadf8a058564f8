//! The `meshtool` command: flags, the batch runner and reports. The algorithms are in the libraries.

mod batch;
mod commands;
mod flags;
mod formats;
mod inputs;
mod job;
mod ledger;
mod limits;
mod pairing;
mod plan;
mod problem;
mod read;
mod report;
mod settings;
mod shapes;
mod staging;
mod terminal;
mod values;

use std::process::ExitCode;

use clap::error::ErrorKind;

/// It reuses freed pages, and asks for huge ones. With the system's, page faults were a quarter of a large job.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut command = flags::command();
    let matches = command.get_matches_mut();
    let (name, matches) = matches.subcommand().expect("clap requires a subcommand");
    let prepared =
        settings::Settings::resolve(name, matches).and_then(|settings| Ok((plan::plan(&settings)?, settings)));
    let (plan, settings) = prepared.unwrap_or_else(|usage| {
        let subcommand = command.find_subcommand_mut(name).expect("it was just matched");
        subcommand.error(ErrorKind::ArgumentConflict, terminal::printable(&usage.0)).exit()
    });
    if batch::run(plan, &settings) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
