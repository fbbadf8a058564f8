//! Encodes JPEG as mozjpeg does: progressive, with trellis quantisation.

use mozjpeg_rs::{Encoder, Preset, Subsampling};

use crate::{Error, Picture};

/// `picture` without its alpha, at a `quality` from 0 to 100.
pub fn encode(picture: &Picture, quality: u8, subsampling: Subsampling) -> Result<Vec<u8>, Error> {
    // Quantisers of more than 8 bits are an extension that not every decoder has.
    let encoder =
        Encoder::new(Preset::ProgressiveBalanced).quality(quality.max(1)).force_baseline(true).subsampling(subsampling);
    let [width, height] = picture.size().map(|side| side as u32);
    let encoded = if picture.is_grey() {
        encoder.encode_gray(&picture.channel(0).values, width, height)
    } else {
        encoder.encode_rgb(picture.colors().as_flattened(), width, height)
    };
    encoded.map_err(|error| Error::Encode(error.to_string()))
}
