//! Grows a hull of few vertices until it encloses every point, each vertex moving no further than its faces need.
//!
//! Cutting with half-spaces also encloses, but gives three faces to a vertex: 64 vertices are then 34 faces, which
//! stand 8% of the radius off a sphere at best. Triangles give 124 faces.

use glam::{DMat3, DVec3, Vec3};

use super::cloud::Cloud;
use super::group::Nearest;
use super::quickhull::{Polytope, quickhull};
use crate::{Buckets, mass};

/// A face with this fraction of the area, and nothing in front of it, is one that the shape may stand on. It stays put.
const LARGE_FACE: f64 = 0.02;

/// Two triangles whose normals have a greater cosine are parts of one face.
const COPLANAR: f64 = 1.0 - 1e-9;

/// Passes over the faces of a vertex, in search of the shortest move that satisfies them all.
const PROJECTION_PASSES: usize = 24;

/// Rounds of [`even_out`].
const EVENING_ROUNDS: usize = 8;

/// Rounds of [`stretch`] before the hull is given up. The first half may stretch along the principal axes.
const STRETCH_ROUNDS: usize = 6;

/// A stretch is exact only to first order, so it aims this much further.
const STRETCH_MARGIN: f64 = 1.05;

/// The vertices of `polytope`, each moved past the planes that its faces must reach. `overhangs` has the farthest
/// point in front of each face, with its distance.
fn push_out(polytope: &Polytope, overhangs: &[(Vec3, f64)], tolerance: f64) -> Vec<Vec3> {
    let planes = polytope.planes();
    let areas: Vec<f64> = (0..planes.len()).map(|face| polytope.cross(face).length()).collect();
    let total: f64 = areas.iter().sum();
    let coplanar_area = |face: usize| {
        (0..planes.len()).filter(|&it| planes[it].0.dot(planes[face].0) > COPLANAR).map(|it| areas[it]).sum::<f64>()
    };
    let stays: Vec<bool> = (0..planes.len())
        .map(|face| overhangs[face].1 <= tolerance && coplanar_area(face) > LARGE_FACE * total)
        .collect();
    let around = Buckets::new(polytope.triangles.as_flattened(), polytope.vertices.len());

    let pushed = |(vertex, &point): (usize, &Vec3)| {
        // The shortest move that satisfies every face, by Hildreth's method.
        let mut faces: Vec<(usize, f64)> =
            around.get(vertex).iter().map(|&corner| (corner as usize / 3, 0.0)).collect();
        faces.sort_by_key(|&(face, _)| stays[face]);
        let mut step = DVec3::ZERO;
        for _ in 0..PROJECTION_PASSES {
            for (face, given) in &mut faces {
                let (normal, _) = planes[*face];
                let (_, overhang) = overhangs[*face];
                let needed = if overhang > tolerance { overhang } else { 0.0 };
                let more = (needed - normal.dot(step)).max(if stays[*face] { f64::MIN } else { -*given });
                step += normal * more;
                *given += more;
            }
        }
        (point.as_dvec3() + step).as_vec3()
    };
    polytope.vertices.iter().enumerate().map(pushed).collect()
}

/// Slides each vertex over the surface towards its deepest faces, which evens the depths out.
fn even_out(polytope: &Polytope, overhangs: &[(Vec3, f64)], surface: &Nearest) -> Vec<Vec3> {
    let around = Buckets::new(polytope.triangles.as_flattened(), polytope.vertices.len());
    let deepest = overhangs.iter().map(|it| it.1).fold(0.0, f64::max);
    let slid = |(vertex, &point): (usize, &Vec3)| {
        let faces = around.get(vertex).iter().map(|&corner| overhangs[corner as usize / 3]);
        let pulls = faces.map(|(peak, depth)| (peak - point) * (depth * depth.max(0.0) / (deepest * deepest)) as f32);
        let goal = point + pulls.sum::<Vec3>() / around.get(vertex).len() as f32;
        if goal.is_finite() { surface.to(goal) } else { point }
    };
    polytope.vertices.iter().enumerate().map(slid).collect()
}

/// Grows `inner`, a hull of some of the cloud's points, until it holds them all; `None` if that fails. `surface` has
/// the vertices of the hull of the cloud's sample.
pub fn enclose(mut inner: Polytope, cloud: &Cloud, surface: &[Vec3]) -> Option<Polytope> {
    let coarse = Cloud::new(surface);
    let surface = &Nearest::among(surface);
    let tolerance = cloud.tolerance;
    let hull_of = |vertices: Vec<Vec3>| quickhull(&vertices, usize::MAX, 0.0);
    let deepest = |overhangs: &[(Vec3, f64)]| overhangs.iter().map(|it| it.1).fold(0.0, f64::max);

    let mut overhangs = coarse.overhangs(&inner);
    let mut vertices = even_out(&inner, &overhangs, surface);
    let mut least = deepest(&overhangs);
    let rounds = if least > tolerance { EVENING_ROUNDS } else { 0 };
    for _ in 0..rounds {
        let Some(tried) = hull_of(vertices) else { break };
        overhangs = coarse.overhangs(&tried);
        vertices = even_out(&tried, &overhangs, surface);
        if deepest(&overhangs) < least {
            inner = tried;
            least = deepest(&overhangs);
        }
    }

    let mut grown = inner;
    for against in [&coarse, &coarse, cloud, cloud] {
        grown = hull_of(push_out(&grown, &against.overhangs(&grown), tolerance))?;
    }
    // Moving vertices turns their faces, so a little may still stick out. Stretching keeps flat faces flat.
    for round in 0..STRETCH_ROUNDS {
        let overhangs = cloud.overhangs(&grown);
        if deepest(&overhangs) <= tolerance {
            return Some(grown);
        }
        grown = hull_of(stretch(&grown, &overhangs, tolerance, round < STRETCH_ROUNDS / 2)?)?;
    }
    None
}

/// The vertices of `polytope`, moved away from its centre until every face has made up its overhang.
///
/// Scaling evenly is sure to get there, but draws a thin shape far out for the sake of its thickness. Growing by the
/// same length along each principal axis does not, and gets there to first order.
fn stretch(polytope: &Polytope, overhangs: &[(Vec3, f64)], tolerance: f64, by_length: bool) -> Option<Vec<Vec3>> {
    let solid = mass::of_mesh(&polytope.vertices, &polytope.triangles, 1.0)?;
    let center = DVec3::from(solid.center);
    let axes = DMat3::from_cols_array_2d(&solid.principal_axes);
    let reach = polytope
        .vertices
        .iter()
        .map(|it| (axes.transpose() * (it.as_dvec3() - center)).abs())
        .fold(DVec3::ZERO, DVec3::max);
    let planes = polytope.planes();
    let grow = |rates: DMat3| {
        let mut amount = 0f64;
        for (&(normal, _), &(point, depth)) in planes.iter().zip(overhangs) {
            if depth > tolerance {
                let rate = normal.dot(rates * (point.as_dvec3() - normal * depth - center));
                if rate <= 0.0 || rate.is_nan() {
                    return None;
                }
                amount = amount.max((STRETCH_MARGIN * depth + tolerance) / rate);
            }
        }
        let moved = polytope.vertices.iter().map(|it| it.as_dvec3() + rates * (it.as_dvec3() - center) * amount);
        let moved: Vec<Vec3> = moved.map(DVec3::as_vec3).collect();
        let farthest = moved.iter().zip(&polytope.vertices).map(|(a, b)| a.distance_squared(*b)).fold(0.0, f32::max);
        moved.iter().all(|vertex| vertex.is_finite()).then_some((farthest, moved))
    };
    let along_axes = if by_length { grow(axes * DMat3::from_diagonal(reach.recip()) * axes.transpose()) } else { None };
    grow(DMat3::IDENTITY).into_iter().chain(along_axes).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, moved)| moved)
}
