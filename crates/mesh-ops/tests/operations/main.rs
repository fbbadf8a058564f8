//! Each operation on small meshes, against closed forms, brute force or a reference.

/// `base` with some fields set, since a struct that may grow cannot be spelled out in another crate.
macro_rules! with {
    ($base:expr, $($field:ident: $value:expr),*) => {{
        let mut it = $base;
        $(it.$field = $value;)*
        it
    }};
}

mod bake;
mod gen_normals;
mod gen_tangents;
mod optimize;
mod shapes;
mod simplify;
mod transform;
mod weld;
