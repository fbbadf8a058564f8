//! Stands in for `webp.rs` in a build without libwebp.

use super::Effort;
use crate::compress::Purpose;
use crate::{Error, Picture};

const NOT_BUILT: Error = Error::NotBuilt { feature: "webp" };

pub const LOSSLESS: u8 = 0;

pub fn encode_lossy(_: &Picture, _: u8, _: Effort, _: &Purpose) -> Result<Vec<u8>, Error> {
    Err(NOT_BUILT)
}

pub fn encode_lossless(_: &Picture, _: u8) -> Result<Vec<u8>, Error> {
    Err(NOT_BUILT)
}

pub fn decode_own(_: &[u8], _: &Picture) -> Result<Picture, Error> {
    Err(NOT_BUILT)
}
