//! Reads and checks a triangle mesh stream.

use glam::Vec3;
use mesh_core::Aabb;
use mesh_geom::dedup::look_up;
use mesh_geom::mass::{self, DEFAULT_DENSITY};
use mesh_geom::trimesh::{self, IndexWidth};
use mesh_shapes::{Geometry, MassProperties, TriangleMesh};

use super::mass_block::MassBlock;
use super::read::{read_header, read_vertices};
use super::write_trimesh::QuantizedNode;
use super::{
    EDGE_SHIFT, HAS_ADJACENCY, HAS_MASS, HAS_MATERIALS, HAS_REMAP, INDICES_8, INDICES_16, MAX_TRIANGLES_WITHOUT_TREE,
};
use crate::binary::Reader;
use crate::{Error, ErrorKind, Result};

/// PhysX's traversal stack is safe to this depth.
const MAX_DEPTH: usize = 80;

const TREE_TYPE_BVH34: u32 = 1;

/// The flags of a triangle whose three edges are all active.
const ALL_EDGES: u8 = 0b111;

/// A node of the tree. [`QuantizedNode`] describes the words.
struct Node {
    boxes: [Aabb; 4],
    words: [u32; 4],
}

pub fn read(input: &mut Reader) -> Result<(Geometry<'static>, Option<MassProperties>)> {
    let version = read_header(input, b"NXS\x01MESH")?;
    let [tree_type, flags, vertex_count, count] = input.value::<[u32; 4]>("the mesh header")?;
    let known = HAS_MATERIALS | HAS_REMAP | INDICES_8 | INDICES_16 | HAS_ADJACENCY | HAS_MASS;
    if !(15..=16).contains(&version) || tree_type != TREE_TYPE_BVH34 || flags & !known != 0 {
        let found = format!("version {version}, tree type {tree_type} and flags {flags:#x}");
        let message = format!("versions 15 and 16 with a BVH34 tree and no GPU data are read; this has {found}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let count = count as usize;
    let has = |flag: u32| flags & flag != 0;
    let vertices = read_vertices(input, vertex_count)?;
    let (index_size, width) = if has(INDICES_8) {
        (1, IndexWidth::Smallest)
    } else if has(INDICES_16) {
        (2, IndexWidth::U16)
    } else {
        (4, IndexWidth::U32)
    };
    let indices = input.unsigned_array(3 * count, index_size, "the triangle list")?;
    let in_range = indices.iter().all(|&index| index < vertex_count);
    input.require(count > 0 && in_range, "a triangle names a missing vertex")?;
    let triangles: &[[u32; 3]] = indices.as_chunks().0;
    let materials: Vec<u16> = if has(HAS_MATERIALS) { input.array(count, "the material list")? } else { Vec::new() };
    let sources = if has(HAS_REMAP) {
        let size = match input.value::<u32>("the largest source triangle")? {
            ..=255 => 1,
            256..=65535 => 2,
            _ => 4,
        };
        input.unsigned_array(count, size, "the remap table")?
    } else {
        (0..count as u32).collect()
    };
    if has(HAS_ADJACENCY) {
        input.array::<[u32; 3]>(count, "the adjacency list")?;
    }
    let (root, nodes) = read_tree(input)?;
    check_tree(input, root, &nodes, &vertices, triangles)?;
    input.value::<[f32; 7]>("the epsilon and the bounding box")?;
    let edge_count = input.value::<u32>("the edge flag count")? as usize;
    input.require(edge_count == 0 || edge_count == count, "the edge bytes do not match the triangles")?;
    let edges: Vec<u8> = input.array(edge_count, "the edge flag list")?;
    let mut mass = None;
    if has(HAS_MASS) {
        mass = MassBlock::read(input)?.properties(mass::of_mesh(&vertices, triangles, DEFAULT_DENSITY));
    }

    let (order, nodes) = trimesh::tree(&vertices, triangles);
    let active_edges =
        |&triangle: &u32| edges.get(triangle as usize).map_or(ALL_EDGES, |byte| byte >> EDGE_SHIFT & ALL_EDGES);
    let mesh = TriangleMesh {
        triangles: trimesh::narrowest(look_up(triangles, &order), vertices.len(), width),
        vertices: bytemuck::cast_vec(vertices).into(),
        materials: if materials.is_empty() { materials } else { look_up(&materials, &order) }.into(),
        sources: look_up(&sources, &order).into(),
        active_edges: order.iter().map(active_edges).collect(),
        nodes: nodes.into(),
    };
    Ok((Geometry::TriangleMesh(mesh), mass))
}

/// Returns the word that points to the root, and the nodes.
fn read_tree(input: &mut Reader) -> Result<(u32, Vec<Node>)> {
    let tag: [u8; 4] = input.value("the tree's tag")?;
    input.require(tag == *b"BV4 ", "the tree is missing")?;
    let [.., root] = input.value::<[u32; 6]>("the tree's header")?;
    let [low_scale, high_scale] = input.value::<[Vec3; 2]>("the tree's scale")?;
    let [quantized, slot_count] = input.value::<[u32; 2]>("the tree's size")?;
    let node_count = slot_count as usize / 4;
    let mut nodes = Vec::new();
    if quantized != 0 {
        for node in input.array::<QuantizedNode>(node_count, "the tree")? {
            let corner = |slot: usize, side: usize| Vec3::from(node.boxes.map(|axis| f32::from(axis[slot][side])));
            let bounds = |slot| Aabb { min: corner(slot, 0) * low_scale, max: corner(slot, 1) * high_scale };
            nodes.push(Node { boxes: std::array::from_fn(bounds), words: node.words });
        }
    } else {
        // Three rows of minima, three of maxima and one of words, with a column for each slot.
        for rows in input.array::<[[f32; 4]; 7]>(node_count, "the tree")? {
            let corner = |slot: usize, row: usize| Vec3::new(rows[row][slot], rows[row + 1][slot], rows[row + 2][slot]);
            let bounds = |slot| Aabb { min: corner(slot, 0), max: corner(slot, 3) };
            nodes.push(Node { boxes: std::array::from_fn(bounds), words: rows[6].map(f32::to_bits) });
        }
    }
    Ok((root, nodes))
}

/// Checks that each triangle is in exactly one leaf and inside every box above it, and that each word has the right
/// slot count for its node.
fn check_tree(input: &Reader, root: u32, nodes: &[Node], vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<()> {
    if nodes.is_empty() {
        return input
            .require(triangles.len() <= MAX_TRIANGLES_WITHOUT_TREE, "it has too many triangles to have no tree");
    }
    let mut in_a_leaf = vec![false; triangles.len()];
    let mut visited = vec![false; nodes.len()];
    let mut pending = vec![(root, Aabb { min: Vec3::MIN, max: Vec3::MAX }, 1)];
    while let Some((word, within, depth)) = pending.pop() {
        let word = word as usize;
        if word & 1 == 1 {
            let first = word >> 5;
            let leaf = first..first + (word >> 1 & 15);
            input.require(!leaf.is_empty() && leaf.end <= triangles.len(), "a leaf names missing triangles")?;
            let bounds =
                Aabb::around(triangles[leaf.clone()].as_flattened().iter().map(|&index| vertices[index as usize]));
            input.require(bounds.union(within) == within, "a box does not hold its triangles")?;
            input.require(!in_a_leaf[leaf.clone()].contains(&true), "a triangle is in two leaves")?;
            in_a_leaf[leaf].fill(true);
            continue;
        }
        let first_slot = word >> 11;
        let index = first_slot / 4;
        let is_new = visited.get(index) == Some(&false);
        input.require(is_new && depth <= MAX_DEPTH && first_slot.is_multiple_of(4), "the tree is malformed")?;
        visited[index] = true;
        let Node { boxes, words } = &nodes[index];
        let used = (word >> 1 & 3) + 2;
        let slots_match = used <= 4 && (0..4).all(|slot| (words[slot] != u32::MAX) == (slot < used));
        input.require(slots_match, "a node's slots are miscounted")?;
        for slot in 0..used {
            let clipped = Aabb { min: within.min.max(boxes[slot].min), max: within.max.min(boxes[slot].max) };
            pending.push((words[slot], clipped, depth + 1));
        }
    }
    input.require(!in_a_leaf.contains(&false), "a triangle is in no leaf")
}
