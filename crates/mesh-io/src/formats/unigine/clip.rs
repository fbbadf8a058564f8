//! Animation clips: evenly spaced frames, each with a full local transform for every bone that the
//! clip covers.

use std::collections::{BTreeMap, BTreeSet};

use mesh_core::glam::{Quat, Vec3};
use mesh_core::{Aabb, Channel, Clip, Limits, NodeId, Property, Remedy, Scene, Setting, Stream, Trs, counted};

use super::frame;
use super::record::{ClipEncoding, ClipRecord, Name, Version};
use super::wire::ReadWire;
use crate::binary::{Append, Reader};
use crate::{Error, ErrorKind, Result};

/// The mask of a pose that stores everything: three translation axes, the rotation and three scale
/// axes.
const ALL_COMPONENTS: u8 = 0x7f;
/// The stored value for the top of a range.
const QUANTIZED_MAX: f32 = 65535.0;

#[derive(Clone, Copy)]
struct Pose {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl Pose {
    fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}

const IDENTITY: Pose = Pose { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

/// Reads the indices of the bones that a clip covers.
pub fn parse_bones(reader: &mut Reader, bone_count: usize) -> Result<Vec<i16>> {
    let bones: Vec<i16> = reader.counted("a clip's bone count")?;
    let mut seen = vec![false; bone_count];
    for &bone in &bones {
        match usize::try_from(bone).ok().and_then(|bone| seen.get_mut(bone)) {
            Some(seen) if !*seen => *seen = true,
            _ => {
                let message = format!("a clip names bone {bone}, which is repeated or not among the {bone_count}");
                return Err(reader.error(message));
            }
        }
    }
    Ok(bones)
}

pub fn parse_frames(reader: &mut Reader, name: Name, encoding: ClipEncoding, bones: Vec<i16>) -> Result<ClipRecord> {
    let ranges =
        if encoding == ClipEncoding::Quantized { reader.value("a clip's ranges")? } else { Default::default() };
    let used_components = if encoding == ClipEncoding::Floats { 0 } else { reader.value("a clip's mask")? };
    let frame_count = reader.count(bones.len(), "the frame count")?;
    let mut record = ClipRecord {
        name,
        encoding,
        bones,
        ranges,
        used_components,
        rate: None,
        frame_count,
        frames: Stream::default(),
    };
    let start = reader.position();
    for _ in 0..frame_count * record.bones.len() {
        read_pose(reader, &record, IDENTITY)?;
    }
    record.frames = reader.since(start).to_vec().into();
    Ok(record)
}

fn read_pose(reader: &mut Reader, clip: &ClipRecord, previous: Pose) -> Result<Pose> {
    const WHAT: &str = "a clip's frame";
    let mask: u8 = reader.value(WHAT)?;
    let has = |bit: usize| mask >> bit & 1 == 1;
    let pose = if clip.encoding == ClipEncoding::Floats {
        Pose {
            translation: if has(0) { reader.value(WHAT)? } else { IDENTITY.translation },
            rotation: if has(1) { reader.value(WHAT)? } else { IDENTITY.rotation },
            scale: if has(2) { reader.value(WHAT)? } else { IDENTITY.scale },
        }
    } else {
        let vector = |reader: &mut Reader, mut vector: Vec3, first_bit: usize, [offset, size]: [Vec3; 2]| {
            for axis in (0..3).filter(|axis| has(first_bit + axis)) {
                vector[axis] = match clip.encoding {
                    ClipEncoding::Quantized => {
                        offset[axis] + size[axis] * f32::from(reader.value::<u16>(WHAT)?) / QUANTIZED_MAX
                    }
                    _ => reader.value(WHAT)?,
                };
            }
            Ok::<_, Error>(vector)
        };
        Pose {
            translation: vector(reader, previous.translation, 0, clip.ranges[0])?,
            rotation: if has(3) {
                frame::dequantize(reader.value(WHAT)?).unwrap_or_default()
            } else {
                previous.rotation
            },
            scale: vector(reader, previous.scale, 4, clip.ranges[1])?,
        }
    };
    if pose.is_finite() { Ok(pose) } else { Err(reader.error("a clip's frame is not finite")) }
}

/// Translation, rotation and scale channels for each bone. A bone's index is also its node's.
pub fn decode(record: &ClipRecord, fps: f64) -> Result<Vec<Channel>> {
    if record.frame_count == 0 || record.bones.is_empty() {
        return Ok(Vec::new());
    }
    let reader = &mut Reader::new(&record.frames);
    let mut tracks: Vec<(Pose, [Vec<f32>; 3])> = vec![(IDENTITY, Default::default()); record.bones.len()];
    for _ in 0..record.frame_count {
        for (previous, [translations, rotations, scales]) in &mut tracks {
            let mut pose = read_pose(reader, record, *previous)?;
            // Not every player takes the shorter arc by itself.
            if !rotations.is_empty() && pose.rotation.dot(previous.rotation) < 0.0 {
                pose.rotation = -pose.rotation;
            }
            translations.extend(pose.translation.to_array());
            rotations.extend(pose.rotation.to_array());
            scales.extend(pose.scale.to_array());
            *previous = pose;
        }
    }

    let times: Stream<f32> = (0..record.frame_count).map(|frame| frame_time(frame, fps)).collect();
    let ends: Stream<f32> = vec![0.0, times[times.len() - 1]].into();
    let mut channels = Vec::new();
    for (&bone, (_, track)) in record.bones.iter().zip(tracks) {
        for (property, mut values) in Property::TRS.into_iter().zip(track) {
            let width = values.len() / times.len();
            let constant = times.len() > 2 && values[width..] == values[..values.len() - width];
            if constant {
                values.truncate(2 * width);
            }
            let times = if constant { &ends } else { &times };
            channels.push(Channel::linear(NodeId(bone as usize), property, times.clone(), values.into()));
        }
    }
    Ok(channels)
}

fn frame_time(frame: usize, fps: f64) -> f32 {
    (frame as f64 / fps) as f32
}

/// Refuses clips that would exceed the limit on frames, before any is sampled.
pub fn require_within_limit(scene: &Scene, fps: f64) -> Result<()> {
    let mut left = scene.limits.frames;
    for clip in &scene.clips {
        let bones = BTreeSet::from_iter(clip.channels.iter().filter_map(|channel| channel.node)).len();
        let rate = clip.carried.get::<ClipRecord>().and_then(|old| old.rate).map_or(fps, f64::from);
        let frames = Limits::frames_of(clip.frame_count(rate.max(fps).max(1.0)), bones);
        left = left.checked_sub(frames).ok_or_else(|| {
            let size = format!("{:?} seconds of {}", clip.duration(), counted(bones, "bone"));
            let limit = scene.limits.frames;
            let message = format!("{size} take the clips past the limit of {limit} frames");
            Error::new(ErrorKind::TooLarge, message)
                .with_remedy(Remedy::Lower(Setting::Fps))
                .with_remedy(Remedy::Raise(Setting::MaxFrames))
                .at(format!("clip '{}'", clip.name))
        })?;
    }
    Ok(())
}

/// Samples `clip` from time 0. `bone_of` gives a node's bone index and rest transform.
pub fn encode(
    clip: &Clip,
    name: Name,
    version: Version,
    fps: f64,
    bone_of: impl Fn(NodeId) -> Option<(i16, Trs)>,
) -> Result<ClipRecord> {
    let old = clip.carried.get::<ClipRecord>();
    let encoding = version.clip_encoding();
    // The stored rate is an integer, so the frames must be sampled at that integer rate.
    let rate =
        (version == Version::Anim(12)).then(|| old.and_then(|old| old.rate).unwrap_or(fps.round().max(1.0) as i32));
    let fps = rate.map_or(fps, f64::from);
    if let Some(old) = old.filter(|old| old.encoding == encoding) {
        let same = |(old, new): (&Channel, &Channel)| {
            old.node == new.node.and_then(&bone_of).map(|(bone, _)| NodeId(bone as usize))
                && (old.property, old.interpolation) == (new.property, new.interpolation)
                && (&old.times, &old.values) == (&new.times, &new.values)
        };
        let channels = decode(old, fps)?;
        let bones_remain = old.bones.iter().all(|&bone| bone_of(NodeId(bone as usize)).is_some());
        if bones_remain && channels.len() == clip.channels.len() && channels.iter().zip(&clip.channels).all(same) {
            return Ok(ClipRecord { name, rate, ..old.clone() });
        }
    }

    let mut tracks = BTreeMap::<i16, (Trs, Vec<&Channel>)>::new();
    for channel in &clip.channels {
        if let Some((bone, rest)) = channel.node.and_then(&bone_of) {
            tracks.entry(bone).or_insert((rest, Vec::new())).1.push(channel);
        }
    }
    let frame_count = clip.frame_count(fps);
    let sample = |frame: usize, (rest, channels): &(Trs, Vec<&Channel>)| {
        let mut trs = *rest;
        for channel in channels {
            channel.pose(frame_time(frame, fps), &mut trs);
        }
        Pose {
            translation: trs.translation.as_vec3(),
            rotation: trs.unit_rotation().as_quat(),
            scale: trs.scale.as_vec3(),
        }
    };
    let poses: Vec<Pose> =
        (0..frame_count).flat_map(|frame| tracks.values().map(move |track| sample(frame, track))).collect();

    if !poses.iter().all(Pose::is_finite) {
        return Err(Error::new(ErrorKind::TooLarge, "a transform is too large for 32-bit floats")
            .at(format!("clip '{}'", clip.name)));
    }
    let range = |part: fn(&Pose) -> Vec3| match Aabb::around(poses.iter().map(part)) {
        bounds if bounds.is_empty() => [Vec3::ZERO; 2],
        bounds => [bounds.min, bounds.max - bounds.min],
    };
    let ranges = [range(|pose| pose.translation), range(|pose| pose.scale)];
    let mut frames = Vec::new();
    for pose in &poses {
        write_pose(&mut frames, pose, encoding, ranges);
    }
    let bones = tracks.into_keys().collect();
    Ok(ClipRecord {
        name,
        encoding,
        bones,
        ranges,
        used_components: ALL_COMPONENTS,
        rate,
        frame_count,
        frames: frames.into(),
    })
}

/// Writes every component, so that the result does not depend on how a reader fills in omitted
/// ones.
fn write_pose(out: &mut Vec<u8>, pose: &Pose, encoding: ClipEncoding, ranges: [[Vec3; 2]; 2]) {
    if encoding == ClipEncoding::Floats {
        out.value(0b111u8);
        out.value(pose.translation);
        out.value(pose.rotation);
        out.value(pose.scale);
        return;
    }
    let vector = |out: &mut Vec<u8>, vector: Vec3, [offset, size]: [Vec3; 2]| match encoding {
        ClipEncoding::Quantized => {
            out.value(((vector - offset) / size * QUANTIZED_MAX).round().to_array().map(|part| part as u16))
        }
        _ => out.value(vector),
    };
    out.value(ALL_COMPONENTS);
    vector(out, pose.translation, ranges[0]);
    out.value(pose.rotation.to_array().map(frame::quantize));
    vector(out, pose.scale, ranges[1]);
}
