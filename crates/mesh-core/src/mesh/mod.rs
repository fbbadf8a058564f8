//! Meshes and their surfaces, with the routines that move all the streams of a surface together.

mod attribute;
mod colors;
mod harmonics;
mod join;
pub(crate) mod precise;
mod remap;
mod splats;
mod surface;
mod transform;
mod validate;

pub use attribute::{Attribute, Component, Shape};
pub use surface::{Morph, Surface, Topology, Weights};

use crate::Carried;

/// Surfaces that a node places together.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// The name; empty if it has none.
    pub name: String,
    /// The surfaces, in the order of the source. glTF calls them primitives.
    pub surfaces: Vec<Surface>,
    /// The default weight of each morph target, before any clip plays. Missing ones are 0.
    pub morph_weights: Vec<f64>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Mesh {
    /// The morph targets of the surface that has the most. The mesh's morph weights are in their order.
    pub fn morphs(&self) -> &[Morph] {
        self.surfaces.iter().map(|surface| &surface.morphs[..]).max_by_key(|morphs| morphs.len()).unwrap_or_default()
    }
}
