//! Blank pictures, and text on them.

use mesh_image::{ColorSpace, Picture};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::{Error, Result};

/// The largest picture takes 1 GiB.
const MAX_PIXELS: usize = 1 << 28;

/// The height of a line of text and the width of a letter, in pixels.
pub const LINE: usize = RasterHeight::Size16.val();
pub const LETTER: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);

/// An sRGB picture of one colour.
pub fn blank([width, height]: [usize; 2], color: [u8; 4]) -> Result<Picture> {
    match width.saturating_mul(height) {
        0 => Err(Error::refused("a picture needs a width and a height")),
        1..=MAX_PIXELS => Ok(Picture::filled(width, height, color, ColorSpace::Srgb)),
        _ => Err(Error::too_large(format!("the picture would be {width} by {height} pixels; choose a smaller size"))),
    }
}

/// Writes as much of `text` on `picture` as ends before the column `right`.
pub fn write(picture: &mut Picture, text: &str, [left, top]: [usize; 2], right: usize, color: [u8; 4]) {
    let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
    let letters = text.chars().filter_map(|letter| raster(letter).or(raster('?')));
    for (place, letter) in letters.take(right.saturating_sub(left) / LETTER).enumerate() {
        for (y, row) in (top..picture.height).zip(letter.rows()) {
            for (pixel, &coverage) in picture.pixels[y * picture.width + left + place * LETTER..].iter_mut().zip(row) {
                *pixel = over(color, coverage, *pixel);
            }
        }
    }
}

/// Blends `color` over `under`, with an opacity of `coverage`.
fn over(color: [u8; 4], coverage: u8, under: [u8; 4]) -> [u8; 4] {
    let upper = 255 * u32::from(coverage);
    let lower = u32::from(under[3]) * u32::from(255 - coverage);
    let mix = |at: usize| (u32::from(color[at]) * upper + u32::from(under[at]) * lower) / (upper + lower).max(1);
    [mix(0), mix(1), mix(2), (upper + lower) / 255].map(|value| value as u8)
}
