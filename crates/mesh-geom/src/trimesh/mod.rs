//! The data of a static triangle mesh collider: its BVH, its active edges and its packed indices.

pub mod active_edges;
mod tree;

use mesh_shapes::{Indices, TriangleMesh};
pub use tree::tree;

use crate::dedup::look_up;
use crate::faults::Mesh;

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

/// The collider of `mesh` as it is, which must have a triangle. `materials` is empty or has an entry for each.
pub fn build(mesh: Mesh, materials: &[u16], width: IndexWidth) -> TriangleMesh<'static> {
    let (active_edges, _) = active_edges::classify(&mesh, &mesh.edges());
    let (order, nodes) = tree(&mesh.vertices, &mesh.triangles);
    TriangleMesh {
        triangles: narrowest(look_up(&mesh.triangles, &order), mesh.vertices.len(), width),
        vertices: bytemuck::cast_vec(mesh.vertices).into(),
        materials: if materials.is_empty() { Vec::new() } else { look_up(materials, &order) }.into(),
        sources: look_up(&mesh.sources, &order).into(),
        active_edges: look_up(&active_edges, &order).into(),
        nodes: nodes.into(),
    }
}
