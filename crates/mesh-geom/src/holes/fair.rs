//! Bends a patch so that it continues the surface around it.
//!
//! The new points minimise the squared cotangent Laplacian, as in Botsch and Kobbelt, "An Intuitive Framework for
//! Real-Time Freeform Modeling" (2004). The Laplacian at the rim reaches into the mesh, which carries its slope over.

use glam::{DVec2, DVec3};

use super::Patch;
use crate::NONE;
use crate::cholesky::{Cholesky, SymmetricMatrix};

/// Limits the weight that a sliver gives its edges.
const MAX_COTANGENT: f64 = 20.0;

/// The Laplacian at one point.
#[derive(Clone, Default)]
struct Row {
    /// The weight of each new point, by its index among those. Repeats add up.
    weights: Vec<(u32, f64)>,
    /// Its value before any point has moved.
    value: DVec3,
    area: f64,
}

/// Moves the new points of `patch`. `surroundings` has, for each point of the rim, the other two corners of the mesh's
/// triangles there; it is empty where the patch is to meet the mesh at a crease.
pub fn fair(patch: &mut Patch, surroundings: &[Vec<[DVec3; 2]>], normal: DVec3) {
    let first_new = patch.rim.len();
    let count = patch.points.len() - first_new;
    let unknown = |point: u32| point.checked_sub(first_new as u32).unwrap_or(NONE);
    let mut rows = vec![Row::default(); patch.points.len()];
    for &[a, b, c] in &patch.triangles {
        for corners in [[a, b, c], [b, c, a], [c, a, b]] {
            rows[corners[0] as usize].add(corners.map(|point| patch.points[point as usize]), corners.map(unknown));
        }
    }
    for (point, fan) in surroundings.iter().enumerate() {
        if fan.is_empty() {
            rows[point] = Row::default();
        }
        for &[next, last] in fan {
            rows[point].add([patch.points[point], next, last], [NONE; 3]);
        }
    }

    let mut matrix = SymmetricMatrix { diagonal: vec![0.0; count], coordinates: Vec::new(), values: Vec::new() };
    let mut pulls = vec![DVec3::ZERO; count];
    for row in rows.iter_mut().filter(|row| row.area > 0.0) {
        row.weights.sort_by_key(|&(point, _)| point);
        let runs = row.weights.chunk_by(|a, b| a.0 == b.0);
        let weights: Vec<(u32, f64)> = runs.map(|run| (run[0].0, run.iter().map(|it| it.1).sum())).collect();
        for (at, &(point, weight)) in weights.iter().enumerate() {
            matrix.diagonal[point as usize] += weight * weight / row.area;
            pulls[point as usize] -= row.value * weight / row.area;
            for &(other, other_weight) in &weights[..at] {
                matrix.coordinates.push([point, other]);
                matrix.values.push(weight * other_weight / row.area);
            }
        }
    }

    let (across, up) = normal.any_orthonormal_pair();
    let layout: Vec<DVec2> =
        patch.points[first_new..].iter().map(|it| DVec2::new(it.dot(across), it.dot(up))).collect();
    let factors = Cholesky::new(&matrix, &layout);
    let mut sideways: Vec<DVec2> = pulls.iter().map(|pull| pull.truncate()).collect();
    let mut upward: Vec<DVec2> = pulls.iter().map(|pull| DVec2::new(pull.z, 0.0)).collect();
    factors.solve(&mut sideways);
    factors.solve(&mut upward);
    for (at, point) in patch.points[first_new..].iter_mut().enumerate() {
        *point += sideways[at].extend(upward[at].x);
    }
}

impl Row {
    /// Adds a triangle whose first corner is this row's point. `unknowns` has [`NONE`] for a corner that is fixed.
    fn add(&mut self, corners: [DVec3; 3], unknowns: [u32; 3]) {
        let twice_area = (corners[1] - corners[0]).cross(corners[2] - corners[0]).length();
        if twice_area == 0.0 {
            return;
        }
        self.area += twice_area / 6.0;
        for (end, apex) in [(1, 2), (2, 1)] {
            let cotangent = (corners[0] - corners[apex]).dot(corners[end] - corners[apex]) / twice_area;
            let weight = cotangent.clamp(-MAX_COTANGENT, MAX_COTANGENT);
            self.value += (corners[end] - corners[0]) * weight;
            let weights = [(unknowns[end], weight), (unknowns[0], -weight)];
            self.weights.extend(weights.into_iter().filter(|&(point, _)| point != NONE));
        }
    }
}
