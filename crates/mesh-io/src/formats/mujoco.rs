//! A MuJoCo model (MJCF) of one body with a geom for each collision shape. It is written and not read.
//!
//! MuJoCo collides with the convex hull of each mesh and reads one mesh from a file, so each hull gets its own OBJ.

use std::path::{Path, PathBuf};

use glam::DQuat;
use mesh_core::{Axis, Remedy, Setting, Space};
use mesh_shapes::{Geometry, Hull, Shape};

use crate::formats::description::{Description, Text};
use crate::{Contents, Error, Result, Sink};

pub const MUJOCO: Description = Description {
    contents: Contents::Colliders,
    space: Space::meters(Axis::Z),
    text: Text::Always,
    write: Ok(|scene, sink, _, _| write(&scene.collision_shapes()?, sink)),
    earlier_files: Some(|main, _| Ok(earlier_hull_files(main))),
    ..Description::new("xml", &["xml"])
};

fn write(shapes: &[Shape], sink: &mut dyn Sink) -> Result<()> {
    let stem = escaped(sink.location().map_or("model", |(_, stem)| stem));
    let mut assets = String::new();
    let mut geoms = String::new();
    for (number, shape) in shapes.iter().enumerate() {
        let name = format!("{}_{number}", escaped(&shape.name));
        let mut rotation = DQuat::from_array(shape.rotation);
        let attributes = match &shape.geometry {
            Geometry::Convex(hull) => {
                sink.part(&format!("{number}.obj"))?.write_all(hull_as_obj(hull).as_bytes())?;
                assets += &format!("    <mesh name=\"{name}\" file=\"{stem}.{number}.obj\"/>\n");
                format!(r#"type="mesh" mesh="{name}""#)
            }
            Geometry::Box { half_extents } => format!(r#"type="box" size="{}""#, spaced(half_extents)),
            Geometry::Sphere { radius } | Geometry::Capsule { radius, half_height: 0.0 } => {
                format!(r#"type="sphere" size="{radius}""#)
            }
            Geometry::Capsule { radius, half_height } | Geometry::Cylinder { radius, half_height } => {
                // MuJoCo's run along Z, and ours along Y.
                rotation *= DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2);
                format!(r#"type="{}" size="{radius} {half_height}""#, shape.geometry.kind())
            }
            Geometry::TriangleMesh(_) | Geometry::Cloth(_) => {
                let kind = shape.geometry.kind();
                let message = format!("'{}' is a {kind}, and MuJoCo collides only with convex shapes", shape.name);
                return Err(Error::cannot_hold(message).with_remedy(Remedy::Set(Setting::Shape, "convex".to_owned())));
            }
        };
        let position = spaced(shape.translation);
        let quaternion = spaced([rotation.w, rotation.x, rotation.y, rotation.z]);
        let mass = shape.mass.map_or(0.0, |properties| properties.mass);
        geoms += &format!(
            "      <geom name=\"{name}\" {attributes} pos=\"{position}\" quat=\"{quaternion}\" mass=\"{mass}\"/>\n"
        );
    }
    // MuJoCo keeps the name "world" for itself.
    let body_name = if stem == "world" { "world_body" } else { &stem };
    let world = format!("  <worldbody>\n    <body name=\"{body_name}\">\n{geoms}    </body>\n  </worldbody>\n");
    let xml = format!("<mujoco model=\"{stem}\">\n  <asset>\n{assets}  </asset>\n{world}</mujoco>\n");
    Ok(sink.main()?.write_all(xml.as_bytes())?)
}

/// Numbers are printed without exponents, like those in the XML, which the OBJ format's writer
/// would not do.
fn hull_as_obj(hull: &Hull) -> String {
    let mut text = Vec::new();
    for vertex in hull.vertices.iter() {
        text.push(format!("v {}\n", spaced(vertex)));
    }
    for triangle in hull.triangles() {
        text.push(format!("f {}\n", spaced(triangle.map(|index| index + 1))));
    }
    text.concat()
}

/// The OBJ files that the model at `main` names, if it is one that [`write`] made.
fn earlier_hull_files(main: &Path) -> Vec<PathBuf> {
    let stem = main.file_stem().unwrap_or_default().to_string_lossy();
    let xml = if main.is_file() { std::fs::read_to_string(main).unwrap_or_default() } else { String::new() };
    let escaped_stem = escaped(&stem);
    if !xml.starts_with(&format!("<mujoco model=\"{escaped_stem}\">\n")) {
        return Vec::new();
    }
    let hull_file = |line: &str| {
        let (name, file) = line.trim_start().strip_prefix("<mesh name=\"")?.split_once("\" file=\"")?;
        let number = file.strip_prefix(&escaped_stem)?.strip_prefix('.')?.strip_suffix(".obj\"/>")?;
        let number: usize = number.parse().ok()?;
        name.ends_with(&format!("_{number}")).then(|| main.with_file_name(format!("{stem}.{number}.obj")))
    };
    xml.lines().filter_map(hull_file).filter(|file| file.is_file()).collect()
}

/// `text` as the value of an XML attribute.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '<' | '>' | '"' => format!("&#{};", character as u32),
        _ if character.is_control() => "_".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn spaced<T: ToString>(numbers: impl IntoIterator<Item = T>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}
