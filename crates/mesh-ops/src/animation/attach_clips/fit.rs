//! Finds how the local transforms of a clip file's rig translate to those of the character's.
//!
//! Two files can hold the same rig in different numbers. One has its bones in centimetres under a node of scale 0.01.
//! Another had its up axis converted, which turned the axes of every bone. So each bone's transform becomes
//! `before * local * after`. `after` is one scale and one axis swap for a whole rig, which its children's `before`
//! undoes.
//!
//! The files may be stored in any poses, so the evidence is the offset of each bone from its parent, which no pose
//! changes.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DMat3, DQuat, DVec3};
use mesh_core::{NodeId, Scene, Trs, inverse_or_identity};

use super::RestPose;
use super::pairing::{Pair, Rigs};
use crate::{Error, Result};

/// Matrices and scales this close to the identity are the identity, so that keys for an equal rig stay exact.
const ROUNDING: f64 = 1e-6;
/// Other bone axes must bring the offsets closer by this many radians on average before they are believed.
const MIN_AXES_GAIN: f64 = 0.3;
/// A clip is scaled to fit a rig that is larger or smaller by more than this factor.
const MAX_SIZE_RATIO: f64 = 1.5;
/// A bone does not fit if its offset points further away than this, in radians, or is longer or shorter by this factor.
const MAX_OFFSET_ANGLE: f64 = FRAC_PI_4;
const MAX_OFFSET_RATIO: f64 = 3.0;
/// A rig is refused if more than this fraction of its bones do not fit.
const MAX_MISFITS: f64 = 1.0 / 3.0;
/// An offset is too short to have a direction if it is under this fraction of the rig's longest.
const MIN_OFFSET: f64 = 1e-3;
/// How many of the nodes above a rig are tried as the one that places it in its scene.
const MAX_PLACEMENT_DEPTH: usize = 8;
/// A placement tilts the character if it turns the up axis by more than this many radians.
const MIN_TILT: f64 = 0.1;
/// Few characters are placed tilted, so that must fit the poses better by this error, which is an eighth of a turn.
const MIN_TILT_GAIN: f64 = 0.5;
/// How many clips of a file are searched for a pose in which its character stands as the other file's does.
const MAX_SEARCHED_CLIPS: usize = 8;

/// How the bones of one rig differ in their own coordinates.
#[derive(Clone, Copy)]
pub struct BoneFrame {
    /// Takes the character's bone axes to the clip file's. It only swaps and negates axes.
    pub axes: DMat3,
    /// The length of one of the character's bone units, in the clip file's.
    pub scale: f64,
}

impl BoneFrame {
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_mat3(self.axes * self.scale)
    }
}

/// How the keys of one pair are converted.
#[derive(Clone, Copy)]
pub struct Fit {
    /// From the coordinates of the source's parent to those of the target's parent.
    pub before: DAffine3,
    pub after: BoneFrame,
}

/// One way to read the nodes above a rig's root.
#[derive(Clone, Copy)]
struct Placement {
    /// As in [`Fit`].
    before: DAffine3,
    /// Whether the character would move tilted against the ground, compared with the clip's own file.
    tilts: bool,
}

/// A bone's offset from its parent in each file.
struct Offset {
    source: DVec3,
    target: DVec3,
}

/// The fit of each pair. Fails if the rigs are too unlike for one to play the other's keys.
pub fn fit(rigs: &Rigs, rest_pose: RestPose) -> Result<Vec<Fit>> {
    require_same_hierarchy(rigs)?;
    // A skeleton is a rig of its own, also under an animated node.
    let mut root_of: Vec<usize> = Vec::new();
    let mut members = vec![Vec::new(); rigs.pairs.len()];
    for (index, pair) in rigs.pairs.iter().enumerate() {
        match pair.parent.filter(|&parent| !pair.is_bone || rigs.pairs[root_of[parent]].is_bone) {
            Some(parent) => {
                members[root_of[parent]].push(pair);
                root_of.push(root_of[parent]);
            }
            None => root_of.push(index),
        }
    }

    let mut fits: Vec<Fit> = Vec::new();
    for (index, pair) in rigs.pairs.iter().enumerate() {
        let placements = match pair.parent {
            Some(parent) => {
                let above = fits[parent].after.matrix() * rigs.target_transform(&pair.target_path);
                let before = snapped(inverse_or_identity(&above) * rigs.source_transform(&pair.source_path));
                vec![Placement { before, tilts: false }]
            }
            None => placements(rigs, pair),
        };
        fits.push(if root_of[index] == index {
            fit_rig(rigs, pair, &offsets(rigs, &members[index]), &placements, rest_pose)?
        } else {
            Fit { before: placements[0].before, after: fits[root_of[index]].after }
        });
    }
    Ok(fits)
}

fn require_same_hierarchy(rigs: &Rigs) -> Result<()> {
    // A glove has few of a character's bones, and a wave moves few of them. But if both files have mostly bones that
    // the other lacks, they are different rigs that share some common names.
    let shared = rigs.pairs.iter().filter(|pair| pair.is_bone).count();
    let bones = rigs.target.mark(rigs.target.bones()).into_iter().filter(|&is_bone| is_bone).count();
    let animated = rigs.source.moved_by_clips().into_iter().filter(|&is_animated| is_animated).count();
    if shared > 0 && 2 * shared < bones.min(animated) {
        return Err(Error::refused(format!(
            "the rigs do not match: of the {animated} bones that it moves, only {shared} have a namesake here"
        )));
    }
    if let Some(pair) = rigs.pairs.iter().find(|pair| !pair.has_same_parent) {
        let name = &rigs.source.nodes[pair.source].name;
        return Err(Error::refused(format!("the rigs do not match: bone '{name}' has another parent in each")));
    }
    Ok(())
}

fn snapped(matrix: DAffine3) -> DAffine3 {
    if matrix.abs_diff_eq(DAffine3::IDENTITY, ROUNDING) { DAffine3::IDENTITY } else { matrix }
}

/// The placements that a topmost pair may have, with the identity first.
///
/// The nodes above a rig either belong to it, as an "Armature" that scales it does, or place it in its scene, which a
/// clip must not undo. Nothing says which, so every split is a candidate, unless it tips over the clip's own rig.
fn placements(rigs: &Rigs, pair: &Pair) -> Vec<Placement> {
    let splits = |length: usize| (0..=length).rev().filter(move |&at| at == 0 || length - at <= MAX_PLACEMENT_DEPTH);
    let up = rigs.target.space.up.map(|axis| DVec3::AXES[axis as usize]);
    let tilts = |matrix: DAffine3| up.is_some_and(|up| matrix.transform_vector3(up).angle_between(up) > MIN_TILT);
    let mut candidates = Vec::new();
    for target_split in splits(pair.target_path.len()) {
        let (target_place, target_rig) = pair.target_path.split_at(target_split);
        let into_target = inverse_or_identity(&rigs.target_transform(target_rig));
        for source_split in splits(pair.source_path.len()) {
            let (source_place, source_rig) = pair.source_path.split_at(source_split);
            let source_place = rigs.source_transform(source_place);
            let placement = Placement {
                before: snapped(into_target * rigs.source_transform(source_rig)),
                tilts: tilts(rigs.target_transform(target_place) * inverse_or_identity(&source_place)),
            };
            if !(placement.tilts && tilts(source_place)) {
                candidates.push(placement);
            }
        }
    }
    candidates
}

/// The stored transform of `node`, and those at the start, the middle and the end of the first clips.
fn sample_poses(scene: &Scene, node: NodeId) -> Vec<Trs> {
    let stored = scene.nodes[node].transform.trs();
    let mut poses = vec![stored];
    for clip in scene.clips.iter().take(MAX_SEARCHED_CLIPS) {
        let channels = Vec::from_iter(clip.channels.iter().filter(|channel| channel.moved_node() == Some(node)));
        let duration = channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
        for time in [0.0, duration / 2.0, duration] {
            let mut pose = stored;
            for channel in &channels {
                channel.pose(time, &mut pose);
            }
            poses.push(pose);
        }
    }
    poses
}

/// The offsets that are long enough to compare, of the bones whose parents are paired with each other.
fn offsets(rigs: &Rigs, members: &[&Pair]) -> Vec<Offset> {
    let mut offsets = Vec::new();
    for pair in members {
        let source = rigs.source.nodes[pair.source].transform.trs().translation;
        let target = rigs.target.nodes[pair.target].transform.trs().translation;
        offsets.push(Offset {
            source: rigs.source_transform(&pair.source_path).transform_point3(source),
            target: rigs.target_transform(&pair.target_path).transform_point3(target),
        });
    }
    let longest_source = offsets.iter().map(|offset| offset.source.length()).fold(0.0, f64::max);
    let longest_target = offsets.iter().map(|offset| offset.target.length()).fold(0.0, f64::max);
    offsets.retain(|offset| {
        offset.source.length() > MIN_OFFSET * longest_source && offset.target.length() > MIN_OFFSET * longest_target
    });
    offsets
}

/// The 24 rotations that only swap and negate axes, the identity first.
fn axis_swaps() -> Vec<DMat3> {
    let directions = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z];
    let mut swaps = Vec::new();
    for x in directions {
        for y in directions.into_iter().filter(|y| y.dot(x) == 0.0) {
            swaps.push(DMat3::from_cols(x, y, x.cross(y)));
        }
    }
    swaps
}

/// The bone axes that the offsets speak for, each with the mean angle between the offsets that is left.
fn likely_axes(offsets: &[Offset]) -> Vec<(DMat3, f64)> {
    let mean_angle = |axes: DMat3| {
        let angles = offsets.iter().map(|offset| offset.source.angle_between(axes * offset.target));
        angles.sum::<f64>() / offsets.len().max(1) as f64
    };
    let unchanged = mean_angle(DMat3::IDENTITY);
    let mut likely = vec![(DMat3::IDENTITY, unchanged)];
    for axes in axis_swaps() {
        let angle = mean_angle(axes);
        if angle < unchanged - MIN_AXES_GAIN {
            likely.push((axes, angle));
        }
    }
    likely
}

/// How many times as long the clip file's offsets are as the character's: the median, since proportions may differ.
fn length_ratio(offsets: &[Offset]) -> Option<f64> {
    let mut ratios = Vec::from_iter(offsets.iter().map(|offset| offset.source.length() / offset.target.length()));
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).copied()
}

/// The uniform scale that changes volumes as `matrix` does; 1 if it flattens them.
fn mean_scale(matrix: &DAffine3) -> f64 {
    let scale = libm::cbrt(matrix.matrix3.determinant().abs());
    if scale.is_normal() { scale } else { 1.0 }
}

/// The factor by which two positive numbers differ, as a logarithm.
fn log_distance(a: f64, b: f64) -> f64 {
    libm::log(a / b).abs()
}

/// Chooses the `before` of a rig's root and the frame of its bones that make the two stored rigs most alike.
fn fit_rig(rigs: &Rigs, root: &Pair, offsets: &[Offset], placements: &[Placement], rest_pose: RestPose) -> Result<Fit> {
    let source = rigs.source.nodes[root.source].transform.matrix();
    let target = rigs.target.nodes[root.target].transform.trs();
    let ratio = length_ratio(offsets);
    let longest_offset = offsets.iter().map(|offset| offset.target.length()).fold(0.0, f64::max);
    let size = longest_offset * mean_scale(&target.matrix());
    let likely_axes = likely_axes(offsets);

    // The fit with the least error among the placements that tilt or do not, for the root in the given poses.
    let best_fit = |tilts: bool, source_poses: &[DAffine3], target_poses: &[Trs]| {
        let mut best: Option<(f64, Fit)> = None;
        for &Placement { before, .. } in placements.iter().filter(|placement| placement.tilts == tilts) {
            // The root's own scale is either the rig's unit or part of a pose.
            let with_roots = mean_scale(&target.matrix()) / mean_scale(&(before * source));
            let without_roots = mean_scale(&before).recip();
            let scale = match ratio {
                Some(ratio) if log_distance(without_roots, ratio) < log_distance(with_roots, ratio) => without_roots,
                None if rest_pose == RestPose::Unreliable => 1.0,
                _ => with_roots,
            };
            let size_error = log_distance(if ratio.is_some() { scale } else { with_roots }, ratio.unwrap_or(1.0));
            let moved = Vec::from_iter(source_poses.iter().map(|&pose| Trs::nearest_to(&(before * pose))));
            for &(axes, offset_angle) in &likely_axes {
                // The offsets are the surer evidence, since the root's rotation is also part of a pose.
                let error = size_error + pose_error(&moved, target_poses, axes, size) + 4.0 * offset_angle / FRAC_PI_2;
                if best.is_none_or(|(least, _)| error < least - ROUNDING.sqrt()) {
                    best = Some((error, Fit { before, after: BoneFrame { axes, scale } }));
                }
            }
        }
        best
    };
    let (upright_error, mut fit) = best_fit(false, &[source], &[target]).expect("the world's own placement is upright");
    if let Some((error, tilted)) = best_fit(true, &[source], &[target])
        && error < upright_error - MIN_TILT_GAIN
    {
        // A file that is stored lying down, as at the end of a fall, also fits a tilt. Its clips show how it stands.
        let source_poses = Vec::from_iter(sample_poses(rigs.source, root.source).iter().map(Trs::matrix));
        let upright = best_fit(false, &source_poses, &sample_poses(rigs.target, root.target));
        if upright.is_some_and(|(upright_error, _)| error < upright_error - MIN_TILT_GAIN) {
            fit = tilted;
        }
    }

    if let Some(ratio) = ratio {
        require_alike(offsets, fit.after.axes, ratio)?;
        if log_distance(fit.after.scale, ratio) > libm::log(MAX_SIZE_RATIO) {
            fit.before *= DAffine3::from_scale(DVec3::splat(fit.after.scale / ratio));
            fit.after.scale = ratio;
        }
    }
    if (fit.after.scale - 1.0).abs() < ROUNDING.sqrt() {
        fit.after.scale = 1.0;
    }
    Ok(fit)
}

/// How far apart the nearest two of a root's poses in the clip's file and in the character's are: the angle in quarter
/// turns, plus the distance relative to their reach. `size` is the length of the rig's longest bone.
fn pose_error(source_poses: &[Trs], target_poses: &[Trs], axes: DMat3, size: f64) -> f64 {
    let mut least = f64::INFINITY;
    for source in source_poses {
        for target in target_poses {
            let reach = source.translation.length() + target.translation.length() + size;
            let distance = source.translation.distance(target.translation) / reach.max(f64::MIN_POSITIVE);
            let angle = (source.unit_rotation() * DQuat::from_mat3(&axes)).angle_between(target.unit_rotation());
            least = least.min(distance + angle / FRAC_PI_2);
        }
    }
    least
}

fn require_alike(offsets: &[Offset], axes: DMat3, ratio: f64) -> Result<()> {
    let is_misfit = |offset: &&Offset| {
        let expected = axes * offset.target * ratio;
        offset.source.angle_between(expected) > MAX_OFFSET_ANGLE
            || log_distance(offset.source.length(), expected.length()) > libm::log(MAX_OFFSET_RATIO)
    };
    let misfits = offsets.iter().filter(is_misfit).count();
    if misfits as f64 > MAX_MISFITS * offsets.len() as f64 {
        return Err(Error::refused(format!(
            "the rigs do not match: {misfits} of {} bones have other axes or lengths, so the clip needs retargeting",
            offsets.len()
        )));
    }
    Ok(())
}
