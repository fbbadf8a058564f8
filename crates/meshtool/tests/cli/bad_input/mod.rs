//! Damaged, degenerate and oversized inputs, and unusual text encodings.

mod damaged;
mod degenerate;
mod limits;
mod regressions;
mod text_encodings;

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

/// Runs a batch and returns its JSON lines. Inputs may be refused, but none may crash or give an internal error.
#[track_caller]
fn run_without_crash(scratch: &Scratch, command: &str) -> Vec<Value> {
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

/// Checks that `info` reads every file under `out`.
#[track_caller]
fn assert_outputs_readable(scratch: &Scratch) {
    let run = scratch.run("info out --json");
    assert_eq!(run.code, 0, "{:?}", Vec::from_iter(run.stderr.lines().filter(|line| line.starts_with("error"))));
}
