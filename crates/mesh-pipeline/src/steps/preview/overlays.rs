//! Finds and reads the collision shapes that are drawn over an input.

use std::path::{Path, PathBuf};

use mesh_core::{ErrorContext, Scene};
use mesh_io::{Contents, Format, Physics};
use mesh_ops::proxy_names;

use crate::files::{self, PathText};
use crate::inputs::{self, Input, Wanted};
use crate::{Context, Error, ErrorKind, Result};

/// A scene for each file that `overlays` stand for.
pub fn read(overlays: &[PathBuf], input: &Input, context: &mut Context) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    for overlay in overlays {
        let paths = if overlay.is_dir() { cooked_for(input, overlay)? } else { named_by(overlay)? };
        for path in paths {
            let mut scene = context.read_overlay(&path).with_context(|| format!("overlay '{}'", path.shown()))?;
            leave_only_proxies(&mut scene);
            scenes.push(scene);
        }
    }
    Ok(scenes)
}

/// Takes the render meshes off the nodes of a scene that has collision proxies beside them.
fn leave_only_proxies(scene: &mut Scene) {
    let is_proxy = |name: &str| proxy_names::parse(name).is_some() || name.ends_with(mesh_cook::PLAIN_PROXY_SUFFIX);
    if scene.nodes.iter().any(|node| node.mesh.is_some() && is_proxy(&node.name)) {
        for node in scene.nodes.iter_mut().filter(|node| !is_proxy(&node.name)) {
            node.mesh = None;
            node.skin = None;
        }
    }
}

/// The files that a name or a glob stands for.
fn named_by(overlay: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for found in inputs::expand(&[overlay.to_owned()], None, Wanted::All) {
        if let Some(error) = found.error {
            return Err(error.context(format!("overlay '{}'", overlay.shown())));
        }
        paths.push(found.path);
    }
    Ok(paths)
}

/// The files that cooking `input` into the output folder `folder` has left there.
fn cooked_for(input: &Input, folder: &Path) -> Result<Vec<PathBuf>> {
    let with_extension = |extension: &str| folder.join(&input.relative).with_extension(extension);
    let mut formats = Format::ALL.to_vec();
    formats.retain(|format| format.is_writable() && matches!(format.contents(), Contents::Scene | Contents::Colliders));
    // The folder may also hold a plain conversion, so the formats that are surest to hold collision come first.
    formats.sort_by_key(|format| match format.physics() {
        _ if format.contents() == Contents::Colliders => 0,
        Physics::Native => 1,
        Physics::Extension => 2,
        Physics::None => 3,
    });
    for format in formats {
        let path = with_extension(format.name());
        if path.is_file() && files::key(&path) != files::key(&input.path) {
            return Ok(vec![path]);
        }
        let numbered = (0..).map(|number| with_extension(&format!("{number}.{}", format.name())));
        let parts: Vec<PathBuf> = numbered.take_while(|path| format.may_omit_main_file() && path.is_file()).collect();
        if !parts.is_empty() {
            return Ok(parts);
        }
    }
    Err(Error::new(ErrorKind::NoMatch, format!("there is no '{}' that `cook` wrote", with_extension("*").shown())))
}
