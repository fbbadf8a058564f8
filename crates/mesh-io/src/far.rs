//! Coordinates that lie too far from the origin for 32-bit floats.

use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Code, GRAIN, LocalTransform, Scene, Trs, Warnings};
use rayon::prelude::*;

use crate::{ReadOptions, number};

/// Rounding is worth a warning above this share of the model's diagonal, which a centred model never nears.
const NOTICEABLE_ROUNDING: f64 = 2e-6;

/// The offset that `--recenter` takes out of a model with these bounds.
pub fn origin_of(bounds: Aabb) -> DVec3 {
    bounds.min.as_dvec3().midpoint(bounds.max.as_dvec3()).round() + 0.0
}

fn is_noticeable(rounding: f64, positions: &[Vec3]) -> bool {
    rounding > 0.0 && rounding.is_finite() && rounding > NOTICEABLE_ROUNDING * Aabb::of(positions).diagonal()
}

pub fn warn_of_rounding(rounding: f64, positions: &[Vec3], options: &ReadOptions, warnings: &mut Warnings) {
    if !options.recenter && is_noticeable(rounding, positions) {
        let cause =
            format!("the model is so far from the origin that 32-bit positions are off by up to {rounding:.1e}");
        warnings.add(Code::PrecisionLoss, format!("{cause}; --recenter moves the offset into a node"));
    }
}

/// `points` as positions, and the origin that they are relative to.
pub fn narrow(points: &[DVec3], options: &ReadOptions, warnings: &mut Warnings) -> (Vec<Vec3>, DVec3) {
    let all = || points.par_iter().with_min_len(GRAIN);
    let positions: Vec<Vec3> = all().map(|point| point.as_vec3()).collect();
    if options.recenter && !points.is_empty() {
        let origin = origin_of(Aabb::of(&positions));
        return (all().map(|&point| (point - origin).as_vec3()).collect(), origin);
    }
    let error = |value: f64| (value - f64::from(value as f32)).abs();
    let largest =
        |error: &(dyn Fn(f64) -> f64 + Sync)| all().map(|it| it.map(error).max_element()).reduce(|| 0.0, f64::max);
    let mut rounding = largest(&error);
    if is_noticeable(rounding, &positions) {
        // An error below the last written digit is no loss: the number may well have been an `f32`.
        let places = |value: f64| number::places(zmij::Buffer::new().format(value).as_bytes()).min(15);
        rounding = largest(&|it| if error(it) * number::POWERS_OF_TEN[places(it)] > 0.5 { error(it) } else { 0.0 });
    }
    warn_of_rounding(rounding, &positions, options, warnings);
    (positions, DVec3::ZERO)
}

/// Puts a scene whose positions are relative to `origin` back in its place.
pub fn place_at(scene: &mut Scene, origin: DVec3) {
    if origin != DVec3::ZERO {
        for root in scene.roots() {
            scene.nodes[root].transform = LocalTransform::Trs(Trs { translation: origin, ..Trs::IDENTITY });
        }
    }
}
