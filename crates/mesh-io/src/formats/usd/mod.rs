//! OpenUSD, as a text layer or as a package of one with its textures. It is written and not read.
//!
//! The stage has one root prim, named after the file. Under it are the scene's nodes, a scope of materials, and a class
//! with the meshes that are instanced.

mod materials;
mod meshes;
mod package;
mod physics;
mod read_colliders;
mod robots;
mod stage;
mod text;

use mesh_core::{Axis, Capabilities, ColorSpace, Space};

use crate::Physics;
use crate::formats::description::{Description, Text};

pub const USDA: Description = Description {
    physics: Physics::Native,
    holds_joints: true,
    // A stage declares its own space. This is the one that it gets unless another is asked for.
    space: Space::meters(Axis::Y),
    text: Text::Always,
    read_colliders: Some(read_colliders::read),
    capabilities: Some(|_, _| CAPABILITIES),
    write: Ok(|scene, sink, options, warnings| {
        let layer = stage::layer(scene, &stem_of(sink), sink, options, warnings)?;
        Ok(sink.main()?.write_all(&layer)?)
    }),
    ..Description::new("usda", &["usda"])
};

pub const USDZ: Description =
    Description { name: "usdz", extensions: &["usdz"], text: Text::Never, write: Ok(package::write), ..USDA };

const CAPABILITIES: Capabilities = Capabilities {
    hierarchy: true,
    lines_and_points: true,
    normals: true,
    tangents: true,
    uv_sets: usize::MAX,
    color_sets: 1,
    color_space: Some(ColorSpace::Linear),
    color_alpha: true,
    materials: true,
    double_sided: true,
    texture_transforms: true,
    ..Capabilities::triangles_only("USD", "usd")
};

fn stem_of(sink: &dyn crate::Sink) -> String {
    sink.location().map_or("model", |(_, stem)| stem).to_owned()
}
