//! Cooks a scene's world-space triangles into one mesh with a tree.

use glam::Vec3;
use mesh_core::bvh::{Bvh, Slot};
use mesh_core::identify::{Numbering, first_equal_positions, look_up};
use mesh_core::{Aabb, Scene};
use mesh_ops::{Error, Selection, posed};

const LEAF_SIZE: usize = 4;
const MOST_TRIANGLES: usize = 1 << 27;

/// A cooked triangle mesh.
pub struct TriangleMesh {
    pub vertices: Vec<Vec3>,
    /// In the order of the tree's leaves.
    pub triangles: Vec<[u32; 3]>,
    pub(crate) tree: Vec<[Option<Slot>; 4]>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Report {
    pub triangles: usize,
    pub vertices: usize,
    pub merged_vertices: usize,
}

/// Cooks the chosen surfaces, merging vertices that are at the same point.
pub fn cook(scene: &Scene, selection: &Selection) -> Result<(TriangleMesh, Report), Error> {
    let (mut positions, mut indices) = (Vec::new(), Vec::new());
    for placed in posed::world_surfaces(scene, selection)? {
        let corners = placed.surface.triangles().as_flattened();
        let used = Numbering::of_used(corners, placed.surface.positions.len());
        indices.extend(corners.iter().map(|&index| positions.len() as u32 + used.numbers[index as usize]));
        positions.extend(look_up(&placed.surface.positions, &used.kept));
    }
    match indices.len() / 3 {
        0 => return Err(Error::NoGeometry),
        count @ MOST_TRIANGLES.. => {
            return Err(Error::TooLarge(format!("{count} triangles are too many for one shape")));
        }
        _ => {}
    }
    let merged = Numbering::from_firsts(first_equal_positions(&positions));
    let (vertices, indices) = (look_up(&positions, &merged.kept), look_up(&merged.numbers, &indices));
    let triangles: &[[u32; 3]] = indices.as_chunks().0;
    let bvh =
        Bvh::build(triangles.len(), LEAF_SIZE, |it| Aabb::around(triangles[it].map(|index| vertices[index as usize])));
    let report = Report {
        triangles: triangles.len(),
        vertices: vertices.len(),
        merged_vertices: positions.len() - vertices.len(),
    };
    Ok((TriangleMesh { triangles: look_up(triangles, &bvh.order), vertices, tree: bvh.four_wide() }, report))
}
