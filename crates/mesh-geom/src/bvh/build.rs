//! Builds the tree by the binned surface area heuristic of Wald, "On fast Construction of SAH-based Bounding Volume
//! Hierarchies" (2007). The bins of a large node are filled from a sample, which places a plane nearly as well.

use glam::Vec3;
use rayon::prelude::*;

use super::{Bvh, MAX_DEPTH, Node};
use crate::{Aabb, GRAIN};

const BINS: usize = 12;

/// A node's sample is one item in this many, and at least [`LEAST_SAMPLE`].
const SAMPLE_STEP: usize = 16;
const LEAST_SAMPLE: usize = 48;

/// Below this depth nodes are halved by count, which bounds the depth of the tree.
const HEURISTIC_DEPTH: usize = MAX_DEPTH - 32;

/// A box in four lanes, so that it is one vector. The high corner is negated, so a union is all minima.
#[derive(Clone, Copy)]
struct Lanes([f32; 8]);

impl Lanes {
    const EMPTY: Self = Self([f32::INFINITY; 8]);

    #[inline(always)]
    fn union(self, other: &Self) -> Self {
        Self(std::array::from_fn(|at| if other.0[at] < self.0[at] { other.0[at] } else { self.0[at] }))
    }

    /// Twice the centre.
    #[inline(always)]
    fn center(&self, axis: usize) -> f32 {
        self.0[axis % 4] - self.0[axis % 4 + 4]
    }

    #[inline(always)]
    fn size(&self) -> Vec3 {
        -(Vec3::from_slice(&self.0) + Vec3::from_slice(&self.0[4..]))
    }

    #[inline(always)]
    fn half_area(&self) -> f32 {
        let size = self.size();
        size.x * size.y + size.y * size.z + size.z * size.x
    }

    fn aabb(&self) -> Aabb {
        Aabb { min: Vec3::from_slice(&self.0), max: -Vec3::from_slice(&self.0[4..]) }
    }

    /// An item's number rides in its two spare lanes, as halves that a float holds exactly.
    fn item(Aabb { min, max }: Aabb, number: u32) -> Self {
        Self([min.x, min.y, min.z, (number >> 16) as f32, -max.x, -max.y, -max.z, (number & 0xffff) as f32])
    }

    fn number(&self) -> u32 {
        (self.0[3] as u32) << 16 | self.0[7] as u32
    }
}

fn around<'a>(items: impl IntoIterator<Item = &'a Lanes>) -> Lanes {
    items.into_iter().fold(Lanes::EMPTY, Lanes::union)
}

impl Bvh {
    /// Builds the tree over `count` items, with at most `leaf_size` in a leaf.
    pub fn build(count: usize, leaf_size: usize, bounds: impl Fn(usize) -> Aabb + Sync) -> Self {
        let items =
            (0..count).into_par_iter().with_min_len(GRAIN).map(|number| Lanes::item(bounds(number), number as u32));
        let (mut items, mut pieces): (Vec<Lanes>, _) = (items.collect(), Vec::new());
        if count > 0 {
            pieces = subdivide_in_parallel(&mut items, 0, 0, leaf_size.clamp(1, 16));
        }
        let (nodes, order) = rayon::join(|| pieces.concat(), || items.iter().map(Lanes::number).collect());
        Self { nodes, order }
    }
}

/// The nodes in pre-order, in pieces that are joined only once.
fn subdivide_in_parallel(items: &mut [Lanes], first: usize, depth: usize, leaf_size: usize) -> Vec<Vec<Node>> {
    if items.len() <= GRAIN {
        let mut nodes = Vec::with_capacity(3 * items.len() / leaf_size + 1);
        subdivide(items, first, depth, leaf_size, &mut nodes);
        return vec![nodes];
    }
    let middle = split(items, depth, leaf_size);
    let (left, right) = items.split_at_mut(middle);
    let (left, right) = rayon::join(
        || subdivide_in_parallel(left, first, depth + 1, leaf_size),
        || subdivide_in_parallel(right, first + middle, depth + 1, leaf_size),
    );
    let link = 1 + left.iter().map(Vec::len).sum::<usize>() as u32;
    let root = Node { bounds: left[0][0].bounds.union(right[0][0].bounds), link, count: 0 };
    [vec![root]].into_iter().chain(left).chain(right).collect()
}

fn subdivide(items: &mut [Lanes], first: usize, depth: usize, leaf_size: usize, nodes: &mut Vec<Node>) -> Lanes {
    let this = nodes.len();
    nodes.push(Node { bounds: Aabb::EMPTY, link: first as u32, count: items.len() as u32 });
    let bounds = if items.len() <= leaf_size {
        around(&*items)
    } else {
        let middle = split(items, depth, leaf_size);
        let (left, right) = items.split_at_mut(middle);
        let left = subdivide(left, first, depth + 1, leaf_size, nodes);
        (nodes[this].link, nodes[this].count) = ((nodes.len() - this) as u32, 0);
        left.union(&subdivide(right, first + middle, depth + 1, leaf_size, nodes))
    };
    nodes[this].bounds = bounds.aabb();
    bounds
}

/// Rearranges the items into two groups, and returns the size of the first.
fn split(items: &mut [Lanes], depth: usize, leaf_size: usize) -> usize {
    if items.len() <= 4 * leaf_size {
        return split_few(items, leaf_size);
    }
    let step = (items.len() / LEAST_SAMPLE).clamp(1, SAMPLE_STEP) | 1;
    let plane =
        (depth < HEURISTIC_DEPTH).then(|| cheapest_plane(items, step).or_else(|| cheapest_plane(items, 1))).flatten();
    let Some((axis, plane)) = plane else { return items.len() / 2 };
    let mut middle = 0;
    // Without a branch, since the side of the next item cannot be predicted.
    for index in 0..items.len() {
        let is_below = items[index].center(axis) < plane;
        items.swap(middle, index);
        middle += usize::from(is_below);
    }
    if middle % items.len() == 0 { items.len() / 2 } else { middle }
}

/// Sorts along the longest side, and takes the cheapest cut that needs no more leaves than the items do.
fn split_few(items: &mut [Lanes], leaf_size: usize) -> usize {
    const MOST: usize = 64;
    let (count, axis) = (items.len(), around(&*items).size().max_position());
    // Ranking by counting has no branches to mispredict.
    let mut keys = [0.0; MOST];
    keys.iter_mut().zip(&*items).for_each(|(key, item)| *key = item.center(axis));
    let mut order = [0u8; MOST];
    for index in 0..count {
        let before = keys[..index].iter().filter(|&&key| key <= keys[index]).count();
        order[before + keys[index..count].iter().filter(|&&key| key < keys[index]).count()] = index as u8;
    }
    for index in 0..count {
        let mut from = usize::from(order[index]);
        while from < index {
            from = usize::from(order[from]);
        }
        items.swap(index, from);
    }

    let (leaves, mut best) = (count.div_ceil(leaf_size), (f32::INFINITY, leaf_size));
    for left_leaves in 1..leaves {
        let (fewest, most) = (count - (leaves - left_leaves) * leaf_size, left_leaves * leaf_size);
        let middle = (count * left_leaves / leaves).clamp(fewest, most);
        let (left, right) = items.split_at(middle);
        let cost = if leaves == 2 {
            0.0
        } else {
            around(left).half_area() * left.len() as f32 + around(right).half_area() * right.len() as f32
        };
        best = if cost < best.0 { (cost, middle) } else { best };
    }
    best.1
}

/// The axis, and twice the place along it, of the best plane for every `step`th item; `None` if none parts them.
fn cheapest_plane(items: &[Lanes], step: usize) -> Option<(usize, f32)> {
    let sample = || items.iter().step_by(step);
    let centers = around_centers(sample());
    let (low, size) = (Vec3::from_slice(&centers.0), centers.size());
    let scale = (BINS as f32 - 0.01) / size;
    let mut best = (f32::INFINITY, None);
    // An axis much shorter than the longest hardly ever wins.
    for axis in (0..3).filter(|&axis| size[axis] > 0.4 * size.max_element()) {
        let (low, scale) = (low[axis], scale[axis]);
        let (mut boxes, mut counts) = ([Lanes::EMPTY; BINS], [0.0; BINS]);
        for item in sample() {
            let bin = (((item.center(axis) - low) * scale) as u32 as usize).min(BINS - 1);
            (boxes[bin], counts[bin]) = (boxes[bin].union(item), counts[bin] + 1.0);
        }
        let (mut costs, mut above, mut below) = ([0.0; BINS], (Lanes::EMPTY, 0.0), (Lanes::EMPTY, 0.0));
        for (plane, mirror) in (1..BINS).map(|plane| (plane, BINS - plane)) {
            below = (below.0.union(&boxes[plane - 1]), below.1 + counts[plane - 1]);
            above = (above.0.union(&boxes[mirror]), above.1 + counts[mirror]);
            costs[plane] += below.0.half_area() * below.1;
            costs[mirror] += above.0.half_area() * above.1;
        }
        // Ties, as among points on a line, go to the middle.
        for plane in (1..BINS).map(|turn| if turn % 2 == 1 { BINS / 2 + turn / 2 } else { BINS / 2 - turn / 2 }) {
            best = if costs[plane] < best.0 { (costs[plane], Some((axis, low + plane as f32 / scale))) } else { best };
        }
    }
    best.1
}

fn around_centers<'a>(items: impl Iterator<Item = &'a Lanes>) -> Lanes {
    items.fold(Lanes::EMPTY, |all, item| all.union(&Lanes(std::array::from_fn(|at| item.0[at] - item.0[at ^ 4]))))
}
