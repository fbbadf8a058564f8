//! What the readers of colliders share, in the formats that are otherwise only written.

use std::sync::Arc;

use glam::{DAffine3, Vec3};
use mesh_core::{Collider, LocalTransform, Node, Scene};
use mesh_geom::faults::Mesh;
use mesh_geom::trimesh::{self, IndexWidth};
use mesh_shapes::Geometry;

/// The numbers in `text`, whatever brackets and commas stand between them; `None` unless all are finite.
pub fn numbers(text: &str) -> Option<Vec<f64>> {
    let words = text.split(|it: char| it.is_whitespace() || "()[],".contains(it)).filter(|word| !word.is_empty());
    words.map(|word| word.parse().ok().filter(|&number: &f64| (number as f32).is_finite())).collect()
}

/// `None` unless `indices` are some whole triangles of `positions`.
pub fn triangle_mesh(positions: &[Vec3], indices: &[u32]) -> Option<Geometry<'static>> {
    let are_valid = indices.len().is_multiple_of(3) && indices.iter().all(|&index| (index as usize) < positions.len());
    let mesh = (are_valid && !indices.is_empty()).then(|| Mesh::merged(positions, indices))?;
    Some(Geometry::TriangleMesh(trimesh::build(mesh, &[], IndexWidth::Smallest)))
}

/// Adds a root node with one collider.
pub fn add_collider(scene: &mut Scene, geometry: Geometry<'static>, world: DAffine3) -> Option<()> {
    let is_finite = world.to_cols_array().iter().all(|&number| (number as f32).is_finite());
    let collider =
        Collider { geometry: Arc::new(geometry), materials: vec![String::new()], mass: None, friction: None };
    let node = Node { transform: LocalTransform::Matrix(world), colliders: vec![collider], ..Node::default() };
    is_finite.then(|| _ = scene.add_node(None, node))
}
