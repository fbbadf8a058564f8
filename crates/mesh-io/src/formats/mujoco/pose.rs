//! The attributes that place an element, and that size a primitive.

use glam::{DAffine3, DQuat};
use mesh_shapes::Geometry;

use crate::xml::Tag;

/// The rounding that the product of a transform and its inverse leaves.
const ROUNDING: f64 = 1e-14;

/// `tag` with `pos` and `quat` for a transform without scale, unless they are the defaults.
pub fn posed(mut tag: Tag, pose: &DAffine3) -> Tag {
    let position = pose.translation.map(without_rounding);
    if position.length() > 0.0 {
        tag = tag.with_numbers("pos", position.to_array());
    }
    turned(tag, DQuat::from_affine3(pose).normalize())
}

pub fn turned(tag: Tag, rotation: DQuat) -> Tag {
    if rotation.xyz().length() < ROUNDING {
        return tag;
    }
    tag.with_numbers("quat", [rotation.w, rotation.x, rotation.y, rotation.z].map(without_rounding))
}

/// `geom` as a box, a sphere, a capsule or a cylinder. The last two run along Z in MuJoCo, so their `pose` turns.
pub fn as_primitive(geom: Tag, geometry: &Geometry, pose: &mut DAffine3) -> Tag {
    match *geometry {
        Geometry::Box { half_extents } => geom.with("type", "box").with_numbers("size", half_extents),
        Geometry::Sphere { radius } | Geometry::Capsule { radius, half_height: 0.0 } => {
            geom.with("type", "sphere").with("size", radius)
        }
        Geometry::Capsule { radius, half_height } | Geometry::Cylinder { radius, half_height } => {
            *pose *= DAffine3::from_quat(DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2));
            geom.with("type", geometry.kind()).with_numbers("size", [radius, half_height])
        }
        Geometry::TriangleMesh(_) | Geometry::Convex(_) | Geometry::Cloth(_) => geom,
    }
}

/// `number` to 14 decimals, so that 0.425 does not come out as 0.42499999999999993.
pub fn without_rounding(number: f64) -> f64 {
    format!("{number:.14}").parse().unwrap_or(number) + 0.0
}
