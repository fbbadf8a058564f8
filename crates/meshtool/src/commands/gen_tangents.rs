use mesh_core::{Code, counted};
use mesh_ops::geometry::gen_tangents::{self, Options};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<GenTangents>(
    "gen-tangents",
    Writes::Always,
    "Compute MikkTSpace tangents, and any missing normals",
    "meshtool gen-tangents hero.glb --in-place",
);

#[derive(clap::Args)]
struct GenTangents {
    /// The UV set that the normal map uses
    #[arg(long, value_name = "N", default_value_t = 0)]
    uv_set: usize,
    /// Split a vertex where neighbouring tangents differ by more than this [default: only at mirror seams]
    #[arg(long, value_name = "DEGREES", value_parser = values::angle)]
    angle: Option<f64>,
    /// Invert the sign of the bitangent
    #[arg(long)]
    flip: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Operation for GenTangents {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        let mut options = Options::default();
        options.uv_set = self.uv_set;
        options.angle = self.angle;
        options.flip = self.flip;
        let report = gen_tangents::gen_tangents(&mut job.scene, &selection, &options);
        for name in &report.skipped {
            job.warnings.add_at(
                Code::Skipped,
                format!("surface '{name}'"),
                format!("it has no UV set {}, so it gets no tangents", self.uv_set),
            );
        }
        let made =
            format!("tangents for {}, normals for {}", counted(report.generated, "surface"), report.normals_generated);
        Summary::new(
            &report,
            [format!("{made}; {} added, {} substituted", counted(report.vertices_added, "vertex"), report.substituted)],
        )
    }
}
