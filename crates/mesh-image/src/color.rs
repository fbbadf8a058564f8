//! Colour spaces, and the sRGB transfer function of IEC 61966-2-1.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};

/// What the red, green and blue values of an image or of a vertex mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorSpace {
    /// Colours in the sRGB encoding, as in base colour and emissive textures.
    Srgb,
    /// Plain numbers, as in normal, roughness and metallic maps.
    Linear,
}

/// The linear value of each sRGB byte.
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f32 / 255.0)));

/// The linear values at which one sRGB byte gives way to the next.
static THRESHOLDS: LazyLock<[f32; 255]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear((byte as f32 + 0.5) / 255.0)));

/// The largest 16-bit value.
const FULL_16: f32 = 65535.0;

/// How far a value may be from a byte's, in steps of a byte, to count as that byte. This allows for text with six
/// decimals, and is far less than a step of 16 bits.
const BYTE_TOLERANCE: f32 = 2e-4;

/// Converts the 8-bit values that most vertex colours have, without computing a power.
struct ByteTables {
    /// The linear value of each sRGB byte, rounded to 16 bits. That keeps all bytes apart, and a file can store it in
    /// half the size of a float.
    linear_of_srgb: [f32; 256],
    /// The inverse: for each of those 16-bit values, its sRGB byte. The other entries are 0.
    srgb_byte_of_linear: Vec<u8>,
    /// The sRGB value of each linear byte.
    srgb_of_linear: [f32; 256],
}

static BYTE_TABLES: LazyLock<ByteTables> = LazyLock::new(|| {
    let steps = LINEAR.map(|linear| (linear * FULL_16).round());
    let mut srgb_byte_of_linear = vec![0; 1 << 16];
    for byte in 0..=u8::MAX {
        srgb_byte_of_linear[steps[usize::from(byte)] as usize] = byte;
    }
    ByteTables {
        linear_of_srgb: steps.map(|step| step / FULL_16),
        srgb_byte_of_linear,
        srgb_of_linear: std::array::from_fn(|byte| linear_to_srgb(byte as f32 / 255.0)),
    }
});

/// The byte that `value`, from 0 to 1, stands for, if it stands for one.
#[inline]
fn as_byte(value: f32) -> Option<usize> {
    let byte = (value * 255.0 + 0.5) as u8;
    ((value * 255.0 - f32::from(byte)).abs() <= BYTE_TOLERANCE).then_some(byte.into())
}

impl ByteTables {
    #[inline]
    fn decode(&self, encoded: f32) -> f32 {
        as_byte(encoded).map_or_else(|| srgb_to_linear(encoded), |byte| self.linear_of_srgb[byte])
    }

    #[inline]
    fn encode(&self, linear: f32) -> f32 {
        let srgb_byte = self.srgb_byte_of_linear[usize::from((linear * FULL_16 + 0.5) as u16)];
        if self.linear_of_srgb[usize::from(srgb_byte)] == linear {
            return f32::from(srgb_byte) / 255.0;
        }
        as_byte(linear).map_or_else(|| linear_to_srgb(linear), |byte| self.srgb_of_linear[byte])
    }
}

impl ColorSpace {
    /// A colour of this space in the `target` space, with the same alpha. An 8-bit sRGB value becomes a 16-bit linear
    /// one, and converts back to exactly what it was.
    #[inline]
    pub fn convert(self, color: Vec4, target: Self) -> Vec4 {
        let tables = &*BYTE_TABLES;
        match target {
            _ if target == self => color,
            Self::Linear => color.truncate().map(|value| tables.decode(value)).extend(color.w),
            Self::Srgb => color.truncate().map(|value| tables.encode(value)).extend(color.w),
        }
    }

    /// A pixel of this colour space as linear values from 0 to 1, in which light can be summed and averaged.
    #[inline]
    pub fn to_linear(self, pixel: [u8; 4]) -> Vec4 {
        let [red, green, blue, alpha] = pixel;
        match self {
            Self::Srgb => {
                let table = &*LINEAR;
                let alpha = f32::from(alpha) / 255.0;
                Vec4::new(table[usize::from(red)], table[usize::from(green)], table[usize::from(blue)], alpha)
            }
            Self::Linear => Vec4::from(pixel.map(f32::from)) / 255.0,
        }
    }
}

/// The linear value of an sRGB value, both from 0 to 1.
#[inline]
pub fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::powf((encoded + 0.055) / 1.055, 2.4) }
}

/// The sRGB value of a linear value, both from 0 to 1.
#[inline]
pub fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055 }
}

/// The sRGB pixel that is nearest to a linear colour and an alpha, all from 0 to 1.
#[inline]
pub fn linear_to_srgb8(color: Vec3, alpha: f32) -> [u8; 4] {
    let [red, green, blue] = color.to_array().map(|value| THRESHOLDS.partition_point(|&step| step <= value) as u8);
    [red, green, blue, (alpha * 255.0 + 0.5) as u8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_srgb_byte_survives_a_round_trip() {
        for byte in 0..=u8::MAX {
            let linear = ColorSpace::Srgb.to_linear([byte; 4]);
            assert_eq!(linear_to_srgb8(linear.truncate(), linear.w), [byte; 4]);
        }
    }

    #[test]
    fn converting_there_and_back_keeps_bytes_exactly_and_other_values_nearly() {
        use ColorSpace::{Linear, Srgb};
        let there_and_back = |color| Linear.convert(Srgb.convert(color, Linear), Srgb);
        for byte in 0..=u8::MAX {
            let color = Vec4::splat(f32::from(byte) / 255.0);
            assert_eq!(there_and_back(color), color);
        }
        let fine = Vec4::new(0.123, -0.5, 3.3, 0.7);
        assert!(there_and_back(fine).abs_diff_eq(fine, 1e-5));
        assert!(Srgb.convert(Vec4::NAN, Linear).is_nan() && Linear.convert(Vec4::NAN, Srgb).is_nan());
    }

    #[test]
    fn only_the_colours_of_srgb_are_curved() {
        let half = 128.0 / 255.0;
        assert!(ColorSpace::Srgb.to_linear([128; 4]).abs_diff_eq(Vec3::splat(0.21586).extend(half), 1e-5));
        assert_eq!(ColorSpace::Linear.to_linear([128; 4]), Vec4::splat(half));
    }
}
