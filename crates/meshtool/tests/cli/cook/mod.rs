//! `cook`. The tests of its file formats are in `formats`.

mod bodies;
mod body_judges;
mod colliders;
mod corpus;
mod decompose;
mod engines;
mod judges;
mod machined;
mod mass;
pub mod meshes;
mod selection;
pub mod solids;
