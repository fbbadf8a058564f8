//! Decodes PNG, JPEG, WebP, BMP, GIF, TGA, TIFF, DDS and KTX2 files.

use std::io::Cursor;

use image::error::{ImageFormatHint, UnsupportedErrorKind};
use image::{DynamicImage, ImageError, ImageFormat, ImageReader};

use crate::{ColorSpace, Error, KTX2, Picture, dds, encoding, ktx2};

/// No image with more pixels than a square of this side is decoded. Converting one takes up to some twenty bytes of
/// memory for each pixel.
pub const MAX_SIDE: u32 = 8192;

/// Decodes an image file to 8 bits a channel. `file_name` serves only to recognise TGA, which has no signature.
///
/// `color_space` is what the image's use says that its values mean. As in glTF, a profile in the file is ignored.
pub fn decode(bytes: &[u8], file_name: &str, color_space: ColorSpace) -> Result<Picture, Error> {
    Ok(match decode_as_stored(bytes, file_name)? {
        // The commonest case, for which the general conversion is slow.
        DynamicImage::ImageRgb8(colors) => Picture {
            width: colors.width() as usize,
            height: colors.height() as usize,
            pixels: colors.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, u8::MAX]).collect(),
            color_space,
        },
        other => Picture::from_buffer(other.into_rgba8(), color_space),
    })
}

/// The width and the height that an image file states. `file_name` is as for [`decode`].
pub fn dimensions(bytes: &[u8], file_name: &str) -> Result<[usize; 2], Error> {
    let (width, height) = if encoding(bytes) == Some(KTX2) {
        ktx2::dimensions(bytes)?
    } else {
        match format_of(bytes, file_name)? {
            ImageFormat::Dds => dds::dimensions(bytes)?,
            format => ImageReader::with_format(Cursor::new(bytes), format).into_dimensions().map_err(failed)?,
        }
    };
    if width == 0 || height == 0 {
        return Err(Error::Empty);
    }
    check_size(width, height)?;
    Ok([width as usize, height as usize])
}

/// Decodes an image file with the channels and the bit depth that it has.
pub(crate) fn decode_as_stored(bytes: &[u8], file_name: &str) -> Result<DynamicImage, Error> {
    dimensions(bytes, file_name)?;
    if encoding(bytes) == Some(KTX2) {
        return ktx2::decode(bytes);
    }
    match format_of(bytes, file_name)? {
        ImageFormat::Dds => dds::decode(bytes),
        format => ImageReader::with_format(Cursor::new(bytes), format).decode().map_err(failed),
    }
}

/// The little-endian 32-bit number at a byte `offset` of a file.
pub(crate) fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().map(|word| u32::from_le_bytes(*word))
}

fn format_of(bytes: &[u8], file_name: &str) -> Result<ImageFormat, Error> {
    let is_tga = file_name.to_ascii_lowercase().ends_with(".tga") && encoding(bytes).is_none();
    if is_tga { Ok(ImageFormat::Tga) } else { image::guess_format(bytes).map_err(failed) }
}

fn failed(error: ImageError) -> Error {
    match error {
        ImageError::Unsupported(error)
            if let UnsupportedErrorKind::Format(ImageFormatHint::Exact(format)) = error.kind() =>
        {
            Error::Unsupported(format!("{format:?}").to_uppercase())
        }
        error => Error::Decode(error.to_string()),
    }
}

/// Refuses an image with too many pixels, before any memory is taken for them.
pub(crate) fn check_size(width: u32, height: u32) -> Result<(), Error> {
    if u64::from(width) * u64::from(height) > u64::from(MAX_SIDE).pow(2) {
        return Err(Error::TooLarge { width: width as usize, height: height as usize });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An uncompressed grey TGA.
    fn tga(side: u16, values: &[u8]) -> Vec<u8> {
        [&[0, 0, 3][..], &[0; 9], &side.to_le_bytes(), &side.to_le_bytes(), &[8, 0], values].concat()
    }

    #[test]
    fn a_tga_is_known_by_its_name_and_comes_out_top_row_first() {
        let bytes = tga(2, &[1, 2, 3, 4]);
        assert_eq!(decode(&bytes, "a.TGA", ColorSpace::Srgb).unwrap().channel(0).values, [3, 4, 1, 2]);
        assert!(matches!(decode(&bytes, "a.png", ColorSpace::Srgb), Err(Error::Decode(_))));
    }

    #[test]
    fn a_header_that_claims_too_many_pixels_is_refused() {
        let error = Error::TooLarge { width: 20_000, height: 20_000 };
        assert_eq!(decode(&tga(20_000, &[]), "a.tga", ColorSpace::Srgb), Err(error));
    }
}
