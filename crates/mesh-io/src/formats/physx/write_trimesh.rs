//! Writes a triangle mesh stream: version 16 with a quantised BVH34 tree, which PhysX 4.1 to 5 all
//! load.

use glam::Vec3;
use mesh_core::{Aabb, Remedy, Setting};
use mesh_geom::GRAIN;
use mesh_shapes::layout::{Child, TreeNode};
use mesh_shapes::{MassProperties, TriangleMesh};
use rayon::prelude::*;

use super::{
    EDGE_SHIFT, HAS_MASS, HAS_MATERIALS, HAS_REMAP, INDICES_8, INDICES_16, MAX_TRIANGLES_WITHOUT_TREE, write_header,
    write_mass,
};
use crate::binary::Append;
use crate::{Error, Result};

/// A node's index has 21 bits, of which two are its slot.
const MAX_NODES: usize = 1 << 19;

/// PhysX's own padding of each box.
const PADDING: f32 = 0.0002;

/// A node of the tree, with four slots for children.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct QuantizedNode {
    /// The low and high bound of each slot's box, indexed by axis and then by slot.
    pub boxes: [[[i16; 2]; 4]; 3],
    /// What each slot points to. With bit 0 set it is a leaf: bits 1-4 count its triangles, and the
    /// rest are the first. Otherwise it is a node: bits 1-2 are its used slots minus 2, bits 3-10
    /// order hints, and the rest the index of its first slot. An unused slot has all bits set.
    pub words: [u32; 4],
}

pub fn stream(mesh: &TriangleMesh, mass: Option<&MassProperties>) -> Result<Vec<u8>> {
    let count = mesh.triangles.count();
    if mesh.nodes.len() > MAX_NODES {
        let message = format!("has {count} triangles, which are too many for one PhysX mesh");
        return Err(Error::cannot_hold(message).with_remedy(Remedy::Use(Setting::PerNode)));
    }
    let flag = |present: bool, flag: u32| if present { flag } else { 0 };
    let width = flag(mesh.triangles.index_size() == 1, INDICES_8) | flag(mesh.triangles.index_size() == 2, INDICES_16);
    let flags = HAS_REMAP | width | flag(!mesh.materials.is_empty(), HAS_MATERIALS) | flag(mass.is_some(), HAS_MASS);
    // An upper bound on the size: the bytes for each vertex, triangle and node, and for the
    // headers.
    let mut out = Vec::with_capacity(12 * mesh.vertices.len() + 19 * count + 64 * mesh.nodes.len() + 256);
    write_header(&mut out, b"NXS", b"MESH", 16);
    out.value([1, flags, mesh.vertices.len() as u32, count as u32]);
    out.array(&mesh.vertices);
    out.array(mesh.triangles.bytes());
    out.array(&mesh.materials);
    let last_source = mesh.sources.iter().copied().max().unwrap_or(0);
    out.value(last_source);
    match last_source {
        ..=255 => out.extend(mesh.sources.iter().map(|&source| source as u8)),
        256..=65535 => out.extend(mesh.sources.iter().flat_map(|&source| (source as u16).to_le_bytes())),
        _ => out.array(&mesh.sources),
    }

    let bounds = Aabb::of(bytemuck::cast_slice(&mesh.vertices));
    let reach = bounds.min.abs().max(bounds.max.abs());
    // Two rounding steps of the largest coordinate.
    let epsilon = reach.max_element() / (1 << 22) as f32;
    out.array(b"BV4 ");
    out.value(3u32);
    out.value((bounds.min + bounds.max) * 0.5);
    out.value(((bounds.max - bounds.min) * 0.5).length());
    if count > MAX_TRIANGLES_WITHOUT_TREE {
        let padding = PADDING.max(epsilon);
        // Two steps are left free, for rounding the boxes outwards.
        let scale = (reach + padding) / f32::from(i16::MAX - 2);
        out.value(slot_bits(&mesh.nodes[0]));
        out.value([scale, scale]);
        out.value([1, 4 * mesh.nodes.len() as u32]);
        let nodes =
            mesh.nodes.par_iter().with_min_len(GRAIN / 8).map(|node| quantize(node, &mesh.nodes, scale, padding));
        out.array(&nodes.collect::<Vec<_>>());
    } else {
        out.value([0u32; 9]);
    }
    out.value(epsilon);
    out.value([bounds.min, bounds.max]);
    out.value(count as u32);
    out.extend(mesh.active_edges.iter().map(|flags| flags << EDGE_SHIFT));
    if let Some(mass) = mass {
        write_mass(&mut out, mass);
    }
    Ok(out)
}

fn used_slots(node: &TreeNode) -> usize {
    node.children.iter().filter(|&&child| child != Child::UNUSED).count()
}

/// The bits that give the number of used slots, in a word that points to `node`.
fn slot_bits(node: &TreeNode) -> u32 {
    (used_slots(node) as u32 - 2) << 1
}

fn quantize(node: &TreeNode, nodes: &[TreeNode], scale: Vec3, padding: f32) -> QuantizedNode {
    let mut quantized = QuantizedNode { boxes: Default::default(), words: [u32::MAX; 4] };
    let used = used_slots(node);
    for slot in 0..used {
        let [low, high] = node.corners(slot);
        for axis in 0..3 {
            // The cast cuts towards zero; one step more is needed wherever that, or PhysX's product, falls inside.
            let outward = |bound: f32, sign: i16| {
                let step = (bound / scale[axis]) as i16;
                step + sign * i16::from((f32::from(step) * scale[axis] - bound) * f32::from(sign) < 0.0)
            };
            quantized.boxes[axis][slot] = [outward(low[axis] - padding, -1), outward(high[axis] + padding, 1)];
        }
        let child = node.children[slot];
        quantized.words[slot] = match child.triangles() {
            Some(run) => (run.start << 5 | run.len() << 1 | 1) as u32,
            None => (4 * child.0) << 11 | order_hints(node, slot, used) << 3 | slot_bits(&nodes[child.0 as usize]),
        };
    }
    quantized
}

/// A bit for each octant of ray directions, which tells PhysX which of two groups of children to
/// visit first.
fn order_hints(node: &TreeNode, slot: usize, used: usize) -> u32 {
    let groups = match slot {
        0 if used > 2 => [0..2, 2..used],
        1 => [0..1, 1..2],
        2 if used > 3 => [2..3, 3..4],
        _ => return 0,
    };
    let [first, second] = groups
        .map(|group| Aabb::around(group.flat_map(|slot| node.corners(slot))))
        .map(|bounds| bounds.min + bounds.max);
    let diagonal = |octant: u32| Vec3::from([4, 2, 1].map(|bit| if octant & bit == 0 { 1.0 } else { -1.0 }));
    (0..8).map(|octant| u32::from((second - first).dot(diagonal(octant)) >= 0.0) << octant).sum()
}
