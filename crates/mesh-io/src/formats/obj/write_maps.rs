//! Chooses the texture statements of an MTL material, and makes the images for them.
//!
//! Programs agree on little beyond `map_Kd`, and most skip or misread `-imfchan` and `-mm`. So each map gets an image
//! that holds just its values, in the form that both three.js and Blender read.

use mesh_core::glam::DVec3;
use mesh_core::{AlphaMode, Image, Material, Scene, TextureRole, TextureUse};
use mesh_image::{ColorSpace, Picture};

use crate::textures::AdjustedImage;

/// What a statement's file holds of an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    /// All of it.
    Whole,
    /// The colours, beside a `map_d`. three.js multiplies the alphas of the two, so any soft alpha is left out.
    ColorOnly,
    /// Its alpha, as grey for three.js and as alpha for Blender; nothing if it is opaque.
    Alpha,
    /// The same for an opacity map, which may be grey.
    Opacity,
    /// The channel with this index, as grey.
    Channel(usize),
    /// A normal map, made from heights if the image is grey. Blender takes every bump map for a normal map.
    Normals,
}

/// The keywords under which a normal map is written: three.js reads the first, and Blender the second.
const NORMAL_KEYWORDS: [&str; 2] = ["norm", "map_Bump"];

/// The statements for one `texture` of `material`, each as its keyword and what its file holds.
pub fn statements(scene: &Scene, material: &Material, texture: TextureUse) -> Vec<(&'static str, Content)> {
    let is_blended = material.alpha_mode != AlphaMode::Opaque;
    let has_opacity_map = scene.separate_opacity_of(material).is_some();
    let mut maps = match texture.role {
        TextureRole::BaseColor if !is_blended => vec![("map_Kd", Content::Whole)],
        TextureRole::BaseColor if has_opacity_map => vec![("map_Kd", Content::ColorOnly)],
        TextureRole::BaseColor => vec![("map_Kd", Content::ColorOnly), ("map_d", Content::Alpha)],
        TextureRole::Opacity if is_blended && has_opacity_map => vec![("map_d", Content::Opacity)],
        TextureRole::Normal => NORMAL_KEYWORDS.map(|keyword| (keyword, Content::Whole)).into(),
        TextureRole::Bump => NORMAL_KEYWORDS.map(|keyword| (keyword, Content::Normals)).into(),
        TextureRole::Emissive => vec![("map_Ke", Content::Whole)],
        TextureRole::Occlusion => vec![("map_Ka", Content::Channel(0))],
        TextureRole::SpecularColor => vec![("map_Ks", Content::Whole)],
        TextureRole::MetallicRoughness => vec![("map_Pr", Content::Channel(1)), ("map_Pm", Content::Channel(2))],
        TextureRole::Metallic => vec![("map_Pm", Content::Whole)],
        TextureRole::Roughness => vec![("map_Pr", Content::Whole)],
        // The loss is reported for the feature that the texture belongs to.
        _ => Vec::new(),
    };
    // A zero factor hides its map, but MTL readers would treat the factor as unset and show the map.
    maps.retain(|&(keyword, _)| match keyword {
        "map_Kd" => material.base_color.truncate() != DVec3::ZERO,
        "map_Ke" => material.emissive != DVec3::ZERO,
        "map_d" => material.base_color.w != 0.0,
        "map_Pr" => material.roughness != 0.0,
        "map_Pm" => material.metallic != 0.0,
        _ => true,
    });
    maps
}

/// The file for a statement.
pub enum MapFile {
    /// The image's own file will do.
    Original,
    Made(Image),
    /// The statement would change nothing.
    Needless,
}

/// `image` as it is, or as a PNG if it came from glTF in a format that programs which read OBJ lack.
fn readable(image: &Image) -> MapFile {
    if image.carried.family().is_some()
        && matches!(mesh_image::encoding(&image.data), Some(mesh_image::WEBP | mesh_image::KTX2))
        && let Ok(png) = mesh_image::transcode_to_png(&image.data, &image.reference)
    {
        return MapFile::Made(Image { path: None, data: png.into(), ..image.clone() });
    }
    MapFile::Original
}

pub fn file(scene: &Scene, source: AdjustedImage, content: Content) -> Result<MapFile, mesh_image::Error> {
    if content == Content::Whole && source.is_as_stored() {
        return Ok(readable(&scene.images[source.image]));
    }
    let picture = match source.decode(scene, ColorSpace::Linear) {
        // A program that knows the encoding can still show it.
        Err(_) if source.is_as_stored() && matches!(content, Content::ColorOnly | Content::Normals) => {
            return Ok(MapFile::Original);
        }
        decoded => decoded?,
    };
    let has_soft_alpha = || picture.pixels.iter().any(|pixel| ![0, u8::MAX].contains(&pixel[Picture::ALPHA]));
    let own_name = &scene.images[source.image].name[..];
    let (name, png) = match content {
        Content::Whole => (own_name, picture.to_png()?),
        Content::ColorOnly if source.is_as_stored() && !has_soft_alpha() => return Ok(MapFile::Original),
        Content::ColorOnly => (own_name, picture.to_rgb_png()?),
        Content::Alpha if picture.is_opaque() => return Ok(MapFile::Needless),
        Content::Alpha | Content::Opacity => ("opacity", picture.opacity().to_grey_alpha_png()?),
        Content::Channel(index) => (["occlusion", "roughness", "metallic"][index], picture.channel(index).to_png()?),
        Content::Normals if !picture.is_mostly_grey() => return Ok(MapFile::Original),
        Content::Normals => ("normal", mesh_image::normals_from_heights(&picture).to_rgb_png()?),
    };
    Ok(MapFile::Made(Image { name: name.to_owned(), data: png.into(), ..Image::default() }))
}
