//! Merges coplanar triangles into polygons, and verifies the hull as it is stored, in `f32`.

use std::collections::BTreeMap;

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use mesh_shapes::{Hull, Polygon};

use super::quickhull::{Polytope, quickhull, side_of};
use crate::Edges;

/// The stored hull may miss a point, or a polygon its plane, by this many tolerances.
const VERIFY_TOLERANCES: f64 = 4.0;

/// `polytope` as a hull of polygons. Triangles that are coplanar within `tolerance` are merged; if that gives no valid
/// hull, only flatter ones are. Returns `None` if even merging exactly coplanar ones gives none.
pub fn to_hull(polytope: &Polytope, tolerance: f64) -> Option<Hull<'static>> {
    // A hull of few vertices can be much larger than its points, and is rounded more.
    let tolerance = tolerance.max(super::cloud::rounding_tolerance(&crate::Aabb::of(&polytope.vertices)));
    [tolerance, tolerance / 4.0, 0.0].into_iter().find_map(|merging| {
        let mut current = quickhull(&polytope.vertices, usize::MAX, 0.0)?;
        // A vertex inside a polygon or along an edge is no corner. Taking it out can make others so.
        loop {
            let loops = loops(&current, merging)?;
            let mut degrees = vec![0; current.vertices.len()];
            for &vertex in loops.iter().flatten() {
                degrees[vertex as usize] += 1;
            }
            let corners: Vec<Vec3> =
                current.vertices.iter().zip(degrees).filter(|&(_, degree)| degree >= 3).map(|(it, _)| *it).collect();
            if corners.len() == current.vertices.len() {
                let hull = assemble(&corners, loops);
                let is_valid = is_closed(&hull) && is_convex(&hull, &polytope.vertices, VERIFY_TOLERANCES * tolerance);
                return is_valid.then_some(hull);
            }
            if corners.len() < 4 {
                return None;
            }
            current = quickhull(&corners, usize::MAX, 0.0)?;
        }
    })
}

/// The outline of each flat region, grown from its largest triangle; `None` if one is not a simple loop.
fn loops(polytope: &Polytope, tolerance: f64) -> Option<Vec<Vec<u32>>> {
    let triangles = &polytope.triangles;
    let planes = polytope.planes();
    let edges = Edges::new(triangles, polytope.vertices.len());
    let mut seeds: Vec<usize> = (0..triangles.len()).collect();
    seeds.sort_by_cached_key(|&triangle| std::cmp::Reverse(polytope.cross(triangle).length_squared().to_bits()));
    let mut regions = vec![None; triangles.len()];
    let mut loops = Vec::new();
    for seed in seeds {
        if regions[seed].is_some() {
            continue;
        }
        let (normal, distance) = planes[seed];
        let is_on = |point: Vec3| {
            (normal.dot(point.as_dvec3()) - distance).abs() < tolerance || side_of(polytope.corners(seed), point) == 0.0
        };
        let mut pending = vec![seed];
        let mut outline = HashMap::default();
        regions[seed] = Some(seed);
        while let Some(triangle) = pending.pop() {
            for side in 3 * triangle as u32..3 * triangle as u32 + 3 {
                let beyond = edges.next(side) as usize / 3;
                if regions[beyond].is_none()
                    && planes[beyond].0.dot(normal) > 0.0
                    && polytope.corners(beyond).into_iter().all(is_on)
                {
                    regions[beyond] = Some(seed);
                    pending.push(beyond);
                } else if regions[beyond] != Some(seed) {
                    let [from, to] = Edges::ends(triangles, side);
                    if outline.insert(from, to).is_some() {
                        return None;
                    }
                }
            }
        }
        let start = *outline.keys().min()?;
        let corners: Vec<u32> =
            std::iter::successors(Some(start), |at| outline.remove(at).filter(|&next| next != start)).collect();
        if !outline.is_empty() {
            return None;
        }
        loops.push(corners);
    }
    Some(loops)
}

/// The hull whose polygons have the vertex indices in `loops`.
fn assemble(vertices: &[Vec3], mut loops: Vec<Vec<u32>>) -> Hull<'static> {
    loops.sort_by_key(|corners| (std::cmp::Reverse(corners.len()), corners.clone()));
    let mut first_corner = 0;
    let polygon = |corners: &Vec<u32>| {
        let at = |corner: usize| vertices[corners[corner] as usize].as_dvec3();
        let sum: DVec3 = (2..corners.len()).map(|corner| (at(corner - 1) - at(0)).cross(at(corner) - at(0))).sum();
        // Adding zero here, and subtracting from it below, keeps -0 out of the file.
        let normal = sum.normalize_or_zero().as_vec3() + 0.0;
        // The plane goes through the farthest vertex, so that none is outside.
        let reach = vertices.iter().map(|vertex| vertex.as_dvec3().dot(normal.as_dvec3())).fold(f64::MIN, f64::max);
        let corner_count = corners.len() as u32;
        first_corner += corner_count;
        Polygon {
            normal: normal.into(),
            offset: 0.0 - reach as f32,
            first_corner: first_corner - corner_count,
            corner_count,
        }
    };
    Hull {
        polygons: loops.iter().map(polygon).collect(),
        vertices: bytemuck::cast_slice(vertices).to_vec().into(),
        corners: loops.concat().into(),
    }
}

/// Maps each directed edge of a hull, as its start and end vertex, to the polygon that has it. Returns `None` if two
/// polygons have the same one.
pub fn directed_edges(hull: &Hull) -> Option<BTreeMap<[u32; 2], usize>> {
    let mut edges = BTreeMap::new();
    for (index, corners) in hull.polygons.iter().map(|polygon| hull.corners_of(polygon)).enumerate() {
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if edges.insert([from, to], index).is_some() {
                return None;
            }
        }
    }
    Some(edges)
}

/// Whether each edge of a hull has two polygons, each vertex at least three, and Euler's formula for a sphere holds.
pub fn is_closed(hull: &Hull) -> bool {
    let Some(edges) = directed_edges(hull) else { return false };
    let degree = |vertex: u32| edges.range([vertex, 0]..=[vertex, u32::MAX]).count();
    edges.iter().all(|(&[from, to], polygon)| edges.get(&[to, from]).is_some_and(|other| other != polygon))
        && (0..hull.vertices.len() as u32).all(|vertex| degree(vertex) >= 3)
        && hull.vertices.len() + hull.polygons.len() == edges.len() / 2 + 2
}

/// Whether each polygon lies in its plane, with all of `points` behind it.
fn is_convex(hull: &Hull, points: &[Vec3], tolerance: f64) -> bool {
    hull.polygons.iter().all(|polygon| {
        let height =
            |point: Vec3| Vec3::from(polygon.normal).as_dvec3().dot(point.as_dvec3()) + f64::from(polygon.offset);
        Vec3::from(polygon.normal).is_normalized()
            && hull
                .corners_of(polygon)
                .iter()
                .all(|&corner| height(hull.vertices[corner as usize].into()) >= -tolerance)
            && points.iter().all(|&point| height(point) <= tolerance)
    })
}
