//! The *envelope* of a hull is a box or a cylinder around it. A search for primitives measures that in place of the
//! hull, so it cuts the solid where primitives fit.

use std::f32::consts::TAU;

use glam::{Mat3, Vec2, Vec3};

use super::fragment::rounded;
use super::model::Model;
use super::rough_hull::RoughHull;
use crate::Aabb;

/// Boxes are tried flush with so many of the hull's largest faces.
const MAX_FACES: usize = 5;

/// The cosine above which two faces count as parallel.
const PARALLEL: f32 = 0.995;

/// A cylinder is tried where a box is at most this many times as wide one way as the other.
pub const MAX_OVALITY: f32 = 1.2;

/// A cylinder takes an engine longer than a box does, so it must be this many times less deep.
const CYLINDER_GAIN: f32 = 1.5;

/// The sides of the prism that stands for a cylinder: when it is compared with others, and when it is measured.
const COMPARED_SIDES: usize = 7;
const MEASURED_SIDES: usize = 32;

/// With this many times the radius, that prism holds the cylinder.
const WIDENING: f32 = 1.005;

/// How much the mean depth counts beside the greatest, and the size beside both, when envelopes are compared.
const MEAN_WEIGHT: f32 = 0.5;
const SIZE_WEIGHT: f32 = 0.01;

#[derive(Clone, Copy)]
pub struct Envelope {
    /// Its axes. That of a cylinder is the second.
    pub axes: Mat3,
    pub is_cylinder: bool,
    center: Vec3,
    half_extents: Vec3,
}

impl Envelope {
    fn box_along(axes: Mat3, vertices: &[Vec3]) -> Self {
        let into = axes.transpose();
        let Aabb { min, max } = Aabb::around(vertices.iter().map(|&vertex| into * vertex));
        Self { axes, is_cylinder: false, center: axes * min.midpoint(max), half_extents: (max - min) / 2.0 }
    }

    /// The cylinder around `vertices` along an axis of this box, if the box is about square across that.
    fn cylinder_along(&self, axis: usize, vertices: &[Vec3]) -> Option<Self> {
        let order = [(axis + 2) % 3, axis, (axis + 1) % 3];
        let [width, half_height, depth] = order.map(|axis| self.half_extents[axis]);
        if width.max(depth) > MAX_OVALITY * width.min(depth) {
            return None;
        }
        let [x, y, z] = order.map(|axis| self.axes.col(axis));
        let off_axis = vertices.iter().map(|&vertex| (vertex - self.center).reject_from_normalized(y).length_squared());
        let radius = WIDENING * off_axis.fold(0.0, f32::max).sqrt();
        let half_extents = Vec3::new(radius, half_height, radius);
        Some(Self { axes: Mat3::from_cols(x, y, z), is_cylinder: true, center: self.center, half_extents })
    }

    /// The corners of a box, or of a prism of so many `sides` in a cylinder. `heights` are from -1 to 1.
    fn points(&self, sides: usize, heights: &[f32]) -> Vec<Vec3> {
        let mut points = Vec::with_capacity(sides.max(4) * heights.len());
        let turn = if self.is_cylinder { Vec2::from_angle(TAU / sides as f32) } else { Vec2::Y };
        let mut around = if self.is_cylinder { Vec2::X } else { Vec2::ONE };
        for _ in 0..if self.is_cylinder { sides } else { 4 } {
            for &height in heights {
                points.push(self.center + self.axes * (self.half_extents * Vec3::new(around.x, height, around.y)));
            }
            around = turn.rotate(around);
        }
        points
    }

    pub fn polyhedron(&self) -> RoughHull {
        let corners = Vec::from_iter(self.points(MEASURED_SIDES, &[-1.0, 1.0]).into_iter().map(rounded));
        RoughHull::new(&corners, RoughHull::MAX_VERTICES, RoughHull::MAX_VERTICES)
    }
}

impl Model {
    /// The box or cylinder around `hull` whose corners reach least into empty space.
    pub fn envelope(&self, hull: &RoughHull) -> Envelope {
        let score = |envelope: &Envelope| {
            let points = envelope.points(COMPARED_SIDES, &[-1.0, 0.0, 1.0]);
            let depths = points.iter().map(|&point| self.rough_depth(point).max(0.0));
            let (deepest, sum) = depths.fold((0f32, 0.0), |(deepest, sum), depth| (deepest.max(depth), sum + depth));
            let depth = deepest + MEAN_WEIGHT * sum / points.len() as f32;
            depth * if envelope.is_cylinder { CYLINDER_GAIN } else { 1.0 }
                + SIZE_WEIGHT * envelope.half_extents.element_sum()
        };
        let mut boxes = vec![Envelope::box_along(self.guides.axes, &hull.vertices)];
        let normals = largest_faces(hull);
        for (index, &first) in normals.iter().enumerate() {
            for (other, &second) in normals.iter().enumerate() {
                // Faces at a right angle give the same box in either order.
                if other != index && (other > index || first.dot(second).abs() > 0.02) {
                    let third = first.cross(second).normalize();
                    boxes.push(Envelope::box_along(Mat3::from_cols(first, third.cross(first), third), &hull.vertices));
                }
            }
        }
        let mut best = (score(&boxes[0]), boxes[0]);
        let mut offer = |envelope: Envelope| {
            let score = score(&envelope);
            if score < best.0 {
                best = (score, envelope);
            }
        };
        let volume = |envelope: &&Envelope| envelope.half_extents.element_product();
        let smallest = *boxes.iter().min_by(|a, b| volume(a).total_cmp(&volume(b))).unwrap_or(&boxes[0]);
        let cylinders = [boxes[0], smallest].map(|it| [0, 1, 2].map(|axis| it.cylinder_along(axis, &hull.vertices)));
        for cylinder in cylinders.into_iter().flatten().flatten() {
            offer(cylinder);
        }
        for &envelope in &boxes[1..] {
            offer(envelope);
        }
        best.1
    }
}

/// The normals of the largest faces of `hull`, no two of them parallel.
fn largest_faces(hull: &RoughHull) -> Vec<Vec3> {
    let mut faces = Vec::from_iter(hull.faces.iter().map(|face| (face.area(), face.plane.normal.as_vec3())));
    faces.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut normals: Vec<Vec3> = Vec::with_capacity(MAX_FACES);
    for (_, normal) in faces {
        if normals.len() < MAX_FACES && normals.iter().all(|known| known.dot(normal).abs() < PARALLEL) {
            normals.push(normal);
        }
    }
    normals
}
