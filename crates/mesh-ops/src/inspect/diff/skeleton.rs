//! Pairs the bones of two scenes, and compares their tree and their stored pose.
//!
//! A node that a clip moves counts as a bone too, since formats without a hierarchy turn it into
//! one.

use glam::DAffine3;
use mesh_core::{NodeId, Scene, counted};
use mesh_geom::NONE;

use super::findings::{Finding, Findings, SIDES, Worst, format_amount, node_label};
use super::view::View;
use super::{Context, degrees, pair_by_name, separation};
use crate::hierarchy::flatten::Skeleton;

/// How the bones of the two scenes correspond.
pub struct Rig {
    /// The nodes of A and B that correspond.
    pub pairs: Vec<[NodeId; 2]>,
    /// For each node, the number of the bone that it moves with, or [`NONE`]. Paired bones share
    /// the index of their pair.
    pub bones: [Vec<u32>; 2],
    /// Whether weights can be compared.
    pub has_weights: bool,
    /// Whether the bones are stored in the same pose.
    pub has_one_pose: bool,
}

/// The largest angle, in degrees, between an axis of `a` and the same axis of `b`.
pub fn rotation_between(a: &DAffine3, b: &DAffine3) -> f64 {
    let axes = (0..3).map(|axis| [a, b].map(|matrix| matrix.matrix3.col(axis)));
    /// A shorter axis has no direction, and is compared as a scale instead.
    const MIN_AXIS_LENGTH: f64 = 1e-9;
    axes.filter(|axes| !axes.iter().any(|axis| axis.length() < MIN_AXIS_LENGTH))
        .map(|[a, b]| degrees(a, b))
        .fold(0.0, f64::max)
}

/// The skin bones, the nodes that clips move, and those of their ancestors that a flattened
/// skeleton would keep.
fn candidates(scene: &Scene) -> Vec<NodeId> {
    let skeleton = Skeleton::of(scene);
    let mut nodes: Vec<NodeId> = scene.nodes.ids().filter(|&node| skeleton.is_bone(node)).collect();
    nodes.sort_by_key(|&node| skeleton.carrier(node));
    nodes
}

/// Pairs bones by name, then by position, and then in order if equally many remain on each side.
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
    let is_skin_bone = scenes.map(|scene| scene.mark(scene.bones()));
    let is_moved = scenes.map(Scene::moved_by_clips);
    let mut pairs = pair(context, views, &scenes.map(candidates));
    pairs.retain(|pair| (0..2).any(|side| is_skin_bone[side][pair[side]] || is_moved[side][pair[side]]));
    let limited_side = context.side_lacking(|format| format.influences > 0);

    let mut next = pairs.len() as u32..;
    let mut bones = [0, 1].map(|side| vec![NONE; scenes[side].nodes.len()]);
    let mut bone_above = bones.clone();
    let mut unpaired = [Vec::new(), Vec::new()];
    for (side, scene) in scenes.into_iter().enumerate() {
        for (number, pair) in (0..).zip(&pairs) {
            bones[side][pair[side]] = number;
        }
        for node in scene.descend(&scene.roots()) {
            // glTF needs a bone for vertices that no bone moves, so a static root at the origin
            // does not count.
            let is_world = bone_above[side][node] == NONE
                && !is_moved[side][node]
                && !pairs.is_empty()
                && !scene.nodes[node].children.is_empty()
                && views[side].worlds[node] == DAffine3::from_translation(-context.origin);
            if bones[side][node] == NONE && is_skin_bone[side][node] && !is_world {
                bones[side][node] = next.next().unwrap_or(NONE);
                unpaired[side].push(node);
            } else if bones[side][node] == NONE {
                bones[side][node] = bone_above[side][node];
            }
            for &child in &scene.nodes[node].children {
                bone_above[side][child] = bones[side][node];
            }
        }
    }
    for (side, unpaired) in unpaired.iter().enumerate().filter(|(_, unpaired)| !unpaired.is_empty()) {
        let count = counted(unpaired.len(), "bone");
        let first = node_label("bone", scenes[side], unpaired[0]);
        match limited_side.filter(|&limited_side| limited_side != side) {
            Some(limited_side) => findings.note_unsupported("skeleton", &count, limited_side),
            None => {
                let what = if unpaired.len() == 1 { first } else { format!("{count}, such as {first}") };
                let message = format!("only {} has {what}", SIDES[side]);
                findings.differences.push(Finding::new("skeleton", message).times(unpaired.len()));
            }
        }
    }

    let skin_bones: Vec<[NodeId; 2]> =
        pairs.iter().copied().filter(|&[a, b]| is_skin_bone[0][a] && is_skin_bone[1][b]).collect();
    let reparented: Vec<_> = pairs.iter().filter(|&&[a, b]| bone_above[0][a] != bone_above[1][b]).collect();
    if let Some([first, _]) = reparented.first() {
        let count = counted(reparented.len(), "bone");
        let first = node_label("bone", scenes[0], *first);
        let message = format!("the parent of {count} differs, such as {first}");
        findings.differences.push(Finding::new("skeleton", message).times(reparented.len()));
    }
    let has_poses = !context.sides.iter().any(|side| side.storage.lacks_pose);
    let has_one_pose = has_poses && compare_poses(context, views, &skin_bones, findings);
    Rig { has_weights: limited_side.is_none() && !pairs.is_empty(), has_one_pose, pairs, bones }
}

/// Returns whether the rest poses are the same. Scale is not compared, since it may be baked into
/// the mesh and the children.
fn compare_poses(context: &Context, views: &[View; 2], skin_bones: &[[NodeId; 2]], findings: &mut Findings) -> bool {
    type Measure = fn(&DAffine3, &DAffine3) -> f64;
    let measures: [(Measure, f64, &str, &str); 2] = [
        (|a, b| separation(a.translation, b.translation), context.length, "position", ""),
        (rotation_between, context.options.angle_tolerance, "rotation", " degrees"),
    ];
    let known = findings.differences.len();
    for (measure, tolerance, what, unit) in measures {
        let all = skin_bones.iter().map(|&[a, b]| Worst::one(measure(&views[0].worlds[a], &views[1].worlds[b]), a));
        if let Some(Worst { count, amount, at }) =
            all.filter(|deviation| deviation.amount > tolerance).reduce(Worst::join)
        {
            let bones = counted(count, "bone");
            let bone = node_label("bone", context.sides[0].scene, at);
            let message =
                format!("the stored {what} of {bones} differs, by up to {}{unit} at {bone}", format_amount(amount));
            findings.differences.push(Finding::new("skeleton", message).times(count).by(amount));
        }
    }
    findings.differences.len() == known
}
