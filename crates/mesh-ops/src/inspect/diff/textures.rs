//! Compares textures by their pixels, so that a new encoding or packing is no difference.

use image::imageops::{FilterType, resize};
use image::{DynamicImage, Rgba, RgbaImage};
use mesh_core::{Image, TextureRole, TextureUse, counted};

use super::Decode;
use super::findings::{SIDES, short};

/// What a material takes from an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Color,
    Normal,
    Channel(usize),
    /// Its alpha if it has any, else its brightness.
    Opacity,
    Whole,
}

#[derive(Clone, Copy)]
pub struct Map<'a> {
    pub texture: &'a TextureUse,
    pub image: &'a Image,
    pub part: Part,
}

pub enum Likeness {
    Same,
    /// How, and by what share of a channel's range.
    Differs(String, Option<f64>),
    /// Why.
    Unknown(String),
}

impl Map<'_> {
    pub fn is_missing(&self) -> bool {
        self.image.data.is_empty()
    }

    /// The values that count, with the other channels white; `None` for an encoding that is not known.
    fn pixels(&self, decode: Decode) -> Option<RgbaImage> {
        let ((width, pixels), white) = (decode(self.image)?, u8::MAX);
        let height = pixels.len().checked_div(width)?;
        let mut pixels = RgbaImage::from_raw(width as u32, height as u32, pixels.into_flattened())?;
        match self.part {
            Part::Whole => {}
            Part::Color | Part::Normal => pixels.pixels_mut().for_each(|it| it[3] = white),
            Part::Opacity if pixels.pixels().all(|it| it[3] == white) => {
                // The same call as the glTF writer's, since `Pixel::to_luma` rounds differently.
                let brightness = DynamicImage::from(pixels.clone()).to_luma8();
                for (pixel, grey) in pixels.pixels_mut().zip(brightness.pixels()) {
                    pixel.0 = [grey[0], white, white, white];
                }
            }
            Part::Opacity => pixels.pixels_mut().for_each(|it| it.0 = [it[3], white, white, white]),
            Part::Channel(channel) => pixels.pixels_mut().for_each(|it| it.0 = [it[channel], white, white, white]),
        }
        Some(pixels).filter(|pixels| !pixels.is_empty())
    }
}

/// `tolerance` is a share of a channel's range.
pub fn compare(maps: [Option<Map>; 2], decoders: [Decode; 2], tolerance: f64) -> Likeness {
    match maps {
        [None, None] => return Likeness::Same,
        [Some(a), Some(b)] if a.is_missing() && b.is_missing() => {
            let [a, b] = [a, b].map(|map| map.image.reference.rsplit(['/', '\\']).next().unwrap_or_default());
            if a != b {
                return Likeness::Differs(format!("is '{a}' in A and '{b}' in B, and both are missing"), None);
            }
            return Likeness::Unknown("its file is missing".to_owned());
        }
        [Some(a), Some(b)] if a.part == b.part && a.image.data == b.image.data => return Likeness::Same,
        _ => {}
    }
    let missing = maps.iter().position(|map| map.is_some_and(|map| map.is_missing()));
    let decode = |side: usize| {
        maps[side].map_or(Some(RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4]))), |it| it.pixels(decoders[side]))
    };
    let is_blank = |side: usize| decode(side).is_some_and(|pixels| pixels.width() * pixels.height() == 1);
    match missing {
        // A writer leaves out a texture that it cannot find, or puts one pixel in its place.
        Some(side) if is_blank(1 - side) => {
            return Likeness::Unknown(format!("its file is missing in {}", SIDES[side]));
        }
        Some(side) => return Likeness::Differs(format!("is missing in {}", SIDES[side]), None),
        None => {}
    }
    let lone = maps.iter().position(Option::is_none).map(|side| format!("is only in {}", SIDES[1 - side]));
    let (Some(a), Some(b)) = (decode(0), decode(1)) else {
        return Likeness::Differs(
            lone.unwrap_or("has other bytes, in an encoding that is not decoded".to_owned()),
            None,
        );
    };
    if let [Some(first), Some(second)] = maps
        && first.texture.role != second.texture.role
        && [(first, &a), (second, &b)]
            .iter()
            .any(|(map, pixels)| map.texture.role == TextureRole::Bump && is_grey(pixels))
        && a != b
    {
        return Likeness::Unknown("one is a height map and the other a normal map".to_owned());
    }
    match (compare_pixels(a, b, tolerance), lone) {
        (Likeness::Differs(_, amount), Some(lone)) => Likeness::Differs(lone, amount),
        (likeness, _) => likeness,
    }
}

fn is_grey(pixels: &RgbaImage) -> bool {
    2 * pixels.pixels().filter(|it| it[0].abs_diff(it[2]) <= 16).count() >= pixels.pixels().len()
}

fn compare_pixels(a: RgbaImage, b: RgbaImage, tolerance: f64) -> Likeness {
    let sizes = [a.dimensions(), b.dimensions()];
    let (width, height) = (sizes[0].0.max(sizes[1].0), sizes[0].1.max(sizes[1].1));
    let resized = || format!("is {}x{} in A and {}x{} in B", sizes[0].0, sizes[0].1, sizes[1].0, sizes[1].1);
    if !sizes.contains(&(width, height)) {
        return Likeness::Differs(resized(), None);
    }
    // Packing two maps into one image enlarges the smaller.
    let [a, b] = [a, b].map(|it| match it.dimensions() {
        size if size == (width, height) => it,
        (1, 1) => RgbaImage::from_pixel(width, height, it[(0, 0)]),
        _ => resize(&it, width, height, FilterType::Triangle),
    });
    let (mut count, mut worst) = (0, (0, 0, 0));
    for ((x, y, a), b) in a.enumerate_pixels().zip(b.pixels()).filter(|((_, _, a), b)| a != b) {
        let gap = (0..4).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0);
        count += usize::from(f64::from(gap) / 255.0 > tolerance);
        worst = if gap > worst.0 { (gap, x, y) } else { worst };
    }
    let (amount, (_, x, y)) = (f64::from(worst.0) / 255.0, worst);
    match count {
        0 => Likeness::Same,
        _ if sizes[0] != sizes[1] => Likeness::Differs(resized(), Some(amount)),
        _ => {
            let how = format!("differs in {}, by up to {} at pixel {x},{y}", counted(count, "pixel"), short(amount));
            Likeness::Differs(how, Some(amount))
        }
    }
}
