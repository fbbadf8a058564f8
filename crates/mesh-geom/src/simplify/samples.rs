//! Points of the source, each kept with the face that is nearest to it. They measure the error of a collapse.

use glam::Vec3;

use super::collapse::Faces;
use super::mesh::Mesh;
use super::source::Source;
use crate::hausdorff::Target;
use crate::parallel::Jobs;
use crate::{GRAIN, NONE, interpolate, longest_side, nearest_in_triangle};

/// A triangle gets samples besides its corners if a side is longer than this share of the diagonal.
const LARGE: f64 = 0.03;

/// A triangle is *small* if all of it is within this share of the bound from its corners.
pub const SMALL: f64 = 0.1;

/// The most faces around a point that are tried for a sample at the start.
const MAX_TRIED: usize = 32;

#[derive(Clone, Copy)]
pub struct Sample {
    position: Vec3,
    /// The source triangle that it lies on, and its barycentric coordinates there.
    triangle: u32,
    weights: Vec3,
    /// It vouches for the small triangles around it, up to this distance from it. So it must itself stay that much
    /// within the bound.
    reach: f32,
}

pub struct Samples {
    of_face: Vec<Vec<Sample>>,
    /// For each face, whether it or the source under it changes shape in some pose.
    is_bent: Vec<bool>,
}

/// How far a point of `triangle` can be from its nearest corner, in any pose.
pub fn reach_of(source: &Source, triangle: u32) -> f32 {
    let longest = (0..source.pose_count()).map(|pose| longest_side(source.corners(triangle, pose))).fold(0.0, f32::max);
    longest / 3.0f32.sqrt()
}

impl Samples {
    /// `survivors` has, for each source point, the point of `mesh` that it became.
    pub fn new(source: &Source, mesh: &Mesh, survivors: &[u32], bound: f64) -> Self {
        let mut at_points = vec![None; mesh.point_count()];
        let mut further = Vec::new();
        let mut is_point_bent = vec![false; mesh.point_count()];
        for (triangle, &points) in (0..).zip(&source.triangles).filter(|&(it, _)| source.is_sound(it)) {
            let corners = source.corners(triangle, 0);
            let sample = |weights| Sample { position: interpolate(corners, weights), triangle, weights, reach: 0.0 };
            let reach = reach_of(source, triangle);
            let is_bent = !source.move_alike(points[0], points[1]) || !source.move_alike(points[0], points[2]);
            for (point, weights) in points.into_iter().zip(Vec3::AXES) {
                let known: &mut Sample = at_points[point as usize].get_or_insert_with(|| sample(weights));
                if f64::from(reach) <= SMALL * bound {
                    known.reach = known.reach.max(reach);
                }
                is_point_bent[survivors[point as usize] as usize] |= is_bent;
            }
            if mesh.is_alive(triangle) && f64::from(longest_side(corners)) > LARGE * source.diagonal {
                further.push((triangle, sample(Vec3::splat(1.0 / 3.0))));
                for side in (0..3).filter(|&side| points[side] < points[(side + 1) % 3]) {
                    further.push((triangle, sample((Vec3::AXES[side] + Vec3::AXES[(side + 1) % 3]) / 2.0)));
                }
            }
        }
        let nearest_face = |point: u32, sample: &Sample| {
            let mut best = (NONE, f64::INFINITY);
            for corner in mesh.star(point).take(MAX_TRIED) {
                let distance = nearest_in_triangle(sample.position, mesh.corners(corner.face(), 0)).distance_squared;
                if distance <= best.1 {
                    best = (corner.face(), distance);
                }
            }
            best.0
        };
        let placed = at_points.chunks(GRAIN).zip(survivors.chunks(GRAIN)).par_concat(|(samples, survivors)| {
            samples.iter().zip(survivors).filter_map(|(&sample, &point)| Some((nearest_face(point, &sample?), sample?)))
        });

        let mut of_face = vec![Vec::new(); mesh.face_capacity()];
        for (face, sample) in placed.into_iter().chain(further).filter(|&(face, _)| face != NONE) {
            of_face[face as usize].push(sample);
        }
        let is_bent =
            |face: u32| mesh.is_alive(face) && mesh.face(face).points.iter().any(|&it| is_point_bent[it as usize]);
        Self { of_face, is_bent: (0..mesh.face_capacity() as u32).map(is_bent).collect() }
    }

    pub fn is_bent(&self, face: u32) -> bool {
        self.is_bent[face as usize]
    }

    pub fn positions_on(&self, face: u32) -> impl Iterator<Item = Vec3> + '_ {
        self.of_face[face as usize].iter().map(|sample| sample.position)
    }

    /// Gives each sample of `old_faces` one of `faces`, which come in each pose that matters. Also returns the largest
    /// distance, or `harmless` if that is more. `None` if a sample would be past the `bound`.
    pub fn reassign(
        &self,
        source: &Source,
        old_faces: &[u32],
        faces: &[Faces],
        harmless: f64,
        bound: f64,
    ) -> Option<(Vec<(u32, Sample)>, f64)> {
        let mut assigned = Vec::with_capacity(old_faces.iter().map(|&face| self.of_face[face as usize].len()).sum());
        let mut largest = harmless * harmless;
        for &old_face in old_faces {
            let mut place = faces[0].iter().position(|&(face, _)| face == old_face).unwrap_or(0);
            for &sample in &self.of_face[old_face as usize] {
                let mut distance;
                (place, distance) = nearest_from(&faces[0], place, sample.position, largest);
                let mut to_own_face = distance;
                for (pose, faces) in faces.iter().enumerate().skip(1) {
                    let position = interpolate(source.corners(sample.triangle, pose), sample.weights);
                    let posed = nearest_in_triangle(position, faces[place].1).distance_squared;
                    to_own_face = to_own_face.max(posed);
                    if posed > largest {
                        distance = distance.max(nearest_from(faces, place, position, largest).1);
                    }
                }
                if sample.reach > 0.0 && to_own_face.sqrt() + f64::from(sample.reach) > bound {
                    return None;
                }
                largest = largest.max(distance);
                assigned.push((faces[0][place].0, sample));
            }
        }
        Some((assigned, largest.sqrt()))
    }

    pub fn mark_bent(&mut self, faces: &[u32]) {
        for &face in faces {
            self.is_bent[face as usize] = true;
        }
    }

    /// Takes the samples from `old_faces`, and gives them to their new faces.
    pub fn apply(&mut self, old_faces: &[u32], assigned: &[(u32, Sample)]) {
        if old_faces.iter().any(|&face| self.is_bent(face)) {
            self.mark_bent(old_faces);
        }
        for &face in old_faces {
            self.of_face[face as usize] = Vec::new();
        }
        for &(face, sample) in assigned {
            self.of_face[face as usize].push(sample);
        }
    }
}

/// The place in `faces` of the one nearest to `point`, and its squared distance. The search starts at `first`, and
/// ends at a face that the point lies over at a squared distance of `enough` or less.
#[inline]
fn nearest_from(faces: &Faces, first: usize, point: Vec3, enough: f64) -> (usize, f64) {
    let mut best = (first, f64::INFINITY);
    for place in (first..faces.len()).chain(0..first) {
        let nearest = nearest_in_triangle(point, faces[place].1);
        if nearest.distance_squared < best.1 {
            best = (place, nearest.distance_squared);
            if best.1 <= enough && nearest.weights.min_element() > 0.0 {
                break;
            }
        }
    }
    best
}

/// The largest distance to the source from a few points of new `faces`, whose first corner has moved; or `known`, if
/// that is more. With many samples under the faces, those have said enough about all but that corner.
pub fn probe(source: &Source, faces: &Faces, sample_count: usize, known: f64) -> f64 {
    const ENOUGH_SAMPLES_PER_FACE: usize = 6;
    let Some(&(first, [moved, ..])) = faces.first() else { return known };
    let mut part = source.part_around(first, 0);
    let mut largest = known;
    let mut try_point = |point| largest = largest.max(part.nearest(point, largest).map_or(0.0, |found| found.distance));
    try_point(moved);
    if sample_count < ENOUGH_SAMPLES_PER_FACE * faces.len() {
        for &(_, [a, b, c]) in faces {
            try_point((a + b) / 2.0);
            try_point((a + b + c) / 3.0);
        }
    }
    largest
}
