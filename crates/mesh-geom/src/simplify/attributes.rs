//! Carries normals, UVs and colours through a collapse, and says how much that changes them.
//!
//! No seam forbids a collapse. The vertices on each side of it get values from their own side alone, so a face never
//! reaches into another UV island or another cell of a palette.

use glam::{DVec3, Vec3};

use super::mesh::{Corner, Mesh};
use super::source::Source;
use super::topology::Patch;
use crate::{NONE, area_normal, nearest_in_triangle};

pub struct Attributes {
    pub width: usize,
    /// A row of that width for each vertex.
    pub values: Vec<f32>,
}

/// What a collapse does to the vertices at the two ends of its edge.
#[derive(Clone, Default)]
pub struct Change {
    /// The vertices at the two ends that a face on the edge links, and that become one. Each is in one pair at most.
    pub pairs: Vec<[u32; 2]>,
    /// The vertices that get new values, and a row for each.
    vertices: Vec<u32>,
    rows: Vec<f32>,
}

impl Change {
    /// Finds the pairs of `patch`.
    pub fn pair_up(&mut self, patch: &Patch) {
        self.pairs.clear();
        for first in patch.stars[0].iter().filter(|corner| patch.is_dying(0, corner)) {
            for second in patch.stars[1].iter().filter(|corner| corner.face() == first.face()) {
                if self.pairs.iter().all(|pair| pair[0] != first.vertex && pair[1] != second.vertex) {
                    self.pairs.push([first.vertex, second.vertex]);
                }
            }
        }
    }

    /// The vertex that takes the place of `vertex`, where the point at `kept_end` stays.
    pub fn successor(&self, vertex: u32, kept_end: usize) -> u32 {
        self.pairs.iter().find(|pair| pair.contains(&vertex)).map_or(vertex, |pair| pair[kept_end])
    }
}

impl Attributes {
    #[inline]
    pub fn row(&self, vertex: u32) -> &[f32] {
        &self.values[vertex as usize * self.width..][..self.width]
    }

    /// How plainly the edge between two sides shows, from 0 to 1.
    pub fn seam_visibility(&self, mesh: &Mesh, source: &Source, side: u32, twin: u32) -> f64 {
        let (surface, other) = (source.surface(side / 3), source.surface(twin / 3));
        if surface.look != other.look {
            return 1.0;
        }
        let vertex_at = |face: u32, point: u32| {
            let face = mesh.face(face);
            face.vertices[face.points.iter().position(|&it| it == point).unwrap_or(0)]
        };
        let mut visibility = 0.0;
        for point in mesh.ends(side) {
            let [a, b] = [vertex_at(side / 3, point), vertex_at(twin / 3, point)];
            if a != b {
                for ((a, b), column) in self.row(a).iter().zip(self.row(b)).zip(&surface.columns) {
                    visibility += ((a - b) * column.as_seam).powi(2);
                }
            }
        }
        f64::from(visibility.min(1.0))
    }

    /// Works out the new values in `change`, which has its pairs, for a collapse to `position`. Returns the squared
    /// change at the old points, weighted by area.
    pub fn plan(
        &self,
        mesh: &Mesh,
        source: &Source,
        patch: &Patch,
        kept_end: usize,
        position: Vec3,
        change: &mut Change,
    ) -> f64 {
        change.vertices.clear();
        change.rows.clear();
        if self.width == 0 {
            return 0.0;
        }
        let mut error = 0.0;
        for (_, corner) in patch.survivors() {
            let vertex = change.successor(corner.vertex, kept_end);
            if change.vertices.contains(&vertex) {
                continue;
            }
            let mut old_vertices = [NONE; 2];
            match change.pairs.iter().find(|pair| pair.contains(&vertex)) {
                Some(&pair) => old_vertices = pair,
                None => old_vertices[usize::from(patch.stars[1].iter().any(|it| it.vertex == vertex))] = vertex,
            }
            let wedge = Wedge { attributes: self, mesh, patch, old_vertices, position };
            change.vertices.push(vertex);
            let start = change.rows.len();
            wedge.push_new_row(&mut change.rows);
            error += wedge.error(source, &change.rows[start..]);
        }
        error
    }

    pub fn apply(&mut self, change: &Change) {
        for (&vertex, row) in change.vertices.iter().zip(change.rows.chunks_exact(self.width.max(1))) {
            self.values[vertex as usize * self.width..][..self.width].copy_from_slice(row);
        }
    }
}

/// The faces that share one vertex after a collapse.
struct Wedge<'a> {
    attributes: &'a Attributes,
    mesh: &'a Mesh,
    patch: &'a Patch,
    /// The vertex that they had at each end of the edge, or [`NONE`].
    old_vertices: [u32; 2],
    position: Vec3,
}

impl Wedge<'_> {
    fn corners_at(&self, end: usize) -> impl Iterator<Item = &Corner> + Clone {
        self.patch.stars[end].iter().filter(move |corner| corner.vertex == self.old_vertices[end])
    }

    /// Appends the values that the old faces have at the new position, or as near to it as they reach.
    fn push_new_row(&self, rows: &mut Vec<f32>) {
        for (point, vertex) in self.patch.ends.into_iter().zip(self.old_vertices) {
            if vertex != NONE && self.mesh.position(point) == self.position {
                return rows.extend_from_slice(self.attributes.row(vertex));
            }
        }
        // The new position is near the edge, so the faces on that come first.
        let on_edge = self.corners_at(0).filter(|corner| self.patch.is_dying(0, corner));
        let faces = on_edge.chain(self.corners_at(0)).chain(self.corners_at(1));
        let faces = faces.map(|&corner| (corner, self.mesh.corners(corner.face(), 0)));
        let Some((corner, weights)) = locate(self.position, faces) else { return };
        let [a, b, c] = self.mesh.face(corner.face()).vertices.map(|vertex| self.attributes.row(vertex));
        rows.extend((0..a.len()).map(|column| blend([a[column], b[column], c[column]], weights)));
    }

    /// How far the new faces, with `new_row` at the new position, are from the old values at the old points.
    fn error(&self, source: &Source, new_row: &[f32]) -> f64 {
        let mut error = 0.0;
        for end in 0..2 {
            let old_position = self.mesh.position(self.patch.ends[end]);
            if self.old_vertices[end] == NONE || old_position == self.position {
                continue;
            }
            let new_faces = |end: usize| {
                self.corners_at(end).filter(move |corner| !self.patch.is_dying(end, corner)).map(|&corner| {
                    let mut corners = self.mesh.corners(corner.face(), 0);
                    corners[corner.place()] = self.position;
                    (corner, corners)
                })
            };
            let Some((corner, weights)) = locate(old_position, new_faces(end).chain(new_faces(1 - end))) else {
                continue;
            };
            // The faces of a wedge are about level, so the length of the sum will do for the sum of the lengths.
            let area = new_faces(end).map(|(_, corners)| area_normal(corners)).sum::<DVec3>().length() / 6.0;
            let mut rows = self.mesh.face(corner.face()).vertices.map(|vertex| self.attributes.row(vertex));
            rows[corner.place()] = new_row;
            let old_row = self.attributes.row(self.old_vertices[end]);
            for (at, column) in source.surface(corner.face()).columns.iter().enumerate() {
                let difference = f64::from(blend([rows[0][at], rows[1][at], rows[2][at]], weights) - old_row[at]);
                let worth = f64::from(column.as_distance).powi(2) + f64::from(column.as_share).powi(2) * area;
                error += area * worth * difference * difference;
            }
        }
        error
    }
}

/// The first of `faces` that `point` lies over, or else the nearest; with the weights of its corners there.
#[inline]
fn locate(point: Vec3, faces: impl Iterator<Item = (Corner, [Vec3; 3])> + Clone) -> Option<(Corner, Vec3)> {
    for (corner, [a, b, c]) in faces.clone() {
        let normal = (b - a).cross(c - a).as_dvec3();
        let [a, b, c] = [(a - point).as_dvec3(), (b - point).as_dvec3(), (c - point).as_dvec3()];
        let shares = DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
        if shares.x > 0.0 && shares.y > 0.0 && shares.z > 0.0 {
            return Some((corner, (shares / shares.element_sum()).as_vec3()));
        }
    }
    let found = faces.map(|(corner, corners)| (corner, nearest_in_triangle(point, corners)));
    found.min_by(|a, b| a.1.distance_squared.total_cmp(&b.1.distance_squared)).map(|(corner, it)| (corner, it.weights))
}

/// Interpolates so that equal values stay exactly what they are.
#[inline]
fn blend([a, b, c]: [f32; 3], weights: Vec3) -> f32 {
    a + (b - a) * weights.y + (c - a) * weights.z
}
