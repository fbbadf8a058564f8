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
        let next = |last: &Cow<Picture>| (last.pixels.len() > 1).then(|| Cow::Owned(halve(last)));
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

fn halve(image: &Picture) -> Picture {
    let (width, height) = (image.width.div_ceil(2), image.height.div_ceil(2));
    let mut pixels = Vec::with_capacity(width * height);
    for rows in image.pixels.chunks(2 * image.width) {
        let (upper, lower) = (&rows[..image.width], &rows[rows.len() - image.width..]);
        pixels.extend(upper.chunks(2).zip(lower.chunks(2)).map(|(upper, lower)| {
            let four = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]];
            std::array::from_fn(|at| ((four.iter().map(|it| u16::from(it[at])).sum::<u16>() + 2) / 4) as u8)
        }));
    }
    Picture { width, height, pixels }
}
