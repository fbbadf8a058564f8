//! `meshtool skin`

use mesh_core::counted;
use mesh_ops::animation::skin::{Limits, Shape};
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, SkinReport};

use super::pose::PoseFlags;
use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};
use crate::text::wording::three_digits;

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
    /// Make the stored pose, or the one that the next options give, the new bind pose
    #[arg(long)]
    rebind: bool,
    #[command(flatten)]
    pose: PoseFlags,
    /// Bind the mesh as it is stored and placed by its node, ignoring the old inverse bind matrices
    #[arg(long, requires = "rebind")]
    keep_shape: bool,
    /// Keep this many of the strongest weights of each vertex
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_influences: Option<u16>,
    /// Drop the weights below this fraction, except each vertex's strongest
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| values::number_within(text, 0.0..=1.0))]
    min_weight: Option<f64>,
    /// Make the weights of each vertex sum to 1, as the two options above also do
    #[arg(long)]
    normalize: bool,
    /// Remove unused bones
    #[arg(long)]
    prune_bones: bool,
    /// Split each surface into sections (bone palettes) of at most this many bones
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_bones: Option<u16>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for Skin {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let edits_weights = self.max_influences.is_some() || self.min_weight.is_some() || self.normalize;
        if self.pose.are_given() && !self.rebind {
            return Err("a pose is for --rebind".to_owned());
        }
        if self.surfaces.is_given() && !edits_weights && self.max_bones.is_none() {
            return Err("--rebind and --prune-bones apply to whole skins, so --surface would do nothing".to_owned());
        }
        let mut limits = Limits::default();
        limits.max_influences = self.max_influences.map_or(usize::MAX, usize::from);
        limits.min_weight = self.min_weight.unwrap_or(0.0) as f32;
        let shape = if self.keep_shape { Shape::Stored } else { Shape::Posed };
        let step = steps::Skin {
            rebind: self.rebind.then(|| (self.pose.choice(), shape)),
            limits: edits_weights.then_some(limits),
            prune_bones: self.prune_bones,
            max_bones: self.max_bones.map(usize::from),
            surfaces: self.surfaces.patterns(),
        };
        Ok(Stage::described(step.clone(), move |report| describe(&step, report)).into())
    }
}

fn describe(step: &steps::Skin, report: &SkinReport) -> Vec<String> {
    let mut lines = Vec::new();
    if !report.has_skin {
        return lines;
    }
    if step.limits.is_some() {
        lines.push(format!(
            "{} lost up to {:.1}% of the weight; max error {} in {}",
            counted(report.positions_changed, "position"),
            100.0 * report.dropped_weight,
            three_digits(report.max_error),
            counted(report.poses, "pose")
        ));
    }
    if step.prune_bones {
        lines.push(format!("pruned {}", counted(report.pruned.len(), "bone")));
    }
    if step.max_bones.is_some() {
        let sections = counted(report.sections.sections.len(), "section");
        lines.push(format!("{sections}, with {} repeated", counted(report.sections.vertices_added, "vertex")));
    }
    lines
}
