//! Tests of the real binary, each in a scratch folder.
//!
//! Those in `corpus` and the two `judges` modules are ignored by default; `cargo xtask corpus` and `cargo xtask judges` run them.

mod atlases;
mod batch;
mod checksums;
mod commands;
mod comparing;
mod cook_decompose;
mod cook_meshes;
mod cook_outputs;
mod cook_solids;
mod corpus;
mod gltf_files;
mod hardening;
mod judges;
mod judges_collision;
mod linting;
mod materials;
mod more_formats;
mod obj_files;
mod pipelines;
mod render_ready;
mod round_trips;
mod safety;
mod scenes;
mod snapshots;
mod soft_bodies;
mod stored;
mod support;
mod unigine_files;
mod viewer;
