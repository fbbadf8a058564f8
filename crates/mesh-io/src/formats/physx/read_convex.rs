//! Reads and checks a convex mesh stream.

use std::collections::BTreeSet;

use glam::Vec3;
use mesh_core::Aabb;
use mesh_geom::hull::{directed_edges, is_closed};
use mesh_geom::mass::{self, DEFAULT_DENSITY};
use mesh_shapes::{Geometry, Hull, MassProperties, Polygon};

use super::mass_block::MassBlock;
use super::read::{read_header, read_vertices};
use super::write_convex::HAS_EDGE_VERTICES;
use crate::binary::Reader;
use crate::{Error, ErrorKind, Result};

/// How far PhysX's own cooker lets a vertex lie outside a plane, as a fraction of the bounding-box diagonal.
const PLANE_TOLERANCE: f64 = 2e-3;

/// The allowance for `f32` rounding, as a fraction of the distance from the origin.
const ROUNDING_TOLERANCE: f32 = 1e-6;

pub fn read(input: &mut Reader) -> Result<(Geometry<'static>, Option<MassProperties>)> {
    let version = read_header(input, b"NXS\x01CVXM")?;
    if !(13..=14).contains(&version) {
        let message = format!("this is convex version {version}; 13 and 14 are read");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    input.value::<u32>("the flag word")?;
    read_header(input, b"ICE\x01CLHL")?;
    let [vertex_count, edge_word, polygon_count, corner_count] = input.value::<[u32; 4]>("the hull header")?;
    let edge_count = (edge_word & !HAS_EDGE_VERTICES) as usize;
    let counts_fit = [vertex_count, polygon_count].iter().all(|count| (4..=255).contains(count))
        && corner_count as usize == 2 * edge_count;
    input.require(counts_fit, "the counts are out of range")?;
    let vertices = read_vertices(input, vertex_count)?;
    let mut polygons = Vec::new();
    let mut lowest_vertices = Vec::new();
    for _ in 0..polygon_count {
        let [x, y, z, offset] = input.value::<[f32; 4]>("a polygon")?;
        let first: u16 = input.value("a polygon")?;
        let [size, lowest_vertex] = input.value::<[u8; 2]>("a polygon")?;
        let in_range = size >= 3 && u32::from(first) + u32::from(size) <= corner_count;
        input.require(in_range, "a polygon names missing corners")?;
        polygons.push(Polygon { normal: [x, y, z], offset, first_corner: first.into(), corner_count: size.into() });
        lowest_vertices.push(usize::from(lowest_vertex));
    }
    let corners = input.unsigned_array(corner_count as usize, 1, "the corner list")?;
    input.require(corners.iter().all(|&corner| corner < vertex_count), "a polygon names a missing vertex")?;
    let hull = Hull {
        vertices: bytemuck::cast_slice(&vertices).to_vec().into(),
        polygons: polygons.into(),
        corners: corners.into(),
    };
    input.require(is_closed(&hull), "the hull is not closed")?;
    let tolerance =
        (PLANE_TOLERANCE * Aabb::of(&vertices).diagonal()) as f32 + ROUNDING_TOLERANCE * vertices[0].length();
    for (polygon, lowest) in hull.polygons.iter().zip(lowest_vertices) {
        let height = |vertex: &Vec3| vertex.dot(polygon.normal.into()) + polygon.offset;
        let floor = vertices.get(lowest).map_or(f32::NAN, height) - tolerance;
        let fits = vertices.iter().all(|vertex| (floor..=tolerance).contains(&height(vertex)));
        input.require(fits, "a plane does not fit the vertices")?;
    }
    check_adjacency(input, &hull, edge_word & HAS_EDGE_VERTICES != 0)?;

    input.value::<[f32; 7]>("the bounds")?;
    let block = MassBlock::read(input)?;
    if input.value::<f32>("the support map flag")? > 0.0 {
        check_support_map(input, &hull)?;
    }
    if version > 13 && input.value::<f32>("the distance field flag")? > 0.0 {
        return Err(Error::new(ErrorKind::Unsupported, "a hull with a distance field is not read"));
    }
    let [_radius, x, y, z] = input.value::<[f32; 4]>("the inner box")?;
    let mass = block.properties(mass::of_hull(&hull, DEFAULT_DENSITY));
    let center = block.center();
    let holds_box = |polygon: &Polygon| {
        let normal = Vec3::from(polygon.normal);
        center.dot(normal) + normal.abs().dot(Vec3::new(x, y, z)) + polygon.offset <= tolerance
    };
    input.require(x.min(y).min(z) > 0.0 && hull.polygons.iter().all(holds_box), "the inner box is not inside")?;
    Ok((Geometry::Convex(hull), mass))
}

/// Checks the stored polygons of each edge, polygons of each vertex and vertices of each edge against `hull`.
fn check_adjacency(input: &mut Reader, hull: &Hull, has_edge_vertices: bool) -> Result<()> {
    let sides = directed_edges(hull).unwrap_or_default();
    let edge_polygons: Vec<[u8; 2]> = input.array(sides.len() / 2, "the list of edge polygons")?;
    let listed: BTreeSet<[usize; 2]> =
        edge_polygons.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).map(|pair| pair.map(usize::from)).collect();
    let actual = sides.iter().map(|(&[from, to], &polygon)| [polygon, sides[&[to, from]]]).collect();
    input.require(listed == actual, "an edge names the wrong polygons")?;

    let vertex_polygons: Vec<[u8; 3]> = input.array(hull.vertices.len(), "the list of vertex polygons")?;
    for (vertex, [a, b, c]) in (0..).zip(vertex_polygons) {
        let touches = |index: u8| {
            hull.polygons.get(usize::from(index)).is_some_and(|polygon| hull.corners_of(polygon).contains(&vertex))
        };
        let is_right = a != b && b != c && a != c && [a, b, c].into_iter().all(touches);
        input.require(is_right, "a vertex names the wrong polygons")?;
    }

    if has_edge_vertices {
        let edge_vertices: Vec<[u16; 2]> = input.array(edge_polygons.len(), "the list of edge vertices")?;
        for (ends, [first_polygon, _]) in edge_vertices.into_iter().zip(edge_polygons) {
            let is_right = sides.get(&ends.map(u32::from)) == Some(&first_polygon.into());
            input.require(is_right, "an edge names the wrong vertices")?;
        }
    }
    Ok(())
}

/// Checks the support map, and the lists of neighbouring vertices that follow it.
fn check_support_map(input: &mut Reader, hull: &Hull) -> Result<()> {
    read_header(input, b"ICE\x01SUPM")?;
    read_header(input, b"ICE\x01GAUS")?;
    let [_resolution, sample_count] = input.value::<[u32; 2]>("the support map's size")?;
    let samples = input.take(2 * sample_count as usize, "the support map")?;
    let in_range = samples.iter().all(|&vertex| usize::from(vertex) < hull.vertices.len());
    input.require(in_range, "the support map names a missing vertex")?;

    read_header(input, b"ICE\x01VALE")?;
    let [vertex_count, neighbour_count, _max_degree] = input.value::<[u32; 3]>("the neighbour header")?;
    let degrees = input.unsigned_array(vertex_count as usize, 1, "the list of vertex degrees")?;
    let neighbours = input.unsigned_array(neighbour_count as usize, 1, "the neighbour list")?;
    let owners = (0..).zip(degrees).flat_map(|(vertex, degree)| std::iter::repeat_n(vertex, degree as usize));
    let listed: BTreeSet<[u32; 2]> = owners.zip(neighbours).map(Into::into).collect();
    let actual = directed_edges(hull).unwrap_or_default();
    input.require(listed.iter().eq(actual.keys()), "the lists of neighbours are wrong")
}
