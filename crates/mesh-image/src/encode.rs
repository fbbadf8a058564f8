//! Encodes PNG files.

use std::io::Cursor;

use image::{ColorType, ImageFormat, ImageResult, Luma, LumaA, Rgb, Rgba};

use crate::decode::decode_as_stored;
use crate::picture::buffer;
use crate::{Channel, Error, Picture};

fn written(write: impl FnOnce(&mut Cursor<Vec<u8>>) -> ImageResult<()>) -> Result<Vec<u8>, Error> {
    let mut bytes = Cursor::new(Vec::new());
    write(&mut bytes).map_err(|error| Error::Encode(error.to_string()))?;
    Ok(bytes.into_inner())
}

/// An RGBA PNG of `pixels`, which come in rows of `width` from the top.
pub fn encode_png(width: usize, pixels: &[[u8; 4]]) -> Result<Vec<u8>, Error> {
    let height = pixels.len().checked_div(width).ok_or(Error::Empty)?;
    let image = buffer::<Rgba<u8>, _>([width, height], pixels.as_flattened())?;
    written(|out| image.write_to(out, ImageFormat::Png))
}

/// Converts an image file to a PNG with the same channels and bit depth. `file_name` is as for
/// [`decode`](crate::decode).
pub fn transcode_to_png(bytes: &[u8], file_name: &str) -> Result<Vec<u8>, Error> {
    let mut image = decode_as_stored(bytes, file_name)?;
    // A TIFF may hold floats, which a PNG cannot.
    if matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
        image = image.into_rgba16().into();
    }
    written(|out| image.write_to(out, ImageFormat::Png))
}

impl Picture {
    /// The picture as an RGBA PNG.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        let image = buffer::<Rgba<u8>, _>(self.size(), self.pixels.as_flattened())?;
        written(|out| image.write_to(out, ImageFormat::Png))
    }

    /// The picture as an RGB PNG, without its alpha.
    pub fn to_rgb_png(&self) -> Result<Vec<u8>, Error> {
        let colors = self.colors();
        let image = buffer::<Rgb<u8>, _>(self.size(), colors.as_flattened())?;
        written(|out| image.write_to(out, ImageFormat::Png))
    }
}

impl Channel {
    /// The channel as a PNG that has its values both as grey and as alpha, for programs that read either.
    pub fn to_grey_alpha_png(&self) -> Result<Vec<u8>, Error> {
        let pairs: Vec<[u8; 2]> = self.values.iter().map(|&value| [value; 2]).collect();
        let image = buffer::<LumaA<u8>, _>(self.size(), pairs.as_flattened())?;
        written(|out| image.write_to(out, ImageFormat::Png))
    }

    /// The channel as a greyscale PNG.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        let image = buffer::<Luma<u8>, _>(self.size(), &self.values[..])?;
        written(|out| image.write_to(out, ImageFormat::Png))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ColorSpace, decode};

    #[test]
    fn each_kind_of_png_gives_its_channels_back() {
        let picture = Picture::filled(3, 2, [10, 20, 30, 40], ColorSpace::Srgb);
        let files = [picture.to_png(), picture.to_rgb_png(), picture.channel(1).to_png()];
        for (file, pixel) in files.into_iter().zip([[10, 20, 30, 40], [10, 20, 30, 255], [20, 20, 20, 255]]) {
            assert_eq!(
                decode(&file.unwrap(), "", ColorSpace::Srgb),
                Ok(Picture::filled(3, 2, pixel, ColorSpace::Srgb))
            );
        }
    }

    #[test]
    fn pixels_that_do_not_fill_their_rows_are_refused() {
        assert_eq!(encode_png(2, &[[0; 4]; 3]), Err(Error::WrongSize));
        assert_eq!(encode_png(0, &[]), Err(Error::Empty));
    }
}
