//! Compares two images pixel by pixel.

use crate::Picture;

/// How two pictures differ. An amount is a fraction of a channel's range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The number of pixels in which some channel differs by more than the tolerance.
    pub pixels: usize,
    /// The largest difference in any channel.
    pub max_amount: f64,
    /// The column and the row of the first pixel that differs by that much.
    pub max_at: [usize; 2],
}

/// Compares the stored values of two pictures, after enlarging the smaller to the size of the other. Returns `None` if
/// one is wider and the other higher.
pub fn compare(a: Picture, b: Picture, tolerance: f64) -> Option<Difference> {
    let size @ [width, _] = [a.width.max(b.width), a.height.max(b.height)];
    if size != a.size() && size != b.size() {
        return None;
    }
    let [a, b] = [a, b].map(|picture| picture.resized(size));
    let mut pixels = 0;
    let mut max_gap = 0;
    let mut max_at = [0, 0];
    for (index, (a, b)) in a.pixels.iter().zip(&b.pixels).enumerate() {
        if a != b {
            let gap = (0..4).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0);
            pixels += usize::from(f64::from(gap) / 255.0 > tolerance);
            if gap > max_gap {
                max_gap = gap;
                max_at = [index % width, index / width];
            }
        }
    }
    Some(Difference { pixels, max_amount: f64::from(max_gap) / 255.0, max_at })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColorSpace;

    fn white(width: usize, height: usize) -> Picture {
        Picture::filled(width, height, [255; 4], ColorSpace::Srgb)
    }

    #[test]
    fn it_counts_what_exceeds_the_tolerance_and_finds_the_worst() {
        let mut marked = white(3, 2);
        marked.pixels[1][0] = 254;
        marked.pixels[5][3] = 204;
        assert_eq!(compare(white(1, 1), marked, 0.01), Some(Difference { pixels: 1, max_amount: 0.2, max_at: [2, 1] }));
        assert_eq!(compare(white(2, 1), white(1, 2), 0.0), None);
    }
}
