//! What a scene keeps of its URDF, for the writer.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use mesh_core::{Carried, Carry, MeshId, Scene};
use mesh_shapes::Geometry;

use super::FAMILY;
use crate::xml::Tag;

/// The elements in a robot, a link or a joint that the model holds.
const MODELLED: [&str; 13] = [
    "link",
    "joint",
    "material",
    "visual",
    "collision",
    "inertial",
    "origin",
    "parent",
    "child",
    "axis",
    "limit",
    "dynamics",
    "mimic",
];

/// Kept with the scene.
pub struct File {
    /// The text before and after the robot.
    pub around: [String; 2],
    pub robot: Tag,
    /// The URI of the file's folder, if it lies in a package and names its meshes by such URIs.
    pub folder_uri: Option<String>,
}

impl Carry for File {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        let holders = self.robot.children().filter(|tag| ["link", "joint"].contains(&&tag.name[..]));
        let all = self.robot.children().chain(holders.flat_map(Tag::children));
        let others = all.filter(|tag| !MODELLED.contains(&&tag.name[..])).map(|tag| format!("<{}>", tag.name));
        BTreeSet::from_iter(others).into_iter().collect()
    }
}

/// Kept with a link, a joint, a visual, a collision or a material: its element.
pub struct Origin {
    pub tag: Tag,
    /// Where the output is to replace the file, the [`fingerprint`] of a visual's mesh as it was read.
    pub fingerprint: Option<u64>,
    /// The shapes of a collision as they were read.
    pub colliders: Vec<Arc<Geometry<'static>>>,
}

impl Origin {
    pub fn of(tag: &Tag) -> Self {
        Self { tag: tag.clone(), fingerprint: None, colliders: Vec::new() }
    }

    /// The one in `carried`, if its element is called `name`.
    pub fn named<'a>(carried: &'a Carried, name: &str) -> Option<&'a Self> {
        carried.get::<Self>().filter(|origin| origin.tag.name == name)
    }

    /// A copy of the element in `carried`, or else a new one.
    pub fn tag_or_new(carried: &Carried, name: &str) -> Tag {
        Self::named(carried, name).map_or_else(|| Tag::new(name), |origin| origin.tag.clone())
    }
}

impl Carry for Origin {
    fn family(&self) -> &'static str {
        FAMILY
    }
}

/// A hash of all that a mesh file would hold of a mesh, which tells whether a step has changed it.
pub fn fingerprint(scene: &Scene, mesh: MeshId) -> u64 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    for surface in &scene.meshes[mesh].surfaces {
        [surface.positions.bytes(), surface.normals.bytes(), surface.tangents.bytes()].hash(&mut hasher);
        [surface.position_indices.bytes(), surface.corner_vertices().bytes()].hash(&mut hasher);
        for set in surface.uv_sets.iter().map(|set| set.bytes()).chain(surface.color_sets.iter().map(|set| set.bytes()))
        {
            set.hash(&mut hasher);
        }
        if let Some(material) = surface.material.map(|id| &scene.materials[id]) {
            format!("{material:?}").hash(&mut hasher);
            for texture in scene.textures_of(material) {
                scene.images[texture.image].data.bytes().hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}
