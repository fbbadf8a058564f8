//! Hulls of triangles, by Barber, Dobkin and Huhdanpaa, "The Quickhull Algorithm for Convex Hulls" (1996).
//!
//! Which side of a face a point is on is decided exactly, so the result is always closed and convex. The farthest
//! point of all goes in first, so stopping early leaves a good approximation from the inside.

use std::collections::BinaryHeap;

use glam::{DVec3, Vec3};

/// A closed, convex triangle mesh whose vertices are some of the input points.
pub struct Polytope {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Whether every input point is inside, or within the tolerance. False if the vertex limit stopped the search.
    pub is_complete: bool,
}

impl Polytope {
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize])
    }

    /// The outward normal of a triangle, with twice its area as the length.
    pub fn cross(&self, triangle: usize) -> DVec3 {
        let [a, b, c] = self.corners(triangle).map(Vec3::as_dvec3);
        (b - a).cross(c - a)
    }

    /// The unit normal of each triangle, and its distance along that from the origin.
    pub fn planes(&self) -> Vec<(DVec3, f64)> {
        let normals = (0..self.triangles.len()).map(|triangle| (triangle, self.cross(triangle).normalize_or_zero()));
        normals.map(|(triangle, normal)| (normal, normal.dot(self.corners(triangle)[0].as_dvec3()))).collect()
    }
}

/// Positive if `point` is in front of the triangle, zero if in its plane; the sign is exact.
pub fn side_of(triangle: [Vec3; 3], point: Vec3) -> f64 {
    let [a, b, c, d] =
        [triangle[0], triangle[1], triangle[2], point].map(|it| robust::Coord3D { x: it.x, y: it.y, z: it.z });
    -robust::orient3d(a, b, c, d)
}

/// Four points that are far apart: a pair, the farthest from their line, and the farthest from the plane of those
/// three.
pub struct Simplex {
    /// The index of the first point.
    pub origin: usize,
    /// The other three points.
    pub axes: [SimplexAxis; 3],
}

/// A point of a [`Simplex`], and the dimension that it adds to those before it.
#[derive(Clone, Copy)]
pub struct SimplexAxis {
    /// The index of the point.
    pub point: usize,
    /// Of unit length, and at right angles to the earlier axes. Zero if the points lack this dimension.
    pub direction: DVec3,
    /// How far the point lies along `direction`.
    pub extent: f64,
}

/// The starting tetrahedron for the hull of `points`, which must not be empty.
pub fn simplex(points: &[Vec3]) -> Simplex {
    let farthest = |origin: DVec3, spanned: &[DVec3]| {
        let offset = |point: Vec3| {
            spanned.iter().fold(point.as_dvec3() - origin, |offset, axis| offset - axis * offset.dot(*axis))
        };
        let distances = points.iter().enumerate().map(|(index, &point)| (offset(point).length_squared(), index));
        let (_, point) = distances.fold((0.0, 0), |best, it| if it.0 > best.0 { it } else { best });
        let offset = offset(points[point]);
        SimplexAxis { point, direction: offset.normalize_or_zero(), extent: offset.length() }
    };
    let first = farthest(points[0].as_dvec3(), &[]).point;
    let origin = points[first].as_dvec3();
    let second = farthest(origin, &[]);
    let third = farthest(origin, &[second.direction]);
    let fourth = farthest(origin, &[second.direction, third.direction]);
    Simplex { origin: first, axes: [second, third, fourth] }
}

struct Face {
    corners: [u32; 3],
    /// The face across the edge from each corner to the next.
    neighbours: [usize; 3],
    normal: DVec3,
    origin: DVec3,
    /// The conflict list: the points that are further than the tolerance in front, the farthest first.
    outside: Vec<u32>,
    /// How far in front the first of them is.
    height: f64,
    is_alive: bool,
}

struct Builder<'a> {
    points: &'a [Vec3],
    tolerance: f64,
    faces: Vec<Face>,
    /// The faces that have points outside, by height. Heights are positive, so their bits order them.
    queue: BinaryHeap<(u64, usize)>,
    /// For each point, the new face whose edge on the horizon starts there.
    cone: Vec<usize>,
}

/// The hull of `points` with at most `max_vertices`, ignoring any point within `tolerance` of it. `None` if flat.
pub fn quickhull(points: &[Vec3], max_vertices: usize, tolerance: f64) -> Option<Polytope> {
    let Simplex { origin: a, axes } = simplex(points);
    let [b, c, d] = axes.map(|axis| axis.point);
    let side = side_of([points[a], points[b], points[c]], points[d]);
    if side == 0.0 {
        return None;
    }
    let [a, b, c, d] = if side < 0.0 { [a, b, c, d] } else { [a, c, b, d] }.map(|index| index as u32);
    let mut builder =
        Builder { points, tolerance, faces: Vec::new(), queue: BinaryHeap::new(), cone: vec![0; points.len()] };
    for (corners, neighbours) in
        [([a, b, c], [1, 2, 3]), ([b, a, d], [0, 3, 2]), ([c, b, d], [0, 1, 3]), ([a, c, d], [0, 2, 1])]
    {
        builder.add_face(corners, neighbours);
    }
    builder.distribute(0..points.len() as u32, 0);

    let mut alive = 4;
    let mut is_complete = true;
    while let Some((_, face)) = builder.queue.pop() {
        if builder.faces[face].is_alive {
            // By Euler's formula, this is the number of vertices.
            if alive / 2 + 2 >= max_vertices {
                is_complete = false;
                break;
            }
            let before = builder.faces.len();
            let removed = builder.insert(face);
            alive = alive + (builder.faces.len() - before) - removed;
        }
    }
    let mut triangles: Vec<[u32; 3]> =
        builder.faces.iter().filter(|face| face.is_alive).map(|face| face.corners).collect();
    let used = crate::dedup::Used::by(&[triangles.as_flattened()]);
    used.renumber(triangles.as_flattened_mut());
    Some(Polytope {
        vertices: used.items.iter().map(|&index| points[index as usize]).collect(),
        triangles,
        is_complete,
    })
}

impl Builder<'_> {
    fn add_face(&mut self, corners: [u32; 3], neighbours: [usize; 3]) {
        let [a, b, c] = corners.map(|index| self.points[index as usize].as_dvec3());
        let normal = (b - a).cross(c - a).normalize_or_zero();
        self.faces.push(Face {
            corners,
            neighbours,
            normal,
            origin: a,
            outside: Vec::new(),
            height: 0.0,
            is_alive: true,
        });
    }

    fn sees(&self, face: usize, point: u32) -> bool {
        side_of(self.faces[face].corners.map(|index| self.points[index as usize]), self.points[point as usize]) > 0.0
    }

    /// Gives each point to the face from `first` on that it is farthest in front of, if any.
    fn distribute(&mut self, points: impl Iterator<Item = u32>, first: usize) {
        for point in points {
            let at = self.points[point as usize].as_dvec3();
            let heights = self.faces[first..].iter().map(|face| face.normal.dot(at - face.origin));
            let (height, face) =
                heights.zip(first..).fold((0.0, first), |best, it| if it.0 > best.0 { it } else { best });
            if height > self.tolerance && self.sees(face, point) {
                let face = &mut self.faces[face];
                face.outside.push(point);
                if height > face.height {
                    let last = face.outside.len() - 1;
                    face.outside.swap(0, last);
                    face.height = height;
                }
            }
        }
        let waiting = self.faces.iter().enumerate().skip(first).filter(|(_, face)| !face.outside.is_empty());
        self.queue.extend(waiting.map(|(index, face)| (face.height.to_bits(), index)));
    }

    /// Adds the farthest point of face `start` as a vertex, and returns how many faces that removed.
    fn insert(&mut self, start: usize) -> usize {
        let eye = self.faces[start].outside[0];
        let first_new = self.faces.len();
        let mut hidden = vec![start];
        let mut visited = 0;
        self.faces[start].is_alive = false;
        while let Some(&face) = hidden.get(visited) {
            for edge in 0..3 {
                let beyond = self.faces[face].neighbours[edge];
                let corners = self.faces[face].corners;
                if !self.faces[beyond].is_alive {
                    continue;
                }
                if self.sees(beyond, eye) {
                    self.faces[beyond].is_alive = false;
                    hidden.push(beyond);
                    continue;
                }
                let from = corners[edge];
                let to = corners[(edge + 1) % 3];
                let new = self.faces.len();
                let back = self.faces[beyond]
                    .corners
                    .iter()
                    .position(|&corner| corner == to)
                    .expect("neighbours share an edge");
                self.faces[beyond].neighbours[back] = new;
                self.cone[from as usize] = new;
                self.add_face([from, to, eye], [beyond, 0, 0]);
            }
            visited += 1;
        }
        for face in first_new..self.faces.len() {
            let next = self.cone[self.faces[face].corners[1] as usize];
            self.faces[face].neighbours[1] = next;
            self.faces[next].neighbours[2] = face;
        }
        let orphans: Vec<u32> = hidden.iter().flat_map(|&face| std::mem::take(&mut self.faces[face].outside)).collect();
        self.distribute(orphans.into_iter().filter(|&point| point != eye), first_new);
        hidden.len()
    }
}
