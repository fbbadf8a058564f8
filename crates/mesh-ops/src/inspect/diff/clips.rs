//! Compares clips by what they do, whatever their keys, their channels and the signs of their quaternions.
//!
//! Each bone is compared with its parent held still, so that a change is put down to the bone that has it, and
//! rounding does not build up along a limb.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3};
use mesh_core::{Aabb, Channel, Clip, Node, NodeId, Property, counted};
use mesh_geom::NONE;
use mesh_geom::parallel::Jobs;

use super::findings::{Finding, Findings, SIDES, Worst, called, node_called, short};
use super::geometry::PiecePair;
use super::skeleton::{Rig, turn};
use super::view::{View, stretch};
use super::{Context, gap, pair_by_name, separation};

/// Times that are this close, in seconds, are one.
const INSTANT: f64 = 1e-4;

/// The share of its range by which a translation may be off in frames, which some versions store in 16 bits.
const FRAME_ROUNDING: f64 = 1.5e-5;

/// How many unpaired clips are tried for one that has no namesake.
const TRIED: usize = 64;

/// What can differ in a clip.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Position,
    Rotation,
    Scale,
    MorphWeight,
    Other,
}

/// By whether they are between frames, and by aspect: the side and the node, and the time.
type Deviations = BTreeMap<(bool, Aspect), Worst<(Option<(usize, NodeId)>, f32)>>;

struct Comparer<'a> {
    context: &'a Context<'a>,
    views: &'a [View; 2],
    rig: &'a Rig,
    /// For each node: from its parent to the world, and from its parent to the bone above it.
    frames: [Vec<[DAffine3; 2]>; 2],
    /// One pair of pieces for each two nodes that show morph targets.
    morphed: Vec<&'a PiecePair<'a>>,
    has_other_channels: bool,
}

pub(super) fn compare(context: &Context, views: &[View; 2], rig: &Rig, pieces: &[PiecePair], findings: &mut Findings) {
    let all = context.sides.map(|side| &side.scene.clips);
    if all.iter().all(|clips| clips.is_empty()) {
        return;
    }
    if let Some(side) = context.unable(|format| format.clips) {
        return findings.unheld("clip", &counted(all[1 - side].len(), "clip"), side);
    }
    let unable = context.unable(|format| format.other_channels);
    let is_held = |channel: &Channel| unable.is_none() || channel.moved_node().is_some();
    if let Some(side) = unable.filter(|&side| !all[1 - side].iter().flat_map(|clip| &clip.channels).all(is_held)) {
        findings.unheld("clip", "animation of morph weights or other properties", side);
    }
    let clips = all.map(|clips| {
        let held = |clip: &Clip| Clip {
            channels: clip.channels.iter().filter(|it| is_held(it)).cloned().collect(),
            ..clip.clone()
        };
        clips.iter().map(held).enumerate().filter(|(_, clip)| !clip.channels.is_empty()).collect::<Vec<_>>()
    });

    let mut seen = BTreeSet::new();
    let morphed = pieces.iter().filter(|pair| unable.is_none() && pair.pieces.iter().any(|it| !it.morphs.is_empty()));
    let morphed = morphed.filter(|pair| seen.insert(pair.pieces.map(|piece| piece.node))).collect();
    let frames = [0, 1].map(|side| frames(context, side, &views[side], rig));
    let comparer = Comparer { context, views, rig, frames, morphed, has_other_channels: unable.is_none() };
    let name = |side: usize, at: usize| called("clip", clips[side][at].0, &clips[side][at].1.name);

    let (mut pairs, [mut ours, mut theirs]) =
        pair_by_name(clips.each_ref().map(|clips| clips.iter().map(|(_, clip)| &clip.name[..]).collect()));
    // A clip under another name is known by what it does, or else by its place in the list.

    let is_alike = |a: usize, b: usize| {
        let mut trial = Findings::new(context);
        comparer.report("", [&clips[0][a].1, &clips[1][b].1], &mut trial);
        trial.differences.is_empty()
    };

    ours.retain(|&a| {
        let found = theirs.iter().take(TRIED).position(|&b| is_alike(a, b)).map(|at| theirs.remove(at));
        pairs.extend(found.map(|b| [a, b]));
        found.is_none()
    });
    if ours.len() == theirs.len() {
        pairs.extend(ours.drain(..).zip(theirs.drain(..)).map(|(a, b)| [a, b]));
    }
    pairs.sort_unstable();
    pairs.iter().for_each(|&[a, b]| comparer.report(&name(0, a), [&clips[0][a].1, &clips[1][b].1], findings));
    for (side, lone) in [ours, theirs].into_iter().enumerate() {
        // A file of clips alone holds one of a model's many.
        let is_excerpt = !context.sides[1 - side].format.geometry && context.sides[side].format.geometry;
        for at in lone {
            let finding = Finding::new("clip", format!("only {} has {}", SIDES[side], name(side, at)));
            if is_excerpt && !pairs.is_empty() {
                findings.if_exact(finding)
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
        scene.nodes[node].children.iter().for_each(|&child| frames[child] = [view.worlds[node], to_bone]);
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
        self.channels.iter().for_each(|channel| channel.pose(time, &mut trs));
        let local = if self.channels.is_empty() { self.node.transform.matrix() } else { trs.matrix() };
        self.before * local * self.after
    }
}

/// The keys of `channels`, and two times between each two, where a curve shows its tangents.
fn key_times<'a>(channels: impl Iterator<Item = &'a Channel>) -> Vec<f32> {
    let mut keys: Vec<f32> = channels.flat_map(|channel| channel.times.iter().copied()).collect();
    keys.sort_unstable_by(f32::total_cmp);
    // The later of two keys that differ by rounding is after the step in both.
    keys.dedup_by(|later, kept| (*later - *kept <= 4.0 * f32::EPSILON * later.abs()).then(|| *kept = *later).is_some());
    let between = keys.windows(2).flat_map(|ends| [1.0, 2.0].map(|third| ends[0] + (ends[1] - ends[0]) * third / 3.0));
    keys.iter().copied().chain(between).collect()
}

/// Adds the worst of what `measure` finds at `times`, as one deviation of `subject`.
fn scan<const N: usize>(
    all: &mut Deviations,
    (is_between, times): (bool, &[f32]),
    subject: Option<(usize, NodeId)>,
    tolerances: [(Aspect, f64); N],
    measure: impl Fn(f32) -> [f64; N],
) {
    let mut worst = [(0.0, 0.0); N];
    for &time in times {
        worst
            .iter_mut()
            .zip(measure(time))
            .filter(|(known, it)| *it > known.0)
            .for_each(|(known, it)| *known = (it, time));
    }
    for ((aspect, _), (amount, time)) in tolerances.into_iter().zip(worst).filter(|((_, most), it)| it.0 > *most) {
        let worst = Worst::one(amount, (subject, time));
        all.entry((is_between, aspect)).and_modify(|known| *known = known.join(worst)).or_insert(worst);
    }
}

impl Comparer<'_> {
    /// The times of the frames and the seconds between two, if just one side holds frames.
    fn frame_times(&self, clips: [&Clip; 2]) -> Option<(Vec<f32>, f64)> {
        const MOST_FRAMES: usize = 1 << 20;
        let (clip, rate) = match self.context.sides.map(|side| side.storage.frame_rate) {
            [Some(rate), None] => (clips[0], rate),
            [None, Some(rate)] => (clips[1], rate),
            _ => return None,
        };
        // A channel that never changes has only its first and last frames.
        match clip.channels.iter().map(|channel| &channel.times).find(|times| times.len() > 2) {
            Some(times) => Some((times.to_vec(), f64::from(times[1] - times[0]))),
            None => Some((
                (0..clip.frame_count(rate).min(MOST_FRAMES)).map(|it| (it as f64 / rate) as f32).collect(),
                1.0 / rate,
            )),
        }
    }

    fn report(&self, name: &str, clips: [&Clip; 2], findings: &mut Findings) {
        let frames = self.frame_times(clips);
        let [a, b] = clips.map(|clip| f64::from(clip.duration()));
        if gap(a, b) > INSTANT + frames.as_ref().map_or(0.0, |frames| frames.1) {
            let message = format!("{name} lasts {} s in A and {} s in B", short(a), short(b));
            findings.differences.push(Finding::new("clip", message).by(gap(a, b)));
        }
        let mut all = self.motion(clips, frames.as_ref().map(|frames| &frames.0[..]));
        if self.has_other_channels {
            self.morph_weights(clips, &mut all);
            let others =
                clips.map(|it| it.channels.iter().filter(|it| it.property == Property::Other).collect::<Vec<_>>());
            if others[0].len() == others[1].len() {
                others[0].iter().zip(&others[1]).for_each(|(a, b)| self.other_property([a, b], &mut all));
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
            let node = subject.map(|(side, node)| node_called(noun, self.context.sides[side].scene, node) + ", ");
            let message = format!(
                "{name} differs{} in the {what} of {}, by up to {}{unit} at {}{} s",
                if is_between { " between frames" } else { "" },
                counted(count, noun),
                short(amount),
                node.unwrap_or_default(),
                short(time.into()),
            );
            let finding = Finding::new(if is_between { "resampled" } else { "clip" }, message).times(count).by(amount);
            match is_between {
                false => findings.differences.push(finding),
                true if differs => {}
                true => findings.if_exact(finding),
            }
        }
    }

    /// How far apart positions may be, given that frames may have been rounded, for a parent of scale 1.
    fn frame_rounding(&self, clips: [&Clip; 2]) -> f64 {
        let framed = (0..2).filter(|&side| self.context.sides[side].storage.frame_rate.is_some());
        let moves = framed.flat_map(|side| &clips[side].channels).filter(|it| it.property == Property::Translation);
        FRAME_ROUNDING * Aabb::around(moves.flat_map(|it| it.values.as_chunks().0).map(|&key| key.into())).diagonal()
    }

    fn motion(&self, clips: [&Clip; 2], frames: Option<&[f32]>) -> Deviations {
        let channels = clips.map(|clip| {
            let mut by_node = BTreeMap::<NodeId, Vec<&Channel>>::new();
            clip.channels
                .iter()
                .for_each(|it| it.moved_node().into_iter().for_each(|node| by_node.entry(node).or_default().push(it)));
            by_node
        });
        // A node without a counterpart is compared with itself standing still.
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
            let own = [0, 1].map(|at| channels[subject[at].0].get(&subject[at].1).map_or(&[][..], |it| it));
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
        // From one pose, the effect on the mesh is compared, which leaves the axes and the scale of a bone free.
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
        let bone_scale = Some(stretch(&to_world) / stretch(&to_bone)).filter(|it| it.is_normal()).unwrap_or(1.0);
        let (pivot, scale) = if by_effect { (worlds[0].translation, 1.0) } else { (DVec3::ZERO, bone_scale) };
        let measure = |time: f32| {
            let [a, b] = tracks.each_ref().map(|track| track.at(time));
            let [x, y] = [a, b].map(|matrix| matrix.transform_point3(pivot));
            let grown = |axis: usize| {
                let [x, y] = [a, b].map(|matrix| matrix.matrix3.col(axis).length());
                gap(x, y) / x.min(y).max(1.0)
            };
            // A bone that travels far keeps fewer digits.
            let apart = separation(x, y);
            let apart = if apart < 2.0 * f64::from(f32::EPSILON) * (x - pivot).length() { 0.0 } else { apart };
            [apart * scale, turn(&a, &b), (0..3).map(grown).fold(0.0, f64::max)]
        };
        let options = self.context.options;

        let tolerances = [
            (Aspect::Position, self.context.length + rounding * bone_scale),
            (Aspect::Rotation, options.angle_tolerance),
            (Aspect::Scale, options.attribute_tolerance),
        ];
        let (mut all, keys) = (Deviations::new(), key_times(channels.into_iter().flatten().copied()));
        scan(&mut all, (frames.is_some(), &keys), Some(subject[0]), tolerances, measure);
        frames.into_iter().for_each(|frames| scan(&mut all, (false, frames), Some(subject[0]), tolerances, measure));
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
                    node.map_or(Vec::new(), |it| self.context.sides[side].scene.morph_weights_of(it).to_vec())
                }
            };
            let measure = |time: f32| {
                let now = [0, 1].map(|side| weights(side, time));
                let shared = pieces[0].morphs.iter().filter_map(|(key, &a)| Some([a, *pieces[1].morphs.get(key)?]));
                let weight = |side: usize, target: usize| now[side].get(target).copied().unwrap_or(0.0);
                [shared.map(|[a, b]| gap(weight(0, a), weight(1, b))).fold(0.0, f64::max)]
            };
            let (times, subject) = (key_times(channels.into_iter().flatten()), pieces[0].node.map(|node| (0, node)));
            scan(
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
        scan(all, (false, &key_times(channels.into_iter())), None, [(Aspect::Other, tolerance)], measure);
    }
}
