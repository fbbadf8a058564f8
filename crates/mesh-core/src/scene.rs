use glam::{DAffine3, Quat, Vec3};

use crate::{
    Attribute, Bounds, Carried, Clip, Collider, Image, Joint, Limits, LocalTransform, Material, Morph, RigidBody,
    Space, Stream, Surface, Trs,
};

/// Everything that one file holds. Objects refer to each other by index.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// A forest: no node has two parents or is its own ancestor.
    pub nodes: Vec<Node>,
    /// Alternative sets of nodes to show. With none, every node is shown.
    pub root_sets: Vec<RootSet>,
    /// The set that a viewer shows; the first if `None`.
    pub default_root_set: Option<usize>,
    /// Each is shown by any number of nodes.
    pub meshes: Vec<Mesh>,
    /// What surfaces refer to.
    pub materials: Vec<Material>,
    /// What materials refer to.
    pub images: Vec<Image>,
    /// What skinned nodes refer to.
    pub skins: Vec<Skin>,
    /// Animations of the nodes.
    pub clips: Vec<Clip>,
    /// The joints between rigid bodies.
    pub joints: Vec<Joint>,
    /// Its up axis and unit.
    pub space: Space,
    /// Whether the source says that triangles without normals are shaded flat.
    pub flat_without_normals: bool,
    /// Bounds that a file stored or a user set. Moving any geometry discards them.
    pub stored_bounds: Option<Bounds>,
    /// Whether objects were added, removed or regrouped, so that what held of the source's structure may no longer.
    pub rebuilt: bool,
    /// What it was read with, which also binds the operations that expand its instances or sample its clips.
    pub limits: Limits,
    /// What its source said beyond the model.
    pub carried: Carried,
}

/// The roots of one way to show a [`Scene`].
#[derive(Clone, Debug, Default)]
pub struct RootSet {
    /// What it is called; empty if nothing.
    pub name: String,
    /// The roots to show.
    pub nodes: Vec<usize>,
    /// What its source said beyond the model.
    pub carried: Carried,
}

/// A place in the hierarchy.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// What it is called; empty if nothing.
    pub name: String,
    /// From its space to its parent's.
    pub transform: LocalTransform,
    /// Their numbers in the scene.
    pub children: Vec<usize>,
    /// What it shows.
    pub mesh: Option<usize>,
    /// With a skin, the joints place the mesh and this node's transform does not.
    pub skin: Option<usize>,
    /// Overrides the mesh's default morph weights, unless empty.
    pub morph_weights: Vec<f64>,
    /// Copies of the mesh, shown in place of the one.
    pub instances: Option<Instances>,
    /// Collision shapes. Several on one node are a compound, such as the hulls of a convex decomposition.
    pub colliders: Vec<Collider>,
    /// Makes this node a rigid body.
    pub body: Option<Box<RigidBody>>,
    /// Whether something outside the model, such as a camera or a light, relies on this node's own axes.
    pub oriented: bool,
    /// What its source said beyond the model.
    pub carried: Carried,
}

/// Copies of a node's mesh, each with a transform that applies before the node's. An empty stream is the identity.
#[derive(Clone, Debug, Default)]
pub struct Instances {
    /// How many copies there are.
    pub count: usize,
    /// Applied last.
    pub translations: Stream<Vec3>,
    /// Applied after the scales.
    pub rotations: Stream<Quat>,
    /// Applied first.
    pub scales: Stream<Vec3>,
    /// Other data, with a row for each copy.
    pub custom: Vec<Attribute>,
}

impl Instances {
    /// The transform of one copy.
    pub fn matrix(&self, instance: usize) -> DAffine3 {
        let trs = Trs {
            translation: self.translations.get(instance).unwrap_or(&Vec3::ZERO).as_dvec3(),
            rotation: self.rotations.get(instance).unwrap_or(&Quat::IDENTITY).as_dquat(),
            scale: self.scales.get(instance).unwrap_or(&Vec3::ONE).as_dvec3(),
        };
        trs.matrix()
    }
}

/// Surfaces that are placed together.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// What it is called; empty if nothing.
    pub name: String,
    /// In the order of the source.
    pub surfaces: Vec<Surface>,
    /// The weight of each morph target before any clip plays; missing ones are 0.
    pub morph_weights: Vec<f64>,
    /// What its source said beyond the model.
    pub carried: Carried,
}

/// The joints that a mesh's weights refer to.
#[derive(Clone, Debug, Default)]
pub struct Skin {
    /// What it is called; empty if nothing.
    pub name: String,
    /// Node indices.
    pub joints: Vec<usize>,
    /// For each joint, from the mesh's space to the joint's.
    pub inverse_binds: Vec<DAffine3>,
    /// What its source said beyond the model.
    pub carried: Carried,
}

impl Mesh {
    /// The morph targets of the surface that has the most, whose numbers the mesh's weights go by.
    pub fn morphs(&self) -> &[Morph] {
        self.surfaces.iter().map(|surface| &surface.morphs[..]).max_by_key(|morphs| morphs.len()).unwrap_or_default()
    }
}

impl Scene {
    /// A scene that shows each surface as a mesh and a node of its name.
    pub fn from_surfaces(surfaces: impl IntoIterator<Item = Surface>) -> Self {
        let mut scene = Self::default();
        for surface in surfaces {
            scene.add_mesh(Mesh { name: surface.name.clone(), surfaces: vec![surface], ..Mesh::default() });
        }
        scene
    }

    /// Adds `mesh` under a new parentless node of its name, and returns the node's index.
    pub fn add_mesh(&mut self, mesh: Mesh) -> usize {
        self.nodes.push(Node { name: mesh.name.clone(), mesh: Some(self.meshes.len()), ..Node::default() });
        self.meshes.push(mesh);
        self.nodes.len() - 1
    }

    /// The number of the first surface of each mesh.
    pub fn first_surfaces(&self) -> Vec<usize> {
        self.meshes.iter().scan(0, |next, mesh| Some(std::mem::replace(next, *next + mesh.surfaces.len()))).collect()
    }

    /// The morph weights with which `node` shows its mesh.
    pub fn morph_weights_of(&self, node: usize) -> &[f64] {
        match &self.nodes[node] {
            Node { mesh: Some(mesh), morph_weights, .. } if morph_weights.is_empty() => {
                &self.meshes[*mesh].morph_weights
            }
            node => &node.morph_weights,
        }
    }

    /// Removes the meshes that `keep`, given each with its number, turns down. Their nodes stay, empty.
    pub fn retain_meshes(&mut self, keep: impl Fn(usize, &Mesh) -> bool) {
        let mut numbers = vec![None; self.meshes.len()];
        for (old, mesh) in
            std::mem::take(&mut self.meshes).into_iter().enumerate().filter(|(old, mesh)| keep(*old, mesh))
        {
            numbers[old] = Some(self.meshes.len());
            self.meshes.push(mesh);
        }
        for node in self.nodes.iter_mut().filter(|node| node.mesh.is_some()) {
            node.mesh = node.mesh.and_then(|mesh| numbers[mesh]);
            if node.mesh.is_none() {
                (node.skin, node.instances, node.morph_weights) = (None, None, Vec::new());
            }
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

    /// Triangles in the scene, each mesh counted once.
    pub fn triangle_count(&self) -> usize {
        self.surfaces().map(|surface| surface.triangles().len()).sum()
    }

    /// The nodes that are joints of any skin, each once, in the order of the skins.
    pub fn bones(&self) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let joints = self.skins.iter().flat_map(|skin| &skin.joints).copied();
        joints.filter(|&joint| !std::mem::replace(&mut seen[joint], true)).collect()
    }
}
