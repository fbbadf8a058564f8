//! `meshtool diff`

use std::collections::HashMap;

use mesh_core::{Axis, Space};
use mesh_ops::Length;
use mesh_ops::inspect::diff::{Finding, Options};
use mesh_pipeline::files::PathText;
use mesh_pipeline::inputs::{Input, side_without};
use mesh_pipeline::steps::{self, DiffReport};
use mesh_pipeline::{SpaceOptions, Stage, Step, Summary, Verdict};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{space_rule, values};

pub const ENTRY: Entry = Entry::of::<Diff>(
    "diff",
    Writes::Never,
    "Compare the contents of two files or folders, in any formats; exit 1 if they differ",
    "meshtool diff art/ build/",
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
    /// Compare the coordinates as they are. By default, up axes and units are matched where both formats state them
    #[arg(long, conflicts_with_all = ["match_axes", "up_a", "up_b", "unit_a", "unit_b"])]
    keep_axes: bool,
    /// Also take OBJ for Y-up, and convert FBX to metres, as `convert` does
    #[arg(long)]
    match_axes: bool,
    /// The first input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_a: Option<Axis>,
    /// The second input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_b: Option<Axis>,
    /// The first input's unit: mm, cm, m, km, in, ft, or a length in metres
    #[arg(long, value_name = "UNIT", value_parser = values::unit)]
    unit_a: Option<f64>,
    /// The second input's unit
    #[arg(long, value_name = "UNIT", value_parser = values::unit)]
    unit_b: Option<f64>,
}

impl Command for Diff {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let mut space = SpaceOptions::default();
        space.rule = space_rule(self.keep_axes, self.match_axes || self.up_b.is_some());
        space.input = Space { up: self.up_a, meters_per_unit: self.unit_a };
        let other_space = Space { up: self.up_b, meters_per_unit: self.unit_b };
        let mut step = steps::Diff { other_space, ..Default::default() };
        step.options.tolerance = self.tolerance;
        step.options.angle_tolerance = self.angle_tolerance;
        step.options.attribute_tolerance = self.attribute_tolerance;
        step.options.exact = self.exact;
        let shared = shared.clone();
        let stage = Stage::from_fn(ENTRY.name, step.needs(), move |asset, context| {
            summarize(step.apply(asset, context)?, &context.task.input, &shared)
        });
        Ok(Request { space: Some(space), ..stage.into() })
    }
}

/// Points out that one side states no space, if the other's is not the usual one: Y-up in metres.
fn space_hint([a, b]: [Space; 2]) -> Option<String> {
    for (side, own, other) in [('a', a, b), ('b', b, a)] {
        let lacks_up = own.up.is_none() && other.up.is_some_and(|up| up != Axis::Y);
        let lacks_unit = own.meters_per_unit.is_none() && other.meters_per_unit.is_some_and(|unit| unit != 1.0);
        if lacks_up || lacks_unit {
            let name = side.to_ascii_uppercase();
            return Some(format!("hint: {name} states no up axis or unit; --up-{side} and --unit-{side} give them"));
        }
    }
    None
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
    if !is_same {
        lines.extend(space_hint(report.spaces));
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
