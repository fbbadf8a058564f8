//! `meshtool optimize`

use mesh_ops::geometry::optimize;
use mesh_pipeline::Stage;
use mesh_pipeline::steps::{self, OptimizeReport, StatisticsChange};

use super::{Command, Entry, Request, Shared, Writes, count_changes};
use crate::flags::SurfaceFlag;

pub const ENTRY: Entry = Entry::of::<Optimize>(
    "optimize",
    Writes::Always,
    "Merge duplicate vertices, and order triangles and vertices for a GPU",
    "meshtool optimize art/ --out-dir build --to glb --stats",
);

#[derive(clap::Args)]
struct Optimize {
    /// The order of the triangles
    #[arg(long, default_value = "cache")]
    order: Order,
    /// Report the cache miss ratio, overdraw and overfetch, before and after
    #[arg(long)]
    stats: bool,
    /// Write glTF with EXT_meshopt_compression, which is lossless, where that makes it smaller
    #[arg(long)]
    compress: bool,
    /// Write glTF with KHR_mesh_quantization: 16-bit positions and UVs, 8-bit normals and tangents
    #[arg(long)]
    quantize: bool,
    #[command(flatten)]
    surfaces: SurfaceFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    /// For the vertex cache, then for less overdraw
    Cache,
    /// The outermost triangles first and the central ones last
    BackToFront,
    /// For a small file once it is compressed; see-through surfaces keep their order
    Size,
}

impl Command for Optimize {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        let mut step = steps::Optimize {
            surfaces: self.surfaces.patterns(),
            measure: self.stats,
            compress: self.compress,
            quantize: self.quantize,
            ..Default::default()
        };
        step.options.order = match self.order {
            Order::Cache => optimize::Order::Cache,
            Order::BackToFront => optimize::Order::BackToFront,
            Order::Size => optimize::Order::Size,
        };
        Ok(Stage::described(step, describe).into())
    }
}

fn describe(report: &OptimizeReport) -> Vec<String> {
    let mut lines = vec![count_changes(report.sizes.before, report.sizes.after)];
    if let Some(StatisticsChange { before, after }) = &report.stats {
        lines.push(format!(
            "cache miss ratio {:.3} -> {:.3}, overdraw {:.3} -> {:.3}, overfetch {:.3} -> {:.3}",
            before.cache_miss_ratio,
            after.cache_miss_ratio,
            before.overdraw,
            after.overdraw,
            before.overfetch,
            after.overfetch
        ));
    }
    lines
}
