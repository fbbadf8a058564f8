//! Keeps the edges of cut-outs: the colour beside them, and the share of a mask that is solid.

use crate::Picture;

impl Picture {
    /// Gives each fully transparent texel the colour of the visible texels near it. A GPU blends those texels in at the
    /// edges and in mipmaps, where any other colour shows as a fringe.
    ///
    /// This is the pull-push of Gortler et al., "The Lumigraph", 1996.
    pub(super) fn bleed_colors(&mut self) {
        let is_hidden = |pixel: &[u8; 4]| pixel[Self::ALPHA] == 0;
        if !self.pixels.iter().any(is_hidden) || self.pixels.iter().all(is_hidden) {
            return;
        }
        let mut coarse = self.visible_means();
        coarse.bleed_colors();
        for (y, row) in self.pixels.chunks_mut(self.width).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate().filter(|(_, pixel)| is_hidden(pixel)) {
                let [red, green, blue, _] = coarse.pixels[y / 2 * coarse.width + x / 2];
                *pixel = [red, green, blue, 0];
            }
        }
    }

    /// The picture at half its size, where each texel is the mean of the visible ones among four, or else transparent.
    fn visible_means(&self) -> Self {
        let mut means = Self::filled(self.width.div_ceil(2), self.height.div_ceil(2), [0; 4], self.color_space);
        for (rows, out) in self.pixels.chunks(2 * self.width).zip(means.pixels.chunks_mut(means.width)) {
            let (upper, lower) = (&rows[..self.width], &rows[rows.len() - self.width..]);
            for ((upper, lower), mean) in upper.chunks(2).zip(lower.chunks(2)).zip(out) {
                let mut sum = [0; 3];
                let mut weight = 0;
                for pixel in upper.iter().chain(lower) {
                    let alpha = u32::from(pixel[Self::ALPHA]);
                    sum = std::array::from_fn(|channel| sum[channel] + alpha * u32::from(pixel[channel]));
                    weight += alpha;
                }
                if weight > 0 {
                    let [red, green, blue] = sum.map(|sum| ((sum + weight / 2) / weight) as u8);
                    *mean = [red, green, blue, u8::MAX];
                }
            }
        }
        means
    }

    /// The share of the texels whose alpha is at least `cutoff`.
    pub(super) fn coverage(&self, cutoff: u8) -> f64 {
        self.pixels.iter().filter(|pixel| pixel[Self::ALPHA] >= cutoff).count() as f64 / self.pixels.len() as f64
    }

    /// Scales alpha so that the [`coverage`](Self::coverage) is as near to `wanted` as it can be. Without this, leaves
    /// and fences thin out as they shrink (Castaño, "Computing Alpha Mipmaps", 2010).
    pub(super) fn restore_coverage(&mut self, cutoff: u8, wanted: f64) {
        let mut at_least = [0usize; 256];
        for pixel in &self.pixels {
            at_least[usize::from(pixel[Self::ALPHA])] += 1;
        }
        for alpha in (0..255).rev() {
            at_least[alpha] += at_least[alpha + 1];
        }
        let wanted = (wanted * self.pixels.len() as f64).round() as usize;
        let miss = |&alpha: &u8| (at_least[usize::from(alpha)].abs_diff(wanted), alpha.abs_diff(cutoff));
        let threshold = (1..=u8::MAX).min_by_key(miss).unwrap_or(cutoff);
        if cutoff == 0 || threshold == cutoff {
            return;
        }
        for pixel in &mut self.pixels {
            let alpha = &mut pixel[Self::ALPHA];
            if *alpha < u8::MAX {
                *alpha = (u32::from(*alpha) * u32::from(cutoff) / u32::from(threshold)).min(255) as u8;
            }
        }
    }
}
