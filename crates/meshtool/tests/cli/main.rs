//! Tests of the real binary, each in a scratch folder.
//!
//! Those in `corpus` and `judges` are ignored by default; `cargo xtask corpus` and `cargo xtask judges` run them.

mod bad_input;
mod batch;
mod commands;
mod corpus;
mod gltf_files;
mod judges;
mod materials;
mod obj_files;
mod render_ready;
mod round_trips;
mod snapshots;
mod support;
mod unigine_files;
mod viewer;
