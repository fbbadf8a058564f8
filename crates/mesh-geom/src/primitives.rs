//! Boxes, spheres and capsules round points. The angle is searched for on a small hull, and the size then measured on
//! every point, so the fit always encloses.

use glam::{DMat3, DQuat, DVec3, Vec3};
use mesh_shapes::{Geometry, Hull};
use rayon::prelude::*;

use crate::hull::cloud::Cloud;
use crate::hull::quickhull::Polytope;
use crate::{Edges, PlacedGeometry, Sphere, hull, mass};

const SEARCH_VERTICES: usize = 128;

/// A new angle must gain this much, so that rounding does not tilt what is aligned.
const GAIN: f64 = 1.0 - 1e-6;

fn round_up(value: f64) -> f32 {
    if f64::from(value as f32) < value { (value as f32).next_up() } else { value as f32 }
}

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
    let (mut best, mut step) = (costs.into_iter().fold((f64::MAX, DMat3::IDENTITY), better), 0.1);
    for _ in 0..60 {
        let turns = DVec3::AXES
            .into_iter()
            .flat_map(|axis| [step, -step].map(|angle| best.1 * DMat3::from_axis_angle(axis, angle)));
        let next = turns.map(|axes| (cost(&axes), axes)).fold(best, better);
        step *= if next.0 < best.0 { 1.0 } else { 0.5 };
        best = next;
        if step < 1e-4 {
            break;
        }
    }
    best.1
}

fn frame(first: DVec3, toward: DVec3) -> Option<DMat3> {
    let first = first.try_normalize()?;
    let second =
        Some(toward.normalize_or_zero().reject_from_normalized(first)).filter(|it| it.length() > 1e-6)?.normalize();
    Some(DMat3::from_cols(first, second, first.cross(second)))
}

/// The smallest box nearly always lies flush with a face of the hull, and with an edge of the outline seen along it.
fn box_axes(hull: &Polytope) -> DMat3 {
    let (planes, edges) = (hull.planes(), Edges::new(&hull.triangles, hull.vertices.len()));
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
    for (a, b) in
        sides.clone().flat_map(|a| (0..a).map(move |b| (direction(a), direction(b)))).take_while(|_| planes.len() <= 16)
    {
        candidates.extend(frame(a.cross(b), a.normalize_or_zero() + b.normalize_or_zero()));
    }
    search(candidates, |axes| {
        let [low, high] = extents(&hull.vertices, axes);
        (high - low).element_product()
    })
}

/// The centre, rotation and half extents of a small box round `points`.
fn fit_box(cloud: &mut Cloud) -> Option<(DVec3, DQuat, Vec3)> {
    let rotation = DQuat::from_mat3(&box_axes(&cloud.inner_hull(SEARCH_VERTICES)?)).normalize();
    let [low, high] = extents(cloud.points, &DMat3::from_quat(rotation));
    Some((rotation * low.midpoint(high), rotation, ((high - low) / 2.0).to_array().map(round_up).into()))
}

pub(crate) fn box_corners(cloud: &mut Cloud) -> Option<Vec<Vec3>> {
    let (center, rotation, half_extents) = fit_box(cloud)?;
    let corners = Hull::of_box(half_extents.into()).vertices;
    Some(corners.iter().map(|&corner| (center + rotation * Vec3::from(corner).as_dvec3()).as_vec3()).collect())
}

pub fn oriented_box(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    let (center, rotation, half_extents) = fit_box(&mut Cloud::new(points))?;
    let geometry = Geometry::Box { half_extents: half_extents.into() };
    Some(PlacedGeometry { geometry, mass: Some(mass::of_box(half_extents, density)), center, rotation })
}

pub fn sphere(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    let Sphere { center, radius } = Sphere::smallest(&[points])?;
    let mass = Some(mass::of_capsule(radius, 0.0, density));
    Some(PlacedGeometry { center: center.as_dvec3(), ..PlacedGeometry::in_place(Geometry::Sphere { radius }, mass) })
}

/// A capsule along the second column of some axes.
struct Capsule {
    center: DVec3,
    radius: f64,
    half_height: f64,
}

impl Capsule {
    fn along(points: &[Vec3], axes: &DMat3) -> Self {
        let origin = points[0].as_dvec3();
        let local: Vec<DVec3> = points.iter().map(|point| axes.transpose() * (point.as_dvec3() - origin)).collect();
        let flattened: Vec<Vec3> = local.iter().map(|point| point.with_y(0.0).as_vec3()).collect();
        let middle = Sphere::smallest(&[&flattened]).map_or(DVec3::ZERO, |circle| circle.center.as_dvec3());
        let aside = |point: &DVec3| point.with_y(0.0).distance_squared(middle);
        let least = local.iter().map(aside).fold(0.0, f64::max).sqrt();
        // A wider capsule can be so much shorter that it is smaller.
        let of_radius = |radius: f64| {
            let slack = |point: &DVec3| (radius * radius - aside(point)).max(0.0).sqrt();
            let [bottom, top] = local.iter().fold([f64::MAX, f64::MIN], |[bottom, top], it| {
                [bottom.min(it.y + slack(it)), top.max(it.y - slack(it))]
            });
            Self {
                center: origin + axes * middle.with_y(bottom.midpoint(top)),
                radius,
                half_height: ((top - bottom) / 2.0).max(0.0),
            }
        };
        let sizes = [1.001, 1.01, 1.03, 1.06, 1.1, 1.15, 1.2, 1.3].map(|factor| of_radius(least * factor));
        sizes.into_iter().fold(of_radius(least), |best, it| if it.volume() < best.volume() { it } else { best })
    }

    fn volume(&self) -> f64 {
        std::f64::consts::PI * self.radius * self.radius * (2.0 * self.half_height + 4.0 / 3.0 * self.radius)
    }
}

pub fn capsule(points: &[Vec3], density: f64) -> Option<PlacedGeometry> {
    let thickened = hull::thicken(points, 3);
    let hull = Cloud::new(thickened.as_deref().unwrap_or(points)).inner_hull(2 * SEARCH_VERTICES)?;
    let inertia = mass::of_mesh(&hull.vertices, &hull.triangles, 1.0)
        .map_or(DMat3::IDENTITY, |it| DMat3::from_cols_array_2d(&it.principal_axes));
    let longest = hull::quickhull::simplex(&hull.vertices).axes[0].direction;
    let directions =
        [DMat3::IDENTITY, inertia].into_iter().flat_map(|axes| [1, 0, 2].map(|axis| axes.col(axis))).chain([longest]);
    let candidates = directions.map(|axis| DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Y, axis))).collect();
    // The small hull can mislead the search, so the plain candidates get a last chance on all the points.
    let found = search(Vec::clone(&candidates), |axes| Capsule::along(&hull.vertices, axes).volume());
    let fitted = candidates.into_iter().take(4).chain([found]).map(|axes| (Capsule::along(points, &axes), axes));
    let (capsule, axes) = fitted.reduce(|best, it| if it.0.volume() < best.0.volume() * GAIN { it } else { best })?;
    let (radius, half_height) = (round_up(capsule.radius), round_up(capsule.half_height));
    let mass = Some(mass::of_capsule(radius, half_height, density));
    Some(PlacedGeometry {
        geometry: Geometry::Capsule { radius, half_height },
        mass,
        center: capsule.center,
        rotation: DQuat::from_mat3(&axes).normalize(),
    })
}
