//! `meshtool simplify`

use mesh_ops::Length;
use mesh_ops::geometry::simplify::Report;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, Lods, LodsReport};

use super::{Command, Entry, Request, Shared, Writes, count_changes};
use crate::flags::{SurfaceFlag, values};
use crate::text::wording::three_digits;

pub const ENTRY: Entry = Entry::of::<Simplify>(
    "simplify",
    Writes::Always,
    "Decimate a mesh or make levels of detail (LODs), keeping seams, skin weights and morph targets",
    "meshtool simplify hero.glb --lods 0.5,0.25 --out-dir build",
);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").args(["ratio", "tolerance", "lods"]).required(true).multiple(true))]
struct Simplify {
    /// The fraction of the triangles to keep
    #[arg(long, value_parser = values::ratio)]
    ratio: Option<f64>,
    /// Maximum error: scene units, or a percentage of the bounding-box diagonal such as 0.5%
    #[arg(long, value_name = "LENGTH", value_parser = values::length)]
    tolerance: Option<Length>,
    /// Write the unchanged model, and levels of detail at these ratios as STEM.lod1.EXT and so on
    #[arg(long, value_name = "RATIOS", value_delimiter = ',', value_parser = values::ratio, conflicts_with = "ratio")]
    lods: Vec<f64>,
    /// Do not move or remove the vertices on open (boundary) edges
    #[arg(long)]
    lock_border: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for Simplify {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut simplify = steps::Simplify { surfaces: self.surfaces.patterns(), ..Default::default() };
        simplify.options.ratio = self.ratio;
        simplify.options.tolerance = self.tolerance;
        simplify.options.lock_border = self.lock_border;
        if self.lods.is_empty() {
            Ok(Stage::described(simplify, |report| vec![describe(report)]).into())
        } else {
            Ok(Stage::described(Lods { ratios: self.lods.clone(), simplify }, describe_levels).into())
        }
    }
}

fn describe(report: &Report) -> String {
    let missed = if report.target_missed { "; the target was missed" } else { "" };
    format!(
        "{}; max error {} ({:.3}% of the bounding-box diagonal){missed}",
        count_changes(report.before, report.after),
        three_digits(report.max_error),
        report.max_error_percent
    )
}

fn describe_levels(report: &LodsReport) -> Vec<String> {
    (1..).zip(&report.levels).map(|(level, report)| format!("lod{level}: {}", describe(report))).collect()
}
