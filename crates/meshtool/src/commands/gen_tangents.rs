//! `meshtool gen-tangents`

use mesh_core::counted;
use mesh_ops::geometry::gen_tangents::Report;
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<GenTangents>(
    "gen-tangents",
    Writes::Always,
    "Compute MikkTSpace tangents, and any missing normals",
    "meshtool gen-tangents hero.glb --in-place",
);

#[derive(clap::Args)]
struct GenTangents {
    /// The UV set to follow [default: the one that the normal map uses, or 0]
    #[arg(long, value_name = "N")]
    uv_set: Option<usize>,
    /// Split a vertex where neighbouring tangents differ by more than this [default: only at mirror seams]
    #[arg(long, value_name = "DEGREES", value_parser = values::angle)]
    angle: Option<f64>,
    /// Invert the sign of the bitangent
    #[arg(long)]
    flip: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for GenTangents {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::GenTangents { surfaces: self.surfaces.patterns(), ..Default::default() };
        step.options.uv_set = self.uv_set;
        step.options.angle = self.angle;
        step.options.flip = self.flip;
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &Report) -> Vec<String> {
    let made =
        format!("tangents for {}, normals for {}", counted(report.generated, "surface"), report.normals_generated);
    vec![format!("{made}; {} added, {} substituted", counted(report.vertices_added, "vertex"), report.substituted)]
}
