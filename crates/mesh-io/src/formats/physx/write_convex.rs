//! Writes a convex mesh stream: version 14, or 13 for PhysX 4.

use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Remedy, Setting};
use mesh_geom::hull::directed_edges;
use mesh_shapes::{Hull, MassProperties};

use super::{PhysxVersion, write_header, write_mass};
use crate::binary::Append;
use crate::{Error, Result};

/// The most vertices, and the most polygons, in a hull. Both are indexed by a byte.
const MAX_ELEMENTS: usize = 255;

/// A hull with more vertices gets a support map: a cube map of where to start the search for a
/// support vertex.
const MAX_VERTICES_WITHOUT_MAP: usize = 32;
/// Samples along each side of a face of the support map.
const MAP_RESOLUTION: usize = 16;

/// A flag in the edge count: the stream lists the two vertices of each edge.
pub const HAS_EDGE_VERTICES: u32 = 0x8000;

/// The vertices that lie farthest along `direction`, and against it.
fn extremes(vertices: &[Vec3], direction: Vec3) -> [u8; 2] {
    let mut highest = (f64::MIN, 0);
    let mut lowest = (f64::MAX, 0);
    for (index, vertex) in (0..=u8::MAX).zip(vertices) {
        let height = vertex.as_dvec3().dot(direction.as_dvec3());
        if height > highest.0 {
            highest = (height, index);
        }
        if height < lowest.0 {
            lowest = (height, index);
        }
    }
    [highest.1, lowest.1]
}

pub fn stream(hull: &Hull, mass: &MassProperties, release: PhysxVersion) -> Result<Vec<u8>> {
    let vertices: &[Vec3] = bytemuck::cast_slice(&hull.vertices);
    if vertices.len().max(hull.polygons.len()) > MAX_ELEMENTS {
        let size = format!("{} vertices and {} polygons", vertices.len(), hull.polygons.len());
        return Err(Error::cannot_hold(format!("has {size}, and a PhysX hull holds {MAX_ELEMENTS} of each"))
            .with_remedy(Remedy::Lower(Setting::MaxVertices))
            .with_remedy(Remedy::Lower(Setting::MaxPolygons)));
    }
    let sides = directed_edges(hull).ok_or_else(|| Error::cannot_hold("is not a closed hull"))?;
    let edges: Vec<[u32; 2]> = sides.keys().copied().filter(|[from, to]| from < to).collect();
    let leaving = |vertex: u32| sides.range([vertex, 0]..=[vertex, u32::MAX]);

    let mut out = Vec::new();
    write_header(&mut out, b"NXS", b"CVXM", if release == PhysxVersion::V4 { 13 } else { 14 });
    out.value(0u32);
    write_header(&mut out, b"ICE", b"CLHL", 9);
    out.value([
        vertices.len() as u32,
        edges.len() as u32 | HAS_EDGE_VERTICES,
        hull.polygons.len() as u32,
        hull.corners.len() as u32,
    ]);
    out.array(vertices);
    for polygon in hull.polygons.iter() {
        out.value(polygon.normal);
        out.value(polygon.offset);
        out.value(polygon.first_corner as u16);
        out.value([polygon.corner_count as u8, extremes(vertices, polygon.normal.into())[1]]);
    }
    out.extend(hull.corners.iter().map(|&corner| corner as u8));
    out.extend(edges.iter().flat_map(|&[from, to]| [sides[&[from, to]] as u8, sides[&[to, from]] as u8]));
    out.extend(
        (0..vertices.len() as u32).flat_map(|vertex| leaving(vertex).take(3).map(|(_, &polygon)| polygon as u8)),
    );
    for edge in &edges {
        out.value(edge.map(|vertex| vertex as u16));
    }
    let bounds = Aabb::of(vertices);
    out.value(0f32);
    out.value([bounds.min, bounds.max]);
    write_mass(&mut out, mass);

    // A positive number says that a support map follows.
    out.value(if vertices.len() > MAX_VERTICES_WITHOUT_MAP { 1f32 } else { -1.0 });
    if vertices.len() > MAX_VERTICES_WITHOUT_MAP {
        support_map(&mut out, vertices);
        let degrees: Vec<u8> = (0..vertices.len() as u32).map(|vertex| leaving(vertex).count() as u8).collect();
        write_header(&mut out, b"ICE", b"VALE", 2);
        out.value([vertices.len() as u32, sides.len() as u32, degrees.iter().copied().max().unwrap_or(0).into()]);
        out.array(&degrees);
        for vertex in 0..vertices.len() as u32 {
            // In order round the vertex, as PhysX lists them.
            let next = |&to: &u32| {
                let corners = hull.corners_of(&hull.polygons[sides[&[to, vertex]]]);
                corners.iter().position(|&corner| corner == vertex).map(|at| corners[(at + 1) % corners.len()])
            };
            let first = leaving(vertex).next().map(|([_, to], _)| *to);
            out.extend(
                std::iter::successors(first, next)
                    .take(degrees[vertex as usize].into())
                    .map(|neighbour| neighbour as u8),
            );
        }
    }
    // No signed distance field.
    if release != PhysxVersion::V4 {
        out.value(-1f32);
    }
    let (radius, half_extents) = inner_shapes(hull, mass.center.into(), &bounds);
    out.value(radius as f32);
    out.value(half_extents.as_vec3());
    Ok(out)
}

fn support_map(out: &mut Vec<u8>, vertices: &[Vec3]) {
    const CELLS: usize = MAP_RESOLUTION * MAP_RESOLUTION;
    write_header(out, b"ICE", b"SUPM", 0);
    write_header(out, b"ICE", b"GAUS", 0);
    out.value([MAP_RESOLUTION as u32, 6 * CELLS as u32]);
    let direction = |sample: usize| {
        let half_span = (MAP_RESOLUTION - 1) as f32 / 2.0;
        let [u, v] =
            [sample % CELLS / MAP_RESOLUTION, sample % MAP_RESOLUTION].map(|step| step as f32 / half_span - 1.0);
        let mut parts = [if (sample / CELLS).is_multiple_of(2) { 1.0 } else { -1.0 }, u, v];
        parts.rotate_right(sample / CELLS / 2);
        Vec3::from(parts)
    };
    let samples = Vec::from_iter((0..6 * CELLS).map(|sample| extremes(vertices, direction(sample))));
    out.extend(samples.iter().map(|[highest, _]| highest));
    out.extend(samples.iter().map(|[_, lowest]| lowest));
}

/// The radius of a sphere and the half extents of a box, both centred on the centre of mass and
/// inside the hull. The box is the sphere's inscribed cube, stretched along the longest axis so
/// that PhysX can detect a needle-shaped hull, which its GPU code refuses.
fn inner_shapes(hull: &Hull, center: DVec3, bounds: &Aabb) -> (f64, DVec3) {
    /// Keeps both shapes inside the hull after rounding to `f32`.
    const MARGIN: f64 = 1.0 - 1e-5;
    let planes = hull.polygons.iter().map(|polygon| (Vec3::from(polygon.normal).as_dvec3(), f64::from(polygon.offset)));
    let planes: Vec<(DVec3, f64)> =
        planes.map(|(normal, offset)| (normal.abs(), -normal.dot(center) - offset)).collect();
    const MIN_RADIUS: f64 = 1e-30;
    let radius = planes.iter().map(|&(_, depth)| depth).fold(f64::MAX, f64::min).max(MIN_RADIUS) * MARGIN;
    let mut half_extents = DVec3::splat(radius / 3f64.sqrt());
    let long = (bounds.max - bounds.min).max_position();
    let room = planes
        .iter()
        .map(|&(normal, depth)| (depth - normal.dot(half_extents)) / normal[long])
        .fold(f64::MAX, f64::min);
    half_extents[long] += room.max(0.0) * MARGIN;
    (radius, half_extents)
}
