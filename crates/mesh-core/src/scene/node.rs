//! The nodes of the hierarchy.

use glam::{DAffine3, Quat, Vec3};

use crate::{
    Attribute, CameraId, Carried, Collider, LightId, LocalTransform, MeshId, NodeId, RigidBody, SkinId, Stream, Trs,
};

/// The root nodes of one way to show a [`Scene`](crate::Scene). glTF calls this a scene.
#[derive(Clone, Debug, Default)]
pub struct RootSet {
    /// The name; empty if it has none.
    pub name: String,
    /// The root nodes to show.
    pub nodes: Vec<NodeId>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

/// A coordinate frame in the hierarchy, with what is attached to it.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The name; empty if it has none.
    pub name: String,
    /// The transform from this node's coordinates to its parent's.
    pub transform: LocalTransform,
    /// The child nodes.
    pub children: Vec<NodeId>,
    /// Whether a viewer leaves out the meshes and lights of this node and of its descendants. A clip may change that.
    pub hidden: bool,
    /// Lower levels of detail, the finest first. A viewer may show one of these nodes in place of this one, under this
    /// one's parent. Each belongs to one node, has no parent itself, and is in no root set.
    pub levels: Vec<NodeId>,
    /// Empty, or for this node and each of its levels, the share of the screen below which it is no longer shown. A
    /// glTF file's own list stays in its extras.
    pub screen_coverage: Vec<f64>,
    /// The mesh that this node shows.
    pub mesh: Option<MeshId>,
    /// The skin that deforms the mesh. With one, the bones place the mesh and this node's transform does not.
    pub skin: Option<SkinId>,
    /// Overrides the mesh's default morph weights, unless empty.
    pub morph_weights: Vec<f64>,
    /// GPU instances: copies of the mesh that are shown in place of the single one.
    pub instances: Option<Instances>,
    /// Collision shapes. Several on one node are a compound, such as the hulls of a convex decomposition.
    pub colliders: Vec<Collider>,
    /// Makes this node a rigid body.
    pub body: Option<Box<RigidBody>>,
    /// The camera that looks along this node's -Z.
    pub camera: Option<CameraId>,
    /// The light that shines from this node, along its -Z.
    pub light: Option<LightId>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Node {
    /// Whether the node has a camera, a light, colliders or a rigid body. These are given in the node's own axes, so an
    /// edit may not bake the node's transform away, as it may with a mesh.
    pub fn relies_on_own_axes(&self) -> bool {
        self.camera.is_some() || self.light.is_some() || !self.colliders.is_empty() || self.body.is_some()
    }
}

/// Copies of a node's mesh, each with a transform that applies before the node's. An empty stream is the identity.
#[derive(Clone, Debug, Default)]
pub struct Instances {
    /// The number of copies.
    pub count: usize,
    /// The translation of each copy, applied last.
    pub translations: Stream<Vec3>,
    /// The rotation of each copy, applied after the scale.
    pub rotations: Stream<Quat>,
    /// The scale of each copy, applied first.
    pub scales: Stream<Vec3>,
    /// Custom attributes, with a row for each copy.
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
