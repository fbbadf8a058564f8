//! Reads a stream, and holds it to the rules that PhysX relies on without checking.

use bytemuck::Pod;
use glam::Vec3;
use mesh_core::Aabb;
use mesh_geom::dedup::look_up;
use mesh_geom::hull::{directed_edges, is_closed};
use mesh_geom::mass;
use mesh_geom::trimesh::{self, IndexWidth};
use mesh_shapes::{Geometry, Hull, MassProperties, Polygon, Shape, TriangleMesh};

use super::write_convex::HAS_EDGE_VERTICES;
use super::write_trimesh::QuantizedNode;
use super::{EDGE_SHIFT, HAS_ADJACENCY, HAS_MASS, HAS_MATERIALS, HAS_REMAP, INDICES_8, INDICES_16, MOST_WITHOUT_TREE};
use crate::{Error, ErrorKind, Result};

/// PhysX's traversal stack is safe to this depth.
const MOST_DEPTH: usize = 80;

struct In<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl In<'_> {
    fn require(&self, holds: bool, cause: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::invalid(format!("the stream is damaged at byte {}: {cause}", self.at))) }
    }

    fn array<T: Pod>(&mut self, count: usize) -> Result<Vec<T>> {
        let size = count.saturating_mul(size_of::<T>());
        self.require(size <= self.bytes.len() - self.at, "it is cut short")?;
        self.at += size;
        Ok(bytemuck::pod_collect_to_vec(&self.bytes[self.at - size..self.at]))
    }

    fn value<T: Pod>(&mut self) -> Result<T> {
        Ok(self.array(1)?[0])
    }

    fn integers(&mut self, count: usize, size: usize) -> Result<Vec<u32>> {
        match size {
            1 => Ok(self.array::<u8>(count)?.into_iter().map(u32::from).collect()),
            2 => Ok(self.array::<u16>(count)?.into_iter().map(u32::from).collect()),
            _ => self.array(count),
        }
    }

    fn header(&mut self, expected: &[u8; 8]) -> Result<u32> {
        let tag: [u8; 8] = self.value()?;
        self.require(tag == *expected, "a header is missing")?;
        self.value()
    }

    fn vertices(&mut self, count: u32) -> Result<Vec<Vec3>> {
        let vertices: Vec<Vec3> = self.array(count as usize)?;
        self.require(vertices.iter().all(|vertex| vertex.is_finite()), "a vertex is not finite")?;
        Ok(vertices)
    }
}

/// The shape in a triangle or convex stream, with its mass at density 1. A stream holds no names.
pub fn read_stream(bytes: &[u8]) -> Result<Shape<'static>> {
    let input = &mut In { bytes, at: 0 };
    let (geometry, mass) = match bytes.get(..8) {
        Some(b"NXS\x01MESH") => triangle_mesh(input)?,
        Some(b"NXS\x01CVXM") => convex(input)?,
        _ => {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "this is no little-endian PhysX triangle or convex stream".to_owned(),
            ));
        }
    };
    input.require(input.at == bytes.len(), "bytes follow its end")?;
    let last_material = if let Geometry::TriangleMesh(mesh) = &geometry { mesh.materials.iter().max() } else { None };
    let materials = last_material
        .map_or(vec!["".into()], |&last| (0..=last).map(|number| format!("material_{number}").into()).collect());
    Ok(Shape { name: "".into(), translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], materials, mass, geometry })
}

fn triangle_mesh(input: &mut In) -> Result<(Geometry<'static>, Option<MassProperties>)> {
    let version = input.header(b"NXS\x01MESH")?;
    let [tree_type, flags, vertex_count, count] = input.value::<[u32; 4]>()?;
    let known = HAS_MATERIALS | HAS_REMAP | INDICES_8 | INDICES_16 | HAS_ADJACENCY | HAS_MASS;
    if !(15..=16).contains(&version) || tree_type != 1 || flags & !known != 0 {
        let found = format!("version {version}, tree type {tree_type} and flags {flags:#x}");
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("versions 15 and 16 with a BVH34 tree and no GPU data are read; this has {found}"),
        ));
    }
    let (count, has) = (count as usize, |flag: u32| flags & flag != 0);
    let vertices = input.vertices(vertex_count)?;
    let (size, width) = [(INDICES_8, (1, IndexWidth::Smallest)), (INDICES_16, (2, IndexWidth::U16))]
        .into_iter()
        .find_map(|(flag, size)| has(flag).then_some(size))
        .unwrap_or((4, IndexWidth::U32));
    let indices = input.integers(3 * count, size)?;
    input
        .require(count > 0 && indices.iter().all(|&index| index < vertex_count), "a triangle names a missing vertex")?;
    let triangles: &[[u32; 3]] = indices.as_chunks().0;
    let materials: Vec<u16> = input.array(if has(HAS_MATERIALS) { count } else { 0 })?;
    let sources = match has(HAS_REMAP).then(|| input.value::<u32>()).transpose()? {
        Some(last) => input.integers(count, [1, 2, 4][usize::from(last > 255) + usize::from(last > 65535)])?,
        None => (0..count as u32).collect(),
    };
    input.array::<[u32; 3]>(if has(HAS_ADJACENCY) { count } else { 0 })?;
    check_tree(input, &vertices, triangles)?;
    input.value::<[f32; 7]>()?;
    let edge_count = input.value::<u32>()? as usize;
    input.require(edge_count == 0 || edge_count == count, "the edge bytes do not match the triangles")?;
    let edges: Vec<u8> = input.array(edge_count)?;
    input.array::<[f32; 13]>(has(HAS_MASS).into())?;

    let mass = has(HAS_MASS).then(|| mass::of_mesh(&vertices, triangles, 1.0)).flatten();
    let (order, nodes) = trimesh::tree(&vertices, triangles);
    let mesh = TriangleMesh {
        triangles: trimesh::narrowest(look_up(triangles, &order), vertices.len(), width),
        vertices: bytemuck::cast_vec(vertices).into(),
        materials: if materials.is_empty() { materials } else { look_up(&materials, &order) }.into(),
        sources: look_up(&sources, &order).into(),
        active_edges: order
            .iter()
            .map(|&it| edges.get(it as usize).map_or(0b111, |byte| byte >> EDGE_SHIFT & 0b111))
            .collect(),
        nodes: nodes.into(),
    };
    Ok((Geometry::TriangleMesh(mesh), mass))
}

/// Each triangle is in one leaf and inside every box above it, and each word tells the truth about its node.
fn check_tree(input: &mut In, vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
    let tag: [u8; 4] = input.value()?;
    input.require(tag == *b"BV4 ", "the tree is missing")?;
    let (root, [low_scale, high_scale]) = (input.value::<[u32; 6]>()?[5], input.value::<[Vec3; 2]>()?);
    let [quantized, slot_count] = input.value::<[u32; 2]>()?;
    let nodes: Vec<([Aabb; 4], [u32; 4])> = if quantized != 0 {
        let corner = |node: &QuantizedNode, slot: usize, side: usize| {
            Vec3::from(node.boxes.map(|axis| f32::from(axis[slot][side])))
        };
        let boxes = |node: &QuantizedNode| {
            [0, 1, 2, 3].map(|it| Aabb { min: corner(node, it, 0) * low_scale, max: corner(node, it, 1) * high_scale })
        };
        input.array::<QuantizedNode>(slot_count as usize / 4)?.iter().map(|node| (boxes(node), node.words)).collect()
    } else {
        let corner = |rows: &[[f32; 4]], slot: usize| Vec3::new(rows[0][slot], rows[1][slot], rows[2][slot]);
        let boxes =
            |rows: &[[f32; 4]; 7]| [0, 1, 2, 3].map(|it| Aabb { min: corner(rows, it), max: corner(&rows[3..], it) });
        input
            .array::<[[f32; 4]; 7]>(slot_count as usize / 4)?
            .iter()
            .map(|rows| (boxes(rows), rows[6].map(f32::to_bits)))
            .collect()
    };
    if nodes.is_empty() {
        return input.require(triangles.len() <= MOST_WITHOUT_TREE, "it has too many triangles to have no tree");
    }

    let (mut seen, mut entered) = (vec![false; triangles.len()], vec![false; nodes.len()]);
    let mut pending = vec![(root, Aabb { min: Vec3::MIN, max: Vec3::MAX }, 1)];
    while let Some((word, within, depth)) = pending.pop() {
        if word & 1 == 1 {
            let run = word as usize >> 5..(word as usize >> 5) + (word as usize >> 1 & 15);
            input.require(!run.is_empty() && run.end <= triangles.len(), "a leaf names missing triangles")?;
            let bounds =
                Aabb::around(triangles[run.clone()].as_flattened().iter().map(|&index| vertices[index as usize]));
            input.require(bounds.union(within) == within, "a box does not hold its triangles")?;
            input.require(
                seen[run].iter_mut().all(|seen| !std::mem::replace(seen, true)),
                "a triangle is in two leaves",
            )?;
            continue;
        }
        let (index, used) = (word as usize >> 13, (word as usize >> 1 & 3) + 2);
        let is_new = entered.get_mut(index).is_some_and(|entered| !std::mem::replace(entered, true));
        input.require(is_new && depth <= MOST_DEPTH && word >> 11 & 3 == 0, "the tree is malformed")?;
        let (boxes, words) = &nodes[index];
        input.require(
            used <= 4 && (0..4).all(|slot| (words[slot] != u32::MAX) == (slot < used)),
            "a node's slots are miscounted",
        )?;
        let clipped = |slot: usize| Aabb { min: within.min.max(boxes[slot].min), max: within.max.min(boxes[slot].max) };
        pending.extend((0..used).map(|slot| (words[slot], clipped(slot), depth + 1)));
    }
    input.require(!seen.contains(&false), "a triangle is in no leaf")
}

fn convex(input: &mut In) -> Result<(Geometry<'static>, Option<MassProperties>)> {
    let version = input.header(b"NXS\x01CVXM")?;
    if !(13..=14).contains(&version) {
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("this is convex version {version}; 13 and 14 are read"),
        ));
    }
    input.value::<u32>()?;
    input.header(b"ICE\x01CLHL")?;
    let [vertex_count, edge_word, polygon_count, corner_count] = input.value::<[u32; 4]>()?;
    let edge_count = (edge_word & !HAS_EDGE_VERTICES) as usize;
    let counts_fit = [vertex_count, polygon_count].iter().all(|count| (4..=255).contains(count))
        && corner_count as usize == 2 * edge_count;
    input.require(counts_fit, "the counts are out of range")?;
    let vertices = input.vertices(vertex_count)?;
    let (mut polygons, mut lowest) = (Vec::new(), Vec::new());
    for _ in 0..polygon_count {
        let ([x, y, z, offset], first, [size, lowest_vertex]) =
            (input.value::<[f32; 4]>()?, input.value::<u16>()?, input.value::<[u8; 2]>()?);
        input.require(
            size >= 3 && u32::from(first) + u32::from(size) <= corner_count,
            "a polygon names missing corners",
        )?;
        polygons.push(Polygon { normal: [x, y, z], offset, first_corner: first.into(), corner_count: size.into() });
        lowest.push(usize::from(lowest_vertex));
    }
    let corners = input.integers(corner_count as usize, 1)?;
    input.require(corners.iter().all(|&corner| corner < vertex_count), "a polygon names a missing vertex")?;
    let hull = Hull {
        vertices: bytemuck::cast_slice(&vertices).to_vec().into(),
        polygons: polygons.into(),
        corners: corners.into(),
    };
    input.require(is_closed(&hull), "the hull is not closed")?;
    // PhysX's own cooker lets planes and vertices differ by this much.
    let slack = (2e-3 * Aabb::of(&vertices).diagonal()) as f32 + 1e-6 * vertices[0].length();
    for (polygon, lowest) in hull.polygons.iter().zip(lowest) {
        let height = |vertex: &Vec3| vertex.dot(polygon.normal.into()) + polygon.offset;
        let floor = vertices.get(lowest).map_or(f32::NAN, height) - slack;
        input.require(
            vertices.iter().all(|it| (floor..=slack).contains(&height(it))),
            "a plane does not fit the vertices",
        )?;
    }
    check_adjacency(input, &hull, edge_word & HAS_EDGE_VERTICES != 0)?;

    input.value::<[f32; 20]>()?;
    if input.value::<f32>()? > 0.0 {
        check_support_map(input, &hull)?;
    }
    if version > 13 && input.value::<f32>()? > 0.0 {
        return Err(Error::new(ErrorKind::Unsupported, "a hull with a distance field is not read".to_owned()));
    }
    let [_, x, y, z] = input.value::<[f32; 4]>()?;
    let mass = mass::of_mesh(&vertices, &hull.triangles().collect::<Vec<_>>(), 1.0);
    let center = mass.map_or(Vec3::NAN, |mass| glam::DVec3::from(mass.center).as_vec3());
    let holds_box = |it: &Polygon| {
        center.dot(it.normal.into()) + Vec3::from(it.normal).abs().dot(Vec3::new(x, y, z)) + it.offset <= slack
    };
    input.require(x.min(y).min(z) > 0.0 && hull.polygons.iter().all(holds_box), "the inner box is not inside")?;
    Ok((Geometry::Convex(hull), mass))
}

fn check_adjacency(input: &mut In, hull: &Hull, has_edge_vertices: bool) -> Result<()> {
    let sides = directed_edges(hull).unwrap_or_default();
    let pairs: Vec<[u8; 2]> = input.array(sides.len() / 2)?;
    let listed: std::collections::BTreeSet<[usize; 2]> =
        pairs.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).map(|it| it.map(usize::from)).collect();
    input.require(
        listed == sides.iter().map(|(&[from, to], &it)| [it, sides[&[to, from]]]).collect(),
        "an edge names the wrong polygons",
    )?;
    for (vertex, [a, b, c]) in (0..).zip(input.array::<[u8; 3]>(hull.vertices.len())?) {
        let touches = |polygon: u8| {
            hull.polygons.get(usize::from(polygon)).is_some_and(|it| hull.corners_of(it).contains(&vertex))
        };
        input.require(
            a != b && b != c && a != c && [a, b, c].into_iter().all(touches),
            "a vertex names the wrong polygons",
        )?;
    }
    let ends: Vec<[u16; 2]> = input.array(if has_edge_vertices { pairs.len() } else { 0 })?;
    let runs_so = |(ends, pair): (&[u16; 2], &[u8; 2])| sides.get(&ends.map(u32::from)) == Some(&pair[0].into());
    input.require(ends.iter().zip(&pairs).all(runs_so), "an edge names the wrong vertices")
}

fn check_support_map(input: &mut In, hull: &Hull) -> Result<()> {
    input.header(b"ICE\x01SUPM")?;
    input.header(b"ICE\x01GAUS")?;
    let sample_count = input.value::<[u32; 2]>()?[1] as usize;
    let samples = input.integers(2 * sample_count, 1)?;
    input.require(
        samples.iter().all(|&it| (it as usize) < hull.vertices.len()),
        "the support map names a missing vertex",
    )?;
    input.header(b"ICE\x01VALE")?;
    let [vertex_count, neighbour_count, _] = input.value::<[u32; 3]>()?;
    let degrees = input.integers(vertex_count as usize, 1)?;
    let owners = (0..).zip(degrees).flat_map(|(vertex, degree)| std::iter::repeat_n(vertex, degree as usize));
    let listed: std::collections::BTreeSet<[u32; 2]> =
        owners.zip(input.integers(neighbour_count as usize, 1)?).map(Into::into).collect();
    input
        .require(listed.iter().eq(directed_edges(hull).unwrap_or_default().keys()), "the lists of neighbours are wrong")
}
