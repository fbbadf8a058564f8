use std::fmt;
use std::ops::Neg;

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

/// A coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The X axis.
    X,
    /// The Y axis.
    Y,
    /// The Z axis.
    Z,
}

impl fmt::Display for Axis {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// A rotation that takes axes to axes. It only moves and negates numbers, so it is exactly reversible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxisTurn {
    /// The old coordinate that each new one is taken from.
    sources: [usize; 3],
    negated: [bool; 3],
}

impl AxisTurn {
    /// The quarter turn that takes `from` to `to`; from Y to Z it is (x, y, z) to (x, -z, y).
    pub fn between(from: Axis, to: Axis) -> Self {
        let mut sources = [0, 1, 2];
        let mut negated = [false; 3];
        sources.swap(from as usize, to as usize);
        negated[from as usize] = from != to;
        Self { sources, negated }
    }

    /// The turn that `matrix` is, if it is one.
    pub(crate) fn from_matrix(matrix: &DAffine3) -> Option<Self> {
        let rows = [0, 1, 2].map(|row| matrix.matrix3.row(row));
        let turn = Self {
            sources: rows.map(|row| row.abs().max_position()),
            negated: rows.map(|row| row.element_sum() < 0.0),
        };
        (turn.matrix() == *matrix && matrix.matrix3.determinant() == 1.0).then_some(turn)
    }

    /// The turn as a matrix.
    pub fn matrix(&self) -> DAffine3 {
        let [x, y, z] = DVec3::AXES.map(|axis| self.dvec3(axis));
        DAffine3::from_mat3(DMat3::from_cols(x, y, z))
    }

    fn apply<T: Copy + Neg<Output = T>>(&self, vector: [T; 3]) -> [T; 3] {
        [0, 1, 2].map(|axis| if self.negated[axis] { -vector[self.sources[axis]] } else { vector[self.sources[axis]] })
    }

    /// Turns a point or a direction.
    pub(crate) fn vec3(&self, vector: Vec3) -> Vec3 {
        self.apply(vector.to_array()).into()
    }

    /// Turns a point or a direction.
    pub(crate) fn dvec3(&self, vector: DVec3) -> DVec3 {
        self.apply(vector.to_array()).into()
    }

    /// The same scale factors, along the turned axes.
    pub(crate) fn factors<T: Copy>(&self, factors: [T; 3]) -> [T; 3] {
        self.sources.map(|source| factors[source])
    }

    /// The same rotation, about the turned axis.
    pub(crate) fn quat(&self, rotation: Quat) -> Quat {
        Quat::from_vec4(self.vec3(rotation.xyz()).extend(rotation.w))
    }

    pub(crate) fn dquat(&self, rotation: DQuat) -> DQuat {
        DQuat::from_vec4(self.dvec3(rotation.xyz()).extend(rotation.w))
    }

    /// The same transform, between turned spaces.
    pub(crate) fn affine(&self, matrix: &DAffine3) -> DAffine3 {
        let [x, y, z] = self.apply([0, 1, 2].map(|column| self.dvec3(matrix.matrix3.col(column))));
        DAffine3::from_cols(x, y, z, self.dvec3(matrix.translation))
    }
}
