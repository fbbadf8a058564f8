//! Makes a normal map from a height map (a bump map).

use glam::Vec3;

use crate::{ColorSpace, Picture};

/// How many texels high white stands over black.
const RELIEF: f32 = 8.0;

/// A pixel is grey if its red and blue differ by no more than this, which allows for JPEG's errors.
const GREY_TOLERANCE: u8 = 16;

impl Picture {
    /// Whether at least half of the pixels are grey. That tells a height map from a normal map, which is bluish.
    pub fn is_mostly_grey(&self) -> bool {
        let grey = self.pixels.iter().filter(|[red, _, blue, _]| red.abs_diff(*blue) <= GREY_TOLERANCE).count();
        2 * grey >= self.pixels.len()
    }
}

/// The tangent-space normal map, with Y up, of the heights in the green channel. The map is taken to tile.
pub fn normals_from_heights(heights: &Picture) -> Picture {
    let [width, height] = heights.size();
    let level = |x: usize, y: usize| f32::from(heights.pixels[y * width + x][1]) / 255.0 * RELIEF;
    let neighbours =
        |at: usize, size: usize| (if at == 0 { size - 1 } else { at - 1 }, if at + 1 == size { 0 } else { at + 1 });
    let mut pixels = Vec::with_capacity(heights.pixels.len());
    for y in 0..height {
        let (above, below) = neighbours(y, height);
        for x in 0..width {
            let (left, right) = neighbours(x, width);
            // Central differences, which span two texels.
            let normal = Vec3::new(level(left, y) - level(right, y), level(x, below) - level(x, above), 2.0);
            let [red, green, blue] = (normal.normalize() * 127.5 + 128.0).to_array().map(|part| part as u8);
            pixels.push([red, green, blue, u8::MAX]);
        }
    }
    Picture { width, height, pixels, color_space: ColorSpace::Linear }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slope_that_rises_to_the_right_leans_left() {
        let pixels = [0, 32, 64, 96].map(|grey| [grey, grey, grey, 255]).into();
        let heights = Picture { width: 4, height: 1, pixels, color_space: ColorSpace::Linear };
        let normals = normals_from_heights(&heights);
        // 32 levels are one texel high, so the slope is 45 degrees.
        assert_eq!(normals.pixels[1], [37, 128, 217, 255]);
        let flat = normals_from_heights(&Picture::white(ColorSpace::Linear));
        assert!(heights.is_mostly_grey() && !flat.is_mostly_grey());
    }
}
