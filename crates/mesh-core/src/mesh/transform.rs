//! The one routine that moves a surface's streams through space: positions, frames, morph offsets and winding.

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4};
use mesh_geom::{GRAIN, NONE};
use rayon::prelude::*;

use crate::{AxisTurn, Stream, Surface, Weights};

/// The matrix that keeps normals perpendicular and outward. Unlike the inverse transpose, it always exists.
fn normal_matrix(linear: &DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *linear;
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    if linear.determinant() < 0.0 { -cofactors } else { cofactors }
}

/// Applies `matrix` to `vector`, at the scale that brings `base` to unit length. Scaling a direction and its morph
/// offsets alike keeps every blend of them right.
fn transform_direction(matrix: &DMat3, base: Vec3, vector: Vec3) -> Vec3 {
    let length = (*matrix * base.as_dvec3()).length();
    if length > 0.0 { (*matrix * vector.as_dvec3() / length).as_vec3() } else { vector }
}

impl Weights {
    /// The weighted mean of the `matrices` of a position's bones; the identity if it has none.
    // Inlined, the pass over the normals skips the translation, which it does not need.
    #[inline(always)]
    pub fn blend(&self, position: usize, matrices: &[DAffine3]) -> DAffine3 {
        let mut linear = DMat3::ZERO;
        let mut translation = DVec3::ZERO;
        let mut total = 0.0;
        for (bone, weight) in self.of(position) {
            let matrix = &matrices[usize::from(bone)];
            let weight = f64::from(weight);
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
                self.transform_frames(|_| (matrix.matrix3, for_normals), matrix.matrix3.determinant() < 0.0);
                self.move_positions(|_| *matrix);
            }
        }
    }

    /// Moves each position by the blend of its bones' `matrices`. The weights stay.
    pub fn skin(&mut self, matrices: &[DAffine3]) {
        if self.weights.is_none() || matrices.iter().all(|matrix| *matrix == DAffine3::IDENTITY) {
            return;
        }
        let Some(weights) = self.weights.clone() else { return };
        let blend = |position| weights.blend(position, matrices);
        let mirrored = matrices.iter().any(|matrix| matrix.matrix3.determinant() < 0.0)
            && self.is_mostly_mirrored(|position| blend(position).matrix3);
        self.transform_frames_by_position(|position| blend(position).matrix3, mirrored);
        self.move_positions(blend);
    }

    /// Moves each point, given with the number of its position, to `place`. `slope` is the derivative of that.
    pub fn warp(&mut self, place: impl Fn(usize, DVec3) -> DVec3 + Sync, slope: impl Fn(usize, DVec3) -> DMat3 + Sync) {
        let old = self.positions.clone();
        let at = |position: usize| old[position].as_dvec3();
        let mirrored = self.is_mostly_mirrored(|position| slope(position, at(position)));
        self.transform_frames_by_position(|position| slope(position, at(position)), mirrored);
        for morph in &mut self.morphs {
            morph.positions.update(|row, it| (place(row, at(row) + it.as_dvec3()) - place(row, at(row))).as_vec3());
        }
        self.place_positions(place);
    }

    /// Transforms the shape that one morph target reaches, by the `matrix` of each position. The base stays.
    pub fn transform_morph(&mut self, target: usize, matrix: impl Fn(usize) -> DAffine3 + Sync) {
        let position_of = self.split_shared_frames();
        let Self { positions, normals, tangents, morphs, .. } = self;
        let Some(morph) = morphs.get_mut(target) else { return };
        let reach = |offsets: &mut Stream<Vec3>, base: &[Vec3], change: &(dyn Fn(usize, Vec3) -> Vec3 + Sync)| {
            offsets.edit().resize(base.len(), Vec3::ZERO);
            offsets.update(|row, offset| change(row, base[row] + offset) - base[row]);
        };
        let linear = |vertex| matrix(position_of(vertex)).matrix3;
        reach(&mut morph.positions, positions, &|row, it| matrix(row).transform_point3(it.as_dvec3()).as_vec3());
        reach(&mut morph.normals, normals, &|row, it| transform_direction(&normal_matrix(&linear(row)), it, it));
        reach(&mut morph.tangents, &tangents.map(Vec4::truncate), &|row, it| transform_direction(&linear(row), it, it));
    }

    /// Adds the morph targets at `weights` to the base shape. The targets stay, each still reaching its own shape.
    pub fn morph(&mut self, weights: &[f64]) {
        if weights.iter().take(self.morphs.len()).all(|&weight| weight == 0.0) {
            return;
        }
        let totals = self.add_morphs(weights);
        for morph in &mut self.morphs {
            for (offsets, total) in
                [&mut morph.positions, &mut morph.normals, &mut morph.tangents].into_iter().zip(&totals)
            {
                offsets.edit().resize(total.len(), Vec3::ZERO);
                offsets.update(|row, offset| offset - total[row]);
            }
        }
    }

    /// Adds the morph targets at `weights` to the base shape, and removes them.
    pub fn bake_morphs(&mut self, weights: &[f64]) {
        if weights.iter().take(self.morphs.len()).any(|&weight| weight != 0.0) {
            self.add_morphs(weights);
        }
        self.morphs.clear();
    }

    /// Returns what was added to the positions, the normals and the tangents.
    fn add_morphs(&mut self, weights: &[f64]) -> [Stream<Vec3>; 3] {
        let total = |stream: fn(&crate::Morph) -> &Stream<Vec3>, count: usize| {
            let mut total: Stream<Vec3> = vec![Vec3::ZERO; count].into();
            for (morph, &weight) in self.morphs.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
                let offsets = stream(morph);
                total.update(|row, sum| sum + *offsets.get(row).unwrap_or(&Vec3::ZERO) * weight as f32);
            }
            total
        };
        let positions = total(|morph| &morph.positions, self.positions.len());
        let normals = total(|morph| &morph.normals, self.normals.len());
        let tangents = total(|morph| &morph.tangents, self.tangents.len());
        self.positions.update(|row, position| position + positions[row]);
        self.normals.update(|row, normal| (normal + normals[row]).normalize_or(normal));
        self.tangents.update(|row, old| (old.truncate() + tangents[row]).normalize_or(old.truncate()).extend(old.w));
        self.stored_bounds = None;
        [positions, normals, tangents]
    }

    /// Reverses the order of each triangle's corners. Normals stay as they are.
    pub fn reverse_winding(&mut self) {
        let corners = self.topology.corners();
        if corners >= 3 {
            for indices in std::iter::once(&mut self.position_indices).chain(&mut self.vertex_indices) {
                for element in indices.edit().chunks_exact_mut(corners) {
                    element.swap(1, 2);
                }
            }
        }
    }

    pub(crate) fn turn(&mut self, turn: AxisTurn) {
        let morphs = self.morphs.iter_mut();
        let offsets = morphs.flat_map(|morph| [&mut morph.positions, &mut morph.normals, &mut morph.tangents]);
        for stream in offsets.chain([&mut self.positions, &mut self.normals]) {
            stream.update(|_, vector| turn.vec3(vector));
        }
        self.transform_splats(|_| turn.matrix().matrix3);
        self.precise_positions.update(|_, position| turn.dvec3(position));
        self.tangents.update(|_, tangent| turn.vec3(tangent.truncate()).extend(tangent.w));
        self.stored_bounds = self.stored_bounds.map(|bounds| bounds.turned(turn));
    }

    fn is_mostly_mirrored(&self, linear: impl Fn(usize) -> DMat3 + Sync) -> bool {
        let positions = (0..self.positions.len()).into_par_iter().with_min_len(GRAIN);
        positions.filter(|&position| linear(position).determinant() < 0.0).count() * 2 > self.positions.len()
    }

    /// Copies each vertex whose normal and tangent several positions share. Returns a function from a vertex to its
    /// position.
    fn split_shared_frames(&mut self) -> impl Fn(usize) -> usize + Sync + use<> {
        let has_frames = !(self.normals.is_empty() && self.tangents.is_empty()) || self.has_splats();
        let corners = self.position_indices.clone();
        let owners = (has_frames && self.vertex_indices.is_some()).then(|| self.split_vertices(&corners));
        // An unused vertex has no position, and any will do.
        move |vertex| owners.as_ref().map_or(vertex, |it| if it[vertex] == NONE { 0 } else { it[vertex] as usize })
    }

    fn transform_frames_by_position(&mut self, linear: impl Fn(usize) -> DMat3 + Sync, mirrored: bool) {
        if !self.positions.is_empty() {
            let position_of = self.split_shared_frames();
            let with_normal_matrix = |linear: DMat3| (linear, normal_matrix(&linear));
            self.transform_frames(|vertex| with_normal_matrix(linear(position_of(vertex))), mirrored);
        }
    }

    /// Transforms the normals, tangents and splats. `matrices` gives the matrix for the tangent of a vertex, and that
    /// for its normal.
    fn transform_frames(&mut self, matrices: impl Fn(usize) -> (DMat3, DMat3) + Sync, mirrored: bool) {
        self.transform_splats(|vertex| matrices(vertex).0);
        for morph in &mut self.morphs {
            morph.normals.update(|row, offset| {
                transform_direction(&matrices(row).1, self.normals.get(row).copied().unwrap_or(offset), offset)
            });
            morph.tangents.update(|row, offset| {
                transform_direction(
                    &matrices(row).0,
                    self.tangents.get(row).map_or(offset, |base| base.truncate()),
                    offset,
                )
            });
        }
        let transform_tangent = |linear: &DMat3, tangent: Vec4| {
            transform_direction(linear, tangent.truncate(), tangent.truncate()).extend(if mirrored {
                -tangent.w
            } else {
                tangent.w
            })
        };
        if self.normals.is_empty() || self.tangents.is_empty() {
            self.normals.update(|row, normal| transform_direction(&matrices(row).1, normal, normal));
            self.tangents.update(|row, tangent| transform_tangent(&matrices(row).0, tangent));
        } else {
            // Blending a skin's matrices is most of the work, so one pass serves both.
            let frames = self.normals.edit().par_iter_mut().zip(self.tangents.edit()).with_min_len(GRAIN);
            frames.enumerate().for_each(|(row, (normal, tangent))| {
                let (linear, for_normals) = matrices(row);
                *normal = transform_direction(&for_normals, *normal, *normal);
                *tangent = transform_tangent(&linear, *tangent);
            });
        }
        if mirrored {
            self.reverse_winding();
        }
        self.stored_bounds = None;
    }

    fn move_positions(&mut self, matrix: impl Fn(usize) -> DAffine3 + Sync) {
        for morph in &mut self.morphs {
            morph.positions.update(|row, offset| matrix(row).transform_vector3(offset.as_dvec3()).as_vec3());
        }
        self.place_positions(|row, position| matrix(row).transform_point3(position));
    }

    /// Replaces each position by `place(row, position)`, in 64 bits if it has precise positions.
    fn place_positions(&mut self, place: impl Fn(usize, DVec3) -> DVec3 + Sync) {
        if self.has_precise_positions() {
            let mut positions = self.all_positions();
            positions.update(place);
            self.set_precise_positions(positions);
        } else {
            self.positions.update(|row, position| place(row, position.as_dvec3()).as_vec3());
        }
    }
}
