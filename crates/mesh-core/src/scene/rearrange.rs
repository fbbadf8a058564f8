//! Adds, moves and removes the objects of a scene. Every reference to them follows.

use crate::{Channel, Id, List, LocalTransform, Mesh, MeshId, Node, NodeId, RootSet, RootSetId, Scene, Skin, SkinId};

/// Removes the objects whose flag in `keep` is not set. Returns the new id of each old one.
pub(super) fn compact<I: Id, T>(list: &mut List<I, T>, keep: &[bool]) -> Vec<Option<I>> {
    let old = std::mem::take(list);
    old.into_iter().zip(keep).map(|(object, &is_kept)| is_kept.then(|| list.add(object))).collect()
}

/// As [`compact`], but a removed object leaves a `blank` in its place, so that the others keep their ids.
pub(super) fn blank_out<I: Id, T>(list: &mut List<I, T>, keep: &[bool], blank: impl Fn() -> T) -> Vec<Option<I>> {
    for (object, &is_kept) in list.iter_mut().zip(keep) {
        if !is_kept {
            *object = blank();
        }
    }
    list.ids().zip(keep).map(|(id, &is_kept)| is_kept.then_some(id)).collect()
}

impl Scene {
    /// Whether carried data that is not understood, such as an unknown glTF extension, may refer to objects by their
    /// index. A removed object then leaves a blank in its place.
    pub fn has_pinned_indices(&self) -> bool {
        !self.carried.opaque().is_empty()
    }

    /// Adds `node` as the last child of `parent`, or without a parent and in no root set.
    ///
    /// This does not mark the scene as [`rebuilt`](Self::rebuilt), which suits readers, and edits that only split the
    /// work of a node.
    pub fn add_node(&mut self, parent: Option<NodeId>, node: Node) -> NodeId {
        let id = self.nodes.add(node);
        if let Some(parent) = parent {
            self.nodes[parent].children.push(id);
        }
        id
    }

    /// As [`add_root`](Self::add_root), for a node that has nothing to do with the others. All that held of the
    /// source's structure still does, so the scene is not marked as [`rebuilt`](Self::rebuilt).
    pub fn add_independent_root(&mut self, node: Node) -> NodeId {
        let was_rebuilt = self.rebuilt;
        let id = self.add_root(node);
        self.rebuilt = was_rebuilt;
        id
    }

    /// Removes the nodes at the end of the list whose flag in `is_spare` is set. That changes the id of no other, so
    /// it suits a scene with [pinned indices](Self::has_pinned_indices) too.
    pub fn remove_trailing_nodes(&mut self, is_spare: &[bool]) {
        let mut kept = self.nodes.len();
        while kept > 0 && is_spare[kept - 1] && self.nodes[kept - 1].children.iter().all(|child| child.index() >= kept)
        {
            kept -= 1;
        }
        self.nodes.truncate(kept);
        self.remap(|node: NodeId| (node.index() < kept).then_some(node));
    }

    /// Adds `mesh` under a new parentless node of its name, and returns that node.
    pub fn add_mesh(&mut self, mesh: Mesh) -> NodeId {
        let name = mesh.name.clone();
        let mesh = Some(self.meshes.add(mesh));
        self.add_node(None, Node { name, mesh, ..Node::default() })
    }

    /// Adds `node` as the last child of `parent`.
    pub fn add_child(&mut self, parent: NodeId, node: Node) -> NodeId {
        self.rebuilt = true;
        self.add_node(Some(parent), node)
    }

    /// Adds `node` as a root of the set that a viewer shows.
    pub fn add_root(&mut self, node: Node) -> NodeId {
        let id = self.add_node(None, node);
        if let Some(shown) = self.shown_root_set() {
            self.root_sets[shown].nodes.push(id);
        }
        self.rebuilt = true;
        id
    }

    /// Moves the camera, the light and the colliders of `node` to a new child of the same name, which has `transform`.
    /// A rigid body stays, since all that is below it belongs to it.
    pub fn move_attachments_to_child(&mut self, node: NodeId, transform: LocalTransform) -> NodeId {
        let holder = &mut self.nodes[node];
        let child = Node {
            name: holder.name.clone(),
            transform,
            camera: holder.camera.take(),
            light: holder.light.take(),
            colliders: std::mem::take(&mut holder.colliders),
            // It may hold more about the camera or the light.
            carried: holder.carried.clone(),
            ..Node::default()
        };
        self.add_node(Some(node), child)
    }

    /// Gives each mesh a node, if no node has a mesh.
    pub fn place_meshes(&mut self) {
        if self.nodes.iter().all(|node| node.mesh.is_none()) {
            for mesh in self.meshes.ids() {
                self.add_root(Node { name: self.meshes[mesh].name.clone(), mesh: Some(mesh), ..Node::default() });
            }
        }
    }

    /// For each pair of a child and a new node, puts the new node between the child and its parent.
    pub fn insert_parents(&mut self, pairs: impl IntoIterator<Item = (NodeId, Node)>) {
        let mut replacements: Vec<NodeId> = self.nodes.ids().collect();
        let mut added = Vec::new();
        for (child, parent) in pairs {
            replacements[child] = NodeId(self.nodes.len() + added.len());
            added.push(Node { children: vec![child], ..parent });
        }
        let children = self.nodes.iter_mut().flat_map(|node| &mut node.children);
        for node in children.chain(self.root_sets.iter_mut().flat_map(|set| &mut set.nodes)) {
            *node = replacements[*node];
        }
        self.rebuilt |= !added.is_empty();
        self.nodes.extend(added);
    }

    /// Gives each node the parent in `parents`. A node that becomes a root is shown in the root sets that showed it
    /// before. Siblings come in the depth-first order of the old hierarchy.
    pub fn set_parents(&mut self, parents: &[Option<NodeId>]) {
        let order = self.descend(&self.roots());
        for set in self.root_sets.ids() {
            let mut shown = self.descend(&self.root_sets[set].nodes);
            shown.retain(|&node| parents[node].is_none());
            self.root_sets[set].nodes = shown;
        }
        for node in &mut self.nodes {
            node.children.clear();
        }
        for node in order {
            if let Some(parent) = parents[node] {
                self.nodes[parent].children.push(node);
            }
        }
        self.rebuilt = true;
    }

    /// Removes the nodes whose flag in `keep` is not set, with their joints, their channels and the clips that had no
    /// other channels. The bones of every skin must be kept, and so must the parent of a kept node.
    ///
    /// With [pinned indices](Self::has_pinned_indices), a removed node leaves a blank that nothing shows.
    pub fn retain_nodes(&mut self, keep: &[bool]) {
        if !keep.contains(&false) {
            return;
        }
        self.retain_channels(|channel| channel.node.is_none_or(|node| keep[node]));
        self.promote_levels(keep);
        let new_ids = if self.has_pinned_indices() {
            blank_out(&mut self.nodes, keep, Node::default)
        } else {
            compact(&mut self.nodes, keep)
        };
        self.remap(|node: NodeId| new_ids[node]);
        self.rebuilt = true;
    }

    /// Replaces the whole hierarchy by `nodes`, where `new_id` gives the node that takes the place of an old one.
    ///
    /// The root sets go, and so do the skins, so the new nodes must have none. Channels and joints follow their nodes,
    /// or go with them.
    pub fn replace_nodes(&mut self, nodes: List<NodeId, Node>, new_id: impl Fn(NodeId) -> Option<NodeId>) {
        self.nodes.clear();
        self.root_sets.clear();
        self.default_root_set = None;
        self.skins.clear();
        self.retain_channels(|channel| channel.node.is_none_or(|node| new_id(node).is_some()));
        self.remap(new_id);
        self.nodes = nodes;
    }

    /// Keeps the channels for which `keep` is true, and removes the clips that had no others.
    pub fn retain_channels(&mut self, keep: impl Fn(&Channel) -> bool) {
        self.clips.retain_mut(|clip| {
            let was_empty = clip.channels.is_empty();
            clip.channels.retain(&keep);
            was_empty || !clip.channels.is_empty()
        });
    }

    /// Keeps the meshes for which `keep` is true. The nodes of the others stay, without skin, instances or weights.
    pub fn retain_meshes(&mut self, keep: impl Fn(MeshId, &Mesh) -> bool) {
        let keep: Vec<bool> = self.meshes.entries().map(|(id, mesh)| keep(id, mesh)).collect();
        if !keep.contains(&false) {
            return;
        }
        for node in &mut self.nodes {
            if node.mesh.is_some_and(|mesh| !keep[mesh]) {
                node.skin = None;
                node.instances = None;
                node.morph_weights.clear();
            }
        }
        let new_ids = compact(&mut self.meshes, &keep);
        self.remap(|mesh: MeshId| new_ids[mesh]);
    }

    /// Keeps the root sets for which `keep` is true. If the default one goes, the first that stays is the default.
    pub fn retain_root_sets(&mut self, keep: impl Fn(&RootSet) -> bool) {
        let keep: Vec<bool> = self.root_sets.iter().map(keep).collect();
        let new_ids = compact(&mut self.root_sets, &keep);
        let first = self.root_sets.ids().next();
        self.remap(|set: RootSetId| new_ids[set].or(first));
    }

    /// Keeps the skins for which `keep` is true.
    pub fn retain_skins(&mut self, keep: impl Fn(SkinId, &Skin) -> bool) {
        let keep: Vec<bool> = self.skins.entries().map(|(id, skin)| keep(id, skin)).collect();
        let new_ids = compact(&mut self.skins, &keep);
        self.remap(|skin: SkinId| new_ids[skin]);
    }
}
