//! Gives a thickness to points that lie in a plane, on a line or at one place, so that they have a volume.

use glam::{DVec3, Vec3};

use super::cloud::rounding_tolerance;
use super::quickhull::simplex;
use crate::Aabb;

/// The thickness that a flat shape gets, as a fraction of its bounding-box diagonal.
const RELATIVE_THICKNESS: f64 = 0.01;

/// The limit on that thickness, in the units of the points: a centimetre if those are metres.
pub(super) const DEFAULT_MAX_THICKNESS: f64 = 0.01;

/// The size of the cube that a single point becomes.
const SIZE_OF_POINT: f64 = 0.001;

/// An extent below this is too small for a physics engine to square and divide by.
const MIN_EXTENT: f64 = 1e-10;

/// About this many points are enough to show that nearly any input has a volume.
const SAMPLE_SIZE: usize = 256;

/// Spreads `points` a little along each direction that they lack. Returns `None` if they span `dimensions` already.
///
/// # Panics
///
/// If there are no points, or `dimensions` is not 1, 2 or 3.
pub fn thicken(points: &[Vec3], dimensions: usize) -> Option<Vec<Vec3>> {
    thicken_within(points, &Aabb::of(points), dimensions, DEFAULT_MAX_THICKNESS)
}

/// As [`thicken`], by no more than `max_thickness` where `f32` can tell that from nothing.
pub(super) fn thicken_within(
    points: &[Vec3],
    bounds: &Aabb,
    dimensions: usize,
    max_thickness: f64,
) -> Option<Vec<Vec3>> {
    let tolerance = rounding_tolerance(bounds);
    // The sample has to pass by a wide margin, since its axes are not those of all the points.
    let sample: Vec<Vec3> = points.iter().step_by(1 + points.len() / SAMPLE_SIZE).copied().collect();
    if simplex(&sample).axes[dimensions - 1].extent > (100.0 * tolerance).max(1e-9) {
        return None;
    }
    let axes = simplex(points).axes;
    let spanned = axes.iter().take_while(|axis| axis.extent > (4.0 * tolerance).max(MIN_EXTENT)).count();
    if spanned >= dimensions {
        return None;
    }
    let missing: Vec<DVec3> = match spanned {
        0 => DVec3::AXES.into(),
        1 => <[DVec3; 2]>::from(axes[0].direction.any_orthonormal_pair()).into(),
        _ => vec![axes[0].direction.cross(axes[1].direction)],
    };
    let thickness = if spanned == 0 { SIZE_OF_POINT } else { RELATIVE_THICKNESS * bounds.diagonal() };
    // Well above the tolerance, or the hull would take the result for flat again.
    let half = thickness.min(max_thickness).max(16.0 * tolerance) / 2.0;
    let mut spread: Vec<DVec3> = points.iter().map(|point| point.as_dvec3()).collect();
    for axis in missing {
        spread = spread.iter().flat_map(|point| [point - axis * half, point + axis * half]).collect();
    }
    Some(spread.into_iter().map(DVec3::as_vec3).collect())
}
