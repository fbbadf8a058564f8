//! Shrinks a texture in linear light, and enlarges it again as a GPU does.

use std::collections::VecDeque;
use std::sync::LazyLock;

use glam::{Vec3, Vec4};

use super::purpose::{Opacity, Purpose};
use crate::{ColorSpace, Picture, linear_to_srgb8};

/// The weight of a fully transparent texel's colour, so that an area of them keeps one.
const HIDDEN_WEIGHT: f32 = 1.0 / 4096.0;

/// The sRGB byte of each 16-bit linear value.
static SRGB_BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=u16::MAX).map(|linear| linear_to_srgb8(Vec3::splat(f32::from(linear) / 65535.0), 0.0)[0]).collect()
});

/// The pixel that is nearest to linear values from 0 to 1.
#[inline]
fn to_pixel(linear: Vec4, color_space: ColorSpace) -> [u8; 4] {
    let byte = |value: f32| (value * 255.0 + 0.5) as u8;
    match color_space {
        ColorSpace::Linear => linear.to_array().map(byte),
        ColorSpace::Srgb => {
            let table = &SRGB_BYTES[..];
            let curved = |value: f32| table[usize::from((value * 65535.0 + 0.5) as u16)];
            [curved(linear.x), curved(linear.y), curved(linear.z), byte(linear.w)]
        }
    }
}

/// The source texels that make one texel of the result, along one axis.
struct Taps {
    first: usize,
    /// They sum to 1.
    weights: Vec<f32>,
}

/// A sharp filter, which makes up for some of the blur that a GPU adds when it enlarges the result.
fn catmull_rom(distance: f32) -> f32 {
    match distance {
        ..1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
        ..2.0 => ((-0.5 * distance + 2.5) * distance - 4.0) * distance + 2.0,
        _ => 0.0,
    }
}

/// A filter without negative weights, which would ring around the edge of a cut-out.
fn tent(distance: f32) -> f32 {
    (1.0 - distance).max(0.0)
}

/// The taps for each of `to` texels that replace `from`. No filter reaches further than two texels of the result.
fn taps(from: usize, to: usize, filter: fn(f32) -> f32) -> Vec<Taps> {
    let step = from as f64 / to as f64;
    let scale = step.max(1.0);
    let taps_of = |texel: usize| {
        let center = (texel as f64 + 0.5) * step;
        let first = (center - 2.0 * scale).round() as usize;
        let end = ((center + 2.0 * scale).round() as usize).min(from);
        let weight = |source: usize| filter(((source as f64 + 0.5 - center) / scale).abs() as f32);
        let sum: f32 = (first..end).map(weight).sum();
        Taps { first, weights: (first..end).map(|source| weight(source) / sum).collect() }
    };
    (0..to).map(taps_of).collect()
}

impl Picture {
    /// The picture at another size, filtered as its `purpose` asks. Colours are averaged in linear light and weighted
    /// by their opacity, normals keep unit length, a mask keeps its coverage, and a palette gains no colour.
    #[must_use]
    pub fn resampled(&self, size: [usize; 2], purpose: &Purpose) -> Self {
        if size == self.size() {
            return self.clone();
        }
        if purpose.palette {
            return self.nearest(size);
        }
        let color_space = purpose.color_space();
        let mut result = if purpose.hides_transparent_texels() {
            let weighted = |pixel| {
                let linear = color_space.to_linear(pixel);
                linear.with_w(1.0) * (linear.w + HIDDEN_WEIGHT)
            };
            self.filtered(size, tent, weighted, |sum| {
                to_pixel((sum / sum.w).with_w(sum.w - HIDDEN_WEIGHT), color_space)
            })
        } else if purpose.normal && !purpose.color {
            let unit = |mean: Vec4| (mean.truncate() - 0.5).normalize_or(Vec3::Z) * 0.5 + 0.5;
            let finish = |mean: Vec4| to_pixel(unit(mean).extend(mean.w), color_space);
            self.filtered(size, catmull_rom, |pixel| color_space.to_linear(pixel), finish)
        } else {
            self.filtered(size, catmull_rom, |pixel| color_space.to_linear(pixel), |mean| to_pixel(mean, color_space))
        };
        if let Opacity::Masked(cutoff) = purpose.opacity {
            result.restore_coverage(cutoff, self.coverage(cutoff));
        }
        result
    }

    fn nearest(&self, [width, height]: [usize; 2]) -> Self {
        let source = |texel: usize, from: usize, to: usize| (2 * texel + 1) * from / (2 * to);
        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height {
            let row = &self.pixels[source(y, self.height, height) * self.width..];
            pixels.extend((0..width).map(|x| row[source(x, self.width, width)]));
        }
        Self { width, height, pixels, color_space: self.color_space }
    }

    /// Filters along rows and then along columns. Only the rows under the filter are held as floats.
    fn filtered(
        &self,
        [width, height]: [usize; 2],
        filter: fn(f32) -> f32,
        load: impl Fn([u8; 4]) -> Vec4,
        store: impl Fn(Vec4) -> [u8; 4],
    ) -> Self {
        let across = taps(self.width, width, filter);
        let narrowed = |y: usize| -> Vec<Vec4> {
            let row: Vec<Vec4> = self.pixels[y * self.width..][..self.width].iter().map(|&pixel| load(pixel)).collect();
            let mean =
                |taps: &Taps| taps.weights.iter().zip(&row[taps.first..]).map(|(&weight, &it)| it * weight).sum();
            across.iter().map(mean).collect()
        };
        let mut pixels = Vec::with_capacity(width * height);
        let mut window = VecDeque::new();
        let mut window_start = 0;
        for Taps { first, weights } in taps(self.height, height, filter) {
            window.drain(..window.len().min(first - window_start));
            window_start = first;
            while window.len() < weights.len() {
                window.push_back(narrowed(first + window.len()));
            }
            let mut sums = vec![Vec4::ZERO; width];
            for (row, weight) in window.iter().zip(weights) {
                for (sum, &value) in sums.iter_mut().zip(row) {
                    *sum += value * weight;
                }
            }
            pixels.extend(sums.into_iter().map(&store));
        }
        Self { width, height, pixels, color_space: self.color_space }
    }

    /// One part of the picture as a GPU shows it at `full_size`, with bilinear filtering. The part has `size` pixels
    /// from `origin` on, both at the full size.
    pub(super) fn enlarged_part(&self, full_size: [usize; 2], origin: [usize; 2], size: [usize; 2]) -> Self {
        let [width, height] = size;
        let color_space = self.color_space;
        let mut pixels = Vec::with_capacity(width * height);
        if full_size == self.size() {
            for y in origin[1]..origin[1] + height {
                pixels.extend_from_slice(&self.pixels[y * self.width + origin[0]..][..width]);
            }
            return Self { width, height, pixels, color_space };
        }
        // The two texels around a pixel, and the weight of the second.
        let neighbours = |axis: usize, pixel: usize| {
            let count = self.size()[axis];
            let at = (((origin[axis] + pixel) as f64 + 0.5) * count as f64 / full_size[axis] as f64 - 0.5).max(0.0);
            (at as usize, (at as usize + 1).min(count - 1), at.fract() as f32)
        };
        let columns: Vec<_> = (0..width).map(|x| neighbours(0, x)).collect();
        let widened = |y: usize| -> Vec<Vec4> {
            let texel = |x: usize| color_space.to_linear(self.pixels[y * self.width + x]);
            columns.iter().map(|&(left, right, weight)| texel(left).lerp(texel(right), weight)).collect()
        };
        let mut upper_row = None;
        let mut rows = [Vec::new(), Vec::new()];
        for y in 0..height {
            let (upper, lower, weight) = neighbours(1, y);
            if upper_row != Some(upper) {
                rows = [upper, lower].map(widened);
                upper_row = Some(upper);
            }
            pixels.extend(rows[0].iter().zip(&rows[1]).map(|(a, &b)| to_pixel(a.lerp(b, weight), color_space)));
        }
        Self { width, height, pixels, color_space }
    }
}
