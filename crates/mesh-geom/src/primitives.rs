//! Fits a bounding primitive to points: an oriented box, a sphere, a capsule or a cylinder.
//!
//! The orientation is searched for on a small hull, and the size is then measured on every point, so the primitive
//! always encloses them. Each function takes at least one point, all finite, and the density for the mass properties.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3, Vec3};
use mesh_shapes::{Geometry, Hull};
use rayon::prelude::*;

use crate::bounds::round_up;
use crate::hull::cloud::Cloud;
use crate::hull::quickhull::{Polytope, simplex};
use crate::{Edges, PlacedGeometry, Sphere, hull, mass};

/// The vertex limit of the hull on which orientations are compared.
const SEARCH_VERTICES: usize = 128;

/// A new orientation must shrink the volume by this factor, so that rounding does not tilt what is aligned.
const GAIN: f64 = 1.0 - 1e-6;

/// The first and the last angle, in radians, by which the local search turns its best axes; and its limit on turns.
const FIRST_TURN: f64 = 0.1;
const LAST_TURN: f64 = 1e-4;
const MAX_TURNS: usize = 60;

/// For hulls of up to this many triangles, a box is also tried on every pair of edges.
const MAX_TRIANGLES_FOR_EDGE_PAIRS: usize = 16;

/// Radii to try, as multiples of the smallest possible. A wider capsule can be so much shorter that it is smaller.
const CAPSULE_WIDENINGS: [f64; 8] = [1.001, 1.01, 1.03, 1.06, 1.1, 1.15, 1.2, 1.3];

/// The low and the high corner of `points` along the columns of `axes`.
fn extents(points: &[Vec3], axes: &DMat3) -> [DVec3; 2] {
    let along = points.iter().map(|point| axes.transpose() * point.as_dvec3());
    along.fold([DVec3::MAX, DVec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

/// The cheapest of `candidates`, turned in ever smaller steps while that makes it cheaper.
fn search(candidates: Vec<DMat3>, cost: impl Fn(&DMat3) -> f64 + Sync) -> DMat3 {
    let better = |best: (f64, DMat3), other: (f64, DMat3)| if other.0 < best.0 * GAIN { other } else { best };
    let costs: Vec<(f64, DMat3)> =
        candidates.into_par_iter().with_min_len(64).map(|axes| (cost(&axes), axes)).collect();
    let mut best = costs.into_iter().fold((f64::MAX, DMat3::IDENTITY), better);
    let mut step = FIRST_TURN;
    for _ in 0..MAX_TURNS {
        let turns = DVec3::AXES
            .into_iter()
            .flat_map(|axis| [step, -step].map(|angle| best.1 * DMat3::from_axis_angle(axis, angle)));
        let next = turns.map(|axes| (cost(&axes), axes)).fold(best, better);
        step *= if next.0 < best.0 { 1.0 } else { 0.5 };
        best = next;
        if step < LAST_TURN {
            break;
        }
    }
    best.1
}

/// Orthonormal axes, with X along `first` and Y leaning to `toward`; `None` if those are zero or parallel.
fn frame(first: DVec3, toward: DVec3) -> Option<DMat3> {
    let first = first.try_normalize()?;
    let across = toward.normalize_or_zero().reject_from_normalized(first);
    if across.length() <= 1e-6 {
        return None;
    }
    let second = across.normalize();
    Some(DMat3::from_cols(first, second, first.cross(second)))
}

/// The axes of a small box around `hull`. The smallest nearly always lies flush with a face of the hull, and with an
/// edge of the silhouette seen along that face's normal.
fn box_axes(hull: &Polytope) -> DMat3 {
    let planes = hull.planes();
    let edges = Edges::new(&hull.triangles, hull.vertices.len());
    let mut candidates = vec![DMat3::IDENTITY];
    let direction = |side: u32| {
        let [from, to] = Edges::ends(&hull.triangles, side).map(|vertex| hull.vertices[vertex as usize].as_dvec3());
        to - from
    };
    let sides = 0..3 * planes.len() as u32;
    for (normal, _) in &planes {
        let faces_it = |side: u32| planes[side as usize / 3].0.dot(*normal) > 1e-9;
        let outline = sides.clone().filter(|&side| faces_it(side) && !faces_it(edges.next(side)));
        candidates.extend(outline.filter_map(|side| frame(*normal, direction(side))));
    }
    // Otherwise it touches edges only, as round a regular tetrahedron. Few shapes but small ones are like that.
    if planes.len() <= MAX_TRIANGLES_FOR_EDGE_PAIRS {
        for side in sides {
            for other in 0..side {
                let (a, b) = (direction(side), direction(other));
                candidates.extend(frame(a.cross(b), a.normalize_or_zero() + b.normalize_or_zero()));
            }
        }
    }
    search(candidates, |axes| {
        let [low, high] = extents(&hull.vertices, axes);
        (high - low).element_product()
    })
}

/// The centre, rotation and half extents of a small box around the cloud; `None` if it is flat.
fn fit_box(cloud: &mut Cloud) -> Option<(DVec3, DQuat, Vec3)> {
    let rotation = DQuat::from_mat3(&box_axes(&cloud.inner_hull(SEARCH_VERTICES)?)).normalize();
    Some(fit_turned_box(cloud.points, rotation))
}

fn fit_turned_box(points: &[Vec3], rotation: DQuat) -> (DVec3, DQuat, Vec3) {
    let [low, high] = extents(points, &DMat3::from_quat(rotation));
    (rotation * low.midpoint(high), rotation, ((high - low) / 2.0).to_array().map(round_up).into())
}

fn placed_box((center, rotation, half_extents): (DVec3, DQuat, Vec3), density: f64) -> PlacedGeometry {
    let geometry = Geometry::Box { half_extents: half_extents.into() };
    PlacedGeometry { geometry, mass: Some(mass::of_box(half_extents, density)), center, rotation }
}

/// The smallest box around `points` that has this `rotation`.
pub(crate) fn turned_box(points: &[Vec3], rotation: DQuat, density: f64) -> PlacedGeometry {
    placed_box(fit_turned_box(points, rotation), density)
}

/// The corners of a small box around the cloud, in the order of [`Hull::of_box`].
pub(crate) fn box_corners(cloud: &mut Cloud) -> Option<Vec<Vec3>> {
    let (center, rotation, half_extents) = fit_box(cloud)?;
    let corners = Hull::of_box(half_extents.into()).vertices;
    Some(corners.iter().map(|&corner| (center + rotation * Vec3::from(corner).as_dvec3()).as_vec3()).collect())
}

/// A small oriented bounding box of `points`. Returns `None` if they are flat; see [`hull::thicken`].
pub fn oriented_box(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    Some(placed_box(fit_box(&mut Cloud::new(points))?, density))
}

/// The smallest bounding sphere of `points`. Returns `None` if there are none.
pub fn sphere(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    let Sphere { center, radius } = Sphere::smallest(&[points])?;
    let mass = Some(mass::of_capsule(radius, 0.0, density));
    Some(PlacedGeometry { center: center.as_dvec3(), ..PlacedGeometry::in_place(Geometry::Sphere { radius }, mass) })
}

/// A capsule or a cylinder along the second column of some axes.
struct Round {
    center: DVec3,
    radius: f64,
    half_height: f64,
    volume: f64,
}

/// `points` along `axes` and relative to the first, with the centre and the radius of the smallest circle around them
/// as they are seen along the second axis.
fn seen_along(points: &[Vec3], axes: &DMat3) -> (Vec<DVec3>, DVec3, f64) {
    let origin = points[0].as_dvec3();
    let local: Vec<DVec3> = points.iter().map(|point| axes.transpose() * (point.as_dvec3() - origin)).collect();
    let flattened: Vec<Vec3> = local.iter().map(|point| point.with_y(0.0).as_vec3()).collect();
    let middle = Sphere::smallest(&[&flattened]).map_or(DVec3::ZERO, |circle| circle.center.as_dvec3());
    let radius = local.iter().map(|point| point.with_y(0.0).distance_squared(middle)).fold(0.0, f64::max).sqrt();
    (local, middle, radius)
}

impl Round {
    /// A small capsule around `points` whose axis is parallel to the second column of `axes`.
    fn capsule(points: &[Vec3], axes: &DMat3) -> Self {
        let (local, middle, least) = seen_along(points, axes);
        let off_axis_squared = |point: &DVec3| point.with_y(0.0).distance_squared(middle);
        let of_radius = |radius: f64| {
            // How far past the end of the segment a cap still holds the point.
            let slack = |point: &DVec3| (radius * radius - off_axis_squared(point)).max(0.0).sqrt();
            let [bottom, top] = local.iter().fold([f64::MAX, f64::MIN], |[bottom, top], it| {
                [bottom.min(it.y + slack(it)), top.max(it.y - slack(it))]
            });
            let half_height = ((top - bottom) / 2.0).max(0.0);
            Self {
                center: points[0].as_dvec3() + axes * middle.with_y(bottom.midpoint(top)),
                radius,
                half_height,
                volume: PI * radius * radius * (2.0 * half_height + 4.0 / 3.0 * radius),
            }
        };
        let sizes = CAPSULE_WIDENINGS.map(|factor| of_radius(least * factor));
        sizes.into_iter().fold(of_radius(least), |best, it| if it.volume < best.volume { it } else { best })
    }

    /// The smallest cylinder around `points` whose axis is parallel to the second column of `axes`.
    fn cylinder(points: &[Vec3], axes: &DMat3) -> Self {
        let (local, middle, radius) = seen_along(points, axes);
        let [bottom, top] = local.iter().fold([f64::MAX, f64::MIN], |[low, high], it| [low.min(it.y), high.max(it.y)]);
        Self {
            center: points[0].as_dvec3() + axes * middle.with_y(bottom.midpoint(top)),
            radius,
            half_height: (top - bottom) / 2.0,
            volume: PI * radius * radius * (top - bottom),
        }
    }

    /// The smallest that `fit` gives around `points`, with its rotation. The search is on their `hull`, and starts from
    /// the world axes, the principal axes, the longest direction and `further_directions`.
    fn smallest(
        points: &[Vec3],
        hull: &Polytope,
        further_directions: Vec<DVec3>,
        fit: fn(&[Vec3], &DMat3) -> Self,
    ) -> Option<(Self, DQuat)> {
        let inertia = mass::of_mesh(&hull.vertices, &hull.triangles, 1.0)
            .map_or(DMat3::IDENTITY, |it| DMat3::from_cols_array_2d(&it.principal_axes));
        let longest = simplex(&hull.vertices).axes[0].direction;
        let axes = [DMat3::IDENTITY, inertia].into_iter().flat_map(|axes| [1, 0, 2].map(|axis| axes.col(axis)));
        let directions = axes.chain([longest]).chain(further_directions);
        let candidates = directions.map(|axis| DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, axis))).collect();
        // The small hull can mislead the search, so the world axes and one principal axis are also tried on all points.
        let found = search(Vec::clone(&candidates), |axes| fit(&hull.vertices, axes).volume);
        let fitted = candidates.into_iter().take(4).chain([found]).map(|axes| (fit(points, &axes), axes));
        let (round, axes) = fitted.reduce(|best, it| if it.0.volume < best.0.volume * GAIN { it } else { best })?;
        Some((round, DQuat::from_mat3(&axes).normalize()))
    }
}

/// A small bounding capsule of `points`, along its own Y axis. Returns `None` if no hull of them is found.
pub fn capsule(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    let thickened = hull::thicken(points, 3);
    let hull = Cloud::new(thickened.as_deref().unwrap_or(points)).inner_hull(2 * SEARCH_VERTICES)?;
    let (capsule, rotation) = Round::smallest(points, &hull, Vec::new(), Round::capsule)?;
    let [radius, half_height] = [capsule.radius, capsule.half_height].map(round_up);
    let mass = Some(mass::of_capsule(radius, half_height, density));
    Some(PlacedGeometry { geometry: Geometry::Capsule { radius, half_height }, mass, center: capsule.center, rotation })
}

/// A small bounding cylinder of `points`, along its own Y axis. Returns `None` if they are flat; see [`hull::thicken`].
pub fn cylinder(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    let hull = Cloud::new(points).inner_hull(2 * SEARCH_VERTICES)?;
    // An end of the cylinder mostly lies on a face of the hull.
    let normals = hull.planes().into_iter().filter_map(|(normal, _)| normal.try_normalize()).collect();
    let (cylinder, rotation) = Round::smallest(points, &hull, normals, Round::cylinder)?;
    Some(placed_cylinder(&cylinder, rotation, density))
}

/// The smallest cylinder around `points` that has this `rotation`.
pub(crate) fn turned_cylinder(points: &[Vec3], rotation: DQuat, density: f64) -> PlacedGeometry {
    placed_cylinder(&Round::cylinder(points, &DMat3::from_quat(rotation)), rotation, density)
}

fn placed_cylinder(cylinder: &Round, rotation: DQuat, density: f64) -> PlacedGeometry {
    let [radius, half_height] = [cylinder.radius, cylinder.half_height].map(round_up);
    let mass = Some(mass::of_cylinder(radius, half_height, density));
    let geometry = Geometry::Cylinder { radius, half_height };
    PlacedGeometry { geometry, mass, center: cylinder.center, rotation }
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;
    use crate::testing::{cuboid, random_points, sphere_points};

    fn tilted(points: impl IntoIterator<Item = Vec3>) -> Vec<Vec3> {
        let rotation = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 0.7);
        points.into_iter().map(|point| rotation * point + Vec3::new(5.0, -3.0, 1.0)).collect()
    }

    /// How far the farthest of `points` lies outside the primitive.
    fn worst_miss(placed: &PlacedGeometry, points: &[Vec3]) -> f64 {
        let outside = |point: &Vec3| {
            let local = placed.rotation.conjugate() * (point.as_dvec3() - placed.center);
            match placed.geometry {
                Geometry::Box { half_extents } => (local.abs() - Vec3::from(half_extents).as_dvec3()).max_element(),
                Geometry::Sphere { radius } => local.length() - f64::from(radius),
                Geometry::Capsule { radius, half_height } => {
                    local.with_y((local.y.abs() - f64::from(half_height)).max(0.0)).length() - f64::from(radius)
                }
                Geometry::Cylinder { radius, half_height } => {
                    (local.with_y(0.0).length() - f64::from(radius)).max(local.y.abs() - f64::from(half_height))
                }
                _ => panic!("not a primitive"),
            }
        };
        points.iter().map(outside).fold(f64::MIN, f64::max)
    }

    #[test]
    fn a_tilted_box_is_found_again() {
        let half = Vec3::new(1.0, 2.0, 3.0);
        let inner = random_points(1, 100).into_iter().map(|point| point * half);
        let placed = oriented_box(&tilted(inner.chain(cuboid(-half, half).vertices)), 1.0).unwrap();
        assert!((placed.mass.unwrap().volume - 48.0).abs() < 1e-3);
        assert!(placed.center.distance(DVec3::new(5.0, -3.0, 1.0)) < 1e-5);
    }

    #[test]
    fn a_tilted_capsule_is_found_again() {
        let surface = sphere_points(2, 1000).into_iter().map(|point| point + Vec3::Y * 2.0 * point.y.signum());
        let Geometry::Capsule { radius, half_height } = capsule(&tilted(surface), 1.0).unwrap().geometry else {
            panic!("not a capsule");
        };
        assert!((radius - 1.0).abs() < 0.02 && (half_height - 2.0).abs() < 0.05, "{radius} {half_height}");
    }

    #[test]
    fn a_tilted_coin_a_drum_and_a_rod_are_found_again() {
        // The drum has the same inertia about every axis.
        for expected in [0.01, 0.866, 20.0] {
            let rim = (0..48).map(|step| Quat::from_rotation_y(step as f32 * std::f32::consts::TAU / 48.0) * Vec3::X);
            let points = tilted(rim.flat_map(|point| [-expected, expected].map(|y| point.with_y(y))));
            let Geometry::Cylinder { radius, half_height } = cylinder(&points, 1.0).unwrap().geometry else {
                panic!("not a cylinder");
            };
            assert!(
                (radius - 1.0).abs() < 1e-3 && (half_height / expected - 1.0).abs() < 1e-3,
                "{radius} {half_height}"
            );
        }
    }

    #[test]
    fn every_primitive_encloses_and_touches_its_points() {
        for seed in 0..6 {
            let points = tilted(random_points(seed, 40).into_iter().map(|point| point * Vec3::new(3.0, 1.0, 0.5)));
            for fit in [oriented_box, sphere, capsule, cylinder] {
                let miss = worst_miss(&fit(&points, 1.0).unwrap(), &points);
                assert!((-1e-5..1e-9).contains(&miss), "{seed}: {miss}");
            }
        }
    }
}
