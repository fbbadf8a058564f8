//! Pairs the bones of two scenes, and compares their tree and their stored pose.
//!
//! A node that a clip moves counts as a bone too, since formats without a hierarchy make it one.

use glam::DAffine3;
use mesh_core::{NodeId, Scene, counted};
use mesh_geom::NONE;

use super::findings::{Finding, Findings, SIDES, Worst, node_called, short};
use super::view::View;
use super::{Context, degrees, pair_by_name, separation};
use crate::hierarchy::flatten::Skeleton;

pub struct Rig {
    /// The nodes that stand for each other.
    pub pairs: Vec<[NodeId; 2]>,
    /// For each node, the bone that it moves with, or [`NONE`]. The number of a pair is that of both its bones.
    pub bones: [Vec<u32>; 2],
    /// Whether weights can be compared.
    pub has_weights: bool,
    /// Whether the bones are stored in the same pose.
    pub has_one_pose: bool,
}

/// The most degrees by which an axis of `a` points away from that of `b`.
pub fn turn(a: &DAffine3, b: &DAffine3) -> f64 {
    let axes = (0..3).map(|axis| [a, b].map(|matrix| matrix.matrix3.col(axis)));
    // An axis without length points nowhere, and is a matter of scale.
    axes.filter(|axes| !axes.iter().any(|it| it.length() < 1e-9)).map(|[a, b]| degrees(a, b)).fold(0.0, f64::max)
}

/// The joints, the nodes that clips move, and those above them that a flat skeleton would keep.
fn candidates(scene: &Scene) -> Vec<NodeId> {
    let skeleton = Skeleton::of(scene);
    let mut nodes: Vec<NodeId> = scene.nodes.ids().filter(|&node| skeleton.is_bone(node)).collect();
    nodes.sort_by_key(|&node| skeleton.carrier(node));
    nodes
}

/// By name, then by place, and then in order if as many remain on each side.
fn pair(context: &Context, views: &[View; 2], nodes: &[Vec<NodeId>; 2]) -> Vec<[NodeId; 2]> {
    /// How many unpaired bones are tried for each, which keeps the time linear.
    const LOOKAHEAD: usize = 1 << 10;
    let name = |side: usize, node: NodeId| &context.sides[side].scene.nodes[node].name[..];
    let (named, rest) = pair_by_name([0, 1].map(|side| nodes[side].iter().map(|&node| name(side, node)).collect()));
    let mut pairs: Vec<[NodeId; 2]> = named.into_iter().map(|[a, b]| [nodes[0][a], nodes[1][b]]).collect();
    let [mut ours, mut theirs] =
        [0, 1].map(|side| rest[side].iter().map(|&at| nodes[side][at]).collect::<std::collections::VecDeque<_>>());
    ours.retain(|&a| {
        let is_there =
            |&b: &NodeId| separation(views[0].worlds[a].translation, views[1].worlds[b].translation) <= context.length;
        let found = theirs.iter().take(LOOKAHEAD).position(is_there).and_then(|at| theirs.remove(at));
        pairs.extend(found.map(|b| [a, b]));
        found.is_none()
    });
    if ours.len() == theirs.len() {
        pairs.extend(ours.into_iter().zip(theirs).map(|(a, b)| [a, b]));
    }
    pairs
}

pub(super) fn compare(context: &Context, views: &[View; 2], findings: &mut Findings) -> Rig {
    let scenes = context.sides.map(|side| side.scene);
    let is_joint = scenes.map(|scene| scene.mark(scene.bones()));
    let is_moved = scenes.map(Scene::moved_by_clips);
    let mut pairs = pair(context, views, &scenes.map(candidates));
    pairs.retain(|pair| (0..2).any(|side| is_joint[side][pair[side]] || is_moved[side][pair[side]]));
    let unable = context.unable(|format| format.influences > 0);

    let mut next = pairs.len() as u32..;
    let mut bones = [0, 1].map(|side| vec![NONE; scenes[side].nodes.len()]);
    let mut above = bones.clone();
    let mut lone = [Vec::new(), Vec::new()];
    for (side, scene) in scenes.into_iter().enumerate() {
        (0..).zip(&pairs).for_each(|(number, pair)| bones[side][pair[side]] = number);
        for node in scene.descend(&scene.roots()) {
            // glTF needs a joint for what no bone moves, and a still root at the origin is as good as none.
            let is_world = above[side][node] == NONE
                && !is_moved[side][node]
                && !pairs.is_empty()
                && !scene.nodes[node].children.is_empty()
                && views[side].worlds[node] == DAffine3::from_translation(-context.origin);
            if bones[side][node] == NONE && is_joint[side][node] && !is_world {
                bones[side][node] = next.next().unwrap_or(NONE);
                lone[side].push(node);
            } else if bones[side][node] == NONE {
                bones[side][node] = above[side][node];
            }
            scene.nodes[node].children.iter().for_each(|&child| above[side][child] = bones[side][node]);
        }
    }
    for (side, lone) in lone.iter().enumerate().filter(|(_, lone)| !lone.is_empty()) {
        let (count, first) = (counted(lone.len(), "bone"), node_called("bone", scenes[side], lone[0]));
        match unable.filter(|&unable| unable != side) {
            Some(unable) => findings.unheld("skeleton", &count, unable),
            None => {
                let what = if lone.len() == 1 { first } else { format!("{count}, such as {first}") };
                let message = format!("only {} has {what}", SIDES[side]);
                findings.differences.push(Finding::new("skeleton", message).times(lone.len()));
            }
        }
    }

    let joints: Vec<[NodeId; 2]> = pairs.iter().copied().filter(|&[a, b]| is_joint[0][a] && is_joint[1][b]).collect();
    let adopted: Vec<_> = pairs.iter().filter(|&&[a, b]| above[0][a] != above[1][b]).collect();
    if let Some([first, _]) = adopted.first() {
        let (count, first) = (counted(adopted.len(), "bone"), node_called("bone", scenes[0], *first));
        let message = format!("the parent of {count} differs, such as {first}");
        findings.differences.push(Finding::new("skeleton", message).times(adopted.len()));
    }
    let has_poses = !context.sides.iter().any(|side| side.storage.lacks_pose);
    let has_one_pose = has_poses && compare_poses(context, views, &joints, findings);
    Rig { has_weights: unable.is_none() && !pairs.is_empty(), has_one_pose, pairs, bones }
}

/// Returns whether they are the same. A bone's scale shows in its mesh and its children, and may be baked into them.
fn compare_poses(context: &Context, views: &[View; 2], joints: &[[NodeId; 2]], findings: &mut Findings) -> bool {
    type Measure = fn(&DAffine3, &DAffine3) -> f64;
    let measures: [(Measure, f64, &str, &str); 2] = [
        (|a, b| separation(a.translation, b.translation), context.length, "position", ""),
        (turn, context.options.angle_tolerance, "rotation", " degrees"),
    ];
    let known = findings.differences.len();
    for (measure, tolerance, what, unit) in measures {
        let all = joints.iter().map(|&[a, b]| Worst::one(measure(&views[0].worlds[a], &views[1].worlds[b]), a));
        if let Some(Worst { count, amount, at }) = all.filter(|it| it.amount > tolerance).reduce(Worst::join) {
            let (bones, bone) = (counted(count, "bone"), node_called("bone", context.sides[0].scene, at));
            let message = format!("the stored {what} of {bones} differs, by up to {}{unit} at {bone}", short(amount));
            findings.differences.push(Finding::new("skeleton", message).times(count).by(amount));
        }
    }
    findings.differences.len() == known
}
