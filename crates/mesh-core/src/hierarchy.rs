//! Walks the node hierarchy, without recursion, since a chain of nodes can be very long.

use glam::DAffine3;

use crate::{Scene, Skin, inverse_or_identity};

/// One appearance of a mesh in the world.
#[derive(Clone, Debug)]
pub struct Placement<'a> {
    /// `None` in a file that has meshes but places none.
    pub node: Option<usize>,
    /// Its number in the scene.
    pub mesh: usize,
    /// The skin that places it instead, if any.
    pub skin: Option<usize>,
    /// From the mesh's space to the world, for surfaces that no skin places.
    pub world: DAffine3,
    /// Those that it is shown with.
    pub morph_weights: &'a [f64],
}

impl Scene {
    /// The parent of each node.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut parents = vec![None; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.children.iter().for_each(|&child| parents[child] = Some(index));
        }
        parents
    }

    /// The nodes without a parent.
    pub fn roots(&self) -> Vec<usize> {
        self.parents().iter().enumerate().filter(|(_, parent)| parent.is_none()).map(|(node, _)| node).collect()
    }

    /// `roots` and all their descendants, each once, a node before its children.
    pub fn descend(&self, roots: &[usize]) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let mut order = Vec::new();
        let mut pending: Vec<usize> = roots.iter().rev().copied().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                order.push(node);
                pending.extend(self.nodes[node].children.iter().rev());
            }
        }
        order
    }

    /// A node that has two parents or lies on or under a cycle, if there is one.
    pub fn find_misplaced_node(&self) -> Option<usize> {
        let mut has_parent = vec![false; self.nodes.len()];
        let mut children = self.nodes.iter().flat_map(|node| &node.children).copied();
        children.find(|&child| std::mem::replace(&mut has_parent[child], true)).or_else(|| {
            let mut reached = vec![false; self.nodes.len()];
            self.descend(&self.roots()).into_iter().for_each(|node| reached[node] = true);
            reached.iter().position(|&reached| !reached)
        })
    }

    /// The most nodes on a path from a root to a leaf.
    pub fn depth(&self) -> usize {
        let mut depths = vec![1; self.nodes.len()];
        for parent in self.descend(&self.roots()) {
            self.nodes[parent].children.iter().for_each(|&child| depths[child] = depths[parent] + 1);
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// The nodes that a viewer shows, a node before its children.
    pub fn shown_nodes(&self) -> Vec<usize> {
        match self.root_sets.get(self.default_root_set.unwrap_or(0)) {
            Some(set) => self.descend(&set.nodes),
            None => self.descend(&self.roots()),
        }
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

    /// Every appearance of a mesh that a viewer shows, given the [`world_transforms`](Self::world_transforms).
    pub fn placements<'a>(&'a self, worlds: &'a [DAffine3]) -> impl Iterator<Item = Placement<'a>> {
        let placed = self.shown_nodes().into_iter().filter_map(|index| Some((index, self.nodes[index].mesh?)));
        let placed = placed.flat_map(move |(index, mesh)| {
            let node = &self.nodes[index];
            let morph_weights = self.morph_weights_of(index);
            (0..node.instances.as_ref().map_or(1, |instances| instances.count)).map(move |instance| {
                let world = node.instances.as_ref().map_or(worlds[index], |all| worlds[index] * all.matrix(instance));
                Placement { node: Some(index), mesh, skin: node.skin, world, morph_weights }
            })
        });
        let library = if self.nodes.iter().all(|node| node.mesh.is_none()) { &self.meshes[..] } else { &[] };
        placed.chain(library.iter().enumerate().map(|(index, mesh)| Placement {
            node: None,
            mesh: index,
            skin: None,
            world: DAffine3::IDENTITY,
            morph_weights: &mesh.morph_weights,
        }))
    }
}

impl Skin {
    /// A skin whose joints deform nothing at `worlds`.
    pub fn bound_at(joints: Vec<usize>, worlds: &[DAffine3]) -> Self {
        let inverse_binds = joints.iter().map(|&joint| inverse_or_identity(&worlds[joint])).collect();
        Self { joints, inverse_binds, ..Self::default() }
    }

    /// For each joint, from the mesh's space to the world.
    pub fn matrices(&self, worlds: &[DAffine3]) -> Vec<DAffine3> {
        let matrix = |(&joint, inverse_bind): (&usize, &DAffine3)| {
            // A joint still at its bind pose must move nothing, not even by rounding.
            if inverse_or_identity(&worlds[joint]) == *inverse_bind {
                DAffine3::IDENTITY
            } else {
                worlds[joint] * *inverse_bind
            }
        };
        self.joints.iter().zip(&self.inverse_binds).map(matrix).collect()
    }
}
