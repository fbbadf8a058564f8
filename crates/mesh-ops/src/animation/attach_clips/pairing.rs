//! Pairs the nodes of a clip file with those of the character, and finds the unpaired nodes between them.

use foldhash::HashMap;
use glam::DAffine3;
use mesh_core::{Channel, Interpolation, NodeId, Scene, Trs};

/// Keys that differ by less than this fraction count as constant. Exporters key every node, with rounding noise.
const KEY_NOISE: f32 = 1e-5;

/// A node of the clip file whose keys go to a node of the character.
pub struct Pair {
    pub source: NodeId,
    pub target: NodeId,
    /// Whether the target is a bone of a skin.
    pub is_bone: bool,
    /// The index of the nearest pair above the source.
    pub parent: Option<usize>,
    /// Whether that is also the nearest pair above the target.
    pub has_same_parent: bool,
    /// The source's unpaired ancestors below that pair, from the top down.
    pub source_path: Vec<NodeId>,
    /// The same for the target.
    pub target_path: Vec<NodeId>,
}

/// The hierarchies of the character and of the clip file.
pub struct Rigs<'a> {
    pub target: &'a Scene,
    pub source: &'a Scene,
    /// Parents come before their children.
    pub pairs: Vec<Pair>,
    /// For each source node, whether it or a descendant is paired, so that its keys have an effect.
    pub leads_to_pair: Vec<bool>,
    /// For each source node, whether its transform is not the same throughout all the clips.
    pub moves: Vec<bool>,
    /// For each source node, its transform: as its keys have it if they are constant, and else as it is stored.
    pub source_locals: Vec<Trs>,
}

impl<'a> Rigs<'a> {
    pub fn new(target: &'a Scene, source: &'a Scene) -> Self {
        let (moves, source_locals) = constant_transforms(source);
        let counterparts = counterparts(target, source, &moves);
        let is_bone = target.mark(target.bones());
        let source_parents = source.parents();
        let target_parents = target.parents();
        let is_paired_target = target.mark(counterparts.iter().flatten().copied());

        let mut pairs: Vec<Pair> = Vec::new();
        let mut pair_of = vec![None; source.nodes.len()];
        for node in source.descend(&source.roots()) {
            let Some(counterpart) = counterparts[node] else { continue };
            let (source_above, source_path) = path_up(node, &source_parents, |node| counterparts[node].is_some());
            let (target_above, target_path) = path_up(counterpart, &target_parents, |node| is_paired_target[node]);
            pair_of[node] = Some(pairs.len());
            pairs.push(Pair {
                source: node,
                target: counterpart,
                is_bone: is_bone[counterpart],
                parent: source_above.and_then(|above| pair_of[above]),
                has_same_parent: source_above.and_then(|above| counterparts[above]) == target_above,
                source_path,
                target_path,
            });
        }
        let leads_to_pair = source.with_ancestors(counterparts.iter().map(Option::is_some).collect());
        Self { target, source, pairs, leads_to_pair, moves, source_locals }
    }

    /// The product of the transforms of these nodes of the clip file.
    pub fn source_transform(&self, path: &[NodeId]) -> DAffine3 {
        path.iter().fold(DAffine3::IDENTITY, |above, &node| above * self.source_locals[node].matrix())
    }

    /// The product of the transforms of these nodes of the character.
    pub fn target_transform(&self, path: &[NodeId]) -> DAffine3 {
        path.iter().fold(DAffine3::IDENTITY, |above, &node| above * self.target.nodes[node].transform.matrix())
    }
}

/// The nearest paired ancestor of `node`, and the ancestors below that one from the top down.
fn path_up(
    node: NodeId,
    parents: &[Option<NodeId>],
    is_paired: impl Fn(NodeId) -> bool,
) -> (Option<NodeId>, Vec<NodeId>) {
    let mut path = Vec::new();
    let mut above = parents[node];
    while let Some(unpaired) = above.filter(|&ancestor| !is_paired(ancestor)) {
        path.push(unpaired);
        above = parents[unpaired];
    }
    path.reverse();
    (above, path)
}

/// For each source node, the target node that takes its keys.
///
/// A static node above the bones, such as Blender's "Armature", is left unpaired even if both files have it. It holds
/// each file's own scale and axes, or the character's place in its scene, none of which a clip should replace.
fn counterparts(target: &Scene, source: &Scene, moves: &[bool]) -> Vec<Option<NodeId>> {
    let mut by_name = HashMap::default();
    for node in target.bones().into_iter().chain(target.nodes.ids()) {
        if !target.nodes[node].name.is_empty() {
            by_name.entry(&target.nodes[node].name).or_insert(node);
        }
    }
    let is_bone = target.mark(target.bones());
    let is_above_bone = target.with_ancestors(is_bone.clone());
    let is_keyed = source.moved_by_clips();

    let mut counterparts = vec![None; source.nodes.len()];
    // Where several source nodes share a name, one that is animated comes first.
    let (keyed, others): (Vec<NodeId>, Vec<NodeId>) = source.nodes.ids().partition(|&node| is_keyed[node]);
    for node in keyed.into_iter().chain(others) {
        let name = &source.nodes[node].name;
        let Some(&namesake) = by_name.get(name) else { continue };
        if is_bone[namesake] || moves[node] || (is_keyed[node] && !is_above_bone[namesake]) {
            counterparts[node] = by_name.remove(name);
        }
    }
    counterparts
}

/// For each node: whether its keys vary, and its transform with those keys applied that do not.
fn constant_transforms(scene: &Scene) -> (Vec<bool>, Vec<Trs>) {
    let mut moves = vec![false; scene.nodes.len()];
    let mut first_channels = HashMap::<_, &Channel>::default();
    for channel in scene.channels() {
        let Some(node) = channel.moved_node() else { continue };
        let first = *first_channels.entry((node, channel.property)).or_insert(channel);
        moves[node] |= !holds_value(channel, first_value(first));
    }
    let mut locals: Vec<Trs> = scene.nodes.iter().map(|node| node.transform.trs()).collect();
    for (&(node, _), channel) in &first_channels {
        if !moves[node] {
            channel.pose(0.0, &mut locals[node]);
        }
    }
    (moves, locals)
}

fn first_value(channel: &Channel) -> &[f32] {
    let width = channel.width();
    &channel.values[channel.values_per_key() / 2 * width..][..width]
}

fn holds_value(channel: &Channel, value: &[f32]) -> bool {
    let noise = KEY_NOISE * value.iter().fold(0.0, |largest: f32, number| largest.max(number.abs()));
    for (index, key) in channel.values.chunks_exact(value.len()).enumerate() {
        let is_tangent = channel.interpolation == Interpolation::Cubic && index % 3 != 1;
        for (number, held) in key.iter().zip(value) {
            if (number - if is_tangent { 0.0 } else { *held }).abs() > noise {
                return false;
            }
        }
    }
    true
}
