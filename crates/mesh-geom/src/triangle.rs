//! Measures of one triangle, and its distance from a point.

use std::ops::{Add, Mul};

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

/// The point of a triangle that is nearest to some other point.
#[derive(Clone, Copy, Debug)]
pub struct NearestPoint {
    /// Its barycentric coordinates: the share of each corner.
    pub weights: Vec3,
    /// The square of its distance from the other point.
    pub distance_squared: f64,
}

/// The point of a triangle, which may be degenerate, that is nearest to `point`.
#[inline]
pub fn nearest_in_triangle(point: Vec3, corners: [Vec3; 3]) -> NearestPoint {
    let point = point.as_dvec3();
    let [a, b, c] = [corners[0].as_dvec3() - point, corners[1].as_dvec3() - point, corners[2].as_dvec3() - point];
    let normal = (b - a).cross(c - a);
    let shares = DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
    if shares.x > 0.0 && shares.y > 0.0 && shares.z > 0.0 {
        let height = a.dot(normal);
        let weights = (shares / shares.element_sum()).as_vec3();
        return NearestPoint { weights, distance_squared: height * height / normal.length_squared() };
    }
    let mut nearest = NearestPoint { weights: Vec3::X, distance_squared: f64::INFINITY };
    let mut try_side = |from: DVec3, to: DVec3, from_weights: Vec3, to_weights: Vec3| {
        let along = -from.dot(to - from) / from.distance_squared(to);
        let along = if along > 0.0 { along.min(1.0) } else { 0.0 };
        let distance_squared = (from + (to - from) * along).length_squared();
        if distance_squared < nearest.distance_squared {
            nearest = NearestPoint { weights: from_weights.lerp(to_weights, along as f32), distance_squared };
        }
    };
    // Only a side that the point lies beyond can hold the nearest point.
    if shares.x <= 0.0 {
        try_side(b, c, Vec3::Y, Vec3::Z);
    }
    if shares.y <= 0.0 {
        try_side(c, a, Vec3::Z, Vec3::X);
    }
    if shares.z <= 0.0 {
        try_side(a, b, Vec3::X, Vec3::Y);
    }
    nearest
}

/// Where a line passes through a triangle.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    /// The distance along the line, which is negative behind its origin.
    pub along: f64,
    /// The share of each corner.
    pub weights: DVec3,
    /// Whether the triangle's front faces the way that the line runs.
    pub faces_along: bool,
}

/// Where the line through `origin` along a unit `direction` meets a triangle. The triangle is widened a little, so
/// that no line slips between two.
#[inline]
pub fn cross_triangle(origin: DVec3, direction: DVec3, [a, b, c]: [DVec3; 3]) -> Option<Crossing> {
    const OVERLAP: f64 = 1e-5;
    let [a, b, c] = [a - origin, b - origin, c - origin];
    let shares = DVec3::new(b.cross(c).dot(direction), c.cross(a).dot(direction), a.cross(b).dot(direction));
    let sum = shares.element_sum();
    let weights = shares / sum;
    let along = || (a * weights.x + b * weights.y + c * weights.z).dot(direction);
    (sum != 0.0 && weights.min_element() >= -OVERLAP).then(|| Crossing {
        along: along(),
        weights,
        faces_along: sum > 0.0,
    })
}

/// The normal of a triangle, with twice the triangle's area as its length.
#[inline]
pub fn area_normal([a, b, c]: [Vec3; 3]) -> DVec3 {
    (b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3())
}

/// The length of the longest side of a triangle.
#[inline]
pub fn longest_side([a, b, c]: [Vec3; 3]) -> f32 {
    a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt()
}

/// The value at a point of a triangle, from the `values` at its corners and the point's barycentric `weights`.
#[inline]
pub fn interpolate<T: Mul<f32, Output = T> + Add<Output = T>>(values: [T; 3], weights: Vec3) -> T {
    let [a, b, c] = values;
    a * weights.x + b * weights.y + c * weights.z
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_points;

    #[test]
    fn the_nearest_point_lies_at_the_distance_of_the_triangle() {
        for &[point, a, b, c] in random_points(7, 2000).as_chunks().0 {
            for corners in [[a, b, c], [a, b, b], [a, a.lerp(b, 0.3), b], [a; 3]] {
                let nearest = nearest_in_triangle(point, corners);
                let expected = distance_squared_to_triangle(point, corners);
                assert!((nearest.distance_squared - expected).abs() < 1e-6);
                let by_weights = interpolate(corners, nearest.weights).distance_squared(point);
                assert!((f64::from(by_weights) - expected).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn face_edge_and_corner() {
        let to =
            |point: [f32; 3]| distance_squared_to_triangle(point.into(), [Vec3::ZERO, Vec3::X * 4.0, Vec3::Y * 4.0]);
        assert_eq!([[1.0, 1.0, 3.0], [2.0, -1.0, 2.0], [6.0, -1.0, 0.0]].map(to), [9.0, 5.0, 5.0]);
        assert_eq!(distance_squared_to_triangle(Vec3::ZERO, [Vec3::X; 3]), 1.0);
    }
}
