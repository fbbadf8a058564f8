//! Tetrahedral meshes, for soft bodies.

pub mod boundary;
pub mod tets;
