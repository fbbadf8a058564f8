//! Finds and reads the collision shapes that are drawn over an input.

use std::path::{Path, PathBuf};

use mesh_core::{ErrorContext, Scene};

use crate::files::{self, PathText};
use crate::inputs::{self, Input, Wanted};
use crate::{Context, Error, ErrorKind, Result};

/// The extensions under which a folder is searched for an input's collision, in order.
const EXTENSIONS: [&str; 5] = ["cooked", "physx", "glb", "gltf", "obj"];

/// A scene for each file that `overlays` stand for.
pub fn read(overlays: &[PathBuf], input: &Input, context: &mut Context) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    for overlay in overlays {
        let paths = if overlay.is_dir() { cooked_for(input, overlay)? } else { named_by(overlay)? };
        for path in paths {
            let loaded = context.read_companion(&path);
            scenes.push(loaded.with_context(|| format!("overlay '{}'", path.shown()))?.scene);
        }
    }
    Ok(scenes)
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
    let is_overlay = |path: &PathBuf| path.is_file() && files::key(path) != files::key(&input.path);
    if let Some(path) = EXTENSIONS.into_iter().map(with_extension).find(is_overlay) {
        return Ok(vec![path]);
    }
    let numbered = (0..).map(|number| with_extension(&format!("{number}.physx")));
    let streams: Vec<PathBuf> = numbered.take_while(|path| path.is_file()).collect();
    if streams.is_empty() {
        return Err(Error::new(ErrorKind::NoMatch, format!("there is no '{}'", with_extension("cooked").shown())));
    }
    Ok(streams)
}
