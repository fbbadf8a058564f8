//! Builds and measures the final shape of a part: its hull, or a primitive around that.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec2, Vec3};
use mesh_shapes::Geometry;

use super::Options;
use super::concavity::Effort;
use super::model::Model;
use super::solid::SIZE;
use crate::PlacedGeometry;
use crate::dedup::{Numbering, first_equal_positions, look_up};
use crate::hull::{Hull, HullOptions, HullReport, hull_of_valid_points};

/// The thickness that a flat part gets, unless the tolerance is less.
pub const THICKNESS: f32 = 2e-3 * SIZE;

/// A round shape is measured as a polyhedron around it, with this many sides, and so many rings in a cap.
const SLICES: usize = 48;
const RINGS: usize = 8;

/// A finished shape, in the coordinates of the mesh.
#[derive(Clone)]
pub struct FinalShape {
    pub hull: Hull<'static>,
    /// How well that fits the exact hull of its points.
    pub report: HullReport,
    /// What takes the place of the hull, with its mass at a density of 1. The fields below are then about this.
    pub primitive: Option<PlacedGeometry>,
    /// How far it reaches into empty space, in the coordinates of the search.
    pub error: f32,
    /// Whether it closes a passage that is to stay open.
    pub closes_passage: bool,
    /// Its triangles, in the coordinates of the search.
    pub faces: Vec<[Vec3; 3]>,
}

impl FinalShape {
    /// The hull of `points`, which are in the coordinates of the mesh; `None` if no valid one is within the limits.
    /// `allowed` is the tolerance, in the coordinates of the search.
    pub fn new(points: &[Vec3], allowed: f32, model: &Model, options: &Options) -> Option<Self> {
        let frame = model.solid.frame;
        let points = look_up(points, &Numbering::from_firsts(first_equal_positions(points)).kept);
        let limits = HullOptions {
            max_vertices: options.max_vertices,
            max_polygons: options.max_polygons,
            max_thickness: Some(f64::from(allowed.min(THICKNESS)) / frame.scale),
            for_gpu: options.for_gpu,
        };
        let (hull, report) = hull_of_valid_points(&points, &limits)?;
        let vertices: Vec<Vec3> =
            hull.vertices.iter().map(|&vertex| frame.to_search(vertex.into()).as_vec3()).collect();
        let faces: Vec<[Vec3; 3]> = hull.triangles().map(|corners| corners.map(|it| vertices[it as usize])).collect();
        let contains = |point: Vec3| {
            let point = frame.to_mesh(point.as_dvec3());
            hull.polygons.iter().all(|polygon| point.dot(polygon.normal.into()) + polygon.offset <= 0.0)
        };
        let peak = model.peak(&vertices, faces.iter().copied(), contains, f32::MAX, Effort::FINAL, f32::MAX);
        let error = vertices.iter().fold(peak.depth, |known, &vertex| model.exact_depth(vertex, known).max(known));
        let closes_passage = model.closes_passage(&vertices, &faces);
        Some(Self { hull, report, primitive: None, error, closes_passage, faces })
    }

    /// The vertices of the hull.
    pub fn points(&self) -> &[Vec3] {
        bytemuck::cast_slice(&self.hull.vertices)
    }

    /// The same with `placed` in place of the hull; `None` if that reaches further than `limit`.
    pub fn replaced_by(&self, placed: PlacedGeometry, limit: f32, model: &Model) -> Option<Self> {
        let to_search = |point: Vec3| {
            model.solid.frame.to_search((placed.center + placed.rotation * point.as_dvec3()).as_vec3()).as_vec3()
        };
        let faces = Vec::from_iter(faces_around(&placed.geometry).into_iter().map(|face| face.map(to_search)));
        let vertices = faces.as_flattened();
        let mut error = 0.0;
        for &vertex in vertices {
            error = model.exact_depth(vertex, error).max(error);
            if error > limit {
                return None;
            }
        }
        let center = to_search(Vec3::ZERO);
        let contains = |point: Vec3| {
            let side = |&[a, b, c]: &[Vec3; 3], point: Vec3| (b - a).cross(c - a).dot(point - a);
            faces.iter().all(|face| side(face, point) * side(face, center) >= 0.0)
        };
        error =
            error.max(model.peak(vertices, faces.iter().copied(), contains, f32::MAX, Effort::FINAL, f32::MAX).depth);
        let closes_passage = model.closes_passage(vertices, &faces);
        let (hull, report) = (self.hull.clone(), self.report);
        (error <= limit).then_some(Self { hull, report, primitive: Some(placed), error, closes_passage, faces })
    }

    /// Whether it reaches no further than `allowed`, and closes no passage.
    pub fn is_within(&self, allowed: f32) -> bool {
        self.error <= allowed && !self.closes_passage
    }
}

/// The triangles of a polyhedron that holds `geometry`, in the shape's own coordinates.
fn faces_around(geometry: &Geometry) -> Vec<[Vec3; 3]> {
    let cap = |radius: f32, half_height: f32| {
        let ring = |ring: usize| Vec2::from_angle(FRAC_PI_2 * ring as f32 / RINGS as f32);
        let radius = radius / Vec2::from_angle(FRAC_PI_2 / (2 * RINGS) as f32).x;
        Vec::from_iter((0..=RINGS).map(|it| ring(it) * radius + Vec2::Y * half_height))
    };
    // The radii and heights of the upper half.
    let upper = match *geometry {
        Geometry::Sphere { radius } => cap(radius, 0.0),
        Geometry::Capsule { radius, half_height } => cap(radius, half_height),
        Geometry::Cylinder { radius, half_height } => vec![Vec2::new(radius, half_height), Vec2::Y * half_height],
        Geometry::Box { half_extents } => {
            let hull = Hull::of_box(half_extents);
            return hull.triangles().map(|corners| corners.map(|it| hull.vertices[it as usize].into())).collect();
        }
        _ => return Vec::new(),
    };
    let profile = Vec::from_iter(upper.iter().rev().map(|it| Vec2::new(it.x, -it.y)).chain(upper.iter().copied()));
    let widening = Vec2::from_angle(PI / SLICES as f32).x.recip();
    let at = |point: Vec2, slice: usize| {
        let around = Vec2::from_angle(TAU * slice as f32 / SLICES as f32) * point.x * widening;
        Vec3::new(around.x, point.y, around.y)
    };
    let mut faces = Vec::new();
    for pair in profile.windows(2).filter(|pair| pair[0] != pair[1]) {
        for slice in 0..SLICES {
            let [a, b, c, d] = [at(pair[0], slice), at(pair[0], slice + 1), at(pair[1], slice + 1), at(pair[1], slice)];
            faces.extend([[a, b, c], [a, c, d]]);
        }
    }
    faces
}
