//! The mesh that is being simplified, with a list of corners at each point. It need not be manifold.
//!
//! A *face* is one of its triangles, and keeps the index that it had in the source. Corner `3f + k` is corner `k` of
//! face `f`, and the *side* of the same number runs from there to the face's next corner.

use glam::Vec3;

use super::Input;
use crate::parallel::{Jobs, ranges};
use crate::{GRAIN, NONE};

#[derive(Clone, Copy)]
pub struct Face {
    /// The first is [`NONE`] once the face is gone.
    pub points: [u32; 3],
    pub vertices: [u32; 3],
    /// For each corner, the previous and the next corner at the same point.
    links: [[u32; 2]; 3],
}

/// A face as seen from one of its points.
#[derive(Clone, Copy)]
pub struct Corner {
    pub number: u32,
    pub vertex: u32,
    /// The face's other two points, in the order of its winding.
    pub others: [u32; 2],
}

impl Corner {
    pub fn face(self) -> u32 {
        self.number / 3
    }

    /// The side that ends at it.
    pub fn previous_side(self) -> u32 {
        3 * self.face() + (self.number + 2) % 3
    }

    /// Which of the face's three corners it is.
    pub fn place(self) -> usize {
        (self.number % 3) as usize
    }
}

/// A side that starts or ends at some point. Sorting these puts the sides of each edge together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spoke {
    /// The point at the side's other end.
    pub end: u32,
    /// The third point of its face.
    pub opposite: u32,
    pub side: u32,
}

pub struct Mesh {
    /// For each pose, the position of each point. The first is the rest pose.
    pub positions: Vec<Vec<Vec3>>,
    pub is_locked: Vec<bool>,
    /// For each point, whether all its edges are [ordinary](Self::is_ordinary_edge). Nearly all points are, and need no
    /// sorting of their spokes.
    pub is_ordinary: Vec<bool>,
    /// The number of faces that are left.
    pub face_count: usize,
    faces: Vec<Face>,
    /// For each point, its first corner and the number of its corners.
    heads: Vec<[u32; 2]>,
}

impl Mesh {
    pub fn new(input: &mut Input) -> Self {
        let mut mesh = Self {
            is_locked: vec![false; input.positions.len()],
            heads: vec![[NONE, 0]; input.positions.len()],
            faces: Vec::with_capacity(input.points.len()),
            is_ordinary: Vec::new(),
            face_count: 0,
            positions: input.posed_positions(),
        };
        for (face, (&points, vertices)) in (0..).zip(input.points.iter().zip(std::mem::take(&mut input.vertices))) {
            let [a, b, c] = points;
            let is_sound = a != b && b != c && a != c;
            mesh.faces.push(Face {
                points: if is_sound { points } else { [NONE; 3] },
                vertices,
                links: [[NONE; 2]; 3],
            });
            if is_sound {
                mesh.face_count += 1;
                for (corner, point) in (3 * face..).zip(points) {
                    mesh.link(corner, point);
                }
            }
        }
        for &point in &input.locked {
            mesh.is_locked[point as usize] = true;
        }
        let kinds = ranges(mesh.point_count(), GRAIN).par_concat(|points| {
            let mut spokes = Vec::new();
            let mesh = &mesh;
            points.map(move |point| {
                if mesh.has_simple_fan(point as u32) {
                    return (true, false);
                }
                mesh.spokes(point as u32, &mut spokes);
                let is_open = edges(&spokes).any(|sides| sides.len() == 1);
                (edges(&spokes).all(|sides| mesh.is_ordinary_edge(sides)), is_open)
            })
        });
        for (is_locked, (is_ordinary, is_open)) in mesh.is_locked.iter_mut().zip(kinds) {
            *is_locked |= input.lock_border && is_open;
            mesh.is_ordinary.push(is_ordinary);
        }
        mesh
    }

    /// A quick test that passes for most points whose edges are all ordinary, and for no others: a few faces, with each
    /// neighbour next in one of them and previous in another.
    fn has_simple_fan(&self, point: u32) -> bool {
        const MOST: usize = 8;
        if self.valence(point) as usize > MOST {
            return false;
        }
        let mut nexts = [NONE; MOST];
        let mut previous = [NONE; MOST];
        for (place, corner) in self.star(point).enumerate() {
            [nexts[place], previous[place]] = corner.others;
        }
        (0..self.valence(point) as usize).all(|place| {
            let mut counts = [0; 3];
            for other in 0..MOST {
                counts[0] += u32::from(nexts[other] == nexts[place]);
                counts[1] += u32::from(previous[other] == nexts[place]);
                counts[2] += u32::from((previous[other] == nexts[place]) & (nexts[other] == previous[place]));
            }
            counts == [1, 1, 0]
        })
    }

    /// Whether an edge has just two `sides`, which run opposite ways in different triangles.
    pub fn is_ordinary_edge(&self, sides: &[Spoke]) -> bool {
        matches!(sides, [a, b] if a.opposite != b.opposite && self.ends(a.side) != self.ends(b.side))
    }

    pub fn point_count(&self) -> usize {
        self.heads.len()
    }

    /// The number of faces that it started with.
    pub fn face_capacity(&self) -> usize {
        self.faces.len()
    }

    #[inline]
    pub fn face(&self, face: u32) -> &Face {
        &self.faces[face as usize]
    }

    #[inline]
    pub fn is_alive(&self, face: u32) -> bool {
        self.face(face).points[0] != NONE
    }

    /// The position of `point` at rest.
    #[inline]
    pub fn position(&self, point: u32) -> Vec3 {
        self.positions[0][point as usize]
    }

    /// The positions of the corners of `face` in a pose.
    #[inline]
    pub fn corners(&self, face: u32, pose: usize) -> [Vec3; 3] {
        let ([a, b, c], positions) = (self.face(face).points, &self.positions[pose]);
        [positions[a as usize], positions[b as usize], positions[c as usize]]
    }

    /// The points that `side` runs from and to.
    #[inline]
    pub fn ends(&self, side: u32) -> [u32; 2] {
        let points = &self.face(side / 3).points;
        [points[side as usize % 3], points[(side as usize + 1) % 3]]
    }

    /// The number of faces at `point`.
    #[inline]
    pub fn valence(&self, point: u32) -> u32 {
        self.heads[point as usize][1]
    }

    /// The corners at `point`.
    #[inline]
    pub fn star(&self, point: u32) -> impl Iterator<Item = Corner> + '_ {
        let mut next = self.heads[point as usize][0];
        std::iter::from_fn(move || {
            let number = next;
            let face = self.faces.get(number as usize / 3)?;
            let place = number as usize % 3;
            next = face.links[place][1];
            let others = [face.points[(place + 1) % 3], face.points[(place + 2) % 3]];
            Some(Corner { number, vertex: face.vertices[place], others })
        })
    }

    /// Fills `spokes` with the sides at `point`, sorted.
    pub fn spokes(&self, point: u32, spokes: &mut Vec<Spoke>) {
        spokes.clear();
        for corner in self.star(point) {
            let [next, previous] = corner.others;
            spokes.push(Spoke { end: next, opposite: previous, side: corner.number });
            spokes.push(Spoke { end: previous, opposite: next, side: corner.previous_side() });
        }
        spokes.sort_unstable_by_key(|spoke| u64::from(spoke.end) << 32 | u64::from(spoke.side));
    }

    fn links(&mut self, corner: u32) -> &mut [u32; 2] {
        &mut self.faces[corner as usize / 3].links[corner as usize % 3]
    }

    fn link(&mut self, corner: u32, point: u32) {
        let [first, count] = self.heads[point as usize];
        self.heads[point as usize] = [corner, count + 1];
        *self.links(corner) = [NONE, first];
        if first != NONE {
            self.links(first)[0] = corner;
        }
    }

    fn unlink(&mut self, corner: u32, point: u32) {
        let [previous, next] = *self.links(corner);
        if previous == NONE {
            self.heads[point as usize][0] = next;
        } else {
            self.links(previous)[1] = next;
        }
        if next != NONE {
            self.links(next)[0] = previous;
        }
        self.heads[point as usize][1] -= 1;
    }

    pub fn remove_face(&mut self, face: u32) {
        for (corner, point) in (3 * face..).zip(self.face(face).points) {
            self.unlink(corner, point);
        }
        self.faces[face as usize].points[0] = NONE;
        self.face_count -= 1;
    }

    /// Gives the corners at `from` to `into`, each with the vertex that `vertex_for` returns for its old one. The faces
    /// that have both points go, and are passed to `removed`.
    pub fn collapse(&mut self, from: u32, into: u32, vertex_for: impl Fn(u32) -> u32, mut removed: impl FnMut(u32)) {
        self.is_ordinary[into as usize] &= self.is_ordinary[from as usize];
        loop {
            let Some(corner) = self.star(from).next() else { return };
            if corner.others.contains(&into) {
                self.remove_face(corner.face());
                removed(corner.face());
            } else {
                self.unlink(corner.number, from);
                self.link(corner.number, into);
                let face = &mut self.faces[corner.face() as usize];
                face.points[corner.place()] = into;
                face.vertices[corner.place()] = vertex_for(corner.vertex);
            }
        }
    }
}

/// The sorted `spokes` of a point, edge by edge.
pub fn edges(spokes: &[Spoke]) -> impl Iterator<Item = &[Spoke]> {
    spokes.chunk_by(|a, b| a.end == b.end)
}
