//! Builds the nodes and meshes for a file's objects and groups.

use foldhash::HashMap;
use mesh_core::{Mesh, MeshId, Node, NodeId, Scene};

/// The nodes made so far: one for each named object, with its groups as children.
#[derive(Default)]
pub struct Hierarchy {
    objects: HashMap<usize, NodeId>,
    meshes: HashMap<(usize, String), MeshId>,
}

impl Hierarchy {
    /// The mesh for `group` in an object. It is added to `scene`, with its nodes, on first use.
    pub fn mesh(&mut self, scene: &mut Scene, (object, object_name): &(usize, String), group: &str) -> MeshId {
        let group = if group == object_name { "" } else { group };
        *self.meshes.entry((*object, group.to_owned())).or_insert_with(|| {
            let parent = (!object_name.is_empty()).then(|| {
                *self
                    .objects
                    .entry(*object)
                    .or_insert_with(|| scene.add_node(None, Node { name: object_name.clone(), ..Node::default() }))
            });
            let mesh = scene.meshes.next_id();
            if let Some(node) = parent
                && group.is_empty()
            {
                scene.meshes.push(Mesh { name: object_name.clone(), ..Mesh::default() });
                scene.nodes[node].mesh = Some(mesh);
            } else {
                scene.meshes.push(Mesh { name: group.to_owned(), ..Mesh::default() });
                scene.add_node(parent, Node { name: group.to_owned(), mesh: Some(mesh), ..Node::default() });
            }
            mesh
        })
    }
}
