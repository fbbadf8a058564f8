//! Bounds the time and memory for a dense mesh: a coarse copy is decomposed, and its shapes are then grown until they
//! hold every triangle of the mesh itself.

use foldhash::HashMap;
use glam::{Vec3, Vec4};
use mesh_shapes::Geometry;

use super::Options;
use super::concavity::longest_first;
use super::final_shape::FinalShape;
use super::model::Model;
use super::solid::SIZE;
use crate::faults::Mesh;
use crate::parallel::Jobs;
use crate::{Aabb, GRAIN, primitives};

/// A mesh with more triangles than this is dense.
pub const MAX_TRIANGLES: usize = 400_000;

/// The cells along the bounding-box diagonal, in each of which the vertices that face one way become one.
const CELLS: f32 = 256.0;

/// About what growing adds to an error.
pub const GROWTH: f32 = 0.25 * SIZE / CELLS;

/// `mesh` with its vertices clustered, after Rossignac and Borrel (1993). What was closed stays closed.
pub fn coarsened(mesh: &Mesh) -> Mesh {
    let bounds = Aabb::of(&mesh.vertices);
    let cells_per_unit = CELLS / bounds.diagonal() as f32;
    let mut normals = vec![Vec3::ZERO; mesh.vertices.len()];
    for (triangle, corners) in mesh.triangles.iter().enumerate() {
        let normal = mesh.cross(triangle).normalize_or_zero().as_vec3();
        for &vertex in corners {
            normals[vertex as usize] += normal;
        }
    }
    let mut vertices = Vec::new();
    let mut clusters = HashMap::default();
    let mut cluster_of = Vec::with_capacity(normals.len());
    for (&vertex, normal) in mesh.vertices.iter().zip(normals) {
        // The two sides of a thin wall stay apart.
        let axis = normal.abs().max_position();
        let cell = ((vertex - bounds.min) * cells_per_unit).to_array().map(|index| index as u16);
        cluster_of.push(*clusters.entry((cell, axis as u8, normal[axis] < 0.0)).or_insert_with(|| {
            vertices.push(vertex);
            vertices.len() as u32 - 1
        }));
    }
    let triangles = mesh.triangles.iter().map(|corners| corners.map(|vertex| cluster_of[vertex as usize]));
    let indices = Vec::from_iter(triangles.filter(|[a, b, c]| a != b && b != c && c != a).flatten());
    Mesh::new(vertices, &indices)
}

/// The hulls of some shapes, for finding the one that a point is to belong to.
struct Owners(Vec<(Aabb, Vec<Vec4>)>);

impl Owners {
    /// A hull that holds `point`, or else about the nearest; and whether it holds it.
    fn of(&self, point: Vec3) -> (u16, bool) {
        let mut best = (f32::MAX, 0);
        // Those whose boxes hold the point come first, and nearly always rule out the rest.
        for is_in_box in [true, false] {
            for (index, (bounds, planes)) in self.0.iter().enumerate() {
                let gap = (bounds.min - point).max(point - bounds.max).max_element();
                if (gap <= 0.0) == is_in_box && gap < best.0 {
                    let height = planes.iter().map(|plane| plane.dot(point.extend(1.0))).fold(gap, f32::max);
                    if height <= 0.0 {
                        return (index as u16, true);
                    } else if height < best.0 {
                        best = (height, index as u16);
                    }
                }
            }
        }
        (best.1, false)
    }

    /// Adds to `added` the points that hulls need for holding a triangle, halving it down to the size `smallest`.
    fn cover(&self, corners: [Vec3; 3], owners: [u16; 3], smallest: f32, added: &mut Vec<(u16, Vec3)>) {
        if owners == [owners[0]; 3] {
            return;
        }
        let ([a, b, c], length) = longest_first(corners);
        let middle = a.midpoint(b);
        if length <= smallest || middle == a || middle == b {
            return added.extend(corners.map(|corner| (owners[0], corner)));
        }
        let (owner, is_held) = self.of(middle);
        added.extend((!is_held).then_some((owner, middle)));
        let owner_of = |corner: Vec3| owners[corners.iter().position(|&it| it == corner).unwrap_or(0)];
        for end in [a, b] {
            self.cover([end, middle, c], [owner_of(end), owner, owner_of(c)], smallest, added);
        }
    }
}

/// `shapes`, grown to hold all of `mesh`; `None` if one then has no valid hull.
pub fn grown(
    shapes: Vec<FinalShape>,
    mesh: &Mesh,
    allowed: f32,
    model: &Model,
    options: &Options,
) -> Option<Vec<FinalShape>> {
    let planes = |shape: &FinalShape| {
        let planes = shape.hull.polygons.iter().map(|polygon| Vec3::from(polygon.normal).extend(polygon.offset));
        (Aabb::of(shape.points()), planes.collect())
    };
    let hulls = Owners(shapes.iter().map(planes).collect());
    let owners = mesh.vertices.chunks(GRAIN).par_concat(|vertices| vertices.iter().map(|&vertex| hulls.of(vertex)));
    let smallest = (f64::from(GROWTH) / model.solid.frame.scale) as f32;
    let on_borders = mesh.triangles.chunks(GRAIN).par_concat(|triangles| {
        let mut added = Vec::new();
        for triangle in triangles {
            let corners = triangle.map(|vertex| mesh.vertices[vertex as usize]);
            hulls.cover(corners, triangle.map(|vertex| owners[vertex as usize].0), smallest, &mut added);
        }
        added
    });
    let outside = owners.iter().zip(&mesh.vertices).filter(|((_, is_held), _)| !is_held);
    let mut points = Vec::from_iter(shapes.iter().map(|shape| shape.points().to_vec()));
    for (owner, point) in outside.map(|(&(owner, _), &vertex)| (owner, vertex)).chain(on_borders) {
        points[usize::from(owner)].push(point);
    }
    let grow = |(shape, points): (FinalShape, Vec<Vec3>)| {
        let hull = FinalShape::new(&points, allowed, model, options)?;
        let Some(placed) = shape.primitive else { return Some(hull) };
        let placed = match placed.geometry {
            Geometry::Sphere { .. } => primitives::sphere(hull.points(), 1.0)?,
            Geometry::Capsule { .. } => primitives::capsule(hull.points(), 1.0)?,
            Geometry::Cylinder { .. } => primitives::turned_cylinder(hull.points(), placed.rotation, 1.0),
            _ => primitives::turned_box(hull.points(), placed.rotation, 1.0),
        };
        hull.replaced_by(placed, allowed, model).or(Some(hull))
    };
    shapes.into_iter().zip(points).par_map(grow).collect()
}
