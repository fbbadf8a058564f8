//! Writes a tiny texture, and searches outputs for bytes that must or must not be in them.

use super::Scratch;

/// Writes a PNG of one pixel, and returns its bytes.
pub fn write_pixel_png(scratch: &Scratch, name: &str, grey: u8) -> Vec<u8> {
    let png = mesh_image::encode_png(1, &[[grey, grey, grey, 255]]).unwrap();
    scratch.write(name, &png);
    png
}

pub fn contains_bytes(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// Whether any file under `folder` holds `part`.
pub fn any_file_contains(scratch: &Scratch, folder: &str, part: &[u8]) -> bool {
    scratch.listing(folder).iter().any(|name| contains_bytes(&scratch.read(format!("{folder}/{name}")), part))
}
