//! Changes the size of images. The filters work on the stored values, whatever their colour space.

use image::imageops::{FilterType, resize};
use image::{Luma, Rgba};

use crate::picture::buffer;
use crate::{Channel, Picture};

impl Picture {
    /// The picture at another size, filtered bilinearly.
    #[must_use]
    pub fn resized(self, [width, height]: [usize; 2]) -> Self {
        if self.size() == [width, height] {
            return self;
        }
        if let [only] = self.pixels[..] {
            return Self::filled(width, height, only, self.color_space);
        }
        let image = buffer::<Rgba<u8>, _>(self.size(), self.pixels.as_flattened()).expect("the picture is valid");
        Self::from_buffer(resize(&image, width as u32, height as u32, FilterType::Triangle), self.color_space)
    }

    /// The picture at half its width and height, rounded up. Each pixel is the mean of four.
    #[must_use]
    pub fn halved(&self) -> Self {
        let (width, height) = (self.width.div_ceil(2), self.height.div_ceil(2));
        let mut pixels = Vec::with_capacity(width * height);
        for rows in self.pixels.chunks(2 * self.width) {
            // An odd last row or column counts twice.
            let (upper, lower) = (&rows[..self.width], &rows[rows.len() - self.width..]);
            pixels.extend(upper.chunks(2).zip(lower.chunks(2)).map(|(upper, lower)| {
                let four = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]];
                std::array::from_fn(|channel| {
                    let sum: u16 = four.iter().map(|pixel| u16::from(pixel[channel])).sum();
                    ((sum + 2) / 4) as u8
                })
            }));
        }
        Self { width, height, pixels, color_space: self.color_space }
    }

    /// Halves the picture until it has at most `max_pixels`, or one.
    #[must_use]
    pub fn shrunk_to(mut self, max_pixels: usize) -> Self {
        while self.pixels.len() > max_pixels.max(1) && self.is_valid() {
            self = self.halved();
        }
        self
    }
}

impl Channel {
    /// The channel at another size, filtered bilinearly.
    #[must_use]
    pub fn resized(self, [width, height]: [usize; 2]) -> Self {
        if self.size() == [width, height] {
            return self;
        }
        let image = buffer::<Luma<u8>, _>(self.size(), &self.values[..]).expect("the channel is valid");
        Self { width, height, values: resize(&image, width as u32, height as u32, FilterType::Triangle).into_raw() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColorSpace;

    fn greys(width: usize, values: &[u8]) -> Picture {
        let pixels = values.iter().map(|&grey| [grey; 4]).collect();
        Picture { width, height: values.len() / width, pixels, color_space: ColorSpace::Linear }
    }

    #[test]
    fn shrinking_averages_and_stops_within_the_limit() {
        let picture = greys(3, &[0, 100, 40, 200, 60, 80]);
        assert_eq!(picture.clone().shrunk_to(6), picture);
        assert_eq!(picture.shrunk_to(5), greys(2, &[90, 60]));
    }

    #[test]
    fn enlarging_interpolates_between_the_centres_of_pixels() {
        assert_eq!(greys(2, &[0, 200]).resized([4, 1]), greys(4, &[0, 50, 150, 200]));
        assert_eq!(greys(2, &[0, 200]).channel(0).resized([4, 1]).values, [0, 50, 150, 200]);
    }
}
