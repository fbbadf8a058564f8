//! The triangles that one shape is cooked from.

use std::sync::Arc;

use glam::{DQuat, DVec3, Vec3};
use mesh_core::{Aabb, MaterialId, NodeId, Stream, Surface};
use mesh_geom::UnionFind;
use mesh_geom::dedup::{first_equal_positions, look_up};

use crate::{Error, Kind};

/// What one shape is cooked from, in the shape's own coordinates.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub kind: Kind,
    pub translation: DVec3,
    pub rotation: DQuat,
    /// Instances of one size share them.
    pub surfaces: Arc<Vec<Surface>>,
    /// The index of each surface among the scene's, which instances share.
    pub origins: Vec<usize>,
    /// The nodes that show the surfaces.
    pub nodes: Vec<NodeId>,
}

/// The triangles of a source as one list.
pub struct Soup {
    pub positions: Stream<Vec3>,
    pub indices: Stream<u32>,
}

impl Source {
    pub fn no_hull_error(&self) -> Error {
        Error::refused(format!("no valid hull of '{}' was found within the limits", self.name))
    }

    pub fn bounds(&self) -> Aabb {
        self.surfaces.iter().map(|surface| Aabb::of(&surface.positions)).fold(Aabb::EMPTY, Aabb::union)
    }

    pub fn triangle_surfaces(&self) -> impl Iterator<Item = &Surface> {
        self.surfaces.iter().filter(|surface| !surface.triangles().is_empty())
    }

    pub fn soup(&self) -> Soup {
        let mut surfaces = self.triangle_surfaces();
        let first = surfaces.next().cloned().unwrap_or_default();
        let mut soup = Soup { positions: first.positions, indices: first.position_indices };
        for surface in surfaces {
            let offset = soup.positions.len() as u32;
            soup.indices.edit().extend(surface.position_indices.iter().map(|index| offset + index));
            soup.positions.edit().extend_from_slice(&surface.positions);
        }
        soup
    }

    /// The materials of its surfaces, sorted, with "no material" last. This is the order of the shape's list.
    pub fn materials(&self) -> Vec<Option<MaterialId>> {
        let mut materials: Vec<Option<MaterialId>> = self.surfaces.iter().map(|surface| surface.material).collect();
        materials.sort_unstable_by_key(|material| material.map_or(usize::MAX, MaterialId::index));
        materials.dedup();
        materials
    }

    /// Every position, those of lines and points too.
    pub fn points(&self) -> Stream<Vec3> {
        match &self.surfaces[..] {
            [only] => only.positions.clone(),
            all => all.iter().flat_map(|surface| surface.positions.iter().copied()).collect(),
        }
    }
}

/// One source for each connected component, with just its points.
pub fn connected_parts(source: Source) -> Vec<Source> {
    let Soup { positions, indices } = source.soup();
    let mut groups = UnionFind::new(positions.len());
    let edges = indices.as_chunks().0.iter().flat_map(|&[a, b, c]| [(a, b), (a, c)]);
    for (a, b) in (0..).zip(first_equal_positions(&positions)).chain(edges) {
        groups.join(a, b);
    }
    let parts = groups.members();
    // Parts that average fewer points than a tetrahedron has are the loose triangles of one hull that was never welded.
    if parts.len() < 2 || positions.len() < 4 * parts.len() {
        return vec![source];
    }
    let part = |members: &Vec<u32>| {
        let surface = Surface {
            positions: look_up(&positions, members).into(),
            material: source.surfaces[0].material,
            ..Surface::default()
        };
        Source {
            name: source.name.clone(),
            surfaces: Arc::new(vec![surface]),
            origins: Vec::new(),
            nodes: source.nodes.clone(),
            ..source
        }
    };
    parts.iter().map(part).collect()
}
