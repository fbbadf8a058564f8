use clap::ValueEnum;
use mesh_cook::{Decomposition, IndexWidth, Kind, Options, Repair, Report, cooked, physx};
use mesh_core::counted;
use mesh_ops::Length;

use super::{Entry, Operation, Summary, Writes};
use crate::flags::SurfaceFlag;
use crate::formats::Format;
use crate::job::Job;
use crate::shapes::{Compound, Description};
use crate::values;

pub const ENTRY: Entry = Entry::of::<Cook>(
    "cook",
    Writes::Always,
    "Cook collision shapes that an engine loads as they are",
    "meshtool cook props/ --shape convex --per-node --out-dir build --to physx --json",
);

#[derive(clap::Args)]
struct Cook {
    /// What to cook [default: trimesh; convex for Unreal and MuJoCo]
    #[arg(long, conflicts_with = "authored")]
    shape: Option<Shape>,
    /// One shape for each node, in its own coordinates, rather than one for the scene
    #[arg(long)]
    per_node: bool,
    /// Cook only the nodes named like UCX_Chair_00 or Wall-colonly, each as its name says
    #[arg(long)]
    authored: bool,
    /// Only the nodes with this name, glob or number, and all below them (repeatable)
    #[arg(long, value_name = "GLOB")]
    node: Vec<String>,
    /// Leave out these nodes, and all below them (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    surfaces: SurfaceFlag,
    /// Mass for each unit of volume, or of area for cloth
    #[arg(long, default_value_t = 1.0, value_parser = values::positive)]
    density: f64,

    /// Merge vertices this close: scene units, or a share of the diagonal such as 0.01%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length, help_heading = "Meshes and cloth")]
    weld: Length,
    /// Fail a mesh that needs repairs
    #[arg(long, help_heading = "Meshes and cloth")]
    no_repair: bool,
    /// Cook the triangles untouched, without even merging vertices
    #[arg(long, conflicts_with_all = ["no_repair", "weld", "orient"], help_heading = "Meshes and cloth")]
    as_is: bool,
    /// Which way each connected part is to face [default: keep]
    #[arg(long, help_heading = "Meshes and cloth")]
    orient: Option<Orient>,
    /// Reverse every triangle, last of all
    #[arg(long, help_heading = "Meshes and cloth")]
    flip_normals: bool,
    /// Bits in an index
    #[arg(long, default_value = "auto", help_heading = "Meshes and cloth")]
    indices: Indices,
    /// The vertex colour that pins a particle of cloth
    #[arg(long, value_name = "R,G,B", default_value = "1,0,0", value_parser = values::numbers::<3>, help_heading = "Meshes and cloth")]
    pin_color: [f32; 3],

    /// The most vertices of a hull
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(4..), help_heading = "Hulls")]
    max_vertices: u32,
    /// The most polygons of a hull
    #[arg(long, value_name = "N", default_value_t = 255, value_parser = clap::value_parser!(u32).range(4..), help_heading = "Hulls")]
    max_polygons: u32,

    /// How far hulls may reach into empty space: scene units, or a share of the diagonal. 0 is the best fit [default: 1.5%]
    #[arg(long, value_name = "LENGTH", value_parser = values::length, help_heading = "Decomposition")]
    tolerance: Option<Length>,
    /// The most hulls for one shape [default: 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096), help_heading = "Decomposition")]
    max_hulls: Option<u32>,
    /// Take the surface for thin walls with nothing inside, as a cup of one sheet is
    #[arg(long, help_heading = "Decomposition")]
    hollow: bool,

    /// Follow this engine's conventions, in glTF and OBJ
    #[arg(long, help_heading = "Engines")]
    engine: Option<Engine>,
    /// Write the shapes beside the scene that they were cooked from
    #[arg(long, help_heading = "Engines")]
    keep_render_mesh: bool,
    /// The PhysX release that is to load .physx hulls
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(4..=5), help_heading = "Engines")]
    physx_version: u8,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    Trimesh,
    Convex,
    /// Several hulls that cover a concave shape
    Decompose,
    Box,
    Sphere,
    Capsule,
    Cloth,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Orient {
    Keep,
    Outward,
}

#[derive(Clone, Copy, ValueEnum)]
enum Indices {
    #[value(name = "16")]
    Narrow,
    #[value(name = "32")]
    Wide,
    Auto,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Engine {
    Godot,
    Unreal,
    Mujoco,
}

#[derive(serde::Serialize)]
struct Cooked<'a> {
    #[serde(flatten)]
    description: Description<'a>,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(serde::Serialize)]
struct Totals<'a> {
    triangles: usize,
    vertices: usize,
    shapes: Vec<Cooked<'a>>,
    compounds: Vec<Decomposed<'a>>,
}

#[derive(serde::Serialize)]
struct Decomposed<'a> {
    #[serde(flatten)]
    compound: Compound<'a>,
    #[serde(flatten)]
    fit: Decomposition,
}

impl Cook {
    fn options(&self, job: &Job) -> Options {
        let only_convex = self.engine == Some(Engine::Unreal) || job.to == Some(Format::Mujoco);
        let mut options = Options::default();
        options.kind = match self.shape.unwrap_or(if only_convex { Shape::Convex } else { Shape::Trimesh }) {
            Shape::Trimesh => Kind::Trimesh,
            Shape::Convex => Kind::Convex,
            Shape::Decompose => Kind::Decompose,
            Shape::Box => Kind::Box,
            Shape::Sphere => Kind::Sphere,
            Shape::Capsule => Kind::Capsule,
            Shape::Cloth => Kind::Cloth,
        };
        options.repair = match (self.as_is, self.no_repair) {
            (true, _) => Repair::Skip,
            (_, true) => Repair::Refuse,
            _ => Repair::Fix,
        };
        options.indices = match self.indices {
            Indices::Narrow => IndexWidth::U16,
            Indices::Wide => IndexWidth::U32,
            Indices::Auto => IndexWidth::Smallest,
        };
        (options.per_node, options.authored, options.skip_proxies) =
            (self.per_node, self.authored, self.keep_render_mesh);
        options.skip_drawn_proxies = self.keep_render_mesh && self.engine == Some(Engine::Godot);
        (options.nodes, options.exclude, options.name) = (self.node.clone(), self.exclude.clone(), job.stem.clone());
        (options.density, options.weld, options.pin_color) = (self.density, self.weld, self.pin_color);
        (options.orient_outward, options.flip_normals) = (self.orient == Some(Orient::Outward), self.flip_normals);
        (options.max_vertices, options.max_polygons) = (self.max_vertices as usize, self.max_polygons as usize);
        options.tolerance = self.tolerance.unwrap_or(options.tolerance);
        options.max_hulls = self.max_hulls.map_or(options.max_hulls, |most| most as usize);
        options.hollow = self.hollow;
        options.allow_rounding = job.settings.report.allows(mesh_core::Code::PrecisionLoss.name());
        options
    }
}

impl Operation for Cook {
    fn apply(&self, job: &mut Job) -> anyhow::Result<Summary> {
        if !self.keep_render_mesh {
            job.ignore_looks();
        }
        job.match_axes();
        let (selection, options, progress) = (self.surfaces.select(&job.scene)?, self.options(job), job.progress);
        let cooked = mesh_cook::cook(&job.scene, &selection, &options, job.warnings, &|share| progress.set(share))?;
        let reports: Vec<Report>;
        (job.shapes, reports) = cooked.into_iter().unzip();
        let summary = match job.to {
            Some(Format::Physx) => {
                summarize(&job.shapes, &Vec::from_iter(job.shapes.iter().map(physx::centered)), &reports)
            }
            _ => summarize(&job.shapes, &job.shapes, &reports),
        }?;

        job.physx_release = if self.physx_version == 4 { physx::Release::V4 } else { physx::Release::V5 };
        if matches!(job.to, Some(Format::Scene(_))) {
            let engine = self
                .engine
                .map(|it| if it == Engine::Godot { mesh_cook::Engine::Godot } else { mesh_cook::Engine::Unreal });
            job.scene = mesh_cook::to_scene(
                &job.shapes,
                engine,
                self.keep_render_mesh.then(|| std::mem::take(&mut job.scene)),
            )?;
        }
        Ok(summary)
    }

    fn check(&self) -> Result<(), String> {
        let asks_to_decompose = self.tolerance.is_some() || self.max_hulls.is_some() || self.hollow;
        match self.shape {
            Some(Shape::Decompose) => Ok(()),
            _ if asks_to_decompose => Err("--tolerance, --max-hulls and --hollow need --shape decompose".to_owned()),
            _ => Ok(()),
        }
    }

    fn cooks(&self) -> bool {
        true
    }

    fn output_format(&self, asked: Option<Format>) -> Result<Option<Format>, String> {
        use mesh_io::Format::{Anim, Glb, Obj};
        let for_importer = self.engine.is_some() || self.keep_render_mesh;
        let format = match (self.engine, asked) {
            (Some(Engine::Mujoco), _) if self.keep_render_mesh => {
                return Err("--engine mujoco writes collision alone".to_owned());
            }
            (Some(Engine::Mujoco), None | Some(Format::Mujoco | Format::Scene(Obj))) => Format::Mujoco,
            (Some(Engine::Mujoco), _) => return Err("--engine mujoco writes XML and OBJ files".to_owned()),
            (_, None) => {
                if for_importer {
                    Format::Scene(Glb)
                } else {
                    Format::Cooked
                }
            }
            (_, Some(Format::Scene(Anim))) => return Err("collision shapes cannot be written as anim".to_owned()),
            (_, Some(format @ Format::Scene(_))) => format,
            (_, Some(format)) if for_importer => {
                return Err(format!("--engine and --keep-render-mesh do not apply to {}", format.name()));
            }
            (_, Some(format)) => format,
        };
        Ok(Some(format))
    }
}

/// `stored` are `shapes` in the coordinates that the output gives them.
fn summarize(shapes: &[cooked::Shape], stored: &[cooked::Shape], reports: &[Report]) -> anyhow::Result<Summary> {
    let described: Vec<Cooked> =
        stored.iter().zip(reports).map(|(shape, report)| Cooked { description: shape.into(), report }).collect();
    let (mut lines, mut compounds, mut next) = (Vec::new(), Vec::new(), 0);
    while let Some(shape) = described.get(next) {
        let Some(fit) = shape.report.decomposition else {
            lines.push(line(shape));
            next += 1;
            continue;
        };
        let compound = Compound::new(shapes, next..next + fit.hulls);
        let share = 100.0 * fit.overshoot / fit.diagonal;
        lines.push(format!(
            "{}; reaches {:.3e} into empty space, {share:.2}% of the diagonal",
            compound.line(),
            fit.overshoot
        ));
        compounds.push(Decomposed { compound, fit });
        next += fit.hulls;
    }
    let total = |count: fn(&Description) -> usize| described.iter().map(|shape| count(&shape.description)).sum();
    let (triangles, vertices) = (total(|it| it.triangles), total(|it| it.vertices));
    Summary::new(&Totals { triangles, vertices, shapes: described, compounds }, lines)
}

fn line(Cooked { description, report }: &Cooked) -> String {
    let counts = [
        (report.merged_vertices, "merged vertex"),
        (report.open_edges, "open edge"),
        (report.non_manifold_edges, "non-manifold edge"),
    ];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun));
    let error = (report.hull_error > 0.0).then(|| format!("within {:.3e} of the true hull", report.hull_error));
    [description.line()].into_iter().chain(counts).chain(error).collect::<Vec<_>>().join("; ")
}
