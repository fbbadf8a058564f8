//! Stands in for `ktx2.rs` in a build without Basis Universal.

use image::DynamicImage;

use crate::Error;

const NOT_BUILT: Error = Error::NotBuilt { feature: "ktx2" };

pub fn dimensions(_: &[u8]) -> Result<(u32, u32), Error> {
    Err(NOT_BUILT)
}

pub fn decode(_: &[u8]) -> Result<DynamicImage, Error> {
    Err(NOT_BUILT)
}

#[cfg(feature = "compress")]
pub fn encode(_: &[&crate::Picture], _: bool, _: u8) -> Result<Vec<u8>, Error> {
    Err(NOT_BUILT)
}
