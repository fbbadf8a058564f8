//! The project's chores: `cargo xtask --help` lists them.

mod bench;
mod fuzz;
mod judges;
mod shell;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the outside judges, lint their scripts, and run the tests that need them
    Judges,
    /// Only install the judges and lint their scripts
    PrepareJudges,
    /// Run the tests on the real files in MESHTOOL_CORPUS
    Corpus,
    /// Time meshtool beside its peers, on inputs that are generated here
    Bench {
        /// Only the rows whose name holds this text
        filter: Option<String>,
    },
    /// Fuzz the parsers, one after the other; needs a nightly toolchain and cargo-fuzz
    Fuzz {
        /// Only this target
        target: Option<String>,
        /// How long each target runs
        #[arg(long, default_value_t = 300)]
        seconds: u32,
    },
    /// Parse an OBJ with tobj, as a peer in the benchmark
    #[command(hide = true)]
    Tobj { file: PathBuf },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Judges => judges::test(),
        Task::PrepareJudges => judges::prepare().map(drop),
        Task::Corpus => shell::run_ignored_tests("corpus::", &[]),
        Task::Bench { filter } => bench::run(&filter.unwrap_or_default()),
        Task::Fuzz { target, seconds } => fuzz::run(target.as_deref(), seconds),
        Task::Tobj { file } => Ok(tobj::load_obj(file, &tobj::GPU_LOAD_OPTIONS).map(drop)?),
    }
}
