use mesh_core::{Code, Scene};
use mesh_ops::Length;
use mesh_ops::geometry::simplify::{self, Options, Report};

use super::{Entry, Operation, Summary, Writes, changes};
use crate::flags::SurfaceFlag;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Simplify>(
    "simplify",
    Writes::Always,
    "Remove triangles, keeping seams, weights and morph targets",
    "meshtool simplify hero.glb --lods 0.5,0.25 --out-dir build",
);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").args(["ratio", "tolerance", "lods"]).required(true).multiple(true))]
struct Simplify {
    /// The share of the triangles to keep
    #[arg(long, value_parser = values::ratio)]
    ratio: Option<f64>,
    /// How far the surface may move: scene units, or a share of the diagonal such as 0.5%
    #[arg(long, value_name = "LENGTH", value_parser = values::length)]
    tolerance: Option<Length>,
    /// Leave the model whole, and also write STEM.lod1.EXT and so on at these ratios
    #[arg(long, value_name = "RATIOS", value_delimiter = ',', value_parser = values::ratio, conflicts_with = "ratio")]
    lods: Vec<f64>,
    /// Keep the vertices on open edges
    #[arg(long)]
    lock_border: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(serde::Serialize)]
struct Chain {
    levels: Vec<Report>,
}

impl Simplify {
    fn simplify(
        &self,
        scene: &mut Scene,
        ratio: Option<f64>,
        warnings: &mut mesh_core::Warnings,
    ) -> anyhow::Result<Report> {
        let mut options = Options::default();
        options.ratio = ratio;
        options.tolerance = self.tolerance;
        options.lock_border = self.lock_border;
        let report = simplify::simplify(scene, &self.surfaces.select(scene)?, &options)?;
        if let Some(ratio) = ratio.filter(|_| report.target_missed) {
            let cause = if self.tolerance.is_some() { "the tolerance, seams or borders" } else { "seams or borders" };
            warnings.add(
                Code::TargetMissed,
                format!("{cause} stop it at a ratio of {:.3}, short of {ratio}", report.ratio),
            );
        }
        Ok(report)
    }
}

fn line(report: &Report) -> String {
    let missed = if report.target_missed { "; the target was missed" } else { "" };
    format!(
        "{}; error {:.3e} ({:.3}%){missed}",
        changes(report.before, report.after),
        report.max_error,
        report.max_error_percent
    )
}

impl Operation for Simplify {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        if self.lods.is_empty() {
            let report = self.simplify(&mut job.scene, self.ratio, job.warnings)?;
            return Summary::new(&report, [line(&report)]);
        }
        let mut levels = Vec::new();
        for &ratio in &self.lods {
            // Each level starts from the whole model, so that errors do not add up.
            let mut level = job.scene.clone();
            levels.push(self.simplify(&mut level, Some(ratio), job.warnings)?);
            job.parts.push((format!("lod{}", levels.len()), level));
        }
        let lines: Vec<String> =
            (1..).zip(&levels).map(|(level, report)| format!("lod{level}: {}", line(report))).collect();
        Summary::new(&Chain { levels }, lines)
    }

    fn makes_parts(&self) -> bool {
        !self.lods.is_empty()
    }
}
