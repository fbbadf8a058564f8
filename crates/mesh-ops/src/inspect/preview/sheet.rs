//! A contact sheet: many pictures in a grid, each with its label.

use mesh_image::ColorSpace;

use super::picture::{self, LETTER, LINE};
use super::{Options, Picture};
use crate::Result;

/// The space around a tile's text, in pixels.
const MARGIN: usize = 4;
/// A background whose linear channels sum to more than this gets dark text.
const LIGHT_BACKGROUND: f32 = 0.9;

/// The colour of the note on a tile that could not be drawn.
const ERROR_COLOR: [u8; 4] = [0xff, 0x4d, 0x4d, 0xff];

/// One cell of a [`sheet`].
#[derive(Clone, Debug)]
pub struct Tile {
    /// `None` for something that could not be drawn.
    pub picture: Option<Picture>,
    /// The first line of text under the picture. A path that is too long loses its first folders,
    /// then its first letters.
    pub label: String,
    /// The second line.
    pub note: String,
}

/// Lays out `count` tiles of the size in `options`, in rows of `columns`, or by default in a square.
pub fn sheet(
    count: usize,
    tiles: impl Iterator<Item = Tile>,
    columns: Option<usize>,
    options: &Options,
) -> Result<Picture> {
    let columns = columns.unwrap_or(count.saturating_sub(1).isqrt() + 1).min(count).max(1);
    let [width, height] = options.size;
    let cell = height + 2 * (LINE + MARGIN);
    let mut sheet = picture::blank([columns * width, count.div_ceil(columns) * cell], options.background)?;
    let is_light = ColorSpace::Srgb.to_linear(options.background).truncate().element_sum() > LIGHT_BACKGROUND;
    let [strong, faint] = if is_light { [0x18, 0x58] } else { [0xf0, 0xa8] }.map(|grey| [grey, grey, grey, 0xff]);
    for (number, Tile { picture, label, note }) in tiles.take(count).enumerate() {
        let left = number % columns * width;
        let top = number / columns * cell;
        for (y, row) in picture.iter().flat_map(|picture| picture.pixels.chunks(picture.width)).take(height).enumerate()
        {
            for (to, from) in sheet.pixels[(top + y) * sheet.width + left..][..width].iter_mut().zip(row) {
                *to = *from;
            }
        }
        let room = width.saturating_sub(2 * MARGIN) / LETTER;
        let note_color = if picture.is_some() { faint } else { ERROR_COLOR };
        for (line, (text, color)) in [(shortened(&label, room), strong), (note, note_color)].into_iter().enumerate() {
            let indent = (width - text.chars().count().min(room) * LETTER) / 2;
            picture::write(
                &mut sheet,
                &text,
                [left + indent, top + height + line * LINE],
                left + width - indent,
                color,
            );
        }
    }
    Ok(sheet)
}

fn shortened(label: &str, room: usize) -> String {
    let mut endings = [label].into_iter().chain(label.match_indices('/').map(|(slash, _)| &label[slash + 1..]));
    endings.find(|ending| ending.chars().count() <= room).map_or_else(
        || "...".chars().chain(label.chars().skip(label.chars().count() + 3 - room)).collect(),
        str::to_owned,
    )
}
