//! MuJoCo collides with the hull of each mesh, and reads one mesh from a file, so each hull gets its own.

use glam::DQuat;
use mesh_shapes::{Geometry, Shape};

use crate::{Error, Result};

/// One body, and the OBJ files that it names.
pub struct MujocoModel {
    /// The MJCF document.
    pub xml: String,
    /// Each as the end of its name, after the stem and a dot, and its text.
    pub pieces: Vec<(String, String)>,
}

fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '<' | '>' | '"' => format!("&#{};", character as u32),
        _ if character.is_control() => "_".to_owned(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn words<T: ToString>(numbers: impl IntoIterator<Item = T>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}

/// The ends of the names of the OBJ files in `xml`, if [`to_mujoco`] made it for `stem`.
pub fn mujoco_pieces(xml: &str, stem: &str) -> impl Iterator<Item = String> {
    let stem = escaped(stem);
    let is_own = xml.starts_with(&format!("<mujoco model=\"{stem}\">\n"));
    let piece = move |line: &str| {
        let (name, file) = line.trim_start().strip_prefix("<mesh name=\"")?.split_once("\" file=\"")?;
        let number: usize = file.strip_prefix(&stem)?.strip_prefix('.')?.strip_suffix(".obj\"/>")?.parse().ok()?;
        name.ends_with(&format!("_{number}")).then(|| format!("{number}.obj"))
    };
    if is_own { xml } else { "" }.lines().filter_map(piece)
}

/// The model of `shapes`, for a file called `stem`.xml.
pub fn to_mujoco(shapes: &[Shape], stem: &str) -> Result<MujocoModel> {
    let (mut assets, mut geoms, mut pieces) = (String::new(), String::new(), Vec::new());
    let stem = escaped(stem);
    for (number, shape) in shapes.iter().enumerate() {
        let (name, mut rotation) = (format!("{}_{number}", escaped(&shape.name)), DQuat::from_array(shape.rotation));
        let form = match &shape.geometry {
            Geometry::Convex(hull) => {
                let vertices = hull.vertices.iter().map(|vertex| format!("v {}\n", words(vertex)));
                let faces = hull.triangles().map(|triangle| format!("f {}\n", words(triangle.map(|index| index + 1))));
                pieces.push((format!("{number}.obj"), vertices.chain(faces).collect()));
                assets += &format!("    <mesh name=\"{name}\" file=\"{stem}.{number}.obj\"/>\n");
                format!(r#"type="mesh" mesh="{name}""#)
            }
            Geometry::Box { half_extents } => format!(r#"type="box" size="{}""#, words(half_extents)),
            Geometry::Sphere { radius } | Geometry::Capsule { radius, half_height: 0.0 } => {
                format!(r#"type="sphere" size="{radius}""#)
            }
            Geometry::Capsule { radius, half_height } => {
                // MuJoCo's run along Z.
                rotation *= DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2);
                format!(r#"type="capsule" size="{radius} {half_height}""#)
            }
            other => {
                let message = format!(
                    "'{}' is a {}, and MuJoCo collides only with convex shapes; use --shape convex",
                    shape.name,
                    other.kind()
                );
                return Err(Error::CannotHold(message));
            }
        };
        let (position, quaternion) =
            (words(shape.translation), words([rotation.w, rotation.x, rotation.y, rotation.z]));
        let mass = shape.mass.map_or(0.0, |mass| mass.mass);
        geoms +=
            &format!("      <geom name=\"{name}\" {form} pos=\"{position}\" quat=\"{quaternion}\" mass=\"{mass}\"/>\n");
    }
    // MuJoCo keeps this name for itself.
    let body = if stem == "world" { "world_body" } else { &stem };
    let body = format!("  <worldbody>\n    <body name=\"{body}\">\n{geoms}    </body>\n  </worldbody>\n");
    Ok(MujocoModel {
        xml: format!("<mujoco model=\"{stem}\">\n  <asset>\n{assets}  </asset>\n{body}</mujoco>\n"),
        pieces,
    })
}
