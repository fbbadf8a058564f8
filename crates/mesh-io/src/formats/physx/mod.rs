//! PhysX's cooked streams, as `createTriangleMesh` and `createConvexMesh` read them. `layout.md` here has the layout.
//!
//! PhysX checks next to nothing when it loads one, so [`read_stream`] checks the structure here.

mod manifest;
mod mass_block;
mod read;
mod read_convex;
mod read_trimesh;
mod write_convex;
mod write_trimesh;

use glam::{DQuat, DVec3, Vec3};
use mesh_core::{Remedy, Scene, Setting};
use mesh_geom::mass::DEFAULT_DENSITY;
use mesh_shapes::{Geometry, Hull, MassProperties, Shape};

use crate::binary::Append;
use crate::formats::description::Description;
use crate::formats::detect::Confidence;
use crate::{Assets, Contents, Error, PhysxVersion, Result, Sink, Source};
use mass_block::{substitute_center, write_mass};
pub use read::read_stream;

// The flags of a triangle mesh stream.
const HAS_MATERIALS: u32 = 0x1;
const HAS_REMAP: u32 = 0x2;
const INDICES_8: u32 = 0x4;
const INDICES_16: u32 = 0x8;
const HAS_ADJACENCY: u32 = 0x10;
const HAS_MASS: u32 = 0x200;

/// The flags of a triangle's three edges start at this bit.
const EDGE_SHIFT: u32 = 3;

/// A mesh of up to this many triangles has no tree.
const MAX_TRIANGLES_WITHOUT_TREE: usize = 15;

pub(crate) const PHYSX: Description = Description {
    contents: Contents::Colliders,
    recognize: |head| Confidence::Certain.when(head.bytes.starts_with(b"NXS\x01")),
    read: Some(|source, assets, _, _| read(source, assets)),
    write: Ok(|scene, sink, options, _| write(&scene.collision_shapes()?, options.physx_version, sink)),
    may_omit_main_file: true,
    earlier_files: Some(manifest::earlier_files),
    ..Description::new("physx", &["physx"])
};

fn read(source: &Source, assets: &Assets) -> Result<Scene> {
    let mut shape = read_stream(&source.all()?)?;
    manifest::place(&mut shape, assets);
    Ok(Scene::from_shapes(&[shape]))
}

/// One shape goes to the main file, and several to a numbered file each. Poses, material names and
/// masses go to a manifest.
fn write(shapes: &[Shape], release: PhysxVersion, sink: &mut dyn Sink) -> Result<()> {
    let stem = sink.location().map(|(_, stem)| stem.to_owned());
    let stored: Vec<Shape> = shapes.iter().map(centered).collect();
    for (number, shape) in stored.iter().enumerate() {
        let bytes = write_stream(shape, release)?;
        let file = if stored.len() == 1 { sink.main() } else { sink.part(&format!("{number}.physx")) };
        file?.write_all(&bytes)?;
    }
    // Standard output cannot take a manifest, so material names and masses alone do not require one there.
    let says_more = |shape: &Shape| shape.materials.len() > 1 || !stream_has_mass(shape);
    let needs_manifest = |shape: &Shape| shape.is_moved() || (stem.is_some() && says_more(shape));
    if stored.len() > 1 || stored.iter().any(needs_manifest) {
        let text = manifest::to_text(shapes, &stored, stem.as_deref().unwrap_or_default());
        sink.part("json")?.write_all(text.as_bytes())?;
    }
    Ok(())
}

/// The stream of one shape, in its own coordinates. A box is written as a hull.
pub fn write_stream(shape: &Shape, release: PhysxVersion) -> Result<Vec<u8>> {
    let stream = match (&shape.geometry, &shape.mass) {
        (Geometry::TriangleMesh(mesh), mass) => write_trimesh::stream(mesh, mass.as_ref()),
        (Geometry::Convex(hull), Some(mass)) => hull_stream(hull, mass, release),
        (Geometry::Box { half_extents }, Some(mass)) => hull_stream(&Hull::of_box(*half_extents), mass, release),
        (other, _) => {
            let message = format!("is a {}, and PhysX has streams for triangle meshes and hulls only", other.kind());
            Err(Error::cannot_hold(message).with_remedy(Remedy::Set(Setting::OutputFormat, "cooked".to_owned())))
        }
    };
    stream.map_err(|error| Error { message: format!("'{}' {}", shape.name, error.message), ..error })
}

fn hull_stream(hull: &Hull, mass: &MassProperties, release: PhysxVersion) -> Result<Vec<u8>> {
    let center = substitute_center(hull, mass.center.into()).map_or(mass.center, DVec3::into);
    write_convex::stream(hull, &MassProperties { center, ..*mass }, release)
}

/// Whether the stream of `shape` alone gives its mass and its centre, at the default density.
fn stream_has_mass(shape: &Shape) -> bool {
    const ROUNDING: f64 = 1e-9;
    let Some(mass) = &shape.mass else { return true };
    let substitute = match shape.geometry {
        Geometry::Convex(ref hull) => substitute_center(hull, mass.center.into()),
        Geometry::Box { half_extents } => substitute_center(&Hull::of_box(half_extents), mass.center.into()),
        _ => None,
    };
    substitute.is_none() && (mass.mass / mass.volume / DEFAULT_DENSITY - 1.0).abs() < ROUNDING
}

/// Whether the stream of `shape` gives its inertia to within about 1%. It is stored about the origin in `f32`, so
/// that of a small hull far from there is lost in rounding.
fn keeps_inertia(shape: &Shape) -> bool {
    const MAX_RELATIVE_ERROR: f64 = 0.01;
    let (Geometry::Convex(_), Some(mass)) = (&shape.geometry, &shape.mass) else { return true };
    let rounding_error = mass.mass * DVec3::from(mass.center).length_squared() * f64::from(f32::EPSILON);
    rounding_error < MAX_RELATIVE_ERROR * mass.principal_moments[2]
}

/// `shape` about its own centre of mass if it is a hull whose stream would otherwise lose its inertia. Its
/// translation takes up the difference.
pub fn centered<'a>(shape: &Shape<'a>) -> Shape<'a> {
    let mut shape = shape.clone();
    if keeps_inertia(&shape) {
        return shape;
    }
    let (Geometry::Convex(hull), Some(mass)) = (&mut shape.geometry, &mut shape.mass) else { return shape };
    // The vertices are near this 32-bit point, so subtracting it rounds none of them.
    let center = DVec3::from(mass.center).as_vec3();
    for vertex in hull.vertices.to_mut() {
        *vertex = (Vec3::from(*vertex) - center).into();
    }
    for polygon in hull.polygons.to_mut() {
        let heights = hull.vertices.iter().map(|&vertex| Vec3::from(polygon.normal).dot(vertex.into()));
        polygon.offset = -heights.fold(f32::MIN, f32::max);
    }
    mass.center = (DVec3::from(mass.center) - center.as_dvec3()).into();
    shape.translation = (DVec3::from(shape.translation) + DQuat::from_array(shape.rotation) * center.as_dvec3()).into();
    shape
}

/// Appends a chunk header. The 1 between the family and the tag means little-endian.
fn write_header(out: &mut Vec<u8>, family: &[u8; 3], tag: &[u8; 4], version: u32) {
    out.array(&[&family[..], &[1], tag].concat());
    out.value(version);
}
