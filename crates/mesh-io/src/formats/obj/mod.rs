//! Wavefront OBJ and MTL.
//!
//! The file is cut into `blocks` of lines, which are parsed in parallel (`parse`, `scan`) and
//! sorted into surfaces (`group`). Each surface gets its own part of the file's numbered lists
//! (`surface`) and remembers the indices it had there, so that the writer can put the lists
//! together again in their old order (`lists`).
//!
//! `tobj` types the values of a material and judges the output in tests. Its geometry loader is not the reader because
//! it fans concave faces, loses a vertex to a byte-order mark and misaligns mixed faces, all without a warning.

mod block;
mod blocks;
mod carried;
mod comments;
mod group;
mod hierarchy;
mod lists;
mod map_options;
mod parse;
mod read;
mod read_mtl;
mod scan;
mod surface;
mod write;
pub(super) mod write_maps;
mod write_mtl;

use mesh_core::{Axis, Capabilities};

use crate::formats::description::{Description, Text};
use crate::formats::detect::Confidence;

pub use read::{follow_references, read};
pub use read_mtl::glossiness;
pub use write::write;

const FAMILY: &str = "obj";

pub const OBJ: Description = Description {
    usual_up: Some(Axis::Y),
    text: Text::Always,
    recognize: |head| Confidence::Weak.when(looks_like(head.text)),
    read: Some(read),
    follow_references: Some(follow_references),
    capabilities: Some(|_, _| CAPABILITIES),
    write: Ok(write),
    ..Description::new("obj", &["obj"])
};

pub const CAPABILITIES: Capabilities = Capabilities {
    precise_positions: true,
    lines_and_points: true,
    normals: true,
    uv_sets: 1,
    color_sets: 1,
    color_space: Some(mesh_core::ColorSpace::Srgb),
    smoothing_groups: true,
    materials: true,
    ..Capabilities::triangles_only("OBJ", FAMILY)
};

/// Whether the first statement of `text` is one of OBJ's.
pub fn looks_like(text: &str) -> bool {
    let mut keywords = text.split(['\n', '\r']).filter_map(|line| line.split_whitespace().next());
    let first = keywords.find(|keyword| !keyword.starts_with('#'));
    first.map_or(text.starts_with('#'), |first| {
        ["v", "vt", "vn", "f", "o", "g", "s", "mtllib", "usemtl"].contains(&first)
    })
}

/// The text of a statement up to any comment. A `#` inside a name, as in "Material #25", does not
/// start a comment.
fn without_comment(text: &str) -> &str {
    let is_gap = |neighbour: Option<char>| neighbour.is_none_or(char::is_whitespace);
    let mut hashes = text.match_indices('#').map(|(at, _)| at);
    let comment = hashes.find(|&at| is_gap(text[..at].chars().next_back()) && is_gap(text[at + 1..].chars().next()));
    text[..comment.unwrap_or(text.len())].trim()
}

/// `name` without the characters that would end the line, start a comment or continue the line.
fn safe_name(name: &str) -> String {
    let mut safe = crate::text::on_one_line(name);
    if without_comment(&safe) != safe {
        safe = safe.replace('#', "_");
    }
    if safe.ends_with('\\') {
        safe.replace_range(safe.len() - 1.., "_");
    }
    safe
}
