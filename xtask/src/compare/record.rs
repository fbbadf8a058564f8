//! Runs one case with one binary, and records what a user could depend on.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell;

/// Each exit status, JSON line and file checksum of a case, under a name such as `command 1 exit status`.
pub type Record = BTreeMap<String, String>;

/// The JSON fields that hold sentences for people.
const WORDING_FIELDS: [&str; 2] = ["message", "hint"];

/// Where the project file of the `build` cases keeps its cache, which holds paths and times.
const BUILD_CACHE: &str = "cache";

const WRONG_USAGE: &str = "2";

pub fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

pub fn has_wrong_usage(record: &Record) -> bool {
    record.iter().any(|(name, value)| name.ends_with("exit status") && value == WRONG_USAGE)
}

/// Runs the commands of `line` in `folder`, which is made for them.
pub fn run(binary: &Path, line: &str, folder: &Path) -> Result<Record> {
    shell::make_empty_folder(folder)?;
    let mut record = Record::new();
    for (index, text) in line.trim_start_matches('!').split("&&").enumerate() {
        let words = shlex::split(text).context("a quote is not closed")?;
        match &words[..] {
            [verb, from, to] if verb == "copy" => shell::copy(&folder.join(from), &folder.join(to))?,
            _ => {
                for (name, value) in run_command(binary, &words, folder)? {
                    record.insert(format!("command {} {name}", index + 1), value);
                }
            }
        }
    }
    for file in shell::files_under(folder)? {
        if file.starts_with(BUILD_CACHE) {
            continue;
        }
        let mut bytes = fs::read(folder.join(&file))?;
        if file.extension().is_some_and(|extension| extension == "ninja") {
            bytes = without_own_paths(&String::from_utf8_lossy(&bytes), binary, folder).into_bytes();
        }
        record.insert(format!("file {}", file.display()), format!("{} bytes, {}", bytes.len(), checksum(&bytes)));
    }
    Ok(record)
}

fn run_command(binary: &Path, words: &[String], folder: &Path) -> Result<Record> {
    let mut command = Command::new(binary);
    command.current_dir(folder);
    let is_redirected = words.iter().any(|word| word == ">");
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "<" => command.stdin(File::open(folder.join(words.next().context("`<` needs a file")?))?),
            ">" => command.stdout(File::create(folder.join(words.next().context("`>` needs a file")?))?),
            _ => command.arg(word),
        };
    }
    if !is_redirected {
        command.arg("--json");
    }
    let output = command.output().with_context(|| format!("{} cannot be started", binary.display()))?;

    let mut record = Record::new();
    let status = output.status.code().map_or(output.status.to_string(), |code| code.to_string());
    record.insert("exit status".to_owned(), status);
    let stdout = without_own_paths(&String::from_utf8_lossy(&output.stdout), binary, folder);
    for (index, line) in stdout.lines().enumerate() {
        let mut report = serde_json::from_str(line).unwrap_or(Value::from(line));
        remove_wording(&mut report);
        let path = report["path"].as_str().unwrap_or_default();
        record.insert(format!("report {} {path}", index + 1), report.to_string());
    }
    // A warning on standard error ends with its code in brackets. Without --json, that is its only trace.
    let stderr = String::from_utf8_lossy(&output.stderr);
    let warnings = stderr.lines().filter(|line| line.starts_with("warning"));
    let codes: Vec<&str> = warnings.filter_map(|line| Some(line.strip_suffix(']')?.rsplit_once('[')?.1)).collect();
    record.insert("warning codes".to_owned(), codes.join(" "));
    Ok(record)
}

/// Hides the two paths that differ between the runs of a case.
fn without_own_paths(text: &str, binary: &Path, folder: &Path) -> String {
    text.replace(&*folder.to_string_lossy(), "FOLDER").replace(&*binary.to_string_lossy(), "BINARY")
}

/// Empties each sentence, so that only its presence is compared.
fn remove_wording(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                remove_wording(item);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if field.is_string() && WORDING_FIELDS.contains(&key.as_str()) {
                    *field = Value::from("");
                }
                remove_wording(field);
            }
        }
        _ => {}
    }
}
