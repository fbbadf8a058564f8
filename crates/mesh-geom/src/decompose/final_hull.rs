//! Builds and measures the final hull of a part.

use glam::Vec3;

use super::Options;
use super::concavity::Effort;
use super::model::Model;
use super::solid::SIZE;
use crate::dedup::{Numbering, first_equal_positions, look_up};
use crate::hull::{Hull, HullOptions, HullReport, hull_of_valid_points};

/// The thickness that a flat part gets, unless the tolerance is less.
const THICKNESS: f32 = 2e-3 * SIZE;

/// A finished hull, in the coordinates of the mesh.
pub struct FinalHull {
    pub hull: Hull<'static>,
    /// How far it reaches into empty space, in the coordinates of the search.
    pub error: f32,
    /// The same, or more if it closes a passage.
    pub cost: f32,
    /// Its triangles, in the coordinates of the search.
    pub faces: Vec<[Vec3; 3]>,
    /// How well it fits the exact hull of its points.
    pub report: HullReport,
}

impl FinalHull {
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
        let cost = error.max(model.passage_error(&vertices, faces.iter().copied()));
        Some(Self { hull, error, cost, faces, report })
    }
}
