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
    "Fix degenerate triangles, T-junctions and winding, fill holes, or make a watertight solid",
    "meshtool repair scan.obj --solid -o scan.stl",
);

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("closes").multiple(true).args(["fill_holes", "solid"])))]
struct Repair {
    /// Close holes with patches that follow the surface around them and carry its attributes
    #[arg(long)]
    fill_holes: bool,
    /// Leave holes that are wider than this. With --solid, the shell around one becomes a thin wall
    #[arg(long, value_name = "LENGTH", value_parser = values::length, requires = "closes")]
    max_hole: Option<Length>,
    /// Make a watertight solid for printing or tetrahedral meshing: weld, fill holes, unite overlapping shells and drop
    /// inner ones. Fails if the result cannot be verified
    #[arg(long, conflicts_with = "flip_normals")]
    solid: bool,
    /// How far the solid may be from the input where it cannot be exact. A sheet gets a quarter of this as its thickness
    /// [default: 1% of each solid's diagonal]
    #[arg(long, value_name = "LENGTH", value_parser = values::length, requires = "solid")]
    tolerance: Option<Length>,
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
        step.options.fill_holes = self.fill_holes;
        step.options.max_hole = self.max_hole;
        step.options.solid = self.solid;
        step.options.tolerance = self.tolerance;
        if self.tolerance.is_some_and(|length| length.at(1.0) == 0.0) {
            return Err("--tolerance must be more than 0".to_owned());
        }
        let options = step.options.clone();
        Ok(Stage::described(step, move |report| lines(report, &options)).into())
    }
}

fn lines(report: &Report, options: &repair::Options) -> Vec<String> {
    let links = report.inertia.iter().map(|it| format!("link '{}': {}; {}", it.link, it.cause, it.fix));
    [describe(report, options)].into_iter().chain(links).collect()
}

fn describe(report: &Report, options: &repair::Options) -> String {
    let counts = [
        ("merged", report.merged_vertices, "vertex"),
        ("dropped", report.degenerate_triangles, "degenerate triangle"),
        ("dropped", report.duplicate_triangles, "duplicate triangle"),
        ("split", report.t_junctions, "T-junction"),
        ("flipped", report.turned_triangles, "inconsistent triangle"),
        ("oriented", report.oriented_triangles, "triangle"),
        ("replaced", report.replaced_values, "value"),
        ("replaced the inertia of", report.inertia.len(), "link"),
        ("filled", report.filled_holes, "hole"),
        ("left", report.wide_holes, "wide hole"),
        ("left", report.sheet_borders, "sheet border"),
        ("dropped", report.inner_shells, "inner shell"),
        ("thickened", report.thickened_sheets, "sheet"),
        ("rebuilt", report.rebuilt_solids - report.wrapped_solids, "solid"),
        ("wrapped", report.wrapped_solids, "solid"),
    ];
    let mut changes = Vec::new();
    for (verb, count, noun) in counts {
        if count > 0 {
            changes.push(format!("{verb} {}", counted(count, noun)));
        }
    }
    if options.flip_normals {
        changes.push("reversed every triangle".to_owned());
    }
    let changes = if changes.is_empty() { "nothing to fix".to_owned() } else { changes.join(", ") };
    match (options.solid, report.distance) {
        (false, _) => changes,
        (true, 0.0) => format!("{changes}; verified as a solid"),
        (true, distance) => format!("{changes}; verified as a solid, which moved by at most {distance:.1e}"),
    }
}
