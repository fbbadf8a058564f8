//! FBX, as text or binary, which `ufbx` parses. It is read and not written.
//!
//! FBX places a node with pivots, offsets and several kinds of scale inheritance. `ufbx` folds
//! those into plain transforms, adding helper nodes where needed, and bakes the curves of each take
//! into linear keys.

mod cameras;
mod clips;
mod load;
mod materials;
mod meshes;
mod morphs;
mod read;
mod skins;
mod text_checks;
mod user_properties;

use glam::{DAffine3, DQuat, DVec3};
use mesh_core::{Capabilities, NodeId};

use super::{gltf, obj};
use crate::formats::description::Description;
use crate::formats::detect::Confidence;

pub use load::looks_like;
pub use read::{follow_references, read};

pub const FAMILY: &str = "fbx";

pub const FBX: Description = Description {
    recognize: |head| Confidence::Plausible.when(looks_like(head.text) && !obj::looks_like(head.text)),
    declares_space: true,
    read: Some(read),
    follow_references: Some(follow_references),
    capabilities: Some(|_, _| Capabilities {
        name: "FBX",
        family: FAMILY,
        color_space: Some(mesh_core::ColorSpace::Srgb),
        ..gltf::CAPABILITIES
    }),
    ..Description::new("fbx", &["fbx"])
};

fn vector(source: ufbx::Vec3) -> DVec3 {
    DVec3::new(source.x, source.y, source.z)
}

fn rotation(source: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(source.x, source.y, source.z, source.w)
}

fn matrix(source: &ufbx::Matrix) -> DAffine3 {
    let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } = *source;
    DAffine3::from_cols_array(&[m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23])
}

/// The index of a node in the scene, which leaves out the file's root.
fn node_index(node: &ufbx::Node) -> Option<NodeId> {
    (node.element.typed_id as usize).checked_sub(1).map(NodeId)
}
