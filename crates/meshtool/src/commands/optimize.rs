use mesh_core::Code;
use mesh_ops::geometry::optimize::{self, Options, Statistics};

use super::{Entry, Operation, Summary, Writes, changes};
use crate::flags::SurfaceFlag;
use crate::job::Job;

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
    /// Write glTF with EXT_meshopt_compression, which loses nothing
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
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    sizes: optimize::Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Comparison>,
}

#[derive(Clone, Copy, serde::Serialize)]
struct Comparison {
    before: Statistics,
    after: Statistics,
}

impl Operation for Optimize {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        let selection = self.surfaces.select(&job.scene)?;
        let for_gpu = job.capabilities().is_some_and(|format| format.needs_drawable);
        if for_gpu {
            job.write.compress |= self.compress;
            job.write.quantize |= self.quantize;
        } else if self.compress || self.quantize {
            job.warnings.add(Code::Skipped, "--compress and --quantize apply to glTF and GLB only");
        }
        let order = match self.order {
            Order::Cache => optimize::Order::Cache,
            Order::BackToFront => optimize::Order::BackToFront,
        };
        let before = self.stats.then(|| optimize::statistics(&job.scene, &selection));
        let mut options = Options::default();
        (options.order, options.single_index) = (order, for_gpu);
        let sizes = optimize::optimize(&mut job.scene, &selection, &options);
        let stats = before.map(|before| Comparison { before, after: optimize::statistics(&job.scene, &selection) });

        let figures = stats.map(|Comparison { before, after }| {
            let change = |figure: fn(&Statistics) -> f32| format!("{:.3} -> {:.3}", figure(&before), figure(&after));
            let [cache, overdraw, overfetch] =
                [change(|it| it.cache_miss_ratio), change(|it| it.overdraw), change(|it| it.overfetch)];
            format!("cache miss ratio {cache}, overdraw {overdraw}, overfetch {overfetch}")
        });
        let lines = [changes(sizes.before, sizes.after)].into_iter().chain(figures);
        Summary::new(&Report { sizes, stats }, lines)
    }
}
