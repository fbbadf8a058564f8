//! Collision shapes as lines of text.

use mesh_core::{BodyInfo, CompoundInfo, MassInfo, ShapeInfo, ShapeSize, counted};

pub fn shape_line(shape: &ShapeInfo) -> String {
    let vertices = counted(shape.vertices, "vertex");
    let size = match shape.size {
        ShapeSize::Mesh { .. } => format!("{}, {vertices}", counted(shape.triangles, "triangle")),
        ShapeSize::Hull { polygons } => format!("{vertices}, {}", counted(polygons, "polygon")),
        ShapeSize::Box { half_extents: [x, y, z] } => format!("half extents {x},{y},{z}"),
        ShapeSize::Sphere { radius } => format!("radius {radius}"),
        ShapeSize::Capsule { radius, half_height } | ShapeSize::Cylinder { radius, half_height } => {
            format!("radius {radius}, half height {half_height}")
        }
        ShapeSize::Cloth { constraints, groups, pins } => format!(
            "{}, {pins} pinned, {} in {}",
            counted(shape.vertices, "particle"),
            counted(constraints, "constraint"),
            counted(groups, "group")
        ),
    };
    format!("{} '{}': {size}; {}", shape.shape, shape.name, mass_text(&shape.mass))
}

/// `members` says what it consists of, such as "3 hulls".
pub fn compound_line(compound: &CompoundInfo, members: &str) -> String {
    format!("compound '{}': {members}; {}", compound.name, mass_text(&compound.mass))
}

pub fn body_line(body: &BodyInfo) -> String {
    let mass = if body.mass.mass.is_some() { mass_text(&body.mass) } else { "no mass".to_owned() };
    format!("{} body '{}': {mass}", body.motion, body.name)
}

fn mass_text(info: &MassInfo) -> String {
    match (info.volume, info.mass) {
        (Some(volume), Some(mass)) => format!("volume {}, mass {}", volume as f32, mass as f32),
        (_, Some(mass)) => format!("mass {}", mass as f32),
        _ => "it encloses no volume, so it has no mass".to_owned(),
    }
}
