//! `meshtool diff`

use std::collections::HashMap;

use mesh_core::Axis;
use mesh_ops::Length;
use mesh_ops::inspect::diff::{Finding, Options};
use mesh_pipeline::files::PathText;
use mesh_pipeline::inputs::{Input, side_without};
use mesh_pipeline::steps::{self, DiffReport};
use mesh_pipeline::{Stage, Step, Summary, Verdict};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::values;

pub const ENTRY: Entry = Entry::of::<Diff>(
    "diff",
    Writes::Never,
    "Compare the contents of two files or folders, in any formats; exit 1 if they differ",
    "meshtool diff art/ build/ --match-axes",
);

/// Without `--verbose`, this many findings of each kind are printed.
const SHOWN_OF_A_KIND: usize = 6;

#[derive(clap::Args)]
struct Diff {
    /// Position tolerance: scene units, or a percentage of the bounding-box diagonal
    #[arg(long, value_name = "LENGTH", default_value = "0.001%", value_parser = values::length)]
    tolerance: Length,
    /// Angle tolerance for normals, tangents and bone rotations
    #[arg(long, value_name = "DEGREES", default_value_t = Options::default().angle_tolerance, value_parser = values::angle)]
    angle_tolerance: f64,
    /// Tolerance for UVs, colours, skin weights, scales and material factors
    #[arg(long, value_name = "N", default_value_t = Options::default().attribute_tolerance, value_parser = values::not_negative)]
    attribute_tolerance: f64,
    /// Also treat differences in names, hierarchy and the set of attributes as failures
    #[arg(long)]
    exact: bool,
    /// Rotate the second input to the up axis of the first, and convert FBX to metres, as `convert` does
    #[arg(long)]
    match_axes: bool,
    /// The first input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_a: Option<Axis>,
    /// The second input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_b: Option<Axis>,
}

impl Command for Diff {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let mut step = steps::Diff {
            match_axes: self.match_axes || self.up_a.is_some() || self.up_b.is_some(),
            up_axes: [self.up_a, self.up_b],
            ..Default::default()
        };
        step.options.tolerance = self.tolerance;
        step.options.angle_tolerance = self.angle_tolerance;
        step.options.attribute_tolerance = self.attribute_tolerance;
        step.options.exact = self.exact;
        let shared = shared.clone();
        let stage = Stage::from_fn(ENTRY.name, step.needs(), move |asset, context| {
            summarize(step.apply(asset, context)?, &context.task.input, &shared)
        });
        Ok(stage.into())
    }
}

fn summarize(mut report: DiffReport, input: &Input, shared: &Shared) -> mesh_pipeline::Result<Summary> {
    let flags = &shared.report;
    let other = report.other.as_ref().map(|path| path.shown().into_owned());
    if other.is_none() {
        let message = format!("it has no counterpart in '{}'", side_without(input, &shared.inputs).shown());
        report.comparison.differences.push(Finding { kind: "file", message, count: 1, amount: None, a: None, b: None });
    }
    let comparison = &report.comparison;
    let is_same = comparison.differences.is_empty();

    let mut lines = Vec::new();
    if let Some(other) = &other {
        lines.push(if is_same { format!("is the same as {other}") } else { format!("(A) differs from {other} (B)") });
    }
    lines.extend(listed(&comparison.differences, "", flags.verbose));
    if let Some(distance) = &comparison.surface_distance {
        lines.push(format!("surface distance from A to B: {}", distance.a_to_b));
        lines.push(format!("surface distance from B to A: {}", distance.b_to_a));
    }
    if !flags.quiet {
        lines.extend(listed(&comparison.notes, "note: ", flags.verbose));
    }
    match report.unmatched_axes {
        _ if is_same => {}
        Some((a, b)) => lines.push(format!("hint: A is {a}-up and B {b}-up; --match-axes rotates B to fit")),
        None if report.unmatched_units => {
            lines.push("hint: their units differ; --match-axes converts FBX to metres".to_owned())
        }
        None => {}
    }

    let mut summary = Summary::new(comparison, lines)?;
    summary.fields.shift_insert(0, "other".to_owned(), other.into());
    if !is_same {
        summary.verdict = Verdict::Differs;
    } else if flags.quiet {
        summary.verbatim = Some(Vec::new());
    }
    Ok(summary)
}

/// A line for each of `findings`, or unless `all` for the first few of each kind.
fn listed(findings: &[Finding], label: &str, all: bool) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    let mut lines = Vec::new();
    for finding in findings {
        let count = counts.entry(finding.kind).or_default();
        *count += 1;
        if all || *count <= SHOWN_OF_A_KIND {
            lines.push(format!("{label}{}", finding.message));
        }
    }
    if lines.len() < findings.len() {
        lines.push(format!("{label}and {} more of these kinds, which -v lists", findings.len() - lines.len()));
    }
    lines
}
