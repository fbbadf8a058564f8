//! The distance from a point to a triangle.

use glam::{DVec3, Vec3};

/// The squared distance from `point` to the nearest point of a triangle, which may be degenerate.
pub fn distance_squared_to_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> f64 {
    let point = point.as_dvec3();
    let (a, b, c) = (a.as_dvec3() - point, b.as_dvec3() - point, c.as_dvec3() - point);
    let normal = (b - a).cross(c - a);
    let sides = [(a, b), (b, c), (c, a)];
    if sides.iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0) {
        return a.dot(normal) * a.dot(normal) / normal.length_squared();
    }
    let to_side = |(from, to): (DVec3, DVec3)| {
        let along = -from.dot(to - from) / from.distance_squared(to);
        from.lerp(to, if along > 0.0 { along.min(1.0) } else { 0.0 }).length_squared()
    };
    // Spelt out, since this is hot and iterators over arrays are not always inlined.
    f64::INFINITY.min(to_side(sides[0])).min(to_side(sides[1])).min(to_side(sides[2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn face_edge_and_corner() {
        let to =
            |point: [f32; 3]| distance_squared_to_triangle(point.into(), [Vec3::ZERO, Vec3::X * 4.0, Vec3::Y * 4.0]);
        assert_eq!([[1.0, 1.0, 3.0], [2.0, -1.0, 2.0], [6.0, -1.0, 0.0]].map(to), [9.0, 5.0, 5.0]);
        assert_eq!(distance_squared_to_triangle(Vec3::ZERO, [Vec3::X; 3]), 1.0);
    }
}
