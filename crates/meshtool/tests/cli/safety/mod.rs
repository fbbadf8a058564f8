//! What the default settings must never do: leak a file, impoverish a source, round a survey, or leave stale parts.

mod extract;
mod far;
mod in_place;
mod references;
mod stale_parts;

use crate::support::Scratch;

/// Writes a PNG of one pixel, and returns its bytes.
fn paint(scratch: &Scratch, name: &str, grey: u8) -> Vec<u8> {
    let png = mesh_image::encode_png(1, &[[grey, grey, grey, 255]]).unwrap();
    scratch.write(name, &png);
    png
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// Whether any file under `folder` holds `part`.
fn any_holds(scratch: &Scratch, folder: &str, part: &[u8]) -> bool {
    scratch.listing(folder).iter().any(|name| holds(&scratch.read(format!("{folder}/{name}")), part))
}
