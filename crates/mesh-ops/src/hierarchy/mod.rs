//! Moves geometry through space, and between the spaces of nodes.

pub(crate) mod flatten;
pub(crate) mod lengths;
pub(crate) mod placing;
pub(crate) mod recenter;
pub(crate) mod similarity;
pub mod transform;

#[doc(hidden)]
pub use placing::{expand_instances, move_mesh_to_children};
