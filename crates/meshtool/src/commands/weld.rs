use mesh_core::counted;
use mesh_ops::Length;
use mesh_ops::geometry::weld;

use super::{Entry, Operation, Summary, Writes, changes};
use crate::flags::SurfaceFlag;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<Weld>(
    "weld",
    Writes::Always,
    "Merge equal or nearly equal positions and vertices",
    "meshtool weld scan.obj --tolerance 0.01% -o scan.glb",
);

#[derive(clap::Args)]
struct Weld {
    /// How far a position may move to meet another: scene units, or a share of the diagonal such as 0.5%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length)]
    tolerance: Length,
    /// Merge vertices at one position whose normals and tangents are within this angle
    #[arg(long, value_name = "DEGREES", default_value = "0", value_parser = values::angle)]
    normal_angle: f64,
    /// Merge vertices at one position whose UVs are within this distance
    #[arg(long, value_name = "DISTANCE", default_value = "0", value_parser = values::not_negative)]
    uv_tolerance: f64,
    /// Make both index lists the same
    #[arg(long)]
    single_index: bool,
    /// Do the reverse: give each triangle three vertices of its own
    #[arg(long, conflicts_with_all = ["tolerance", "normal_angle", "uv_tolerance"])]
    split: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Operation for Weld {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        let mut options = weld::Options::default();
        (options.tolerance, options.single_index) = (self.tolerance, self.single_index);
        (options.normal_angle, options.uv_tolerance) = (self.normal_angle, self.uv_tolerance);
        let report = match self.split {
            true => weld::split(&mut job.scene, &selection),
            false => weld::weld(&mut job.scene, &selection, &options)?,
        };
        let collapsed =
            (report.collapsed > 0).then(|| format!("dropped {} that collapsed", counted(report.collapsed, "element")));
        Summary::new(&report, [changes(report.before, report.after)].into_iter().chain(collapsed))
    }
}
