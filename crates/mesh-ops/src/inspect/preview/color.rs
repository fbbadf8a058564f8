//! sRGB, and the palettes. Light is summed and averaged in linear values.

use std::sync::LazyLock;

use mesh_core::glam::{Vec3, Vec4};

use crate::inspect::check::Rule;

pub fn linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::powf((encoded + 0.055) / 1.055, 2.4) }
}

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| linear(byte as f32 / 255.0)));

/// The linear values at which one byte gives way to the next.
static STEPS: LazyLock<[f32; 255]> = LazyLock::new(|| std::array::from_fn(|byte| linear((byte as f32 + 0.5) / 255.0)));

pub fn decode([red, green, blue, alpha]: [u8; 4]) -> Vec4 {
    let table = &*LINEAR;
    Vec4::new(table[usize::from(red)], table[usize::from(green)], table[usize::from(blue)], f32::from(alpha) / 255.0)
}

pub fn encode(color: Vec3, alpha: f32) -> [u8; 4] {
    let [red, green, blue] = color.to_array().map(|value| STEPS.partition_point(|&step| step <= value) as u8);
    [red, green, blue, (alpha * 255.0 + 0.5) as u8]
}

/// Steps round the hues by the golden ratio, so that near numbers look unlike however many there are.
pub fn of_piece(number: usize) -> Vec3 {
    let hue = ((0.58 + number as f64 * 0.618_033_988_749_895).fract() * 6.0) as f32;
    let channel = |center: f32| (2.0 - (hue - center).abs().min(6.0 - (hue - center).abs())).clamp(0.0, 1.0);
    (Vec3::new(channel(0.0), channel(2.0), channel(4.0)) * 0.68 + 0.27).map(linear)
}

/// A fault has the same colour in every picture.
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
        Rule::NonFinite | Rule::MissingTexture | Rule::MaxTriangles | Rule::MaxBones => 0xc8a878,
    };
    (color << 8 | 0xff).to_be_bytes()
}
