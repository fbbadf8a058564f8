//! What materials read from an image, which decides how it is filtered, judged and encoded.

use crate::{ColorSpace, Picture};

/// How the alpha of a colour image is applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opacity {
    /// It is not applied.
    #[default]
    Ignored,
    /// It blends the surface with what is behind it.
    Blended,
    /// The surface has holes where alpha is below this value.
    Masked(u8),
}

/// Everything that is read from one image. Where materials use it in several ways, all of them are set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purpose {
    /// Whether red, green and blue are shown as an sRGB colour.
    pub color: bool,
    /// How alpha is applied to that colour.
    pub opacity: Opacity,
    /// Whether red, green and blue are a unit vector.
    pub normal: bool,
    /// For each of red, green, blue and alpha, whether it is read as a number, such as a roughness.
    pub data: [bool; 4],
    /// Whether single texels are looked up, as in a palette or in pixel art, so that neighbours must not be mixed.
    pub palette: bool,
    /// Whether no value may change, as when it is not known what the values mean.
    pub lossless: bool,
}

/// A picture of few colours is a palette if at least this share of its texels equal both the next one and the one below.
const MIN_PALETTE_FLATNESS: f64 = 0.75;
/// The most colours that a palette of flat swatches is taken to have.
const MAX_PALETTE_COLORS: usize = 256;

impl Purpose {
    /// A colour without opacity.
    pub const COLOR: Self = Self { color: true, ..Self::NONE };
    /// A normal map.
    pub const NORMAL: Self = Self { normal: true, ..Self::NONE };
    const NONE: Self = Self {
        color: false,
        opacity: Opacity::Ignored,
        normal: false,
        data: [false; 4],
        palette: false,
        lossless: false,
    };

    /// The colour space in which the image is filtered.
    pub fn color_space(&self) -> ColorSpace {
        if self.color { ColorSpace::Srgb } else { ColorSpace::Linear }
    }

    /// For each of red, green, blue and alpha, whether anything reads it.
    pub fn channels(&self) -> [bool; 4] {
        let [red, green, blue, alpha] = self.data;
        let all_three = self.color || self.normal;
        [red || all_three, green || all_three, blue || all_three, alpha || self.opacity != Opacity::Ignored]
    }

    /// Whether the colour of a fully transparent texel is of no use.
    pub(super) fn hides_transparent_texels(&self) -> bool {
        self.opacity != Opacity::Ignored && !self.normal && self.data == [false; 4]
    }

    /// The one value of `picture`, if no channel that is read strays from it by more than `tolerance`.
    pub fn flat_value(&self, picture: &Picture, tolerance: u8) -> Option<[u8; 4]> {
        let channels = self.channels();
        let mut lowest = [u8::MAX; 4];
        let mut highest = [0; 4];
        for row in picture.pixels.chunks(picture.width) {
            for pixel in row {
                for channel in 0..4 {
                    lowest[channel] = lowest[channel].min(pixel[channel]);
                    highest[channel] = highest[channel].max(pixel[channel]);
                }
            }
            let varies = |channel: usize| (highest[channel] - lowest[channel]).div_ceil(2) > tolerance;
            if (0..4).any(|channel| channels[channel] && varies(channel)) {
                return None;
            }
        }
        // The smallest step of alpha may lie across the cutoff.
        if let Opacity::Masked(cutoff) = self.opacity
            && (lowest[Picture::ALPHA] < cutoff) != (highest[Picture::ALPHA] < cutoff)
        {
            return None;
        }
        Some(std::array::from_fn(|channel| lowest[channel] + (highest[channel] - lowest[channel]).div_ceil(2)))
    }

    /// Fills the channels that nothing reads with what costs least: full alpha, and a copy of a channel that is read.
    /// A map of one channel thus becomes grey, which codecs store most exactly.
    pub(super) fn clear_unread_channels(&self, picture: &mut Picture) {
        let channels = self.channels();
        if channels == [true; 4] {
            return;
        }
        let first_read = channels[..Picture::ALPHA].iter().position(|&is_read| is_read);
        for pixel in &mut picture.pixels {
            let grey = first_read.map_or(u8::MAX, |channel| pixel[channel]);
            let filler = [grey, grey, grey, u8::MAX];
            *pixel = std::array::from_fn(|channel| if channels[channel] { pixel[channel] } else { filler[channel] });
        }
    }
}

impl Picture {
    /// The different pixel values in ascending order, unless there are more than `limit`.
    pub(super) fn distinct_colors(&self, limit: usize) -> Option<Vec<[u8; 4]>> {
        let mut colors = Vec::new();
        for run in self.pixels.chunk_by(|a, b| a == b) {
            if let Err(place) = colors.binary_search(&run[0]) {
                if colors.len() == limit {
                    return None;
                }
                colors.insert(place, run[0]);
            }
        }
        Some(colors)
    }

    /// Whether the picture consists of flat areas in few colours, with hard edges between them.
    pub(super) fn has_flat_swatches(&self) -> bool {
        if self.distinct_colors(MAX_PALETTE_COLORS).is_none() {
            return false;
        }
        let mut flat = 0;
        let mut soft_edges = 0;
        let mut edges = 0;
        let rows = || self.pixels.chunks(self.width);
        for (row, below) in rows().zip(rows().skip(1)) {
            for (three, below) in row.windows(3).zip(below) {
                flat += usize::from(three[0] == three[1] && three[0] == *below);
                edges += usize::from(three[0] != three[1]);
                soft_edges += usize::from(three[0] != three[1] && three[1] != three[2]);
            }
        }
        flat as f64 >= MIN_PALETTE_FLATNESS * self.pixels.len() as f64 && 2 * soft_edges <= edges
    }
}
