//! `EXT_meshopt_compression`, through the C interface, since the safe one fixes the stride at compile time.
#![allow(unsafe_code)]

use ::meshopt::ffi;
use mesh_core::Component;

use super::accessors::widen;
use super::json::At;
use super::meshopt_filters;
use super::views::Mode;
use crate::Result;
use crate::budget::Budget;

/// The codec spends at least a byte on this many.
const MOST_GROWTH: usize = 1024;

pub fn decode(compression: &At, encoded: &[u8], budget: &Budget) -> Result<Vec<u8>> {
    let count = compression.need("count")?.size()?;
    let stride = compression.need("byteStride")?.size()?;
    let mode = compression.need("mode")?.text()?;
    let filter = compression.get("filter").map_or(Ok("NONE"), |filter| filter.text())?;
    // The library asserts these instead of checking them.
    let decoder = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return Err(compression.error(format!("mode {mode} cannot hold {count} items of {stride} bytes"))),
    };
    let unfilter = meshopt_filters::named(filter, stride)
        .ok_or_else(|| compression.error(format!("filter {filter} does not apply to items of {stride} bytes")))?;
    if count.saturating_mul(stride) / MOST_GROWTH > encoded.len() {
        return Err(compression.error(format!("{} bytes cannot decode to {count} items", encoded.len())));
    }
    let size = budget.spend(count, stride).map_err(|error| error.at(&compression.path))?;

    let mut words = vec![0u32; size.div_ceil(4)];
    // SAFETY: the output is aligned and holds `count * stride` bytes, the stride suits the mode, and the decoders
    // check their input against its length.
    let status = unsafe { decoder(words.as_mut_ptr().cast(), count, stride, encoded.as_ptr(), encoded.len()) };
    if status != 0 {
        return Err(compression.error("the compressed data is damaged"));
    }
    let mut bytes = bytemuck::cast_slice(&words)[..size].to_vec();
    unfilter(&mut bytes);
    Ok(bytes)
}

/// The name of the mode and the compressed bytes; `None` if the codec does not take items of `stride` bytes.
pub fn encode(bytes: &[u8], stride: usize, mode: Mode) -> Option<(&'static str, Vec<u8>)> {
    /// The extension allows only the first version of the vertex codec.
    const VERSION: i32 = 0;
    const LEVEL: i32 = 2;
    let count = bytes.len() / stride;
    let indices = || widen(bytes, if stride == 2 { Component::U16 } else { Component::U32 });
    let bound = u32::MAX as usize;
    match mode {
        Mode::Triangles => Some(("TRIANGLES", ::meshopt::encode_index_buffer(&indices(), bound).ok()?)),
        Mode::Indices => Some(("INDICES", ::meshopt::encode_index_sequence(&indices(), bound).ok()?)),
        Mode::Attributes if stride > 256 || !stride.is_multiple_of(4) => None,
        Mode::Attributes => {
            // SAFETY: the stride is one that the codec takes, the input holds `count` items, and the output has the
            // size that the library asks for.
            unsafe {
                let mut out = vec![0; ffi::meshopt_encodeVertexBufferBound(count, stride)];
                let size = ffi::meshopt_encodeVertexBufferLevel(
                    out.as_mut_ptr(),
                    out.len(),
                    bytes.as_ptr().cast(),
                    count,
                    stride,
                    LEVEL,
                    VERSION,
                );
                out.truncate(size);
                Some(("ATTRIBUTES", out))
            }
        }
    }
}
