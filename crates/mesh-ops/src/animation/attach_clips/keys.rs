//! Converts the keys of one clip from the clip file's rig to the character's.

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DQuat, Quat, Vec3};
use mesh_core::{Carried, Channel, Clip, NodeId, Property, Stream, Trs, inverse_or_identity};

use super::RestPose;
use super::fit::{BoneFrame, Fit};
use super::pairing::{Pair, Rigs};
use crate::hierarchy::similarity::Similarity;

/// Keys for each second, where the motions of several nodes are baked into one.
const BAKE_RATE: f32 = 60.0;
/// The most keys that baking puts between two that were there.
const MAX_BAKED_STEPS: f32 = 64.0;
/// Stored rotations that are closer than this, in radians, are the same.
const SAME_ANGLE: f64 = 1e-3;

/// The channels of `clip`, for the nodes of the character.
pub fn convert(clip: &Clip, rigs: &Rigs, fits: &[Fit], rest_pose: RestPose) -> Vec<Channel> {
    let mut channels_of = HashMap::<NodeId, Vec<(usize, &Channel)>>::default();
    for (index, channel) in clip.channels.iter().enumerate() {
        if let Some(node) = channel.moved_node() {
            channels_of.entry(node).or_default().push((index, channel));
        }
    }
    let channels_of = |node: NodeId| channels_of.get(&node).map_or(&[][..], Vec::as_slice);

    // Each with the index of the channel that it comes from, so that they keep their order.
    let mut converted: Vec<(usize, Channel)> = Vec::new();
    let mut held = Vec::new();
    for (pair, fit) in rigs.pairs.iter().zip(fits) {
        let own = channels_of(pair.source);
        let is_carried = pair.source_path.iter().any(|&node| rigs.moves[node] && !channels_of(node).is_empty());
        let before = match Similarity::of(&fit.before) {
            Some(before) if !is_carried => before,
            None if !is_carried && own.is_empty() => continue,
            _ => {
                let path = pair.source_path.iter().chain([&pair.source]);
                let chain = Vec::from_iter(path.map(|&node| (rigs.source_locals[node], channels_of(node))));
                converted.extend(bake(&chain, rigs, pair, fit).map(|channel| (usize::MAX, channel)));
                continue;
            }
        };
        let fitted = |channel: &Channel| {
            let mut channel = Channel { node: Some(pair.target), carried: Carried::default(), ..channel.clone() };
            before.fold_into_keys(&mut channel);
            change_bone_frame(&mut channel, &fit.after);
            channel
        };
        converted.extend(own.iter().map(|&(index, channel)| (index, fitted(channel))));

        // A bone without keys shows its own file's stored rotation, which need not be the character's.
        let has_rotation_keys = own.iter().any(|(_, channel)| channel.property == Property::Rotation);
        if pair.is_bone && !has_rotation_keys && rest_pose == RestPose::Stored {
            let key = Property::Rotation.key(&rigs.source_locals[pair.source]);
            let hold = fitted(&Channel::linear(pair.source, Property::Rotation, vec![0.0].into(), key.into()));
            let stored = rigs.target.nodes[pair.target].transform.trs().unit_rotation();
            if Quat::from_slice(&hold.values).as_dquat().normalize().angle_between(stored) > SAME_ANGLE {
                held.push(hold);
            }
        }
    }
    if converted.is_empty() {
        return Vec::new();
    }
    converted.sort_by_key(|&(index, _)| index);
    converted.into_iter().map(|(_, channel)| channel).chain(held).collect()
}

/// Multiplies every key by `frame` from the right.
pub fn change_bone_frame(channel: &mut Channel, frame: &BoneFrame) {
    if frame.matrix() == DAffine3::IDENTITY {
        return;
    }
    match channel.property {
        Property::Rotation if frame.axes != DMat3::IDENTITY => {
            let turn = DQuat::from_mat3(&frame.axes);
            for key in channel.values.edit().as_chunks_mut().0 {
                *key = (Quat::from_array(*key).as_dquat() * turn).as_quat().to_array();
            }
        }
        Property::Scale => {
            let swap = frame.axes.transpose().abs();
            for key in channel.values.edit().as_chunks_mut().0 {
                *key = (swap * Vec3::from_array(*key).as_dvec3() * frame.scale).as_vec3().to_array();
            }
        }
        _ => {}
    }
}

/// Samples the combined motion of a `chain` of nodes, each with its static transform and its channels. This is how root
/// motion on a node that the character lacks reaches its bones.
fn bake(chain: &[(Trs, &[(usize, &Channel)])], rigs: &Rigs, pair: &Pair, fit: &Fit) -> [Channel; 3] {
    let channels = chain.iter().flat_map(|(_, channels)| *channels);
    let times: Stream<f32> = sample_times(channels.flat_map(|(_, channel)| channel.times.iter().copied())).into();
    // `before` holds the unpaired nodes at rest, and the chain has them in motion.
    let above = fit.before * inverse_or_identity(&rigs.source_transform(&pair.source_path));

    let mut poses: Vec<Trs> = Vec::new();
    for &time in times.iter() {
        let mut matrix = above;
        for &(mut local, channels) in chain {
            for (_, channel) in channels {
                channel.pose(time, &mut local);
            }
            matrix *= local.matrix();
        }
        let mut pose = Trs::nearest_to(&(matrix * fit.after.matrix()));
        if poses.last().is_some_and(|last| last.rotation.dot(pose.rotation) < 0.0) {
            pose.rotation = -pose.rotation;
        }
        poses.push(pose);
    }
    Property::TRS.map(|property| {
        let values = poses.iter().flat_map(|pose| property.key(pose)).collect();
        Channel::linear(pair.target, property, times.clone(), values)
    })
}

/// The times of the keys, and enough between them to follow an arc with straight lines.
fn sample_times(key_times: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut keys: Vec<f32> = key_times.collect();
    keys.sort_by(f32::total_cmp);
    let mut times = Vec::new();
    for span in keys.windows(2) {
        let length = span[1] - span[0];
        let steps = (length * BAKE_RATE).round().clamp(1.0, MAX_BAKED_STEPS);
        times.extend((0..steps as u32).map(|step| span[0] + length * step as f32 / steps));
    }
    times.extend(keys.last());
    times.dedup();
    times
}
