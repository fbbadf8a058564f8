//! `meshtool simplify`

use mesh_ops::Length;
use mesh_ops::lod::{BakeOptions, Layout, MAX_BAKE_SIZE, Options, Report, Target};
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, Lods, LodsReport};

use super::{Command, Entry, Request, Shared, Writes, count_changes};
use crate::flags::{SurfaceFlag, values};
use crate::text::wording::three_digits;

pub const ENTRY: Entry = Entry::of::<Simplify>(
    "simplify",
    Writes::Always,
    "Decimate a mesh or make levels of detail (LODs) within an error bound, and bake textures for them",
    "meshtool simplify hero.glb --lods 0.5,0.25 --out-dir build",
);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").args(["ratio", "triangles", "tolerance", "lods"]).required(true).multiple(true))]
struct Simplify {
    /// The fraction of the triangles to keep
    #[arg(long, value_parser = values::ratio)]
    ratio: Option<f64>,
    /// The number of triangles to keep, at most
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), conflicts_with = "ratio")]
    triangles: Option<u32>,
    /// Maximum error: scene units, or a percentage of the bounding-box diagonal. 100% lifts the bound [default: 2%]
    #[arg(long, value_name = "LENGTH", value_parser = values::length)]
    tolerance: Option<Length>,
    /// Write the unchanged model, and levels of detail at these ratios
    #[arg(long, value_name = "RATIOS", value_delimiter = ',', value_parser = values::ratio, conflicts_with_all = ["ratio", "triangles"])]
    lods: Vec<f64>,
    /// Where the levels go
    #[arg(long, value_name = "LAYOUT", default_value = "files", requires = "lods")]
    lod_layout: LodLayout,
    /// Make one surface with one material, and bake the source's colours, normals, roughness, metalness and emission
    /// into new textures for it
    #[arg(long)]
    bake: bool,
    /// The side of the baked textures [default: from the level's share of the triangles]
    #[arg(long, value_name = "TEXELS", value_parser = clap::value_parser!(u32).range(16..=i64::from(MAX_BAKE_SIZE)), requires = "bake")]
    bake_size: Option<u32>,
    /// Do not move or remove the vertices on open (boundary) edges
    #[arg(long)]
    lock_border: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LodLayout {
    /// A file for each: STEM.lod1.EXT and so on
    Files,
    /// One file, with the nodes NAME_LOD0, NAME_LOD1 and so on
    Nodes,
    /// One glTF file, with those nodes linked by MSFT_lod
    Msft,
}

impl Command for Simplify {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let surfaces = self.surfaces.patterns();
        let mut options = Options::default();
        options.tolerance = self.tolerance;
        options.lock_border = self.lock_border;
        if self.bake {
            options.bake.insert(BakeOptions::default()).size = self.bake_size;
        }
        if self.lods.is_empty() {
            let count = self.triangles.map(|count| Target::Triangles(count as usize));
            let target = self.ratio.map(Target::Ratio).or(count).unwrap_or(Target::Fewest);
            let step = steps::Simplify { surfaces, target, options };
            return Ok(Stage::described(step, |report| vec![describe(report)]).into());
        }
        let layout = match self.lod_layout {
            LodLayout::Files => None,
            LodLayout::Nodes => Some(Layout::Nodes),
            LodLayout::Msft => Some(Layout::Switched),
        };
        if layout.is_some() && !self.lods.is_sorted_by(|a, b| a >= b) {
            return Err("the levels in one file must come in order, from the highest ratio to the lowest".to_owned());
        }
        let targets = self.lods.iter().copied().map(Target::Ratio).collect();
        Ok(Stage::described(Lods { surfaces, targets, options, layout }, describe_levels).into())
    }
}

fn describe(report: &Report) -> String {
    let mut text = format!(
        "{}; max error {} ({:.3}% of the bounding-box diagonal)",
        count_changes(report.before, report.after),
        three_digits(report.max_error),
        report.max_error_percent
    );
    if let Some(pixels) = report.screen_size {
        text += &format!(", under a pixel up to {pixels} pixels on screen");
    }
    if let Some(bake) = &report.bake {
        text += &format!("; baked at {0} x {0}", bake.size);
    }
    if report.target_missed {
        text += "; the target was missed";
    }
    text
}

fn describe_levels(report: &LodsReport) -> Vec<String> {
    (1..).zip(&report.levels).map(|(level, report)| format!("lod{level}: {}", describe(report))).collect()
}
