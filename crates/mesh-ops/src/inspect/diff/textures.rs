//! Compares textures by their pixels, so that a new encoding or packing does not count as a
//! difference.

use mesh_core::{Image, TextureRole, TextureUse, counted};
use mesh_image::{ColorSpace, Difference, Picture};

use super::findings::{SIDES, format_amount};

/// What a material takes from an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Color,
    Normal,
    Channel(usize),
    /// The image's alpha if it has any, and otherwise its brightness.
    Opacity,
    Whole,
}

#[derive(Clone, Copy)]
pub struct Map<'a> {
    pub texture: TextureUse<'a>,
    pub image: &'a Image,
    pub part: Part,
}

pub enum Comparison {
    Same,
    /// How the textures differ, and by what fraction of a channel's range.
    Differs(String, Option<f64>),
    /// Why the textures cannot be compared.
    Unknown(String),
}

impl Map<'_> {
    pub fn is_missing(&self) -> bool {
        self.image.data.is_empty()
    }

    /// The values that count, with the other channels white; `None` for an encoding that is not known.
    fn pixels(&self) -> Option<Picture> {
        const WHITE: u8 = u8::MAX;
        let color_space = if self.part == Part::Color { ColorSpace::Srgb } else { ColorSpace::Linear };
        let stored = mesh_image::decode(&self.image.data, &self.image.reference, color_space).ok()?;
        let mut picture = self.texture.adjustment.apply(stored);
        let channel = match self.part {
            Part::Whole => return Some(picture),
            Part::Color | Part::Normal => {
                for pixel in &mut picture.pixels {
                    pixel[Picture::ALPHA] = WHITE;
                }
                return Some(picture);
            }
            Part::Opacity => picture.opacity(),
            Part::Channel(index) => picture.channel(index),
        };
        for (pixel, value) in picture.pixels.iter_mut().zip(channel.values) {
            *pixel = [value, WHITE, WHITE, WHITE];
        }
        Some(picture)
    }
}

/// `tolerance` is a fraction of a channel's range.
pub fn compare(maps: [Option<Map>; 2], tolerance: f64) -> Comparison {
    match maps {
        [None, None] => return Comparison::Same,
        [Some(a), Some(b)] if a.is_missing() && b.is_missing() => {
            let [a, b] = [a, b].map(|map| map.image.reference.rsplit(['/', '\\']).next().unwrap_or_default());
            if a != b {
                return Comparison::Differs(format!("is '{a}' in A and '{b}' in B, and both are missing"), None);
            }
            return Comparison::Unknown("its file is missing".to_owned());
        }
        [Some(a), Some(b)]
            if a.part == b.part && a.texture.adjustment == b.texture.adjustment && a.image.data == b.image.data =>
        {
            return Comparison::Same;
        }
        _ => {}
    }
    let missing = maps.iter().position(|map| map.is_some_and(|map| map.is_missing()));
    let decode = |side: usize| maps[side].map_or(Some(Picture::white(ColorSpace::Linear)), |map| map.pixels());
    let is_blank = |side: usize| decode(side).is_some_and(|picture| picture.pixels.len() == 1);
    match missing {
        // A writer leaves out a texture that it cannot find, or puts one pixel in its place.
        Some(side) if is_blank(1 - side) => {
            return Comparison::Unknown(format!("its file is missing in {}", SIDES[side]));
        }
        Some(side) => return Comparison::Differs(format!("is missing in {}", SIDES[side]), None),
        None => {}
    }
    let one_sided = maps.iter().position(Option::is_none).map(|side| format!("is only in {}", SIDES[1 - side]));
    let (Some(a), Some(b)) = (decode(0), decode(1)) else {
        return Comparison::Differs(
            one_sided.unwrap_or("has different bytes, in an encoding that is not decoded".to_owned()),
            None,
        );
    };
    if let [Some(first), Some(second)] = maps
        && first.texture.role != second.texture.role
        && [(first, &a), (second, &b)]
            .iter()
            .any(|(map, pixels)| map.texture.role == TextureRole::Bump && pixels.is_mostly_grey())
        && (a.size(), &a.pixels) != (b.size(), &b.pixels)
    {
        return Comparison::Unknown("one is a height map and the other a normal map".to_owned());
    }
    match (compare_pixels(a, b, tolerance), one_sided) {
        (Comparison::Differs(_, amount), Some(one_sided)) => Comparison::Differs(one_sided, amount),
        (comparison, _) => comparison,
    }
}

fn compare_pixels(a: Picture, b: Picture, tolerance: f64) -> Comparison {
    let is_resized = a.size() != b.size();
    let sizes = format!("is {}x{} in A and {}x{} in B", a.width, a.height, b.width, b.height);
    // Packing two maps into one image enlarges the smaller, so a new size alone is not a
    // difference.
    let Some(Difference { pixels, max_amount, max_at: [x, y], .. }) = mesh_image::compare(a, b, tolerance) else {
        return Comparison::Differs(sizes, None);
    };
    if pixels == 0 {
        Comparison::Same
    } else if is_resized {
        Comparison::Differs(sizes, Some(max_amount))
    } else {
        let how =
            format!("differs in {}, by up to {} at pixel {x},{y}", counted(pixels, "pixel"), format_amount(max_amount));
        Comparison::Differs(how, Some(max_amount))
    }
}
