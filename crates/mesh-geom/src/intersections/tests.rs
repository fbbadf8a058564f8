use glam::{DVec3, Vec3};

use super::*;
use crate::testing::{cuboid, merged};

/// Whether two triangles of whole coordinates have a point in common: no axis separates them. The products are exact.
fn touch(first: [DVec3; 3], second: [DVec3; 3]) -> bool {
    let sides = |[a, b, c]: [DVec3; 3]| [b - a, c - b, a - c, (b - a).cross(c - a)];
    let directions = [sides(first), sides(second)].concat();
    let crosses = directions.iter().flat_map(|one| directions.iter().map(|other| one.cross(*other)));
    let separates = |axis: DVec3| first.iter().all(|one| second.iter().all(|other| one.dot(axis) < other.dot(axis)));
    !crosses.into_iter().any(separates)
}

#[test]
fn it_agrees_with_separating_axes_on_a_small_grid_where_most_pairs_are_degenerate() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = [[0; 2]; 3];
    for round in 0..30_000 {
        let points: Vec<Vec3> =
            (0..6).map(|_| Vec3::from([4, 4, 1 + round % 3].map(|size| random.u32(..size) as f32))).collect();
        let shared = round as usize / 3 % 3;
        let indices = [[3, 4, 5], [4, 0, 5], [1, 0, 5]][shared];
        let Some((first, second)) = Triangle::new([0, 1, 2], &points).zip(Triangle::new(indices, &points)) else {
            continue;
        };

        // What they share by index does not count, so that is cut off the first triangle, by less than the grid can tell.
        let [a, b, c] = [0, 1, 2].map(|at| points[at].as_dvec3() * 4096.0);
        let near = |corner: DVec3, towards: DVec3| corner + (towards - corner) / 4096.0;
        let rest = match shared {
            0 => vec![[a, b, c]],
            1 => vec![[near(a, b), b, c], [near(a, b), c, near(a, c)]],
            _ => vec![[near(a, c), near(b, c), c]],
        };
        let other = indices.map(|at| points[at as usize].as_dvec3() * 4096.0);
        let expected = rest.into_iter().any(|part| touch(part, other));
        assert_eq!([first.intersects(&second), second.intersects(&first)], [expected; 2], "{points:?} {indices:?}");
        seen[shared][usize::from(expected)] += 1;
    }
    assert!(seen.as_flattened().iter().all(|&count| count > 300), "{seen:?}");
}

#[test]
fn the_smallest_step_of_a_float_decides() {
    let pair_count = |start: f32| {
        let boxes = [cuboid(Vec3::ZERO, Vec3::ONE), cuboid(Vec3::new(start, 0.25, 0.25), Vec3::new(2.0, 0.75, 0.75))];
        pairs(&merged(&boxes), usize::MAX, |_, _| true).len()
    };
    assert_eq!(pair_count(1.0_f32.next_up()), 0);
    assert!(pair_count(1.0) > 0 && pair_count(1.0_f32.next_down()) > 0);
}
