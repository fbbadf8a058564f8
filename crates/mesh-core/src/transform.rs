//! The one routine that moves a surface's streams through space: positions, frames, morph offsets and winding.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rayon::prelude::*;

use crate::{AxisTurn, GRAIN, Stream, Surface, Weights};

/// The matrix that keeps normals perpendicular and outward. Unlike the inverse transpose, it always exists.
fn normal_matrix(linear: &DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *linear;
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    if linear.determinant() < 0.0 { -cofactors } else { cofactors }
}

/// Applies `matrix` to `vector`, at the scale that brings `base` to unit length. Scaling a direction and its morph
/// offsets alike keeps every blend of them right.
fn steer(matrix: &DMat3, base: Vec3, vector: Vec3) -> Vec3 {
    let length = (*matrix * base.as_dvec3()).length();
    if length > 0.0 { (*matrix * vector.as_dvec3() / length).as_vec3() } else { vector }
}

impl Weights {
    /// The weighted mean of the `matrices` of a position's joints; the identity if it has none.
    pub fn blend(&self, position: usize, matrices: &[DAffine3]) -> DAffine3 {
        let (mut linear, mut translation, mut total) = (DMat3::ZERO, DVec3::ZERO, 0.0);
        for (joint, weight) in self.of(position) {
            let (matrix, weight) = (&matrices[usize::from(joint)], f64::from(weight));
            linear += matrix.matrix3 * weight;
            translation += matrix.translation * weight;
            total += weight;
        }
        if total > 0.0 {
            DAffine3::from_mat3_translation(linear / total, translation / total)
        } else {
            DAffine3::IDENTITY
        }
    }
}

impl Surface {
    /// Transforms every stream. A mirror reverses the winding and the tangent signs, so that faces stay outward.
    pub fn transform(&mut self, matrix: &DAffine3) {
        if *matrix == DAffine3::IDENTITY {
            return;
        }
        match AxisTurn::from_matrix(matrix) {
            Some(turn) => self.turn(turn),
            None => {
                let for_normals = normal_matrix(&matrix.matrix3);
                self.transform_each(|_| *matrix, |_| for_normals, matrix.matrix3.determinant() < 0.0);
            }
        }
    }

    /// Moves each position by the blend of its joints' `matrices`. The weights stay.
    pub fn skin(&mut self, matrices: &[DAffine3]) {
        if self.weights.is_none() || matrices.iter().all(|matrix| *matrix == DAffine3::IDENTITY) {
            return;
        }
        if !(self.normals.is_empty() && self.tangents.is_empty()) {
            // A vertex can follow only one position.
            self.make_single_index();
        }
        let Some(weights) = self.weights.clone() else { return };
        let blend = |position| weights.blend(position, matrices);
        let count = self.positions.len();
        let positions = (0..count).into_par_iter().with_min_len(GRAIN);
        let mirrored = matrices.iter().any(|matrix| matrix.matrix3.determinant() < 0.0)
            && positions.filter(|&position| blend(position).matrix3.determinant() < 0.0).count() * 2 > count;
        self.transform_each(blend, |vertex| normal_matrix(&blend(vertex).matrix3), mirrored);
    }

    /// Adds the morph targets at `weights` to the base shape. The targets stay, each still reaching its own shape.
    pub fn morph(&mut self, weights: &[f64]) {
        if weights.iter().take(self.morphs.len()).all(|&weight| weight == 0.0) {
            return;
        }
        let mut shift = |stream: fn(&mut crate::Morph) -> &mut Stream<Vec3>, count: usize| {
            let mut total: Stream<Vec3> = vec![Vec3::ZERO; count].into();
            for (morph, &weight) in self.morphs.iter_mut().zip(weights).filter(|(_, weight)| **weight != 0.0) {
                let offsets = stream(morph);
                total.update(|row, sum| sum + *offsets.get(row).unwrap_or(&Vec3::ZERO) * weight as f32);
            }
            for offsets in self.morphs.iter_mut().map(stream) {
                offsets.edit().resize(count, Vec3::ZERO);
                offsets.update(|row, offset| offset - total[row]);
            }
            total
        };
        let positions = shift(|morph| &mut morph.positions, self.positions.len());
        let normals = shift(|morph| &mut morph.normals, self.normals.len());
        let tangents = shift(|morph| &mut morph.tangents, self.tangents.len());
        self.positions.update(|row, position| position + positions[row]);
        self.normals.update(|row, normal| (normal + normals[row]).normalize_or(normal));
        self.tangents.update(|row, old| (old.truncate() + tangents[row]).normalize_or(old.truncate()).extend(old.w));
        self.stored_bounds = None;
    }

    /// Reverses the order of each triangle's corners. Normals stay as they are.
    pub fn reverse_winding(&mut self) {
        let corners = self.topology.corners();
        if corners >= 3 {
            for indices in std::iter::once(&mut self.position_indices).chain(&mut self.vertex_indices) {
                indices.edit().chunks_exact_mut(corners).for_each(|element| element.swap(1, 2));
            }
        }
    }

    pub(crate) fn turn(&mut self, turn: AxisTurn) {
        let morphs = self.morphs.iter_mut();
        let offsets = morphs.flat_map(|morph| [&mut morph.positions, &mut morph.normals, &mut morph.tangents]);
        for stream in offsets.chain([&mut self.positions, &mut self.normals]) {
            stream.update(|_, vector| turn.vec3(vector));
        }
        self.tangents.update(|_, tangent| turn.vec3(tangent.truncate()).extend(tangent.w));
        self.stored_bounds = self.stored_bounds.map(|bounds| bounds.turned(turn));
    }

    fn transform_each(
        &mut self,
        matrix: impl Fn(usize) -> DAffine3 + Sync,
        for_normals: impl Fn(usize) -> DMat3 + Sync,
        mirrored: bool,
    ) {
        for morph in &mut self.morphs {
            morph.positions.update(|row, offset| matrix(row).transform_vector3(offset.as_dvec3()).as_vec3());
            morph.normals.update(|row, offset| {
                steer(&for_normals(row), self.normals.get(row).copied().unwrap_or(offset), offset)
            });
            morph.tangents.update(|row, offset| {
                steer(&matrix(row).matrix3, self.tangents.get(row).map_or(offset, |base| base.truncate()), offset)
            });
        }
        self.positions.update(|row, position| matrix(row).transform_point3(position.as_dvec3()).as_vec3());
        self.normals.update(|row, normal| steer(&for_normals(row), normal, normal));
        self.tangents.update(|row, tangent| {
            let sign = if mirrored { -tangent.w } else { tangent.w };
            steer(&matrix(row).matrix3, tangent.truncate(), tangent.truncate()).extend(sign)
        });
        if mirrored {
            self.reverse_winding();
        }
        self.stored_bounds = None;
    }
}
