//! Tangent frames as quantised quaternions.
//!
//! The normal is `q * Z` and the tangent `q * X`. The sign of `q.w` says whether `q * Y` runs along V or against it,
//! which makes it the opposite of the model's tangent sign.

use mesh_core::glam::{Mat3, Quat, Vec3, Vec4};

/// The stored value of 1.0.
const UNIT: f32 = 32767.0;

/// The engine keeps `w` at least this far from zero, so that it always has a sign.
const MIN_W: i16 = 32;

pub fn quantize(value: f32) -> i16 {
    (value * UNIT).round() as i16
}

/// The unit quaternion of four quantised numbers; `None` if all are zero.
pub fn dequantize(parts: [i16; 4]) -> Option<Quat> {
    Vec4::from(parts.map(f32::from)).try_normalize().map(Quat::from_vec4)
}

/// The normal and the tangent; both zero for a zero quaternion. A `short` frame has a sign in place of `w`.
pub fn decode(frame: [i16; 4], short: bool) -> (Vec3, Vec4) {
    let sign = if frame[3] < 0 { 1.0 } else { -1.0 };
    let rotation = if short {
        let axis = Vec4::from(frame.map(f32::from)).truncate() / UNIT;
        Some(Quat::from_vec4(axis.extend((1.0 - axis.length_squared()).max(0.0).sqrt())).normalize())
    } else {
        dequantize(frame)
    };
    rotation.map_or((Vec3::ZERO, Vec3::ZERO.extend(sign)), |rotation| {
        (rotation * Vec3::Z, (rotation * Vec3::X).extend(sign))
    })
}

pub fn encode(normal: Vec3, tangent: Vec4, short: bool) -> [i16; 4] {
    let z = normal.normalize_or(Vec3::Z);
    let x = tangent.truncate().normalize_or_zero().reject_from_normalized(z);
    let x = if x.length_squared() > 1e-8 { x.normalize() } else { z.any_orthonormal_vector() };
    let rotation = Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize();
    let [x, y, z, w] = if rotation.w < 0.0 { -rotation } else { rotation }.to_array().map(quantize);
    let sign = if tangent.w < 0.0 { 1 } else { -1 };
    if short { [x, y, z, 127 * sign] } else { [x, y, z, w.max(MIN_W)].map(|part| part * sign) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unmirrored_frame_has_negative_w() {
        assert_eq!(encode(Vec3::Z, Vec4::new(1.0, 0.0, 0.0, 1.0), false), [0, 0, 0, -32767]);
    }

    #[test]
    fn a_half_turn_keeps_its_sign() {
        for (sign, short) in [(1.0, false), (-1.0, false), (1.0, true), (-1.0, true)] {
            let tangent = Vec4::new(1.0, 0.0, 0.0, sign);
            let decoded = decode(encode(Vec3::NEG_Z, tangent, short), short);
            assert!(decoded.0.abs_diff_eq(Vec3::NEG_Z, 3e-3) && decoded.1.abs_diff_eq(tangent, 3e-3), "{decoded:?}");
        }
    }
}
