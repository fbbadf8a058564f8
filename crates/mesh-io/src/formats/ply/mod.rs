//! PLY, as text or binary of either byte order.
//!
//! The `header` declares elements and their properties, `columns` reads their numbers, and `read`
//! gives the known properties their meanings. Any other number on a vertex becomes a custom
//! attribute.

mod columns;
mod header;
mod read;
mod read_faces;
mod read_vertices;
mod table;
mod write;

use mesh_core::{Capabilities, Carry};

use crate::extra_digits::ExtraDigits;
use crate::formats::description::{Description, Text};
use crate::formats::detect::Confidence;

pub use read::{follow_references, read};
pub use write::write;

const FAMILY: &str = "ply";

pub const PLY: Description = Description {
    text: Text::OnRequest,
    recognize: |head| Confidence::Keyword.when(head.first_statement().eq_ignore_ascii_case("ply")),
    read: Some(read),
    follow_references: Some(follow_references),
    capabilities: Some(|_, _| CAPABILITIES),
    write: Ok(write),
    ..Description::new("ply", &["ply"])
};

pub const CAPABILITIES: Capabilities = Capabilities {
    precise_positions: true,
    lines_and_points: true,
    normals: true,
    uv_sets: 1,
    color_sets: 1,
    color_space: Some(mesh_core::ColorSpace::Srgb),
    color_alpha: true,
    custom_attributes: true,
    materials: true,
    needs_normals_throughout: true,
    ..Capabilities::triangles_only("PLY", FAMILY)
};

/// The spellings of each group of vertex properties. The first is the one that is written.
const POSITION: [&str; 3] = ["x", "y", "z"];
const NORMALS: [[&str; 3]; 2] = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const UVS: [[&str; 2]; 4] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];
const COLORS: [[&str; 4]; 3] = [
    ["red", "green", "blue", "alpha"],
    ["r", "g", "b", "a"],
    ["diffuse_red", "diffuse_green", "diffuse_blue", "diffuse_alpha"],
];

/// Kept with the scene: how the source file stored its data, so that the writer can do the same.
#[derive(Default)]
struct Origin {
    is_text: bool,
    /// Whether UVs were stored with the faces, as `texcoord` lists.
    has_corner_uvs: bool,
    /// Whether colours had more than 8 bits.
    has_fine_colors: bool,
    has_double_positions: bool,
    /// Whether it declared normals that were all zero. Some viewers of Gaussian splats need those properties.
    has_zero_normals: bool,
    /// Empty unless the file had them as doubles.
    normals: ExtraDigits,
    uvs: ExtraDigits,
    /// Whole `comment` and `obj_info` lines, which often hold a licence or an offset.
    comments: Vec<String>,
}

impl Carry for Origin {
    fn family(&self) -> &'static str {
        FAMILY
    }
}
