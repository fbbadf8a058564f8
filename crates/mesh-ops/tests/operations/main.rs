//! Each operation on small meshes, against closed forms, brute force or a reference.

mod gen_normals;
mod gen_tangents;
mod optimize;
mod shapes;
mod simplify;
mod transform;
mod weld;
