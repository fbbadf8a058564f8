//! A sample of tiles that stands for a whole image, so that trying a setting costs the same at any size.

use crate::Picture;

/// Some square tiles of an image, which together make a small square mosaic.
pub(super) struct Tiles {
    /// The size of the image.
    full_size: [usize; 2],
    /// The side of a tile, in pixels of the image.
    pub side: usize,
    /// The number of tiles in a row of the mosaic, and of its rows.
    across: usize,
    /// The top left corner of each tile in the image.
    origins: Vec<[usize; 2]>,
    /// The share of the image's total weight that lies in these tiles.
    pub share: f64,
}

impl Tiles {
    /// Whether an image has at least twice as many tiles as the sample.
    pub fn are_worthwhile([width, height]: [usize; 2], side: usize, across: usize) -> bool {
        (width / side) * (height / side) >= 2 * across * across
    }

    /// Chooses `across` by `across` tiles, evenly over the range from the lightest to the heaviest. `weigh` is given
    /// a tile's corner. Returns `None` if the image is too small for a sample to save much.
    pub fn choose(
        full_size: [usize; 2],
        side: usize,
        across: usize,
        weigh: impl Fn([usize; 2]) -> u64,
    ) -> Option<Self> {
        let [columns, rows] = full_size.map(|length| length / side);
        let count = across * across;
        if !Self::are_worthwhile(full_size, side, across) {
            return None;
        }
        let corners = (0..columns * rows).map(|tile| [tile % columns * side, tile / columns * side]);
        let mut ranked: Vec<(u64, [usize; 2])> = corners.map(|corner| (weigh(corner), corner)).collect();
        ranked.sort_unstable();
        // The heaviest of each stratum is taken, so the sample errs towards the hard parts and holds the hardest.
        let chosen: Vec<_> = (1..=count).map(|stratum| ranked[stratum * ranked.len() / count - 1]).collect();
        let total = |tiles: &[(u64, [usize; 2])]| tiles.iter().map(|(weight, _)| weight + 1).sum::<u64>() as f64;
        let share = total(&chosen) / total(&ranked);
        let mut origins: Vec<[usize; 2]> = chosen.into_iter().map(|(_, corner)| corner).collect();
        // Neighbours in the image tend to look alike, which softens the seams of the mosaic.
        origins.sort_unstable_by_key(|&[x, y]| (y, x));
        Some(Self { full_size, side, across, origins, share })
    }

    /// Puts the tile that holds `pixel` in place of another, which `turn` chooses. Returns whether the tile is new.
    pub fn include(&mut self, pixel: [usize; 2], turn: usize) -> bool {
        let origin = pixel.map(|at| at / self.side * self.side);
        let is_new =
            !self.origins.contains(&origin) && (0..2).all(|axis| origin[axis] + self.side <= self.full_size[axis]);
        if is_new {
            let count = self.origins.len();
            self.origins[turn % count] = origin;
        }
        is_new
    }

    /// The mosaic of `picture` as a GPU shows it at the image's full size.
    pub fn shown(&self, picture: &Picture) -> Picture {
        self.mosaic(picture, self.side, |origin| picture.enlarged_part(self.full_size, origin, [self.side; 2]))
    }

    /// The mosaic of the texels of `picture`, which is the image after some `halvings`.
    pub fn cut(&self, picture: &Picture, halvings: usize) -> Picture {
        let side = self.side >> halvings;
        self.mosaic(picture, side, |origin| {
            picture.enlarged_part(picture.size(), origin.map(|at| at >> halvings), [side; 2])
        })
    }

    /// Puts a mosaic that was [`cut`](Self::cut) from `picture` back into it.
    pub fn paste(&self, mosaic: &Picture, picture: &mut Picture, halvings: usize) {
        let side = self.side >> halvings;
        for (index, origin) in self.origins.iter().enumerate() {
            let tile = mosaic.enlarged_part(mosaic.size(), self.place(index, side), [side; 2]);
            picture.paste(&tile, origin.map(|at| at >> halvings));
        }
    }

    fn place(&self, index: usize, side: usize) -> [usize; 2] {
        [index % self.across * side, index / self.across * side]
    }

    fn mosaic(&self, like: &Picture, side: usize, tile_at: impl Fn([usize; 2]) -> Picture) -> Picture {
        let mut mosaic = Picture::filled(self.across * side, self.across * side, [0; 4], like.color_space);
        for (index, &origin) in self.origins.iter().enumerate() {
            mosaic.paste(&tile_at(origin), self.place(index, side));
        }
        mosaic
    }
}

impl Picture {
    fn paste(&mut self, part: &Picture, [left, top]: [usize; 2]) {
        for (y, row) in (top..).zip(part.pixels.chunks(part.width)) {
            self.pixels[y * self.width + left..][..part.width].copy_from_slice(row);
        }
    }

    /// The root of the sum of the squared differences between the `side` by `side` pixels from `origin` on, and those of `other`
    /// from `other_origin` on.
    pub(super) fn tile_difference(
        &self,
        origin: [usize; 2],
        other: &Self,
        other_origin: [usize; 2],
        side: usize,
    ) -> u64 {
        let mut sum = 0;
        for y in 0..side {
            let a = self.pixels[(origin[1] + y) * self.width + origin[0]..][..side].as_flattened();
            let b = other.pixels[(other_origin[1] + y) * other.width + other_origin[0]..][..side].as_flattened();
            sum += u64::from(a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2)).sum::<u32>());
        }
        sum.isqrt()
    }
}
