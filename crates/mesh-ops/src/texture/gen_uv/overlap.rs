//! An exact test for overlap that looks only at borders.
//!
//! Counter-clockwise triangles cover a point as many times as their border winds round it. So none overlap if a line
//! that sweeps the plane always meets sides that lead in and out by turns, and no two sides cross. The sweep is from
//! Shamos and Hoey, "Geometric Intersection Problems" (1976).

/// A point with integer coordinates, so that every test is exact.
pub type Point = [i32; 2];

/// Coordinates from 0 to this cannot overflow.
pub const MAX_STEPS: f64 = (1 << 30) as f64;

#[derive(Clone, Copy)]
struct Segment {
    /// The end that the sweep meets first.
    start: Point,
    end: Point,
    /// Whether the triangle lies above.
    leads_in: bool,
}

impl Segment {
    /// 1 where `point` is above, 0 on the line and -1 below.
    fn side_of(&self, point: Point) -> i64 {
        turn(self.start, self.end, point).signum()
    }

    fn crosses(&self, other: &Self) -> bool {
        self.side_of(other.start) * self.side_of(other.end) < 0
            && other.side_of(self.start) * other.side_of(self.end) < 0
    }
}

/// Rounds a point whose coordinates are not negative.
pub fn snap(exact: glam::DVec2) -> Point {
    exact.to_array().map(|coordinate| (coordinate + 0.5) as i32)
}

/// Twice the signed area of a triangle.
pub fn turn(a: Point, b: Point, c: Point) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

/// Whether the counter-clockwise triangles that have this `border` overlap. They may touch.
pub fn covers_twice(border: impl Iterator<Item = [Point; 2]>) -> bool {
    let segment = |[from, to]: [Point; 2]| Segment { start: from.min(to), end: from.max(to), leads_in: from < to };
    let mut segments: Vec<Segment> = border.filter(|[from, to]| from != to).map(segment).collect();
    segments.sort_unstable_by_key(|segment| segment.start);
    let mut stops: Vec<Point> = segments.iter().map(|it| if it.leads_in { it.start } else { it.end }).collect();
    stops.sort_unstable();
    stops.dedup();

    // `met` has the segments that the sweep line crosses, from the bottom up.
    let mut waiting = &segments[..];
    let mut met = Vec::<Segment>::new();
    let mut leaving = Vec::new();
    for stop in stops {
        let below = met.partition_point(|segment| segment.side_of(stop) > 0);
        let through = below..below + met[below..].iter().take_while(|segment| segment.side_of(stop) == 0).count();
        let (starting, later) = waiting.split_at(waiting.iter().take_while(|it| it.start == stop).count());
        waiting = later;
        leaving.extend(met[through.clone()].iter().filter(|segment| segment.end != stop).chain(starting));
        leaving.sort_by(|a: &Segment, b| 0.cmp(&turn(stop, a.end, b.end)).then(a.leads_in.cmp(&b.leads_in)));
        if (below..).zip(&leaving).any(|(place, segment)| segment.leads_in != (place % 2 == 0)) {
            return true;
        }
        let above = below + leaving.len();
        met.splice(through, leaving.drain(..));
        if [below, above].into_iter().any(|at| (1..met.len()).contains(&at) && met[at - 1].crosses(&met[at])) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides([a, b, c]: [Point; 3]) -> [[Point; 2]; 3] {
        [[a, b], [b, c], [c, a]]
    }

    fn has_separating_side(a: [Point; 3], b: [Point; 3]) -> bool {
        sides(a).iter().any(|&[from, to]| b.iter().all(|&corner| turn(from, to, corner) <= 0))
    }

    /// On so small a grid, most triangles touch or have sides in line.
    #[test]
    fn agrees_with_testing_every_pair() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut verdicts = [0; 2];
        for _ in 0..4000 {
            let mut apart: Vec<[Point; 3]> = Vec::new();
            for _ in 0..20 {
                let new = [(); 3].map(|()| [random.i32(0..6), random.i32(0..6)]);
                if turn(new[0], new[1], new[2]) > 0 {
                    let overlaps =
                        apart.iter().any(|&old| !has_separating_side(old, new) && !has_separating_side(new, old));
                    let border = apart.iter().copied().chain([new]).flat_map(sides);
                    assert_eq!(covers_twice(border), overlaps, "{apart:?} and {new:?}");
                    verdicts[usize::from(overlaps)] += 1;
                    if !overlaps {
                        apart.push(new);
                    }
                }
            }
        }
        assert!(verdicts.iter().all(|&count| count > 5000), "{verdicts:?}");
    }
}
