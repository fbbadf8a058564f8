//! A bounding volume hierarchy over boxes, by the binned surface area heuristic.
//!
//! Wald, "On fast Construction of SAH-based Bounding Volume Hierarchies" (2007).

use glam::Vec3;
use rayon::prelude::*;

use crate::{Aabb, GRAIN};

const BINS: usize = 16;

/// Below this depth nodes are halved by count, which bounds the depth of the tree.
const HEURISTIC_DEPTH: usize = 30;

/// No leaf is deeper than this.
pub const MAX_DEPTH: usize = HEURISTIC_DEPTH + 32;

/// A node of a [`Bvh`].
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub bounds: Aabb,
    /// For a leaf, where its items start in [`Bvh::order`]. Else how far ahead the second child is; the first is next.
    pub link: u32,
    /// Items in a leaf; 0 for an inner node.
    pub count: u32,
}

/// A binary tree, with nodes in pre-order.
pub struct Bvh {
    /// Empty if there are no items.
    pub nodes: Vec<Node>,
    /// The items, leaf by leaf.
    pub order: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Item {
    bounds: Aabb,
    number: u32,
}

impl Item {
    fn center(&self) -> Vec3 {
        self.bounds.min * 0.5 + self.bounds.max * 0.5
    }
}

impl Bvh {
    /// Builds the tree over `count` items, with at most `leaf_size` in a leaf.
    pub fn build(count: usize, leaf_size: usize, bounds: impl Fn(usize) -> Aabb + Sync) -> Self {
        let item = |number: usize| Item { bounds: bounds(number), number: number as u32 };
        let mut items: Vec<Item> = (0..count).into_par_iter().with_min_len(GRAIN).map(item).collect();
        let mut nodes = Vec::new();
        if count > 0 {
            subdivide(&mut items, 0, 0, leaf_size.max(1), &mut nodes);
        }
        Self { nodes, order: items.iter().map(|item| item.number).collect() }
    }
}

/// A child of a node with up to four.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub bounds: Aabb,
    /// For a leaf, where its items start in [`Bvh::order`]. Else the index of the child node.
    pub link: u32,
    /// Items in a leaf; 0 for an inner node.
    pub count: u32,
}

impl Bvh {
    /// The item nearest to `point` and its squared distance, or any item within a squared distance of `enough`. The
    /// tree must not be empty.
    pub fn nearest(&self, point: Vec3, enough: f64, distance_squared: impl Fn(usize) -> f64) -> (usize, f64) {
        let to_box = |node: usize| {
            let Aabb { min, max } = self.nodes[node].bounds;
            (point.max(min).min(max).as_dvec3().distance_squared(point.as_dvec3()), node)
        };
        let (mut best, mut stack, mut height) = ((0, f64::INFINITY), [(0.0, 0); MAX_DEPTH + 2], 1);
        while height > 0 && best.1 > enough {
            height -= 1;
            let (least, index) = stack[height];
            let node = &self.nodes[index];
            if least < best.1 && node.count == 0 {
                let (a, b) = (to_box(index + 1), to_box(index + node.link as usize));
                (stack[height], stack[height + 1]) = if a.0 < b.0 { (b, a) } else { (a, b) };
                height += 2;
            } else if least < best.1 {
                let items = self.order[node.link as usize..][..node.count as usize].iter().map(|&item| item as usize);
                best =
                    items.map(|item| (item, distance_squared(item))).fold(best, |a, b| if b.1 < a.1 { b } else { a });
            }
        }
        best
    }

    /// The same tree with up to four children to a node, a parent before its children. A node has at least two,
    /// except a root that holds the only leaf.
    pub fn four_wide(&self) -> Vec<[Option<Slot>; 4]> {
        let mut wide = Vec::with_capacity(self.nodes.len() / 4);
        if !self.nodes.is_empty() {
            self.widen(0, &mut wide);
        }
        wide
    }

    fn widen(&self, root: usize, wide: &mut Vec<[Option<Slot>; 4]>) -> u32 {
        let (mut children, mut count) = ([root; 4], 1);
        // Opening the largest box first keeps the boxes that a ray tests together alike in size.
        while count < 4 {
            let inner = (0..count).filter(|&at| self.nodes[children[at]].count == 0);
            let area = |at: &usize| half_area(&self.nodes[children[*at]].bounds);
            let Some(at) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else { break };
            let opened = children[at];
            children.copy_within(at..count, at + 1);
            (children[at], children[at + 1]) = (opened + 1, opened + self.nodes[opened].link as usize);
            count += 1;
        }
        let this = wide.len();
        wide.push([None; 4]);
        for (at, &child) in children[..count].iter().enumerate() {
            let Node { bounds, link, count } = self.nodes[child];
            let link = if count == 0 { self.widen(child, wide) } else { link };
            wide[this][at] = Some(Slot { bounds, link, count });
        }
        this as u32
    }
}

fn subdivide(items: &mut [Item], first: usize, depth: usize, leaf_size: usize, nodes: &mut Vec<Node>) {
    if items.len() <= leaf_size {
        let bounds = items.iter().map(|item| item.bounds).fold(Aabb::EMPTY, Aabb::union);
        nodes.push(Node { bounds, link: first as u32, count: items.len() as u32 });
        return;
    }
    let in_parallel = items.len() > GRAIN;
    let middle = if depth < HEURISTIC_DEPTH { partition(items) } else { None }.unwrap_or(items.len() / 2);
    let (left, right) = items.split_at_mut(middle);
    let this = nodes.len();
    nodes.push(Node { bounds: Aabb::EMPTY, link: 0, count: 0 });
    let second = if in_parallel {
        let mut right_nodes = Vec::new();
        rayon::join(
            || subdivide(left, first, depth + 1, leaf_size, nodes),
            || subdivide(right, first + middle, depth + 1, leaf_size, &mut right_nodes),
        );
        let second = nodes.len();
        nodes.append(&mut right_nodes);
        second
    } else {
        subdivide(left, first, depth + 1, leaf_size, nodes);
        let second = nodes.len();
        subdivide(right, first + middle, depth + 1, leaf_size, nodes);
        second
    };
    let bounds = nodes[this + 1].bounds.union(nodes[second].bounds);
    nodes[this] = Node { bounds, link: (second - this) as u32, count: 0 };
}

fn half_area(bounds: &Aabb) -> f64 {
    let size = bounds.max.as_dvec3() - bounds.min.as_dvec3();
    size.x * size.y + size.y * size.z + size.z * size.x
}

/// Moves the items below the cheapest plane to the front and returns their number; `None` if no plane parts them.
fn partition(items: &mut [Item]) -> Option<usize> {
    let centers = Aabb::around(items.iter().map(Item::center));
    let scale = BINS as f32 / (centers.max - centers.min);
    let bin_of =
        |item: &Item, axis: usize| (((item.center()[axis] - centers.min[axis]) * scale[axis]) as usize).min(BINS - 1);
    let mut bins = [[(Aabb::EMPTY, 0usize); BINS]; 3];
    for item in items.iter() {
        for (axis, bins) in bins.iter_mut().enumerate() {
            let bin = &mut bins[bin_of(item, axis)];
            *bin = (bin.0.union(item.bounds), bin.1 + 1);
        }
    }

    let mut best: Option<(f64, usize, usize)> = None;
    for (axis, bins) in bins.iter().enumerate() {
        let mut above = *bins;
        for bin in (0..BINS - 1).rev() {
            above[bin] = (above[bin].0.union(above[bin + 1].0), above[bin].1 + above[bin + 1].1);
        }
        let mut below = (Aabb::EMPTY, 0);
        for plane in 1..BINS {
            below = (below.0.union(bins[plane - 1].0), below.1 + bins[plane - 1].1);
            let cost = half_area(&below.0) * below.1 as f64 + half_area(&above[plane].0) * above[plane].1 as f64;
            if below.1 > 0 && above[plane].1 > 0 && best.is_none_or(|(least, ..)| cost < least) {
                best = Some((cost, axis, plane));
            }
        }
    }

    let (_, axis, plane) = best?;
    let mut middle = 0;
    for index in 0..items.len() {
        if bin_of(&items[index], axis) < plane {
            items.swap(middle, index);
            middle += 1;
        }
    }
    Some(middle)
}
