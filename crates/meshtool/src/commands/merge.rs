use mesh_core::{Code, counted};
use mesh_ops::scene::merge::{self, Grouping};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Merge>(
    "merge",
    Writes::Always,
    "Join all the inputs into the file that -o names, or the surfaces of each input",
    "meshtool merge body.glb coat.glb hat.obj --by-material -o hero.glb",
);

#[derive(clap::Args)]
struct Merge {
    /// Join the surfaces that have the same material [default, where there are no files to join]
    #[arg(long)]
    by_material: bool,
    /// Join the surfaces into one, with the material of the first [default with --surface or --name]
    #[arg(long, conflicts_with = "by_material")]
    single: bool,
    /// What to call a joined surface
    #[arg(long)]
    name: Option<String>,
    /// Leave the bones of different files apart, even where they have the same name
    #[arg(long)]
    keep_skeletons: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(serde::Serialize)]
struct Report {
    files: usize,
    surfaces_before: usize,
    surfaces_after: usize,
    bones_united: usize,
}

impl Operation for Merge {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let (files, mut bones_united) = (1 + job.others.len(), 0);
        if files > 1 {
            let family = job.capabilities().map_or("", |format| format.family);
            let mut scenes = std::mem::take(&mut job.others);
            scenes.insert(0, std::mem::take(&mut job.scene));
            mesh_io::pool(&mut scenes, family, job.warnings);
            job.scene = scenes.remove(0);
            bones_united = merge::append(&mut job.scene, scenes, !self.keep_skeletons, job.warnings);
        }
        let surfaces_before = job.scene.surfaces().count();
        let is_single = self.single || (!self.by_material && (self.surfaces.is_given() || self.name.is_some()));
        if is_single || self.by_material || files == 1 {
            let selection = self.surfaces.select(&job.scene)?;
            if is_single {
                job.intended_losses.push(Code::LostMaterial);
            }
            let grouping = if is_single { Grouping::Single } else { Grouping::ByMaterial };
            merge::join_surfaces(&mut job.scene, &selection, grouping, self.name.as_deref(), job.warnings)?;
            job.warn_of_stale_numbers();
        }
        let report = Report { files, surfaces_before, surfaces_after: job.scene.surfaces().count(), bones_united };
        let united =
            if bones_united > 0 { format!(", {} united", counted(bones_united, "bone")) } else { String::new() };
        let line =
            format!("{}, surfaces {surfaces_before} -> {}{united}", counted(files, "file"), report.surfaces_after);
        Summary::new(&report, [line])
    }

    fn gathers(&self) -> bool {
        true
    }
}
