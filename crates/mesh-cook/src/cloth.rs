//! Cooks cloth for a position-based solver: see Müller and others, "Position Based Dynamics" (2007).
//!
//! Each edge is a stretch constraint, and the two corners that face each other across it a bend constraint.

use glam::Vec3;
use mesh_geom::faults::Mesh;
use mesh_geom::{Edges, PlacedGeometry};
use mesh_shapes::{Cloth, Constraint, Geometry};

use crate::source::Source;
use crate::trimesh::repair;
use crate::{Options, Report, Result};

/// A vertex is pinned if its colour is within this RGB distance of the pin colour.
const PIN_NEARNESS: f32 = 0.5;

/// Welding moves a vertex by no more than the weld distance; this factor allows for rounding.
const WELD_MARGIN: f64 = 1.001;

/// Cooks `source` as cloth. Returns `None` if no triangle has an area.
pub fn cook(source: &Source, weld: f64, options: &Options, report: &mut Report) -> Result<Option<PlacedGeometry>> {
    let Some((mesh, edges)) = repair::prepare(source, weld, options, report)? else { return Ok(None) };
    // Each corner gets a third of its triangle's mass, and the cross product is twice the area.
    let mut masses = vec![0.0; mesh.vertices.len()];
    for (triangle, corners) in mesh.triangles.iter().enumerate() {
        for &corner in corners.iter() {
            masses[corner as usize] += options.cloth_density * mesh.cross(triangle).length() / 6.0;
        }
    }

    let sides = 0..3 * mesh.triangles.len() as u32;
    let stretch = sides.clone().map(|side| Edges::ends(&mesh.triangles, side));
    let bend = sides.map(|side| [mesh.opposite(side), mesh.opposite(edges.next(side))]);
    let mut constraints = Vec::new();
    let mut groups = Vec::new();
    let mut seen = foldhash::HashSet::default();
    for (kind, pairs) in (0..).zip([stretch.collect::<Vec<_>>(), bend.collect()]) {
        let pairs = pairs
            .into_iter()
            .map(|[a, b]| [a.min(b), a.max(b)])
            .filter(|pair| pair[0] != pair[1] && seen.insert(*pair));
        for group in independent_groups(pairs, mesh.vertices.len()) {
            let length = |[a, b]: [u32; 2]| {
                mesh.vertices[a as usize].as_dvec3().distance(mesh.vertices[b as usize].as_dvec3()) as f32
            };
            constraints
                .extend(group.into_iter().map(|particles| Constraint { particles, rest_length: length(particles) }));
            groups.push([constraints.len() as u32, kind]);
        }
    }

    let cloth = Cloth {
        pins: pins(source, &mesh, weld, options.pin_color.into()).into(),
        particles: bytemuck::cast_vec(mesh.vertices).into(),
        triangles: mesh.triangles.into(),
        masses: masses.into_iter().map(|mass| mass as f32).collect(),
        constraints: constraints.into(),
        groups: groups.into(),
    };
    Ok(Some(PlacedGeometry::in_place(Geometry::Cloth(cloth), None)))
}

/// Colours the constraint graph greedily, so that a solver can run each group in parallel: each pair goes into the
/// first group that has neither of its particles.
fn independent_groups(pairs: impl Iterator<Item = [u32; 2]>, particle_count: usize) -> Vec<Vec<[u32; 2]>> {
    // For each particle, which of the first 64 groups it is in, and the last of any others.
    let mut taken = vec![(0u64, u64::BITS - 1); particle_count];
    let mut groups: Vec<Vec<[u32; 2]>> = Vec::new();
    for pair in pairs {
        let [a, b] = pair.map(|particle| taken[particle as usize]);
        let first_free = (a.0 | b.0).trailing_ones();
        let group = if first_free < u64::BITS { first_free } else { a.1.max(b.1) + 1 };
        for particle in pair {
            let (early, last) = &mut taken[particle as usize];
            *early |= 1u64.checked_shl(group).unwrap_or(0);
            *last = group.max(*last);
        }
        groups.resize(groups.len().max(group as usize + 1), Vec::new());
        groups[group as usize].push(pair);
    }
    groups
}

/// The particles that a vertex of the pin colour, which is in sRGB, was merged into.
fn pins(source: &Source, mesh: &Mesh, weld: f64, color: Vec3) -> Vec<u32> {
    let mut painted = Vec::new();
    for surface in source.triangle_surfaces() {
        let Some(colors) = surface.colors_in(0, mesh_core::ColorSpace::Srgb).filter(|set| !set.is_empty()) else {
            continue;
        };
        let corners = surface.position_indices.iter().zip(surface.corner_vertices().iter());
        let pinned = corners.filter(|&(_, &vertex)| colors[vertex as usize].truncate().distance(color) < PIN_NEARNESS);
        painted.extend(pinned.map(|(&position, _)| surface.positions[position as usize]));
    }
    let tree = mesh_geom::bvh::Bvh::build(mesh.vertices.len(), 4, |particle| {
        mesh_core::Aabb::around([mesh.vertices[particle]])
    });
    let nearest = |point: Vec3| {
        tree.nearest(point, 0.0, |particle| mesh.vertices[particle].as_dvec3().distance_squared(point.as_dvec3()))
    };
    let mut pins = Vec::new();
    for (particle, distance_squared) in painted.into_iter().map(nearest) {
        if distance_squared.sqrt() <= weld * WELD_MARGIN {
            pins.push(particle as u32);
        }
    }
    pins.sort_unstable();
    pins.dedup();
    pins
}
