//! Skins, which bind a mesh to the nodes of a skeleton.

use glam::DAffine3;

use crate::{Carried, NodeId, inverse_or_identity};

/// The bones that a mesh's [`Weights`](crate::Weights) refer to, with the pose in which they deform nothing.
#[derive(Clone, Debug, Default)]
pub struct Skin {
    /// The name; empty if it has none.
    pub name: String,
    /// The node of each bone. glTF calls them joints.
    pub bones: Vec<NodeId>,
    /// The inverse bind matrix of each bone, from the mesh's coordinates to the bone's.
    pub inverse_binds: Vec<DAffine3>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Skin {
    /// A skin whose bones deform nothing while the nodes have the world transforms `worlds`.
    pub fn bound_at(bones: Vec<NodeId>, worlds: &[DAffine3]) -> Self {
        let inverse_binds = bones.iter().map(|&bone| inverse_or_identity(&worlds[bone])).collect();
        Self { bones, inverse_binds, ..Self::default() }
    }

    /// The skinning matrix of each bone, from the mesh's coordinates to the world.
    pub fn matrices(&self, worlds: &[DAffine3]) -> Vec<DAffine3> {
        let matrix = |(&bone, inverse_bind): (&NodeId, &DAffine3)| {
            // A bone in its bind pose must move nothing, not even by rounding.
            if inverse_or_identity(&worlds[bone]) == *inverse_bind {
                DAffine3::IDENTITY
            } else {
                worlds[bone] * *inverse_bind
            }
        };
        self.bones.iter().zip(&self.inverse_binds).map(matrix).collect()
    }
}
