//! Compares clips by what they do, whatever their keys, their channels and the signs of their quaternions.
//!
//! Each bone is compared with its parent held fixed, so that a change is attributed to the bone
//! that has it, and rounding does not build up along a limb.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3};
use mesh_core::{Aabb, Channel, Clip, Node, NodeId, Property, counted};
use mesh_geom::NONE;
use mesh_geom::parallel::Jobs;

use super::findings::{Finding, Findings, SIDES, Worst, format_amount, label, node_label};
use super::geometry::PiecePair;
use super::skeleton::{Rig, rotation_between};
use super::view::{View, stretch};
use super::{Context, gap, pair_by_name, separation};

/// Times this close, in seconds, count as equal.
const TIME_TOLERANCE: f64 = 1e-4;

/// The rounding error of a translation in sampled frames, as a fraction of its range. Some versions
/// store it in 16 bits.
const FRAME_ROUNDING: f64 = 1.5e-5;

/// How many unpaired clips are tried for a clip that has no partner of the same name.
const MAX_CANDIDATES: usize = 64;

/// What can differ in a clip.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Position,
    Rotation,
    Scale,
    MorphWeight,
    Other,
}

/// The worst deviation, keyed by whether it is between frames and by aspect. Its location is a
/// side's node, and a time.
type Deviations = BTreeMap<(bool, Aspect), Worst<(Option<(usize, NodeId)>, f32)>>;

struct Comparer<'a> {
    context: &'a Context<'a>,
    views: &'a [View; 2],
    rig: &'a Rig,
    /// For each node, the transforms from its parent to the world and to the nearest paired bone
    /// above it.
    frames: [Vec<[DAffine3; 2]>; 2],
    /// One pair of pieces for each pair of nodes that have morph targets.
    morphed: Vec<&'a PiecePair<'a>>,
    has_other_channels: bool,
}

pub(super) fn compare(context: &Context, views: &[View; 2], rig: &Rig, pieces: &[PiecePair], findings: &mut Findings) {
    let all = context.sides.map(|side| &side.scene.clips);
    if all.iter().all(|clips| clips.is_empty()) {
        return;
    }
    if let Some(side) = context.side_lacking(|format| format.clips) {
        return findings.note_unsupported("clip", &counted(all[1 - side].len(), "clip"), side);
    }
    let limited_side = context.side_lacking(|format| format.other_channels);
    let is_held = |channel: &Channel| limited_side.is_none() || channel.moved_node().is_some();
    if let Some(side) = limited_side.filter(|&side| !all[1 - side].iter().flat_map(|clip| &clip.channels).all(is_held))
    {
        findings.note_unsupported("clip", "animation of morph weights or other properties", side);
    }
    let clips = all.map(|clips| {
        let held = |clip: &Clip| Clip {
            channels: clip.channels.iter().filter(|channel| is_held(channel)).cloned().collect(),
            ..clip.clone()
        };
        clips.iter().map(held).enumerate().filter(|(_, clip)| !clip.channels.is_empty()).collect::<Vec<_>>()
    });

    let mut seen = BTreeSet::new();
    let morphed =
        pieces.iter().filter(|pair| limited_side.is_none() && pair.pieces.iter().any(|piece| !piece.morphs.is_empty()));
    let morphed = morphed.filter(|pair| seen.insert(pair.pieces.map(|piece| piece.node))).collect();
    let frames = [0, 1].map(|side| frames(context, side, &views[side], rig));
    let comparer = Comparer { context, views, rig, frames, morphed, has_other_channels: limited_side.is_none() };
    let name = |side: usize, at: usize| label("clip", clips[side][at].0, &clips[side][at].1.name);

    let (mut pairs, [mut ours, mut theirs]) =
        pair_by_name(clips.each_ref().map(|clips| clips.iter().map(|(_, clip)| &clip.name[..]).collect()));
    // Clips whose names do not match are paired by their effect, or else by their order.
    let is_alike = |a: usize, b: usize| {
        let mut trial = Findings::new(context);
        comparer.report("", [&clips[0][a].1, &clips[1][b].1], &mut trial);
        trial.differences.is_empty()
    };

    ours.retain(|&a| {
        let found = theirs.iter().take(MAX_CANDIDATES).position(|&b| is_alike(a, b)).map(|at| theirs.remove(at));
        pairs.extend(found.map(|b| [a, b]));
        found.is_none()
    });
    if ours.len() == theirs.len() {
        pairs.extend(ours.drain(..).zip(theirs.drain(..)).map(|(a, b)| [a, b]));
    }
    pairs.sort_unstable();
    for &[a, b] in &pairs {
        comparer.report(&name(0, a), [&clips[0][a].1, &clips[1][b].1], findings);
    }
    for (side, unpaired) in [ours, theirs].into_iter().enumerate() {
        // An animation-only file usually holds just one of a model's clips.
        let is_excerpt = !context.sides[1 - side].format.geometry && context.sides[side].format.geometry;
        for at in unpaired {
            let finding = Finding::new("clip", format!("only {} has {}", SIDES[side], name(side, at)));
            if is_excerpt && !pairs.is_empty() {
                findings.add_if_exact(finding)
            } else {
                findings.differences.push(finding)
            }
        }
    }
}

fn frames(context: &Context, side: usize, view: &View, rig: &Rig) -> Vec<[DAffine3; 2]> {
    let scene = context.sides[side].scene;
    let mut frames = vec![[DAffine3::from_translation(-context.origin), DAffine3::IDENTITY]; scene.nodes.len()];
    let is_paired = scene.mark(rig.pairs.iter().map(|pair| pair[side]));
    for node in scene.descend(&scene.roots()) {
        let to_bone =
            if is_paired[node] { DAffine3::IDENTITY } else { frames[node][1] * scene.nodes[node].transform.matrix() };
        for &child in &scene.nodes[node].children {
            frames[child] = [view.worlds[node], to_bone];
        }
    }
    frames
}

/// What a clip does to one node.
struct Track<'a> {
    node: &'a Node,
    channels: &'a [&'a Channel],
    before: DAffine3,
    after: DAffine3,
}

impl Track<'_> {
    fn at(&self, time: f32) -> DAffine3 {
        let mut trs = self.node.transform.trs();
        for channel in self.channels {
            channel.pose(time, &mut trs);
        }
        let local = if self.channels.is_empty() { self.node.transform.matrix() } else { trs.matrix() };
        self.before * local * self.after
    }
}

/// The key times of `channels`, plus two times between each pair of keys, where a curve's tangents
/// have an effect.
fn key_times<'a>(channels: impl Iterator<Item = &'a Channel>) -> Vec<f32> {
    let mut keys: Vec<f32> = channels.flat_map(|channel| channel.times.iter().copied()).collect();
    keys.sort_unstable_by(f32::total_cmp);
    // Of two keys that differ only by rounding, the later is kept, since it is after a step in both
    // clips.
    keys.dedup_by(|later, kept| {
        let is_same = *later - *kept <= 4.0 * f32::EPSILON * later.abs();
        if is_same {
            *kept = *later;
        }
        is_same
    });
    let between = keys.windows(2).flat_map(|ends| [1.0, 2.0].map(|third| ends[0] + (ends[1] - ends[0]) * third / 3.0));
    keys.iter().copied().chain(between).collect()
}

/// Adds the worst of what `measure` finds at `times`, as one deviation of `subject`.
fn record_worst<const N: usize>(
    all: &mut Deviations,
    (is_between, times): (bool, &[f32]),
    subject: Option<(usize, NodeId)>,
    tolerances: [(Aspect, f64); N],
    measure: impl Fn(f32) -> [f64; N],
) {
    let mut worst = [(0.0, 0.0); N];
    for &time in times {
        for (known, amount) in worst.iter_mut().zip(measure(time)) {
            if amount > known.0 {
                *known = (amount, time);
            }
        }
    }
    for ((aspect, tolerance), (amount, time)) in tolerances.into_iter().zip(worst) {
        if amount > tolerance {
            let worst = Worst::one(amount, (subject, time));
            all.entry((is_between, aspect)).and_modify(|known| *known = known.join(worst)).or_insert(worst);
        }
    }
}

/// The channels of `clip` other than those of transforms and of all morph weights, sorted by what they animate, in
/// words.
fn other_channels(scene: &mesh_core::Scene, clip: &Clip) -> Vec<(String, Channel)> {
    let mut others = Vec::new();
    for channel in &clip.channels {
        let target = match (channel.property, &channel.pointer) {
            (Property::Visibility, _) => "visibility".to_owned(),
            (Property::MorphWeight(target), _) => match channel.node.and_then(|node| scene.nodes[node].mesh) {
                Some(_) => format!("morph weight {target}"),
                None => format!("morph weight {target} of a node without a mesh"),
            },
            (Property::Other, Some(pointer)) => format!("{} of a {}", pointer.path, pointer.object.kind.noun()),
            (Property::Other, None) => "an unknown property".to_owned(),
            _ => continue,
        };
        let mut channel = channel.clone();
        // A thickness depends on the scale of the mesh, so its keys count relative to the stored one.
        if let Some(pointer) = channel.pointer.as_ref().filter(|it| it.length == Some(mesh_core::LengthKind::Thickness))
            && let Some(material) = pointer.object.id::<mesh_core::MaterialId>()
            && scene.materials[material].thickness > 0.0
        {
            channel.values.update(|_, value| (f64::from(value) / scene.materials[material].thickness) as f32);
        }
        others.push((target, channel));
    }
    others.sort_by(|(a, _), (b, _)| a.cmp(b));
    // An edit that copies a material, a camera or a light copies its channels too.
    others.dedup_by(|(a, x), (b, y)| {
        let is_near = |(p, q): (&f32, &f32)| (p - q).abs() <= 4.0 * f32::EPSILON * p.abs();
        a == b
            && x.pointer.is_some()
            && (&x.times, x.values.len()) == (&y.times, y.values.len())
            && x.values.iter().zip(y.values.iter()).all(is_near)
    });
    others
}

impl Comparer<'_> {
    /// The frame times and the seconds between frames, if exactly one side stores sampled frames.
    fn frame_times(&self, clips: [&Clip; 2]) -> Option<(Vec<f32>, f64)> {
        const MAX_FRAMES: usize = 1 << 20;
        let (clip, rate) = match self.context.sides.map(|side| side.storage.frame_rate) {
            [Some(rate), None] => (clips[0], rate),
            [None, Some(rate)] => (clips[1], rate),
            _ => return None,
        };
        // A channel that never changes has only its first and last frames.
        match clip.channels.iter().map(|channel| &channel.times).find(|times| times.len() > 2) {
            Some(times) => Some((times.to_vec(), f64::from(times[1] - times[0]))),
            None => Some((
                (0..clip.frame_count(rate).min(MAX_FRAMES)).map(|frame| (frame as f64 / rate) as f32).collect(),
                1.0 / rate,
            )),
        }
    }

    fn report(&self, name: &str, clips: [&Clip; 2], findings: &mut Findings) {
        let frames = self.frame_times(clips);
        let [a, b] = clips.map(|clip| f64::from(clip.duration()));
        if gap(a, b) > TIME_TOLERANCE + frames.as_ref().map_or(0.0, |frames| frames.1) {
            let message = format!("{name} lasts {} s in A and {} s in B", format_amount(a), format_amount(b));
            findings.differences.push(Finding::new("clip", message).by(gap(a, b)));
        }
        let mut all = self.motion(clips, frames.as_ref().map(|frames| &frames.0[..]));
        if self.has_other_channels {
            self.morph_weights(clips, &mut all);
            let others = [0, 1].map(|side| other_channels(self.context.sides[side].scene, clips[side]));
            if others[0].len() == others[1].len() {
                for ((ours, a), (theirs, b)) in others[0].iter().zip(&others[1]) {
                    if ours == theirs {
                        self.other_property([a, b], &mut all);
                    } else {
                        let message = format!("{name} animates {ours} in A and {theirs} in B");
                        findings.differences.push(Finding::new("clip", message));
                    }
                }
            } else {
                let [a, b] = others.map(|channels| channels.len());
                let message = format!("{name} has {} of other properties in A and {b} in B", counted(a, "channel"));
                findings.differences.push(Finding::new("clip", message));
            }
        }

        let differs = all.keys().any(|(is_between, _)| !is_between);
        for ((is_between, aspect), Worst { count, amount, at: (subject, time) }) in all {
            let (what, noun, unit) = match aspect {
                Aspect::Position => ("position", "bone", ""),
                Aspect::Rotation => ("rotation", "bone", " degrees"),
                Aspect::Scale => ("scale", "bone", ""),
                Aspect::MorphWeight => ("morph weights", "node", ""),
                Aspect::Other => ("value", "channel", ""),
            };
            let node = subject.map(|(side, node)| node_label(noun, self.context.sides[side].scene, node) + ", ");
            let message = format!(
                "{name} differs{} in the {what} of {}, by up to {}{unit} at {}{} s",
                if is_between { " between frames" } else { "" },
                counted(count, noun),
                format_amount(amount),
                node.unwrap_or_default(),
                format_amount(time.into()),
            );
            let finding = Finding::new(if is_between { "resampled" } else { "clip" }, message).times(count).by(amount);
            if !is_between {
                findings.differences.push(finding);
            } else if !differs {
                findings.add_if_exact(finding);
            }
        }
    }

    /// How far rounding of sampled frames may move a bone whose parent has scale 1.
    fn frame_rounding(&self, clips: [&Clip; 2]) -> f64 {
        let framed = (0..2).filter(|&side| self.context.sides[side].storage.frame_rate.is_some());
        let moves =
            framed.flat_map(|side| &clips[side].channels).filter(|channel| channel.property == Property::Translation);
        FRAME_ROUNDING
            * Aabb::around(moves.flat_map(|channel| channel.values.as_chunks().0).map(|&key| key.into())).diagonal()
    }

    fn motion(&self, clips: [&Clip; 2], frames: Option<&[f32]>) -> Deviations {
        let channels = clips.map(|clip| {
            let mut by_node = BTreeMap::<NodeId, Vec<&Channel>>::new();
            for channel in &clip.channels {
                if let Some(node) = channel.moved_node() {
                    by_node.entry(node).or_default().push(channel);
                }
            }
            by_node
        });
        // A node without a counterpart is compared with a static copy of itself.
        let mut subjects = BTreeSet::new();
        for (side, by_node) in channels.iter().enumerate() {
            for &node in by_node.keys() {
                let bone = Some(self.rig.bones[side][node]).filter(|&bone| bone != NONE);
                let pair = bone.and_then(|bone| self.rig.pairs.get(bone as usize)).filter(|pair| pair[side] == node);
                subjects.insert(pair.map_or([(side, node); 2], |&[a, b]| [(0, a), (1, b)]));
            }
        }
        let rounding = self.frame_rounding(clips);
        let of_subject = |subject: &[(usize, NodeId); 2]| {
            let own = [0, 1].map(|at| channels[subject[at].0].get(&subject[at].1).map_or(&[][..], |channels| channels));
            self.compare_tracks(*subject, if subject[0] == subject[1] { [own[0], &[]] } else { own }, frames, rounding)
        };
        let mut all = Deviations::new();
        for (key, worst) in Vec::from_iter(subjects).iter().par_concat(of_subject) {
            all.entry(key).and_modify(|known| *known = known.join(worst)).or_insert(worst);
        }
        all
    }

    fn compare_tracks(
        &self,
        subject: [(usize, NodeId); 2],
        channels: [&[&Channel]; 2],
        frames: Option<&[f32]>,
        rounding: f64,
    ) -> Deviations {
        let worlds = subject.map(|(side, node)| self.views[side].worlds[node]);
        // If the rest poses agree, the effect on the mesh is compared, so a bone's own axes and
        // scale may differ.
        let by_effect = self.rig.has_one_pose && worlds.iter().all(|world| world.inverse().is_finite());
        let tracks = [0, 1].map(|at| {
            let (side, node) = subject[at];
            let [to_world, to_bone] = self.frames[side][node];
            let (before, after) =
                if by_effect { (to_world, worlds[at].inverse()) } else { (to_bone, DAffine3::IDENTITY) };
            Track { node: &self.context.sides[side].scene.nodes[node], channels: channels[at], before, after }
        });
        let (side, node) = subject[usize::from(self.context.sides[0].storage.lacks_pose)];
        let [to_world, to_bone] = self.frames[side][node];
        let bone_scale = Some(stretch(&to_world) / stretch(&to_bone)).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let (pivot, scale) = if by_effect { (worlds[0].translation, 1.0) } else { (DVec3::ZERO, bone_scale) };
        let measure = |time: f32| {
            let [a, b] = tracks.each_ref().map(|track| track.at(time));
            let [x, y] = [a, b].map(|matrix| matrix.transform_point3(pivot));
            let grown = |axis: usize| {
                let [x, y] = [a, b].map(|matrix| matrix.matrix3.col(axis).length());
                gap(x, y) / x.min(y).max(1.0)
            };
            // A bone that travels far has a larger rounding error.
            let apart = separation(x, y);
            let apart = if apart < 2.0 * f64::from(f32::EPSILON) * (x - pivot).length() { 0.0 } else { apart };
            [apart * scale, rotation_between(&a, &b), (0..3).map(grown).fold(0.0, f64::max)]
        };
        let options = self.context.options;

        let tolerances = [
            (Aspect::Position, self.context.length + rounding * bone_scale),
            (Aspect::Rotation, options.angle_tolerance),
            (Aspect::Scale, options.attribute_tolerance),
        ];
        let mut all = Deviations::new();
        let keys = key_times(channels.into_iter().flatten().copied());
        record_worst(&mut all, (frames.is_some(), &keys), Some(subject[0]), tolerances, measure);
        if let Some(frames) = frames {
            record_worst(&mut all, (false, frames), Some(subject[0]), tolerances, measure);
        }
        all
    }

    fn morph_weights(&self, clips: [&Clip; 2], all: &mut Deviations) {
        let by_node = clips.map(|clip| {
            let channels = clip.channels.iter().filter(|channel| channel.property == Property::MorphWeights);
            channels.map(|channel| (channel.node, channel)).collect::<BTreeMap<_, _>>()
        });
        for PiecePair { pieces, .. } in &self.morphed {
            let channels = [0, 1].map(|side| by_node[side].get(&pieces[side].node).copied());
            let weights = |side: usize, time: f32| match (channels[side], pieces[side].node) {
                (Some(channel), _) => channel.sample(time, &mut vec![0.0; channel.width()]).to_vec(),
                (None, node) => {
                    node.map_or(Vec::new(), |node| self.context.sides[side].scene.morph_weights_of(node).to_vec())
                }
            };
            let measure = |time: f32| {
                let now = [0, 1].map(|side| weights(side, time));
                let shared = pieces[0].morphs.iter().filter_map(|(key, &a)| Some([a, *pieces[1].morphs.get(key)?]));
                let weight = |side: usize, target: usize| now[side].get(target).copied().unwrap_or(0.0);
                [shared.map(|[a, b]| gap(weight(0, a), weight(1, b))).fold(0.0, f64::max)]
            };
            let times = key_times(channels.into_iter().flatten());
            let subject = pieces[0].node.map(|node| (0, node));
            record_worst(
                all,
                (false, &times),
                subject,
                [(Aspect::MorphWeight, self.context.options.attribute_tolerance)],
                measure,
            );
        }
    }

    fn other_property(&self, channels: [&Channel; 2], all: &mut Deviations) {
        let measure = |time: f32| {
            let [a, b] = channels.map(|channel| channel.sample(time, &mut vec![0.0; channel.width()]).to_vec());
            [if a.len() == b.len() {
                a.iter().zip(b).map(|(&a, b)| gap(a, b)).fold(0.0, f64::max)
            } else {
                f64::INFINITY
            }]
        };
        let tolerance = self.context.options.attribute_tolerance;
        record_worst(all, (false, &key_times(channels.into_iter())), None, [(Aspect::Other, tolerance)], measure);
    }
}
