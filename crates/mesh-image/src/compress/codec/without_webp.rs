//! Stands in for `webp.rs` in a build without libwebp.

use crate::compress::Purpose;
use crate::{Error, Picture};

pub const LOSSLESS: u8 = 0;

pub fn encode_lossy(picture: &Picture, quality: u8, _: bool, _: &Purpose) -> Result<Vec<u8>, Error> {
    encode_lossless(picture, quality)
}

pub fn encode_lossless(_: &Picture, _: u8) -> Result<Vec<u8>, Error> {
    Err(Error::NotBuilt { feature: "webp" })
}
