//! The step that adds colliders to a scene.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mesh_cook::{Attachment, Decomposition, Kind, Object, Options, Piece, ProxyNaming};
use mesh_core::{BodyInfo, Code, CompoundInfo, Motion, Remedy, Scene, Setting, ShapeInfo, Space, Usage, Warning};
use mesh_io::{Format, Physics, PhysxVersion, physx};
use mesh_ops::Selection;
use mesh_ops::hierarchy::expand_instances;
use serde::Serialize;

use crate::space::{Hint, HintKind};
use crate::{Asset, Context, Error, Needs, Product, Result, Step};

/// Cooks colliders from the meshes, as a viewer shows them before any clip plays.
#[derive(Clone, Debug)]
pub struct Cook {
    /// Patterns of the surfaces to cook.
    pub surfaces: Vec<String>,
    /// What to cook, and how. An empty `name` stands for the input's.
    pub options: Options,
    /// Whether the colliders are added to the scene, rather than take its place.
    pub keep_meshes: bool,
    /// How the colliders are named where the output holds them as meshes.
    pub proxy_naming: ProxyNaming,
    /// The PhysX release that is to load `.physx` hulls.
    pub physx_version: PhysxVersion,
}

impl Cook {
    /// Cooks one shape of this kind for the whole scene.
    pub fn new(kind: Kind) -> Self {
        let mut options = Options::default();
        options.kind = kind;
        let proxy_naming = ProxyNaming::Plain;
        let physx_version = PhysxVersion::default();
        Self { surfaces: Vec::new(), options, keep_meshes: false, proxy_naming, physx_version }
    }

    fn set_hints(&self, asset: &mut Asset) {
        asset.hints.has_cooked = true;
        asset.hints.proxy_naming = self.proxy_naming;
        asset.hints.physx_version = Some(self.physx_version);
    }

    /// A robot has its bodies already, so `options.body` only says how its root moves.
    fn cook_robot(&self, asset: &mut Asset, options: &Options, context: &mut Context) -> Result<CookReport> {
        let scene = &mut asset.scene;
        for root in scene.links().into_iter().filter(|link| link.mount.is_none()) {
            if let Some((body, motion)) = scene.nodes[root.body.node].body.as_mut().zip(options.body) {
                body.motion = motion;
            }
        }
        let selection = Selection::of_surfaces(scene, &self.surfaces)?;
        let objects = mesh_cook::cook_robot(scene, &selection, options, context.warnings, context.progress)?;
        if !self.keep_meshes {
            mesh_cook::remove_visuals(scene);
        }
        let report = CookReport {
            bodies: scene.describe_bodies(),
            is_robot: true,
            ..summarize(&objects, context.output_format)
        };
        self.set_hints(asset);
        Ok(report)
    }
}

/// What [`Cook`] made.
#[derive(Debug, Default, Serialize)]
pub struct CookReport {
    /// The triangles of all the shapes.
    pub triangles: usize,
    /// The vertices of all the shapes.
    pub vertices: usize,
    /// Each shape, in the coordinates that the output gives it.
    pub shapes: Vec<CookedShape>,
    /// Each convex decomposition.
    pub compounds: Vec<CookedCompound>,
    /// Each rigid body of the result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bodies: Vec<BodyInfo>,
    /// Whether those are the links of a robot.
    #[serde(skip)]
    pub is_robot: bool,
}

/// One shape that [`Cook`] made.
#[derive(Debug, Serialize)]
pub struct CookedShape {
    /// What it is.
    #[serde(flatten)]
    pub info: ShapeInfo,
    /// What cooking it found and repaired.
    #[serde(flatten)]
    pub report: Arc<mesh_cook::Report>,
}

/// One convex decomposition that [`Cook`] made.
#[derive(Debug, Serialize)]
pub struct CookedCompound {
    /// Its hulls and their mass.
    #[serde(flatten)]
    pub info: CompoundInfo,
    /// The sum of the volumes of its hulls.
    pub shape_volume: f64,
    /// How closely the hulls fit.
    #[serde(flatten)]
    pub fit: Decomposition,
}

impl Step for Cook {
    const NAME: &'static str = "cook";
    type Report = CookReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<CookReport> {
        if !self.keep_meshes {
            context.ignore_missing_materials();
        }
        // Boxes and capsules are fitted along the output's axes, and a world-space mesh needs no rotation there.
        context.match_axes(&mut asset.scene);

        let mut options = self.options.clone();
        if options.name.is_empty() {
            options.name.clone_from(&asset.name);
        }
        if asset.scene.is_robot() {
            return self.cook_robot(asset, &options, context);
        } else if options.from_collision || options.max_total_hulls.is_some() {
            let setting = if options.from_collision { Setting::FromCollision } else { Setting::MaxTotalHulls };
            return Err(Error::refused("it is not a robot").with_remedy(Remedy::Omit(setting)));
        }
        options.skip_proxies |= self.keep_meshes;
        options.skip_drawn_proxies |= self.keep_meshes && self.proxy_naming == ProxyNaming::Godot;
        options.skip_godot_helpers |= self.proxy_naming == ProxyNaming::Godot;
        options.allow_rounding |= context.policy.allows(Code::PrecisionLoss.name());
        if self.keep_meshes && options.body.is_some() {
            asset.scene.place_meshes();
            if options.per_node {
                expand_instances(&mut asset.scene, |_| true, context.warnings)?;
            }
        }
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let objects = mesh_cook::cook_objects(&asset.scene, &selection, &options, context.warnings, context.progress)?;
        check_size(&objects, options.body, asset.scene.space, context);
        if self.proxy_naming == ProxyNaming::Godot && context.output_format == Some(Format::Obj) {
            let warning = Warning::new(Code::Suspicious, "Godot makes no colliders of the names in an OBJ");
            context.warnings.push(warning.with_remedy(Remedy::Set(Setting::OutputFormat, "glb".to_owned())));
        }

        let keeps_skeleton =
            options.per_bone && context.capabilities(&asset.scene).is_some_and(|format| format.hierarchy);
        if keeps_skeleton && !self.keep_meshes {
            let usage = Usage::of(&asset.scene);
            asset.scene.retain_channels(|channel| channel.morphed_node().is_none());
            asset.scene.retain_meshes(|_, _| false);
            asset.scene.remove_orphans(&usage);
        } else if !self.keep_meshes {
            asset.scene = earlier_results(asset)?;
        }
        let mut report = summarize(&objects, context.output_format);
        // Where colliders become meshes again, the proxies are replaced as they are named.
        let stay_colliders = context.output_format.is_some_and(|format| format.physics() == Physics::Native);
        let follows_meshes = options.body.is_some() || stay_colliders || self.proxy_naming == ProxyNaming::Godot;
        let attachment = if keeps_skeleton || (self.keep_meshes && follows_meshes) {
            Attachment::Source { replaces_proxies: stay_colliders }
        } else {
            Attachment::Root
        };
        mesh_cook::add_objects(&mut asset.scene, objects, attachment, &options)?;
        report.bodies = asset.scene.describe_bodies();
        self.set_hints(asset);
        Ok(report)
    }

    fn needs(&self) -> Needs {
        Needs { product: Product::Colliders, ..Needs::default() }
    }
}

/// A scene of the colliders that earlier steps have cooked. Those that came with the file give way to the new ones.
fn earlier_results(asset: &Asset) -> Result<Scene> {
    let shapes = if asset.hints.has_cooked { asset.scene.collision_shapes()? } else { Vec::new() };
    Ok(Scene { space: asset.scene.space, limits: asset.scene.limits, ..Scene::from_shapes(&shapes) })
}

/// Names a body whose size suggests that its numbers are not in the unit that they are taken for. That is a warning for
/// a dynamic body, which then weighs and falls wrongly, and a hint for others, since a level may be of any size.
fn check_size(objects: &[Object], motion: Option<Motion>, space: Space, context: &mut Context) {
    /// The likely sizes in metres, where the input does not state its unit and where it does.
    const USUAL: RangeInclusive<f64> = 1e-4..=20.0;
    const POSSIBLE: RangeInclusive<f64> = 1e-5..=500.0;
    let is_body = motion.is_some() || matches!(context.output_format, Some(Format::Mujoco | Format::Urdf));
    if !is_body || context.spaces.is_unit_given() {
        return;
    }
    let likely = if space.meters_per_unit.is_some() { POSSIBLE } else { USUAL };
    let size_of = |object: &Object| object.size * space.meters_per_unit.unwrap_or(1.0);
    let Some(largest) = objects.iter().max_by(|a, b| a.size.total_cmp(&b.size)) else { return };
    if likely.contains(&size_of(largest)) {
        return;
    }
    let mass: f64 = largest.pieces.iter().map(Piece::mass).sum();
    let message = format!(
        "body '{}' is {} m long and weighs {} kg, so its unit may be wrong",
        largest.name,
        size_of(largest) as f32,
        mass as f32
    );
    if motion == Some(Motion::Dynamic) {
        context.warnings.push(Warning::new(Code::Suspicious, message).with_remedy(Remedy::Use(Setting::UnitIn)));
    } else if space.meters_per_unit.is_none() {
        context.hints.push(Hint::new(HintKind::UnknownSpace, message, &[Setting::UnitIn]));
    }
}

fn summarize(objects: &[Object], output: Option<Format>) -> CookReport {
    let count = objects.iter().map(|object| object.pieces.len()).sum();
    let mut summary = CookReport { shapes: Vec::with_capacity(count), ..CookReport::default() };
    for object in objects {
        summarize_object(object, output, &mut summary);
    }
    summary
}

fn summarize_object(object: &Object, output: Option<Format>, summary: &mut CookReport) {
    let first = summary.shapes.len();
    for (index, piece) in object.pieces.iter().enumerate() {
        let (shape, report) = (&piece.shape(), &piece.report);
        if let Some(fit) = report.decomposition {
            let hulls = &object.pieces[index..index + fit.hulls];
            let shape_volume = hulls.iter().filter_map(|hull| hull.report.shape_volume).sum();
            let mut info = object.compound(index..index + fit.hulls);
            info.shapes = (first + index..).take(fit.hulls).collect();
            summary.compounds.push(CookedCompound { info, shape_volume, fit });
        }
        let info =
            if output == Some(Format::Physx) { ShapeInfo::of(&physx::centered(shape)) } else { ShapeInfo::of(shape) };
        summary.triangles += info.triangles;
        summary.vertices += info.vertices;
        summary.shapes.push(CookedShape { info, report: report.clone() });
    }
}
