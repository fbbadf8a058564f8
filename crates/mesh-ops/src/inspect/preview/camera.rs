//! An orthographic camera, which projects world space to the samples of a picture.

use mesh_core::glam::{DMat3, DVec2, DVec3, Vec3};
use mesh_core::{Axis, AxisTurn};

use super::Options;
use super::band::SAMPLES;

/// The fraction of the picture's width or height that the scene fills.
const FILL: f64 = 0.9;
/// The smallest width or height that is fitted, as a fraction of the depth. Otherwise a needle seen
/// end on would have its rounding errors fill the picture.
const MIN_SIZE_PER_DEPTH: f64 = 1e-4;

pub struct Camera {
    /// From world axes to axes that point right, up and at the viewer.
    pub rotation: DMat3,
    center: DVec3,
    scale: f64,
    middle: DVec2,
}

impl Camera {
    pub fn rotation(options: &Options) -> DMat3 {
        DMat3::from_rotation_x(options.elevation.to_radians())
            * DMat3::from_rotation_y(-options.azimuth.to_radians())
            * AxisTurn::between(options.up, Axis::Y).matrix().matrix3
    }

    /// The camera that fits `points` into the picture. `None` if no point is finite.
    pub fn fitted(rotation: DMat3, points: impl Iterator<Item = Vec3>, options: &Options) -> Option<Self> {
        let turned = points.filter(|point| point.is_finite()).map(|point| rotation * point.as_dvec3());
        let (min, max) = turned.map(|point| (point, point)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let middle = DVec2::from_array(options.size.map(|pixels| (pixels * SAMPLES) as f64 / 2.0));
        let size = (max - min).truncate().max(DVec2::splat((max.z - min.z) * MIN_SIZE_PER_DEPTH));
        let scale = Some((2.0 * FILL * middle / size).min_element()).filter(|scale| scale.is_finite()).unwrap_or(1.0);
        Some(Self { rotation, center: (min + max) / 2.0, scale, middle })
    }

    /// Returns coordinates in samples: from the left, from the top, and away from the viewer.
    pub fn project(&self, point: DVec3) -> Vec3 {
        let at = (self.rotation * point - self.center) * self.scale;
        DVec3::new(self.middle.x + at.x, self.middle.y - at.y, -at.z).as_vec3()
    }
}
