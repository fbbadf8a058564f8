//! Convex hulls within limits on vertices and polygons, which always enclose their points.

pub mod cloud;
mod enclose;
mod group;
pub mod polygons;
pub mod quickhull;

use glam::{DVec3, Vec3};
use mesh_shapes::Hull;

use crate::{Aabb, distance_squared_to_triangle};
use cloud::Cloud;
use quickhull::{Polytope, quickhull, simplex};

/// What a flat shape gets, both as a share of its diagonal and at most in scene units; and a point, in scene units.
const THICKNESS: f64 = 0.01;
const SIZE_OF_POINT: f64 = 0.001;

/// `points` spread a little along each direction that they lack; `None` if they span `dimensions` already.
pub fn thicken(points: &[Vec3], dimensions: usize) -> Option<Vec<Vec3>> {
    thicken_within(points, dimensions, THICKNESS)
}

/// As [`thicken`], by no more than `most` where `f32` can tell that from nothing.
pub fn thicken_within(points: &[Vec3], dimensions: usize, most: f64) -> Option<Vec<Vec3>> {
    let bounds = Aabb::of(points);
    let tolerance = cloud::tolerance(&bounds);
    // A few points show that nearly any input is solid.
    let few: Vec<Vec3> = points.iter().step_by(1 + points.len() / 256).copied().collect();
    if simplex(&few).1[dimensions - 1].2 > (100.0 * tolerance).max(1e-9) {
        return None;
    }
    let (_, axes) = simplex(points);
    // Anything smaller is beyond what an engine can square and divide by.
    let spanned = axes.iter().take_while(|&&(_, _, extent)| extent > (4.0 * tolerance).max(1e-10)).count();
    if spanned >= dimensions {
        return None;
    }
    let missing: Vec<DVec3> = match spanned {
        0 => DVec3::AXES.into(),
        1 => <[DVec3; 2]>::from(axes[0].1.any_orthonormal_pair()).into(),
        _ => vec![axes[0].1.cross(axes[1].1)],
    };
    let thickness = if spanned == 0 { SIZE_OF_POINT } else { THICKNESS * bounds.diagonal() };
    let half = thickness.min(most).max(16.0 * tolerance) / 2.0;
    let spread = |points: Vec<DVec3>, axis: DVec3| {
        points.iter().flat_map(|point| [point - axis * half, point + axis * half]).collect()
    };
    Some(
        missing
            .into_iter()
            .fold(points.iter().map(|point| point.as_dvec3()).collect(), spread)
            .into_iter()
            .map(DVec3::as_vec3)
            .collect(),
    )
}

/// The hull of `points`, which must span a volume, and a bound on how far it reaches beyond their true hull.
pub fn hull(points: &[Vec3], most_vertices: usize, most_polygons: usize) -> Option<(Hull<'static>, f64)> {
    let (mut cloud, most_vertices, most_polygons) = (Cloud::new(points), most_vertices.max(4), most_polygons.max(4));
    let fits = |hull: &Hull| hull.vertices.len() <= most_vertices && hull.polygons.len() <= most_polygons;
    // Points along edges and in faces count as vertices until polygons are made, so there must be room for some.
    let whole = cloud.inner_hull(most_vertices.saturating_add(most_vertices / 2 + 8))?;
    if let Some(hull) =
        Some(&whole).filter(|it| it.is_complete).and_then(|it| polygons::to_hull(it, cloud.tolerance)).filter(fits)
    {
        return Some((hull, 0.0));
    }

    let sampled = quickhull(&cloud.sample, usize::MAX, cloud.tolerance)?;
    let most = most_vertices.min(sampled.vertices.len());
    // With this many, even a hull of triangles has few enough polygons.
    let safe = most.min(most_polygons / 2 + 2);
    let mut budgets = vec![most, (most + safe) / 2, safe, (safe * 3 / 4).max(4), 4];
    budgets.dedup();
    let reduce = |budget: usize| {
        let inner = quickhull(&sampled.vertices, budget, cloud.tolerance)?;
        polygons::to_hull(&enclose::enclose(inner, &cloud, &sampled.vertices)?, cloud.tolerance).filter(fits)
    };
    // Among so few, one more vertex can fit worse.
    let reduced: Vec<Hull> = if most <= 8 {
        (4..=most).filter_map(reduce).collect()
    } else {
        budgets.into_iter().find_map(reduce).into_iter().collect()
    };
    // So few vertices may do better as a box.
    let boxed = (most_vertices.min(most_polygons) < 24 || reduced.is_empty()).then(|| {
        let corners = crate::fit::box_corners(&mut cloud)?;
        // Three edges from one corner, drawn out threefold, span a tetrahedron that holds the box. Two of them,
        // drawn out twofold, span a wedge.
        let tetrahedron = [0, 1, 2, 4].map(|corner| corners[0].lerp(corners[corner], 3.001));
        let wedge = |[a, b, along]: [usize; 3]| {
            [0, along].map(|base| [0, a, b].map(|step| corners[base].lerp(corners[base + step], 2.001))).concat()
        };
        let stand_ins = [[1, 2, 4], [2, 4, 1], [4, 1, 2]].map(wedge).into_iter().chain([tetrahedron.to_vec()]);
        let hull_of =
            |it: Vec<Vec3>| polygons::to_hull(&quickhull(&it, usize::MAX, 0.0)?, cloud.tolerance).filter(fits);
        Some(hull_of(corners.clone()).map_or_else(|| stand_ins.filter_map(hull_of).collect(), |it| vec![it]))
    });
    let measured = reduced
        .into_iter()
        .chain(boxed.flatten().unwrap_or_default())
        .map(|hull| (reach_beyond(&hull, &sampled), hull));
    measured.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(error, hull)| (hull, error))
}

/// The distance from `inner` to the farthest vertex of `hull`.
fn reach_beyond(hull: &Hull, inner: &Polytope) -> f64 {
    let planes = inner.planes();
    let farther = |known: f64, vertex: Vec3| {
        let facing =
            planes.iter().enumerate().filter(|(_, (normal, distance))| normal.dot(vertex.as_dvec3()) > *distance);
        // One face within the known distance shows that this vertex is not the farthest.
        let distances = facing.map(|(face, _)| distance_squared_to_triangle(vertex, inner.corners(face)));
        let distances: Option<Vec<f64>> = distances.map(|distance| (distance > known).then_some(distance)).collect();
        distances.and_then(|all| all.into_iter().reduce(f64::min)).unwrap_or(known)
    };
    hull.vertices.iter().map(|&vertex| vertex.into()).fold(0.0, farther).sqrt()
}
