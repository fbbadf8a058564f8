//! glTF 2.0 and GLB.
//!
//! The JSON of each object travels with it, and writing patches only what the model holds, so names, extras and
//! unknown extensions survive. Binary data is always decoded and packed afresh: in the same way only
//! where the output replaces its source.
//!
//! The `gltf` crate gives the schema's types and judges the output in tests. Its loader is not the reader because it
//! refuses compressed files, misreads quantised ones and drops data; its GLB container would hold a large buffer twice.

mod accessors;
mod buffers;
mod cameras;
mod carried;
mod compact_json;
mod container;
#[cfg_attr(not(feature = "draco"), path = "without_draco.rs")]
mod draco;
mod extensions;
mod filter_codes;
mod json;
mod levels;
mod maps;
mod material_values;
#[cfg_attr(not(feature = "meshopt"), path = "without_meshopt.rs")]
mod meshopt;
#[cfg(feature = "meshopt")]
mod meshopt_filters;
mod metadata;
mod modes;
mod pack;
mod packed;
mod pointers;
mod pool;
mod read;
mod read_clips;
mod read_materials;
mod read_meshes;
mod read_physics;
mod requantize;
mod sizes;
mod slots;
#[cfg(test)]
mod tests;
mod textures;
mod variants;
mod views;
mod write;
mod write_clips;
mod write_images;
mod write_materials;
mod write_meshes;
mod write_physics;

use mesh_core::{Axis, Capabilities, Space};

use crate::formats::description::{Description, Physics, Text};
use crate::formats::detect::Confidence;

pub use buffers::follow_references;
pub use container::{Container, declared_size};
pub use extensions::PHYSICS_SHAPE;
pub use maps::combine_maps_for_gltf;
pub use metadata::prune_metadata;
pub use pool::Pool;
pub use read::read;
pub use requantize::meshes_off_their_grid;
pub use sizes::{Sizes, glb_sizes, image_bytes, stored_gltf_sizes};
use write::write;

const FAMILY: &str = "gltf";

pub const GLTF: Description = Description {
    physics: Physics::Extension,
    space: Space::meters(Axis::Y),
    text: Text::Always,
    recognize: |head| Confidence::Signature.when(head.text.starts_with('{')),
    read: Some(read),
    follow_references: Some(follow_references),
    declared_size: Some(declared_size),
    capabilities: Some(|_, _| CAPABILITIES),
    write: Ok(|scene, sink, options, warnings| write(scene, Container::Text, sink, options, warnings).map(drop)),
    ..Description::new("gltf", &["gltf"])
};

pub const GLB: Description = Description {
    name: "glb",
    extensions: &["glb"],
    text: Text::Never,
    recognize: |head| Confidence::Certain.when(head.bytes.starts_with(b"glTF")),
    write: Ok(|scene, sink, options, warnings| write(scene, Container::Binary, sink, options, warnings).map(drop)),
    ..GLTF
};

pub const CAPABILITIES: Capabilities = Capabilities {
    name: "glTF",
    family: FAMILY,
    geometry: true,
    hierarchy: true,
    cameras_and_lights: true,
    precise_positions: false,
    lines_and_points: true,
    tetrahedra: false,
    normals: true,
    tangents: true,
    uv_sets: usize::MAX,
    color_sets: usize::MAX,
    color_space: Some(mesh_core::ColorSpace::Linear),
    color_alpha: true,
    custom_attributes: true,
    smoothing_groups: false,
    stored_bounds: false,
    materials: true,
    double_sided: true,
    texture_transforms: true,
    morphs: true,
    influences: usize::MAX,
    clips: true,
    other_channels: true,
    rest_pose: true,
    needs_normals_throughout: false,
    needs_frames: false,
    needs_materials: true,
    needs_drawable: true,
};
