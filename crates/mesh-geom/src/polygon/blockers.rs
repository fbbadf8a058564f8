//! A k-d tree of a polygon's reflex and collinear corners. Only those can lie inside an ear and block its clipping.

use glam::DVec2;

use super::turn;

/// The most corners in a leaf.
const LEAF: usize = 16;

#[derive(Default)]
pub struct Blockers {
    /// Each corner's position and index. A node has a run of them, and its children the two halves.
    corners: Vec<(DVec2, usize)>,
    /// The box of each node that is no leaf. The children of node `n` are `2n + 1` and `2n + 2`.
    boxes: Vec<[DVec2; 2]>,
}

impl Blockers {
    pub fn new(mut corners: Vec<(DVec2, usize)>) -> Self {
        let mut boxes = vec![[DVec2::ZERO; 2]; corners.len().div_ceil(LEAF).next_power_of_two() - 1];
        split(&mut corners, 0, &mut boxes);
        Self { corners, boxes }
    }

    /// Whether a corner whose index passes `counts` lies in or on the counter-clockwise `ear`, except at its corners.
    pub fn any_in(&self, ear: [DVec2; 3], counts: &impl Fn(usize) -> bool) -> bool {
        self.search(&self.corners, 0, ear, counts)
    }

    fn search(&self, run: &[(DVec2, usize)], node: usize, ear: [DVec2; 3], counts: &impl Fn(usize) -> bool) -> bool {
        let [a, b, c] = ear;
        let meets = |[low, high]: [DVec2; 2]| {
            let innermost = |from: DVec2, to: DVec2| DVec2::select((to - from).perp().cmpgt(DVec2::ZERO), high, low);
            (a.min(b).min(c).cmple(high) & a.max(b).max(c).cmpge(low)).all()
                && [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| turn(from, to, innermost(from, to)) >= 0.0)
                && !(low == high && ear.contains(&low))
        };
        if run.len() <= LEAF {
            return run.iter().any(|&(point, corner)| counts(corner) && meets([point; 2]));
        }
        let (first, second) = run.split_at(run.len() / 2);
        meets(self.boxes[node])
            && (self.search(first, 2 * node + 1, ear, counts) || self.search(second, 2 * node + 2, ear, counts))
    }
}

fn split(run: &mut [(DVec2, usize)], node: usize, boxes: &mut [[DVec2; 2]]) {
    if run.len() > LEAF {
        let grow = |[low, high]: [DVec2; 2], &(point, _): &(DVec2, usize)| [low.min(point), high.max(point)];
        boxes[node] = run.iter().fold([DVec2::INFINITY, DVec2::NEG_INFINITY], grow);
        let axis = (boxes[node][1] - boxes[node][0]).max_position();
        let half = run.len() / 2;
        run.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        split(&mut run[..half], 2 * node + 1, boxes);
        split(&mut run[half..], 2 * node + 2, boxes);
    }
}
