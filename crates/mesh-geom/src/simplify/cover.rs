//! The proof that the bound holds over whole triangles, both ways.
//!
//! Each source triangle knows some faces that together lie within the bound of all of it: they *cover* it. When one of
//! them changes, that is proven anew. A [small](super::samples::SMALL) triangle needs none, since the samples at its
//! corners vouch for it.

use super::collapse::Faces;
use super::mesh::Mesh;
use super::samples::{SMALL, reach_of};
use super::source::Source;
use crate::hausdorff::{Proof, prove_within};

/// A triangle that takes more steps than this to prove counts as past the bound.
const MAX_STEPS: usize = 1 << 14;

pub struct Cover {
    bound: f64,
    /// For each source triangle, the faces that cover it.
    faces_of: Vec<Vec<u32>>,
    /// For each face, the triangles that it covers, among some that it once did.
    triangles_of: Vec<Vec<u32>>,
}

/// The new cover of some source triangles: pairs of a triangle and a face, sorted.
#[derive(Default)]
pub struct Recovering(Vec<[u32; 2]>);

impl Recovering {
    /// The faces that the proof needs to stay as they are, or to become what the collapse makes of them.
    pub fn faces(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter().map(|&[_, face]| face)
    }
}

impl Cover {
    /// `survivors` has, for each source point, the point of `mesh` that it became, which is within the bound of it.
    pub fn new(source: &Source, mesh: &Mesh, survivors: &[u32], bound: f64) -> Self {
        let lists = vec![Vec::new(); mesh.face_capacity()];
        let mut cover = Self { bound, faces_of: lists.clone(), triangles_of: lists };
        for (triangle, points) in (0..).zip(&source.triangles) {
            if !source.is_sound(triangle) || f64::from(reach_of(source, triangle)) <= SMALL * bound {
                continue;
            }
            // A triangle that is gone has shrunk to an edge or a point of some face.
            let mut points = points.map(|point| survivors[point as usize]);
            points.sort_by_key(|&point| mesh.valence(point));
            let has_all = |face: &u32| points.iter().all(|point| mesh.face(*face).points.contains(point));
            let face = if mesh.is_alive(triangle) {
                Some(triangle)
            } else {
                mesh.star(points[0]).map(|corner| corner.face()).find(has_all)
            };
            if let Some(face) = face {
                cover.faces_of[triangle as usize].push(face);
                cover.triangles_of[face as usize].push(triangle);
            }
        }
        cover
    }

    /// Proves that the bound holds if `faces`, which come in each pose that matters, take the place of `old_faces`.
    /// Unless they `are_new`, they are known to be near the source.
    pub fn prove(
        &self,
        source: &Source,
        mesh: &Mesh,
        old_faces: &[u32],
        faces: &mut [Faces],
        are_new: bool,
    ) -> Option<Recovering> {
        let mut triangles = Vec::new();
        for face in old_faces {
            let listed = self.triangles_of[*face as usize].iter().copied();
            triangles.extend(listed.filter(|&triangle| self.faces_of[triangle as usize].contains(face)));
        }
        triangles.sort_unstable();
        triangles.dedup();

        let mut pairs = Vec::new();
        for triangle in triangles {
            for (pose, faces) in faces.iter_mut().enumerate() {
                let count = faces.len();
                let unchanged = self.faces_of[triangle as usize].iter().filter(|face| !old_faces.contains(face));
                faces.extend(unchanged.map(|&face| (face, mesh.corners(face, pose))));
                let rely_on = |face: usize| pairs.push([triangle, face as u32]);
                let proof = prove_within(source.corners(triangle, pose), faces, self.bound, MAX_STEPS, rely_on);
                faces.truncate(count);
                if proof != Proof::Within {
                    return None;
                }
            }
        }
        if are_new {
            for (pose, faces) in faces.iter().enumerate() {
                let mut part = source.part_around(old_faces[0], pose);
                for &(_, corners) in faces {
                    if prove_within(corners, &mut part, self.bound, MAX_STEPS, drop) != Proof::Within {
                        return None;
                    }
                }
            }
        }
        pairs.sort_unstable();
        pairs.dedup();
        Some(Recovering(pairs))
    }

    pub fn apply(&mut self, old_faces: &[u32], recovering: &Recovering) {
        for &face in old_faces {
            self.triangles_of[face as usize] = Vec::new();
        }
        for pairs in recovering.0.chunk_by(|a, b| a[0] == b[0]) {
            let triangle = pairs[0][0];
            let before =
                std::mem::replace(&mut self.faces_of[triangle as usize], pairs.iter().map(|it| it[1]).collect());
            for &[_, face] in pairs {
                if old_faces.contains(&face) || !before.contains(&face) {
                    self.triangles_of[face as usize].push(triangle);
                }
            }
        }
    }
}
