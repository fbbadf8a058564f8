//! Cutting planes.

use glam::{DVec3, Vec3};

/// A point this close to a plane is on it.
pub const ON_PLANE: f64 = 0.25;

/// The points `x` for which `normal · x = distance`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plane {
    /// Of unit length, and pointing to the front.
    pub normal: DVec3,
    pub distance: f64,
}

impl Plane {
    /// The plane through `point` whose normal is along `direction`.
    pub fn through(point: DVec3, direction: DVec3) -> Self {
        let normal = direction.normalize_or(DVec3::X);
        Self { normal, distance: normal.dot(point) }
    }

    /// The supporting plane of `points` with this normal: the nearest one that has them all behind it.
    pub fn touching(normal: DVec3, points: &[Vec3]) -> Self {
        Self { normal, distance: points.iter().map(|point| normal.dot(point.as_dvec3())).fold(f64::MIN, f64::max) }
    }

    /// The signed distance of `point`, which is positive in front.
    #[inline]
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.distance
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, distance: -self.distance }
    }

    pub fn project(&self, point: DVec3) -> DVec3 {
        point - self.normal * self.height(point)
    }
}
