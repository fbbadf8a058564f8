//! Takes single channels out of images, and packs them in.

use image::{DynamicImage, Rgba};

use crate::picture::buffer;
use crate::{Error, Picture};

/// The most pixels of a packed image that is larger than both its maps, as a long row and a long column would make.
const MAX_STRETCHED_PIXELS: usize = 4096 * 4096;

/// One 8-bit channel of an image, such as a roughness or an opacity map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel {
    /// The number of values in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The values, row by row from the top.
    pub values: Vec<u8>,
}

impl Channel {
    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }
}

impl Picture {
    /// The index of the alpha channel. Red, green and blue are 0, 1 and 2.
    pub const ALPHA: usize = 3;

    /// A copy of the channel with this index.
    pub fn channel(&self, index: usize) -> Channel {
        Channel {
            width: self.width,
            height: self.height,
            values: self.pixels.iter().map(|pixel| pixel[index]).collect(),
        }
    }

    /// The pixels without their alpha.
    pub(crate) fn colors(&self) -> Vec<[u8; 3]> {
        self.pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect()
    }

    /// The values of the picture as an opacity map: its alpha if any pixel is transparent, or else its brightness.
    pub fn opacity(&self) -> Channel {
        if self.is_opaque() { self.luminance() } else { self.channel(Self::ALPHA) }
    }

    /// Whether no pixel is at all transparent.
    pub fn is_opaque(&self) -> bool {
        self.pixels.iter().all(|pixel| pixel[Self::ALPHA] == u8::MAX)
    }

    /// The brightness of each pixel.
    pub fn luminance(&self) -> Channel {
        let image =
            buffer::<Rgba<u8>, _>(self.size(), self.pixels.as_flattened().to_vec()).expect("the picture is valid");
        Channel { width: self.width, height: self.height, values: DynamicImage::from(image).to_luma8().into_raw() }
    }

    /// The picture with `channel` in place of the one with this index. Both are first enlarged to the greater of their
    /// widths and of their heights.
    pub fn with_channel(self, index: usize, channel: Channel) -> Result<Self, Error> {
        let size @ [width, height] = [self.width.max(channel.width), self.height.max(channel.height)];
        if size != self.size() && size != channel.size() && width.saturating_mul(height) > MAX_STRETCHED_PIXELS {
            return Err(Error::TooStretched { width, height });
        }
        let mut packed = self.resized(size);
        for (pixel, value) in packed.pixels.iter_mut().zip(channel.resized(size).values) {
            pixel[index] = value;
        }
        Ok(packed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColorSpace;

    #[test]
    fn opacity_is_alpha_where_there_is_any_and_else_brightness() {
        let opacity = |pixel| Picture::filled(1, 1, pixel, ColorSpace::Linear).opacity().values;
        assert_eq!([[90, 90, 90, 7], [90, 90, 90, 255]].map(opacity), [[7], [90]]);
    }

    #[test]
    fn packing_enlarges_the_smaller_map_but_not_without_bound() {
        let row = |width| Channel { width, height: 1, values: vec![9; width] };
        let column = |height| Picture::filled(1, height, [1, 2, 3, 4], ColorSpace::Linear);
        assert_eq!(column(2).with_channel(1, row(3)), Ok(Picture::filled(3, 2, [1, 9, 3, 4], ColorSpace::Linear)));
        assert_eq!(column(5000).with_channel(1, row(6000)), Err(Error::TooStretched { width: 6000, height: 5000 }));
    }
}
