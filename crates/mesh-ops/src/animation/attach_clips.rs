//! Gives a scene the clips of another, matching bones by name.

use foldhash::HashMap;
use mesh_core::{Carried, Channel, Clip, Code, ErrorKind, LocalTransform, Node, Scene, UniqueNames, Warnings, counted};

use crate::hierarchy::flatten::Skeleton;
use crate::hierarchy::similarity::Similarity;
use crate::{Error, Result};

/// Fits a channel to another file's bone. Each bone comes with the static nodes above it.
///
/// One file may have the static nodes above a bone folded into it, where the other keeps them. But they may also just
/// place the character in its scene, which a clip must not undo. The rest poses tell which it is.
pub(crate) fn refit(channel: &mut Channel, source: (&Node, Similarity), target: (&Node, Similarity)) {
    let change = target.1.inverse().then(&source.1);
    if brings_closer(&change, source.0, target.0) {
        change.fold_into_keys(channel);
    }
}

/// Whether `change` makes the rest transform of `source` more like that of `target`.
fn brings_closer(change: &Similarity, source: &Node, target: &Node) -> bool {
    /// Keeps two bones at the origin from dividing by zero.
    const MIN_LENGTH: f64 = 1e-9;
    let wanted = target.transform.matrix();
    let distance = |trs: mesh_core::Trs| {
        let difference = mesh_core::inverse_or_identity(&wanted) * trs.matrix();
        let linear: f64 = (difference.matrix3 - glam::DMat3::IDENTITY).to_cols_array().iter().map(|it| it.abs()).sum();
        linear
            + trs.translation.distance(wanted.translation)
                / (trs.translation.length() + wanted.translation.length()).max(MIN_LENGTH)
    };
    distance(change.fold_into(source.transform.trs())) < distance(source.transform.trs())
}

/// Adds the clips of `source`, under names that `scene` does not use yet. Bones that `scene` lacks are warned of,
/// and a clip that moves only such bones is an error.
pub fn attach_clips(scene: &mut Scene, source: &Scene, warnings: &mut Warnings) -> Result<()> {
    let mut by_name = HashMap::default();
    for node in scene.bones().into_iter().chain(scene.nodes.ids()).filter(|&node| !scene.nodes[node].name.is_empty()) {
        by_name.entry(scene.nodes[node].name.clone()).or_insert(node);
    }
    let mut names = UniqueNames::default();
    for clip in &scene.clips {
        names.claim(&clip.name);
    }

    let skeletons = [&*scene, source].map(Skeleton::of);
    for clip in &source.clips {
        let place = format!("clip '{}'", clip.name);
        let mut channels = Vec::<Channel>::new();
        let mut missing = Vec::new();
        let mut taken = foldhash::HashSet::default();
        for channel in &clip.channels {
            let Some(from) = channel.moved_node() else {
                warnings.add_at(Code::LostAnimation, &place, "only channels that move bones are attached");
                continue;
            };
            let name = &source.nodes[from].name;
            match by_name.get(name).filter(|&&node| taken.insert((node, channel.property))) {
                Some(&node) => {
                    let mut attached = Channel { node: Some(node), carried: Carried::default(), ..channel.clone() };

                    let source_bone = (&source.nodes[from], skeletons[1].prefix(from));
                    refit(&mut attached, source_bone, (&scene.nodes[node], skeletons[0].prefix(node)));
                    channels.push(attached);
                }
                None if missing.contains(&&name[..]) => {}
                None => missing.push(name),
            }
        }
        if channels.is_empty() && !clip.channels.is_empty() {
            return Err(Error::new(ErrorKind::NoMatch, format!("clip '{}' moves no bone that is here", clip.name)));
        }
        if !missing.is_empty() {
            let message =
                format!("it moves {} that the mesh lacks: {}", counted(missing.len(), "bone"), missing.join(", "));
            warnings.add_at(Code::MissingBone, &place, message);
        }
        // A channel replaces one part of a transform, so the transform must be in parts.
        for node in channels.iter().filter_map(|channel| channel.node) {
            scene.nodes[node].transform = LocalTransform::Trs(scene.nodes[node].transform.trs());
        }
        scene.clips.push(Clip { name: names.claim(&clip.name), channels, carried: Carried::default() });
    }
    Ok(())
}
