//! Commands that edit the nodes, surfaces and names of a scene.

mod dependents;
mod extensions;
mod extract;
mod extract_leftovers;
mod flip_yz;
mod judges;
mod make;
mod merge;
mod rename;
mod splats;
pub mod transform;
