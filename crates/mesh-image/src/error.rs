//! Why an image could not be decoded, edited or encoded.

use crate::MAX_SIDE;

/// Why an image could not be decoded, edited or encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are damaged, or in an encoding that is not decoded. The text is the decoder's own.
    #[error("{0}")]
    Decode(String),
    /// The image is in a format that is known but not decoded. The text names it.
    #[error("{0} is not decoded")]
    Unsupported(String),
    /// The image has no pixels.
    #[error("the image is empty")]
    Empty,
    /// The image has more pixels than a square of [`MAX_SIDE`].
    #[error("its {width} x {height} pixels are past the limit of {MAX_SIDE} x {MAX_SIDE}")]
    TooLarge {
        /// The width that the file states.
        width: usize,
        /// The height that the file states.
        height: usize,
    },
    /// Two maps differ so much in shape that packing them into one image would make it huge.
    #[error("the maps that share it would be stretched to {width} x {height} pixels")]
    TooStretched {
        /// The greater of their widths.
        width: usize,
        /// The greater of their heights.
        height: usize,
    },
    /// The number of pixels is not the width times the height.
    #[error("the number of pixels does not match the size of the image")]
    WrongSize,
    /// The image is longer than the chosen file format allows.
    #[error("a side of {side} pixels is past the format's limit of {limit}")]
    TooLongToEncode {
        /// The longer side of the image.
        side: usize,
        /// The longest side that the format holds.
        limit: usize,
    },
    /// The codec was left out of this build.
    #[error("this build lacks the Cargo feature `{feature}`")]
    NotBuilt {
        /// The feature that has the codec.
        feature: &'static str,
    },
    /// The encoder failed. The text is its own.
    #[error("{0}")]
    Encode(String),
}
