//! A bounding volume hierarchy (BVH) over boxes, for nearest-item and overlap queries.

mod build;

use glam::{DVec3, Vec3};

use crate::Aabb;

/// No leaf is deeper than this.
pub const MAX_DEPTH: usize = 62;

/// A node of a [`Bvh`].
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The bounding box of all items below the node.
    pub bounds: Aabb,
    /// For a leaf, where its items start in [`Bvh::order`]. For an inner node, the offset from it to its second child;
    /// the first child is the next node.
    pub link: u32,
    /// Items in a leaf; 0 for an inner node.
    pub count: u32,
}

/// A binary tree of bounding boxes over items, which it knows by their indices.
pub struct Bvh {
    /// The nodes in pre-order, so the root is first. Empty if there are no items.
    pub nodes: Vec<Node>,
    /// The item indices, leaf by leaf.
    pub order: Vec<u32>,
}

/// One of the up to four children of a node in [`Bvh::four_wide`].
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The bounding box of all items below the child.
    pub bounds: Aabb,
    /// For a leaf, where its items start in [`Bvh::order`]. Else the index of the child node.
    pub link: u32,
    /// Items in a leaf; 0 for an inner node.
    pub count: u32,
}

impl Bvh {
    /// The item nearest to `point` and its squared distance, which `distance_squared` gives for an item. The search
    /// stops early at any item within a squared distance of `enough`.
    ///
    /// # Panics
    ///
    /// If the tree is empty.
    pub fn nearest(&self, point: Vec3, enough: f64, distance_squared: impl Fn(usize) -> f64) -> (usize, f64) {
        self.nearer_than((0, f64::INFINITY), point, enough, distance_squared)
    }

    /// As [`nearest`](Self::nearest), but returns `known`, an item and its squared distance, unless another is nearer.
    pub fn nearer_than(
        &self,
        known: (usize, f64),
        point: Vec3,
        enough: f64,
        distance_squared: impl Fn(usize) -> f64,
    ) -> (usize, f64) {
        let to_box = |node: usize| {
            let Aabb { min, max } = self.nodes[node].bounds;
            (point.max(min).min(max).as_dvec3().distance_squared(point.as_dvec3()), node)
        };
        let mut best = known;
        let mut stack = [(0.0, 0); MAX_DEPTH + 2];
        let mut height = 1;
        while height > 0 && best.1 > enough {
            height -= 1;
            let (box_distance, index) = stack[height];
            let node = &self.nodes[index];
            if box_distance < best.1 && node.count == 0 {
                // The nearer child goes on top.
                let (a, b) = (to_box(index + 1), to_box(index + node.link as usize));
                (stack[height], stack[height + 1]) = if a.0 < b.0 { (b, a) } else { (a, b) };
                height += 2;
            } else if box_distance < best.1 {
                let items = self.order[node.link as usize..][..node.count as usize].iter().map(|&item| item as usize);
                best =
                    items.map(|item| (item, distance_squared(item))).fold(best, |a, b| if b.1 < a.1 { b } else { a });
            }
        }
        best
    }

    /// Calls `each` with the items of every leaf whose box passes `test`, as do the boxes of all its ancestors.
    pub fn visit(&self, test: impl Fn(&Aabb) -> bool, mut each: impl FnMut(usize)) {
        let mut stack = [0; MAX_DEPTH + 2];
        let mut height = usize::from(!self.nodes.is_empty());
        while height > 0 {
            height -= 1;
            let index = stack[height];
            let node = &self.nodes[index];
            if !test(&node.bounds) {
                continue;
            }
            if node.count == 0 {
                stack[height] = index + node.link as usize;
                stack[height + 1] = index + 1;
                height += 2;
            } else {
                for &item in &self.order[node.link as usize..][..node.count as usize] {
                    each(item as usize);
                }
            }
        }
    }

    /// The first item that a ray meets, and how far along the ray that is. `distance` gives the same for one item.
    pub fn first_hit(
        &self,
        origin: DVec3,
        direction: DVec3,
        distance: impl Fn(usize) -> Option<f64>,
    ) -> Option<(usize, f64)> {
        // Finite, so that a ray in the plane of a box's face gives no NaN.
        let inverse = direction.recip().clamp(DVec3::splat(-1e100), DVec3::splat(1e100));
        let first = std::cell::Cell::new(None);
        let limit = || first.get().map_or(f64::INFINITY, |(_, nearest)| nearest);
        let meets = |bounds: &Aabb| {
            let [a, b] = [bounds.min, bounds.max].map(|corner| (corner.as_dvec3() - origin) * inverse);
            a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(limit())
        };
        self.visit(meets, |item| {
            if let Some(along) = distance(item).filter(|&along| along > 0.0 && along < limit()) {
                first.set(Some((item, along)));
            }
        });
        first.get()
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

    /// Appends the wide nodes for `subtree`, a range of binary nodes, and returns the index of the first.
    fn widen(&self, subtree: [usize; 2], wide: &mut Vec<[Option<Slot>; 4]>) -> u32 {
        let mut children = [subtree; 4];
        let mut count = 1;
        while count < 4 {
            // Opening the largest box first keeps the boxes that a ray tests together alike in size. A subtree that
            // fills one wide node is opened only if all of it fits here, or it would leave two half-empty ones.
            let leaves = |at: usize| (children[at][1] - children[at][0]).div_ceil(2);
            let openable = (0..count).filter(|&at| leaves(at) > 4 || (leaves(at) > 1 && count - 1 + leaves(at) <= 4));
            let areas = openable.map(|at| (self.nodes[children[at][0]].bounds.half_area(), at));
            let Some((_, at)) = areas.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            let [opened, end] = children[at];
            let second = children[at][0] + self.nodes[children[at][0]].link as usize;
            children.copy_within(at..count, at + 1);
            children[at] = [opened + 1, second];
            children[at + 1] = [second, end];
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_points;

    fn tree_over(points: &[Vec3], leaf_size: usize) -> Bvh {
        Bvh::build(points.len(), leaf_size, |item| Aabb::around([points[item]]))
    }

    #[test]
    fn the_nearest_item_is_the_one_that_brute_force_finds() {
        // The largest count is built in parallel.
        for (count, leaf_size) in [(1, 1), (7, 2), (500, 4), (2 * crate::GRAIN, 16)] {
            let points = random_points(1, count);
            let tree = tree_over(&points, leaf_size);
            for query in random_points(2, 20) {
                let distance = |item: usize| points[item].as_dvec3().distance_squared(query.as_dvec3());
                let expected = (0..count).map(distance).fold(f64::INFINITY, f64::min);
                let (item, found) = tree.nearest(query, 0.0, distance);
                assert_eq!((found, distance(item)), (expected, expected));
            }
        }
    }

    #[test]
    fn a_visit_reaches_every_item_in_a_region_and_few_others() {
        let points = random_points(3, 2000);
        let mut visited = Vec::new();
        tree_over(&points, 4).visit(|bounds| bounds.max.x > 0.8, |item| visited.push(item));
        let expected: Vec<usize> = (0..points.len()).filter(|&item| points[item].x > 0.8).collect();
        assert!(expected.iter().all(|item| visited.contains(item)));
        assert!(visited.len() < 2 * expected.len(), "{} for {}", visited.len(), expected.len());
    }

    #[test]
    fn the_four_wide_tree_holds_each_item_once_inside_its_leaf() {
        for points in [random_points(4, 777), vec![Vec3::ONE; 300]] {
            let tree = tree_over(&points, 3);
            let mut items = Vec::new();
            for leaf in tree.four_wide().into_iter().flatten().flatten().filter(|slot| slot.count > 0) {
                assert!(leaf.count <= 3);
                let run = &tree.order[leaf.link as usize..][..leaf.count as usize];
                assert_eq!(leaf.bounds, Aabb::around(run.iter().map(|&item| points[item as usize])));
                items.extend_from_slice(run);
            }
            items.sort_unstable();
            assert!(items.into_iter().eq(0..points.len() as u32));
        }
    }
}
