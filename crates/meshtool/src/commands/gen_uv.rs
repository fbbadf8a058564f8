use mesh_core::counted;
use mesh_ops::texture::gen_uv::{self, MOST_RESOLUTION, Options, Report, Scope};

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::job::Job;
use crate::values;

pub const ENTRY: Entry = Entry::of::<GenUv>(
    "gen-uv",
    Writes::Always,
    "Unwrap into a UV atlas without overlaps, for textures or lightmaps",
    "meshtool gen-uv level.glb --uv-set 1 --resolution 2048 --in-place",
);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// Grow charts over the surface, and flatten them with little distortion
    Charts,
    /// Project from six sides
    Box,
    /// Give each triangle a cell
    Triangles,
}

/// The flags of every command that unwraps, apart from the mode, whose default differs.
#[derive(Default, PartialEq, clap::Args)]
pub struct AtlasFlags {
    /// The UV set to write; lightmaps use 1 [default: 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..8))]
    uv_set: Option<u8>,
    /// The side of the square page [default: 1024]
    #[arg(long, value_name = "TEXELS", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_RESOLUTION)))]
    resolution: Option<u32>,
    /// The least space between charts, and round the page [default: 2]
    #[arg(long, value_name = "TEXELS")]
    padding: Option<u32>,
    /// The least width and height of a chart in UV, such as 0.01 [default: one texel]
    #[arg(long, value_name = "EXTENT", value_parser = uv_extent)]
    min_cell: Option<f64>,
    /// With --mode charts: how far a triangle may face from the mean of its chart [default: 80]
    #[arg(long, value_name = "DEGREES", value_parser = values::angle)]
    chart_angle: Option<f64>,
    /// With --mode box: the shape is convex, so each side is one chart
    #[arg(long)]
    assume_hull: bool,
    /// One atlas for each surface, rather than for each mesh
    #[arg(long)]
    per_surface: bool,
    /// One atlas for all the meshes of a file
    #[arg(long, conflicts_with = "per_surface")]
    per_file: bool,
}

fn uv_extent(text: &str) -> Result<f64, String> {
    let extent = Some(values::not_negative(text)?).filter(|&extent| extent < 1.0);
    extent.ok_or_else(|| "it is a share of the page's side, so below 1; divide texels by the resolution".to_owned())
}

impl AtlasFlags {
    pub fn uv_set(&self) -> usize {
        self.uv_set.map_or(Options::default().uv_set, usize::from)
    }

    /// Whether any flag is given that shapes an atlas.
    pub fn shape_an_atlas(&self) -> bool {
        *self != Self { uv_set: self.uv_set, ..Self::default() }
    }

    pub fn check(&self, mode: Mode) -> Result<(), String> {
        match mode {
            Mode::Charts | Mode::Triangles if self.assume_hull => Err("--assume-hull needs --mode box".to_owned()),
            Mode::Box | Mode::Triangles if self.chart_angle.is_some() => {
                Err("--chart-angle needs --mode charts".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub fn unwrap(&self, mode: Mode, job: &mut Job, selection: &mesh_ops::Selection) -> anyhow::Result<Report> {
        let defaults = Options::default();
        let mut options = Options::default();
        options.mode = match mode {
            Mode::Charts => gen_uv::Mode::Charts,
            Mode::Box => gen_uv::Mode::Box,
            Mode::Triangles => gen_uv::Mode::Triangles,
        };
        options.uv_set = self.uv_set();
        options.scope = match (self.per_surface, self.per_file) {
            (true, _) => Scope::Surface,
            (_, true) => Scope::Scene,
            _ => Scope::Mesh,
        };
        options.resolution = self.resolution.unwrap_or(defaults.resolution);
        options.padding = self.padding.unwrap_or(defaults.padding);
        options.min_cell = self.min_cell;
        options.chart_angle = self.chart_angle.unwrap_or(defaults.chart_angle);
        options.assume_hull = self.assume_hull;
        let progress = job.progress;
        Ok(gen_uv::gen_uv(&mut job.scene, selection, &options, job.warnings, &|share| progress.set(share))?)
    }
}

pub fn line(report: &Report) -> String {
    let (atlases, worst) = match report.atlases.len() {
        1 => (String::new(), ""),
        count => (format!(" in {count} atlases"), "at worst "),
    };
    format!(
        "{}{atlases}; {worst}coverage {:.1}%, stretch {:.4}; {} added",
        counted(report.charts, "chart"),
        100.0 * report.coverage,
        report.stretch,
        counted(report.vertices_added, "vertex")
    )
}

#[derive(clap::Args)]
struct GenUv {
    /// How triangles are gathered into charts
    #[arg(long, value_enum, default_value = "charts")]
    mode: Mode,
    #[command(flatten)]
    atlas: AtlasFlags,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Operation for GenUv {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        let report = self.atlas.unwrap(self.mode, job, &selection)?;
        Summary::new(&report, [line(&report)])
    }

    fn check(&self) -> Result<(), String> {
        self.atlas.check(self.mode)
    }
}
