//! Spans a rim that is not flat with triangles between its own points.
//!
//! The triangulation is the cheapest in area and in folds, found by dynamic programming as in Liepa, "Filling Holes in
//! Meshes" (2003). Counting folds lets a patch continue a crease that runs into the hole.

use glam::DVec3;

/// Longer rims are first cut in two, since the search takes cubic time.
const MAX_SEARCHED: usize = 128;

/// The number of points that are tried as the ends of such a cut.
const CUT_CANDIDATES: usize = 64;

/// The cost of a triangle without area or of an edge that the mesh already has, for a rim of length 1.
const FORBIDDEN: f64 = 1e3;

/// The cost of a right-angled fold of length 1, for a rim of length 1, where an area of 1 costs 1.
const FOLD_COST: f64 = 0.25;

/// A corner of the polygon that is to be spanned.
#[derive(Clone, Copy)]
pub struct Corner {
    pub index: u32,
    pub point: DVec3,
    /// The unit normal of the triangle beyond the edge to the next corner; zero if there is none.
    pub beyond: DVec3,
}

/// The best way to span the corners between two of them.
#[derive(Clone, Copy, Default)]
struct Best {
    cost: f64,
    /// The third corner of the triangle on the two, and that triangle's unit normal.
    apex: usize,
    normal: DVec3,
}

/// The triangles that span `polygon`, as the indices of its corners. `is_taken` tells the edges to avoid.
pub fn triangulate(polygon: Vec<Corner>, is_taken: &dyn Fn(u32, u32) -> bool) -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    let mut waiting = vec![polygon];
    while let Some(polygon) = waiting.pop() {
        if polygon.len() <= MAX_SEARCHED {
            search(&polygon, is_taken, &mut triangles);
            continue;
        }
        let [from, to] = narrowest_cut(&polygon, is_taken);
        let before_cut = |at: usize| [Corner { beyond: DVec3::ZERO, ..polygon[at] }];
        waiting.push([&polygon[from..to], &before_cut(to)].concat());
        waiting.push([&polygon[to..], &polygon[..from], &before_cut(from)].concat());
    }
    triangles
}

/// The two corners that are nearest for their distance along the polygon, with at least an eighth of it on each side.
fn narrowest_cut(polygon: &[Corner], is_taken: &dyn Fn(u32, u32) -> bool) -> [usize; 2] {
    let count = polygon.len();
    let mut along = vec![0.0];
    for at in 0..count {
        along.push(along[at] + polygon[at].point.distance(polygon[(at + 1) % count].point));
    }
    let stride = count / CUT_CANDIDATES;
    let mut best = (f64::INFINITY, [0, count / 2]);
    for from in (0..count).step_by(stride) {
        for to in (from + count / 8..count.min(from + count - count / 8)).step_by(stride) {
            let arc = along[to] - along[from];
            let ratio = polygon[from].point.distance(polygon[to].point) / arc.min(along[count] - arc);
            if ratio < best.0 && !is_taken(polygon[from].index, polygon[to].index) {
                best = (ratio, [from, to]);
            }
        }
    }
    best.1
}

fn search(polygon: &[Corner], is_taken: &dyn Fn(u32, u32) -> bool, triangles: &mut Vec<[u32; 3]>) {
    let count = polygon.len();
    let length: f64 = (0..count).map(|at| polygon[at].point.distance(polygon[(at + 1) % count].point)).sum();
    let points: Vec<DVec3> = polygon.iter().map(|corner| (corner.point - polygon[0].point) / length).collect();
    let fold = |from: usize, to: usize, one: DVec3, other: DVec3| {
        if other == DVec3::ZERO { 0.0 } else { FOLD_COST * points[from].distance(points[to]) * (1.0 - one.dot(other)) }
    };

    let mut table = vec![Best::default(); count * count];
    for from in 0..count - 1 {
        table[from * count + from + 1].normal = polygon[from].beyond;
    }
    for reach in 2..count {
        for from in 0..count - reach {
            let to = from + reach;
            let is_last = reach == count - 1;
            let mut best = Best { cost: f64::INFINITY, apex: from + 1, normal: DVec3::ZERO };
            for apex in from + 1..to {
                let [left, right] = [&table[from * count + apex], &table[apex * count + to]];
                if left.cost + right.cost >= best.cost {
                    continue;
                }
                let cross = (points[apex] - points[from]).cross(points[to] - points[from]);
                let normal = cross.normalize_or_zero();
                let mut cost = left.cost + right.cost + cross.length() / 2.0;
                cost += fold(from, apex, normal, left.normal) + fold(apex, to, normal, right.normal);
                if is_last {
                    cost += fold(from, to, normal, polygon[to].beyond);
                }
                if super::is_sliver([points[from], points[apex], points[to]]) {
                    cost += FORBIDDEN;
                }
                if cost < best.cost {
                    best = Best { cost, apex, normal };
                }
            }
            if !is_last && is_taken(polygon[from].index, polygon[to].index) {
                best.cost += FORBIDDEN;
            }
            table[from * count + to] = best;
        }
    }

    let mut waiting = vec![(0, count - 1)];
    while let Some((from, to)) = waiting.pop() {
        if to > from + 1 {
            let apex = table[from * count + to].apex;
            triangles.push([from, apex, to].map(|at| polygon[at].index));
            waiting.extend([(from, apex), (apex, to)]);
        }
    }
}
