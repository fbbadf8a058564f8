//! `meshtool merge`

use mesh_core::counted;
use mesh_ops::scene::merge::Grouping;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, MergeReport};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::SurfaceFlag;

pub const ENTRY: Entry = Entry::of::<Merge>(
    "merge",
    Writes::Always,
    "Combine several files into one (with -o), or join the surfaces of each file",
    "meshtool merge body.glb coat.glb hat.obj --by-material -o hero.glb",
);

#[derive(clap::Args)]
struct Merge {
    /// Join the surfaces that have the same material [default for a single input]
    #[arg(long)]
    by_material: bool,
    /// Join the surfaces into one, with the material of the first [default with --surface or --name]
    #[arg(long, conflicts_with = "by_material")]
    single: bool,
    /// The name of the joined surface
    #[arg(long)]
    name: Option<String>,
    /// Do not merge bones of the same name from different files
    #[arg(long)]
    keep_skeletons: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for Merge {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let grouping = if self.by_material {
            Some(Grouping::ByMaterial)
        } else if self.single || self.surfaces.is_given() || self.name.is_some() {
            Some(Grouping::Single)
        } else {
            None
        };
        let step = steps::Merge {
            grouping,
            surfaces: self.surfaces.patterns(),
            name: self.name.clone(),
            keep_skeletons: self.keep_skeletons,
        };
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &MergeReport) -> Vec<String> {
    let files = counted(report.files, "file");
    let mut line = format!("{files}, surfaces {} -> {}", report.surfaces_before, report.surfaces_after);
    if report.bones_united > 0 {
        line += &format!(", {} united", counted(report.bones_united, "bone"));
    }
    vec![line]
}
