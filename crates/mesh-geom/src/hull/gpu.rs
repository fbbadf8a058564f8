//! Keeps a hull within the limits of PhysX's GPU code, which `PxConvexMesh::isGpuCompatible` tests.

use glam::{DVec3, Vec3};

use super::{Hull, HullOptions, HullReport, hull_of_valid_points};
use crate::mass;

/// The most vertices or polygons of a hull, and the most corners of one polygon.
const MAX_COUNT: usize = 64;
const MAX_CORNERS: usize = 32;

/// A hull must reach under 100 times as far from its centre as its nearest face is. One that is thickened aims lower.
const MAX_ASPECT: f64 = 98.0;
const AIMED_ASPECT: f64 = 92.0;

/// A needle is thickened twice, and a wedge, whose centre moves, a few times.
const MAX_ROUNDS: usize = 8;

/// The direction in which `hull` is too thin, if it is, and by how much each way.
fn lack_of_thickness(hull: &Hull) -> Option<DVec3> {
    let center = DVec3::from(mass::of_hull(hull, 1.0)?.center);
    let reaches = hull.vertices.iter().map(|&vertex| (Vec3::from(vertex).as_dvec3() - center).abs().max_element());
    let reach = reaches.fold(0.0, f64::max);
    let faces = hull.polygons.iter().map(|it| (Vec3::from(it.normal).as_dvec3(), f64::from(it.offset)));
    let depths = faces.map(|(normal, offset)| (normal, -normal.dot(center) - offset));
    let (normal, depth) = depths.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (reach >= MAX_ASPECT * depth).then(|| normal * (reach / AIMED_ASPECT - depth))
}

/// The hull of `points`, with fewer vertices or more thickness where the limits need that.
pub fn hull_for_gpu(points: &[Vec3], options: &HullOptions) -> Option<(Hull<'static>, HullReport)> {
    let mut options = HullOptions {
        max_vertices: options.max_vertices.min(MAX_COUNT),
        max_polygons: options.max_polygons.min(MAX_COUNT),
        for_gpu: false,
        ..*options
    };
    let mut points = points.to_vec();
    let mut added = HullReport { error: 0.0, thickened: false };
    for _ in 0..MAX_ROUNDS {
        let (hull, report) = hull_of_valid_points(&points, &options)?;
        let total = HullReport { error: report.error + added.error, thickened: report.thickened || added.thickened };
        if hull.polygons.iter().any(|polygon| hull.corners_of(polygon).len() > MAX_CORNERS) {
            options.max_vertices = MAX_CORNERS + 1;
        } else if let Some(lack) = lack_of_thickness(&hull) {
            let both_ways = |&vertex: &[f32; 3]| [lack, -lack].map(|it| (Vec3::from(vertex).as_dvec3() + it).as_vec3());
            points = hull.vertices.iter().flat_map(both_ways).collect();
            added = HullReport { error: total.error + lack.length(), ..total };
        } else {
            return Some((hull, total));
        }
    }
    None
}
