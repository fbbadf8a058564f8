//! Changes the values of a texture as its material asks, such as turning a gloss map into a roughness map.

use std::hash::{Hash, Hasher};

use crate::Picture;

/// Where a map of single values, such as an opacity map, takes them from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceChannel {
    /// The red channel.
    Red,
    /// The green channel.
    Green,
    /// The blue channel.
    Blue,
    /// The alpha channel.
    Alpha,
    /// The brightness of red, green and blue together.
    Luminance,
    /// Alpha if any pixel is transparent, and else the brightness.
    Opacity,
}

/// How the stored values of an image become those that a material uses: `base + gain * value`, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adjustment {
    /// The one channel to use, which makes the image grey and opaque. With `None`, red, green and blue are each
    /// adjusted, and alpha stays.
    pub channel: Option<SourceChannel>,
    /// What a stored 0 becomes. It is finite.
    pub base: f32,
    /// What a stored 1 adds to `base`. It is finite.
    pub gain: f32,
}

impl Eq for Adjustment {}

impl Hash for Adjustment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero turns -0 into 0, which is equal to it.
        (self.channel, (self.base + 0.0).to_bits(), (self.gain + 0.0).to_bits()).hash(state);
    }
}

impl Adjustment {
    /// Uses the image as it is.
    pub const NONE: Self = Self { channel: None, base: 0.0, gain: 1.0 };

    /// This adjustment for a map of glossiness, followed by the step to roughness. White in the map is `max_gloss`.
    pub fn gloss_to_roughness(self, max_gloss: f32) -> Self {
        Self { base: 1.0 - max_gloss * self.base, gain: -max_gloss * self.gain, ..self }
    }

    /// `picture` with its values adjusted.
    pub fn apply(self, mut picture: Picture) -> Picture {
        if self == Self::NONE {
            return picture;
        }
        if let Some(channel) = self.channel {
            let chosen = match channel {
                SourceChannel::Red => picture.channel(0),
                SourceChannel::Green => picture.channel(1),
                SourceChannel::Blue => picture.channel(2),
                SourceChannel::Alpha => picture.channel(Picture::ALPHA),
                SourceChannel::Luminance => picture.luminance(),
                SourceChannel::Opacity => picture.opacity(),
            };
            for (pixel, value) in picture.pixels.iter_mut().zip(chosen.values) {
                *pixel = [value, value, value, u8::MAX];
            }
        }
        let table: [u8; 256] =
            std::array::from_fn(|value| (255.0 * self.base + self.gain * value as f32).round() as u8);
        for pixel in &mut picture.pixels {
            for value in &mut pixel[..Picture::ALPHA] {
                *value = table[usize::from(*value)];
            }
        }
        picture
    }
}
