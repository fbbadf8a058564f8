//! Chooses the bones of a flattened scene, and folds the nodes between them into their transforms and clips.

use mesh_core::{Channel, List, LocalTransform, Node, NodeId, Scene, Skin, Weights};

use crate::hierarchy::similarity::Similarity;

/// The nodes that stay as bones when a scene is flattened.
pub struct Skeleton {
    /// The node of each bone.
    nodes: Vec<NodeId>,
    /// For each node, the number of the bone that it is.
    bones: Vec<Option<usize>>,
    /// For each node, the number of the nearest bone above it.
    bones_above: Vec<Option<usize>>,
    /// For each node, the transform from its parent to that bone.
    prefixes: Vec<Similarity>,
}

impl Skeleton {
    /// A skeleton without bones.
    pub fn none(scene: &Scene) -> Self {
        let count = scene.nodes.len();
        Self {
            nodes: Vec::new(),
            bones: vec![None; count],
            bones_above: vec![None; count],
            prefixes: vec![Similarity::IDENTITY; count],
        }
    }

    /// The bones of the skins, the nodes that clips move, and those of their ancestors that cannot be folded away.
    pub fn of(scene: &Scene) -> Self {
        let mut skeleton = Self::none(scene);
        let mut animated: Vec<NodeId> =
            scene.clips.iter().flat_map(|clip| &clip.channels).filter_map(Channel::moved_node).collect();
        animated.sort_unstable();
        for node in scene.bones().into_iter().chain(animated) {
            skeleton.add(node);
        }

        let order = scene.descend(&scene.roots());
        let locals: Vec<Option<Similarity>> =
            scene.nodes.iter().map(|node| Similarity::of(&node.transform.matrix())).collect();
        let mut leads_to_bone = vec![false; scene.nodes.len()];
        for &node in order.iter().rev() {
            leads_to_bone[node] =
                skeleton.bones[node].is_some() || scene.nodes[node].children.iter().any(|&it| leads_to_bone[it]);
        }
        for node in order {
            if leads_to_bone[node] && locals[node].is_none() {
                skeleton.add(node);
            }
            let (above, prefix) = match (skeleton.bones[node], locals[node]) {
                (None, Some(local)) => (skeleton.bones_above[node], skeleton.prefixes[node].then(&local)),
                (bone, _) => (bone.or(skeleton.bones_above[node]), Similarity::IDENTITY),
            };
            for &child in &scene.nodes[node].children {
                skeleton.bones_above[child] = above;
                skeleton.prefixes[child] = prefix;
            }
        }
        skeleton
    }

    fn add(&mut self, node: NodeId) {
        if self.bones[node].is_none() {
            self.bones[node] = Some(self.nodes.len());
            self.nodes.push(node);
        }
    }

    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_bone(&self, node: NodeId) -> bool {
        self.bones[node].is_some()
    }

    /// The bone that `node` moves with.
    pub fn carrier(&self, node: NodeId) -> Option<u16> {
        self.bones[node].or(self.bones_above[node]).map(|bone| bone as u16)
    }

    /// `weights`, which name the bones of `skin`, renumbered for this skeleton; `None` if no bones are kept.
    pub fn rebind(&self, mut weights: Weights, skin: &Skin) -> Option<Weights> {
        let bones = skin.bones.iter().map(|&node| Some(self.bones[node]? as u16)).collect::<Option<Vec<u16>>>()?;
        if bones.iter().enumerate().any(|(old, &new)| usize::from(new) != old) {
            weights.bones.update(|_, old| bones.get(usize::from(old)).copied().unwrap_or(0));
        }
        (!bones.is_empty()).then_some(weights)
    }

    /// Makes the bones the scene's only nodes, with its one skin and the channels that move them.
    pub fn replace_hierarchy(&self, scene: &mut Scene) {
        let bone = |&node: &NodeId| {
            let Node { name, transform, carried, .. } = &scene.nodes[node];
            let transform = LocalTransform::Trs(self.prefixes[node].fold_into(transform.trs()));
            Node { name: name.clone(), transform, carried: carried.clone(), ..Node::default() }
        };
        let mut nodes: List<NodeId, Node> = self.nodes.iter().map(bone).collect();
        for (bone, &old) in nodes.ids().zip(&self.nodes) {
            if let Some(parent) = self.bones_above[old] {
                nodes[parent].children.push(bone);
            }
        }
        scene.retain_channels(|channel| channel.moved_node().is_some_and(|node| self.is_bone(node)));
        for channel in scene.channels_mut() {
            if let Some(node) = channel.node {
                self.prefixes[node].fold_into_keys(channel);
            }
        }
        // The bones have no rigid bodies for joints to link.
        scene.joints.clear();
        scene.replace_nodes(nodes, |old| self.bones[old].map(NodeId));
        if !scene.nodes.is_empty() {
            scene.skins.push(Skin::bound_at(scene.nodes.ids().collect(), &scene.world_transforms()));
        }
    }
}
