//! Tells which meshes of a scene make one object together, so that it is a fault for them to overlap.

use foldhash::HashMap;
use mesh_core::{NodeId, Placement, Scene, SkinId};

use crate::proxy_names;

/// What tells one set of meshes that move and show together from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Assembly {
    /// The nearest node at or above the mesh that moves, is a rigid body or can be switched off.
    carrier: Option<NodeId>,
    skin: Option<SkinId>,
    /// The number in a name that ends in `_LOD1` or the like.
    level: u32,
}

/// Gives the assembly of each appearance of a mesh.
pub struct Assemblies<'a> {
    scene: &'a Scene,
    carriers: Vec<Option<NodeId>>,
}

impl<'a> Assemblies<'a> {
    pub fn of(scene: &'a Scene) -> Self {
        let [switches, moved, bones] = [scene.switches(), scene.moved_by_clips(), scene.mark(scene.bones())];
        let parents = scene.parents();
        let mut carriers = vec![None; scene.nodes.len()];
        for node in scene.descend(&scene.roots()) {
            let carries = switches[node] || moved[node] || bones[node];
            carriers[node] = if carries { Some(node) } else { parents[node].and_then(|parent| carriers[parent]) };
        }
        Self { scene, carriers }
    }

    /// `None` for a collision proxy, which overlaps its model on purpose.
    pub fn of_placement(&self, placement: &Placement) -> Option<Assembly> {
        let node_name = placement.node.map_or("", |node| &self.scene.nodes[node].name);
        let names = [node_name, &self.scene.meshes[placement.mesh].name];
        if names.iter().any(|name| proxy_names::parse(name).is_some_and(|proxy| !proxy.is_drawn)) {
            return None;
        }
        let level = |name: &str| name.to_ascii_lowercase().rsplit_once("lod")?.1.trim_start_matches('_').parse().ok();
        Some(Assembly {
            carrier: placement.node.filter(|_| placement.skin.is_none()).and_then(|node| self.carriers[node]),
            skin: placement.skin,
            level: names.into_iter().find_map(level).unwrap_or(0),
        })
    }

    /// The indices of the meshes of each *part*: those of one assembly that are in the same coordinates. A mesh that is
    /// not shown exactly once is a part of its own.
    pub fn parts(&self) -> Vec<Vec<usize>> {
        let view = self.scene.world();
        let mut appearances = vec![0_usize; self.scene.meshes.len()];
        for placement in view.placements() {
            appearances[placement.mesh] += 1;
        }
        let mut numbers = HashMap::default();
        let mut parts: Vec<Vec<usize>> = Vec::new();
        for (mesh, placement) in view.first_placements().into_iter().enumerate() {
            let number = match self.of_placement(&placement) {
                Some(assembly) if appearances[mesh] == 1 => {
                    *numbers.entry((assembly, super::mesh_groups::frame_key(&placement))).or_insert(parts.len())
                }
                _ => parts.len(),
            };
            if number == parts.len() {
                parts.push(Vec::new());
            }
            parts[number].push(mesh);
        }
        parts
    }
}
