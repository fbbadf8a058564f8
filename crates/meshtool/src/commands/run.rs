use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use serde_json::Value;

use super::{COMMANDS, Entry, Operation, Reads, Summary, Writes};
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
    /// A command with its own options, but no inputs or outputs (repeatable); `make` may come first, and `cook` last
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
        let entries = || COMMANDS.iter().filter(|entry| entry.writes != Writes::Never && entry.name != ENTRY.name);
        let commands = entries().map(|entry| (entry.add_flags)(clap::Command::new(entry.name)));
        let parser =
            clap::Command::new("--step").no_binary_name(true).subcommand_required(true).disable_help_subcommand(true);
        let words = shlex::split(text).ok_or("a quote is left open")?;
        let parsed = parser.subcommands(commands).try_get_matches_from(words).and_then(|matches| {
            let (name, matches) = matches.subcommand().expect("clap requires a subcommand");
            let entry = super::find(name).expect("clap knows only these commands");
            Ok(Self { name: entry.name, operation: (entry.parse)(matches)?.into() })
        });
        parsed.map_err(|error| {
            let text = error.to_string();
            let lines = text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
            let cause: Vec<&str> =
                lines.map(|line| line.trim().trim_start_matches("error: ")).filter(|line| !line.is_empty()).collect();
            format!(
                "{}\n\nThe steps are {}.",
                cause.join("; "),
                entries().map(|entry| entry.name).collect::<Vec<_>>().join(", ")
            )
        })
    }

    /// Applies the step to the scene, and to each part that an earlier one made.
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        job.finish_series()?;
        let earlier_parts = job.parts.len();
        let summary = self.operation.apply(job)?;
        for part in 0..earlier_parts {
            std::mem::swap(&mut job.scene, &mut job.parts[part].1);
            self.operation.apply(job)?;
            std::mem::swap(&mut job.scene, &mut job.parts[part].1);
        }
        Ok(summary)
    }
}

impl Operation for Run {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let (mut reports, mut lines) = (Vec::new(), Vec::new());
        for (number, step) in (1..).zip(&self.steps) {
            let mut summary = step.apply(job).with_context(|| format!("step {number}, {}", step.name))?;
            summary.fields.shift_insert(0, "step".to_owned(), step.name.into());
            reports.push(Value::from(summary.fields));
            lines.extend(summary.lines.iter().map(|line| format!("{}: {line}", step.name)));
        }
        Ok(Summary {
            fields: [("steps".to_owned(), reports.into())].into_iter().collect(),
            lines,
            ..Summary::default()
        })
    }

    fn check(&self) -> Result<(), String> {
        let branching = self.steps.iter().filter(|step| step.operation.makes_parts() || step.operation.cooks());
        if self.steps.iter().rev().skip(1).any(|step| step.operation.cooks()) {
            return Err("cook must be the last step".to_owned());
        }
        if self.steps.iter().skip(1).any(|step| step.operation.generates().is_some()) {
            return Err("make must be the first step".to_owned());
        }
        if branching.count() > 1 {
            return Err("only one step may cook or write several files".to_owned());
        }
        self.steps.iter().try_for_each(|step| step.operation.check())
    }

    fn cooks(&self) -> bool {
        self.steps.iter().any(|step| step.operation.cooks())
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
