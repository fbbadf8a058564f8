//! Queries on a triangle mesh, through its BVH.

use glam::{DVec3, Vec3};

use crate::layout::{Child, MAX_DEPTH, TreeNode};
use crate::query::LocalBox;
use crate::triangle::{self, RayTest};
use crate::{Hit, Ray, TriangleMesh};

/// Makes up for the rounding of the tests against boxes.
const SLACK: f32 = 1.0 + 4.0 * f32::EPSILON;

impl TriangleMesh<'_> {
    /// Visits triangles nearest box first, while their boxes are within a reach that each visit may shorten.
    /// `entries` gives the distance to each child of a node, and whether to enter it.
    #[inline(always)]
    fn descend(
        &self,
        mut reach: f32,
        entries: impl Fn(&TreeNode, f32) -> ([f32; 4], [bool; 4]),
        mut visit: impl FnMut(usize, f32) -> f32,
    ) {
        let mut stack = [(0.0, Child(0)); 3 * MAX_DEPTH + 1];
        let mut current = Child(0);
        let mut height = 0;
        loop {
            if let Some(run) = current.triangles() {
                reach = run.fold(reach, |reach, triangle| visit(triangle, reach));
            } else {
                let node = &self.nodes[current.0 as usize];
                let (entries, wanted) = entries(node, reach);
                // A bit for each child to enter. The nearest is entered now, and the others go on the stack.
                let mut pending: u32 = (0..4).map(|child| u32::from(wanted[child]) << child).sum();
                if pending != 0 {
                    let take = |pending: &mut u32| {
                        let child = pending.trailing_zeros() as usize % 4;
                        *pending &= *pending - 1;
                        (entries[child], node.children[child])
                    };
                    let mut nearest = take(&mut pending);
                    while pending != 0 {
                        let other = take(&mut pending);
                        (nearest, stack[height]) =
                            if other.0 < nearest.0 { (other, nearest) } else { (nearest, other) };
                        height += 1;
                    }
                    current = nearest.1;
                    continue;
                }
            }
            let Some(next) = stack[..height].iter().rposition(|&(entry, _)| entry <= reach * SLACK) else { return };
            current = stack[next].1;
            height = next;
        }
    }

    pub(super) fn raycast(&self, ray: &Ray) -> Option<Hit> {
        let inverse = ray.direction.map(f32::recip);
        let near_side = inverse.map(|inverse| usize::from(inverse < 0.0));
        let entries = |node: &TreeNode, reach: f32| {
            let mut enter = [0.0f32; 4];
            let mut leave = [reach; 4];
            for axis in 0..3 {
                let [near, far] = [near_side[axis], 1 - near_side[axis]]
                    .map(|side| node.boxes[side][axis].map(|plane| (plane - ray.origin[axis]) * inverse[axis]));
                // A ray that lies in a box's side gives NaN, which these comparisons ignore.
                enter = std::array::from_fn(|at| if near[at] > enter[at] { near[at] } else { enter[at] });
                leave = std::array::from_fn(|at| if far[at] < leave[at] { far[at] } else { leave[at] });
            }
            (enter, std::array::from_fn(|at| enter[at] <= leave[at] * SLACK))
        };
        let test = RayTest::new(ray);
        let mut found = None;
        self.descend(ray.reach, entries, |face, reach| match test.intersect(self.corners(face)) {
            Some(distance) if distance <= reach => found.insert((distance, face)).0,
            _ => reach,
        });
        found.map(|(distance, face)| Hit { distance, normal: triangle::normal(self.corners(face)), face: face as u32 })
    }

    pub(super) fn closest_point(&self, point: DVec3) -> DVec3 {
        let entries = |node: &TreeNode, reach: f32| {
            let distance =
                |[low, high]: [Vec3; 2]| point.max(low.as_dvec3()).min(high.as_dvec3()).distance(point) as f32;
            let entries = [0, 1, 2, 3].map(|child| distance(node.corners(child)));
            (entries, entries.map(|entry| entry <= reach * SLACK))
        };
        let mut best = DVec3::INFINITY;
        self.descend(f32::INFINITY, entries, |face, _| {
            let offset = triangle::offset_to(self.corners(face), point);
            if offset.length_squared() < best.length_squared() {
                best = offset;
            }
            best.length() as f32
        });
        point + best
    }

    pub(super) fn overlaps(&self, region: &LocalBox) -> bool {
        let spread = region.to_box.transpose().abs() * region.half_extents * f64::from(SLACK);
        let touches = |[low, high]: [Vec3; 2]| {
            low.as_dvec3().cmple(region.center + spread).all() && high.as_dvec3().cmpge(region.center - spread).all()
        };
        let mut found = false;
        let entries = |node: &TreeNode, _| ([0.0; 4], [0, 1, 2, 3].map(|child| touches(node.corners(child))));
        self.descend(0.0, entries, |face, _| {
            found = found || region.touches(self.corners(face));
            // A negative reach ends the walk.
            if found { -1.0 } else { 0.0 }
        });
        found
    }
}
