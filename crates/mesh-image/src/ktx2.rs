//! Reads and writes KTX 2 files in the two Basis Universal encodings that glTF allows, ETC1S and UASTC.

use basisu_c_sys::extra::types::Extent3d;
use basisu_c_sys::extra::{
    BasisuEncoder, BasisuEncoderParams, BasisuTranscoder, ChannelType, SourceImage, SourceImageFormat,
    SupportedTextureCompression, basisu_encoder_init, basisu_transcoder_init,
};
use basisu_c_sys::{BasisTextureFormat, TranscodeTargetFormat, common};
use image::{DynamicImage, RgbaImage};

use crate::{ColorSpace, Error, Picture};

// Byte offsets of the fields of the header.
const VULKAN_FORMAT: usize = 12;
const WIDTH: usize = 20;
const HEIGHT: usize = 24;
const DEPTH: usize = 28;
const LAYERS: usize = 32;
const FACES: usize = 36;
const DESCRIPTOR_OFFSET: usize = 48;

// Byte offsets within the data format descriptor.
const COLOR_MODEL: usize = 12;
const PRIMARIES: usize = 13;

const MODEL_ETC1S: u8 = 163;
const MODEL_UASTC: u8 = 166;
const PRIMARIES_UNSPECIFIED: u8 = 0;

fn cut_short() -> Error {
    Error::Decode("the KTX2 file ends too early".to_owned())
}

fn field(bytes: &[u8], offset: usize) -> Result<u32, Error> {
    crate::decode::word_at(bytes, offset).ok_or_else(cut_short)
}

/// The width and the height of a file that can be decoded.
pub fn dimensions(bytes: &[u8]) -> Result<(u32, u32), Error> {
    let descriptor = bytes.get(field(bytes, DESCRIPTOR_OFFSET)? as usize..);
    let model = descriptor.and_then(|descriptor| descriptor.get(COLOR_MODEL)).ok_or_else(cut_short)?;
    if field(bytes, VULKAN_FORMAT)? != 0 || ![MODEL_ETC1S, MODEL_UASTC].contains(model) {
        return Err(Error::Unsupported("KTX2 other than ETC1S and UASTC".to_owned()));
    }
    if field(bytes, DEPTH)? > 1 || field(bytes, LAYERS)? > 1 || field(bytes, FACES)? > 1 {
        return Err(Error::Unsupported("a KTX2 volume, array or cube map".to_owned()));
    }
    Ok((field(bytes, WIDTH)?, field(bytes, HEIGHT)?))
}

/// The largest mipmap level.
pub fn decode(bytes: &[u8]) -> Result<DynamicImage, Error> {
    let (width, height) = dimensions(bytes)?;
    basisu_transcoder_init();
    let damaged = |_| Error::Decode("the KTX2 file cannot be transcoded".to_owned());
    let transcoder =
        BasisuTranscoder::new(bytes, SupportedTextureCompression::empty(), ChannelType::Rgba).map_err(damaged)?;
    let mut levels = transcoder.transcode(Some(TranscodeTargetFormat::RGBA32), None).map_err(damaged)?.data;
    levels.truncate(4 * width as usize * height as usize);
    Ok(RgbaImage::from_raw(width, height, levels).ok_or(Error::WrongSize)?.into())
}

/// A file of these mipmap `levels`, the largest first, at a `quality` from 1 to 100.
pub fn encode(levels: &[&Picture], is_uastc: bool, quality: u8) -> Result<Vec<u8>, Error> {
    let failed = |error: basisu_c_sys::extra::BasisuEncodeError| Error::Encode(error.to_string());
    basisu_encoder_init();
    let mut encoder = BasisuEncoder::new();
    for (index, level) in (0..).zip(levels) {
        let size = Extent3d { width: level.width as u32, height: level.height as u32, depth_or_array_layers: 1 };
        let image = SourceImage { data: level.pixels.as_flattened(), format: SourceImageFormat::Rgba8, size };
        encoder.set_image_slice(index, image).map_err(failed)?;
    }
    let format = if is_uastc { BasisTextureFormat::UastcLdr4x4 } else { BasisTextureFormat::Etc1s };
    let is_color = levels[0].color_space == ColorSpace::Srgb;
    let defaults = match is_color {
        true => BasisuEncoderParams::new_with_srgb_defaults(format),
        false => BasisuEncoderParams::new_with_linear_defaults(format),
    };
    // The encoder's own threads would make the bytes depend on their number.
    let settings = BasisuEncoderParams { quality_level: quality.into(), ..defaults }
        .with_removed_flags(common::BU_COMP_FLAGS_THREADED);
    let mut file = encoder.compress(settings).map_err(failed)?;
    if !is_color {
        // KHR_texture_basisu asks this of data, but the encoder always states the primaries of sRGB.
        let descriptor = field(&file, DESCRIPTOR_OFFSET)? as usize;
        file[descriptor + PRIMARIES] = PRIMARIES_UNSPECIFIED;
    }
    Ok(file)
}
