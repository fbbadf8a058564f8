//! The colours that tell pieces and faults apart.

use mesh_core::glam::Vec3;
use mesh_image::srgb_to_linear;

use crate::inspect::check::Rule;

/// The colour of piece `number`. Hues advance by the golden ratio, so that neighbouring numbers
/// always look different.
pub fn of_piece(number: usize) -> Vec3 {
    const FIRST_HUE: f64 = 0.58;
    const GOLDEN_RATIO_FRACTION: f64 = 0.618_033_988_749_895;
    // The sRGB channels stay within this range, which gives pastel colours.
    const CHANNEL_MIN: f32 = 0.27;
    const CHANNEL_RANGE: f32 = 0.68;
    let hue = ((FIRST_HUE + number as f64 * GOLDEN_RATIO_FRACTION).fract() * 6.0) as f32;
    let channel = |center: f32| (2.0 - (hue - center).abs().min(6.0 - (hue - center).abs())).clamp(0.0, 1.0);
    (Vec3::new(channel(0.0), channel(2.0), channel(4.0)) * CHANNEL_RANGE + CHANNEL_MIN).map(srgb_to_linear)
}

/// The sRGB colour that marks a rule's findings, which is the same in every picture.
pub fn of_rule(rule: Rule) -> [u8; 4] {
    let color: u32 = match rule {
        Rule::DuplicateVertices => 0xff66f0,
        Rule::TJunctions => 0x66ff66,
        Rule::NonManifold => 0xff4d4d,
        Rule::OpenEdges => 0xffd21f,
        Rule::Winding => 0x2ee6ff,
        Rule::InsideOut => 0xff9429,
        Rule::Degenerate => 0xb98cff,
        Rule::Normals => 0x4d8cff,
        Rule::Tangents => 0x1fc7a0,
        Rule::Weights => 0xc7f01f,
        Rule::UvOverlap => 0xff8c9e,
        _ => 0xc8a878,
    };
    (color << 8 | 0xff).to_be_bytes()
}
