//! Batches, `run` and `build`, and how outputs reach the disk.

mod batch;
mod build;
mod check_outputs;
mod corpus;
mod depfiles;
mod in_place;
#[cfg(unix)]
mod judges;
mod project_file;
mod run;
#[cfg(unix)]
mod staging;
mod stale_outputs;

use std::collections::BTreeMap;

use crate::support::Scratch;

/// Every file under `folder`, with its bytes.
fn contents(scratch: &Scratch, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let read = |name: String| (scratch.read(format!("{folder}/{name}")), name);
    scratch.listing(folder).into_iter().map(read).map(|(bytes, name)| (name, bytes)).collect()
}

fn project(text: &str) -> Scratch {
    Scratch::with("meshtool.toml", text)
}

/// Runs `build` with `flags`, and gives "input: reason" for each asset that was out of date.
#[track_caller]
fn stale_assets(scratch: &Scratch, flags: &str) -> Vec<String> {
    let lines = scratch.ok(&format!("build --json {flags}")).lines();
    let reason =
        |line: &serde_json::Value| Some(format!("{}: {}", line["path"].as_str()?, line["reason"]["message"].as_str()?));
    lines.iter().filter_map(reason).collect()
}

const NO_ASSETS: [&str; 0] = [];
