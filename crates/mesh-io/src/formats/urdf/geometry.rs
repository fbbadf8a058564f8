//! The `<geometry>` and the `<origin>` of a visual or a collision.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DVec3};
use mesh_core::Trs;
use mesh_shapes::Geometry;

use super::values::{invalid, numbers_or, origin_of, required, scale_of, set_origin, short};
use crate::Result;
use crate::xml::Tag;

/// Files give placeholders and planes a size of 0, which engines refuse. They get this one, in metres.
const MIN_SIZE: f64 = 1e-6;

/// Sizes have 32 bits, and a scale rounds them by this share.
const SIZE_ROUNDING: f32 = 1e-6;

pub enum Form<'a> {
    Primitive(Geometry<'static>),
    /// With the `<mesh>`.
    Mesh(&'a Tag),
}

/// The element that says what shape `holder` has.
pub fn shape_of(holder: &Tag) -> Option<&Tag> {
    holder.child("geometry")?.children().next()
}

/// URDF's round shapes run along Z, and ours along Y.
fn own_axes(geometry: &Geometry) -> DAffine3 {
    match geometry {
        Geometry::Cylinder { .. } | Geometry::Capsule { .. } => DAffine3::from_rotation_x(FRAC_PI_2),
        _ => DAffine3::IDENTITY,
    }
}

fn sizes<const N: usize>(shape: &Tag, key: &str) -> Result<[f32; N]> {
    required(shape, key)?;
    let sizes = numbers_or(shape, key, [0.0; N])?;
    if sizes.iter().any(|&size| size < 0.0) {
        return Err(invalid(shape, format!("the {key} of <{}> is negative", shape.name)));
    }
    Ok(sizes.map(|size| size.max(MIN_SIZE) as f32))
}

/// The shape of `holder`, with its transform to the link; `None` if it has none that is known.
pub fn read(holder: &Tag) -> Result<Option<(Form<'_>, DAffine3)>> {
    let Some(shape) = shape_of(holder) else { return Ok(None) };
    let origin = origin_of(holder)?;
    let size = |key: &str| sizes(shape, key).map(|[size]| size);
    let geometry = match &shape.name[..] {
        "mesh" => return Ok(Some((Form::Mesh(shape), origin * DAffine3::from_scale(scale_of(shape)?)))),
        "box" => Geometry::Box { half_extents: sizes(shape, "size")?.map(|side| side / 2.0) },
        "sphere" => Geometry::Sphere { radius: size("radius")? },
        "cylinder" => Geometry::Cylinder { radius: size("radius")?, half_height: size("length")? / 2.0 },
        "capsule" => Geometry::Capsule { radius: size("radius")?, half_height: size("length")? / 2.0 },
        _ => return Ok(None),
    };
    let transform = origin * own_axes(&geometry);
    Ok(Some((Form::Primitive(geometry), transform)))
}

/// The attributes of a primitive; none for any other shape.
fn dimensions(geometry: &Geometry) -> Vec<(&'static str, Vec<f32>)> {
    match *geometry {
        Geometry::Box { half_extents } => vec![("size", half_extents.map(|half| 2.0 * half).to_vec())],
        Geometry::Sphere { radius } => vec![("radius", vec![radius])],
        Geometry::Cylinder { radius, half_height } | Geometry::Capsule { radius, half_height } => {
            vec![("radius", vec![radius]), ("length", vec![2.0 * half_height])]
        }
        _ => Vec::new(),
    }
}

/// The shape in `holder`, which is replaced by an empty one unless it is called `name`.
fn shape_named<'a>(holder: &'a mut Tag, name: &str) -> &'a mut Tag {
    let geometry = holder.child_mut("geometry");
    geometry.retain_children(|shape| shape.name == name);
    geometry.child_mut(name)
}

/// Makes `holder` a box, a sphere, a cylinder or a capsule with this `pose` in its link.
pub fn set_primitive(holder: &mut Tag, geometry: &Geometry, pose: &DAffine3) {
    let numbers = |geometry: &Geometry| Vec::from_iter(dimensions(geometry).into_iter().flat_map(|(_, sizes)| sizes));
    let is_same = |old: &Geometry| {
        let mut pairs = numbers(old).into_iter().zip(numbers(geometry));
        old.kind() == geometry.kind() && pairs.all(|(old, new)| (old - new).abs() <= SIZE_ROUNDING * new)
    };
    let is_kept = matches!(read(holder), Ok(Some((Form::Primitive(old), _))) if is_same(&old));
    set_origin(holder, &(*pose * own_axes(geometry).inverse()));
    if !is_kept {
        let shape = shape_named(holder, geometry.kind());
        for (key, sizes) in dimensions(geometry) {
            shape.set(key, Vec::from_iter(sizes.iter().map(f32::to_string)).join(" "));
        }
    }
}

/// Makes `holder` a mesh with this `transform` to its link. With no `file`, it stays the one that it names.
pub fn set_mesh(holder: &mut Tag, file: Option<&str>, transform: &Trs) {
    // A mirror can be along any axis, so the one that the element has is tried first.
    let signs = shape_of(holder).and_then(|mesh| scale_of(mesh).ok()).map_or(DVec3::ONE, DVec3::signum);
    let unmirrored = Trs::nearest_to(&(transform.matrix() * DAffine3::from_scale(signs)));
    let parts =
        if unmirrored.scale.x > 0.0 { Trs { scale: unmirrored.scale * signs, ..unmirrored } } else { *transform };
    set_origin(holder, &DAffine3::from_rotation_translation(parts.rotation, parts.translation));
    let mesh = shape_named(holder, "mesh");
    if let Some(file) = file {
        mesh.set("filename", file);
    }
    let scale = parts.scale.map(short);
    if scale_of(mesh).is_ok_and(|old| old.map(short) == scale) {
        return;
    }
    if scale == DVec3::ONE {
        mesh.unset("scale");
    } else {
        mesh.set("scale", scale.to_array().map(|factor| factor.to_string()).join(" "));
    }
}
