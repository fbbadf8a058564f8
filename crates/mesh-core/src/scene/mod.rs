//! The scene: the lists of objects, the node hierarchy, and the edits that keep references between objects right.

mod append;
mod bodies;
mod camera;
mod colliders;
mod colors;
pub mod far;
mod hierarchy;
mod levels;
mod links;
mod node;
mod playback;
mod prune;
mod rearrange;
mod references;
mod space;
#[cfg(test)]
mod tests;
mod textures;
mod turn;
mod validate;
mod world;

pub use append::Appender;
pub use camera::{Camera, Light, LightKind, Projection};
pub use links::Link;
pub use node::{Instances, Node, RootSet};
pub use prune::Usage;
pub use space::Space;
pub use textures::TextureUse;
pub use world::{Placement, WorldView};

use crate::{
    Bounds, CameraId, Carried, Clip, Image, ImageId, Joint, LightId, Limits, List, Material, MaterialId, Mesh, MeshId,
    NodeId, RootSetId, Sampler, SamplerId, Skin, SkinId, Surface, Texture, TextureId, Variant, VariantId,
};

/// Everything that one file holds. Objects refer to each other by typed ids, such as [`NodeId`].
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The hierarchy. It is a forest: no node has two parents or is its own ancestor.
    pub nodes: List<NodeId, Node>,
    /// Alternative sets of root nodes to show, which glTF calls scenes. With none, every node is shown.
    pub root_sets: List<RootSetId, RootSet>,
    /// The root set that a viewer shows; the first if `None`.
    pub default_root_set: Option<RootSetId>,
    /// The meshes. Any number of nodes may show each.
    pub meshes: List<MeshId, Mesh>,
    /// The materials of the surfaces.
    pub materials: List<MaterialId, Material>,
    /// The textures that the materials' slots hold.
    pub textures: List<TextureId, Texture>,
    /// The wrap modes and filters of the textures.
    pub samplers: List<SamplerId, Sampler>,
    /// The image files behind the textures.
    pub images: List<ImageId, Image>,
    /// The material variants that a viewer offers.
    pub variants: List<VariantId, Variant>,
    /// The cameras that nodes hold.
    pub cameras: List<CameraId, Camera>,
    /// The lights that nodes hold.
    pub lights: List<LightId, Light>,
    /// The skins that bind meshes to bones.
    pub skins: List<SkinId, Skin>,
    /// The animations.
    pub clips: Vec<Clip>,
    /// The joints between rigid bodies.
    pub joints: Vec<Joint>,
    /// The up axis and the unit.
    pub space: Space,
    /// Whether the source says that triangles without normals are shaded flat.
    pub flat_without_normals: bool,
    /// Bounds that a file stored or a user set. Moving any geometry discards them.
    pub stored_bounds: Option<Bounds>,
    /// Whether objects were added, removed or regrouped. A writer then checks the structure instead of trusting the
    /// source's.
    pub rebuilt: bool,
    /// The limits that the file was read with. They also bind operations that expand instances or sample clips.
    pub limits: Limits,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Scene {
    /// A scene that shows each surface as a mesh and a node of the surface's name.
    pub fn from_surfaces(surfaces: impl IntoIterator<Item = Surface>) -> Self {
        let mut scene = Self::default();
        for surface in surfaces {
            scene.add_mesh(Mesh { name: surface.name.clone(), surfaces: vec![surface], ..Mesh::default() });
        }
        scene
    }

    /// For each mesh, the number of its first surface among all the [`surfaces`](Self::surfaces).
    pub fn first_surfaces(&self) -> Vec<usize> {
        self.meshes.iter().scan(0, |next, mesh| Some(std::mem::replace(next, *next + mesh.surfaces.len()))).collect()
    }

    /// The morph weights with which `node` shows its mesh: its own, or else the mesh's defaults.
    pub fn morph_weights_of(&self, node: NodeId) -> &[f64] {
        let node = &self.nodes[node];
        match node.mesh {
            Some(mesh) if node.morph_weights.is_empty() => &self.meshes[mesh].morph_weights,
            _ => &node.morph_weights,
        }
    }

    /// The surfaces of every mesh, in the order that numbers them for users.
    pub fn surfaces(&self) -> impl Iterator<Item = &Surface> {
        self.meshes.iter().flat_map(|mesh| &mesh.surfaces)
    }

    /// As [`surfaces`](Self::surfaces), for editing.
    pub fn surfaces_mut(&mut self) -> impl Iterator<Item = &mut Surface> {
        self.meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces)
    }

    /// The number of triangles, with each mesh counted once however many nodes show it.
    pub fn triangle_count(&self) -> usize {
        self.surfaces().map(|surface| surface.triangles().len()).sum()
    }

    /// The nodes that are bones of any skin, each once, in the order of the skins.
    pub fn bones(&self) -> Vec<NodeId> {
        let mut seen = vec![false; self.nodes.len()];
        let bones = self.skins.iter().flat_map(|skin| &skin.bones).copied();
        bones.filter(|&bone| !std::mem::replace(&mut seen[bone], true)).collect()
    }
}
