//! The collision block of ms14 and ms15: a byte of edge flags for each triangle, and a tree.

use mesh_core::Aabb;
use mesh_core::glam::Vec3;
use mesh_geom::{Edges, GRAIN};
use rayon::prelude::*;

use super::wire::AppendWire;
use crate::binary::Append;

/// An edge is flat if the dot product of its triangles' unit normals is at least this.
const FLAT_COSINE: f32 = 0.999_999;

/// How far behind its neighbour's plane a triangle must reach for their edge to be convex.
const MIN_DEPTH: f32 = 1e-6;

/// Nodes deeper than this are split at the median, not the midpoint, since the engine's traversal
/// stack is finite.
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
    for item in &items {
        out.int(3 * i64::from(item.triangle));
    }
    out.count(nodes.len());
    for (index, node) in (0..).zip(&nodes) {
        out.value(node.axis);
        let children = if node.right_offset == 0 { [-1, -1] } else { [index + 1, index + node.right_offset as i64] };
        for child in children {
            out.int(child);
        }
        for end in node.range {
            out.count(end);
        }
    }
    for node in &nodes {
        out.value([node.bounds.min, node.bounds.max]);
    }
    for node in &nodes {
        out.value(node.split);
    }
    out
}

/// Bit `i` is set where the edge opposite corner `i` is a boundary or convex.
fn edge_bytes(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<u8> {
    let edges = Edges::new(triangles, positions.len());
    let corners = |side: u32| triangles[side as usize / 3].map(|index| positions[index as usize]);
    let normal = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a).normalize_or_zero();
    let is_convex = |earlier: u32, later: u32| {
        let plane = normal(corners(earlier));
        let far = corners(later)[(later as usize + 2) % 3];
        plane.dot(normal(corners(later))) < FLAT_COSINE && plane.dot(far - corners(earlier)[0]) < -MIN_DEPTH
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
    /// The right child's index minus this node's; 0 in a leaf. The left child is the next node.
    right_offset: usize,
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
    let division = if items.len() >= leaf_size { partition(items, depth) } else { None };
    let Some((axis, split, middle)) = division else {
        let bounds = Aabb::around(items.iter().flat_map(|item| corners(item.triangle)));
        return nodes.push(Node { axis: 0, split: 0.0, right_offset: 0, range: [first, first + items.len()], bounds });
    };
    let index = nodes.len();
    nodes.push(Node { axis: axis as u8, split, right_offset: 0, range: [0, 0], bounds: Aabb::EMPTY });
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
    nodes[index].right_offset = nodes.len() - index;
    nodes[index].bounds = nodes[index + 1].bounds.union(right_nodes[0].bounds);
    nodes.append(&mut right_nodes);
}

/// Chooses a splitting plane and moves the items below it to the front. Returns the plane's axis,
/// its coordinate and the number of items below it, or `None` if all centroids coincide.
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

#[cfg(test)]
mod tests {
    use super::super::parse;
    use super::super::wire::ReadWire;
    use super::*;
    use crate::binary::Reader;

    /// Checks a block against the rules of the format, and returns its edge bytes.
    fn check(block: &[u8], positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<u8> {
        let reader = &mut Reader::new(block);
        let edge_bytes: Vec<u8> = reader.counted("").unwrap();
        let order: Vec<usize> = (0..reader.size("").unwrap()).map(|_| reader.size("").unwrap() / 3).collect();
        let count = reader.size("").unwrap();
        let nodes: Vec<(u8, [i64; 4])> =
            (0..count).map(|_| (reader.value("").unwrap(), [0; 4].map(|_| reader.int("").unwrap()))).collect();
        let (boxes, splits) = (reader.array::<[Vec3; 2]>(count, "").unwrap(), reader.array::<f32>(count, "").unwrap());
        assert_eq!(reader.left(), 0);
        let mut sorted = order.clone();
        sorted.sort_unstable();
        assert!(sorted.into_iter().eq(0..triangles.len()));

        let corners = |at: usize| triangles[order[at]].map(|index| positions[index as usize]);
        let mut ranges = vec![0..0; count];
        for (index, &(axis, [left, right, begin, end])) in nodes.iter().enumerate().rev() {
            ranges[index] = begin as usize..end as usize;
            if left != -1 {
                let [below, above] = [left, right].map(|child| ranges[child as usize].clone());
                assert_eq!((left as usize, below.end), (index + 1, above.start));
                let beyond = |at: usize| corners(at).into_iter().sum::<Vec3>()[usize::from(axis)] / 3.0 - splits[index];
                assert!(below.clone().all(|at| beyond(at) < 1e-4) && above.clone().all(|at| beyond(at) > -1e-4));
                ranges[index] = below.start..above.end;
            }
            let tight = Aabb::around(ranges[index].clone().flat_map(corners));
            assert_eq!(boxes[index], [tight.min, tight.max]);
        }
        assert_eq!(ranges[0], 0..triangles.len());
        edge_bytes
    }

    #[test]
    fn only_boundaries_and_convex_edges_are_flagged() {
        let triangles = [[0, 1, 2], [1, 0, 3]];
        for (height, expected) in [(-1.0, 0b111), (0.0, 0b011), (1.0, 0b011)] {
            let positions = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::new(0.0, -1.0, height)];
            assert_eq!(check(&build(&positions, &triangles, 4), &positions, &triangles), [expected; 2]);
        }
    }

    #[test]
    fn a_soup_with_repeats_gets_a_valid_tree() {
        let mut random = fastrand::Rng::with_seed(9);
        let positions: Vec<Vec3> = (0..40).map(|_| Vec3::new(random.f32(), random.f32(), random.f32())).collect();
        let triangles: Vec<[u32; 3]> =
            (0..400).map(|at| if at < 20 { [1, 2, 3] } else { [0; 3].map(|_| random.u32(..40)) }).collect();
        assert_eq!(check(&build(&positions, &triangles, 4), &positions, &triangles).len(), 400);
    }

    mod corpus {
        use super::*;

        #[test]
        #[ignore = "needs MESHTOOL_CORPUS"]
        fn edge_bytes_are_the_engines_and_both_trees_obey_the_same_rules() {
            let corpus = std::path::PathBuf::from(std::env::var_os("MESHTOOL_CORPUS").unwrap());
            let mut compared = 0;
            for entry in
                ["unigine/ms14", "unigine/ms15"].into_iter().flat_map(|name| corpus.join(name).read_dir().unwrap())
            {
                let path = entry.unwrap().path();
                let (bytes, budget) =
                    (std::fs::read(&path).unwrap(), crate::budget::Budget::for_stored(0, &Default::default()));
                for surface in parse::file(&bytes, &budget, &mut Default::default()).unwrap().surfaces {
                    let (positions, triangles) =
                        (&surface.targets[0].positions, surface.coordinate_indices.as_chunks().0);
                    let theirs = check(&surface.collision.unwrap().unpack().unwrap(), positions, triangles);
                    assert!(check(&build(positions, triangles, 4), positions, triangles) == theirs, "{path:?}");
                    compared += theirs.len();
                }
            }
            println!("{compared} edge bytes agree");
            assert!(compared > 0);
        }
    }
}
