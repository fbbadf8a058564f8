//! Colour spaces, and the sRGB transfer function of IEC 61966-2-1.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};

/// What the red, green and blue values of an image mean.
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

impl ColorSpace {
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
    fn only_the_colours_of_srgb_are_curved() {
        let half = 128.0 / 255.0;
        assert!(ColorSpace::Srgb.to_linear([128; 4]).abs_diff_eq(Vec3::splat(0.21586).extend(half), 1e-5));
        assert_eq!(ColorSpace::Linear.to_linear([128; 4]), Vec4::splat(half));
    }
}
