//! The collision block of ms14 and ms15: a byte of edge flags for each triangle, and a tree.

use mesh_core::glam::Vec3;
use mesh_core::{Aabb, Edges, GRAIN};
use rayon::prelude::*;

use super::wire::Put;

/// Neighbours whose unit normals agree better than this are flat.
const FLAT: f32 = 0.999_999;

/// How far behind its neighbour's plane a triangle must reach for their edge to be convex.
const LEAST_DEPTH: f32 = 1e-6;

/// Below this depth nodes are split at the median, since an engine's traversal stack is finite.
const MIDPOINT_DEPTH: usize = 32;

pub fn build(positions: &[Vec3], triangles: &[[u32; 3]], leaf_size: usize) -> Vec<u8> {
    let corners = |triangle: u32| triangles[triangle as usize].map(|index| positions[index as usize]);
    let item = |triangle: u32| Item { centroid: corners(triangle).into_iter().sum::<Vec3>() / 3.0, triangle };
    let mut items: Vec<Item> = (0..triangles.len() as u32).into_par_iter().with_min_len(GRAIN).map(item).collect();
    let mut nodes = Vec::new();
    if !items.is_empty() {
        subdivide(&mut items, 0, 0, leaf_size.max(2), &corners, &mut nodes);
    }

    let mut out = Vec::new();
    out.counted(&edge_bytes(positions, triangles));
    out.count(items.len());
    items.iter().for_each(|item| out.int(3 * i64::from(item.triangle)));
    out.count(nodes.len());
    for (index, node) in (0..).zip(&nodes) {
        out.value(node.axis);
        let children = if node.right_step == 0 { [-1, -1] } else { [index + 1, index + node.right_step as i64] };
        children.into_iter().for_each(|child| out.int(child));
        node.range.into_iter().for_each(|end| out.count(end));
    }
    nodes.iter().for_each(|node| out.value([node.bounds.min, node.bounds.max]));
    nodes.iter().for_each(|node| out.value(node.split));
    out
}

/// Bit `i` is set where the edge opposite corner `i` is a boundary or convex.
fn edge_bytes(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<u8> {
    let edges = Edges::new(triangles, positions.len());
    let corners = |side: u32| triangles[side as usize / 3].map(|index| positions[index as usize]);
    let normal = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a).normalize_or_zero();
    let is_convex = |earlier: u32, later: u32| {
        let (plane, far) = (normal(corners(earlier)), corners(later)[(later as usize + 2) % 3]);
        plane.dot(normal(corners(later))) < FLAT && plane.dot(far - corners(earlier)[0]) < -LEAST_DEPTH
    };
    let is_active = |side: u32| edges.twin(side).is_none_or(|twin| is_convex(side.min(twin), side.max(twin)));
    let byte =
        |triangle: u32| (0..3).map(|corner| u8::from(is_active(3 * triangle + (corner + 1) % 3)) << corner).sum();
    (0..triangles.len() as u32).into_par_iter().with_min_len(GRAIN).map(byte).collect()
}

struct Item {
    centroid: Vec3,
    triangle: u32,
}

struct Node {
    axis: u8,
    split: f32,
    /// How far ahead the right child is; 0 in a leaf.
    right_step: usize,
    range: [usize; 2],
    bounds: Aabb,
}

fn subdivide(
    items: &mut [Item],
    first: usize,
    depth: usize,
    leaf_size: usize,
    corners: &(impl Fn(u32) -> [Vec3; 3] + Sync),
    nodes: &mut Vec<Node>,
) {
    let Some((axis, split, middle)) = (items.len() >= leaf_size).then(|| partition(items, depth)).flatten() else {
        let bounds = Aabb::around(items.iter().flat_map(|item| corners(item.triangle)));
        return nodes.push(Node { axis: 0, split: 0.0, right_step: 0, range: [first, first + items.len()], bounds });
    };
    let this = nodes.len();
    nodes.push(Node { axis: axis as u8, split, right_step: 0, range: [0, 0], bounds: Aabb::EMPTY });
    let (left, right) = items.split_at_mut(middle);
    let mut right_nodes = Vec::new();
    let in_parallel = right.len() > GRAIN;
    let mut build_left = || subdivide(left, first, depth + 1, leaf_size, corners, nodes);
    let mut build_right = || subdivide(right, first + middle, depth + 1, leaf_size, corners, &mut right_nodes);
    if in_parallel {
        rayon::join(build_left, build_right);
    } else {
        build_left();
        build_right();
    }
    nodes[this].right_step = nodes.len() - this;
    nodes[this].bounds = nodes[this + 1].bounds.union(right_nodes[0].bounds);
    nodes.append(&mut right_nodes);
}

/// Moves the centroids below a plane to the front: its axis, its place and their number. `None` if all coincide.
fn partition(items: &mut [Item], depth: usize) -> Option<(usize, f32, usize)> {
    let extent = Aabb::around(items.iter().map(|item| item.centroid));
    let axis = (extent.max - extent.min).max_position();
    let (low, high) = (extent.min[axis], extent.max[axis]);
    let wanted = if depth < MIDPOINT_DEPTH {
        low / 2.0 + high / 2.0
    } else {
        items.sort_by(|a, b| a.centroid[axis].total_cmp(&b.centroid[axis]));
        items[items.len() / 2].centroid[axis]
    };
    let split = wanted.max(low.next_up());
    let mut middle = 0;
    for index in 0..items.len() {
        if items[index].centroid[axis] < split {
            items.swap(middle, index);
            middle += 1;
        }
    }
    (0 < middle && middle < items.len()).then_some((axis, split, middle))
}
