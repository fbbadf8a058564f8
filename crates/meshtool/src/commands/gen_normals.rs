use mesh_core::counted;
use mesh_ops::geometry::gen_normals::{self, Options, Smoothing};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<GenNormals>(
    "gen-normals",
    Writes::Always,
    "Compute normals, for morph targets too",
    "meshtool gen-normals scan.obj --angle 40 -o scan.glb",
);

#[derive(clap::Args)]
struct GenNormals {
    /// Keep edges sharp whose faces differ by more than this [default: smooth everywhere]
    #[arg(long, value_name = "DEGREES", value_parser = values::angle)]
    angle: Option<f64>,
    /// Shade every face flat
    #[arg(long, conflicts_with = "angle")]
    flat: bool,
    /// What gives a triangle its say in a vertex's normal
    #[arg(long, default_value = "angle")]
    weighting: Weighting,
    /// Keep the normals that a surface has, and replace only zero and NaN ones
    #[arg(long)]
    keep_existing: bool,
    /// Disregard OBJ smoothing groups, including `s off`
    #[arg(long)]
    ignore_groups: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Weighting {
    /// Its angle there, whatever way the faces were cut into triangles
    Angle,
    /// Its area, so that large faces look flat beside small bevels
    Area,
}

impl Operation for GenNormals {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let mut options = Options::default();
        options.smoothing =
            if self.flat { Smoothing::Nowhere } else { self.angle.map_or(Smoothing::Everywhere, Smoothing::Within) };
        options.weighting = match self.weighting {
            Weighting::Angle => gen_normals::Weighting::Angle,
            Weighting::Area => gen_normals::Weighting::Area,
        };
        options.keep_existing = self.keep_existing;
        options.ignore_groups = self.ignore_groups;
        let selection = self.surfaces.select(&job.scene)?;
        let report = gen_normals::gen_normals(&mut job.scene, &selection, &options);
        let made = format!("normals for {}, {} kept", counted(report.generated, "surface"), report.kept);
        Summary::new(
            &report,
            [format!("{made}; {} added, {} substituted", counted(report.vertices_added, "vertex"), report.substituted)],
        )
    }
}
