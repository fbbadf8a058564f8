//! Version 14, or 13 for release 4.

use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Remedy, Setting};
use mesh_geom::hull::directed_edges;
use mesh_shapes::{Hull, MassProperties};

use super::{Out, PhysxVersion};
use crate::{Error, Result};

const MOST: usize = 255;

/// PhysX gives a hull of more vertices a table of where to start looking for the farthest one.
const MOST_WITHOUT_MAP: usize = 32;
const MAP_RESOLUTION: usize = 16;

pub const HAS_EDGE_VERTICES: u32 = 0x8000;

/// The vertices that lie farthest along `direction`, and against it.
fn extremes(vertices: &[Vec3], direction: Vec3) -> [u8; 2] {
    let (mut top, mut bottom) = ((f64::MIN, 0), (f64::MAX, 0));
    for it in vertices.iter().map(|vertex| vertex.as_dvec3().dot(direction.as_dvec3())).zip(0..=u8::MAX) {
        (top, bottom) = (if it.0 > top.0 { it } else { top }, if it.0 < bottom.0 { it } else { bottom });
    }
    [top.1, bottom.1]
}

pub fn stream(hull: &Hull, mass: &MassProperties, release: PhysxVersion) -> Result<Vec<u8>> {
    let vertices: &[Vec3] = bytemuck::cast_slice(&hull.vertices);
    if vertices.len().max(hull.polygons.len()) > MOST {
        let size = format!("{} vertices and {} polygons", vertices.len(), hull.polygons.len());
        return Err(Error::cannot_hold(format!("has {size}, and a PhysX hull holds {MOST} of each"))
            .with_remedy(Remedy::Lower(Setting::MaxVertices))
            .with_remedy(Remedy::Lower(Setting::MaxPolygons)));
    }
    let sides = directed_edges(hull).ok_or_else(|| Error::cannot_hold("is not a closed hull"))?;
    let edges: Vec<[u32; 2]> = sides.keys().copied().filter(|[from, to]| from < to).collect();
    let leaving = |vertex: u32| sides.range([vertex, 0]..=[vertex, u32::MAX]);

    let mut out = Out::default();
    out.header(b"NXS", b"CVXM", if release == PhysxVersion::V4 { 13 } else { 14 });
    out.value(0u32);
    out.header(b"ICE", b"CLHL", 9);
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
    out.0.extend(hull.corners.iter().map(|&corner| corner as u8));
    out.0.extend(edges.iter().flat_map(|&[from, to]| [sides[&[from, to]] as u8, sides[&[to, from]] as u8]));
    out.0.extend(
        (0..vertices.len() as u32).flat_map(|vertex| leaving(vertex).take(3).map(|(_, &polygon)| polygon as u8)),
    );
    edges.iter().for_each(|edge| out.value(edge.map(|vertex| vertex as u16)));
    let bounds = Aabb::of(vertices);
    out.value(0f32);
    out.value([bounds.min, bounds.max]);
    out.mass(mass);

    out.value(if vertices.len() > MOST_WITHOUT_MAP { 1f32 } else { -1.0 });
    if vertices.len() > MOST_WITHOUT_MAP {
        support_map(&mut out, vertices);
        let degrees: Vec<u8> = (0..vertices.len() as u32).map(|vertex| leaving(vertex).count() as u8).collect();
        out.header(b"ICE", b"VALE", 2);
        out.value([vertices.len() as u32, sides.len() as u32, degrees.iter().copied().max().unwrap_or(0).into()]);
        out.array(&degrees);
        for vertex in 0..vertices.len() as u32 {
            // In order round the vertex, as PhysX lists them.
            let next = |&to: &u32| {
                let corners = hull.corners_of(&hull.polygons[sides[&[to, vertex]]]);
                corners.iter().position(|&corner| corner == vertex).map(|at| corners[(at + 1) % corners.len()])
            };
            let first = leaving(vertex).next().map(|([_, to], _)| *to);
            out.0.extend(std::iter::successors(first, next).take(degrees[vertex as usize].into()).map(|it| it as u8));
        }
    }
    if release != PhysxVersion::V4 {
        out.value(-1f32);
    }
    let (radius, half_extents) = inner_shapes(hull, mass.center.into(), &bounds);
    out.value(radius as f32);
    out.value(half_extents.as_vec3());
    Ok(out.0)
}

fn support_map(out: &mut Out, vertices: &[Vec3]) {
    const CELLS: usize = MAP_RESOLUTION * MAP_RESOLUTION;
    out.header(b"ICE", b"SUPM", 0);
    out.header(b"ICE", b"GAUS", 0);
    out.value([MAP_RESOLUTION as u32, 6 * CELLS as u32]);
    let direction = |sample: usize| {
        let [u, v] = [sample % CELLS / MAP_RESOLUTION, sample % MAP_RESOLUTION].map(|step| step as f32 / 7.5 - 1.0);
        let mut parts = [if (sample / CELLS).is_multiple_of(2) { 1.0 } else { -1.0 }, u, v];
        parts.rotate_right(sample / CELLS / 2);
        Vec3::from(parts)
    };
    let samples = Vec::from_iter((0..6 * CELLS).map(|sample| extremes(vertices, direction(sample))));
    (0..2).for_each(|side| out.0.extend(samples.iter().map(|sample| sample[side])));
}

/// A sphere and a box about the centre of mass that lie inside the hull. The box is the sphere's cube, drawn out
/// along the longest axis, so that PhysX can tell a needle, which its GPU code refuses.
fn inner_shapes(hull: &Hull, center: DVec3, bounds: &Aabb) -> (f64, DVec3) {
    /// Keeps them inside after rounding.
    const MARGIN: f64 = 1.0 - 1e-5;
    let planes = hull.polygons.iter().map(|it| (Vec3::from(it.normal).as_dvec3(), f64::from(it.offset)));
    let planes: Vec<(DVec3, f64)> =
        planes.map(|(normal, offset)| (normal.abs(), -normal.dot(center) - offset)).collect();
    let radius = planes.iter().map(|&(_, depth)| depth).fold(f64::MAX, f64::min).max(1e-30) * MARGIN;
    let (mut half_extents, long) = (DVec3::splat(radius / 3f64.sqrt()), (bounds.max - bounds.min).max_position());
    let room = planes
        .iter()
        .map(|&(normal, depth)| (depth - normal.dot(half_extents)) / normal[long])
        .fold(f64::MAX, f64::min);
    half_extents[long] += room.max(0.0) * MARGIN;
    (radius, half_extents)
}
