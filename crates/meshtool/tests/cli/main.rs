//! Tests of the real binary, each in a scratch folder. The folders follow those of the code.
//!
//! Tests in modules named `corpus` or `judges` are ignored by default. `cargo xtask corpus` and `cargo xtask judges`
//! find them by those names.

mod animation;
mod bad_input;
mod checksums;
mod cook;
mod docs;
mod formats;
mod geometry;
mod inspect;
mod packing;
mod pipeline;
mod robots;
mod scene;
mod support;
mod textures;
