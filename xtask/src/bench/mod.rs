//! Times meshtool beside its peers in one run, and prints a table of ratios.

mod atlases;
mod collision;
mod conversions;
mod counts;
mod decomposition;
mod growth;
mod inputs;
mod lods;
mod measure;
pub mod packing;
mod pipelines;
mod posing;
mod primitives;
mod robots;
mod scenes;
mod soft_bodies;
mod solids;
mod table;

use anyhow::{Result, ensure};

use crate::judges;
use crate::shell::{self, command};
use measure::Runner;
use table::Table;

type Section = fn(&Runner, &mut Table) -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("conversions", conversions::large_files),
    ("operations", conversions::operations),
    ("scenes", scenes::run),
    ("lods", lods::run),
    ("pipelines", pipelines::run),
    ("packing", packing::run),
    ("posing", posing::run),
    ("collision", collision::run),
    ("decomposition", decomposition::run),
    ("props", decomposition::small_props),
    ("primitives", primitives::run),
    ("robots", robots::run),
    ("atlases", atlases::run),
    ("solids", solids::run),
    ("soft-bodies", soft_bodies::run),
];

/// Runs the sections that are named, or all of them.
pub fn run(names: &[String]) -> Result<()> {
    let known = Vec::from_iter(SECTIONS.iter().map(|&(name, _)| name));
    ensure!(names.iter().all(|name| known.contains(&name.as_str())), "the sections are {}", known.join(", "));
    let (runner, mut table) = (prepare()?, Table::default());
    for (_, section) in SECTIONS.iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name)) {
        section(&runner, &mut table)?;
    }
    table.finish();
    Ok(())
}

/// Runs every command, or those whose line holds one of `filters`, on an input and on one ten times as large.
pub fn growth(filters: &[String]) -> Result<()> {
    judges::install_programs(&[("time", "time")])?;
    let runner = build()?;
    counts::run(&runner, filters)?;
    growth::run(&runner, filters)
}

fn prepare() -> Result<Runner> {
    judges::install_programs(&[("assimp", "assimp-utils"), ("gltfpack", "gltfpack"), ("time", "time")])?;
    let peers = judges::install_packages("peers", &["@gltf-transform/cli@4.5.1"])?;
    Ok(Runner { node_programs: peers.join("node_modules/.bin"), ..build()? })
}

/// A runner for meshtool alone.
fn build() -> Result<Runner> {
    shell::run(&mut command("cargo", &["build", "--release", "--locked", "--workspace"]))?;
    let folder = shell::target().join("bench");
    std::fs::create_dir_all(&folder)?;
    Ok(Runner { folder, node_programs: Default::default() })
}
