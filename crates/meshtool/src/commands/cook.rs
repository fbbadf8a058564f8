//! `meshtool cook`

use clap::ValueEnum;
use mesh_cook::{IndexWidth, Repair};
use mesh_io::{Physics, PhysxVersion};
use mesh_ops::Length;
use mesh_pipeline::steps::{self, Motion, ProxyNaming, ShapeKind};
use mesh_pipeline::{Format, Stage, Step, Summary};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::{SurfaceFlag, values};
use crate::text::cooking::describe;

pub const ENTRY: Entry = Entry::of::<Cook>(
    "cook",
    Writes::Always,
    "Cook colliders: triangle meshes, convex hulls, convex decompositions, primitives or cloth",
    "meshtool cook props/ --shape convex --per-node --out-dir build --to physx --json",
);

#[derive(clap::Args)]
struct Cook {
    /// The kind of collider [default: trimesh; convex for Unreal, MuJoCo and URDF; decompose for a robot, a dynamic body, and any --body in MuJoCo or URDF]
    #[arg(long, conflicts_with = "authored")]
    shape: Option<Shape>,
    /// One shape for each node, in its own coordinates, rather than one for the scene
    #[arg(long)]
    per_node: bool,
    /// One shape for each bone of a character, attached to that bone [default shape: capsule]
    #[arg(long, conflicts_with_all = ["per_node", "authored", "body"])]
    per_bone: bool,
    /// Cook only the nodes named like UCX_Chair_00 or Wall-colonly, each as its name says
    #[arg(long)]
    authored: bool,
    /// Cook a robot from its collision meshes rather than its visual ones. Its primitives stay
    #[arg(long, conflicts_with_all = ["per_bone", "authored"])]
    from_collision: bool,
    /// Only the nodes with this name, glob or index, and all below them (repeatable)
    #[arg(long, value_name = "GLOB")]
    node: Vec<String>,
    /// Leave out these nodes, and all below them (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    surfaces: SurfaceFlag,

    /// Make the colliders one rigid body, or with --per-node one for each node
    #[arg(long, value_name = "MOTION", help_heading = "Bodies")]
    body: Option<Body>,
    /// Density in kg/m³, or for cloth in kg/m² [default: 1000; 1 for cloth]
    #[arg(long, value_parser = values::positive, help_heading = "Bodies")]
    density: Option<f64>,
    /// The mass of all that is cooked of an input, in place of a density
    #[arg(long, value_name = "KG", value_parser = values::positive, conflicts_with = "density", help_heading = "Bodies")]
    mass: Option<f64>,
    /// The coefficient of friction [default: the engine's]
    #[arg(long, value_name = "COEFFICIENT", value_parser = values::not_negative, help_heading = "Bodies")]
    friction: Option<f64>,

    /// Merge vertices this close: scene units, or a percentage of the bounding-box diagonal such as 0.01%
    #[arg(long, value_name = "LENGTH", default_value = "0", value_parser = values::length, help_heading = "Meshes and cloth")]
    weld: Length,
    /// Fail a mesh that needs repairs
    #[arg(long, help_heading = "Meshes and cloth")]
    no_repair: bool,
    /// Cook the triangles untouched, without even merging vertices
    #[arg(long, conflicts_with_all = ["no_repair", "weld", "orient"], help_heading = "Meshes and cloth")]
    as_is: bool,
    /// Which way each connected component should face [default: keep]
    #[arg(long, help_heading = "Meshes and cloth")]
    orient: Option<Orient>,
    /// Reverse every triangle, last of all
    #[arg(long, help_heading = "Meshes and cloth")]
    flip_normals: bool,
    /// Index width in bits
    #[arg(long, default_value = "auto", help_heading = "Meshes and cloth")]
    indices: Indices,
    /// The vertex colour that pins a particle of cloth, in sRGB from 0 to 1
    #[arg(long, value_name = "R,G,B", default_value = "1,0,0", value_parser = values::numbers::<3>, help_heading = "Meshes and cloth")]
    pin_color: [f32; 3],

    /// Maximum vertices per hull
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(4..), help_heading = "Hulls")]
    max_vertices: u32,
    /// Maximum polygons per hull
    #[arg(long, value_name = "N", default_value_t = 255, value_parser = clap::value_parser!(u32).range(4..), help_heading = "Hulls")]
    max_polygons: u32,
    /// Keep all of PhysX's limits for hulls on the GPU, thickening a hull where that is needed
    #[arg(long, help_heading = "Hulls")]
    gpu: bool,

    /// Maximum error, which is how far hulls may stick out of the mesh: scene units, or a percentage of the bounding-box diagonal, for a robot that of all its links together. 0 is the best fit [default: 1.5%]
    #[arg(long, value_name = "LENGTH", value_parser = values::length, help_heading = "Decomposition")]
    tolerance: Option<Length>,
    /// Maximum hulls per shape [default: 64]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096), help_heading = "Decomposition")]
    max_hulls: Option<u32>,
    /// Maximum shapes of a whole robot; the tolerance of all links rises alike to meet it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Decomposition")]
    max_total_hulls: Option<u32>,
    /// Gaps and holes narrower than this need not stay open, which saves hulls [default: every way through stays open]
    #[arg(long, value_name = "LENGTH", value_parser = values::length, help_heading = "Decomposition")]
    clearance: Option<Length>,
    /// Treat the mesh as a thin shell with no interior, such as a cup modelled without thickness
    #[arg(long, help_heading = "Decomposition")]
    hollow: bool,

    /// Name and lay out the colliders as this engine's importer expects
    #[arg(long, help_heading = "Engines")]
    engine: Option<Engine>,
    /// Keep the original scene in the output, and add the colliders to it
    #[arg(long, help_heading = "Engines")]
    keep_render_mesh: bool,
    /// The PhysX version that will load .physx hulls
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(4..=5), help_heading = "Engines")]
    physx_version: u8,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Body {
    /// It never moves
    Static,
    /// Forces and collisions move it
    Dynamic,
    /// An animation or a program moves it
    Kinematic,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Shape {
    Trimesh,
    Convex,
    /// Convex decomposition: several hulls that cover a concave shape
    Decompose,
    /// Several boxes, cylinders, capsules and spheres, with a hull only where none fits
    Primitives,
    Box,
    Sphere,
    Capsule,
    Cylinder,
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

impl Cook {
    /// The step, for a shape that is `default_shape` unless the flags name another.
    fn step(&self, default_shape: Shape) -> steps::Cook {
        let mut step = steps::Cook::new(match self.shape.unwrap_or(default_shape) {
            Shape::Trimesh => ShapeKind::Trimesh,
            Shape::Convex => ShapeKind::Convex,
            Shape::Decompose => ShapeKind::Decompose,
            Shape::Primitives => ShapeKind::Primitives,
            Shape::Box => ShapeKind::Box,
            Shape::Sphere => ShapeKind::Sphere,
            Shape::Capsule => ShapeKind::Capsule,
            Shape::Cylinder => ShapeKind::Cylinder,
            Shape::Cloth => ShapeKind::Cloth,
        });
        step.surfaces = self.surfaces.patterns();
        step.keep_meshes = self.keep_render_mesh;
        step.proxy_naming = match self.engine {
            Some(Engine::Godot) => ProxyNaming::Godot,
            Some(Engine::Unreal) => ProxyNaming::Unreal,
            Some(Engine::Mujoco) | None => ProxyNaming::Plain,
        };
        step.physx_version = if self.physx_version == 4 { PhysxVersion::V4 } else { PhysxVersion::V5 };

        let options = &mut step.options;
        options.per_node = self.per_node;
        options.per_bone = self.per_bone;
        options.for_gpu = self.gpu;
        options.authored = self.authored;
        options.nodes.clone_from(&self.node);
        options.exclude.clone_from(&self.exclude);
        options.density = self.density.unwrap_or(options.density);
        options.cloth_density = self.density.unwrap_or(options.cloth_density);
        options.mass = self.mass;
        options.friction = self.friction;
        options.body = self.body.map(|body| match body {
            Body::Static => Motion::Static,
            Body::Dynamic => Motion::Dynamic,
            Body::Kinematic => Motion::Kinematic,
        });
        options.weld = self.weld;
        options.repair = match (self.as_is, self.no_repair) {
            (true, _) => Repair::Skip,
            (_, true) => Repair::Refuse,
            _ => Repair::default(),
        };
        options.orient_outward = self.orient == Some(Orient::Outward);
        options.flip_normals = self.flip_normals;
        options.indices = match self.indices {
            Indices::Narrow => IndexWidth::U16,
            Indices::Wide => IndexWidth::U32,
            Indices::Auto => IndexWidth::Smallest,
        };
        options.pin_color = self.pin_color;
        options.max_vertices = self.max_vertices as usize;
        options.max_polygons = self.max_polygons as usize;
        options.tolerance = self.tolerance.unwrap_or(options.tolerance);
        options.max_hulls = self.max_hulls.map_or(options.max_hulls, |count| count as usize);
        options.max_total_hulls = self.max_total_hulls.map(|count| count as usize);
        options.from_collision = self.from_collision;
        options.hollow = self.hollow;
        options.clearance = self.clearance;
        step
    }
}

impl Command for Cook {
    fn request(&self, shared: &Shared) -> Result<Request, String> {
        let engine = self.engine;
        let names_robots =
            !shared.inputs.is_empty() && shared.inputs.iter().all(|it| Format::of_path(it) == Some(Format::Urdf));
        let is_for_robots = names_robots || self.from_collision || self.max_total_hulls.is_some();
        let usual_shape = match (self.body, engine) {
            (Some(_), Some(Engine::Unreal)) => return Err("--body does not apply to --engine unreal".to_owned()),
            _ if self.per_bone => Shape::Capsule,
            _ if is_for_robots => Shape::Decompose,
            (Some(Body::Dynamic), _) | (Some(_), Some(Engine::Mujoco)) => Shape::Decompose,
            (None, Some(Engine::Unreal)) => Shape::Convex,
            _ => Shape::Trimesh,
        };
        let asks_to_decompose =
            self.tolerance.is_some() || self.max_hulls.is_some() || self.clearance.is_some() || self.hollow;
        if asks_to_decompose
            && (self.authored || !matches!(self.shape.unwrap_or(usual_shape), Shape::Decompose | Shape::Primitives))
        {
            return Err(
                "--tolerance, --max-hulls, --clearance and --hollow need --shape decompose or primitives".to_owned()
            );
        }
        let usual = self.step(usual_shape);
        let for_robot = self.step(Shape::Decompose);
        // MuJoCo, and the engines that read URDF, collide only with convex shapes.
        let convex = self.step(match usual_shape {
            Shape::Trimesh if self.body.is_some() => Shape::Decompose,
            Shape::Trimesh => Shape::Convex,
            convex => convex,
        });
        let wants_json = shared.report.json;
        let stage = Stage::from_fn(ENTRY.name, usual.needs(), move |asset, context| {
            let step = match context.output_format {
                _ if asset.scene.is_robot() => &for_robot,
                Some(Format::Mujoco | Format::Urdf) => &convex,
                _ => &usual,
            };
            let report = step.apply(asset, context)?;
            // The JSON of a shape takes more memory than the shape does.
            Summary::new(&wants_json.then_some(&report), describe(&report))
        });
        let keeps_meshes = self.keep_render_mesh;
        let has_body = self.body.is_some();
        let own_format = (is_for_robots && engine.is_none()).then_some(Format::Urdf);
        let format_rule =
            move |asked: Option<Format>| output_format(asked.or(own_format), engine, keeps_meshes, has_body);
        Ok(Request { format_rule: Some(Box::new(format_rule)), ..stage.into() })
    }
}

fn output_format(
    asked: Option<Format>,
    engine: Option<Engine>,
    keeps_meshes: bool,
    has_body: bool,
) -> Result<Format, String> {
    if engine == Some(Engine::Mujoco) {
        return match asked {
            None | Some(Format::Mujoco | Format::Obj) => Ok(Format::Mujoco),
            Some(_) => Err("--engine mujoco writes XML and OBJ files".to_owned()),
        };
    }
    match asked {
        None if engine.is_some() || keeps_meshes || has_body => Ok(Format::Glb),
        None => Ok(Format::Cooked),
        Some(Format::Anim) => Err("collision shapes cannot be written as anim".to_owned()),
        Some(format) if (engine.is_some() || keeps_meshes) && !format.holds_meshes() => {
            Err(format!("--engine and --keep-render-mesh do not apply to {}", format.name()))
        }
        Some(format) if engine.is_some() && format.physics() == Physics::Native => {
            Err(format!("that engine does not take its colliders from {}", format.name()))
        }
        Some(format) => Ok(format),
    }
}
