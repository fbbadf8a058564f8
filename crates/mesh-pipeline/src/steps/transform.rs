//! Steps that move a scene, or part of one, through space.

use glam::{DAffine3, DMat4, DVec3};
use mesh_cook::ProxyNaming;
use mesh_core::{Axis, Scene, Warnings};
use mesh_ops::Selection;
use mesh_ops::geometry::flip_yz::flip_yz;
use mesh_ops::hierarchy::transform::{self, Ellipsoid, Geodetic, Options, Origin, Part, Report, Space, Steps, Target};

use crate::{Asset, Context, Error, Needs, Result, Step};

/// Scales, rotates, moves and bends a scene or part of one. Skins, morph targets, clips and colliders follow.
#[derive(Clone, Debug, Default)]
pub struct Transform {
    /// The movement. The axis of [`Origin::Bottom`] is replaced by the up axis.
    pub steps: Steps,
    /// What to turn towards, after the steps.
    pub look_at: Option<LookAt>,
    /// Bends flat ground over this ellipsoid, with the origin at this latitude, longitude and altitude.
    pub geodetic: Option<(Ellipsoid, DVec3)>,
    /// The up axis, in place of the input's.
    pub up_axis: Option<Axis>,
    /// Whether to bake the hierarchy into world space at the end.
    pub flatten: bool,
    /// The coordinates that the steps are given in.
    pub space: Space,
    /// Patterns of the nodes to move. With none, the geometry moves.
    pub nodes: Vec<String>,
    /// Patterns of the surfaces whose geometry moves.
    pub surfaces: Vec<String>,
    /// Patterns of morph targets. With any, only the shapes that they reach change.
    pub morphs: Vec<String>,
}

/// Turns the subject of a [`Transform`] to face something.
#[derive(Clone, Debug)]
pub struct LookAt {
    /// What to face.
    pub target: LookTarget,
    /// The direction that is to be up, in place of the up axis.
    pub up: Option<DVec3>,
    /// The direction of the subject that is its front.
    pub forward: DVec3,
}

/// What the subject of a [`LookAt`] is to face.
#[derive(Clone, Debug)]
pub enum LookTarget {
    /// This point.
    Point(DVec3),
    /// The one node that this pattern matches.
    Node(String),
}

impl LookAt {
    fn resolve(&self, scene: &Scene, up_axis: Axis) -> Result<transform::LookAt> {
        let target = match &self.target {
            LookTarget::Point(point) => Target::Point(*point),
            LookTarget::Node(pattern) => {
                let chosen = Selection::of_nodes(scene, std::slice::from_ref(pattern))?;
                let [node] = Vec::from_iter(chosen.numbers(scene.nodes.len()))[..] else {
                    return Err(Error::refused(format!("several nodes match '{pattern}'; give the index of one")));
                };
                Target::WorldPoint(scene.world_transforms()[node].translation)
            }
        };
        Ok(transform::LookAt { target, up: self.up, forward: self.forward, up_axis })
    }
}

impl Transform {
    fn options(&self, scene: &Scene) -> Result<Options> {
        let scene_up = scene.space.up.unwrap_or(Axis::Y);
        let up = self.up_axis.unwrap_or(scene_up);
        let mut options = Options::default();
        options.steps = self.steps.clone();
        if let Some(Origin::Bottom(axis)) = &mut options.steps.origin {
            *axis = up;
        }
        if let Some(look_at) = &self.look_at {
            options.steps.look_at = Some(look_at.resolve(scene, scene_up)?);
        }
        options.part = if self.nodes.is_empty() {
            let morphs = if self.morphs.is_empty() { None } else { Some(Selection::of_morphs(scene, &self.morphs)?) };
            Part::Surfaces(Selection::of_surfaces(scene, &self.surfaces)?, morphs)
        } else {
            Part::Nodes(Selection::of_nodes(scene, &self.nodes)?)
        };
        options.space = self.space;
        options.geodetic = self.geodetic.map(|(ellipsoid, place)| Geodetic::new(ellipsoid, place.x, place.z, up));
        options.flatten = self.flatten;
        Ok(options)
    }
}

impl Step for Transform {
    const NAME: &'static str = "transform";
    type Report = Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Report> {
        let mut options = self.options(&asset.scene)?;
        if asset.scene.has_colliders() {
            fit_to_colliders(&mut options, &asset.scene)?;
        }
        let report = transform::transform(&mut asset.scene, &options, context.warnings)?;
        if self.nodes.is_empty() || self.flatten {
            context.warn_of_unmoved_data(&asset.scene);
        }
        if moves_whole_scene(&options)
            && let Some((up, wanted)) = asset.scene.space.up.zip(context.pending_up(&asset.scene))
            && turns_onto(&report, up, wanted)
        {
            context.take_charge_of_axes(&mut asset.scene);
        }
        Ok(report)
    }

    fn needs(&self) -> Needs {
        Needs::keeping_colliders()
    }
}

fn moves_whole_scene(options: &Options) -> bool {
    let is_everything = matches!(&options.part, Part::Surfaces(surfaces, None) if surfaces.is_all());
    is_everything && options.space == Space::World
}

/// Whether the transform took the axis `from` to the axis `to`, and so did what converting the up axis would do.
fn turns_onto(report: &Report, from: Axis, to: Axis) -> bool {
    const TOLERANCE: f64 = 1e-6;
    let matrix = DMat4::from_cols_array(&report.matrix).transpose();
    let turned = matrix.transform_vector3(DVec3::AXES[from as usize]).normalize_or_zero();
    turned.abs_diff_eq(DVec3::AXES[to as usize], TOLERANCE)
}

/// Refuses what would leave colliders behind. In a scene without meshes, measures the colliders for a fit or an origin.
fn fit_to_colliders(options: &mut Options, scene: &Scene) -> Result<()> {
    let moves_whole_nodes = matches!(options.part, Part::Nodes(_)) || moves_whole_scene(options);
    if options.geodetic.is_some() || !moves_whole_nodes {
        return Err(Error::refused(
            "colliders move only with the whole scene or with their nodes; transform it before cooking",
        ));
    }
    if scene.meshes.is_empty() && options.steps.measures() && matches!(options.part, Part::Surfaces(..)) {
        let mut meshes = scene.clone();
        mesh_cook::colliders_to_meshes(&mut meshes, ProxyNaming::Viewer)?;
        let rows = transform::transform(&mut meshes, options, &mut Warnings::default())?.matrix;
        options.steps =
            Steps { matrix: DAffine3::from_mat4(DMat4::from_cols_array(&rows).transpose()), ..Steps::default() };
    }
    Ok(())
}

/// Rotates (x, y, z) to (x, -z, y): geometry, skeleton, clips and colliders.
#[derive(Clone, Debug, Default)]
pub struct FlipYz {
    /// Patterns of the surfaces to rotate.
    pub surfaces: Vec<String>,
    /// Whether to rotate the other way, (x, y, z) to (x, z, -y).
    pub inverse: bool,
}

impl Step for FlipYz {
    const NAME: &'static str = "flip-yz";
    type Report = ();

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<()> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        flip_yz(&mut asset.scene, &selection, self.inverse)?;
        context.warn_of_unmoved_data(&asset.scene);
        if selection.is_all() {
            context.take_charge_of_axes(&mut asset.scene);
        }
        Ok(())
    }

    fn needs(&self) -> Needs {
        Needs::keeping_colliders()
    }
}
