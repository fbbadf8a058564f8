use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use serde_json::Value;

use super::{Entry, Operation, Reads, Summary, Verdict, Writes};
use crate::cli;
use crate::formats::Format;
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Run>(
    "run",
    Writes::Always,
    "Apply several commands in turn, with one read and one write",
    "meshtool run --step weld --step 'gen-normals --angle 40' --step optimize art/ --out-dir build",
)
.reading(Reads::Mostly);

#[derive(clap::Args)]
struct Run {
    /// A command with its own options, but no inputs or outputs (repeatable); `make` may come first, and `cook` or `preview` last
    #[arg(long = "step", value_name = "COMMAND", required = true, value_parser = Step::parse)]
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Step {
    name: &'static str,
    operation: Arc<dyn Operation>,
}

impl Step {
    fn parse(text: &str) -> Result<Self, String> {
        let entries = || super::all().filter(|entry| entry.is_step && entry.name != ENTRY.name);
        let words = split(text)?;
        let name = words.first().map_or("", String::as_str);
        let Some(entry) = entries().find(|entry| entry.name == name) else {
            let names = Vec::from_iter(entries().map(|entry| entry.name));
            let hint = cli::suggestion(name, names.iter().copied());
            return Err(format!(
                "'{name}' is no step{}",
                hint.unwrap_or(format!("; the steps are {}", names.join(", ")))
            ));
        };
        let matches =
            (entry.add_flags)(clap::Command::new(entry.name).disable_help_flag(true)).try_get_matches_from(&words);
        let operation = matches.and_then(|matches| (entry.parse)(&matches)).map_err(|error| cli::gist(&error))?;
        operation.check()?;
        Ok(Self { name: entry.name, operation: operation.into() })
    }

    /// Applies the step to the scene, and to each part that an earlier one made.
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        job.finish_series()?;
        let earlier_parts = job.parts.len();
        let mut summary = self.operation.apply(job)?;
        for part in 0..earlier_parts {
            std::mem::swap(&mut job.scene, &mut job.parts[part].1);
            let of_part = self.operation.apply(job)?;
            if matches!(summary.verdict, Verdict::Passed) && !matches!(of_part.verdict, Verdict::Passed) {
                summary = of_part;
            }
            std::mem::swap(&mut job.scene, &mut job.parts[part].1);
        }
        Ok(summary)
    }
}

impl Operation for Run {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let (mut reports, mut whole) = (Vec::new(), Summary::default());
        for (number, step) in (1..).zip(&self.steps) {
            let mut summary = step.apply(job).with_context(|| format!("step {number}, {}", step.name))?;
            summary.fields.shift_insert(0, "step".to_owned(), step.name.into());
            reports.push(Value::from(summary.fields));
            whole.lines.extend(summary.lines.iter().map(|line| format!("{}: {line}", step.name)));
            summary.verbatim.iter().for_each(|text| whole.verbatim.get_or_insert_default().extend_from_slice(text));
            whole.verdict = summary.verdict;
            if !matches!(whole.verdict, Verdict::Passed) {
                break;
            }
        }
        whole.fields.insert("steps".to_owned(), reports.into());
        Ok(whole)
    }

    fn check(&self) -> Result<(), String> {
        let ends = |step: &&Step| step.operation.cooks() || step.operation.draws();
        let branching = self.steps.iter().filter(|step| step.operation.makes_parts() || ends(step));
        if let Some(early) = self.steps.iter().rev().skip(1).find(ends) {
            return Err(format!("{} must be the last step", early.name));
        }
        if self.steps.iter().skip(1).any(|step| step.operation.generates().is_some()) {
            return Err("make must be the first step".to_owned());
        }
        if branching.count() > 1 {
            return Err("only one step may cook, draw or write several files".to_owned());
        }
        Ok(())
    }

    fn cooks(&self) -> bool {
        self.steps.iter().any(|step| step.operation.cooks())
    }

    fn failure_text(&self, input: &std::path::Path, problem: &crate::problem::Problem) -> Option<String> {
        self.steps.iter().find_map(|step| step.operation.failure_text(input, problem))
    }

    fn draws(&self) -> bool {
        self.steps.iter().any(|step| step.operation.draws())
    }

    fn adjust_reading(&self, options: &mut mesh_io::ReadOptions) {
        // Only `repair` hands on a scene that every other step can take, whatever it asked to be given.
        let first = self.steps.first().filter(|step| step.name == super::repair::ENTRY.name);
        first.into_iter().for_each(|step| step.operation.adjust_reading(options));
    }

    fn output_format(&self, asked: Option<Format>) -> Result<Option<Format>, String> {
        self.steps.last().map_or(Ok(asked), |step| step.operation.output_format(asked))
    }

    fn makes_only_parts(&self) -> bool {
        self.steps.iter().any(|step| step.operation.makes_only_parts())
    }

    fn generates(&self) -> Option<String> {
        self.steps.first()?.operation.generates()
    }

    fn gathers(&self) -> bool {
        self.steps.first().is_some_and(|step| step.operation.gathers())
    }

    fn flag_for_one_input(&self) -> Option<&'static str> {
        self.steps.iter().find_map(|step| step.operation.flag_for_one_input())
    }

    fn other_inputs(&self) -> Vec<PathBuf> {
        self.steps.iter().flat_map(|step| step.operation.other_inputs()).collect()
    }

    fn turns(&self) -> bool {
        self.steps.iter().any(|step| step.operation.turns())
    }

    fn makes_parts(&self) -> bool {
        self.steps.iter().any(|step| step.operation.makes_parts())
    }
}

/// As a POSIX shell does, except that it refuses to drop the backslashes of a Windows path.
fn split(step: &str) -> Result<Vec<String>, &'static str> {
    let words = shlex::split(step).ok_or("a quote is left open")?;
    let starts_a_name = |rest: &&str| rest.starts_with(|it: char| it.is_alphanumeric() || "._-".contains(it));
    let separators = |text: &str| text.split('\\').skip(1).filter(starts_a_name).count();
    let are_kept = separators(&words.join(" ")) >= separators(step);
    are_kept.then_some(words).ok_or("a backslash would be lost; write the path with slashes, or in quotes")
}

#[test]
fn backslashes_are_kept_in_quotes_and_escape_outside_them() {
    assert_eq!(split(r#"'a\b' "c\d" e\\f g\ h"#).unwrap(), [r"a\b", r"c\d", r"e\f", "g h"]);
    assert!(split(r"'a\b' ..\c").is_err());
}
