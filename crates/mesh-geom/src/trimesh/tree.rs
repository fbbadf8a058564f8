//! The BVH of a triangle mesh collider, with four children to a node.

use glam::Vec3;
use mesh_shapes::layout::{Child, TreeNode};
use rayon::prelude::*;

use crate::bvh::{Bvh, Slot};
use crate::{Aabb, GRAIN};

/// PhysX holds 2^19 nodes, so a mesh gets one more triangle in each leaf for every so many that it has.
const TRIANGLES_PER_LEAF_STEP: usize = 600_000;
const MIN_LEAF_SIZE: usize = 4;
/// The most that [`Child::COUNT_BITS`] can count.
const MAX_LEAF_SIZE: usize = 15;

/// Two triangles form a quad if their common box has at most this fraction of the area of their own two boxes.
const QUAD_AREA_RATIO: f64 = 0.65;

/// A leaf is halved if that lowers its surface area cost to below this fraction.
const WORTH_HALVING: f64 = 0.85;

/// Builds the BVH over `triangles`. Returns the triangle indices in the order in which the leaves expect the triangles
/// to be stored, and the nodes.
pub fn tree(vertices: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<u32>, Vec<TreeNode>) {
    let bounds = |triangle: u32| Aabb::around(triangles[triangle as usize].map(|index| vertices[index as usize]));
    let starts = quads(triangles.len() as u32, bounds);
    let count = triangles.len();
    let leaf_size = (count / TRIANGLES_PER_LEAF_STEP + 1).clamp(MIN_LEAF_SIZE, MAX_LEAF_SIZE);
    let (order, mut nodes) = match starts {
        None => {
            let bvh = Bvh::build(count, leaf_size, |triangle| bounds(triangle as u32));
            let nodes = bvh.four_wide();
            (bvh.order, nodes)
        }
        Some(starts) => {
            let of_item = |item: usize| starts[item]..starts[item + 1];
            let around = |item: usize| of_item(item).map(bounds).fold(Aabb::EMPTY, Aabb::union);
            let bvh = Bvh::build(starts.len() - 1, leaf_size.div_ceil(2).min(MAX_LEAF_SIZE / 2), around);
            let mut order = Vec::with_capacity(count);
            let mut firsts = vec![0];
            let mut nodes = bvh.four_wide();
            for &item in &bvh.order {
                order.extend(of_item(item as usize));
                firsts.push(order.len() as u32);
            }
            for leaf in nodes.iter_mut().flatten().flatten().filter(|slot| slot.count > 0) {
                let [first, end] = [leaf.link, leaf.link + leaf.count].map(|item| firsts[item as usize]);
                leaf.link = first;
                leaf.count = end - first;
            }
            (order, nodes)
        }
    };
    let finished = nodes.par_iter_mut().with_min_len(GRAIN / 8).map(|slots| {
        while fill_slot(slots, |place| bounds(order[place as usize])).is_some() {}
        tree_node(slots)
    });
    let nodes = finished.collect();
    (order, nodes)
}

/// Groups consecutive triangles into quads and single triangles. Returns where each group starts and where the last
/// ends, or `None` unless most are quads.
///
/// Separating the halves of a quad leaves both leaves as large, so rays would test more triangles.
fn quads(count: u32, bounds: impl Fn(u32) -> Aabb + Sync) -> Option<Vec<u32>> {
    let joins_next = |triangle: u32| {
        let (a, b) = (bounds(triangle), bounds(triangle + 1));
        a.union(b).half_area() <= QUAD_AREA_RATIO * (a.half_area() + b.half_area())
    };
    let joins: Vec<bool> = (0..count.saturating_sub(1)).into_par_iter().with_min_len(GRAIN).map(joins_next).collect();
    let next = |&start: &u32| (start < count).then(|| start + 1 + u32::from(joins.get(start as usize) == Some(&true)));
    let starts: Vec<u32> = std::iter::successors(Some(0), next).collect();
    // More than 1.8 triangles to a group.
    (9 * starts.len() < 5 * count as usize).then_some(starts)
}

/// Halves the leaf that gains most by it into an unused slot, which costs no bytes. `None` if there is no such pair.
fn fill_slot(slots: &mut [Option<Slot>; 4], bounds: impl Fn(u32) -> Aabb) -> Option<()> {
    let unused = slots.iter().position(Option::is_none)?;
    let leaf = |link: u32, count: u32| Slot {
        bounds: (link..link + count).map(&bounds).fold(Aabb::EMPTY, Aabb::union),
        link,
        count,
    };
    let cost = |slot: Slot| slot.bounds.half_area() * f64::from(slot.count);
    let halved = |(at, whole): (usize, Slot)| {
        let half = whole.count / 2;
        let halves = [leaf(whole.link, half), leaf(whole.link + half, whole.count - half)];
        (WORTH_HALVING * cost(whole) - cost(halves[0]) - cost(halves[1]), at, halves)
    };
    let leaves = slots.iter().flatten().copied().enumerate().filter(|(_, slot)| slot.count > 2);
    let (_, at, halves) = leaves.map(halved).max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > 0.0)?;
    slots.copy_within(at..unused, at + 1);
    [slots[at], slots[at + 1]] = halves.map(Some);
    Some(())
}

fn tree_node(slots: &[Option<Slot>; 4]) -> TreeNode {
    let bounds = slots.map(|slot| slot.map_or(Aabb::EMPTY, |slot| slot.bounds));
    let child = |slot: Option<Slot>| match slot {
        Some(Slot { link, count: 0, .. }) => Child(link),
        Some(Slot { link, count, .. }) => Child(Child::LEAF | link << Child::COUNT_BITS | count),
        None => Child::UNUSED,
    };
    let sides = [bounds.map(|it| it.min), bounds.map(|it| it.max)];
    TreeNode {
        // Adding zero turns -0 into 0.
        boxes: sides.map(|side| [0, 1, 2].map(|axis| side.map(|it| it[axis] + 0.0))),
        children: slots.map(child),
    }
}
