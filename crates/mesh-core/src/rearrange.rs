//! Adds, moves and removes nodes and skins, with every reference to them following.

use crate::{Material, Node, Scene, Skin};

/// The new number of each thing that is kept.
fn renumber<T>(things: &mut Vec<T>, keep: &[bool]) -> Vec<Option<usize>> {
    let (mut next, mut flags) = (0.., keep.iter());
    things.retain(|_| flags.next() == Some(&true));
    keep.iter().map(|&keep| keep.then(|| next.next()).flatten()).collect()
}

impl Scene {
    /// Adds `node` as the last child of `parent`, and returns its index.
    pub fn add_child(&mut self, parent: usize, node: Node) -> usize {
        let index = self.nodes.len();
        self.nodes.push(node);
        self.nodes[parent].children.push(index);
        self.rebuilt = true;
        index
    }

    /// Adds `node` as a root of the set that a viewer shows, and returns its index.
    pub fn add_root(&mut self, node: Node) -> usize {
        let index = self.nodes.len();
        self.nodes.push(node);
        self.root_sets.get_mut(self.default_root_set.unwrap_or(0)).into_iter().for_each(|set| set.nodes.push(index));
        self.rebuilt = true;
        index
    }

    /// Gives each mesh a node, if the scene has meshes and places none.
    pub fn place_meshes(&mut self) {
        if self.nodes.iter().all(|node| node.mesh.is_none()) {
            for mesh in 0..self.meshes.len() {
                self.add_root(Node { name: self.meshes[mesh].name.clone(), mesh: Some(mesh), ..Node::default() });
            }
        }
    }

    /// Puts a new node between each of `children` and its parent.
    pub fn insert_parents(&mut self, children: impl IntoIterator<Item = (usize, Node)>) {
        let mut stand_ins: Vec<usize> = (0..self.nodes.len()).collect();
        let mut added = Vec::new();
        for (child, parent) in children {
            stand_ins[child] = self.nodes.len() + added.len();
            added.push(Node { children: vec![child], ..parent });
        }
        let lists = self.nodes.iter_mut().map(|node| &mut node.children);
        let lists = lists.chain(self.root_sets.iter_mut().map(|set| &mut set.nodes));
        lists.flatten().for_each(|node| *node = stand_ins[*node]);
        self.rebuilt |= !added.is_empty();
        self.nodes.extend(added);
    }

    /// Gives each node the parent in `parents`. A node that becomes a root is shown wherever it was before, and
    /// siblings come in the order in which they were visited.
    pub fn set_parents(&mut self, parents: &[Option<usize>]) {
        let roots_of = |nodes: &[usize]| self.descend(nodes).into_iter().filter(|&it| parents[it].is_none()).collect();
        let sets: Vec<Vec<usize>> = self.root_sets.iter().map(|set| roots_of(&set.nodes)).collect();
        let order = self.descend(&self.roots());
        self.root_sets.iter_mut().zip(sets).for_each(|(set, nodes)| set.nodes = nodes);
        self.nodes.iter_mut().for_each(|node| node.children.clear());
        for node in order {
            parents[node].into_iter().for_each(|parent| self.nodes[parent].children.push(node));
        }
        self.rebuilt = true;
    }

    /// Marks the ancestors of the `marked` nodes too.
    pub fn with_ancestors(&self, mut marked: Vec<bool>) -> Vec<bool> {
        for node in self.descend(&self.roots()).into_iter().rev() {
            marked[node] |= self.nodes[node].children.iter().any(|&child| marked[child]);
        }
        marked
    }

    /// For each node, whether it is among `nodes`.
    pub fn mark(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut marked = vec![false; self.nodes.len()];
        nodes.into_iter().for_each(|node| marked[node] = true);
        marked
    }

    /// Removes the nodes that `keep` turns down, with their channels and the clips that had no others. The joints of
    /// every skin must be kept, and so must the parent of a kept node.
    ///
    /// Where carried data may refer to nodes by number, a removed one leaves a blank that nothing shows.
    pub fn retain_nodes(&mut self, keep: &[bool]) {
        if keep.iter().all(|&keep| keep) {
            return;
        }
        let numbers = if self.carried.opaque().is_empty() {
            renumber(&mut self.nodes, keep)
        } else {
            self.nodes.iter_mut().zip(keep).filter(|(_, keep)| !**keep).for_each(|(node, _)| *node = Node::default());
            (0..keep.len()).map(|node| keep[node].then_some(node)).collect()
        };
        let lists = (self.nodes.iter_mut().map(|node| &mut node.children))
            .chain(self.root_sets.iter_mut().map(|set| &mut set.nodes))
            .chain(self.skins.iter_mut().map(|skin| &mut skin.joints));
        lists.for_each(|list| *list = list.iter().filter_map(|&node| numbers[node]).collect());
        self.retain_channels(|channel| channel.node.is_none_or(|node| keep[node]));
        for channel in self.clips.iter_mut().flat_map(|clip| &mut clip.channels) {
            channel.node = channel.node.and_then(|node| numbers[node]);
        }
        self.rebuilt = true;
    }

    /// Removes the channels that `keep` turns down, and the clips that had no others.
    pub fn retain_channels(&mut self, keep: impl Fn(&crate::Channel) -> bool) {
        self.clips.retain_mut(|clip| {
            let was_empty = clip.channels.is_empty();
            clip.channels.retain(&keep);
            was_empty || !clip.channels.is_empty()
        });
    }

    /// Removes the skins that `keep`, given each with its number, turns down.
    pub fn retain_skins(&mut self, keep: impl Fn(usize, &Skin) -> bool) {
        let keep: Vec<bool> = self.skins.iter().enumerate().map(|(number, skin)| keep(number, skin)).collect();
        let numbers = renumber(&mut self.skins, &keep);
        self.nodes.iter_mut().for_each(|node| node.skin = node.skin.and_then(|skin| numbers[skin]));
    }

    /// Removes the materials that `keep` turns down. Where carried data may refer to materials by number, a removed one
    /// leaves a blank. Images keep their places, and lose their data if no other material uses them.
    pub fn retain_materials(&mut self, keep: &[bool]) {
        let mut wanted = vec![None; self.images.len()];
        for (material, &keep) in self.materials.iter().zip(keep) {
            for texture in &material.textures {
                *wanted[texture.image].get_or_insert(false) |= keep;
            }
        }
        for (image, _) in self.images.iter_mut().zip(wanted).filter(|(_, wanted)| *wanted == Some(false)) {
            image.data = Default::default();
        }
        if !self.carried.opaque().is_empty() {
            for (material, _) in self.materials.iter_mut().zip(keep).filter(|(_, keep)| !**keep) {
                *material = Material::named("");
            }
            return;
        }
        let numbers = renumber(&mut self.materials, keep);
        for surface in self.surfaces_mut() {
            surface.material = surface.material.and_then(|old| numbers[old]);
            surface.carried.renumber_materials(&numbers);
        }
    }
}
