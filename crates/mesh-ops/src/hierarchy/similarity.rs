//! Similarity transforms: a uniform scale, a rotation and a translation.

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};
use mesh_core::{Channel, Property, Trs};

/// How far from orthonormal the axes of a matrix may be, after its scale is taken out, for it to be a similarity.
const TOLERANCE: f64 = 1e-5;

/// A transform that scales the same along every axis, and so can be folded into a bone without shearing it.
#[derive(Clone, Copy, PartialEq)]
pub struct Similarity {
    translation: DVec3,
    rotation: DQuat,
    scale: f64,
}

impl Similarity {
    pub const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: 1.0 };

    /// `matrix` as a similarity; `None` if it shears or scales non-uniformly.
    pub fn of(matrix: &DAffine3) -> Option<Self> {
        if *matrix == DAffine3::IDENTITY {
            return Some(Self::IDENTITY);
        }
        let scale = matrix.matrix3.x_axis.length() * matrix.matrix3.determinant().signum();
        let rotation = matrix.matrix3 / scale;
        let is_rotation = (rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, TOLERANCE);
        is_rotation.then(|| Self {
            translation: matrix.translation,
            rotation: DQuat::from_mat3(&rotation).normalize(),
            scale,
        })
    }

    fn vector(&self, vector: DVec3) -> DVec3 {
        self.rotation * vector * self.scale
    }

    pub fn inverse(&self) -> Self {
        let undone = Self { translation: DVec3::ZERO, rotation: self.rotation.inverse(), scale: self.scale.recip() };
        Self { translation: -undone.vector(self.translation), ..undone }
    }

    /// The transform that applies `inner` first, and this one after it.
    pub fn then(&self, inner: &Self) -> Self {
        let translation = self.translation + self.vector(inner.translation);
        Self { translation, rotation: self.rotation * inner.rotation, scale: self.scale * inner.scale }
    }

    /// `trs` followed by this transform.
    pub fn fold_into(&self, trs: Trs) -> Trs {
        if *self == Self::IDENTITY {
            return trs;
        }
        let translation = self.translation + self.vector(trs.translation);
        Trs { translation, rotation: self.rotation * trs.unit_rotation(), scale: trs.scale * self.scale }
    }

    /// As [`fold_into`](Self::fold_into), for every key of a translation, rotation or scale channel.
    pub fn fold_into_keys(&self, channel: &mut Channel) {
        if *self == Self::IDENTITY {
            return;
        }
        let per_key = channel.values_per_key();
        let width = channel.width();
        for (index, value) in channel.values.edit().chunks_exact_mut(width).enumerate() {
            match channel.property {
                Property::Translation => {
                    // The tangents of a spline are directions.
                    let shift = if index % per_key == per_key / 2 { self.translation } else { DVec3::ZERO };
                    (shift + self.vector(Vec3::from_slice(value).as_dvec3())).as_vec3().write_to_slice(value);
                }
                Property::Rotation => {
                    (self.rotation * Quat::from_slice(value).as_dquat()).as_quat().write_to_slice(value)
                }
                _ => {
                    for factor in value {
                        *factor *= self.scale as f32;
                    }
                }
            }
        }
    }
}
