//! Short integer codes for unit vectors and unit quaternions, in the forms that meshoptimizer's filters define.
//!
//! A direction is a point on an unfolded octahedron (Cigolle and others, "A Survey of Efficient Representations for
//! Independent Unit Vectors", 2014). A quaternion is its three smallest components. Both decode to integers.

use std::f64::consts::SQRT_2;
use std::ops::RangeInclusive;

use glam::{DVec3, DVec4};

/// The integer that stands for 1 in an 8-bit direction.
pub const DIRECTION_ONE: i32 = i8::MAX as i32;

/// The integer that stands for 1 in a 16-bit quaternion.
pub const QUATERNION_ONE: i32 = i16::MAX as i32;

/// The bits for each component at which a decoded quaternion gives its code back. With 16, two codes decode alike.
pub const QUATERNION_BITS: RangeInclusive<u32> = 4..=15;

/// Rounds halves away from zero. `f64::round` would be a library call for each number.
pub fn nearest(value: f64) -> i32 {
    (value + 0.5f64.copysign(value)) as i32
}

/// The direction at `u` and `v` in a square that reaches from `-one` to `one`, as integers of about the length `full`.
pub fn decode_direction([u, v, one]: [i32; 3], full: i32) -> [i32; 3] {
    let height = one - u.abs() - v.abs();
    // The lower half of the octahedron lies in the corners of the square.
    let unfolded = |side: i32| if side < 0 { side - height.min(0) } else { side + height.min(0) };
    let direction = DVec3::from([unfolded(u), unfolded(v), height].map(f64::from));
    (direction.normalize_or_zero() * f64::from(full)).to_array().map(nearest)
}

/// A decoded direction at unit length; zero if it has none.
pub fn unit_direction(decoded: [i32; 3]) -> DVec3 {
    DVec3::from(decoded.map(f64::from)).normalize_or_zero()
}

/// The 8-bit code that decodes closest to `direction`, and what it decodes to.
pub fn encode_direction(direction: DVec3) -> ([i32; 3], [i32; 3]) {
    let direction = direction.normalize_or(DVec3::Z);
    let DVec3 { x, y, z } = direction / direction.abs().element_sum();
    let folded = if z < 0.0 { [(1.0 - y.abs()).copysign(x), (1.0 - x.abs()).copysign(y)] } else { [x, y] };
    let [u, v] = folded.map(|side| (side * f64::from(DIRECTION_ONE)).floor() as i32);
    let mut best = (f64::NEG_INFINITY, [0; 3], [0; 3]);
    for [u, v] in [[u, v], [u + 1, v], [u, v + 1], [u + 1, v + 1]] {
        let code = [u, v, DIRECTION_ONE].map(|side| side.clamp(-DIRECTION_ONE, DIRECTION_ONE));
        let decoded = decode_direction(code, DIRECTION_ONE);
        let cosine = unit_direction(decoded).dot(direction);
        if cosine > best.0 {
            best = (cosine, code, decoded);
        }
    }
    (best.1, best.2)
}

/// The 16-bit quaternion of a code. The last number of the code has the place of the largest component in its two
/// lowest bits, and with those set it is the scale of the other three.
pub fn decode_quaternion([a, b, c, tag]: [i32; 4]) -> [i32; 4] {
    let one = f64::from(tag | 3);
    let largest_at = (tag & 3) as usize;
    let smaller = DVec3::from([a, b, c].map(f64::from)) / (one * SQRT_2);
    let largest = (1.0 - smaller.length_squared()).max(0.0).sqrt();
    let from_largest = (DVec4::from((largest, smaller)) * f64::from(QUATERNION_ONE)).to_array().map(nearest);
    std::array::from_fn(|at| from_largest[(at + 4 - largest_at) % 4])
}

/// The code of a unit quaternion with `bits` for each component, leaving out the component at `largest_at`.
pub fn encode_quaternion(quaternion: DVec4, largest_at: usize, bits: u32) -> [i32; 4] {
    let one = (1 << (bits - 1)) - 1;
    let scale = (f64::from(one) * SQRT_2).copysign(quaternion[largest_at]);
    let [a, b, c] = [1, 2, 3].map(|step| nearest(quaternion[(largest_at + step) % 4] * scale).clamp(-one, one));
    [a, b, c, (one & !3) | largest_at as i32]
}

/// A unit quaternion as it comes back from a code with `bits` for each component.
pub fn round_quaternion(quaternion: DVec4, bits: u32) -> [i32; 4] {
    decode_quaternion(encode_quaternion(quaternion, quaternion.abs().max_position(), bits))
}

/// The code with `bits` for each component that decodes to exactly `decoded`, if there is one.
pub fn exact_quaternion_code(decoded: [i32; 4], bits: u32) -> Option<[i32; 4]> {
    let quaternion = DVec4::from(decoded.map(f64::from)) / f64::from(QUATERNION_ONE);
    // Where two components are about equal, the one that was left out need not be the larger after rounding.
    let mut codes = (0..4).map(|largest_at| encode_quaternion(quaternion, largest_at, bits));
    codes.find(|&code| decode_quaternion(code) == decoded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_decoded_direction_is_encoded_without_loss() {
        for u in -DIRECTION_ONE..=DIRECTION_ONE {
            for v in -DIRECTION_ONE..=DIRECTION_ONE {
                let decoded = decode_direction([u, v, DIRECTION_ONE], DIRECTION_ONE);
                assert_eq!(encode_direction(unit_direction(decoded)).1, decoded, "{u} {v}");
            }
        }
    }

    #[test]
    fn a_rounded_quaternion_is_within_a_step_and_is_encoded_without_loss() {
        let mut random = fastrand::Rng::with_seed(5);
        for bits in QUATERNION_BITS {
            for _ in 0..2000 {
                let quaternion = DVec4::from([(); 4].map(|()| 2.0 * random.f64() - 1.0)).normalize();
                let rounded = round_quaternion(quaternion, bits);
                let unit = DVec4::from(rounded.map(f64::from)).normalize();
                let step = SQRT_2 / f64::from((1 << bits) - 2);
                assert!(unit.distance(quaternion).min(unit.distance(-quaternion)) < 2.0 * step, "{quaternion}");
                assert!(exact_quaternion_code(rounded, bits).is_some(), "{rounded:?} with {bits} bits");
            }
        }
    }
}
