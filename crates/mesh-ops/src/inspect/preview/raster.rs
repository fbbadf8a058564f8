//! Which samples a triangle or a stroke covers. Sample (x, y) lies at (x + 0.5, y + 0.5).

use std::ops::Range;

use mesh_core::glam::{Vec2, Vec3, Vec3Swizzles};

/// The samples whose centres lie from `start` up to but not including `end`, limited to `within`.
pub fn between(start: f32, end: f32, within: &Range<usize>) -> Range<usize> {
    let first_from = |at: f32| {
        let below = (at - 0.5) as usize;
        below.saturating_add(usize::from((below as f32) < at - 0.5))
    };
    first_from(start).max(within.start)..first_from(end).min(within.end)
}

/// Calls `visit` with the column, row and depth of each sample that the triangle covers. Triangles
/// that share an edge compute the same crossings, so together they cover each sample exactly once.
pub fn triangle(mut corners: [Vec3; 3], rows: &Range<usize>, width: usize, mut visit: impl FnMut(usize, usize, f32)) {
    corners.sort_by(|a, b| a.y.total_cmp(&b.y));
    let [top, middle, bottom] = corners;
    for row in between(top.y, bottom.y, rows) {
        let y = row as f32 + 0.5;
        let cross = |from: Vec3, to: Vec3| from.xz() + (to - from).xz() * ((y - from.y) / (to.y - from.y));
        let long = cross(top, bottom);
        let short = if y < middle.y { cross(top, middle) } else { cross(middle, bottom) };
        let (left, right) = if long.x < short.x { (long, short) } else { (short, long) };
        for column in between(left.x, right.x, &(0..width)) {
            visit(column, row, left.y + (right.y - left.y) * ((column as f32 + 0.5 - left.x) / (right.x - left.x)));
        }
    }
}

/// As [`triangle`], for the samples within `radius` of a segment.
pub fn stroke(
    [from, to]: [Vec3; 2],
    radius: f32,
    rows: &Range<usize>,
    width: usize,
    mut visit: impl FnMut(usize, usize, f32),
) {
    /// Keeps the division defined for a dot, whose ends coincide.
    const MIN_LENGTH_SQUARED: f32 = 1e-12;
    let along = (to - from).xy();
    for row in between(from.y.min(to.y) - radius, from.y.max(to.y) + radius, rows) {
        let y = row as f32 + 0.5;
        let x_at = |y: f32| from.x + along.x * ((y - from.y) / along.y).clamp(0.0, 1.0);
        let [a, b] = if along.y.abs() > radius { [x_at(y - radius), x_at(y + radius)] } else { [from.x, to.x] };
        for column in between(a.min(b) - radius, a.max(b) + radius, &(0..width)) {
            let offset = Vec2::new(column as f32 + 0.5, y) - from.xy();
            let fraction = (offset.dot(along) / along.length_squared().max(MIN_LENGTH_SQUARED)).clamp(0.0, 1.0);
            if (offset - along * fraction).length_squared() <= radius * radius {
                visit(column, row, from.z + (to.z - from.z) * fraction);
            }
        }
    }
}

/// Computes the barycentric coordinates of samples in a projected triangle.
pub struct Barycentric {
    corners: [Vec2; 3],
    /// Twice the area in samples; negative if the triangle faces the viewer.
    pub doubled_area: f32,
}

impl Barycentric {
    pub fn new(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(Vec3Swizzles::xy);
        Self { corners: [a, b, c], doubled_area: (b - a).perp_dot(c - a) }
    }

    /// The weight of each corner.
    pub fn weights(&self, column: usize, row: usize) -> Vec3 {
        let [a, b, c] = self.corners.map(|corner| corner - Vec2::new(column as f32 + 0.5, row as f32 + 0.5));
        let weights =
            (Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) * self.doubled_area.signum()).max(Vec3::ZERO);
        if weights.element_sum() > 0.0 { weights / weights.element_sum() } else { Vec3::X }
    }

    /// The distance from each corner to the opposite side.
    pub fn heights(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        self.doubled_area.abs() / Vec3::new(b.distance(c), c.distance(a), a.distance(b))
    }
}

#[test]
fn a_fan_covers_each_sample_of_its_square_once() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        // Half-integers put corners and edges exactly on samples.
        let hub = Vec3::new(random.u8(5..60) as f32 / 2.0, random.u8(5..60) as f32 / 2.0, 0.0);
        let rim = [[2.0, 2.0], [16.5, 2.0], [30.0, 2.0], [30.0, 30.0], [2.0, 30.0], [2.0, 9.5]]
            .map(|[x, y]| Vec3::new(x, y, 0.0));
        let mut counts = [[0; 32]; 32];
        for side in 0..rim.len() {
            triangle([hub, rim[side], rim[(side + 1) % rim.len()]], &(0..32), 32, |x, y, _| counts[y][x] += 1);
        }
        let inside = |at: usize| (2..30).contains(&at);
        assert_eq!(
            counts,
            std::array::from_fn(|y| std::array::from_fn(|x| i32::from(inside(x) && inside(y)))),
            "{hub}"
        );
    }
}
