//! Measures how far an encoded texture is from its source: colours by SSIMULACRA2, normals by angle, and data by value.
//!
//! SSIMULACRA2 is Jon Sneyers's metric (Cloudinary, 2022). 100 is identical, 90 cannot be told apart, 70 is high quality
//! and 50 is medium.

use std::iter::Sum;
use std::ops::Div;

use fast_ssim2::{PixelDescriptor, PixelSlice, Ssimulacra2Reference, compute_ssimulacra2};
use glam::Vec3;
use serde::Serialize;

use super::purpose::{Opacity, Purpose};
use crate::{Error, Picture};

/// The score of an image that is identical to its source.
pub const PERFECT: f64 = 100.0;

/// The [`Deviation`] in degrees that a normal map may have for each point of quality below [`PERFECT`].
const DEGREES_PER_POINT: f64 = 0.1;
/// The [`Deviation`], in steps of 1/255, that a data channel may have for each point of quality below [`PERFECT`].
const STEPS_PER_POINT: f64 = 0.3;
/// The points by which the score of a sample may flatter the whole image.
pub(super) const SAMPLING_MARGIN: f64 = 2.0;
/// The side in texels of the blocks in which the local error is taken.
const BLOCK_SIDE: usize = 16;
/// The share of a block's contrast that hides an error of the same size.
const MASKING: f32 = 0.5;

/// The error of a map, as a whole and where it shows most. The mean alone would let a small emblem on an empty map be
/// lost, or a smooth area turn into steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Deviation {
    /// The mean error of all texels.
    pub mean: f64,
    /// The largest mean error in a block of 16 by 16 texels, less half of that block's contrast. The contrast is the
    /// mean distance of the source's texels from their mean.
    pub local: f64,
    /// The column and the row at which that block starts.
    #[serde(skip)]
    pub local_at: [usize; 2],
}

/// How close an image is to its source. A figure is `None` if the image's purpose has no use for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// The SSIMULACRA2 score of a colour image.
    pub score: Option<f64>,
    /// The angle between the normals, in degrees.
    pub angle: Option<Deviation>,
    /// The error of the worst channel among those that hold data or opacity, in steps of 1/255.
    pub data_error: Option<Deviation>,
    /// Whether `score` is that of a sample of tiles, since the image is large.
    pub is_sampled: bool,
}

impl Measured {
    /// The figures of an image that equals its source.
    pub fn exact(purpose: &Purpose) -> Self {
        Self {
            score: purpose.color.then_some(PERFECT),
            angle: purpose.normal.then(Deviation::default),
            data_error: data_channels(purpose).contains(&true).then(Deviation::default),
            is_sampled: false,
        }
    }

    /// The highest quality whose bounds all of the figures meet.
    pub fn quality(&self) -> f64 {
        let points = |deviation: Option<Deviation>, per_point: f64| {
            deviation.map_or(0.0, |it| it.mean.max(it.local) / per_point)
        };
        let lost = points(self.angle, DEGREES_PER_POINT).max(points(self.data_error, STEPS_PER_POINT));
        let margin = if self.is_sampled { SAMPLING_MARGIN } else { 0.0 };
        self.score.map_or(PERFECT, |score| score - margin).min(PERFECT - lost)
    }
}

fn data_channels(purpose: &Purpose) -> [bool; 4] {
    let mut channels = purpose.data;
    channels[Picture::ALPHA] |= purpose.opacity != Opacity::Ignored;
    channels
}

/// Rounds a figure to hundredths. SSIMULACRA2 ends with the platform's `pow`, whose last bits must decide nothing.
fn rounded(figure: f64) -> f64 {
    (figure * 100.0).round() / 100.0
}

/// The score of `picture` against `source`. It takes less memory than a [`Scorer`].
pub(super) fn score(source: &Picture, picture: &Picture, purpose: &Purpose) -> Result<f64, Error> {
    let has_opacity = purpose.hides_transparent_texels();
    let against = |source: &PixelSlice| Ok(with_slice(picture, has_opacity, |it| compute_ssimulacra2(source, it)));
    with_slice(source, has_opacity, against)?.map(rounded)
}

/// Scores any number of pictures against one source.
pub(super) struct Scorer {
    reference: Ssimulacra2Reference,
    has_opacity: bool,
}

impl Scorer {
    pub fn new(source: &Picture, purpose: &Purpose) -> Result<Self, Error> {
        let has_opacity = purpose.hides_transparent_texels();
        Ok(Self { reference: with_slice(source, has_opacity, Ssimulacra2Reference::new)?, has_opacity })
    }

    /// A picture with opacity is scored over a dark and over a light background, and the worse counts.
    pub fn score(&self, picture: &Picture) -> Result<f64, Error> {
        with_slice(picture, self.has_opacity, |slice| self.reference.compare(slice)).map(rounded)
    }
}

fn with_slice<T>(
    picture: &Picture,
    has_opacity: bool,
    work: impl FnOnce(&PixelSlice) -> Result<T, fast_ssim2::Ssimulacra2Error>,
) -> Result<T, Error> {
    let colors;
    let (bytes, layout) = if has_opacity {
        (picture.pixels.as_flattened(), PixelDescriptor::RGBA8_SRGB)
    } else {
        colors = picture.colors();
        (colors.as_flattened(), PixelDescriptor::RGB8_SRGB)
    };
    let [width, height] = picture.size().map(|side| side as u32);
    let slice =
        PixelSlice::new(bytes, width, height, bytes.len() / picture.height, layout).map_err(|_| Error::WrongSize)?;
    work(&slice).map_err(|error| Error::Encode(error.to_string()))
}

/// The figures of `picture` apart from its score. It has the size of `source`.
pub(super) fn deviations(source: &Picture, picture: &Picture, purpose: &Purpose) -> Measured {
    let channels = data_channels(purpose);
    let of_channel =
        |channel: usize| deviation(source, picture, |pixel| f32::from(pixel[channel]), |a: f32, b: f32| (a - b).abs());
    let worse =
        |a: Deviation, b: Deviation| Deviation { mean: a.mean.max(b.mean), ..if a.local >= b.local { a } else { b } };
    // No byte is in the middle of the range, so the vector is never zero.
    let unit = |[x, y, z, _]: [u8; 4]| {
        let vector = Vec3::new(x.into(), y.into(), z.into()) - 127.5;
        vector * vector.length_squared().sqrt().recip()
    };
    Measured {
        angle: purpose.normal.then(|| deviation(source, picture, unit, degrees_between)),
        data_error: (0..4).filter(|&channel| channels[channel]).map(of_channel).reduce(worse),
        ..Measured::default()
    }
}

#[inline]
fn degrees_between(a: Vec3, b: Vec3) -> f32 {
    /// Up to this length, a chord of the unit sphere is within 0.2% of its arc.
    const SHORT_CHORD: f32 = 0.2;
    let chord = a.distance_squared(b).sqrt();
    (if chord < SHORT_CHORD { chord } else { 2.0 * libm::asinf((chord / 2.0).min(1.0)) }).to_degrees()
}

/// The deviation between the values that `read` takes from the pixels of the two pictures.
fn deviation<T: Copy + Sum + Div<f32, Output = T>>(
    source: &Picture,
    picture: &Picture,
    read: impl Fn([u8; 4]) -> T,
    distance: impl Fn(T, T) -> f32,
) -> Deviation {
    let [width, height] = source.size();
    // A block that the edge cuts short counts as a whole one, or a single corner texel could be the worst block.
    let block_texels = (BLOCK_SIDE.min(width) * BLOCK_SIDE.min(height)) as f32;
    let mut total = 0.0;
    let mut local: f32 = 0.0;
    let mut local_at = [0, 0];
    let mut values = Vec::new();
    for top in (0..height).step_by(BLOCK_SIDE) {
        for left in (0..width).step_by(BLOCK_SIDE) {
            values.clear();
            let mut errors = 0.0;
            for y in top..height.min(top + BLOCK_SIDE) {
                let row = y * width + left..y * width + width.min(left + BLOCK_SIDE);
                for (&original, &encoded) in source.pixels[row.clone()].iter().zip(&picture.pixels[row]) {
                    let value = read(original);
                    errors += distance(value, read(encoded));
                    values.push(value);
                }
            }
            total += f64::from(errors);
            if errors / block_texels > local {
                let mean = values.iter().copied().sum::<T>() / values.len() as f32;
                let contrast: f32 = values.iter().map(|&value| distance(value, mean)).sum();
                let unmasked = (errors - MASKING * contrast) / block_texels;
                if unmasked > local {
                    local = unmasked;
                    local_at = [left, top];
                }
            }
        }
    }
    Deviation { mean: rounded(total / source.pixels.len() as f64), local: rounded(local.into()), local_at }
}
