use clap::ValueEnum;
use mesh_core::counted;
use mesh_ops::Length;
use mesh_ops::geometry::repair::{self, Options, Report};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::formats::Format;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Repair>(
    "repair",
    Writes::Always,
    "Mend degenerate triangles, T-junctions, winding and invalid values, keeping every attribute",
    "meshtool repair scan.obj --weld 0.001% --orient solids -o scan.glb",
);

#[derive(clap::Args)]
struct Repair {
    /// First merge positions this close: scene units, or a share of the diagonal such as 0.01%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length)]
    weld: Length,
    /// Which connected parts to turn as a whole
    #[arg(long, default_value = "keep")]
    orient: Orient,
    /// Reverse every triangle and normal, last of all
    #[arg(long)]
    flip_normals: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Orient {
    /// None, since a room faces inward on purpose
    Keep,
    /// The closed solids that are inside out, with their cavities
    Solids,
    /// All that face inward, open ones too, except cavities
    Outward,
}

impl Operation for Repair {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let (selection, mut options) = (self.surfaces.select(&job.scene)?, Options::default());
        options.orient = match self.orient {
            Orient::Keep => repair::Orient::Keep,
            Orient::Solids => repair::Orient::Solids,
            Orient::Outward => repair::Orient::Outward,
        };
        (options.weld, options.flip_normals) = (self.weld, self.flip_normals);
        // STL has no way to share a vertex.
        options.keep_duplicate_vertices = job.to == Some(Format::Scene(mesh_io::Format::Stl));
        let report = repair::repair(&mut job.scene, &selection, &options)?;
        Summary::new(&report, [line(&report, self.flip_normals)])
    }

    fn adjust_reading(&self, options: &mut mesh_io::ReadOptions) {
        // A surface that is not chosen would take such values on to the writer.
        options.keep_non_finite = !self.surfaces.is_given();
    }
}

fn line(report: &Report, is_flipped: bool) -> String {
    let changes = [
        ("merged", report.merged_vertices, "vertex"),
        ("dropped", report.degenerate_triangles, "degenerate triangle"),
        ("dropped", report.duplicate_triangles, "duplicate triangle"),
        ("split", report.t_junctions, "T-junction"),
        ("turned", report.turned_triangles, "stray triangle"),
        ("oriented", report.oriented_triangles, "triangle"),
        ("replaced", report.replaced_values, "value"),
    ];
    let changes =
        changes.into_iter().filter(|it| it.1 > 0).map(|(verb, count, noun)| format!("{verb} {}", counted(count, noun)));
    let changes: Vec<String> = changes.chain(is_flipped.then(|| "reversed every triangle".to_owned())).collect();
    if changes.is_empty() { "nothing to mend".to_owned() } else { changes.join(", ") }
}
