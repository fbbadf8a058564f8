//! Filtered look-ups in an image.

use std::borrow::Cow;

use mesh_core::glam::{Vec2, Vec4};

use super::{Picture, color};

/// An image, and copies of half the size down to one pixel.
pub struct Texture<'a>(Vec<Cow<'a, Picture>>);

impl<'a> Texture<'a> {
    /// `None` for an image that has no pixels, or not as many as it says.
    pub fn new(image: &'a Picture) -> Option<Self> {
        let is_whole = !image.pixels.is_empty() && image.width.checked_mul(image.height) == Some(image.pixels.len());
        let next = |last: &Cow<Picture>| (last.pixels.len() > 1).then(|| Cow::Owned(last.halved()));
        is_whole.then(|| Self(std::iter::successors(Some(Cow::Borrowed(image)), next).collect()))
    }

    /// The level for samples that each cover this share of the image.
    pub fn level(&self, share: f32) -> usize {
        self.0.iter().position(|level| level.pixels.len() as f32 * share <= 3.0).unwrap_or(self.0.len() - 1)
    }

    pub fn sample(&self, uv: Vec2, level: usize, clamp: bool) -> Vec4 {
        let Picture { width, height, pixels } = &*self.0[level];
        let taps = |at: f32, size: usize| {
            let texel = if clamp { at.clamp(0.0, 1.0) } else { at - at.floor() } * size as f32 + 0.5;
            let next = (texel as usize).min(size);
            let pair =
                if clamp { [next.max(1) - 1, next.min(size - 1)] } else { [(next + size - 1) % size, next % size] };
            (pair, texel - next as f32)
        };
        let (([left, right], across), (rows, down)) = (taps(uv.x, *width), taps(uv.y, *height));
        let [upper, lower] = rows.map(|row| {
            color::decode(pixels[row * width + left]).lerp(color::decode(pixels[row * width + right]), across)
        });
        upper.lerp(lower, down)
    }
}
