//! Cooks triangle mesh colliders: repaired, with active edges and a BVH.

pub mod repair;

use glam::Vec3;
use mesh_geom::dedup::look_up;
use mesh_geom::solid::mass_of_solid;
use mesh_geom::trimesh::{active_edges, narrowest, tree};
use mesh_geom::{NONE, PlacedGeometry};
use mesh_shapes::{Geometry, TriangleMesh};

use crate::source::Source;
use crate::{Error, IndexWidth, Options, Repair, Report, Result};

/// A leaf of the BVH has 27 bits for its first triangle.
const MAX_TRIANGLES: usize = (1 << 27) - 1;

/// Up to this many vertices fit in the CPU's cache, so they are quick to read in any order and keep theirs.
const MAX_IN_CACHE: usize = 1 << 14;

/// Cooks `source` as a triangle mesh. Returns `None` if no triangle has an area.
pub fn cook(source: &Source, weld: f64, options: &Options, report: &mut Report) -> Result<Option<PlacedGeometry>> {
    let Some((mesh, edges)) = repair::prepare(source, weld, options, report)? else { return Ok(None) };
    let materials = source.materials();
    let too_many = |what: String| Err(Error::cannot_hold(format!("'{}' has {what}", source.name)));
    if options.indices == IndexWidth::U16 && mesh.vertices.len() > 1 << 16 {
        return too_many(format!("{} vertices, but 16-bit indices allow only 65536", mesh.vertices.len()));
    }
    if mesh.triangles.len() > MAX_TRIANGLES || materials.len() > u16::MAX.into() {
        return too_many(format!("more than {MAX_TRIANGLES} triangles or {} materials", u16::MAX));
    }

    let classify_and_weigh = || {
        let (active, edge_counts) = active_edges::classify(&mesh, &edges);
        // Without merged vertices, a seam would be taken for a hole.
        let is_weighed = edge_counts.is_closed || options.repair != Repair::Skip;
        let mass = if is_weighed { mass_of_solid(&mesh, &edges, options.density) } else { None };
        (active, edge_counts, mass)
    };
    let (tree, (active, edge_counts, mass)) = rayon::join(|| tree(&mesh.vertices, &mesh.triangles), classify_and_weigh);
    report.solid = mass.is_some();
    report.open_edges = edge_counts.open;
    report.non_manifold_edges = edge_counts.non_manifold;
    let (order, nodes) = tree;
    let sources = look_up(&mesh.sources, &order);
    let mut material_of_source = Vec::new();
    if materials.len() > 1 {
        for surface in source.triangle_surfaces() {
            // The list is sorted with "no material" last.
            let found = materials
                .binary_search_by_key(&(surface.material.is_none(), surface.material), |&it| (it.is_none(), it));
            let material = found.unwrap_or(0);
            material_of_source.resize(material_of_source.len() + surface.element_count(), material as u16);
        }
    }
    let mut vertices = mesh.vertices;
    let mut triangles = look_up(&mesh.triangles, &order);
    if vertices.len() > MAX_IN_CACHE && options.repair != Repair::Skip {
        vertices = in_order_of_use(&vertices, triangles.as_flattened_mut());
    }
    let cooked = TriangleMesh {
        triangles: narrowest(triangles, vertices.len(), options.indices),
        vertices: bytemuck::cast_vec(vertices).into(),
        materials: if material_of_source.is_empty() { Vec::new() } else { look_up(&material_of_source, &sources) }
            .into(),
        sources: sources.into(),
        active_edges: look_up(&active, &order).into(),
        nodes: nodes.into(),
    };
    Ok(Some(PlacedGeometry::in_place(Geometry::TriangleMesh(cooked), mass)))
}

/// The vertices in the order in which `indices` first use them, so that those of a leaf lie together in memory.
/// Renumbers `indices` to match.
fn in_order_of_use(vertices: &[Vec3], indices: &mut [u32]) -> Vec<Vec3> {
    let mut numbers = vec![NONE; vertices.len()];
    let mut ordered = Vec::with_capacity(vertices.len());
    for index in indices {
        let number = &mut numbers[*index as usize];
        if *number == NONE {
            *number = ordered.len() as u32;
            ordered.push(vertices[*index as usize]);
        }
        *index = *number;
    }
    ordered
}
