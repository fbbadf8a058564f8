//! Builds the tree by the binned surface area heuristic of Wald, "On fast Construction of SAH-based Bounding Volume
//! Hierarchies" (2007). The bins of a large node are filled from a sample, which places a plane nearly as well.

use glam::Vec3;
use rayon::prelude::*;

use super::{Bvh, MAX_DEPTH, Node};
use crate::{Aabb, GRAIN};

/// Candidate planes lie between this many equal bins along an axis.
const BINS: usize = 12;

/// A node's sample is one item in this many, and at least [`MIN_SAMPLE`] items.
const SAMPLE_STEP: usize = 16;
const MIN_SAMPLE: usize = 48;

const MAX_LEAF_SIZE: usize = 16;

/// A node with items for no more than this many leaves is split by sorting rather than binning.
const FEW_LEAVES: usize = 4;

/// An axis shorter than this fraction of the longest hardly ever has the best plane, and is not tried.
const MIN_AXIS_RATIO: f32 = 0.4;

/// Below this depth nodes are halved by count, which bounds the depth of the tree.
const HEURISTIC_DEPTH: usize = MAX_DEPTH - 32;

/// A box laid out for SIMD, with four lanes for each corner. The high corner is negated, so a union is all minima.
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

    /// The box of an item. Its index is kept in the two spare lanes, as halves that a float holds exactly.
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
    /// Builds the tree over `count` items, whose boxes `bounds` gives. A leaf has at most `leaf_size` items, which is
    /// clamped to between 1 and 16.
    pub fn build(count: usize, leaf_size: usize, bounds: impl Fn(usize) -> Aabb + Sync) -> Self {
        let items =
            (0..count).into_par_iter().with_min_len(GRAIN).map(|number| Lanes::item(bounds(number), number as u32));
        let mut items: Vec<Lanes> = items.collect();
        let mut pieces = Vec::new();
        if count > 0 {
            pieces = subdivide_in_parallel(&mut items, 0, 0, leaf_size.clamp(1, MAX_LEAF_SIZE));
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

/// Appends the subtree over `items` to `nodes`, and returns its box. `first` is the offset of `items` among all items.
fn subdivide(items: &mut [Lanes], first: usize, depth: usize, leaf_size: usize, nodes: &mut Vec<Node>) -> Lanes {
    let this = nodes.len();
    nodes.push(Node { bounds: Aabb::EMPTY, link: first as u32, count: items.len() as u32 });
    let bounds = if items.len() <= leaf_size {
        around(&*items)
    } else {
        let middle = split(items, depth, leaf_size);
        let (left, right) = items.split_at_mut(middle);
        let left = subdivide(left, first, depth + 1, leaf_size, nodes);
        nodes[this].link = (nodes.len() - this) as u32;
        nodes[this].count = 0;
        left.union(&subdivide(right, first + middle, depth + 1, leaf_size, nodes))
    };
    nodes[this].bounds = bounds.aabb();
    bounds
}

/// Rearranges the items into two groups, and returns the size of the first.
fn split(items: &mut [Lanes], depth: usize, leaf_size: usize) -> usize {
    if items.len() <= FEW_LEAVES * leaf_size {
        return split_few(items, leaf_size);
    }
    if depth >= HEURISTIC_DEPTH {
        return items.len() / 2;
    }
    // An odd step does not see only one triangle of each quad.
    let step = (items.len() / MIN_SAMPLE).clamp(1, SAMPLE_STEP) | 1;
    let Some((axis, plane)) = cheapest_plane(items, step).or_else(|| cheapest_plane(items, 1)) else {
        return items.len() / 2;
    };
    let mut middle = 0;
    // Without a branch, since the side of the next item cannot be predicted.
    for index in 0..items.len() {
        let is_below = items[index].center(axis) < plane;
        items.swap(middle, index);
        middle += usize::from(is_below);
    }
    if middle == 0 || middle == items.len() { items.len() / 2 } else { middle }
}

/// Sorts along the longest side, and takes the cheapest cut that needs no more leaves than the items do.
fn split_few(items: &mut [Lanes], leaf_size: usize) -> usize {
    const MAX_ITEMS: usize = FEW_LEAVES * MAX_LEAF_SIZE;
    let count = items.len();
    let axis = around(&*items).size().max_position();
    // Ranking by counting has no branches to mispredict.
    let mut keys = [0.0; MAX_ITEMS];
    for (key, item) in keys.iter_mut().zip(&*items) {
        *key = item.center(axis);
    }
    let mut order = [0u8; MAX_ITEMS];
    for index in 0..count {
        let before = keys[..index].iter().filter(|&&key| key <= keys[index]).count();
        order[before + keys[index..count].iter().filter(|&&key| key < keys[index]).count()] = index as u8;
    }
    // Applies the permutation in place.
    for index in 0..count {
        let mut from = usize::from(order[index]);
        while from < index {
            from = usize::from(order[from]);
        }
        items.swap(index, from);
    }

    let leaves = count.div_ceil(leaf_size);
    let mut best = (f32::INFINITY, leaf_size);
    for left_leaves in 1..leaves {
        let fewest = count - (leaves - left_leaves) * leaf_size;
        let most = left_leaves * leaf_size;
        let middle = (count * left_leaves / leaves).clamp(fewest, most);
        let (left, right) = items.split_at(middle);
        let cost = if leaves == 2 {
            0.0
        } else {
            around(left).half_area() * left.len() as f32 + around(right).half_area() * right.len() as f32
        };
        if cost < best.0 {
            best = (cost, middle);
        }
    }
    best.1
}

/// The axis, and twice the coordinate, of the best plane for every `step`th item; `None` if no plane separates them.
fn cheapest_plane(items: &[Lanes], step: usize) -> Option<(usize, f32)> {
    let sample = || items.iter().step_by(step);
    let centers = around_centers(sample());
    let low = Vec3::from_slice(&centers.0);
    let size = centers.size();
    // Slightly less than the bin count, so that the highest centre falls into the last bin.
    let scale = (BINS as f32 - 0.01) / size;
    let mut best = (f32::INFINITY, None);
    for axis in (0..3).filter(|&axis| size[axis] > MIN_AXIS_RATIO * size.max_element()) {
        let low = low[axis];
        let scale = scale[axis];
        let mut boxes = [Lanes::EMPTY; BINS];
        let mut counts = [0.0; BINS];
        for item in sample() {
            let bin = (((item.center(axis) - low) * scale) as u32 as usize).min(BINS - 1);
            boxes[bin] = boxes[bin].union(item);
            counts[bin] += 1.0;
        }
        let mut costs = [0.0; BINS];
        let mut above = (Lanes::EMPTY, 0.0);
        let mut below = (Lanes::EMPTY, 0.0);
        for plane in 1..BINS {
            let mirror = BINS - plane;
            below = (below.0.union(&boxes[plane - 1]), below.1 + counts[plane - 1]);
            above = (above.0.union(&boxes[mirror]), above.1 + counts[mirror]);
            costs[plane] += below.0.half_area() * below.1;
            costs[mirror] += above.0.half_area() * above.1;
        }
        // Ties, as among points on a line, go to the middle.
        for plane in (1..BINS).map(|turn| if turn % 2 == 1 { BINS / 2 + turn / 2 } else { BINS / 2 - turn / 2 }) {
            if costs[plane] < best.0 {
                best = (costs[plane], Some((axis, low + plane as f32 / scale)));
            }
        }
    }
    best.1
}

/// The box around twice the centre of each item.
fn around_centers<'a>(items: impl Iterator<Item = &'a Lanes>) -> Lanes {
    items.fold(Lanes::EMPTY, |all, item| all.union(&Lanes(std::array::from_fn(|at| item.0[at] - item.0[at ^ 4]))))
}
