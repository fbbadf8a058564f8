//! Gives a scene the clips of another, so that its bones make the same motion in the world.
//!
//! Bones are matched by name. The two files must be in one space, but their rigs may sit under different nodes, and
//! may differ in the scale and the axes of their bones; see `fit`.

mod fit;
mod keys;
mod pairing;
mod reframe;

use mesh_core::{Carried, Clip, Code, ErrorKind, LocalTransform, Scene, UniqueNames, Warnings, counted};

use crate::{Error, Result};
use pairing::Rigs;
pub(crate) use reframe::reframe_bones;

/// What the stored transforms of a clip file's nodes are worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RestPose {
    /// They are the pose of whatever a clip does not animate.
    Stored,
    /// The format has none, so they are the first frame or the identity.
    Unreliable,
}

/// Adds the clips of `source`, under names that `scene` does not use yet. Bones that `scene` lacks are warned of.
/// A clip that moves only such bones is an error, and so is a rig of another build.
pub fn attach_clips(scene: &mut Scene, source: &Scene, rest_pose: RestPose, warnings: &mut Warnings) -> Result<()> {
    let rigs = Rigs::new(scene, source);
    let fits = fit::fit(&rigs, rest_pose)?;
    let mut names = UniqueNames::default();
    for clip in &scene.clips {
        names.claim(&clip.name);
    }

    let mut clips = Vec::new();
    for clip in &source.clips {
        let channels = keys::convert(clip, &rigs, &fits, rest_pose);
        if channels.is_empty() && !clip.channels.is_empty() {
            return Err(Error::new(ErrorKind::NoMatch, format!("clip '{}' moves no bone that is here", clip.name)));
        }
        warn_of_unused_channels(clip, &rigs, warnings);
        clips.push(Clip { name: names.claim(&clip.name), channels, carried: Carried::default() });
    }
    // A channel replaces one part of a transform, so the transform must be in parts.
    for node in clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.node) {
        scene.nodes[node].transform = LocalTransform::Trs(scene.nodes[node].transform.trs());
    }
    scene.clips.extend(clips);
    Ok(())
}

fn warn_of_unused_channels(clip: &Clip, rigs: &Rigs, warnings: &mut Warnings) {
    let place = format!("clip '{}'", clip.name);
    let mut missing = Vec::new();
    let mut seen = foldhash::HashSet::default();
    for channel in &clip.channels {
        match channel.moved_node() {
            None => warnings.add_at(Code::LostAnimation, &place, "only channels that move bones are attached"),
            Some(node) if !rigs.leads_to_pair[node] && seen.insert(node) => {
                missing.push(&rigs.source.nodes[node].name[..])
            }
            Some(_) => {}
        }
    }
    if !missing.is_empty() {
        let message =
            format!("it moves {} that the mesh lacks: {}", counted(missing.len(), "bone"), missing.join(", "));
        warnings.add_at(Code::MissingBone, &place, message);
    }
}
