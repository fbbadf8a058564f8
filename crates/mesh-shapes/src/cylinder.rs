//! Queries on a cylinder along Y. It is where an endless round tube and the slab between its two ends overlap.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::query::LocalBox;
use crate::solid::{from_inside, to_f64};
use crate::{Hit, Hull, Ray};

const WHOLE_LINE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// The range of `t` for which `start + rate * t` is within `half_width` of zero.
fn within_slab(start: f64, rate: f64, half_width: f64) -> Option<[f64; 2]> {
    if rate == 0.0 {
        return (start.abs() <= half_width).then_some(WHOLE_LINE);
    }
    let [a, b] = [-half_width, half_width].map(|side| (side - start) / rate);
    Some([a.min(b), a.max(b)])
}

/// The range of `t` for which `start + rate * t` is within `radius` of the origin.
fn within_circle(start: DVec2, rate: DVec2, radius: f64) -> Option<[f64; 2]> {
    if rate.length_squared() == 0.0 {
        return (start.length() <= radius).then_some(WHOLE_LINE);
    }
    let nearest = -start.dot(rate) / rate.length_squared();
    let half_chord_squared = (radius * radius - (start + rate * nearest).length_squared()) / rate.length_squared();
    (half_chord_squared >= 0.0).then(|| [nearest - half_chord_squared.sqrt(), nearest + half_chord_squared.sqrt()])
}

/// The first `t` up to `reach` for which `start + rate * t` is in the cylinder, and whether that is on a flat end.
fn enter(radius: f64, half_height: f64, start: DVec3, rate: DVec3, reach: f64) -> Option<(f64, bool)> {
    let slab = within_slab(start.y, rate.y, half_height)?;
    let tube = within_circle(start.xz(), rate.xz(), radius)?;
    let first = slab[0].max(tube[0]).max(0.0);
    (first <= slab[1].min(tube[1]).min(reach)).then_some((first, slab[0] > tube[0]))
}

pub fn raycast(radius: f64, half_height: f64, ray: &Ray) -> Option<Hit> {
    let origin = to_f64(ray.origin);
    let direction = to_f64(ray.direction);
    let (distance, is_on_end) = enter(radius, half_height, origin, direction, ray.reach.into())?;
    if distance == 0.0 {
        return Some(from_inside(ray));
    }
    let outward =
        if is_on_end { DVec3::ZERO.with_y(-direction.y) } else { (origin + direction * distance).with_y(0.0) };
    Some(Hit { distance: distance as f32, normal: outward.normalize_or_zero().as_vec3().into(), face: 0 })
}

pub fn closest_point(radius: f64, half_height: f64, point: DVec3) -> DVec3 {
    point.with_y(0.0).clamp_length_max(radius).with_y(point.y.min(half_height).max(-half_height))
}

/// Seen along Y, the part of the box within the slab is a convex polygon. It meets the disc if it holds the centre, or
/// if its outline does. That consists of edges of the box, and of the lines where the ends cut its faces.
pub fn overlaps(radius: f64, half_height: f64, region: &LocalBox) -> bool {
    let meets = |from: DVec3, to: DVec3| enter(radius, half_height, from, to - from, 1.0).is_some();
    let cube = Hull::of_box([1.0; 3]);
    let corner = |vertex: u32| {
        region.center + region.to_box.transpose() * (to_f64(cube.vertices[vertex as usize]) * region.half_extents)
    };
    for face in cube.polygons.iter() {
        let corners: [DVec3; 4] = std::array::from_fn(|at| corner(cube.corners_of(face)[at]));
        let edges = [0, 1, 2, 3].map(|at| (corners[at], corners[(at + 1) % 4]));
        if edges.iter().any(|&(from, to)| meets(from, to)) {
            return true;
        }
        for end in [-half_height, half_height] {
            let crossing = edges.iter().filter(|(from, to)| (from.y < end) != (to.y < end));
            let mut cuts = crossing.map(|(from, to)| from.lerp(*to, (end - from.y) / (to.y - from.y)).with_y(end));
            if cuts.next().zip(cuts.next()).is_some_and(|(from, to)| meets(from, to)) {
                return true;
            }
        }
    }
    axis_meets(half_height, region)
}

fn axis_meets(half_height: f64, region: &LocalBox) -> bool {
    let start = region.to_local(DVec3::ZERO);
    let rate = region.to_box * DVec3::Y;
    let mut range = [-half_height, half_height];
    for axis in 0..3 {
        let Some([first, last]) = within_slab(start[axis], rate[axis], region.half_extents[axis]) else { return false };
        range = [range[0].max(first), range[1].min(last)];
    }
    range[0] <= range[1]
}

#[cfg(test)]
mod tests {
    use glam::{DMat3, DQuat};

    use super::*;

    /// Points that fill the cube from -1 to 1 evenly.
    fn scattered(number: u32) -> DVec3 {
        (DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * f64::from(number)).fract() * 2.0 - 1.0
    }

    #[test]
    fn a_ray_stops_where_small_steps_first_get_inside() {
        const STEP: f64 = 1e-3;
        let mut hits = 0;
        for number in 0..200 {
            let origin = (scattered(number) * 2.0).as_vec3();
            let direction = (scattered(7 * number + 1).as_vec3() - origin).normalize();
            let at = |distance: f64| origin.as_dvec3() + direction.as_dvec3() * distance;
            let is_inside = |point: DVec3| point.xz().length() <= 0.7 && point.y.abs() <= 0.5;
            let expected = (0..3000).map(|step| f64::from(step) * STEP).find(|&distance| is_inside(at(distance)));
            let ray = Ray { origin: origin.into(), direction: direction.into(), reach: 3.0, both_sides: false };
            let hit = raycast(0.7, 0.5, &ray);
            assert_eq!(hit.is_some(), expected.is_some(), "{number}");
            if let Some((hit, expected)) = hit.zip(expected.filter(|&distance| distance > 0.0)) {
                assert!((f64::from(hit.distance) - expected).abs() < 2.0 * STEP, "{number}");
                let point = at(hit.distance.into());
                assert!(closest_point(0.7, 0.5, point + to_f64(hit.normal)).distance(point) < 1e-5, "{number}");
                hits += 1;
            }
        }
        assert!(hits > 50, "{hits}");
    }

    #[test]
    fn a_box_overlaps_where_alternating_projections_meet() {
        let mut overlapping = 0;
        for number in 0..400 {
            let region = LocalBox {
                center: scattered(number) * 1.6,
                half_extents: scattered(3 * number + 1).abs() * f64::from(1 + number % 3) / 2.0,
                to_box: DMat3::from_quat(DQuat::from_scaled_axis(scattered(5 * number + 2) * 3.0)),
            };
            let mut point = region.center;
            for _ in 0..3000 {
                let local = region.to_local(closest_point(0.7, 0.5, point));
                point =
                    region.center + region.to_box.transpose() * local.clamp(-region.half_extents, region.half_extents);
            }
            let expected = point.distance(closest_point(0.7, 0.5, point)) < 1e-5;
            assert_eq!(overlaps(0.7, 0.5, &region), expected, "{number}");
            overlapping += usize::from(expected);
        }
        assert!((100..300).contains(&overlapping), "{overlapping}");
    }
}
