//! Decodes the first image of a DDS file, at its full size.
//!
//! `bcdec_rs` expands the compressed blocks. The `image` crate's own decoder lacks BC4, BC5, BC7, uncompressed pixels,
//! the alpha of BC1, and sizes that are no multiple of four.

use image::{DynamicImage, Rgba, RgbaImage};

use crate::Error;
use crate::decode::{check_size, word_at};

// Byte offsets of the fields of `DDS_HEADER` and `DDS_HEADER_DXT10`, from the start of the file.
const HEIGHT: usize = 12;
const WIDTH: usize = 16;
const PIXEL_FLAGS: usize = 80;
const FOUR_CC: usize = 84;
const BIT_COUNT: usize = 88;
const MASKS: usize = 92;
const HEADER_END: usize = 128;
const DXGI_FORMAT: usize = 128;
const DX10_HEADER_END: usize = 148;

// Bits of the pixel format's flags.
const HAS_ALPHA: u32 = 0x1 | 0x2;
const HAS_FOUR_CC: u32 = 0x4;
const IS_LUMINANCE: u32 = 0x2_0000;

/// The side of a compressed block, in pixels.
const BLOCK_SIDE: usize = 4;
const BLOCK_PIXELS: usize = BLOCK_SIDE * BLOCK_SIDE;

#[derive(Clone, Copy)]
enum Compression {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc7,
}

#[derive(Clone, Copy)]
enum Layout {
    Blocks(Compression),
    /// Pixels of `size` bytes, with the bits of red, green, blue and alpha. A mask of 0 makes its channel full.
    Plain {
        size: usize,
        masks: [u32; 4],
    },
}

fn cut_short() -> Error {
    Error::Decode("the DDS file ends too early".to_owned())
}

fn field(bytes: &[u8], offset: usize) -> Result<u32, Error> {
    word_at(bytes, offset).ok_or_else(cut_short)
}

/// How the pixels are stored, and the offset at which they start.
fn layout(bytes: &[u8]) -> Result<(Layout, usize), Error> {
    use Compression::*;
    let unknown = |format: String| Error::Decode(format!("the DDS pixel format {format} is not read"));
    let flags = field(bytes, PIXEL_FLAGS)?;
    if flags & HAS_FOUR_CC == 0 {
        let bits = field(bytes, BIT_COUNT)?;
        if ![8, 16, 24, 32].contains(&bits) {
            return Err(unknown(format!("of {bits} bits")));
        }
        let mask = |channel: usize| field(bytes, MASKS + 4 * channel);
        let [red, green, blue] = if flags & IS_LUMINANCE != 0 { [mask(0)?; 3] } else { [mask(0)?, mask(1)?, mask(2)?] };
        let alpha = if flags & HAS_ALPHA != 0 { mask(3)? } else { 0 };
        return Ok((Layout::Plain { size: bits as usize / 8, masks: [red, green, blue, alpha] }, HEADER_END));
    }
    let compression = match &field(bytes, FOUR_CC)?.to_le_bytes() {
        b"DXT1" => Bc1,
        b"DXT3" => Bc2,
        b"DXT5" => Bc3,
        b"ATI1" | b"BC4U" => Bc4,
        b"ATI2" | b"BC5U" => Bc5,
        b"DX10" => {
            // The numbers of `DXGI_FORMAT`. Most layouts have one each for typeless, linear and sRGB data.
            let layout = match field(bytes, DXGI_FORMAT)? {
                27..=29 => Layout::Plain { size: 4, masks: [0xff, 0xff00, 0xff_0000, 0xff00_0000] },
                60 | 61 => Layout::Plain { size: 1, masks: [0xff, 0xff, 0xff, 0] },
                70..=72 => Layout::Blocks(Bc1),
                73..=75 => Layout::Blocks(Bc2),
                76..=78 => Layout::Blocks(Bc3),
                79 | 80 => Layout::Blocks(Bc4),
                82 | 83 => Layout::Blocks(Bc5),
                87 | 90 | 91 => Layout::Plain { size: 4, masks: [0xff_0000, 0xff00, 0xff, 0xff00_0000] },
                88 | 92 | 93 => Layout::Plain { size: 4, masks: [0xff_0000, 0xff00, 0xff, 0] },
                97..=99 => Layout::Blocks(Bc7),
                other => return Err(unknown(format!("DXGI {other}"))),
            };
            return Ok((layout, DX10_HEADER_END));
        }
        other => return Err(unknown(format!("'{}'", other.escape_ascii()))),
    };
    Ok((Layout::Blocks(compression), HEADER_END))
}

/// The width and the height.
pub fn dimensions(bytes: &[u8]) -> Result<(u32, u32), Error> {
    Ok((field(bytes, WIDTH)?, field(bytes, HEIGHT)?))
}

pub fn decode(bytes: &[u8]) -> Result<DynamicImage, Error> {
    let (width, height) = dimensions(bytes)?;
    check_size(width, height)?;
    if width == 0 || height == 0 {
        return Err(Error::Empty);
    }
    let (layout, start) = layout(bytes)?;
    let data = |size: usize| bytes.get(start..start + size).ok_or_else(cut_short);
    let image = match layout {
        Layout::Plain { size, masks } => {
            let data = data(size * width as usize * height as usize)?;
            RgbaImage::from_fn(width, height, |x, y| {
                let mut word = [0; 4];
                word[..size].copy_from_slice(&data[size * (y * width + x) as usize..][..size]);
                Rgba(masks.map(|mask| masked_byte(u32::from_le_bytes(word), mask)))
            })
        }
        Layout::Blocks(compression) => {
            let [columns, rows] = [width, height].map(|side| (side as usize).div_ceil(BLOCK_SIDE));
            let blocks = data(compression.block_size() * columns * rows)?.chunks_exact(compression.block_size());
            let mut image = RgbaImage::new(width, height);
            for (index, block) in blocks.enumerate() {
                for (within, pixel) in compression.expand(block).into_iter().enumerate() {
                    let x = index % columns * BLOCK_SIDE + within % BLOCK_SIDE;
                    let y = index / columns * BLOCK_SIDE + within / BLOCK_SIDE;
                    // The last blocks reach beyond an image whose size is no multiple of theirs.
                    if let Some(target) = image.get_pixel_mut_checked(x as u32, y as u32) {
                        *target = Rgba(pixel);
                    }
                }
            }
            image
        }
    };
    Ok(image.into())
}

/// The bits of `pixel` under `mask`, scaled to a byte.
fn masked_byte(pixel: u32, mask: u32) -> u8 {
    let full = u64::from(mask);
    (u64::from(pixel & mask) * 255 + full / 2).checked_div(full).map_or(u8::MAX, |byte| byte as u8)
}

impl Compression {
    /// The bytes in one block.
    fn block_size(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4) { 8 } else { 16 }
    }

    /// The pixels of one block, row by row.
    fn expand(self, block: &[u8]) -> [[u8; 4]; BLOCK_PIXELS] {
        let mut pixels = [[0; 4]; BLOCK_PIXELS];
        let rgba = pixels.as_flattened_mut();
        match self {
            Self::Bc1 => bcdec_rs::bc1(block, rgba, 4 * BLOCK_SIDE),
            Self::Bc2 => bcdec_rs::bc2(block, rgba, 4 * BLOCK_SIDE),
            Self::Bc3 => bcdec_rs::bc3(block, rgba, 4 * BLOCK_SIDE),
            Self::Bc7 => bcdec_rs::bc7(block, rgba, 4 * BLOCK_SIDE),
            Self::Bc4 => {
                let mut greys = [0; BLOCK_PIXELS];
                bcdec_rs::bc4(block, &mut greys, BLOCK_SIDE, false);
                pixels = greys.map(|grey| [grey, grey, grey, u8::MAX]);
            }
            Self::Bc5 => {
                let mut pairs = [[0; 2]; BLOCK_PIXELS];
                bcdec_rs::bc5(block, pairs.as_flattened_mut(), 2 * BLOCK_SIDE, false);
                pixels = pairs.map(|[red, green]| [red, green, normal_z(red, green), u8::MAX]);
            }
        }
        pixels
    }
}

/// BC5 holds the X and Y of a normal map. Z follows from the normal's unit length.
fn normal_z(red: u8, green: u8) -> u8 {
    let [x, y] = [red, green].map(|byte| f32::from(byte) / 127.5 - 1.0);
    ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file of 3 by 2 pixels. `format` is the pixel format from its flags on.
    fn file(format: &[u32], data: &[u8]) -> Vec<u8> {
        let mut header = [0; HEADER_END / 4];
        header[0] = u32::from_le_bytes(*b"DDS ");
        header[HEIGHT / 4] = 2;
        header[WIDTH / 4] = 3;
        header[PIXEL_FLAGS / 4..][..format.len()].copy_from_slice(format);
        [header.map(u32::to_le_bytes).as_flattened(), data].concat()
    }

    fn compressed(four_cc: &[u8; 4], data: &[u8]) -> Vec<u8> {
        file(&[HAS_FOUR_CC, u32::from_le_bytes(*four_cc)], data)
    }

    fn pixels(file: &[u8]) -> Vec<[u8; 4]> {
        crate::decode(file, "", crate::ColorSpace::Srgb).unwrap().pixels
    }

    #[test]
    fn blocks_are_cut_to_the_image_and_keep_their_holes() {
        // The end colours are blue and red, in the order that makes index 3 transparent.
        let bc1 = [0x1f, 0, 0, 0xf8, 0b11_01_00, 0b01_01_01, 0, 0];
        let [blue, red] = [[0, 0, 255, 255], [255, 0, 0, 255]];
        assert_eq!(pixels(&compressed(b"DXT1", &bc1)), [blue, red, [0; 4], red, red, red]);
        let dx10 = [&71u32.to_le_bytes()[..], &[0; 16], &bc1].concat();
        assert_eq!(pixels(&compressed(b"DX10", &dx10))[0], blue);
    }

    #[test]
    fn a_two_channel_normal_map_gets_its_third() {
        let flat = [128, 128, 0, 0, 0, 0, 0, 0].repeat(2);
        assert_eq!(pixels(&compressed(b"ATI2", &flat)), [[128, 128, 255, 255]; 6]);
    }

    #[test]
    fn plain_pixels_follow_their_masks() {
        let bgr = file(&[0x40, 0, 24, 0xff_0000, 0xff00, 0xff], &[1, 2, 3].repeat(6));
        assert_eq!(pixels(&bgr), [[3, 2, 1, 255]; 6]);
    }

    #[test]
    fn a_cut_file_and_an_unknown_format_are_errors() {
        let whole = compressed(b"DXT5", &[0; 16]);
        assert!(decode(&whole).is_ok() && decode(&compressed(b"ETC1", &[0; 16])).is_err());
        for length in 0..whole.len() {
            assert_eq!(decode(&whole[..length]), Err(cut_short()));
        }
    }
}
