//! A bounding volume hierarchy over boxes.

mod build;

use glam::Vec3;

use crate::Aabb;

/// No leaf is deeper than this.
pub const MAX_DEPTH: usize = 62;

/// A node of a [`Bvh`].
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Round all that lies below.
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

/// A child of a node with up to four.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Round all that lies in it.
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

    /// Calls `each` with the items of every leaf whose box, and all above it, pass `test`.
    pub fn visit(&self, test: impl Fn(&Aabb) -> bool, mut each: impl FnMut(usize)) {
        let (mut stack, mut height) = ([0; MAX_DEPTH + 2], usize::from(!self.nodes.is_empty()));
        while height > 0 {
            height -= 1;
            let (index, node) = (stack[height], &self.nodes[stack[height]]);
            if test(&node.bounds) && node.count == 0 {
                (stack[height], stack[height + 1], height) = (index + node.link as usize, index + 1, height + 2);
            } else if node.count > 0 && test(&node.bounds) {
                self.order[node.link as usize..][..node.count as usize].iter().for_each(|&item| each(item as usize));
            }
        }
    }

    /// The same tree with up to four children to a node, a parent before its children. A node has at least two,
    /// except a root that holds the only leaf.
    pub fn four_wide(&self) -> Vec<[Option<Slot>; 4]> {
        let mut wide = Vec::with_capacity(self.nodes.len() / 4);
        if !self.nodes.is_empty() {
            self.widen([0, self.nodes.len()], &mut wide);
        }
        wide
    }

    /// `subtree` is its first node and the one after its last.
    fn widen(&self, subtree: [usize; 2], wide: &mut Vec<[Option<Slot>; 4]>) -> u32 {
        let (mut children, mut count) = ([subtree; 4], 1);
        while count < 4 {
            // Opening the largest box first keeps the boxes that a ray tests together alike in size. A subtree that
            // fills one wide node is opened only if all of it fits here, or it would leave two half-empty ones.
            let leaves = |at: usize| (children[at][1] - children[at][0]).div_ceil(2);
            let openable = (0..count).filter(|&at| leaves(at) > 4 || (leaves(at) > 1 && count - 1 + leaves(at) <= 4));
            let areas = openable.map(|at| (self.nodes[children[at][0]].bounds.half_area(), at));
            let Some((_, at)) = areas.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            let ([opened, end], second) = (children[at], children[at][0] + self.nodes[children[at][0]].link as usize);
            children.copy_within(at..count, at + 1);
            (children[at], children[at + 1]) = ([opened + 1, second], [second, end]);
            count += 1;
        }
        let this = wide.len();
        wide.push([None; 4]);
        for (at, &child) in children[..count].iter().enumerate() {
            let Node { bounds, link, count } = self.nodes[child[0]];
            let link = if count == 0 { self.widen(child, wide) } else { link };
            wide[this][at] = Some(Slot { bounds, link, count });
        }
        this as u32
    }
}
