//! Filtered sampling of an image, as a GPU does it.

use std::borrow::Cow;

use glam::{Vec2, Vec4};

use crate::Picture;

/// A level is fine enough while a sample covers no more than this many of its texels.
const MAX_TEXELS_PER_SAMPLE: f32 = 3.0;

/// An image, and copies of it at half the size each, down to one pixel.
pub struct Mipmaps<'a> {
    levels: Vec<Cow<'a, Picture>>,
}

impl<'a> Mipmaps<'a> {
    /// Returns `None` unless the picture [is valid](Picture::is_valid).
    pub fn new(picture: &'a Picture) -> Option<Self> {
        Self::of(Cow::Borrowed(picture))
    }

    /// As [`new`](Self::new), for a picture that is needed for nothing else.
    pub fn owning(picture: Picture) -> Option<Self> {
        Self::of(Cow::Owned(picture))
    }

    fn of(picture: Cow<'a, Picture>) -> Option<Self> {
        if !picture.is_valid() {
            return None;
        }
        let next = |last: &Cow<Picture>| (last.pixels.len() > 1).then(|| Cow::Owned(last.halved()));
        Some(Self { levels: std::iter::successors(Some(picture), next).collect() })
    }

    /// The image at its full size.
    pub fn picture(&self) -> &Picture {
        &self.levels[0]
    }

    /// The level for samples that each cover this fraction of the image's area.
    #[inline]
    pub fn level(&self, fraction: f32) -> usize {
        let is_coarse_enough = |level: &Cow<Picture>| level.pixels.len() as f32 * fraction <= MAX_TEXELS_PER_SAMPLE;
        self.levels.iter().position(is_coarse_enough).unwrap_or(self.levels.len() - 1)
    }

    /// The linear colour and alpha at `uv` in one level, filtered bilinearly. V runs down. The image repeats, or with
    /// `clamp` its edges do.
    #[inline]
    pub fn sample(&self, uv: Vec2, level: usize, clamp: bool) -> Vec4 {
        let Picture { width, height, pixels, color_space } = &*self.levels[level];
        // The two texels around a coordinate, and the weight of the second.
        let taps = |at: f32, size: usize| {
            let texel = if clamp { at.clamp(0.0, 1.0) } else { at - at.floor() } * size as f32 + 0.5;
            let next = (texel as usize).min(size);
            let pair =
                if clamp { [next.max(1) - 1, next.min(size - 1)] } else { [(next + size - 1) % size, next % size] };
            (pair, texel - next as f32)
        };
        let ([left, right], across) = taps(uv.x, *width);
        let (rows, down) = taps(uv.y, *height);
        let texel = |row: usize, column: usize| color_space.to_linear(pixels[row * width + column]);
        let [upper, lower] = rows.map(|row| texel(row, left).lerp(texel(row, right), across));
        upper.lerp(lower, down)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColorSpace;

    #[test]
    fn the_edge_blends_with_the_far_side_unless_it_is_clamped() {
        let picture = Picture { width: 2, height: 1, pixels: vec![[0; 4], [255; 4]], color_space: ColorSpace::Srgb };
        let mipmaps = Mipmaps::new(&picture).unwrap();
        let red = |u: f32, clamp: bool| mipmaps.sample(Vec2::new(u, 0.5), 0, clamp).x;
        assert_eq!([red(0.25, false), red(0.5, false), red(0.0, false), red(0.0, true)], [0.0, 0.5, 0.5, 0.0]);
        assert_eq!([0.1, 10.0].map(|fraction| mipmaps.level(fraction)), [0, 1]);
    }
}
