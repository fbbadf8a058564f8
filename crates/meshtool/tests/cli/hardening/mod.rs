//! Damaged, degenerate and oversized inputs, and text as people save it.

mod damaged;
mod degenerate;
mod findings;
mod limits;
mod saved_text;

use std::path::Path;

use serde_json::Value;

use crate::support::{Scratch, files};

/// A scratch folder that also holds the fuzzers' seeds.
fn with_seeds() -> Scratch {
    let scratch = Scratch::new();
    for file in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../xtask/fuzz/seeds"), &[]) {
        scratch.write(file.file_name().unwrap(), std::fs::read(&file).unwrap());
    }
    scratch
}

/// Runs a batch, which must end by itself with a line for each input. No input may fail by a bug.
#[track_caller]
fn survive(scratch: &Scratch, command: &str) -> Vec<Value> {
    let run = scratch.run(&format!("{command} --json"));
    assert!(run.code <= 1, "{command}: {}", run.stderr);
    let lines = run.lines();
    let bugs =
        Vec::from_iter(lines.iter().filter(|line| line["error"]["code"] == "internal").map(|line| &line["path"]));
    assert!(bugs.is_empty(), "{command}: {bugs:?}");
    assert!(lines.iter().all(|line| line["error"].is_null() == (line["status"] != "error")), "{command}");
    assert!(lines.iter().any(|line| line["error"].is_null()), "{command} got through no input: {:?}", lines.first());
    lines
}

/// Whatever was written under `out` can be read.
#[track_caller]
fn read_back(scratch: &Scratch) {
    let run = scratch.run("info out --json");
    assert_eq!(run.code, 0, "{:?}", Vec::from_iter(run.stderr.lines().filter(|line| line.starts_with("error"))));
}
