//! The little image work that moving a material between formats takes.

#![allow(missing_docs)]

mod signature;

use std::io::Cursor;

use glam::Vec3;
use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, ImageFormat, Luma, Rgb, RgbImage, RgbaImage};
pub use signature::{is_image, is_image_file};

/// An encoding that glTF or one of its extensions can hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    pub media_type: &'static str,
    pub extension: &'static str,
}

pub const PNG: Encoding = Encoding { media_type: "image/png", extension: "png" };
const JPEG: Encoding = Encoding { media_type: "image/jpeg", extension: "jpg" };

/// Of a square image. Converting one takes up to some twenty bytes for each pixel.
const LARGEST_SIDE: u32 = 8192;

/// Tells the encoding by content, since extensions and media types often lie.
pub fn encoding(bytes: &[u8]) -> Option<Encoding> {
    let known = |media_type, extension| Some(Encoding { media_type, extension });
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some(PNG),
        [0xff, 0xd8, 0xff, ..] => Some(JPEG),
        [0xab, b'K', b'T', b'X', b' ', b'2', ..] => known("image/ktx2", "ktx2"),
        [b'D', b'D', b'S', b' ', ..] => known("image/vnd-ms.dds", "dds"),
        _ if bytes.get(8..12) == Some(b"WEBP") => known("image/webp", "webp"),
        _ if bytes.get(4..12) == Some(b"ftypavif") => known("image/avif", "avif"),
        _ => None,
    }
}

/// Whether glTF takes the encoding without an extension.
pub fn is_core(bytes: &[u8]) -> bool {
    matches!(encoding(bytes), Some(PNG | JPEG))
}

/// Whether a PNG or a JPEG lacks its closing marker.
pub fn is_cut_short(bytes: &[u8]) -> bool {
    memchr::memmem::rfind(bytes, if encoding(bytes) == Some(PNG) { b"IEND" } else { b"\xff\xd9" }).is_none()
}

pub fn decode(bytes: &[u8], file_name: &str) -> Result<DynamicImage, String> {
    // TGA has no signature, so it is what remains.
    let is_tga = file_name.to_ascii_lowercase().ends_with(".tga");
    let format = if is_tga && encoding(bytes).is_none() { Ok(ImageFormat::Tga) } else { image::guess_format(bytes) };
    let format = format.map_err(|error| error.to_string())?;
    let reader = || image::ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader().into_dimensions().map_err(|error| error.to_string())?;
    if u64::from(width) * u64::from(height) > u64::from(LARGEST_SIDE).pow(2) {
        return Err(format!("its {width} x {height} pixels are past the limit of {LARGEST_SIDE} x {LARGEST_SIDE}"));
    }
    let decoded = reader().decode().map_err(|error| error.to_string())?;
    if decoded.width() == 0 || decoded.height() == 0 { Err("the image is empty".to_owned()) } else { Ok(decoded) }
}

pub fn to_png(pixels: impl Into<DynamicImage>) -> Result<Vec<u8>, String> {
    let mut bytes = Cursor::new(Vec::new());
    pixels.into().write_to(&mut bytes, ImageFormat::Png).map_err(|error| error.to_string())?;
    Ok(bytes.into_inner())
}

/// The width of an image, and its pixels as sRGB and opacity, row by row from the top.
pub fn decode_image(bytes: &[u8], file_name: &str) -> Result<(usize, Vec<[u8; 4]>), String> {
    let pixels = decode(bytes, file_name)?.into_rgba8();
    Ok((
        pixels.width() as usize,
        bytemuck::try_cast_vec(pixels.into_raw()).unwrap_or_else(|(_, raw)| raw.as_chunks().0.to_vec()),
    ))
}

/// A PNG of `pixels`, which are as [`decode_image`] gives them.
pub fn encode_png(width: usize, pixels: &[[u8; 4]]) -> Result<Vec<u8>, String> {
    let size = u32::try_from(width).ok().zip(pixels.len().checked_div(width).and_then(|it| it.try_into().ok()));
    let image = size.and_then(|(width, height)| RgbaImage::from_raw(width, height, pixels.as_flattened().to_vec()));
    image.ok_or("the pixels make no image".to_owned()).and_then(to_png)
}

/// One channel of an image, as grey.
pub fn channel(pixels: &RgbaImage, channel: usize) -> GrayImage {
    GrayImage::from_fn(pixels.width(), pixels.height(), |x, y| Luma([pixels.get_pixel(x, y)[channel]]))
}

/// Copies `grey` into one channel of `pixels`, enlarging whichever is smaller.
pub fn set_channel(pixels: &mut RgbaImage, channel: usize, grey: &GrayImage) {
    let (width, height) = (pixels.width().max(grey.width()), pixels.height().max(grey.height()));
    *pixels = image::imageops::resize(pixels, width, height, FilterType::Triangle);
    let grey = image::imageops::resize(grey, width, height, FilterType::Triangle);
    pixels.pixels_mut().zip(grey.pixels()).for_each(|(pixel, value)| pixel[channel] = value[0]);
}

/// An opacity map's values: its alpha if it has any, else its brightness.
pub fn opacity(map: &DynamicImage) -> GrayImage {
    // By way of 8 bits, as `diff` sees it, so that both round alike.
    let map = DynamicImage::from(map.to_rgba8());
    let alpha = channel(&map.to_rgba8(), 3);
    if alpha.pixels().any(|value| value[0] < u8::MAX) { alpha } else { map.to_luma8() }
}

/// The normal map of a grey height map; `None` for a coloured image, which is a normal map already.
pub fn normals_from_heights(map: &DynamicImage) -> Option<RgbImage> {
    /// How many texels high white stands over black.
    const RELIEF: f32 = 8.0;
    const GREY_TOLERANCE: u8 = 16;
    let colors = map.to_rgb8();
    let colored = colors.pixels().filter(|pixel| pixel[0].abs_diff(pixel[2]) > GREY_TOLERANCE).count();
    if colored * 2 > colors.pixels().len() {
        return None;
    }
    let (width, height) = colors.dimensions();
    let level = |x: u32, y: u32| f32::from(colors.get_pixel(x % width, y % height)[1]) / 255.0 * RELIEF;
    Some(RgbImage::from_fn(width, height, |x, y| {
        let normal =
            Vec3::new(level(x + width - 1, y) - level(x + 1, y), level(x, y + 1) - level(x, y + height - 1), 2.0);
        Rgb((normal.normalize() * 127.5 + 128.0).to_array().map(|part| part as u8))
    }))
}
