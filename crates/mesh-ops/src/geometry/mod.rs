//! Edits of the vertices and triangles of surfaces, which leave the node hierarchy alone.

pub(crate) mod assemblies;
#[cfg(feature = "meshopt")]
pub(crate) mod chunks;
pub(crate) mod dedupe;
pub mod flip_yz;
pub mod gen_normals;
pub mod gen_tangents;
pub(crate) mod mesh_groups;
#[cfg(feature = "meshopt")]
pub mod optimize;
pub mod repair;
pub(crate) mod sanitize;
pub(crate) mod vertices;
pub(crate) mod weights;
pub mod weld;
