//! What the steps that inspect a file have in common.

use mesh_cook::ProxyNaming;
use mesh_core::{BodyInfo, CompoundInfo, JointInfo, Scene, ShapeInfo, ShapeSize, Space, Warnings};
use mesh_io::{Contents, CountingSink, Format};
use mesh_ops::inspect::check::{self, Rule};
use mesh_ops::inspect::{dump, robot};
use mesh_shapes::{Geometry, Shape};

use crate::{Asset, Context, Result, task};

/// A scene as it is described and compared: its colliders are listed, and are also there as meshes.
pub struct Inspected {
    /// The scene, with meshes in place of its colliders unless it has render meshes.
    pub scene: Scene,
    /// Each collider.
    pub shapes: Vec<ShapeInfo>,
    /// Each compound of several hulls.
    pub compounds: Vec<CompoundInfo>,
    /// Each rigid body.
    pub bodies: Vec<BodyInfo>,
    /// Each joint.
    pub joints: Vec<JointInfo>,
    /// The links and the joints, as a dump prints them and a diff compares them.
    pub robot: Vec<robot::Part>,
    /// Each collider, as a dump prints it and a diff compares it.
    pub properties: Vec<dump::Shape>,
}

impl Inspected {
    /// Lists the colliders of `scene`, and turns them into meshes.
    pub fn new(mut scene: Scene) -> Result<Self> {
        let placed = scene.collision_shapes()?;
        let shapes: Vec<ShapeInfo> = placed.iter().map(ShapeInfo::of).collect();
        let compounds = CompoundInfo::all(&placed);
        let properties = placed.iter().zip(&shapes).map(|(shape, info)| properties(shape, info)).collect();
        let bodies = scene.describe_bodies();
        let (joints, robot) = (scene.describe_joints(), robot::parts(&scene));
        mesh_cook::colliders_to_meshes(&mut scene, ProxyNaming::Viewer)?;
        Ok(Self { scene, shapes, compounds, bodies, joints, robot, properties })
    }
}

fn properties(shape: &Shape, info: &ShapeInfo) -> dump::Shape {
    let count = |count: usize| vec![count as f64];
    let mut properties = match info.size {
        ShapeSize::Mesh { .. } => Vec::new(),
        ShapeSize::Hull { polygons } => vec![("polygons", count(polygons))],
        ShapeSize::Box { half_extents } => vec![("half-extents", half_extents.map(f64::from).into())],
        ShapeSize::Sphere { radius } => vec![("radius", vec![radius.into()])],
        ShapeSize::Capsule { radius, half_height } | ShapeSize::Cylinder { radius, half_height } => {
            vec![("radius", vec![radius.into()]), ("half-height", vec![half_height.into()])]
        }
        ShapeSize::Cloth { constraints, groups, pins } => {
            vec![("constraints", count(constraints)), ("groups", count(groups)), ("pins", count(pins))]
        }
    };
    if let Geometry::Cloth(cloth) = &shape.geometry {
        let total_length = cloth.constraints.iter().map(|constraint| f64::from(constraint.rest_length)).sum();
        properties.insert(1, ("rest-length", vec![total_length]));
    }
    properties.extend(info.mass.volume.map(|volume| ("volume", vec![volume])));
    properties.extend(info.mass.mass.map(|mass| ("mass", vec![mass])));
    properties.extend(info.mass.center_of_mass.map(|center| ("center-of-mass", center.into())));
    properties.extend(info.mass.inertia.map(|inertia| ("inertia", inertia.concat())));
    dump::Shape { kind: info.shape, name: info.name.clone(), properties }
}

/// Fits `options` to a scene that was read from `format`.
pub fn check_options(mut options: check::Options, scene: &Scene, format: Format) -> check::Options {
    options.rules.retain(|&rule| rule != Rule::DuplicateVertices || format.shares_vertices());
    options.expects_tangents = format.capabilities(scene, &Default::default()).is_some_and(|format| format.tangents);
    // Only the formats that engines load directly fix their axes and their unit.
    options.expects_unit_values = format.space() != Space::UNKNOWN && format != Format::Urdf;
    options
}

/// The bytes of all the files that `asset` would be written as, or else of those that it was read from.
pub fn total_bytes(asset: &Asset, context: &mut Context) -> Result<u64> {
    let Some(format) = context.output_format.filter(|format| format.contents() != Contents::Picture) else {
        return Ok(context.stored_bytes);
    };
    let mut scene = asset.scene.clone();
    task::conform(&mut scene, format, &asset.hints, task::when_far(context), context)?;
    let mut options = asset.hints.write_options(&context.output.write);
    options.reference_textures = false;
    let mut sink = CountingSink::default();
    format.write(&scene, &mut sink, &options, &mut Warnings::default())?;
    Ok(sink.bytes)
}
