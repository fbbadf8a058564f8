//! The data of a static triangle mesh collider: its BVH, its active edges and its packed indices.

pub mod active_edges;
mod tree;

use mesh_shapes::Indices;
pub use tree::tree;

/// The size of a triangle mesh's indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexWidth {
    /// The narrowest that holds every index.
    #[default]
    Smallest,
    /// 16 bits, which fails for too many vertices.
    U16,
    /// 32 bits.
    U32,
}

/// `triangles` in the narrowest type that `width` allows and that can index `vertex_count` vertices.
pub fn narrowest(triangles: Vec<[u32; 3]>, vertex_count: usize, width: IndexWidth) -> Indices<'static> {
    match (width, vertex_count) {
        (IndexWidth::Smallest, ..=256) => Indices::U8(triangles.iter().map(|it| it.map(|index| index as u8)).collect()),
        (IndexWidth::Smallest | IndexWidth::U16, ..=65536) => {
            Indices::U16(triangles.iter().map(|it| it.map(|index| index as u16)).collect())
        }
        _ => Indices::U32(triangles.into()),
    }
}
