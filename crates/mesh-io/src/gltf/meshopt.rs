//! `EXT_meshopt_compression`, through the C interface, since the safe one fixes the stride at compile time.
#![allow(unsafe_code)]

use ::meshopt::ffi;

use super::json::At;
use crate::Result;
use crate::budget::Budget;

/// The codec spends at least a byte on this many.
const MOST_GROWTH: usize = 1024;

pub fn decode(compression: &At, encoded: &[u8], budget: &Budget) -> Result<Vec<u8>> {
    let (count, stride) = (compression.need("count")?.size()?, compression.need("byteStride")?.size()?);
    let mode = compression.need("mode")?.text()?;
    let filter = compression.get("filter").map_or(Ok("NONE"), |filter| filter.text())?;
    // The library asserts these instead of checking them.
    let decoder = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return Err(compression.error(format!("mode {mode} cannot hold {count} items of {stride} bytes"))),
    };
    let unfilter = match (filter, stride) {
        ("NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct as unsafe extern "C" fn(_, _, _)),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat as _),
        ("EXPONENTIAL", _) if stride.is_multiple_of(4) => Some(ffi::meshopt_decodeFilterExp as _),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor as _),
        _ => return Err(compression.error(format!("filter {filter} does not apply to items of {stride} bytes"))),
    };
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
    if let Some(unfilter) = unfilter {
        // SAFETY: as above, and the stride suits the filter.
        unsafe { unfilter(words.as_mut_ptr().cast(), count, stride) };
    }
    Ok(bytemuck::cast_slice(&words)[..size].to_vec())
}
