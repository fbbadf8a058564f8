//! The one pixel buffer.

use image::{ImageBuffer, Pixel, RgbaImage};

use crate::{ColorSpace, Error};

/// An image in memory, with 8 bits for each of red, green, blue and alpha.
///
/// Methods that return no `Result` may panic unless there are `width * height` pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The number of pixels in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The pixels, row by row from the top. Alpha is linear, and the colours are not premultiplied by it.
    pub pixels: Vec<[u8; 4]>,
    /// What the red, green and blue values mean.
    pub color_space: ColorSpace,
}

impl Picture {
    /// A picture in which every pixel is `color`.
    pub fn filled(width: usize, height: usize, color: [u8; 4], color_space: ColorSpace) -> Self {
        Self { width, height, pixels: vec![color; width * height], color_space }
    }

    /// A single opaque white pixel, which as a texture changes nothing.
    pub fn white(color_space: ColorSpace) -> Self {
        Self::filled(1, 1, [u8::MAX; 4], color_space)
    }

    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    /// Whether it has at least one pixel, and as many as its size says.
    pub fn is_valid(&self) -> bool {
        !self.pixels.is_empty() && self.width.checked_mul(self.height) == Some(self.pixels.len())
    }

    pub(crate) fn from_buffer(buffer: RgbaImage, color_space: ColorSpace) -> Self {
        let (width, height) = buffer.dimensions();
        // The cast needs no copy unless the capacity is not a multiple of four.
        let pixels = bytemuck::try_cast_vec(buffer.into_raw()).unwrap_or_else(|(_, raw)| raw.as_chunks().0.to_vec());
        Self { width: width as usize, height: height as usize, pixels, color_space }
    }
}

/// `bytes` as the `image` crate takes them, without a copy.
pub(crate) fn buffer<P: Pixel<Subpixel = u8>, B: std::ops::Deref<Target = [u8]>>(
    size: [usize; 2],
    bytes: B,
) -> Result<ImageBuffer<P, B>, Error> {
    let [Ok(width), Ok(height)] = size.map(u32::try_from) else { return Err(Error::WrongSize) };
    if size[0].checked_mul(size[1]) != Some(bytes.len() / usize::from(P::CHANNEL_COUNT)) {
        return Err(Error::WrongSize);
    }
    ImageBuffer::from_raw(width, height, bytes).ok_or(Error::WrongSize)
}
