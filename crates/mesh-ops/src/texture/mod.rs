//! Operations on texture coordinates and images.

pub mod gen_uv;
pub mod images;
