//! Whether two convex shapes touch, by the algorithm of Gilbert, Johnson and Keerthi, "A fast procedure for computing
//! the distance between complex objects in three-dimensional space" (1988).

use glam::{DMat3, DVec3};

/// Polytopes take a few dozen steps. One that is still undecided after this many is as good as touching.
const MAX_STEPS: usize = 128;

/// Whether the convex hulls of two sets of points are at most `margin` apart. Neither set may be empty.
pub fn hulls_touch(first: &[DVec3], second: &[DVec3], margin: f64) -> bool {
    let farthest = |points: &[DVec3], direction: DVec3| {
        let all = points.iter().copied();
        all.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    };
    // The hulls touch if the set of differences of their points comes within the margin of the origin.
    let mut nearest = first[0] - second[0];
    let mut simplex = vec![nearest];
    for _ in 0..MAX_STEPS {
        let distance = nearest.length();
        if distance <= margin {
            return true;
        }
        let support = farthest(first, -nearest) - farthest(second, nearest);
        if support.dot(nearest) > margin * distance {
            return false;
        }
        simplex.push(support);
        (nearest, simplex) = nearest_to_origin(&simplex);
    }
    true
}

/// The point of a simplex that is nearest to the origin, and the corners of the face that it lies in.
fn nearest_to_origin(corners: &[DVec3]) -> (DVec3, Vec<DVec3>) {
    let mut best = (corners[0], vec![corners[0]]);
    for subset in 2..1_usize << corners.len() {
        let face = Vec::from_iter((0..corners.len()).filter(|it| subset >> it & 1 == 1).map(|it| corners[it]));
        if let Some(point) = foot_inside(&face)
            && point.length_squared() < best.0.length_squared()
        {
            best = (point, face);
        }
    }
    best
}

/// The projection of the origin onto the span of `face`, if that lies inside it.
fn foot_inside(face: &[DVec3]) -> Option<DVec3> {
    if face.len() > 4 {
        return None;
    }
    let edges = [1, 2, 3].map(|corner| face.get(corner).map_or(DVec3::ZERO, |&it| it - face[0]));
    let edges = DMat3::from_cols(edges[0], edges[1], edges[2]);
    // The ones keep the normal equations solvable for a face with fewer than three edges.
    let unused = DVec3::from([1, 2, 3].map(|corner| if corner < face.len() { 0.0 } else { 1.0 }));
    let weights = (edges.transpose() * edges + DMat3::from_diagonal(unused)).inverse() * (edges.transpose() * -face[0]);
    (weights.is_finite() && weights.min_element() >= 0.0 && weights.element_sum() <= 1.0)
        .then(|| face[0] + edges * weights)
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;

    #[test]
    fn a_cube_touches_a_point_within_the_distance_of_the_closed_form() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vector = || DVec3::from([0; 3].map(|_| 4.0 * random.f64() - 2.0));
        for _ in 0..500 {
            let [point, turn] = [vector(), vector()];
            let rotation = DQuat::from_scaled_axis(turn);
            let corner = |index: usize| DVec3::from([1, 2, 4].map(|bit| if index & bit == 0 { -1.0 } else { 1.0 }));
            let cube = Vec::from_iter((0..8).map(|index| rotation * corner(index)));
            let distance = (point.abs() - 1.0).max(DVec3::ZERO).length();
            assert!(hulls_touch(&cube, &[rotation * point], distance + 1e-6));
            assert!(distance == 0.0 || !hulls_touch(&cube, &[rotation * point], 0.999 * distance));
        }
    }
}
