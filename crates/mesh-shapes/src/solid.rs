//! Queries on hulls and capsules. A sphere is a capsule without height.

use glam::{DVec3, Vec3};

use crate::query::LocalBox;
use crate::{Hit, Hull, Polygon, Ray};

pub fn to_f64(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

fn height_over(polygon: &Polygon, point: DVec3) -> f64 {
    to_f64(polygon.normal).dot(point) + f64::from(polygon.offset)
}

pub fn from_inside(ray: &Ray) -> Hit {
    Hit { distance: 0.0, normal: (-Vec3::from(ray.direction)).normalize_or_zero().into(), face: 0 }
}

impl Hull<'_> {
    pub(super) fn contains(&self, point: DVec3) -> bool {
        self.polygons.iter().all(|polygon| height_over(polygon, point) <= 0.0)
    }

    pub(super) fn raycast(&self, ray: &Ray) -> Option<Hit> {
        let mut hit = from_inside(ray);
        let mut enter = 0.0;
        let mut leave = f64::from(ray.reach);
        for (face, polygon) in (0..).zip(self.polygons.iter()) {
            let height = height_over(polygon, to_f64(ray.origin));
            let rate = to_f64(polygon.normal).dot(to_f64(ray.direction));
            if rate < 0.0 && -height / rate > enter {
                enter = -height / rate;
                hit = Hit { distance: enter as f32, normal: polygon.normal, face };
            } else if rate >= 0.0 && height > 0.0 {
                return None;
            } else if rate > 0.0 {
                leave = leave.min(-height / rate);
            }
        }
        (enter <= leave).then_some(hit)
    }
}

/// The point of a capsule's segment that is nearest to `point`.
fn on_axis(half_height: f32, point: DVec3) -> DVec3 {
    DVec3::Y * point.y.min(half_height.into()).max((-half_height).into())
}

pub fn closest_in_capsule(radius: f32, half_height: f32, point: DVec3) -> DVec3 {
    let center = on_axis(half_height, point);
    center + (point - center).clamp_length_max(radius.into())
}

pub fn raycast_capsule(radius: f32, half_height: f32, ray: &Ray) -> Option<Hit> {
    let origin = to_f64(ray.origin);
    let direction = to_f64(ray.direction);
    let radius = f64::from(radius);
    if origin.distance(on_axis(half_height, origin)) <= radius {
        return Some(from_inside(ray));
    }
    // The distance at which a line enters a sphere around the origin; NaN if it never does.
    let enter = |origin: DVec3, direction: DVec3| {
        let nearest = -origin.dot(direction) / direction.length_squared();
        nearest
            - ((radius * radius - (origin + direction * nearest).length_squared()) / direction.length_squared()).sqrt()
    };
    let side = enter(origin.with_y(0.0), direction.with_y(0.0));
    let side = ((origin.y + direction.y * side).abs() <= half_height.into()).then_some(side);
    let caps = [-half_height, half_height].map(|end| enter(origin - DVec3::Y * f64::from(end), direction));
    let distance =
        caps.into_iter().chain(side).filter(|it| (0.0..=ray.reach.into()).contains(it)).min_by(f64::total_cmp)?;
    let point = origin + direction * distance;
    Some(Hit {
        distance: distance as f32,
        normal: (point - on_axis(half_height, point)).normalize_or_zero().as_vec3().into(),
        face: 0,
    })
}

pub fn capsule_overlaps(radius: f32, half_height: f32, region: &LocalBox) -> bool {
    let [mut low, mut high] = [-half_height, half_height].map(|end| region.to_local(DVec3::Y * f64::from(end)));
    let gap = |point: DVec3| (point.abs() - region.half_extents).max(DVec3::ZERO).length_squared();
    // A ternary search: the distance to a box is convex along a line, so a third of the segment can be ruled out each
    // time. This many steps leave less of it than `f32` resolves.
    const STEPS: usize = 48;
    for _ in 0..STEPS {
        let (a, b) = (low.lerp(high, 1.0 / 3.0), low.lerp(high, 2.0 / 3.0));
        if gap(a) < gap(b) { high = b } else { low = a }
    }
    gap(low) <= f64::from(radius) * f64::from(radius)
}
