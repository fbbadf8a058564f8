//! Attaches the animations of other files, and names an animation after its file where its own name says nothing.

use std::path::Path;

use mesh_core::Scene;
use mesh_io::Format;
use mesh_ops::animation::attach_clips::{RestPose, attach_clips};

use crate::inputs::Loaded;
use crate::step::{Asset, Context};
use crate::{Error, ErrorKind, Result};

/// What exporters call an animation that the artist did not name, in lower case and without a number.
const DEFAULT_NAMES: [&str; 12] = [
    "",
    "action",
    "anim",
    "animation",
    "animstack",
    "armatureaction",
    "default take",
    "layer",
    "mixamo.com",
    "scene",
    "take",
    "unreal take",
];

/// Blender writes "OBJECT|ACTION", and adds a third part for the layer of an animation that it imported.
fn is_default_name(name: &str) -> bool {
    let action = name.split('|').nth(1).unwrap_or(name);
    let stem = action.trim_end_matches(|character: char| character.is_ascii_digit() || " ._".contains(character));
    // A bare number is somebody's choice.
    (action.is_empty() || !stem.is_empty()) && DEFAULT_NAMES.contains(&stem.to_ascii_lowercase().as_str())
}

/// Adds the animations of the file at `path` to `scene`.
pub fn attach(scene: &mut Scene, path: &Path, context: &mut Context) -> Result<()> {
    let Loaded { format, scene: mut source, .. } = context.read_companion(path)?;
    if source.clips.is_empty() {
        return Err(Error::new(ErrorKind::NoMatch, "it has no clips"));
    }
    let is_alone = source.clips.len() == 1;
    for clip in &mut source.clips {
        if clip.name.is_empty() || (is_alone && (format == Format::Anim || is_default_name(&clip.name))) {
            clip.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
    }
    let rest_pose = if format == Format::Anim { RestPose::Unreliable } else { RestPose::Stored };
    attach_clips(scene, &source, rest_pose, context.warnings)
}

/// The name of the only animation of an input, if it is an exporter's default. A format that can be written keeps its
/// names, so that an edit changes nothing else.
pub fn unnamed_clip(scene: &Scene, format: Format) -> Option<String> {
    match &scene.clips[..] {
        [only] if !format.is_writable() && is_default_name(&only.name) => Some(only.name.clone()),
        _ => None,
    }
}

/// Gives the animation that is called `old_name` the name of the asset, unless another has that.
pub fn name_after_file(asset: &mut Asset, old_name: &str) {
    for scene in [&mut asset.scene].into_iter().chain(asset.parts.iter_mut().map(|(_, scene)| scene)) {
        if scene.clips.iter().all(|clip| clip.name != asset.name)
            && let Some(clip) = scene.clips.iter_mut().find(|clip| clip.name == old_name)
        {
            clip.name.clone_from(&asset.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exporters_defaults_are_told_from_artists_names() {
        for name in ["mixamo.com", "Take 001", "Armature|mixamo.com|Layer0", "Rig|ArmatureAction.001", "animation_0"] {
            assert!(is_default_name(name), "{name}");
        }
        for name in ["Walk", "Armature|Death", "Take cover", "Scene|Intro", "12"] {
            assert!(!is_default_name(name), "{name}");
        }
    }
}
