//! `meshtool gen-normals`

use mesh_core::counted;
use mesh_ops::geometry::gen_normals::{self, Report, Smoothing};
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<GenNormals>(
    "gen-normals",
    Writes::Always,
    "Compute normals, for morph targets too",
    "meshtool gen-normals scan.obj --angle 40 -o scan.glb",
);

#[derive(clap::Args)]
struct GenNormals {
    /// Crease angle: keep an edge sharp if its faces differ by more than this [default: smooth everywhere]
    #[arg(long, value_name = "DEGREES", value_parser = values::angle)]
    angle: Option<f64>,
    /// Shade every face flat
    #[arg(long, conflicts_with = "angle")]
    flat: bool,
    /// How the triangles around a vertex are weighted
    #[arg(long, default_value = "angle")]
    weighting: Weighting,
    /// Keep the normals that a surface has, and replace only zero and NaN ones
    #[arg(long)]
    keep_existing: bool,
    /// Ignore OBJ smoothing groups, including `s off`
    #[arg(long)]
    ignore_groups: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Weighting {
    /// By corner angle, so that the result does not depend on the triangulation
    Angle,
    /// By area, so that large faces look flat beside small bevels
    Area,
}

impl Command for GenNormals {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::GenNormals { surfaces: self.surfaces.patterns(), ..Default::default() };
        step.options.smoothing = match self.angle {
            _ if self.flat => Smoothing::Nowhere,
            Some(angle) => Smoothing::Within(angle),
            None => Smoothing::Everywhere,
        };
        step.options.weighting = match self.weighting {
            Weighting::Angle => gen_normals::Weighting::Angle,
            Weighting::Area => gen_normals::Weighting::Area,
        };
        step.options.keep_existing = self.keep_existing;
        step.options.ignore_groups = self.ignore_groups;
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &Report) -> Vec<String> {
    let made = format!("normals for {}, {} kept", counted(report.generated, "surface"), report.kept);
    vec![format!("{made}; {} added, {} substituted", counted(report.vertices_added, "vertex"), report.substituted)]
}
