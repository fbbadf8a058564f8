//! STL, as text or binary: bare triangles, each with three positions of its own.

mod colors;
mod read;
mod write;

use mesh_core::{Capabilities, Carry, Scene};

use crate::WriteOptions;

pub use read::{is_binary_size, read};
pub use write::write;

const FAMILY: &str = "stl";
const HEADER_SIZE: usize = 80;
const FACET_SIZE: usize = 50;

pub fn capabilities(scene: &Scene, options: &WriteOptions) -> Capabilities {
    let is_text = is_written_as_text(scene, options);
    let has_colors = !is_text && scene.carried.get::<Origin>().is_some_and(|origin| origin.colors.is_some());
    Capabilities {
        precise_positions: is_text,
        color_sets: has_colors.into(),
        ..Capabilities::triangles_only("STL", FAMILY)
    }
}

fn is_written_as_text(scene: &Scene, options: &WriteOptions) -> bool {
    options.text.or(scene.carried.get::<Origin>().map(|origin| origin.is_text)).unwrap_or(false)
}

/// On the scene.
#[derive(Default)]
struct Origin {
    is_text: bool,
    /// That of a binary file, which may hold a unit, a colour or a licence.
    header: Option<[u8; HEADER_SIZE]>,
    colors: Option<colors::Convention>,
    /// The spare bytes of a facet, where they are the same in all and hold no colour.
    attribute: u16,
}

impl Carry for Origin {
    fn family(&self) -> &'static str {
        FAMILY
    }
}
