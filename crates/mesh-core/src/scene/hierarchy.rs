//! Walks the node hierarchy, without recursion, since a chain of nodes can be very long.

use glam::DAffine3;

use crate::{NodeId, Property, RootSetId, Scene};

impl Scene {
    /// The parent of each node.
    pub fn parents(&self) -> Vec<Option<NodeId>> {
        let mut parents = vec![None; self.nodes.len()];
        for (parent, node) in self.nodes.entries() {
            for &child in &node.children {
                parents[child] = Some(parent);
            }
        }
        parents
    }

    /// The nodes without a parent.
    pub fn roots(&self) -> Vec<NodeId> {
        let parents = self.parents();
        self.nodes.ids().filter(|&node| parents[node].is_none()).collect()
    }

    /// `roots` and all their descendants, each once, in depth-first order: a node comes before its children.
    pub fn descend(&self, roots: &[NodeId]) -> Vec<NodeId> {
        let mut seen = vec![false; self.nodes.len()];
        let mut order = Vec::new();
        let mut pending: Vec<NodeId> = roots.iter().rev().copied().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                order.push(node);
                pending.extend(self.nodes[node].children.iter().rev());
            }
        }
        order
    }

    /// For each node, whether it is among `nodes`.
    pub fn mark(&self, nodes: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        self.nodes.mark(nodes)
    }

    /// `marked`, a flag for each node, with the ancestors of the marked nodes marked too.
    pub fn with_ancestors(&self, mut marked: Vec<bool>) -> Vec<bool> {
        for node in self.descend(&self.roots()).into_iter().rev() {
            marked[node] |= self.nodes[node].children.iter().any(|&child| marked[child]);
        }
        marked
    }

    /// A node that has two parents or lies on or under a cycle, if there is one.
    pub fn find_misplaced_node(&self) -> Option<NodeId> {
        let mut has_parent = vec![false; self.nodes.len()];
        for &child in self.nodes.iter().flat_map(|node| &node.children) {
            if std::mem::replace(&mut has_parent[child], true) {
                return Some(child);
            }
        }
        let is_reached = self.mark(self.descend(&self.roots()));
        self.nodes.ids().find(|&node| !is_reached[node])
    }

    /// The most nodes on a path from a root to a leaf.
    pub fn depth(&self) -> usize {
        let mut depths = vec![1; self.nodes.len()];
        for parent in self.descend(&self.roots()) {
            for &child in &self.nodes[parent].children {
                depths[child] = depths[parent] + 1;
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// The root set that a viewer shows; `None` if the scene has no root sets.
    pub fn shown_root_set(&self) -> Option<RootSetId> {
        let shown = self.default_root_set.unwrap_or(RootSetId(0));
        (shown.index() < self.root_sets.len()).then_some(shown)
    }

    /// The nodes of the root set that a viewer shows, hidden ones included, a node before its children.
    pub fn loaded_nodes(&self) -> Vec<NodeId> {
        let mut nodes = match self.shown_root_set() {
            Some(set) => self.descend(&self.root_sets[set].nodes),
            None => self.descend(&self.roots()),
        };
        let is_in_level = self.mark(self.descend(&self.level_nodes()));
        nodes.retain(|&node| !is_in_level[node]);
        nodes
    }

    /// The nodes that a viewer shows before any clip plays, a node before its children.
    pub fn shown_nodes(&self) -> Vec<NodeId> {
        let hidden: Vec<NodeId> = self.nodes.ids().filter(|&node| self.nodes[node].hidden).collect();
        let is_hidden = self.mark(self.descend(&hidden));
        let mut nodes = self.loaded_nodes();
        nodes.retain(|&node| !is_hidden[node]);
        nodes
    }

    /// For each node, whether a viewer turns it on and off with its descendants: it is hidden, a clip hides or shows
    /// it, it is one of several levels of detail, or it carries a setting that they inherit. A rigid body counts
    /// too. An edit may not take anything out from under such a node.
    pub fn switches(&self) -> Vec<bool> {
        let animated = self.channels().filter(|channel| channel.property == Property::Visibility);
        let mut is_switch = self.mark(animated.filter_map(|channel| channel.node).chain(self.level_nodes()));
        for (id, node) in self.nodes.entries() {
            is_switch[id] |=
                node.hidden || !node.levels.is_empty() || node.body.is_some() || node.carried.is_inherited();
        }
        is_switch
    }

    /// For each node, whether it is one of the [`switches`](Self::switches) or lies under one.
    pub fn switched_nodes(&self) -> Vec<bool> {
        let is_switch = self.switches();
        self.mark(self.descend(&Vec::from_iter(self.nodes.ids().filter(|&node| is_switch[node]))))
    }

    /// Each node's transform to the world, in the stored pose.
    pub fn world_transforms(&self) -> Vec<DAffine3> {
        let mut worlds: Vec<DAffine3> = self.nodes.iter().map(|node| node.transform.matrix()).collect();
        for parent in self.descend(&self.roots()) {
            for &child in &self.nodes[parent].children {
                worlds[child] = worlds[parent] * worlds[child];
            }
        }
        worlds
    }
}
