//! `meshtool weld`

use mesh_core::counted;
use mesh_ops::Length;
use mesh_ops::geometry::weld::Report;
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes, count_changes};
use crate::flags::{SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<Weld>(
    "weld",
    Writes::Always,
    "Merge equal or nearly equal positions and vertices",
    "meshtool weld scan.obj --tolerance 0.01% -o scan.glb",
);

#[derive(clap::Args)]
struct Weld {
    /// Merge positions within this distance: scene units, or a percentage of the bounding-box diagonal such as 0.5%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length)]
    tolerance: Length,
    /// Merge vertices at one position whose normals and tangents are within this angle
    #[arg(long, value_name = "DEGREES", default_value = "0", value_parser = values::angle)]
    normal_angle: f64,
    /// Merge vertices at one position whose UVs are within this distance
    #[arg(long, value_name = "DISTANCE", default_value = "0", value_parser = values::not_negative)]
    uv_tolerance: f64,
    /// Use one index list for positions and vertex attributes, as a GPU does
    #[arg(long)]
    single_index: bool,
    /// Unweld instead: give each triangle three vertices of its own
    #[arg(long, conflicts_with_all = ["tolerance", "normal_angle", "uv_tolerance"])]
    split: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for Weld {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::Weld { surfaces: self.surfaces.patterns(), split: self.split, ..Default::default() };
        step.options.tolerance = self.tolerance;
        step.options.normal_angle = self.normal_angle;
        step.options.uv_tolerance = self.uv_tolerance;
        step.options.single_index = self.single_index;
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &Report) -> Vec<String> {
    let mut lines = vec![count_changes(report.before, report.after)];
    if report.collapsed > 0 {
        lines.push(format!("dropped {} that collapsed", counted(report.collapsed, "element")));
    }
    lines
}
