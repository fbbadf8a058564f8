//! Keeps the lower [levels of detail](crate::Node::levels) of a node in step with it.

use glam::DAffine3;

use crate::{LocalTransform, Node, NodeId, Scene, Trs, inverse_or_identity};

impl Scene {
    /// The nodes that are a lower level of detail of another.
    pub fn level_nodes(&self) -> Vec<NodeId> {
        self.nodes.iter().flat_map(|node| &node.levels).copied().collect()
    }

    /// Runs `edit` while each lower level of detail is a sibling of its node. That is where a viewer shows it, so it
    /// moves with their parent, and goes with it. One that is no longer a level afterwards stays there.
    pub fn with_levels_attached<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        if self.level_nodes().is_empty() {
            return edit(self);
        }
        self.attach_levels();
        let result = edit(self);
        self.detach_levels();
        result
    }

    fn attach_levels(&mut self) {
        let levels: Vec<Vec<NodeId>> = self.nodes.iter().map(|node| node.levels.clone()).collect();
        for siblings in self.sibling_lists() {
            let added: Vec<NodeId> = siblings.iter().flat_map(|&node| &levels[node]).copied().collect();
            siblings.extend(added);
        }
    }

    fn detach_levels(&mut self) {
        /// Two parents whose transforms differ by less than this are in the same place.
        const SAME_PLACE: f64 = 1e-9;
        let parents = self.parents();
        let worlds = self.world_transforms();
        let is_level = self.mark(self.level_nodes());
        for siblings in self.sibling_lists() {
            siblings.retain(|&node| !is_level[node]);
        }
        let above = |node: NodeId| parents[node].map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
        for owner in self.nodes.ids() {
            for (rank, level) in self.nodes[owner].levels.clone().into_iter().enumerate() {
                // The edit may have given one of the two a new parent, which a group around the level makes up for.
                let offset = inverse_or_identity(&above(owner)) * above(level);
                if parents[owner] != parents[level] && !offset.abs_diff_eq(DAffine3::IDENTITY, SAME_PLACE) {
                    let transform = LocalTransform::Trs(Trs::nearest_to(&offset));
                    let group = self.add_node(None, Node { transform, children: vec![level], ..Node::default() });
                    self.nodes[owner].levels[rank] = group;
                }
            }
        }
    }

    /// The children of each node, and the roots of each root set.
    fn sibling_lists(&mut self) -> impl Iterator<Item = &mut Vec<NodeId>> {
        let children = self.nodes.iter_mut().map(|node| &mut node.children);
        children.chain(self.root_sets.iter_mut().map(|set| &mut set.nodes))
    }

    /// Where a node is about to be removed and some of its levels are to be kept, the finest takes over the others.
    pub(super) fn promote_levels(&mut self, keep: &[bool]) {
        for owner in self.nodes.ids().filter(|&node| !keep[node]) {
            let mut levels = std::mem::take(&mut self.nodes[owner].levels);
            levels.retain(|&level| keep[level]);
            if let Some((&finest, others)) = levels.split_first() {
                self.nodes[finest].levels = others.to_vec();
            }
        }
    }
}
