//! The project's chores: `cargo xtask --help` lists them.

mod bench;
mod compare;
mod dist;
mod fuzz;
mod judges;
#[cfg(test)]
mod layers;
mod pictures;
mod rapier;
mod shell;
mod slurm;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the outside judges, lint their scripts, and run the tests that need them
    Judges {
        /// Only run the tests, since `prepare-judges` has run
        #[arg(long)]
        prepared: bool,
    },
    /// Only install the judges and lint their scripts
    PrepareJudges,
    /// Build and lint the programs that use the Rapier physics engine, and drop a cooked hull in it
    Rapier,
    /// Lint and test the feature ktx2, with the transcoder of three.js as a judge; needs libclang
    Ktx2,
    /// Run the tests on the real files in MESHTOOL_CORPUS
    Corpus,
    /// Run every command with two binaries, on testdata and MESHTOOL_CORPUS, and report what differs
    Compare(compare::Options),
    /// Pack models, render each source and result with three.js in headless Chromium, and compare the pictures
    Pictures {
        /// glTF or GLB files [default: those of the packing benchmark in MESHTOOL_CORPUS, or else some in testdata]
        models: Vec<PathBuf>,
    },
    /// Time meshtool beside its peers, on inputs that are generated here
    Bench {
        /// Only these sections, such as collision
        sections: Vec<String>,
    },
    /// Fuzz the parsers; needs a nightly toolchain and cargo-fuzz
    Fuzz {
        /// Only this target
        target: Option<String>,
        /// How long each target runs
        #[arg(long, default_value_t = 300)]
        seconds: u32,
    },
    /// Run each command on an input and on one with ten times the triangles, files, nodes, skins or textures
    Growth {
        /// Only the commands whose line or input holds one of these texts
        filters: Vec<String>,
    },
    /// Pack the binary, its man pages and completions into target/dist, and try the archive
    Dist {
        /// Pack this binary, rather than a new release build
        #[arg(long, value_name = "FILE")]
        binary: Option<PathBuf>,
    },
    /// Try `cargo install --git` on the last commit, into a temporary folder
    TryInstall,
    /// Run the manual's job array on a Slurm that is started for it, kill and requeue a task, and check the results; needs
    /// root on Debian
    Slurm {
        /// This process is in the namespaces that were made for the cluster
        #[arg(long, hide = true)]
        isolated: bool,
    },
    /// Parse an OBJ with tobj, as a peer in the benchmark
    #[command(hide = true)]
    Tobj { file: PathBuf },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Judges { prepared } => judges::test(prepared),
        Task::Ktx2 => judges::test_ktx2(),
        Task::Pictures { models } => pictures::run(&models),
        Task::Rapier => rapier::run(),
        Task::PrepareJudges => judges::prepare().map(drop),
        Task::Corpus => shell::run_ignored_tests("corpus::", &[]),
        Task::Compare(options) => compare::run(&options),
        Task::Fuzz { target, seconds } => fuzz::run(target.as_deref(), seconds),
        Task::Bench { sections } => bench::run(&sections),
        Task::Growth { filters } => bench::growth(&filters),
        Task::Dist { binary } => dist::run(binary),
        Task::TryInstall => dist::try_install(),
        Task::Slurm { isolated: false } => slurm::run(),
        Task::Slurm { isolated: true } => slurm::run_isolated(),
        Task::Tobj { file } => Ok(tobj::load_obj(file, &tobj::GPU_LOAD_OPTIONS).map(drop)?),
    }
}
