//! `meshtool quantize`

use mesh_core::counted;
use mesh_ops::scene::fit::Report;
use mesh_ops::{Length, Storage};
use mesh_pipeline::{Format, Stage, steps};

use super::{Command, Entry, Request, Shared, Writes, clip};
use crate::flags::values;
use crate::text::wording::three_digits;

pub const ENTRY: Entry = Entry::of::<QuantizeFlags>(
    "quantize",
    Writes::Always,
    "Round vertices and reduce clips within a tolerance, and write compact glTF",
    "meshtool quantize hero.glb --tolerance 0.02% -o out/hero.glb",
);

/// The flags that say how far values are rounded, and for which readers.
#[derive(clap::Args)]
pub struct QuantizeFlags {
    /// The farthest that a vertex may move in any frame of any clip, in scene units or as a percentage of the
    /// bounding-box diagonal; 0 rounds nothing
    #[arg(long, value_name = "LENGTH", default_value = "0.05%", value_parser = values::length)]
    tolerance: Length,
    /// The programs that are to read the result
    #[arg(long = "for", value_name = "TARGET", default_value = "web")]
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// Those with meshopt compression, quantisation and WebP, such as three.js and Babylon.js
    Web,
    /// Any, such as Godot, Bevy and Blender: no extension is added
    Plain,
}

impl QuantizeFlags {
    pub fn step(&self) -> steps::Quantize {
        let mut step = steps::Quantize::default();
        step.options.tolerance = self.tolerance;
        step.options.storage = if self.target == Target::Web { Storage::Filtered } else { Storage::Plain };
        step
    }
}

impl Command for QuantizeFlags {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        Ok(as_gltf(Stage::described(self.step(), describe)))
    }
}

/// The request for a step whose result only glTF can hold. It is a GLB unless `.gltf` is asked for.
pub fn as_gltf(step: Stage) -> Request {
    let rule = |asked: Option<Format>| match asked.unwrap_or(Format::Glb) {
        format @ (Format::Glb | Format::Gltf) => Ok(format),
        other => Err(format!("packed data is written as glb or gltf, and not as {}", other.name())),
    };
    Request { format_rule: Some(Box::new(rule)), ..step.into() }
}

pub fn describe(report: &Report) -> Vec<String> {
    let digits = |number: f64| three_digits(number as f32);
    let mut error = format!("max error {}", digits(report.max_error));
    if report.diagonal > 0.0 {
        error += &format!(" ({}% of the bounding-box diagonal)", digits(100.0 * report.max_error / report.diagonal));
    }
    let mut lines = vec![
        format!("{error}; measured {} in {}", digits(report.measured_error), counted(report.measured_poses, "pose")),
        format!("UVs within {:.2} texels, normals within {:.2} degrees", report.uv_error, report.normal_error),
    ];
    if report.clips_before.channels > 0 {
        lines.push(clip::count_changes(report.clips_before, report.clips_after));
    }
    lines
}
