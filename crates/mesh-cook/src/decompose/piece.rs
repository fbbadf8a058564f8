//! A finished hull.

use glam::Vec3;
use mesh_geom::dedup::{Numbering, first_equal_positions, look_up};
use mesh_geom::hull::convex_hull;
use mesh_shapes::Hull;

use super::gauge::Care;
use super::model::Model;
use super::solid::SIZE;
use crate::Options;

/// What a flat piece gets, unless less is allowed.
const THICKNESS: f32 = 2e-3 * SIZE;

pub struct Piece {
    pub hull: Hull<'static>,
    /// How far it reaches into empty space, in the coordinates of the search.
    pub error: f32,
    /// How far it reaches beyond the true hull of its points, in scene units.
    pub hull_error: f64,
    pub is_thickened: bool,
}

impl Piece {
    /// The hull of `points`, which are the source's, as it is stored. `None` if no valid one is within the limits.
    pub fn new(points: &[Vec3], allowed: f32, model: &Model, options: &Options) -> Option<Self> {
        let frame = model.solid.frame;
        let points = look_up(points, &Numbering::from_firsts(first_equal_positions(points)).kept);
        let mut limits = options.hull_options();
        limits.max_thickness = Some(f64::from(allowed.min(THICKNESS)) / frame.scale);
        let (hull, fit) = convex_hull(&points, &limits).ok()?;
        let vertices: Vec<Vec3> = hull.vertices.iter().map(|&vertex| frame.enter(vertex.into()).as_vec3()).collect();
        let faces: Vec<[Vec3; 3]> = hull.triangles().map(|corners| corners.map(|it| vertices[it as usize])).collect();
        let holds = |point: Vec3| {
            let point = frame.leave(point.as_dvec3());
            hull.polygons.iter().all(|polygon| point.dot(polygon.normal.into()) + polygon.offset <= 0.0)
        };
        let care = Care { steps: 80.0, climbs: 12, is_exact: true };
        let peak = model.peak(&vertices, faces.iter().copied(), holds, f32::MAX, care, f32::MAX);
        let error = vertices.iter().fold(peak.depth, |known, &vertex| model.exact_depth(vertex, known).max(known));
        Some(Self { error, hull, hull_error: fit.error, is_thickened: fit.thickened })
    }
}
