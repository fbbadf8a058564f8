//! Stores a texture in the smallest file that reaches a given quality.
//!
//! ```
//! use mesh_image::compress::{Options, Purpose, Target, compress};
//! use mesh_image::{ColorSpace, Picture};
//!
//! let pixels = (0..128 * 128).map(|texel| [(texel % 128) as u8, (texel / 128) as u8, 90, 255]).collect();
//! let gradient = Picture { width: 128, height: 128, pixels, color_space: ColorSpace::Srgb };
//! let file = compress(gradient, &Purpose::COLOR, &Options::new(Target::Plain))?;
//! assert!(file.size[0] < 128 && file.measured.score >= Some(70.0));
//! # Ok::<(), mesh_image::Error>(())
//! ```

mod alpha;
mod codec;
mod measure;
mod purpose;
mod resample;
mod search;
mod tiles;

use codec::{Codec, Effort};
pub use measure::{Deviation, Measured, PERFECT};
pub use purpose::{Opacity, Purpose};
use search::Search;

use crate::{Error, Picture};

/// The quality that is sought unless another is asked for.
pub const DEFAULT_QUALITY: f64 = 70.0;

/// The side of the blocks in which a GPU holds a compressed texture.
const GPU_BLOCK_SIDE: usize = 4;

/// The file formats to choose from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// WebP, or JPEG where that is smaller. Lossy WebP halves the resolution of colour, which a JPEG need not, and
    /// some normal and data maps cannot bear that.
    Web,
    /// WebP, lossy or lossless.
    Webp,
    /// PNG or JPEG, whichever is smaller.
    Plain,
    /// JPEG, or PNG for an image that has alpha, must stay exact, or cannot reach the quality as a JPEG.
    Jpeg,
    /// PNG.
    Png,
    /// KTX2 with mipmaps, or PNG for an image that cannot reach the quality as that.
    Ktx2,
}

/// How to compress an image.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The file formats to choose from.
    pub target: Target,
    /// The least [quality](Measured::quality), up to [`PERFECT`], which is lossless.
    pub quality: f64,
    /// The most pixels along a side. A larger image is shrunk first, and the quality is measured against that.
    pub max_side: usize,
    /// Whether the image may be halved further while it reaches the quality.
    pub may_shrink: bool,
}

impl Options {
    /// The default quality, at any size that reaches it.
    pub fn new(target: Target) -> Self {
        Self { target, quality: DEFAULT_QUALITY, max_side: usize::MAX, may_shrink: true }
    }
}

/// An encoded image.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compressed {
    /// The file.
    pub bytes: Vec<u8>,
    /// Its width and height.
    pub size: [usize; 2],
    /// The encoder's setting in words, such as "quality 80" or "lossless".
    pub setting: String,
    /// How close the decoded file is to the source.
    pub measured: Measured,
}

/// `size`, scaled down in proportion so that neither side is over `max_side`.
fn size_within(size: [usize; 2], max_side: usize) -> [usize; 2] {
    let longest = size[0].max(size[1]);
    if longest <= max_side { size } else { size.map(|side| ((side * max_side + longest / 2) / longest).max(1)) }
}

/// Encodes `picture` at the size and the setting that give the smallest file of the quality in `options`. Channels that
/// `purpose` does not read, and the colours of invisible texels, are not kept.
pub fn compress(mut picture: Picture, purpose: &Purpose, options: &Options) -> Result<Compressed, Error> {
    if !picture.is_valid() {
        return Err(Error::WrongSize);
    }
    let mut purpose = *purpose;
    picture.color_space = purpose.color_space();
    purpose.clear_unread_channels(&mut picture);
    if picture.is_opaque() {
        purpose.opacity = Opacity::Ignored;
    }
    let is_masked = matches!(purpose.opacity, Opacity::Masked(_));
    // The alpha of a mask is filtered even if it is all black and white, or thin parts would break up.
    purpose.palette |= purpose.color && !is_masked && picture.has_flat_swatches();
    let is_exact = purpose.palette || purpose.lossless || options.quality >= PERFECT;

    let mut size = size_within(picture.size(), options.max_side);
    if options.target == Target::Ktx2 && !is_exact && options.max_side >= GPU_BLOCK_SIDE {
        let longest = options.max_side / GPU_BLOCK_SIDE * GPU_BLOCK_SIDE;
        size = size.map(|side| side.next_multiple_of(GPU_BLOCK_SIDE).min(longest));
    }
    if size != picture.size() {
        picture = picture.resampled(size, &purpose);
    }
    if purpose.hides_transparent_texels() && !is_exact {
        picture.bleed_colors();
    }

    let quality = if is_exact { PERFECT } else { options.quality };
    // No smaller image has a mask's edge in the same place.
    let may_shrink = options.may_shrink && !is_masked && !is_exact;
    let best_of = |codecs: &[Codec]| {
        let side = size[0].max(size[1]);
        if let Some(codec) = codecs.iter().find(|codec| side > codec.max_side()) {
            return Err(Error::TooLongToEncode { side, limit: codec.max_side() });
        }
        if is_exact {
            let codec = codecs[codecs.len() - 1];
            return search::encode_and_measure(&picture, &picture, &purpose, codec, codec.top());
        }
        let mut search = Search::new(&picture, &purpose, codecs)?;
        if may_shrink {
            search.add_smaller_sizes(quality)?;
        }
        search.run(quality)
    };
    let result = best_of(&codecs(&picture, &purpose, options.target, is_exact))?;
    if result.measured.quality() < quality { best_of(&[Codec::Png]) } else { Ok(result) }
}

/// The codecs that suit `picture`. The last is the most exact.
fn codecs(picture: &Picture, purpose: &Purpose, target: Target, is_exact: bool) -> Vec<Codec> {
    let is_grey = picture.is_grey();
    let jpegs = || if is_grey { vec![Codec::Jpeg420] } else { vec![Codec::Jpeg420, Codec::Jpeg444] };
    let webp = Codec::Webp(Effort::for_picture(picture));
    match target {
        Target::Web if picture.is_opaque() && !is_grey => vec![webp, Codec::Jpeg444, Codec::WebpLossless],
        Target::Web | Target::Webp => vec![webp, Codec::WebpLossless],
        Target::Png => vec![Codec::Png],
        Target::Plain | Target::Jpeg if is_exact || !picture.is_opaque() => vec![Codec::Png],
        Target::Plain => [jpegs(), vec![Codec::Png]].concat(),
        Target::Jpeg => jpegs(),
        Target::Ktx2 if picture.size().iter().any(|side| side % GPU_BLOCK_SIDE != 0) => vec![Codec::Png],
        // ETC1S ties the channels together, which suits neither a normal, nor several data, nor the edge of a mask.
        Target::Ktx2
            if purpose.normal || !(purpose.color || is_grey) || matches!(purpose.opacity, Opacity::Masked(_)) =>
        {
            vec![Codec::Uastc]
        }
        Target::Ktx2 => vec![Codec::Etc1s, Codec::Uastc],
    }
}
