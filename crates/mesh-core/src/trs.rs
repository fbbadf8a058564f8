use glam::{DAffine3, DMat3, DQuat, DVec3};

/// The largest cosine between two axes of a matrix that rounding to 32 bits explains.
const MAX_SHEAR: f64 = 1e-6;

/// A transform that scales, then rotates, then translates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// The translation, applied last.
    pub translation: DVec3,
    /// The rotation as it was stored, which may be a little off unit length.
    pub rotation: DQuat,
    /// The scale along each axis, applied first.
    pub scale: DVec3,
}

impl Trs {
    /// Moves nothing.
    pub const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// The rotation at unit length; the identity for a zero quaternion.
    pub fn unit_rotation(&self) -> DQuat {
        glam::DVec4::from(self.rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
    }

    /// The same transform as a matrix.
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.unit_rotation(), self.translation)
    }

    /// The parts of `matrix`, unless it has more shear than the rounding of 32-bit numbers leaves.
    pub fn exactly(matrix: &DAffine3) -> Option<Self> {
        let axes = [0, 1, 2].map(|axis| matrix.matrix3.col(axis).normalize_or_zero());
        (0..3).all(|axis| axes[axis].dot(axes[(axis + 1) % 3]).abs() < MAX_SHEAR).then(|| Self::nearest_to(matrix))
    }

    /// The rotation and the translation of `matrix`, without its scale, mirror or shear.
    pub fn rigid_part(matrix: &DAffine3) -> DAffine3 {
        let parts = Self::nearest_to(matrix);
        DAffine3::from_rotation_translation(parts.rotation, parts.translation)
    }

    /// The parts of `matrix`. Shear is lost, and a mirror becomes a negative X scale.
    pub fn nearest_to(matrix: &DAffine3) -> Self {
        let DMat3 { x_axis, y_axis, z_axis } = matrix.matrix3;
        let sign = if matrix.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
        // A collapsed axis has no direction of its own, so it takes one from the others.
        let x = (x_axis * sign).try_normalize().or(y_axis.cross(z_axis).try_normalize()).unwrap_or(DVec3::X);
        let y = y_axis.reject_from_normalized(x).try_normalize().or(z_axis.cross(x).try_normalize());
        let y = y.unwrap_or(if x == DVec3::X { DVec3::Y } else { x.any_orthonormal_vector() });
        Self {
            translation: matrix.translation,
            rotation: DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize(),
            scale: DVec3::new(x_axis.length() * sign, y_axis.length(), z_axis.length()),
        }
    }
}

/// A node's transform relative to its parent, in the form in which it was given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LocalTransform {
    /// A translation, a rotation and a scale, which clips can animate.
    Trs(Trs),
    /// A matrix as the source gave it, possibly with shear.
    Matrix(DAffine3),
}

impl Default for LocalTransform {
    fn default() -> Self {
        Self::Trs(Trs::IDENTITY)
    }
}

impl LocalTransform {
    /// `matrix` in parts, unless it has shear.
    pub fn of(matrix: &DAffine3) -> Self {
        Trs::exactly(matrix).map_or(Self::Matrix(*matrix), Self::Trs)
    }

    /// The transform as a matrix.
    pub fn matrix(&self) -> DAffine3 {
        match self {
            Self::Trs(trs) => trs.matrix(),
            Self::Matrix(matrix) => *matrix,
        }
    }

    /// The transform in parts; see [`Trs::nearest_to`].
    pub fn trs(&self) -> Trs {
        match self {
            Self::Trs(trs) => *trs,
            Self::Matrix(matrix) => Trs::nearest_to(matrix),
        }
    }
}

/// The inverse of `matrix`, or the identity where it has none.
pub fn inverse_or_identity(matrix: &DAffine3) -> DAffine3 {
    Some(matrix.inverse()).filter(DAffine3::is_finite).unwrap_or(DAffine3::IDENTITY)
}

/// Finds the rotation `V` for which the columns of `matrix * V` are at right angles, and returns that product and `V`.
/// The lengths of those columns are the singular values. This is the one-sided Jacobi method (Hestenes, 1958).
pub fn orthogonalize(matrix: &DMat3) -> (DMat3, DMat3) {
    /// How often the method goes over the three pairs of columns.
    const SWEEPS: usize = 12;
    /// Two columns whose squared cosine is below this are orthogonal.
    const ORTHOGONAL_COSINE_SQUARED: f64 = 1e-24;
    let mut columns = DVec3::AXES.map(|axis| *matrix * axis);
    let mut turned = DVec3::AXES;
    for (a, b) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(3 * SWEEPS) {
        let [first, second] = [a, b].map(|at| columns[at].length_squared());
        let product = columns[a].dot(columns[b]);
        if product * product > ORTHOGONAL_COSINE_SQUARED * first * second {
            let ratio = (second - first) / (2.0 * product);
            let tangent = ratio.signum() / (ratio.abs() + (1.0 + ratio * ratio).sqrt());
            let cosine = (1.0 + tangent * tangent).sqrt().recip();
            for axes in [&mut columns, &mut turned] {
                (axes[a], axes[b]) = ((axes[a] - axes[b] * tangent) * cosine, (axes[b] + axes[a] * tangent) * cosine);
            }
        }
    }
    (DMat3::from_cols(columns[0], columns[1], columns[2]), DMat3::from_cols(turned[0], turned[1], turned[2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mirrored_and_collapsed_matrices_decompose() {
        for scale in [DVec3::new(1.0, -2.0, 3.0), DVec3::new(0.0, 2.0, 3.0), DVec3::new(2.0, 0.0, 1.0), DVec3::ZERO] {
            let matrix = DAffine3::from_scale_rotation_translation(scale, DQuat::from_rotation_y(0.7), DVec3::ONE);
            assert!(Trs::nearest_to(&matrix).matrix().abs_diff_eq(matrix, 1e-12), "{scale}");
        }
    }
}
