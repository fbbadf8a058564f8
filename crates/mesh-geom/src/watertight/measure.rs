//! Compares a solid with the mesh that it was made from.

use glam::{DVec3, Vec3};

use crate::faults::Mesh;
use crate::hausdorff::{Target, TreeSearch, tree_over};
use crate::parallel::{Jobs, ranges};
use crate::winding_number::WindingNumber;
use crate::{UnionFind, distance_squared_to_triangle};

const TRIANGLES_PER_JOB: usize = 1024;

/// The points of a triangle at which distances are measured: its centre, its corners and the middles of its sides.
pub fn samples([a, b, c]: [Vec3; 3]) -> [Vec3; 7] {
    [a + ((b - a) + (c - a)) / 3.0, a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)]
}

/// The greatest distance of a point of `solid` from the original of its triangle's source. The distance to a triangle is
/// convex, so this holds for every point and not just the corners.
pub fn distance_from_sources(solid: &Mesh, originals: &[[Vec3; 3]]) -> f64 {
    let mut furthest: f64 = 0.0;
    for (triangle, &source) in solid.sources.iter().enumerate() {
        let original = originals[source as usize];
        for corner in solid.corners(triangle).into_iter().filter(|corner| !original.contains(corner)) {
            furthest = furthest.max(distance_squared_to_triangle(corner, original));
        }
    }
    furthest.sqrt()
}

/// For each of `triangles`, how far it sticks out of the closed surface `solid`. Up to `noise` counts as 0.
pub fn protrusions(triangles: &[[Vec3; 3]], solid: &[[Vec3; 3]], noise: f64) -> Vec<f64> {
    if solid.is_empty() {
        return vec![f64::INFINITY; triangles.len()];
    }
    let tree = tree_over(solid.len(), |triangle| solid[triangle]);
    let winding = WindingNumber::new(solid);
    let kept: foldhash::HashSet<[[u32; 3]; 3]> = solid.iter().map(|&corners| key(corners)).collect();
    triangles.chunks(TRIANGLES_PER_JOB).par_concat(|triangles| {
        let protrusion = |point: Vec3| {
            let to = |triangle: usize| distance_squared_to_triangle(point, solid[triangle]);
            let distance = tree.nearest(point, noise * noise, to).1.sqrt();
            if distance > noise && winding.at(point.as_dvec3()) < 0.5 { distance } else { 0.0 }
        };
        let furthest = |&corners: &[Vec3; 3]| {
            if kept.contains(&key(corners)) {
                0.0
            } else {
                samples(corners).into_iter().map(protrusion).fold(0.0, f64::max)
            }
        };
        Vec::from_iter(triangles.iter().map(furthest))
    })
}

/// Equal for triangles with the same corners in any order.
fn key(corners: [Vec3; 3]) -> [[u32; 3]; 3] {
    let mut bits = corners.map(|corner| corner.to_array().map(f32::to_bits));
    bits.sort_unstable();
    bits
}

/// The triangles of the sheets of `mesh` that stick out of `solid` by more than `limit`, and the number of those sheets.
pub fn lost_sheets(mesh: &Mesh, solid: &Mesh, grain: f64, limit: f64) -> (Vec<u32>, usize) {
    // Parting a surface moves it by two grains.
    let protrusions = protrusions(&mesh.all_corners(), &solid.all_corners(), 3.0 * grain);
    let used: foldhash::HashSet<u32> = solid.sources.iter().copied().collect();
    let is_loose =
        |triangle: u32| protrusions[triangle as usize] > 0.0 || !used.contains(&mesh.sources[triangle as usize]);
    let count = mesh.triangles.len() as u32;
    let edges = mesh.edges();
    let mut sheets = UnionFind::new(count as usize);
    for side in 0..3 * count {
        if let Some(twin) = edges.twin(side).filter(|twin| is_loose(side / 3) && is_loose(twin / 3)) {
            sheets.join(side / 3, twin / 3);
        }
    }
    let mut sheets = sheets.members();
    sheets.retain(|sheet| sheet.iter().any(|&triangle| protrusions[triangle as usize] > limit));
    let mut triangles = sheets.concat();
    triangles.sort_unstable();
    (triangles, sheets.len())
}

/// Whether much of `solid` faces into space that `open_surface` all but encloses. That happens where a shell is in
/// pieces with gaps between them, and each piece was closed on its own.
pub fn is_hollowed(solid: &[[Vec3; 3]], open_surface: &WindingNumber, step: f64) -> bool {
    /// In the mouth of a hole the winding number is a half.
    const ENCLOSED: f64 = 0.8;
    /// The fraction of the area that may face such space.
    const MAX_SHARE: f64 = 0.3;
    let areas = |range: std::ops::Range<usize>| {
        let mut sums = [0.0; 2];
        for &corners in &solid[range] {
            let normal: DVec3 = crate::area_normal(corners);
            let before = samples(corners)[0].as_dvec3() + normal.normalize_or_zero() * step;
            sums[usize::from(open_surface.at(before).abs() > ENCLOSED)] += normal.length();
        }
        sums
    };
    let sums = ranges(solid.len(), TRIANGLES_PER_JOB).par_map(areas);
    let [free, enclosed] = sums.fold([0.0; 2], |all, part| [all[0] + part[0], all[1] + part[1]]);
    enclosed > MAX_SHARE * (free + enclosed)
}

/// Gives each triangle of a `wrap` the nearest of `originals` as its source, and returns the greatest distance of a
/// sample from those. Samples for which `is_bridge` holds span a gap, and do not count.
pub fn trace_wrap(wrap: &mut Mesh, originals: &[[Vec3; 3]], is_bridge: impl Fn(Vec3, f64) -> bool + Sync) -> f64 {
    let tree = tree_over(originals.len(), |triangle| originals[triangle]);
    let traced = ranges(wrap.triangles.len(), TRIANGLES_PER_JOB).par_concat(|range| {
        let mut search = TreeSearch::new(&tree, |triangle| Some(originals[triangle]));
        let mut furthest: f64 = 0.0;
        let trace = |triangle: usize| {
            let mut source = None;
            for point in samples(wrap.corners(triangle)) {
                let Some(found) = search.nearest(point, if source.is_some() { furthest } else { 0.0 }) else {
                    continue;
                };
                source.get_or_insert(found.triangle as u32);
                if found.distance > furthest && !is_bridge(point, found.distance) {
                    furthest = found.distance;
                }
            }
            (source.unwrap_or(0), furthest)
        };
        Vec::from_iter(range.map(trace))
    });
    wrap.sources = traced.iter().map(|&(source, _)| source).collect();
    traced.into_iter().map(|(_, distance)| distance).fold(0.0, f64::max)
}
