//! Pixels, and text on them.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::{Error, Result};

/// A gibibyte of them.
const MOST_PIXELS: usize = 1 << 28;

/// The height of a line of text, and the width of a letter.
pub const LINE: usize = RasterHeight::Size16.val();
pub const LETTER: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);

/// An image in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// sRGB and opacity, row by row from the top.
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub(super) fn filled([width, height]: [usize; 2], color: [u8; 4]) -> Result<Self> {
        match width.saturating_mul(height) {
            0 => Err(Error::Refused("a picture needs a width and a height".to_owned())),
            count @ ..=MOST_PIXELS => Ok(Self { width, height, pixels: vec![color; count] }),
            _ => {
                Err(Error::TooLarge(format!("the picture would be {width} by {height} pixels; choose a smaller size")))
            }
        }
    }

    /// Halves its sides until it has at most `pixels`, or one.
    #[must_use]
    pub fn shrunk_to(mut self, pixels: usize) -> Self {
        while self.pixels.len() > pixels.max(1) && self.width.checked_mul(self.height) == Some(self.pixels.len()) {
            self = self.halved();
        }
        self
    }

    pub(super) fn halved(&self) -> Self {
        let (width, height) = (self.width.div_ceil(2), self.height.div_ceil(2));
        let mut pixels = Vec::with_capacity(width * height);
        for rows in self.pixels.chunks(2 * self.width) {
            let (upper, lower) = (&rows[..self.width], &rows[rows.len() - self.width..]);
            pixels.extend(upper.chunks(2).zip(lower.chunks(2)).map(|(upper, lower)| {
                let four = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]];
                std::array::from_fn(|at| ((four.iter().map(|it| u16::from(it[at])).sum::<u16>() + 2) / 4) as u8)
            }));
        }
        Self { width, height, pixels }
    }

    /// Writes as much of `text` as ends before the column `right`.
    pub(super) fn write(&mut self, text: &str, [left, top]: [usize; 2], right: usize, color: [u8; 4]) {
        let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        let letters = text.chars().filter_map(|letter| raster(letter).or(raster('?')));
        for (place, letter) in letters.take(right.saturating_sub(left) / LETTER).enumerate() {
            for (y, row) in (top..self.height).zip(letter.rows()) {
                for (pixel, &cover) in self.pixels[y * self.width + left + place * LETTER..].iter_mut().zip(row) {
                    *pixel = over(color, cover, *pixel);
                }
            }
        }
    }
}

fn over(color: [u8; 4], cover: u8, under: [u8; 4]) -> [u8; 4] {
    let (upper, lower) = (255 * u32::from(cover), u32::from(under[3]) * u32::from(255 - cover));
    let mix = |at: usize| (u32::from(color[at]) * upper + u32::from(under[at]) * lower) / (upper + lower).max(1);
    [mix(0), mix(1), mix(2), (upper + lower) / 255].map(|value| value as u8)
}

#[test]
fn shrinking_averages_and_stops_within_the_limit() {
    let pixels = [0, 100, 40, 200, 60, 80].map(|grey| [grey; 4]).to_vec();
    let picture = Picture { width: 3, height: 2, pixels };
    assert_eq!(picture.clone().shrunk_to(6), picture);
    assert_eq!(picture.shrunk_to(5), Picture { width: 2, height: 1, pixels: vec![[90; 4], [60; 4]] });
}
