//! Encodes PNG with no more channels than the pixels need, and with a palette where they fit one.

use png::{BitDepth, ColorType, DeflateCompression, Encoder, Filter};

use crate::{Error, Picture};

const MAX_PALETTE: usize = 256;
/// The zlib level. Higher ones take several times as long, and save a few percent.
const LEVEL: u8 = 6;

pub fn encode(picture: &Picture) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, picture.width as u32, picture.height as u32);
    encoder.set_depth(BitDepth::Eight);
    encoder.set_deflate_compression(DeflateCompression::Level(LEVEL));
    encoder.set_filter(Filter::Adaptive);
    let is_opaque = picture.is_opaque();
    let (color_type, bytes) = if is_opaque && picture.is_grey() {
        (ColorType::Grayscale, picture.channel(0).values)
    } else if let Some(palette) = picture.distinct_colors(MAX_PALETTE) {
        encoder.set_palette(Vec::from_iter(palette.iter().flat_map(|&[red, green, blue, _]| [red, green, blue])));
        if !is_opaque {
            encoder.set_trns(Vec::from_iter(palette.iter().map(|color| color[Picture::ALPHA])));
        }
        // The differences between indices mean nothing.
        encoder.set_filter(Filter::NoFilter);
        let index = |pixel| palette.partition_point(|color| color < pixel) as u8;
        (ColorType::Indexed, picture.pixels.iter().map(index).collect())
    } else if is_opaque {
        (ColorType::Rgb, picture.colors().into_flattened())
    } else {
        (ColorType::Rgba, picture.pixels.as_flattened().to_vec())
    };
    encoder.set_color(color_type);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&bytes)?;
        writer.finish()
    });
    written.map_err(|error| Error::Encode(error.to_string()))?;
    Ok(file)
}
