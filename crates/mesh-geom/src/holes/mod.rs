//! Closes the holes of a mesh with patches that follow the surface around them.
//!
//! Each rim is first spanned by triangles between its own points. That is all where the patch continues flat faces, or
//! meets them at a crease, as the missing lid of a can does. In a curved surface it is then refined and bent to carry
//! on the curve. The border of a sheet, such as a terrain, is no hole: a patch would only cover the sheet's back.

mod fair;
mod flat;
mod refine;
mod rims;
mod span;
#[cfg(test)]
mod tests;

use glam::{DVec3, Vec3};

use crate::faults::Mesh;
use crate::parallel::Jobs;
use crate::{Buckets, Edges, Sphere};
use refine::Refiner;

/// A rim is flat if it leaves its plane by no more than this fraction of its length, besides rounding.
const FLATNESS: f64 = 2e-5;

/// Folds between a patch and the mesh, in radians. Up to the first there is none, from the second it is a crease, and
/// from the third the patch lies back on the mesh.
const NO_FOLD: f64 = 0.02;
const CREASE: f64 = 1.05;
const FOLDED_BACK: f64 = 2.6;

/// The triangles that close one hole.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    /// For each point of the rim, the source of a triangle that borders the hole there; see [`Mesh::sources`].
    pub rim: Vec<u32>,
    /// The points of the rim, and then the new ones.
    pub points: Vec<DVec3>,
    /// For each point, the points of the rim that its attributes are a mean of, each with its share.
    pub shares: Vec<Vec<(u32, f32)>>,
    /// The triangles, as indices into `points`. They face the same way as the mesh.
    pub triangles: Vec<[u32; 3]>,
}

impl Patch {
    /// The corners of a triangle, rounded as the mesh's are.
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|point| self.points[point as usize].as_vec3())
    }

    /// The area of all its triangles.
    pub fn area(&self) -> f64 {
        (0..self.triangles.len()).map(|triangle| crate::area_normal(self.corners(triangle)).length() / 2.0).sum()
    }
}

/// What became of a mesh's openings.
#[derive(Clone, Debug, Default)]
pub struct Holes {
    /// A patch for each hole that is closed.
    pub patches: Vec<Patch>,
    /// A side on the rim of each hole that is left for being too wide.
    pub too_wide: Vec<u32>,
    /// A side on the border of each sheet.
    pub borders: Vec<u32>,
}

/// A loop of open edges, in the direction in which a patch runs along it.
struct Rim {
    sides: Vec<u32>,
    points: Vec<DVec3>,
    /// The unit normal and the area of its shadow in the direction where that is largest.
    normal: DVec3,
    area: f64,
    /// The distance from its plane that still counts as in it.
    flatness: f64,
    is_flat: bool,
}

impl Rim {
    fn new(mesh: &Mesh, mut sides: Vec<u32>) -> Self {
        sides.reverse();
        let points: Vec<DVec3> = sides.iter().map(|&side| mesh.ends(side)[0].as_dvec3()).collect();
        let cross: DVec3 = points.windows(2).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0])).sum();
        let normal = cross.normalize_or(DVec3::Z);
        let furthest = points.iter().map(|point| point.abs().max_element()).fold(0.0, f64::max);
        let length: f64 = sides.iter().map(|&side| side_length(mesh, side)).sum();
        let flatness = FLATNESS * length + 2.0 * furthest * f64::from(f32::EPSILON);
        let is_flat = cross != DVec3::ZERO && points.iter().all(|it| (it - points[0]).dot(normal).abs() <= flatness);
        Self { sides, points, normal, area: cross.length() / 2.0, flatness, is_flat }
    }

    /// The diameter of the smallest sphere around it.
    fn width(&self) -> f64 {
        let points: Vec<Vec3> = self.points.iter().map(|point| point.as_vec3()).collect();
        Sphere::smallest(&[&points]).map_or(0.0, |sphere| 2.0 * f64::from(sphere.radius))
    }
}

fn side_length(mesh: &Mesh, side: u32) -> f64 {
    let [from, to] = mesh.ends(side);
    from.as_dvec3().distance(to.as_dvec3())
}

/// Whether a triangle is so thin that rounding may take its area.
fn is_sliver([a, b, c]: [DVec3; 3]) -> bool {
    /// The least height, as a fraction of the longest side.
    const THINNEST: f64 = 1e-5;
    let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
    (b - a).cross(c - a).length() <= THINNEST * longest
}

/// Makes patches for the holes of `mesh` that are at most `max_width` across. The mesh must have its equal vertices
/// merged and its winding consistent, as [`faults::repair`](crate::faults::repair) leaves it.
pub fn fill(mesh: &Mesh, edges: &Edges, max_width: f64) -> Holes {
    let rims: Vec<Rim> = rims::trace(mesh, edges).into_iter().map(|sides| Rim::new(mesh, sides)).collect();
    let mut holes = Holes::default();
    if rims.is_empty() {
        return holes;
    }
    let filler = Filler { mesh, corners_at: Buckets::new(mesh.triangles.as_flattened(), mesh.vertices.len()) };
    let mut chosen: Vec<Vec<&Rim>> = Vec::new();
    for hole in flat::with_islands(&rims) {
        let (outer, islands) = (&rims[hole[0]], hole[1..].iter().map(|&island| &rims[island]));
        let is_border = outer.is_flat && filler.is_border(&outer.sides, &filler.folds(&outer.sides, |_| outer.normal));
        if is_border {
            // What seemed to be islands are holes in the sheet.
            holes.borders.push(outer.sides[0]);
            chosen.extend(islands.map(|island| vec![island]));
        } else {
            chosen.push([outer].into_iter().chain(islands).collect());
        }
    }
    let (narrow, wide): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|rims| rims[0].width() <= max_width);
    holes.too_wide = wide.iter().map(|rims| rims[0].sides[0]).collect();
    for (rims, patch) in narrow.iter().zip(narrow.iter().par_map(|rims| filler.patch(rims))) {
        match patch {
            Some(patch) => holes.patches.push(patch),
            None => holes.borders.push(rims[0].sides[0]),
        }
    }
    holes
}

struct Filler<'a> {
    mesh: &'a Mesh,
    /// The corners at each vertex.
    corners_at: Buckets,
}

impl Filler<'_> {
    fn start_of(&self, side: u32) -> u32 {
        self.mesh.triangles.as_flattened()[side as usize]
    }

    fn triangles_at(&self, vertex: u32) -> impl Iterator<Item = usize> {
        self.corners_at.get(vertex as usize).iter().map(|&corner| corner as usize / 3)
    }

    fn normal(&self, triangle: usize) -> DVec3 {
        self.mesh.cross(triangle).normalize_or_zero()
    }

    /// The patch for a rim and its islands; `None` if the rim is the border of a sheet.
    fn patch(&self, rims: &[&Rim]) -> Option<Patch> {
        let sides: Vec<u32> = rims.iter().flat_map(|rim| rim.sides.iter().copied()).collect();
        let is_taken = |a: u32, b: u32| {
            let [a, b] = [a, b].map(|point| self.start_of(sides[point as usize]));
            a == b || self.triangles_at(a).any(|triangle| self.mesh.triangles[triangle].contains(&b))
        };
        let mut patch = self.span(rims, &sides, &is_taken);
        Refiner::new(&mut patch, &is_taken).flip_edges(true);
        if rims.len() > 1 {
            return Some(patch);
        }

        // The patch runs along side `at` from the point before it.
        let count = sides.len();
        let mut normals = vec![rims[0].normal; count];
        for (triangle, &[a, b, c]) in patch.triangles.iter().enumerate() {
            for [_, to] in [[a, b], [b, c], [c, a]].into_iter().filter(|&[from, to]| (from + 1) % count as u32 == to) {
                normals[to as usize] = crate::area_normal(patch.corners(triangle)).normalize_or(rims[0].normal);
            }
        }
        let folds = self.folds(&sides, |at| normals[at]);
        if self.is_border(&sides, &folds) {
            return None;
        }
        let is_curved = if rims[0].is_flat {
            self.curves_towards(rims[0])
        } else {
            self.share(&sides, &folds, |fold| fold.abs() > NO_FOLD && fold.abs() < CREASE) > 0.5
        };
        Some(if is_curved { self.bent(&patch, rims[0], &folds, &is_taken).unwrap_or(patch) } else { patch })
    }

    /// A patch without new points.
    fn span(&self, rims: &[&Rim], sides: &[u32], is_taken: &dyn Fn(u32, u32) -> bool) -> Patch {
        let points: Vec<DVec3> = rims.iter().flat_map(|rim| rim.points.iter().copied()).collect();
        let count = points.len();
        let mut triangles = Vec::new();
        if rims[0].is_flat {
            let mut indices = 0..;
            let loops = rims.iter().map(|rim| indices.by_ref().take(rim.points.len()).collect()).collect();
            triangles = flat::triangulate(&points, loops, rims[0].normal);
        }
        let repeats_edge = |&[a, b, c]: &[u32; 3]| {
            [[a, b], [b, c], [c, a]].into_iter().any(|[from, to]| (from + 1) % count as u32 != to && is_taken(from, to))
        };
        if triangles.is_empty() || (rims.len() == 1 && triangles.iter().any(repeats_edge)) {
            let beyond = |at: usize| self.normal(sides[(at + 1) % count] as usize / 3);
            let corner = |at: usize| span::Corner { index: at as u32, point: points[at], beyond: beyond(at) };
            triangles = span::triangulate((0..count).map(corner).collect(), is_taken);
        }
        let shares = (0..count as u32).map(|point| vec![(point, 1.0)]).collect();
        let rim = sides.iter().map(|&side| self.mesh.sources[side as usize / 3]).collect();
        Patch { rim, points, shares, triangles }
    }

    /// The angle between the mesh and a patch at each of `sides`, positive where the fold is convex. `normal_at` gives
    /// the patch's normal there.
    fn folds(&self, sides: &[u32], normal_at: impl Fn(usize) -> DVec3) -> Vec<f64> {
        let fold = |(at, &side): (usize, &u32)| {
            let [from, to] = self.mesh.ends(side).map(Vec3::as_dvec3);
            let [own, patch] = [self.normal(side as usize / 3), normal_at(at)];
            libm::atan2(own.cross(patch).dot((to - from).normalize_or_zero()), own.dot(patch))
        };
        sides.iter().enumerate().map(fold).collect()
    }

    /// The fraction of the length of `sides` along which the fold passes `test`.
    fn share(&self, sides: &[u32], folds: &[f64], test: impl Fn(f64) -> bool) -> f64 {
        let mut passing = 0.0;
        let mut all = 0.0;
        for (&side, &fold) in sides.iter().zip(folds) {
            all += side_length(self.mesh, side);
            passing += if test(fold) { side_length(self.mesh, side) } else { 0.0 };
        }
        passing / all
    }

    /// Whether a patch would lie back on the mesh, without a wedge of room between them that is on one side all round,
    /// as under a shallow dome.
    fn is_border(&self, sides: &[u32], folds: &[f64]) -> bool {
        let has_room = |sign: f64| {
            self.share(sides, folds, |it| it * sign > 0.0 && it.abs() < std::f64::consts::PI - NO_FOLD) > 0.9
        };
        self.share(sides, folds, |fold| fold.abs() > FOLDED_BACK) > 0.75 && !has_room(1.0) && !has_room(-1.0)
    }

    /// Whether the mesh around a flat rim bends at the rate at which it would level out in the middle of the hole, as a
    /// ball does. A cone does not bend, and a rounded or chamfered edge bends faster, so these get flat patches.
    fn curves_towards(&self, rim: &Rim) -> bool {
        /// How many times faster or slower the mesh may bend.
        const LATITUDE: f64 = 2.5;
        /// A larger angle between two rings of triangles, in radians, is the edge of a chamfer.
        const MAX_BEND: f64 = 0.6;
        let around = |vertices: Vec<u32>| {
            let mut triangles: Vec<usize> = vertices.into_iter().flat_map(|it| self.triangles_at(it)).collect();
            triangles.sort_unstable();
            triangles.dedup();
            triangles
        };
        let near = around(rim.sides.iter().map(|&side| self.start_of(side)).collect());
        let mut far = around(near.iter().flat_map(|&triangle| self.mesh.triangles[triangle]).collect());
        far.retain(|triangle| near.binary_search(triangle).is_err());
        let area_and_slope = |triangles: &[usize]| {
            let area: f64 = triangles.iter().map(|&triangle| self.mesh.cross(triangle).length()).sum();
            let shadow: f64 = triangles.iter().map(|&triangle| self.mesh.cross(triangle).dot(rim.normal)).sum();
            (area / 2.0, libm::acos((shadow / area).clamp(-1.0, 1.0)))
        };
        let [(near_area, near_slope), (far_area, far_slope)] = [area_and_slope(&near), area_and_slope(&far)];
        let length: f64 = rim.sides.iter().map(|&side| side_length(self.mesh, side)).sum();
        let curvature = (far_slope - near_slope) / ((near_area + far_area) / 2.0 / length);
        let to_middle = (2.0 * rim.area + near_area / 2.0) / length;
        let ratio = curvature * to_middle / near_slope;
        let is_smooth = near_slope > NO_FOLD && near_slope < CREASE && far_slope - near_slope < MAX_BEND;
        is_smooth && ratio > 1.0 / LATITUDE && ratio < LATITUDE
    }

    /// The patch refined and bent; `None` if it is too small for that, or comes out crumpled.
    fn bent(&self, spanned: &Patch, rim: &Rim, folds: &[f64], is_taken: &dyn Fn(u32, u32) -> bool) -> Option<Patch> {
        let count = rim.sides.len();
        let mut patch = spanned.clone();
        let spacing = |at: usize| {
            (side_length(self.mesh, rim.sides[at]) + side_length(self.mesh, rim.sides[(at + 1) % count])) / 2.0
        };
        let mut refiner = Refiner::new(&mut patch, is_taken);
        refiner.flip_edges(false);
        refiner.split_edges((0..count).map(spacing).collect());
        if patch.points.len() == count {
            return None;
        }

        let fan = |at: usize| {
            let is_crease = folds[at].abs().min(folds[(at + 1) % count].abs()) > CREASE;
            let corners = if is_crease { &[] } else { self.corners_at.get(self.start_of(rim.sides[at]) as usize) };
            let far_side = |&corner: &u32| self.mesh.ends(crate::fans::next_corner(corner as usize) as u32);
            corners.iter().map(|corner| far_side(corner).map(Vec3::as_dvec3)).collect()
        };
        let before = patch.clone();
        fair::fair(&mut patch, &Vec::from_iter((0..count).map(fan)), rim.normal);
        let keeps_facing =
            |at: usize| crate::area_normal(patch.corners(at)).dot(crate::area_normal(before.corners(at))) > 0.0;
        ((0..patch.triangles.len()).all(keeps_facing) && patch.area() < 3.0 * before.area()).then_some(patch)
    }
}
