//! Divides the mass of a solid among the collision shapes that cover it.

use glam::{DAffine3, DMat3, DVec3};
use mesh_shapes::MassProperties;

use crate::mass::{combined_mass, covariance_of, inertia_of, principal, properties};
use crate::transform_shape::place_mass;

/// Shapes whose volume and centre are within this fraction of the solid's are that solid, and keep their own numbers.
const SAME_SOLID: f64 = 1e-6;

/// Replaces the mass properties of each of `shapes` by its share of `solid`, so that together they have exactly its
/// volume, mass, centre and inertia. Each shape comes with the transform from its coordinates to the solid's.
///
/// The shapes' own masses are moved and stretched by the one affine map that gives them the solid's centre and
/// covariance. So each share is a possible solid, and lies about where its shape does.
pub fn share_mass(solid: &MassProperties, shapes: &mut [(DAffine3, &mut MassProperties)]) {
    let placed = Vec::from_iter(shapes.iter().map(|(pose, own)| place_mass(own, pose)));
    let Some(sum) = combined_mass(&placed) else { return };
    let size = libm::cbrt(solid.volume);
    let is_close = |a: f64, b: f64| (a / b - 1.0).abs() < SAME_SOLID;
    if is_close(sum.volume, solid.volume)
        && is_close(sum.mass, solid.mass)
        && DVec3::from(sum.center).distance(solid.center.into()) < SAME_SOLID * size
    {
        return;
    }
    let stretch = square_root(covariance_of(solid)) * square_root(covariance_of(&sum)).inverse();
    for ((pose, own), placed) in shapes.iter_mut().zip(&placed) {
        let center = DVec3::from(solid.center) + stretch * (DVec3::from(placed.center) - DVec3::from(sum.center));
        let inertia = inertia_of(&(stretch * covariance_of(placed) * stretch.transpose()));
        let share = properties(solid.volume * placed.mass / sum.mass, center, inertia, solid.mass / solid.volume);
        **own = place_mass(&share, &pose.inverse());
    }
}

/// The symmetric square root of a covariance.
fn square_root(covariance: DMat3) -> DMat3 {
    /// Rounding may leave nothing of a foil's thickness, which is then this fraction of the largest variance.
    const MIN_VARIANCE: f64 = 1e-15;
    let (variances, axes) = principal(covariance);
    let deviations = variances.max(DVec3::splat(MIN_VARIANCE * variances.max_element())).map(f64::sqrt);
    axes * DMat3::from_diagonal(deviations) * axes.transpose()
}
