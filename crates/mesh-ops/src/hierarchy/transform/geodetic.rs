//! Bends flat ground over an ellipsoid.
//!
//! The flat coordinates are an azimuthal equidistant map about the origin, so every point keeps its distance and
//! bearing from there. Geodesics follow Vincenty, "Direct and Inverse Solutions of Geodesics on the Ellipsoid" (1975).

use glam::{DAffine3, DMat3, DQuat, DVec3};
use mesh_core::{Axis, AxisTurn};

/// The iteration for a geodesic's arc ends after this many rounds, or at this relative change.
const MAX_ITERATIONS: usize = 40;
const ARC_TOLERANCE: f64 = 1e-15;

/// The step of a finite difference, as a share of the ellipsoid's radius.
const DERIVATIVE_STEP: f64 = 1e-8;

/// An ellipsoid of revolution, in scene units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipsoid {
    /// The radius at the equator, in metres.
    pub equatorial_radius: f64,
    /// The share by which the polar radius is shorter.
    pub flattening: f64,
}

impl Ellipsoid {
    /// The ellipsoid of GPS, in metres.
    pub const WGS84: Self = Self { equatorial_radius: 6_378_137.0, flattening: 1.0 / 298.257_223_563 };
    /// The Geodetic Reference System 1980, in metres.
    pub const GRS80: Self = Self { equatorial_radius: 6_378_137.0, flattening: 1.0 / 298.257_222_101 };
}

/// Where on an ellipsoid a scene's origin lies. The bent scene keeps that origin, and its axes there.
#[derive(Clone, Debug)]
pub struct Geodetic {
    ellipsoid: Ellipsoid,
    altitude: f64,
    /// The sine and cosine of the origin's reduced latitude.
    reduced: (f64, f64),
    /// From the scene's axes to east, north and up.
    to_map: DMat3,
    /// From the ellipsoid's own coordinates, with the origin on the prime meridian, to the scene's.
    to_scene: DAffine3,
}

impl Geodetic {
    /// `latitude` is in degrees. East is X, and north is Y where Z is `up` and -Z where Y is. The shape is the same
    /// at every longitude.
    pub fn new(ellipsoid: Ellipsoid, latitude: f64, altitude: f64, up: Axis) -> Self {
        let (sine, cosine) = libm::sincos(latitude.to_radians());
        let reduced = libm::sincos(libm::atan2((1.0 - ellipsoid.flattening) * sine, cosine));
        let to_map = AxisTurn::between(up, Axis::Z).matrix().matrix3;
        let mut this = Self { ellipsoid, altitude, reduced, to_map, to_scene: DAffine3::IDENTITY };
        let axes = DMat3::from_cols(DVec3::Y, DVec3::new(-sine, 0.0, cosine), DVec3::new(cosine, 0.0, sine));
        this.to_scene = DAffine3::from_mat3_translation(axes * to_map, this.on_ellipsoid(DVec3::ZERO)).inverse();
        this
    }

    /// The point that is so far east, north and up of the origin, in the ellipsoid's own coordinates.
    fn on_ellipsoid(&self, map: DVec3) -> DVec3 {
        let Ellipsoid { equatorial_radius: a, flattening: f } = self.ellipsoid;
        let (b, (sin_start, cos_start)) = (a * (1.0 - f), self.reduced);
        let (distance, bearing) = (map.truncate().length(), map.truncate().normalize_or(glam::DVec2::Y));
        let start_arc = libm::atan2(sin_start, cos_start * bearing.y);
        let sin_azimuth = cos_start * bearing.x;
        let cos2_azimuth = 1.0 - sin_azimuth * sin_azimuth;
        let u2 = cos2_azimuth * (a * a - b * b) / (b * b);
        let series_a = 1.0 + u2 / 16384.0 * (4096.0 + u2 * (-768.0 + u2 * (320.0 - 175.0 * u2)));
        let series_b = u2 / 1024.0 * (256.0 + u2 * (-128.0 + u2 * (74.0 - 47.0 * u2)));
        let terms = |arc: f64| (libm::sincos(arc), libm::cos(2.0 * start_arc + arc));
        let mut arc = distance / (b * series_a);
        // Each round gains the digits of the flattening.
        for _ in 0..MAX_ITERATIONS {
            let ((sine, cosine), middle) = terms(arc);
            let third = series_b / 6.0 * middle * (4.0 * sine * sine - 3.0) * (4.0 * middle * middle - 3.0);
            let second = series_b / 4.0 * (cosine * (2.0 * middle * middle - 1.0) - third);
            let next = distance / (b * series_a) + series_b * sine * (middle + second);
            if (next - std::mem::replace(&mut arc, next)).abs() <= ARC_TOLERANCE * next {
                break;
            }
        }
        let ((sine, cosine), middle) = terms(arc);
        let sin_reduced = sin_start * cosine + cos_start * sine * bearing.y;
        let round_axis = glam::DVec2::new(cos_start * cosine - sin_start * sine * bearing.y, sine * bearing.x);
        let c = f / 16.0 * cos2_azimuth * (4.0 + f * (4.0 - 3.0 * cos2_azimuth));
        let lag =
            (1.0 - c) * f * sin_azimuth * (arc + c * sine * (middle + c * cosine * (2.0 * middle * middle - 1.0)));
        let (sin_lag, cos_lag) = libm::sincos(-lag);
        let on_sphere = glam::DVec2::new(cos_lag, sin_lag).rotate(round_axis).extend(sin_reduced);
        let radii = DVec3::new(a, a, b);
        on_sphere * radii + (on_sphere / radii).normalize() * (self.altitude + map.z)
    }

    pub(super) fn bend(&self, point: DVec3) -> DVec3 {
        self.to_scene.transform_point3(self.on_ellipsoid(self.to_map * point))
    }

    /// The derivative of [`bend`](Self::bend).
    pub(super) fn slope(&self, point: DVec3) -> DMat3 {
        let (step, here) = (self.ellipsoid.equatorial_radius * DERIVATIVE_STEP, self.bend(point));
        let [x, y, z] = DVec3::AXES.map(|axis| (self.bend(point + axis * step) - here) / step);
        DMat3::from_cols(x, y, z)
    }

    /// The motion that takes a rigid thing at `point` along with the ground.
    pub(super) fn rigid_at(&self, point: DVec3) -> DAffine3 {
        let up = self.to_map.row(2);
        let rotation = DQuat::from_rotation_arc(up, (self.slope(point) * up).normalize_or(up));
        DAffine3::from_rotation_translation(rotation, self.bend(point) - rotation * point)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line from Flinders Peak to Buninyong, which is the worked example of the Australian geodetic datum.
    #[test]
    fn a_surveyed_line_ends_where_it_should() {
        let degrees = |whole: f64, minutes: f64, seconds: f64| whole + minutes / 60.0 + seconds / 3600.0;
        let start = Geodetic::new(Ellipsoid::GRS80, -degrees(37.0, 57.0, 3.72030), 0.0, Axis::Z);
        let (east, north) = degrees(306.0, 52.0, 5.37).to_radians().sin_cos();
        let end = start.on_ellipsoid(DVec3::new(east, north, 0.0) * 54_972.271);

        let (sine, cosine) = (-degrees(37.0, 39.0, 10.15610)).to_radians().sin_cos();
        let longitude = (degrees(143.0, 55.0, 35.38390) - degrees(144.0, 25.0, 29.52440)).to_radians();
        let squared_eccentricity = 0.006_694_380_022_90;
        let radius = 6_378_137.0 / (1.0 - squared_eccentricity * sine * sine).sqrt();
        let direction =
            DVec3::new(cosine * longitude.cos(), cosine * longitude.sin(), (1.0 - squared_eccentricity) * sine);
        assert!(end.distance(direction * radius) < 0.005, "{}", end.distance(direction * radius));
    }
}
