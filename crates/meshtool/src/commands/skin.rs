use mesh_core::{Code, counted};
use mesh_ops::animation::skin::{self, Limits, Loss, Sections, Shape};

use super::pose::PoseFlags;
use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Skin>(
    "skin",
    Writes::Always,
    "Rebind a skin, limit its influences, prune its bones and split it into sections, in that order",
    "meshtool skin hero.glb --max-influences 4 --prune-bones --max-bones 32 -o out/hero.glb",
);

const ACTIONS: [&str; 6] = ["rebind", "max_influences", "min_weight", "normalize", "prune_bones", "max_bones"];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").args(ACTIONS).required(true).multiple(true))]
struct Skin {
    /// Make the stored pose, or the one that the next options give, the one in which the bones deform nothing
    #[arg(long)]
    rebind: bool,
    #[command(flatten)]
    pose: PoseFlags,
    /// Bind the mesh as it is stored and placed by its node, disregarding the old bind matrices
    #[arg(long, requires = "rebind")]
    keep_shape: bool,
    /// Keep this many of the strongest weights of each vertex
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_influences: Option<u16>,
    /// Drop the weights below this share, except each vertex's strongest
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| values::number_within(text, 0.0..=1.0))]
    min_weight: Option<f64>,
    /// Make the weights of each vertex sum to 1, as the two options above also do
    #[arg(long)]
    normalize: bool,
    /// Remove the bones that move nothing
    #[arg(long)]
    prune_bones: bool,
    /// Split each surface into sections of at most this many bones
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_bones: Option<u16>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Default, serde::Serialize)]
struct Report {
    positions_changed: usize,
    dropped_weight: f32,
    max_error: f32,
    poses: usize,
    pruned: Vec<String>,
    #[serde(flatten)]
    sections: Sections,
}

impl Skin {
    fn edits_weights(&self) -> bool {
        self.max_influences.is_some() || self.min_weight.is_some() || self.normalize
    }
}

impl Operation for Skin {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let (mut report, mut lines) = (Report::default(), Vec::new());
        // Copies of meshes go to the end, so these numbers hold throughout.
        let selection = self.surfaces.select(&job.scene)?;
        if job.scene.skins.is_empty() {
            job.warnings.add(Code::Skipped, "it has no skin");
            return Summary::new(&report, lines);
        }
        if self.rebind {
            let pose = self.pose.resolve(job)?;
            skin::rebind(&mut job.scene, &pose, if self.keep_shape { Shape::Stored } else { Shape::Posed })?;
        }
        if self.edits_weights() {
            let mut limits = Limits::default();
            limits.max_influences = self.max_influences.map_or(usize::MAX, usize::from);
            limits.min_weight = self.min_weight.unwrap_or(0.0) as f32;
            limits.fps = job.settings.read.fps;
            let Loss { positions_changed, dropped_weight, error, poses, .. } =
                skin::limit_influences(&mut job.scene, &selection, &limits)?;
            let (changed, share) = (counted(positions_changed, "position"), 100.0 * dropped_weight);
            lines.push(format!(
                "{changed} lost up to {share:.1}% of the weight; largest error {error:.3e} in {}",
                counted(poses, "pose")
            ));
            report = Report { positions_changed, dropped_weight, max_error: error, poses, ..report };
        }
        if self.prune_bones {
            report.pruned = skin::prune_bones(&mut job.scene)?;
            lines.push(format!("pruned {}", counted(report.pruned.len(), "bone")));
        }
        if let Some(limit) = self.max_bones {
            let keep_skins = job.capabilities().is_some_and(|format| !format.hierarchy);
            report.sections = skin::split_by_bones(&mut job.scene, &selection, limit.into(), keep_skins)?;
            let Sections { sections, vertices_added, .. } = &report.sections;
            lines.push(format!(
                "{}, with {} repeated",
                counted(sections.len(), "section"),
                counted(*vertices_added, "vertex")
            ));
            job.warn_of_stale_numbers();
        }
        Summary::new(&report, lines)
    }

    fn check(&self) -> Result<(), String> {
        if self.pose.are_given() && !self.rebind {
            return Err("a pose is for --rebind".to_owned());
        }
        if self.surfaces.is_given() && !self.edits_weights() && self.max_bones.is_none() {
            return Err("--rebind and --prune-bones apply to whole skins, so --surface would do nothing".to_owned());
        }
        Ok(())
    }
}
