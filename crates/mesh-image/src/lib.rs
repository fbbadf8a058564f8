//! Pixels with a colour space: decoding, resizing, channel packing, filtered sampling, comparing and encoding.
//!
//! This is the only crate that knows the `image` crate, and none of that crate's types appear in its API.
//!
//! ```
//! use mesh_image::{ColorSpace, Picture};
//!
//! let png = Picture::filled(4, 2, [200, 100, 50, 255], ColorSpace::Srgb).to_png()?;
//! let picture = mesh_image::decode(&png, "orange.png", ColorSpace::Srgb)?;
//! assert_eq!(picture.halved().pixels, [[200, 100, 50, 255]; 2]);
//! # Ok::<(), mesh_image::Error>(())
//! ```

mod adjustment;
mod channels;
mod color;
mod compare;
#[cfg(feature = "compress")]
pub mod compress;
mod dds;
mod decode;
mod encode;
mod encoding;
mod error;
#[cfg_attr(not(feature = "ktx2"), path = "without_ktx2.rs")]
mod ktx2;
mod mipmaps;
mod normal_map;
mod picture;
mod resize;
mod signature;

pub use adjustment::{Adjustment, SourceChannel};
pub use channels::Channel;
pub use color::{ColorSpace, linear_to_srgb, linear_to_srgb8, srgb_to_linear};
pub use compare::{Difference, compare};
pub use decode::{MAX_SIDE, decode, dimensions};
pub use encode::{encode_png, transcode_to_png};
pub use encoding::{Encoding, JPEG, KTX2, PNG, WEBP, encoding, is_png_or_jpeg, is_truncated};
pub use error::Error;
pub use mipmaps::Mipmaps;
pub use normal_map::normals_from_heights;
pub use picture::Picture;
pub use signature::{SIGNATURE_SIZE, is_image};
