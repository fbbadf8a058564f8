//! The source as a solid: what is inside it, and how far the rest is from it.

use glam::{DVec3, Vec3};
use mesh_core::Aabb;
use mesh_geom::bvh::Bvh;
use mesh_geom::faults::{Mesh, Winding, orient};
use mesh_geom::{Edges, distance_squared_to_triangle};

use super::caps;
use super::plane::Plane;
use super::rough_hull::RoughHull;

/// The diagonal in the coordinates of the search. Whole numbers up to this have exact determinants in `f64`.
pub const SIZE: f32 = 32768.0;

/// Between the source's coordinates and those of the search.
#[derive(Clone, Copy)]
pub struct Frame {
    origin: DVec3,
    pub scale: f64,
}

impl Frame {
    pub fn enter(self, point: Vec3) -> DVec3 {
        (point.as_dvec3() - self.origin) * self.scale
    }

    /// A vertex of the source comes back as it was, zeros included.
    pub fn leave(self, point: DVec3) -> Vec3 {
        let point = point / self.scale + self.origin;
        DVec3::select(point.abs().cmplt(DVec3::splat(1e-9 / self.scale)), DVec3::ZERO, point).as_vec3()
    }
}

pub struct Solid {
    pub frame: Frame,
    /// Of a triangle and its reverse, only one; and those that cap its flat holes.
    pub triangles: Vec<[DVec3; 3]>,
    /// The high corner of its box, whose low one is the origin.
    pub extent: Vec3,
    rounded: Vec<[Vec3; 3]>,
    tree: Bvh,
    winding: Winding,
    /// Whether only its triangles part inside from outside.
    pub is_closed: bool,
    /// Open sheets in a stack wind round the space beyond them too, so the inside ends at these.
    outline: Vec<Plane>,
}

impl Solid {
    /// A `hollow` one has no inside.
    pub fn new(mesh: &Mesh, edges: &Edges, hollow: bool) -> Self {
        let bounds = Aabb::of(&mesh.vertices);
        let frame = Frame { origin: bounds.min.as_dvec3(), scale: f64::from(SIZE) / bounds.diagonal() };
        let (vertices, mut all) =
            (mesh.vertices.iter().map(|&it| frame.enter(it)).collect::<Vec<_>>(), mesh.triangles.clone());
        orient::inside_out(mesh, edges).into_iter().for_each(|triangle| all[triangle as usize].swap(1, 2));
        let reverse_of = |triangle: usize| {
            let side = 3 * triangle as u32;
            let ring = std::iter::successors(Some(edges.next(side)), |&it| Some(edges.next(it)));
            let mut others = ring.take_while(|&it| it != side).take(64);
            others.find(|&other| mesh.opposite(other) == mesh.opposite(side)).map(|other| other as usize / 3)
        };
        let (mut bounding, mut sheets) = (Vec::new(), Vec::new());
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
        let mut winding = Winding::new(&round(&bounding));
        if is_nearly_closed_and_inside_out(&round(&bounding), &winding) {
            bounding.iter_mut().for_each(|corners| corners.swap(1, 2));
            winding = Winding::new(&round(&bounding));
        }
        let (caps, is_closed) = caps::caps(&bounding, &vertices, &winding);
        if !caps.is_empty() {
            bounding.extend(caps);
            winding = Winding::new(&round(&bounding));
        }
        let mut outline = Vec::new();
        if !is_closed {
            let hull = RoughHull::new(&points.iter().map(|point| point.round()).collect::<Vec<_>>(), 64, 64);
            outline.extend(hull.faces.iter().map(|face| Plane::touching(face.plane.normal, &points)));
        }
        bounding.extend(sheets);
        let triangles = bounding.iter().map(|corners| corners.map(|index| vertices[index as usize])).collect();
        let rounded = round(&bounding);
        let tree = Bvh::build(rounded.len(), 2, |triangle| Aabb::around(rounded[triangle]));
        Self { frame, triangles, extent: frame.enter(bounds.max).as_vec3(), rounded, tree, winding, is_closed, outline }
    }

    /// The distance to the surface, or any distance up to `enough` if it is no more than that.
    pub fn distance(&self, point: Vec3, enough: f32) -> f32 {
        self.search(point, enough).1.sqrt() as f32
    }

    pub fn nearest(&self, point: Vec3) -> Vec3 {
        let corners = self.rounded[self.search(point, 0.0).0];
        point + mesh_shapes::triangle::offset_to(corners, point.as_dvec3()).as_vec3()
    }

    fn search(&self, point: Vec3, enough: f32) -> (usize, f64) {
        let to_triangle = |triangle: usize| distance_squared_to_triangle(point, self.rounded[triangle]);
        self.tree.nearest(point, f64::from(enough * enough), to_triangle)
    }

    /// An open surface that faces inward is a room, and holds nothing.
    pub fn holds(&self, point: DVec3) -> bool {
        self.winds(point, 0.5)
    }

    /// Whether a hull must cover `point`. Near a hole there is a margin between that and where a hull may be.
    pub fn surely_holds(&self, point: DVec3) -> bool {
        self.winds(point, 0.75)
    }

    fn winds(&self, point: DVec3, least: f64) -> bool {
        let turns = self.winding.at(point);
        (if self.is_closed { turns.abs() } else { turns }) >= least
            && self.outline.iter().all(|plane| plane.height(point) <= 0.0)
    }
}

/// The winding numbers on the two sides of a closed surface add up to 1, or to -1 if it is inside out.
fn is_nearly_closed_and_inside_out(triangles: &[[Vec3; 3]], winding: &Winding) -> bool {
    let (mut sum, mut area) = (0.0, 0.0);
    for corners in triangles.iter().step_by(1 + triangles.len() / 256) {
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let (center, cross) = ((a + b + c) / 3.0, (b - a).cross(c - a));
        let step = cross.normalize_or_zero() * 0.1;
        sum += (winding.at(center + step) + winding.at(center - step)) * cross.length();
        area += cross.length();
    }
    sum < -0.9 * area
}
