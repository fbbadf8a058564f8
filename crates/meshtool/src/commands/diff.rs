use std::collections::HashMap;

use anyhow::Context;
use mesh_core::{Axis, AxisTurn, Capabilities, Scene};
use mesh_io::Format::{Anim, Mesh, MeshSkinned, Ply};
use mesh_ops::Length;
use mesh_ops::inspect::diff::{self, Finding, Options, Report, Side, Storage};

use super::{Entry, Operation, Summary, Verdict, Writes};
use crate::formats::Format;
use crate::job::Job;
use crate::path_text::PathText;
use crate::shapes::Listing;
use crate::{pairing, values};

pub const ENTRY: Entry = Entry::of::<Diff>(
    "diff",
    Writes::Never,
    "Compare what two files or folders mean, across formats; exit 1 if they differ",
    "meshtool diff art/ build/ --match-axes",
);

/// Without `--verbose`, this many findings of each kind are printed.
const SHOWN_OF_A_KIND: usize = 6;

#[derive(clap::Args)]
struct Diff {
    /// How far apart two points may be: scene units, or a share of the diagonal
    #[arg(long, value_name = "LENGTH", default_value = "0.001%", value_parser = values::length)]
    tolerance: Length,
    /// How far normals, tangents and bones may be turned
    #[arg(long, value_name = "DEGREES", default_value_t = Options::default().angle_tolerance, value_parser = values::angle)]
    angle_tolerance: f64,
    /// How far apart UVs, colours, weights, scales and the numbers of materials may be
    #[arg(long, value_name = "N", default_value_t = Options::default().attribute_tolerance, value_parser = values::not_negative)]
    attribute_tolerance: f64,
    /// Count names, structure, and attributes that only one side has
    #[arg(long)]
    exact: bool,
    /// Turn the second input to the up axis of the first, and convert FBX to metres, as `convert` does
    #[arg(long)]
    match_axes: bool,
    /// The first input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_a: Option<Axis>,
    /// The second input's up axis; implies --match-axes
    #[arg(long, value_name = "AXIS", value_parser = values::axis)]
    up_b: Option<Axis>,
}

/// `other` is the format that it is compared with.
fn side<'a>(scene: &'a Scene, shapes: &'a Listing, format: Format, other: Format, fps: f64) -> Side<'a> {
    let (shapes, decode): (_, diff::Decode) =
        (&shapes.properties, |image| mesh_image::decode_image(&image.data, &image.reference).ok());
    let Format::Scene(inner) = format else {
        return Side {
            scene,
            format: Capabilities::triangles_only(format.name(), "shapes"),
            storage: Storage::default(),
            shapes,
            decode,
        };
    };
    let version = mesh_io::Format::version_of(scene).unwrap_or_default();
    let storage = Storage {
        // A frame's quaternion keeps its `w` from 0, where it would have no sign. Version 10 has no `w` at all.
        direction_error: match inner {
            Mesh if version == "ms10" => 1.0,
            Mesh | MeshSkinned => 0.12,
            _ => 0.0,
        },
        color_error: if matches!(inner, Mesh | MeshSkinned | Ply) && format != other { 0.5 / 255.0 } else { 0.0 },
        frame_rate: matches!(inner, Mesh | Anim).then_some(fps),
        lacks_pose: inner == Anim && (version == "an12" || format != other),
        only_base_texture: inner == Ply,
    };
    Side { scene, format: inner.capabilities(scene, &Default::default()), storage, shapes, decode }
}

fn listed(findings: &[Finding], label: &str, all: bool) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    let is_shown = |finding: &&Finding| {
        let count = counts.entry(finding.kind).or_default();
        *count += 1;
        all || *count <= SHOWN_OF_A_KIND
    };
    let mut lines: Vec<String> = findings.iter().filter(is_shown).map(|it| format!("{label}{}", it.message)).collect();
    if lines.len() < findings.len() {
        lines.push(format!("{label}and {} more of these kinds, which -v lists", findings.len() - lines.len()));
    }
    lines
}

impl Diff {
    fn matches_axes(&self) -> bool {
        self.match_axes || self.up_a.is_some() || self.up_b.is_some()
    }

    fn summary(
        &self,
        job: &Job,
        other: Option<&str>,
        report: &Report,
        hint: Option<String>,
    ) -> anyhow::Result<Summary> {
        let (flags, is_same) = (&job.settings.report, report.differences.is_empty());
        let verdict = if is_same { "is the same as" } else { "(A) differs from" };
        let heading = other.map(|other| format!("{verdict} {other}{}", if is_same { "" } else { " (B)" }));
        let distances = report.surface_distance.iter().flat_map(|distance| {
            [("A to B", &distance.a_to_b), ("B to A", &distance.b_to_a)]
                .map(|(way, distance)| format!("surface distance from {way}: {distance}"))
        });
        let notes = if flags.quiet { Vec::new() } else { listed(&report.notes, "note: ", flags.verbose) };
        let lines = listed(&report.differences, "", flags.verbose).into_iter().chain(distances).chain(notes);
        let mut summary = Summary::new(report, heading.into_iter().chain(lines).chain(hint.filter(|_| !is_same)))?;
        summary.fields.shift_insert(0, "other".to_owned(), other.into());
        summary.verbatim = (is_same && flags.quiet).then(Vec::new);
        Ok(Summary { verdict: if is_same { Verdict::Passed } else { Verdict::Differs }, ..summary })
    }
}

impl Operation for Diff {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let task = job.task;
        let Some(other) = task.others.first() else {
            let lacking = pairing::side_without(&task.input, &job.settings.input.inputs);
            let message = format!("it has no counterpart in '{}'", lacking.shown());
            let finding = Finding { kind: "file", message, count: 1, amount: None, a: None, b: None };
            let mut report = Report::default();
            report.differences.push(finding);
            return self.summary(job, None, &report, None);
        };
        let mut loaded = job.read_other(other).with_context(|| format!("reading '{}'", other.path.shown()))?;
        let axes = self.up_a.or(job.input_up()).zip(self.up_b.or(loaded.format.up_of(&loaded.scene)));
        let [unit, other_unit] =
            [&job.scene, &loaded.scene].map(|it| mesh_io::Format::unit_of(it).unwrap_or(1.0) as f32);
        let hint = match axes {
            Some((a, b)) if self.matches_axes() => {
                loaded.scene.turn(AxisTurn::between(b, a));
                None
            }
            Some((a, b)) if a != b => Some(format!("hint: A is {a}-up and B {b}-up; --match-axes turns B to fit")),
            _ => (unit != other_unit && !self.matches_axes())
                .then(|| "hint: their units differ; --match-axes converts FBX to metres".to_owned()),
        };
        let mut options = Options::default();
        options.tolerance = self.tolerance;
        options.angle_tolerance = self.angle_tolerance;
        options.attribute_tolerance = self.attribute_tolerance;
        options.exact = self.exact;
        let fps = job.settings.input.fps;
        let a = side(&job.scene, &job.loaded_shapes, job.from, loaded.format, fps);
        let b = side(&loaded.scene, &loaded.shapes, loaded.format, job.from, fps);
        self.summary(job, Some(&other.path.shown()), &diff::diff(a, b, &options)?, hint)
    }

    fn compares(&self) -> bool {
        true
    }

    fn adjust_reading(&self, options: &mut mesh_io::ReadOptions) {
        (options.load_images, options.match_units) = (true, self.matches_axes());
    }
}
