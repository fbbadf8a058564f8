//! STL, as text or binary: bare triangles, each with three positions of its own.

mod colors;
mod read;
mod read_text;
mod write;

use mesh_core::{Capabilities, Carry, Scene};

use crate::formats::description::{Description, Text};
use crate::formats::detect::{Confidence, Head};
use crate::{Format, WriteOptions};

pub use read::{is_binary_size, read};
pub use write::write;

const FAMILY: &str = "stl";

pub const STL: Description = Description {
    text: Text::OnRequest,
    shares_vertices: false,
    recognize,
    read: Some(|source, _, options, warnings| read(source, options, warnings)),
    capabilities: Some(capabilities),
    write: Ok(write),
    ..Description::new("stl", &["stl"])
};

/// Binary STL has no signature, and its header may start with anything. But its size follows from
/// its facet count.
fn recognize(head: &Head) -> Confidence {
    let has_binary_size = is_binary_size(head.bytes, head.file_size);
    let first_word = head.first_statement().split_whitespace().next().unwrap_or_default();
    if has_binary_size && head.by_extension == Some(Format::Stl) {
        Confidence::Certain
    } else if first_word.eq_ignore_ascii_case("solid") {
        Confidence::Keyword
    } else {
        Confidence::Plausible.when(has_binary_size && head.bytes.contains(&0))
    }
}

const HEADER_SIZE: usize = 80;
const FACET_SIZE: usize = 50;

pub fn capabilities(scene: &Scene, options: &WriteOptions) -> Capabilities {
    let is_text = is_written_as_text(scene, options);
    let has_colors = !is_text && scene.carried.get::<Origin>().is_some_and(|origin| origin.colors.is_some());
    Capabilities {
        precise_positions: is_text,
        color_sets: has_colors.into(),
        color_space: Some(mesh_core::ColorSpace::Srgb),
        ..Capabilities::triangles_only("STL", FAMILY)
    }
}

fn is_written_as_text(scene: &Scene, options: &WriteOptions) -> bool {
    options.text.or(scene.carried.get::<Origin>().map(|origin| origin.is_text)).unwrap_or(false)
}

/// Kept with the scene: how the source file stored its data, so that the writer can do the same.
#[derive(Default)]
struct Origin {
    is_text: bool,
    /// The header of a binary file, which may hold a unit, a colour or a licence.
    header: Option<[u8; HEADER_SIZE]>,
    colors: Option<colors::Convention>,
    /// The attribute bytes of a facet, if they are the same in every facet and hold no colour.
    attribute: u16,
}

impl Carry for Origin {
    fn family(&self) -> &'static str {
        FAMILY
    }
}
