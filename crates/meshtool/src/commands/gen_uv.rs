//! `meshtool gen-uv`

use mesh_core::counted;
use mesh_ops::texture::gen_uv::{self, MAX_RESOLUTION, Options, Report, Scope};
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};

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
    /// Box projection from six sides
    Box,
    /// Give each triangle a chart of its own
    Triangles,
}

/// The flags of every command that unwraps, apart from the mode, whose default differs.
#[derive(Default, PartialEq, clap::Args)]
pub struct AtlasFlags {
    /// The UV set to write; lightmaps use 1 [default: 0, or a new set if a texture uses that]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..8))]
    uv_set: Option<u8>,
    /// Width and height of the atlas [default: 1024]
    #[arg(long, value_name = "TEXELS", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_RESOLUTION)))]
    resolution: Option<u32>,
    /// Minimum gap between charts (UV islands), and around the atlas [default: 2]
    #[arg(long, value_name = "TEXELS")]
    padding: Option<u32>,
    /// Minimum width and height of a chart in UV units, such as 0.01 [default: one texel]
    #[arg(long, value_name = "EXTENT", value_parser = uv_extent)]
    min_cell: Option<f64>,
    /// With --mode charts: the largest angle between a triangle's normal and its chart's mean normal [default: 80]
    #[arg(long, value_name = "DEGREES", value_parser = values::angle)]
    chart_angle: Option<f64>,
    /// With --mode box: assume that the shape is convex, so that each side is one chart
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
    extent
        .ok_or_else(|| "it is a fraction of the atlas's width, so below 1; divide texels by the resolution".to_owned())
}

impl AtlasFlags {
    pub fn uv_set(&self) -> usize {
        self.uv_set.map_or(0, usize::from)
    }

    /// Whether any flag is given that affects the layout of an atlas.
    pub fn has_layout_flags(&self) -> bool {
        *self != Self { uv_set: self.uv_set, ..Self::default() }
    }

    pub fn options(&self, mode: Mode) -> Result<Options, String> {
        if self.assume_hull && mode != Mode::Box {
            return Err("--assume-hull needs --mode box".to_owned());
        }
        if self.chart_angle.is_some() && mode != Mode::Charts {
            return Err("--chart-angle needs --mode charts".to_owned());
        }
        let mut options = Options::default();
        options.mode = match mode {
            Mode::Charts => gen_uv::Mode::Charts,
            Mode::Box => gen_uv::Mode::Box,
            Mode::Triangles => gen_uv::Mode::Triangles,
        };
        options.uv_set = self.uv_set.map(usize::from);
        options.scope = match (self.per_surface, self.per_file) {
            (true, _) => Scope::Surface,
            (_, true) => Scope::Scene,
            _ => Scope::Mesh,
        };
        options.resolution = self.resolution.unwrap_or(options.resolution);
        options.padding = self.padding.unwrap_or(options.padding);
        options.min_cell = self.min_cell;
        options.chart_angle = self.chart_angle.unwrap_or(options.chart_angle);
        options.assume_hull = self.assume_hull;
        Ok(options)
    }
}

pub fn atlas_line(report: &Report) -> String {
    let (atlases, worst) = match report.atlases.len() {
        1 => (String::new(), ""),
        count => (format!(" in {count} atlases"), "at worst "),
    };
    let set = if report.uv_set == 0 { String::new() } else { format!(" in UV set {}", report.uv_set) };
    format!(
        "{}{atlases}{set}; {worst}coverage {:.1}%, stretch {:.4}; {} added",
        counted(report.charts, "chart"),
        100.0 * report.coverage,
        report.stretch,
        counted(report.vertices_added, "vertex")
    )
}

#[derive(clap::Args)]
struct GenUv {
    /// How triangles are grouped into charts
    #[arg(long, value_enum, default_value = "charts")]
    mode: Mode,
    #[command(flatten)]
    atlas: AtlasFlags,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

impl Command for GenUv {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let step = steps::GenUv { surfaces: self.surfaces.patterns(), options: self.atlas.options(self.mode)? };
        Ok(Stage::described(step, |report| vec![atlas_line(report)]).into())
    }
}
