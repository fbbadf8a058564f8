//! Operations on texture coordinates.

pub mod gen_uv;
