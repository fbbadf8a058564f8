//! One module for each file format, or family of formats.

pub mod fbx;
pub mod gltf;
pub mod obj;
pub mod ply;
pub mod stl;
pub mod tets;
pub mod unigine;
