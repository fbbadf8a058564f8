//! The scene in world space, as a viewer shows it before any clip plays.

use std::sync::OnceLock;

use glam::{DAffine3, DVec3};

use crate::{MeshId, NodeId, Scene, SkinId, Surface};

/// One appearance of a mesh in the world.
#[derive(Clone, Copy, Debug)]
pub struct Placement<'a> {
    /// The node that shows the mesh; `None` for a mesh that no node has.
    pub node: Option<NodeId>,
    /// The mesh that is shown.
    pub mesh: MeshId,
    /// The skin that places the weighted surfaces instead of `world`, if any.
    pub skin: Option<SkinId>,
    /// The transform from the mesh's coordinates to the world, for surfaces that no skin places.
    pub world: DAffine3,
    /// The morph weights that the mesh is shown with.
    pub morph_weights: &'a [f64],
}

/// Where the nodes, instances and skins of a scene put its meshes in the stored pose. It copies no geometry.
pub struct WorldView<'a> {
    scene: &'a Scene,
    /// For each node.
    transforms: Vec<DAffine3>,
    /// The transform of a mesh that no node has.
    unplaced: DAffine3,
    /// For each mesh.
    first_surfaces: Vec<usize>,
    /// For each skin, worked out when it is first needed.
    skin_matrices: Vec<OnceLock<Vec<DAffine3>>>,
}

impl Scene {
    /// The scene in world space.
    pub fn world(&self) -> WorldView<'_> {
        WorldView {
            scene: self,
            transforms: self.world_transforms(),
            unplaced: DAffine3::IDENTITY,
            first_surfaces: self.first_surfaces(),
            skin_matrices: vec![OnceLock::new(); self.skins.len()],
        }
    }

    /// The scene in world space with `origin` moved to zero, so that a far model keeps its digits in 32 bits.
    pub fn world_about(&self, origin: DVec3) -> WorldView<'_> {
        let mut view = self.world();
        for transform in &mut view.transforms {
            transform.translation -= origin;
        }
        view.unplaced.translation = -origin;
        view
    }
}

impl<'a> WorldView<'a> {
    /// The scene that is viewed.
    pub fn scene(&self) -> &'a Scene {
        self.scene
    }

    /// Each node's transform to the world.
    pub fn transforms(&self) -> &[DAffine3] {
        &self.transforms
    }

    /// For each bone of `skin`, the transform from the mesh's coordinates to the world.
    pub fn skin_matrices(&self, skin: SkinId) -> &[DAffine3] {
        self.skin_matrices[skin].get_or_init(|| self.scene.skins[skin].matrices(&self.transforms))
    }

    /// Every appearance of a mesh that a viewer shows: one for each shown node, or for each of its instances. If no
    /// node has a mesh, each mesh appears once, untransformed.
    pub fn placements(&self) -> impl Iterator<Item = Placement<'a>> {
        let nodes = &self.scene.nodes;
        let shown = self.scene.shown_nodes().into_iter().filter_map(|node| Some((node, nodes[node].mesh?)));
        let placed = shown.flat_map(move |(node, mesh)| {
            let copies = nodes[node].instances.as_ref().map_or(1, |instances| instances.count);
            (0..copies).map(move |instance| self.placement_at(node, mesh, instance))
        });
        let unplaced_count = if nodes.iter().all(|node| node.mesh.is_none()) { self.scene.meshes.len() } else { 0 };
        placed.chain((0..unplaced_count).map(|mesh| self.placement_without_node(MeshId(mesh))))
    }

    /// One appearance of each mesh: the first that a viewer shows, else the first that is hidden, else one without a
    /// node.
    pub fn first_placements(&self) -> Vec<Placement<'a>> {
        let mut first_nodes = vec![None; self.scene.meshes.len()];
        for node in self.scene.shown_nodes().into_iter().chain(self.scene.nodes.ids()) {
            if let Some(mesh) = self.scene.nodes[node].mesh {
                first_nodes[mesh].get_or_insert(node);
            }
        }
        let placement = |mesh: MeshId| match first_nodes[mesh] {
            Some(node) => self.placement_at(node, mesh, 0),
            None => self.placement_without_node(mesh),
        };
        self.scene.meshes.ids().map(placement).collect()
    }

    fn placement_at(&self, id: NodeId, mesh: MeshId, instance: usize) -> Placement<'a> {
        let node = &self.scene.nodes[id];
        let world = match &node.instances {
            Some(instances) => self.transforms[id] * instances.matrix(instance),
            None => self.transforms[id],
        };
        Placement { node: Some(id), mesh, skin: node.skin, world, morph_weights: self.scene.morph_weights_of(id) }
    }

    fn placement_without_node(&self, mesh: MeshId) -> Placement<'a> {
        let morph_weights = &self.scene.meshes[mesh].morph_weights;
        Placement { node: None, mesh, skin: None, world: self.unplaced, morph_weights }
    }

    /// The surfaces of `mesh`, each with its number among all the scene's [surfaces](Scene::surfaces).
    pub fn surfaces_of(&self, mesh: MeshId) -> impl Iterator<Item = (usize, &'a Surface)> + use<'a> {
        (self.first_surfaces[mesh]..).zip(&self.scene.meshes[mesh].surfaces)
    }

    /// Where `placement` shows one position of `surface`, after morphing and skinning.
    pub fn position(&self, placement: &Placement, surface: &Surface, position: usize) -> DVec3 {
        let morphs = surface.morphs.iter().zip(placement.morph_weights).filter(|(_, weight)| **weight != 0.0);
        let offsets = morphs.filter_map(|(morph, weight)| Some(morph.positions.get(position)?.as_dvec3() * *weight));
        let matrix = match placement.skin.zip(surface.weights.as_ref()) {
            Some((skin, weights)) => weights.blend(position, self.skin_matrices(skin)),
            None => placement.world,
        };
        matrix.transform_point3(surface.position(position) + offsets.sum::<DVec3>())
    }

    /// One transform from a placed mesh to the world, for estimates: a skin is taken to have only its first bone.
    pub fn rough_transform(&self, placement: &Placement) -> DAffine3 {
        match placement.skin.map(|skin| &self.scene.skins[skin]) {
            Some(skin) if skin.bones.is_empty() => DAffine3::IDENTITY,
            Some(skin) => self.transforms[skin.bones[0]] * skin.inverse_binds[0],
            None => placement.world,
        }
    }
}
