//! Encodes WebP with libwebp, on the calling thread.

#![allow(unsafe_code, reason = "libwebp is a C library")]

use std::ffi::c_int;

use libwebp_sys::{WebPConfig, WebPDecodeRGBAInto, WebPEncode, WebPPicture, WebPPictureFree, WebPPictureImportRGBA};

use super::Effort;
use crate::compress::{Opacity, Purpose};
use crate::{Error, Picture};

/// The setting of [`encode_lossless`] that changes no value. Each step below it rounds away one more bit.
pub const LOSSLESS: u8 = 5;

/// From this quality on, alpha is exact.
const EXACT_ALPHA_QUALITY: u8 = 90;

/// `picture` at a `quality` from 0 to 100. Alpha that only blends is rounded to between 16 and 80 levels, as the
/// quality rises. Any other alpha is exact.
pub fn encode_lossy(picture: &Picture, quality: u8, effort: Effort, purpose: &Purpose) -> Result<Vec<u8>, Error> {
    encode(picture, |config| {
        config.quality = quality.into();
        if purpose.opacity == Opacity::Blended && quality < EXACT_ALPHA_QUALITY {
            // libwebp keeps 16 levels at 70, and 8 more for each step above.
            config.alpha_quality = 70 + c_int::from(quality) / 10;
        }
        config.method = if effort == Effort::Low { 2 } else { 4 };
        config.use_sharp_yuv = c_int::from(effort == Effort::High);
        // Moving bits from busy areas to calm ones raises the error of data, and gains colours no score.
        config.sns_strength = 0;
    })
}

/// `picture` in the lossless kind of WebP, at a `setting` up to [`LOSSLESS`].
pub fn encode_lossless(picture: &Picture, setting: u8) -> Result<Vec<u8>, Error> {
    encode(picture, |config| {
        config.lossless = 1;
        config.near_lossless = 100 * c_int::from(setting) / c_int::from(LOSSLESS);
        // Here these two are the effort. More of it takes several times as long, and saves a few percent.
        config.method = 2;
        config.quality = 25.0;
    })
}

fn encode(picture: &Picture, configure: impl FnOnce(&mut WebPConfig)) -> Result<Vec<u8>, Error> {
    let mismatch = |()| Error::Encode("libwebp has another version than its bindings".to_owned());
    let mut config = WebPConfig::new().map_err(mismatch)?;
    // Otherwise libwebp replaces the colour of transparent texels, which a GPU blends into their neighbours.
    config.exact = c_int::from(!picture.is_opaque());
    configure(&mut config);

    let (Ok(row_bytes), Ok(height), true) =
        (c_int::try_from(4 * picture.width), c_int::try_from(picture.height), picture.is_valid())
    else {
        return Err(Error::WrongSize);
    };
    let mut file = Vec::<u8>::new();
    let mut input = WebPPicture::new().map_err(mismatch)?;
    input.use_argb = 1;
    input.width = row_bytes / 4;
    input.height = height;
    input.writer = Some(append);
    input.custom_ptr = (&raw mut file).cast();
    // SAFETY: the pixels are `height` rows of `row_bytes`, and are copied. `file` outlives the calls, and only `append`
    // touches it meanwhile. Freeing is allowed whether or not the import succeeded.
    let is_encoded = unsafe {
        let is_encoded = WebPPictureImportRGBA(&mut input, picture.pixels.as_ptr().cast(), row_bytes) != 0
            && WebPEncode(&config, &mut input) != 0;
        WebPPictureFree(&mut input);
        is_encoded
    };
    if is_encoded { Ok(file) } else { Err(Error::Encode(format!("libwebp failed with {:?}", input.error_code))) }
}

/// The pixels of a `file` that was encoded from `picture`. Other people's files go to a decoder in safe Rust instead,
/// which is slower.
pub fn decode_own(file: &[u8], picture: &Picture) -> Result<Picture, Error> {
    let row_bytes = c_int::try_from(4 * picture.width).map_err(|_| Error::WrongSize)?;
    let mut decoded = Picture::filled(picture.width, picture.height, [0; 4], picture.color_space);
    let bytes = decoded.pixels.as_flattened_mut();
    // SAFETY: both buffers are passed with their lengths, and libwebp fails if the pixels do not fit.
    let result = unsafe { WebPDecodeRGBAInto(file.as_ptr(), file.len(), bytes.as_mut_ptr(), bytes.len(), row_bytes) };
    if result.is_null() { Err(Error::Encode("libwebp cannot read its own file".to_owned())) } else { Ok(decoded) }
}

/// Receives the next bytes of the file from libwebp.
unsafe extern "C" fn append(data: *const u8, size: usize, picture: *const WebPPicture) -> c_int {
    if size > 0 {
        // SAFETY: libwebp passes `size` readable bytes, and the picture whose `custom_ptr` `encode` pointed at its file.
        unsafe { (*(*picture).custom_ptr.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(data, size)) };
    }
    1
}
