//! The mesh as a solid: what is inside it, and how far the rest is from it.

use glam::{DVec3, Vec3};

use super::caps;
use super::plane::Plane;
use super::rough_hull::RoughHull;
use super::winding::Winding;
use crate::bvh::Bvh;
use crate::distance_field::SolidQueries;
use crate::faults::{Mesh, orient};
use crate::{Aabb, Edges, area_normal, cross_triangle, distance_squared_to_triangle};

/// The search scales the mesh so that its bounding-box diagonal has this length, and all its lengths are in those
/// units. Integers up to this have exact determinants in `f64`.
pub const SIZE: f32 = 32768.0;

/// The winding numbers from which a point is inside, and from which it surely is.
const INSIDE: f64 = 0.5;
const SURELY_INSIDE: f64 = 0.75;

/// The most triangles on one edge that are searched for the reverse of another.
const MAX_RING: usize = 64;

/// Converts between the coordinates of the mesh and those of the search.
#[derive(Clone, Copy)]
pub struct Frame {
    origin: DVec3,
    pub scale: f64,
}

impl Frame {
    pub fn to_search(self, point: Vec3) -> DVec3 {
        (point.as_dvec3() - self.origin) * self.scale
    }

    /// A vertex of the mesh comes back as it was: what rounding left of a zero is made zero again.
    pub fn to_mesh(self, point: DVec3) -> Vec3 {
        let point = point / self.scale + self.origin;
        DVec3::select(point.abs().cmplt(DVec3::splat(1e-9 / self.scale)), DVec3::ZERO, point).as_vec3()
    }
}

/// The mesh in the coordinates of the search.
pub struct Solid {
    pub frame: Frame,
    /// The triangles of the mesh, and those that cap its flat holes. Of a triangle and its reverse, only one is kept.
    pub triangles: Vec<[DVec3; 3]>,
    /// The high corner of the bounding box, whose low one is the origin.
    pub extent: Vec3,
    /// The same triangles in `f32`, for distance queries.
    pub rounded: Vec<[Vec3; 3]>,
    tree: Bvh,
    winding: Winding,
    /// Whether the triangles alone separate inside from outside.
    pub is_closed: bool,
    /// The largest flat hole that was capped, and the share of the whole surface that it is.
    pub largest_cap: Option<(Plane, f64)>,
    /// For an open mesh, planes around its hull. A stack of open sheets winds around the space beyond them too, so
    /// the inside ends at these.
    outline: Vec<Plane>,
}

impl Solid {
    /// A `hollow` solid has no inside: all its triangles are thin walls.
    pub fn new(mesh: &Mesh, edges: &Edges, hollow: bool) -> Self {
        let bounds = Aabb::of(&mesh.vertices);
        let frame = Frame { origin: bounds.min.as_dvec3(), scale: f64::from(SIZE) / bounds.diagonal() };
        let vertices = mesh.vertices.iter().map(|&it| frame.to_search(it)).collect::<Vec<_>>();
        let mut all = mesh.triangles.clone();
        for triangle in orient::inside_out(mesh, edges) {
            all[triangle as usize].swap(1, 2);
        }
        let reverse_of = |triangle: usize| {
            let side = 3 * triangle as u32;
            let ring = std::iter::successors(Some(edges.next(side)), |&it| Some(edges.next(it)));
            let mut others = ring.take_while(|&it| it != side).take(MAX_RING);
            others.find(|&other| mesh.opposite(other) == mesh.opposite(side)).map(|other| other as usize / 3)
        };
        let mut bounding = Vec::new();
        let mut sheets = Vec::new();
        for (triangle, corners) in all.into_iter().enumerate() {
            match reverse_of(triangle) {
                None if !hollow => bounding.push(corners),
                Some(reverse) if reverse < triangle => {}
                _ => sheets.push(corners),
            }
        }

        let points: Vec<Vec3> = vertices.iter().map(|vertex| vertex.as_vec3()).collect();
        let round = |triangles: &[[u32; 3]]| -> Vec<[Vec3; 3]> {
            triangles.iter().map(|corners| corners.map(|index| points[index as usize])).collect()
        };
        let mut winding = Winding::new(&bounding, &points);
        if is_nearly_closed_and_inside_out(&round(&bounding), &winding) {
            for corners in bounding.iter_mut() {
                corners.swap(1, 2);
            }
            winding = Winding::new(&bounding, &points);
        }
        let (caps, is_closed) = caps::caps(&bounding, &vertices, &winding);
        let area_normal_of = |triangles: &[[u32; 3]]| round(triangles).into_iter().map(area_normal).sum::<DVec3>();
        let mut largest_cap = None;
        if let Some(cap) = caps.iter().max_by(|a, b| area_normal_of(a).length().total_cmp(&area_normal_of(b).length()))
            && let Some(&[corner, ..]) = cap.first()
        {
            let whole: f64 = round(&bounding).into_iter().map(|corners| area_normal(corners).length()).sum();
            let normal = area_normal_of(cap);
            largest_cap = Some((Plane::through(vertices[corner as usize], normal), normal.length() / whole));
            bounding.extend(caps.concat());
            winding = Winding::new(&bounding, &points);
        }
        let mut outline = Vec::new();
        if !is_closed {
            let integers: Vec<Vec3> = points.iter().map(|point| point.round()).collect();
            let hull = RoughHull::new(&integers, RoughHull::MAX_VERTICES, RoughHull::MAX_VERTICES);
            outline.extend(hull.faces.iter().map(|face| Plane::touching(face.plane.normal, &points)));
        }
        bounding.extend(sheets);
        let triangles = bounding.iter().map(|corners| corners.map(|index| vertices[index as usize])).collect();
        let rounded = round(&bounding);
        let tree = Bvh::build(rounded.len(), 2, |triangle| Aabb::around(rounded[triangle]));
        Self {
            frame,
            triangles,
            extent: frame.to_search(bounds.max).as_vec3(),
            rounded,
            tree,
            winding,
            is_closed,
            largest_cap,
            outline,
        }
    }

    /// The nearest triangle and its squared distance, or any triangle within `enough`.
    fn search(&self, point: Vec3, enough: f32) -> (usize, f64) {
        let to_triangle = |triangle: usize| distance_squared_to_triangle(point, self.rounded[triangle]);
        self.tree.nearest(point, f64::from(enough * enough), to_triangle)
    }

    /// How far a ray of unit `direction` goes before it meets a triangle, if that is within `limit`.
    pub fn cast(&self, origin: DVec3, direction: DVec3, limit: f64) -> Option<f64> {
        let inverse = direction.recip().clamp(DVec3::splat(-1e20), DVec3::splat(1e20));
        let nearest = std::cell::Cell::new(limit);
        let meets = |bounds: &Aabb| {
            let [a, b] = [bounds.min - 0.5, bounds.max + 0.5].map(|corner| (corner.as_dvec3() - origin) * inverse);
            a.min(b).max_element().max(0.0) <= a.max(b).min_element().min(nearest.get())
        };
        self.tree.visit(meets, |triangle| {
            if let Some(hit) = cross_triangle(origin, direction, self.triangles[triangle]).filter(|hit| hit.along > 0.0)
            {
                nearest.set(nearest.get().min(hit.along));
            }
        });
        Some(nearest.get()).filter(|&distance| distance < limit)
    }

    /// Whether a hull must cover `point`. Near a hole there is a margin between that and where a hull may be.
    pub fn surely_contains(&self, point: DVec3) -> bool {
        self.winds(point, SURELY_INSIDE)
    }

    fn winds(&self, point: DVec3, least: f64) -> bool {
        let turns = self.winding.at(point);
        (if self.is_closed { turns.abs() } else { turns }) >= least
            && self.outline.iter().all(|plane| plane.height(point) <= 0.0)
    }
}

impl SolidQueries for Solid {
    fn distance(&self, point: Vec3, enough: f32) -> f32 {
        self.search(point, enough).1.sqrt() as f32
    }

    fn nearest(&self, point: Vec3) -> Vec3 {
        let corners = self.rounded[self.search(point, 0.0).0];
        point + mesh_shapes::triangle::offset_to(corners, point.as_dvec3()).as_vec3()
    }

    /// An open surface that faces inward is a room, and contains nothing.
    fn contains(&self, point: DVec3) -> bool {
        self.winds(point, INSIDE)
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }
}

/// The winding numbers on the two sides of a closed surface add up to 1, or to -1 if it is inside out.
fn is_nearly_closed_and_inside_out(triangles: &[[Vec3; 3]], winding: &Winding) -> bool {
    /// About this many triangles are probed, at this distance to each side.
    const PROBES: usize = 256;
    const PROBE_DISTANCE: f64 = 0.1;
    /// The mean sum below which the surface is closed enough.
    const NEARLY_MINUS_ONE: f64 = -0.9;
    let mut sum = 0.0;
    let mut area = 0.0;
    for corners in triangles.iter().step_by(1 + triangles.len() / PROBES) {
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let center = (a + b + c) / 3.0;
        let cross = (b - a).cross(c - a);
        let step = cross.normalize_or_zero() * PROBE_DISTANCE;
        sum += (winding.at(center + step) + winding.at(center - step)) * cross.length();
        area += cross.length();
    }
    sum < NEARLY_MINUS_ONE * area
}
