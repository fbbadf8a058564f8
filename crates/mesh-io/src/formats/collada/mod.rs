//! COLLADA 1.4 and 1.5 (`.dae`). It is read and not written.
//!
//! A file is libraries of objects that refer to each other by id. `nodes` walks the visual scene, and `meshes` reads
//! what each node shows. The file's unit and up axis go into `Scene::space`, and no coordinate is changed for them.

mod baking;
mod cameras;
mod clips;
mod curves;
mod document;
mod effects;
mod geometry;
mod materials;
mod meshes;
mod morphs;
mod nodes;
mod numbers;
mod primitives;
mod read;
mod skins;
mod sources;
mod transforms;

use mesh_core::{Capabilities, ColorSpace};

use super::gltf;
use crate::formats::description::Description;
use crate::formats::detect::Confidence;
use crate::xml::root_name;

const FAMILY: &str = "collada";

pub const COLLADA: Description = Description {
    recognize: |head| {
        Confidence::Signature.when(head.text.starts_with('<') && root_name(head.text).as_deref() == Some("COLLADA"))
    },
    declares_space: true,
    read: Some(read::read),
    follow_references: Some(read::follow_references),
    capabilities: Some(|_, _| Capabilities {
        name: "COLLADA",
        family: FAMILY,
        color_space: Some(ColorSpace::Srgb),
        ..gltf::CAPABILITIES
    }),
    ..Description::new("dae", &["dae"])
};
