use mesh_core::counted;

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;

pub const ENTRY: Entry = Entry::of::<Cook>(
    "cook",
    Writes::Always,
    "Cook collision shapes",
    "meshtool cook levels/ --out-dir build/collision --json",
);

#[derive(clap::Args)]
struct Cook {
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Operation for Cook {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        job.ignore_looks();
        job.match_axes();
        let (mesh, report) = mesh_cook::trimesh::cook(&job.scene, &self.surfaces.select(&job.scene)?)?;
        mesh_ops::posed::warn_of_rounding(&job.scene, job.warnings);
        job.shapes.push(mesh);
        let sizes = format!("{}, {}", counted(report.triangles, "triangle"), counted(report.vertices, "vertex"));
        Summary::new(&report, [format!("{sizes} ({} merged)", report.merged_vertices)])
    }

    fn cooks(&self) -> bool {
        true
    }
}
