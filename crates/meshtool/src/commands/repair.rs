//! `meshtool repair`

use mesh_core::counted;
use mesh_ops::Length;
use mesh_ops::geometry::repair::{self, Report};
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};

pub const ENTRY: Entry = Entry::of::<Repair>(
    "repair",
    Writes::Always,
    "Fix degenerate triangles, T-junctions, winding and invalid values, keeping every attribute",
    "meshtool repair scan.obj --weld 0.001% --orient solids -o scan.glb",
);

#[derive(clap::Args)]
struct Repair {
    /// First merge positions this close: scene units, or a percentage of the bounding-box diagonal such as 0.01%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length)]
    weld: Length,
    /// Which connected components to flip so that they face outward
    #[arg(long, default_value = "keep")]
    orient: Orient,
    /// Reverse every triangle and normal, last of all
    #[arg(long)]
    flip_normals: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Orient {
    /// None; a room, for one, faces inward on purpose
    Keep,
    /// The closed solids that are inside out, with their cavities
    Solids,
    /// All that face inward, open ones too, except cavities
    Outward,
}

impl Command for Repair {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::Repair { surfaces: self.surfaces.patterns(), ..Default::default() };
        step.options.orient = match self.orient {
            Orient::Keep => repair::Orient::Keep,
            Orient::Solids => repair::Orient::Solids,
            Orient::Outward => repair::Orient::Outward,
        };
        step.options.weld = self.weld;
        step.options.flip_normals = self.flip_normals;
        let is_flipped = self.flip_normals;
        Ok(Stage::described(step, move |report| lines(report, is_flipped)).into())
    }
}

fn lines(report: &Report, is_flipped: bool) -> Vec<String> {
    let links = report.inertia.iter().map(|it| format!("link '{}': {}; {}", it.link, it.cause, it.fix));
    [describe(report, is_flipped)].into_iter().chain(links).collect()
}

fn describe(report: &Report, is_flipped: bool) -> String {
    let counts = [
        ("merged", report.merged_vertices, "vertex"),
        ("dropped", report.degenerate_triangles, "degenerate triangle"),
        ("dropped", report.duplicate_triangles, "duplicate triangle"),
        ("split", report.t_junctions, "T-junction"),
        ("flipped", report.turned_triangles, "inconsistent triangle"),
        ("oriented", report.oriented_triangles, "triangle"),
        ("replaced", report.replaced_values, "value"),
        ("replaced the inertia of", report.inertia.len(), "link"),
    ];
    let mut changes = Vec::new();
    for (verb, count, noun) in counts {
        if count > 0 {
            changes.push(format!("{verb} {}", counted(count, noun)));
        }
    }
    if is_flipped {
        changes.push("reversed every triangle".to_owned());
    }
    if changes.is_empty() { "nothing to fix".to_owned() } else { changes.join(", ") }
}
