//! Triangle meshes: repaired, with active edges and a tree.

pub mod repair;

use std::borrow::Cow;

use glam::Vec3;
use mesh_core::MaterialId;
use mesh_geom::dedup::look_up;
use mesh_geom::faults::orient;
use mesh_geom::trimesh::{active_edges, narrowest, tree};
use mesh_geom::{NONE, PlacedGeometry, mass};
use mesh_shapes::{Geometry, TriangleMesh};

use crate::gather::Source;
use crate::{Error, IndexWidth, Options, Repair, Report, Result};

const MOST_TRIANGLES: usize = (1 << 27) - 1;

/// Up to this many vertices are quick to read in any order, and keep theirs.
const MOST_IN_CACHE: usize = 1 << 14;

/// `None` if no triangle is left.
pub fn cook(source: &Source, weld: f64, options: &Options, report: &mut Report) -> Result<Option<PlacedGeometry>> {
    let Some((mesh, edges)) = repair::prepare(source, weld, options, report)? else { return Ok(None) };
    let materials = source.materials();
    let too_many = |what: String| Err(Error::CannotHold(format!("'{}' has {what}", source.name)));
    if options.indices == IndexWidth::U16 && mesh.vertices.len() > 1 << 16 {
        return too_many(format!("{} vertices, and 16-bit indices reach 65536", mesh.vertices.len()));
    }
    if mesh.triangles.len() > MOST_TRIANGLES || materials.len() > u16::MAX.into() {
        return too_many(format!("more than {MOST_TRIANGLES} triangles or {} materials", u16::MAX));
    }

    let classify_and_weigh = || {
        let (active, census) = active_edges::classify(&mesh, &edges);
        let mass = census.is_closed.then(|| {
            let (mut triangles, inside_out) = (Cow::from(&mesh.triangles), orient::inside_out(&mesh, &edges));
            if !inside_out.is_empty() {
                orient::reverse(triangles.to_mut(), &inside_out);
            }
            mass::of_mesh(&mesh.vertices, &triangles, options.density)
        });
        (active, census, mass)
    };
    let (tree, (active, census, mass)) = rayon::join(|| tree(&mesh.vertices, &mesh.triangles), classify_and_weigh);
    (report.open_edges, report.non_manifold_edges) = (census.open, census.non_manifold);
    let (order, nodes) = tree;
    let sources = look_up(&mesh.sources, &order);
    let mut material_of_source = Vec::new();
    for surface in source.triangle_surfaces().filter(|_| materials.len() > 1) {
        let material = materials.binary_search_by_key(&surface.material.map_or(usize::MAX, MaterialId::index), |it| {
            it.map_or(usize::MAX, MaterialId::index)
        });
        material_of_source.resize(material_of_source.len() + surface.element_count(), material.unwrap_or(0) as u16);
    }
    let (mut vertices, mut triangles) = (mesh.vertices, look_up(&mesh.triangles, &order));
    if vertices.len() > MOST_IN_CACHE && options.repair != Repair::Skip {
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
    Ok(Some(PlacedGeometry::in_place(Geometry::TriangleMesh(cooked), mass.flatten())))
}

/// Renumbers `indices`, so that the vertices of a leaf lie together in memory.
fn in_order_of_use(vertices: &[Vec3], indices: &mut [u32]) -> Vec<Vec3> {
    let (mut numbers, mut ordered) = (vec![NONE; vertices.len()], Vec::with_capacity(vertices.len()));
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
