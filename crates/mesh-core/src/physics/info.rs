//! Collision shapes as reports and manifests describe them.

use std::ops::Range;

use glam::DQuat;
use mesh_geom::mass::combined_mass;
use mesh_shapes::{Geometry, MassProperties, Shape};
use serde::Serialize;

use super::{JointKind, PlacedBody};

/// The facts of one collision shape.
#[derive(Clone, Debug, Serialize)]
pub struct ShapeInfo {
    /// The shape's name; empty if it has none.
    pub name: String,
    /// Its kind, such as "convex".
    pub shape: &'static str,
    /// Where its origin lies in the world.
    pub translation: [f64; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f64; 4],
    /// The names of its materials.
    pub materials: Vec<String>,
    /// The number of its triangles; 0 for a box, a sphere, a capsule and a cylinder.
    pub triangles: usize,
    /// The number of its vertices, or of the particles of cloth.
    pub vertices: usize,
    /// What only its kind has.
    #[serde(flatten)]
    pub size: ShapeSize,
    /// Its mass properties.
    #[serde(flatten)]
    pub mass: MassInfo,
}

/// The dimensions or counts that are particular to one kind of shape.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the fields are named as in `mesh_shapes::Geometry`")]
pub enum ShapeSize {
    Mesh { index_bits: usize },
    Hull { polygons: usize },
    Box { half_extents: [f32; 3] },
    Sphere { radius: f32 },
    Capsule { radius: f32, half_height: f32 },
    Cylinder { radius: f32, half_height: f32 },
    Cloth { constraints: usize, groups: usize, pins: usize },
}

/// [`MassProperties`] in the shape's own coordinates. Cloth has only a mass, and an open sheet has nothing.
#[derive(Clone, Copy, Debug, Serialize)]
#[expect(missing_docs, reason = "the fields are those of `MassProperties`")]
pub struct MassInfo {
    pub volume: Option<f64>,
    pub mass: Option<f64>,
    pub center_of_mass: Option<[f64; 3]>,
    pub inertia: Option<[[f64; 3]; 3]>,
    pub principal_moments: Option<[f64; 3]>,
    pub principal_axes: Option<[[f64; 3]; 3]>,
}

impl MassInfo {
    fn of(solid: Option<MassProperties>) -> Self {
        Self {
            volume: solid.map(|solid| solid.volume).filter(|&volume| volume > 0.0),
            mass: solid.map(|solid| solid.mass),
            center_of_mass: solid.map(|solid| solid.center),
            inertia: solid.map(|solid| solid.inertia),
            principal_moments: solid.map(|solid| solid.principal_moments),
            principal_axes: solid.map(|solid| solid.principal_axes),
        }
    }
}

impl ShapeInfo {
    /// Describes `shape`.
    pub fn of(shape: &Shape) -> Self {
        let mut mass = MassInfo::of(shape.mass);
        let (triangles, vertices, size) = match shape.geometry {
            Geometry::TriangleMesh(ref mesh) => {
                let index_bits = 8 * mesh.triangles.index_size();
                (mesh.triangles.count(), mesh.vertices.len(), ShapeSize::Mesh { index_bits })
            }
            Geometry::Convex(ref hull) => {
                (hull.triangles().count(), hull.vertices.len(), ShapeSize::Hull { polygons: hull.polygons.len() })
            }
            Geometry::Box { half_extents } => (0, 0, ShapeSize::Box { half_extents }),
            Geometry::Sphere { radius } => (0, 0, ShapeSize::Sphere { radius }),
            Geometry::Capsule { radius, half_height } => (0, 0, ShapeSize::Capsule { radius, half_height }),
            Geometry::Cylinder { radius, half_height } => (0, 0, ShapeSize::Cylinder { radius, half_height }),
            Geometry::Cloth(ref cloth) => {
                mass.mass = Some(cloth.masses.iter().map(|&mass| f64::from(mass)).sum());
                let size = ShapeSize::Cloth {
                    constraints: cloth.constraints.len(),
                    groups: cloth.groups.len(),
                    pins: cloth.pins.len(),
                };
                (cloth.triangles.len(), cloth.particles.len(), size)
            }
        };
        Self {
            name: shape.name.to_string(),
            shape: shape.geometry.kind(),
            translation: shape.translation,
            rotation: shape.rotation,
            materials: shape.materials.iter().map(ToString::to_string).collect(),
            triangles,
            vertices,
            size,
            mass,
        }
    }
}

/// The facts of several hulls that move as one.
#[derive(Clone, Debug, Serialize)]
pub struct CompoundInfo {
    /// The name that its hulls share.
    pub name: String,
    /// Where its origin lies in the world.
    pub translation: [f64; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f64; 4],
    /// The indices of its hulls in the list of shapes.
    pub shapes: Vec<usize>,
    /// The mass properties of all its hulls together.
    #[serde(flatten)]
    pub mass: MassInfo,
}

impl CompoundInfo {
    /// Describes the compound of the `members` of `shapes`.
    pub fn of(shapes: &[Shape], members: Range<usize>) -> Self {
        let solids: Vec<MassProperties> = shapes[members.clone()].iter().filter_map(|shape| shape.mass).collect();
        let first = &shapes[members.start];
        Self {
            name: first.name.to_string(),
            translation: first.translation,
            rotation: first.rotation,
            shapes: members.collect(),
            mass: MassInfo::of(combined_mass(&solids)),
        }
    }

    /// Describes each compound of more than one hull in `shapes`.
    pub fn all(shapes: &[Shape]) -> Vec<Self> {
        let mut compounds = Vec::new();
        let mut start = 0;
        for members in shapes.chunk_by(are_one_compound) {
            if members.len() > 1 {
                compounds.push(Self::of(shapes, start..start + members.len()));
            }
            start += members.len();
        }
        compounds
    }
}

/// The facts of one rigid body.
#[derive(Clone, Debug, Serialize)]
pub struct BodyInfo {
    /// The name of its node.
    pub name: String,
    /// What moves it, such as "dynamic".
    pub motion: &'static str,
    /// Where its origin lies in the world.
    pub translation: [f64; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f64; 4],
    /// Its mass properties, in its own coordinates.
    #[serde(flatten)]
    pub mass: MassInfo,
}

impl BodyInfo {
    /// Describes `body`, whose node is called `name`.
    pub fn of(name: &str, body: &PlacedBody) -> Self {
        Self {
            name: name.to_owned(),
            motion: body.motion.name(),
            translation: body.pose.translation.into(),
            rotation: DQuat::from_affine3(&body.pose).into(),
            mass: MassInfo::of(body.mass),
        }
    }
}

/// The facts of one joint. Angles are in radians.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "the fields are those of `Joint`, with names for its nodes and for the joint it mimics"
)]
pub struct JointInfo {
    pub name: String,
    pub kind: JointKind,
    pub parent: String,
    pub child: String,
    pub axis: [f64; 3],
    pub value: f64,
    pub limits: Option<[f64; 2]>,
    pub max_effort: Option<f64>,
    pub max_velocity: Option<f64>,
    pub damping: f64,
    pub friction: f64,
    pub mimics: Option<String>,
    pub multiplier: Option<f64>,
    pub offset: Option<f64>,
}

/// A flat list of shapes has no nodes. There a compound is a run of hulls with one name and one place.
pub fn are_one_compound(a: &Shape, b: &Shape) -> bool {
    let are_hulls = matches!((&a.geometry, &b.geometry), (Geometry::Convex(_), Geometry::Convex(_)));
    are_hulls && a.name == b.name && a.translation == b.translation && a.rotation == b.rotation
}
