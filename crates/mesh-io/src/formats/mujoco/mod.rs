//! A MuJoCo model (MJCF): rigid bodies with their joints, mass, colliders and visual meshes. It is written and not read.
//!
//! MuJoCo collides with the convex hull of each mesh and reads one mesh from a file, so each hull gets its own OBJ.
//! Names are global across included files, so each starts with the model's own, and nothing sets a default or an
//! option that would reach the including model. A robot is the exception: programs know its links and joints by their
//! own names, and its angles are in radians.

mod assets;
mod bodies;
mod joints;
mod pose;
mod read_colliders;

use std::path::{Path, PathBuf};

use mesh_core::{Axis, Capabilities, Scene, Space, Warnings};

use crate::formats::description::{Description, Text};
use crate::formats::resting_contacts::at_rest;
use crate::xml::{Tag, escaped};
use crate::{Contents, Physics, Result, Sink, WriteOptions};
use assets::Assets;

pub const MUJOCO: Description = Description {
    contents: Contents::Colliders,
    physics: Physics::Native,
    holds_joints: true,
    space: Space::meters(Axis::Z),
    text: Text::Always,
    read_colliders: Some(read_colliders::read),
    capabilities: Some(|_, _| CAPABILITIES),
    write: Ok(write),
    earlier_files: Some(|main, _| Ok(earlier_mesh_files(main))),
    ..Description::new("xml", &["xml", "mjcf"])
};

const CAPABILITIES: Capabilities = Capabilities {
    hierarchy: true,
    normals: true,
    uv_sets: 1,
    materials: true,
    ..Capabilities::triangles_only("MJCF", "mjcf")
};

fn write(scene: &Scene, sink: &mut dyn Sink, options: &WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let scene = &*at_rest(scene)?;
    let stem = sink.location().map_or("model", |(_, stem)| stem).to_owned();
    let mut assets = Assets::new(scene, &stem, sink, options, warnings);
    let links = scene.links();
    let sections = bodies::sections(scene, &links, &mut assets)?;
    let compiler = joints::has_angles(&links).then(|| Tag::new("compiler").with("angle", "radian"));
    let model = Tag::new("mujoco").with("model", &stem).with_children(compiler);
    let model = model.with_children([assets.finish()]).with_children(sections);
    Ok(sink.main()?.write_all(format!("{model}\n").as_bytes())?)
}

/// The OBJ files that the model at `main` names, if it is one that [`write`] made.
fn earlier_mesh_files(main: &Path) -> Vec<PathBuf> {
    let stem = main.file_stem().unwrap_or_default().to_string_lossy();
    let xml = if main.is_file() { std::fs::read_to_string(main).unwrap_or_default() } else { String::new() };
    let escaped_stem = escaped(&stem);
    if !xml.starts_with(&format!("<mujoco model=\"{escaped_stem}\">\n")) {
        return Vec::new();
    }
    let mesh_file = |line: &str| {
        let (name, file) = line.trim_start().strip_prefix("<mesh name=\"")?.split_once("\" file=\"")?;
        let (number, _) = file.strip_prefix(&escaped_stem)?.strip_prefix('.')?.split_once(".obj\"")?;
        let number: usize = number.parse().ok()?;
        name.ends_with(&format!("_{number}")).then(|| main.with_file_name(format!("{stem}.{number}.obj")))
    };
    xml.lines().filter_map(mesh_file).filter(|file| file.is_file()).collect()
}
