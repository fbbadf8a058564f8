//! Runs the same command lines with two binaries, and reports where their outputs, exit statuses or reports differ.
//!
//! This proves that a change which is meant to keep the behaviour does keep it. The wording of messages is ignored.

mod inputs;
mod record;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::shell::{self, command};
use inputs::Inputs;
use record::{Record, checksum};

/// The start of that file explains its syntax.
const CASES: &str = include_str!("cases.txt");

/// How many of one case's differences are printed, unless all are asked for.
const DIFFERENCES_SHOWN: usize = 5;

/// How many characters of a report are printed on each side of its first difference.
const CONTEXT: usize = 60;

#[derive(clap::Args)]
pub struct Options {
    /// The binary whose behaviour is to be kept
    #[arg(long, value_name = "OLD_BINARY")]
    against: PathBuf,
    /// The binary to check [default: a debug build of the workspace]
    #[arg(long, value_name = "NEW_BINARY")]
    binary: Option<PathBuf>,
    /// Only the cases whose printed line holds this text, such as `cook` or `testdata`
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Print every difference, rather than the first few of each case
    #[arg(long)]
    all: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let old = std::path::absolute(&options.against)?;
    let new = match &options.binary {
        Some(binary) => std::path::absolute(binary)?,
        None => {
            shell::run(&mut command("cargo", &["build", "--locked", "--package", "meshtool"]))?;
            shell::debug_binary()
        }
    };
    let root = shell::target().join("compare");
    for folder in ["inputs", "old", "new"] {
        shell::make_empty_folder(&root.join(folder))?;
    }
    let inputs = Inputs::prepare(&root.join("inputs"))?;
    let old_bytes = fs::read(&old).with_context(|| format!("{} cannot be read", old.display()))?;
    let cache = root.join("records").join(checksum(&old_bytes));
    fs::create_dir_all(&cache)?;

    let lines = CASES.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut cases: Vec<inputs::Case> = lines.flat_map(|line| inputs.expand(line)).collect();
    if let Some(text) = &options.only {
        cases.retain(|case| case.title.contains(text));
    }
    ensure!(!cases.is_empty(), "no case matches --only");

    let comparison = Comparison { old, new, root, cache, show_all: options.all };
    let counts = cases.par_iter().with_max_len(1).map(|case| comparison.run(case).context(case.title.clone()));
    let counts = counts.collect::<Result<Vec<Counts>>>()?;
    let compared: usize = counts.iter().map(|counts| counts.compared).sum();
    let different: usize = counts.iter().map(|counts| counts.different).sum();
    let failed = counts.iter().filter(|counts| counts.different > 0).count();
    println!("{} cases; {compared} files, reports and exit statuses; {different} differ", cases.len());
    ensure!(failed == 0, "{failed} cases differ; their outputs are in {}/{{old,new}}", comparison.root.display());
    Ok(())
}

struct Comparison {
    old: PathBuf,
    new: PathBuf,
    root: PathBuf,
    /// The folder with the records of the old binary.
    cache: PathBuf,
    show_all: bool,
}

/// Entries of one case's record.
struct Counts {
    compared: usize,
    different: usize,
}

impl Comparison {
    /// Prints the differences of one case. If there are any, the outputs of both binaries are left for a closer look.
    fn run(&self, case: &inputs::Case) -> Result<Counts> {
        let old_folder = self.root.join("old").join(&case.key);
        let new_folder = self.root.join("new").join(&case.key);
        let old = self.old_record(case, &old_folder)?;
        let new = record::run(&self.new, &case.line, &new_folder)?;

        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let different: Vec<&String> = names.iter().copied().filter(|&name| old.get(name) != new.get(name)).collect();
        if different.is_empty() {
            fs::remove_dir_all(&new_folder)?;
            if old_folder.exists() {
                fs::remove_dir_all(&old_folder)?;
            }
        } else {
            let mut text = format!("{}\n  {} differ, in folder {}\n", case.title, different.len(), case.key);
            for &name in different.iter().take(if self.show_all { usize::MAX } else { DIFFERENCES_SHOWN }) {
                text += &format!("  {name}: {}\n", describe(old.get(name), new.get(name)));
            }
            print!("{text}");
            if !old_folder.exists() {
                record::run(&self.old, &case.line, &old_folder)?;
            }
        }
        Ok(Counts { compared: names.len(), different: different.len() })
    }

    fn old_record(&self, case: &inputs::Case, folder: &Path) -> Result<Record> {
        let file = self.cache.join(format!("{}.json", case.key));
        if let Ok(bytes) = fs::read(&file)
            && let Ok(record) = serde_json::from_slice(&bytes)
        {
            return Ok(record);
        }
        let record = record::run(&self.old, &case.line, folder)?;
        ensure!(
            record::has_wrong_usage(&record) == case.line.starts_with('!'),
            "a case must start with `!` exactly when the old binary takes it for wrong usage"
        );
        fs::write(file, serde_json::to_vec(&record)?)?;
        Ok(record)
    }
}

/// Shows two entries around the place where they first differ.
fn describe(old: Option<&String>, new: Option<&String>) -> String {
    let Some(old) = old else { return "only from the new binary".to_owned() };
    let Some(new) = new else { return "only from the old binary".to_owned() };
    let common = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let excerpt = |text: &str| String::from_iter(text.chars().skip(common.saturating_sub(CONTEXT)).take(2 * CONTEXT));
    format!("\n    old {}\n    new {}", excerpt(old), excerpt(new))
}
