//! The encoders, each as a ladder of settings from the smallest file to the most exact.

mod jpeg;
mod png;
#[cfg_attr(not(feature = "webp"), path = "without_webp.rs")]
mod webp;

use super::purpose::Purpose;
use crate::{Error, Picture, ktx2};

/// One way to encode an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Codec {
    Png,
    /// JPEG with its colour at half the resolution.
    Jpeg420,
    /// JPEG with its colour at full resolution.
    Jpeg444,
    /// Lossy WebP, whose colour is always at half the resolution.
    Webp(Effort),
    /// Lossless WebP, whose lower settings round the values first.
    WebpLossless,
    /// KTX2 with ETC1S, which is small but has one hue for each block of 4 by 4 texels.
    Etc1s,
    /// KTX2 with UASTC, whose lower settings give up some quality so that Zstandard packs it better.
    Uastc,
}

/// How much time lossy WebP spends on each pixel. Each step doubles it, and saves about a tenth of the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    /// The modes of blocks are chosen by their error alone.
    Low,
    /// They are chosen by their error and their cost in bits.
    Medium,
    /// The halved colour is also fitted by iteration.
    High,
}

impl Effort {
    /// The effort that keeps the time for `picture` in bounds.
    pub fn for_picture(picture: &Picture) -> Self {
        match picture.pixels.len() {
            pixels if pixels > 2048 * 2048 => Self::Low,
            pixels if pixels > 1024 * 1024 || picture.is_grey() => Self::Medium,
            _ => Self::High,
        }
    }
}

/// Basis Universal is slow, so its ladders have few settings. Each is this many points of its quality.
const BASIS_STEP: u8 = 20;

impl Codec {
    /// The highest setting. The lowest is 0.
    pub fn top(self) -> u8 {
        match self {
            Self::Png => 0,
            Self::Jpeg420 | Self::Jpeg444 | Self::Webp(_) => 100,
            Self::WebpLossless => webp::LOSSLESS,
            Self::Etc1s | Self::Uastc => 100 / BASIS_STEP - 1,
        }
    }

    /// Whether the highest setting changes no value.
    pub fn can_be_exact(self) -> bool {
        matches!(self, Self::Png | Self::WebpLossless)
    }

    /// Whether `setting` changes no value.
    pub fn is_exact(self, setting: u8) -> bool {
        self.can_be_exact() && setting == self.top()
    }

    /// Whether this codec is worth trying on `picture`, where `rival` at `rival_setting` is good enough already.
    pub fn may_beat(self, rival: Self, rival_setting: u8, picture: &Picture) -> bool {
        if self.can_be_exact() {
            // It takes several times the bytes of a lossy codec, unless many pixels repeat.
            picture.has_long_runs()
        } else {
            // Near the top of its ladder, a codec spends many bytes on little.
            u32::from(rival_setting) * 10 >= u32::from(rival.top()) * 9
        }
    }

    /// The most pixels along a side.
    pub fn max_side(self) -> usize {
        match self {
            Self::Png => usize::MAX,
            Self::Jpeg420 | Self::Jpeg444 => 65_500,
            Self::Webp(_) | Self::WebpLossless => 16_383,
            Self::Etc1s | Self::Uastc => 16_384,
        }
    }

    /// The setting in words, for reports.
    pub fn describe(self, setting: u8) -> String {
        match self {
            _ if self.is_exact(setting) => "lossless".to_owned(),
            Self::Png | Self::WebpLossless => "near-lossless".to_owned(),
            Self::Etc1s => format!("ETC1S, quality {}", basis_quality(setting)),
            Self::Uastc => format!("UASTC, quality {}", basis_quality(setting)),
            Self::Jpeg444 => format!("quality {setting}, 4:4:4"),
            Self::Jpeg420 | Self::Webp(_) => format!("quality {setting}"),
        }
    }

    /// The pixels of a `file` that was encoded from `picture`.
    pub fn decode(self, file: &[u8], picture: &Picture) -> Result<Picture, Error> {
        match self {
            Self::Webp(_) | Self::WebpLossless => webp::decode_own(file, picture),
            _ => crate::decode(file, "", picture.color_space),
        }
    }

    pub fn encode(self, picture: &Picture, setting: u8, purpose: &Purpose) -> Result<Vec<u8>, Error> {
        match self {
            Self::Png => png::encode(picture),
            Self::Jpeg420 => jpeg::encode(picture, setting, mozjpeg_rs::Subsampling::S420),
            Self::Jpeg444 => jpeg::encode(picture, setting, mozjpeg_rs::Subsampling::S444),
            Self::Webp(effort) => webp::encode_lossy(picture, setting, effort, purpose),
            Self::WebpLossless => webp::encode_lossless(picture, setting),
            Self::Etc1s | Self::Uastc => {
                let mipmaps = mipmaps(picture, purpose);
                let levels = Vec::from_iter([picture].into_iter().chain(&mipmaps));
                ktx2::encode(&levels, self == Self::Uastc, basis_quality(setting))
            }
        }
    }
}

fn basis_quality(setting: u8) -> u8 {
    (setting + 1) * BASIS_STEP
}

/// The levels below `picture`, down to one texel. Each side is half of the last, rounded down, as GPUs expect.
fn mipmaps(picture: &Picture, purpose: &Purpose) -> Vec<Picture> {
    let next = |last: &Picture| {
        (last.pixels.len() > 1).then(|| last.resampled(last.size().map(|side| (side / 2).max(1)), purpose))
    };
    std::iter::successors(next(picture), next).collect()
}

impl Picture {
    /// Whether most pixels equal the one before them, as in a drawing.
    pub(super) fn has_long_runs(&self) -> bool {
        2 * self.pixels.chunk_by(|a, b| a == b).count() < self.pixels.len()
    }

    /// Whether red, green and blue are equal in every pixel.
    pub(super) fn is_grey(&self) -> bool {
        self.pixels.iter().all(|[red, green, blue, _]| red == green && green == blue)
    }
}
