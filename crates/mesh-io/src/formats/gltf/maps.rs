//! Fits the maps of other formats into glTF's slots: opacity goes into the base colour's alpha, roughness and metalness
//! share one image, and a height map becomes a normal map.

use foldhash::HashMap;
use mesh_core::{
    Adjustment, Code, Image, Material, Scene, Texture, TextureRole, TextureSlot, TextureUse, Usage, Warnings,
};
use mesh_image::{ColorSpace, Picture};

use super::carried::Original;
use super::write_images::encodable;
use crate::textures::AdjustedImage;
use crate::{Error, Result};

/// The roles that glTF has no slot for.
const LOOSE_ROLES: [TextureRole; 4] =
    [TextureRole::Opacity, TextureRole::Metallic, TextureRole::Roughness, TextureRole::Bump];

/// How an image for glTF is made from the scene's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Recipe {
    Plain(AdjustedImage),
    Bump(AdjustedImage),
    WithOpacity { color: Option<AdjustedImage>, opacity: AdjustedImage },
    MetallicRoughness { metallic: Option<AdjustedImage>, roughness: Option<AdjustedImage> },
}

/// The texture whose mapping a slot takes, and how the slot's image is made; `None` for an empty slot.
pub type Map<'a> = Option<(TextureUse<'a>, Recipe)>;

/// What each slot of a glTF material shows.
pub struct Maps<'a> {
    pub base: Map<'a>,
    /// Roughness and metalness.
    pub packed: Map<'a>,
    pub normal: Map<'a>,
    pub occlusion: Map<'a>,
    pub emissive: Map<'a>,
    pub specular: Map<'a>,
    pub transmission: Map<'a>,
}

impl<'a> Maps<'a> {
    pub fn of(scene: &Scene, material: &'a Material, warnings: &mut Warnings) -> Self {
        let present =
            |role| scene.texture_of(material, role).filter(|texture| !scene.images[texture.image].data.is_empty());
        let image_of = |texture: Option<TextureUse>| texture.map(AdjustedImage::of);
        let plain = |role| present(role).map(|texture| (texture, Recipe::Plain(AdjustedImage::of(texture))));
        let color = present(TextureRole::BaseColor);
        let metallic = present(TextureRole::Metallic);
        let roughness = present(TextureRole::Roughness);

        let base = match present(TextureRole::Opacity).and(scene.separate_opacity_of(material)) {
            Some(opacity) => Some((
                color.unwrap_or(opacity),
                Recipe::WithOpacity { color: image_of(color), opacity: AdjustedImage::of(opacity) },
            )),
            None => plain(TextureRole::BaseColor),
        };
        let packed = Recipe::MetallicRoughness { metallic: image_of(metallic), roughness: image_of(roughness) };
        let packed = plain(TextureRole::MetallicRoughness).or(roughness.or(metallic).map(|texture| (texture, packed)));
        let bump = present(TextureRole::Bump).map(|texture| (texture, Recipe::Bump(AdjustedImage::of(texture))));
        let normal = plain(TextureRole::Normal).or(bump);
        let occlusion = plain(TextureRole::Occlusion);
        let emissive = plain(TextureRole::Emissive);
        let specular = plain(TextureRole::SpecularColor);
        let differ =
            |a: Option<TextureUse>, b: Option<TextureUse>| a.zip(b).is_some_and(|(a, b)| a.transform != b.transform);
        let losses = [
            (
                bump.is_some() && present(TextureRole::Normal).is_some(),
                "glTF has no slot for a bump map beside a normal map",
            ),
            (
                differ(color, present(TextureRole::Opacity)) || differ(metallic, roughness),
                "two maps that share an image in glTF lose their separate transforms",
            ),
        ];
        for (_, message) in losses.into_iter().filter(|(applies, _)| *applies) {
            warnings.add_at(Code::LostMaterial, format!("material '{}'", material.name), message);
        }

        Self { base, packed, normal, occlusion, emissive, specular, transmission: plain(TextureRole::Transmission) }
    }

    fn by_role(self) -> [(TextureRole, Map<'a>); 7] {
        [
            (TextureRole::BaseColor, self.base),
            (TextureRole::MetallicRoughness, self.packed),
            (TextureRole::Normal, self.normal),
            (TextureRole::Occlusion, self.occlusion),
            (TextureRole::Emissive, self.emissive),
            (TextureRole::SpecularColor, self.specular),
            (TextureRole::Transmission, self.transmission),
        ]
    }
}

/// Gives the materials of `scene` the very images that a glTF file of it would hold, so that a step can edit those.
pub fn combine_maps_for_gltf(scene: &mut Scene, warnings: &mut Warnings) -> Result<()> {
    let usage = Usage::of(scene);
    let mut made = HashMap::default();
    for id in scene.materials.ids() {
        let mut material = scene.materials[id].clone();
        let is_from_gltf = material.carried.get::<Original>().is_some();
        // A map that only another format knows is not written, so it must not constrain an image that it shares.
        let is_loose =
            |slot: &TextureSlot| LOOSE_ROLES.contains(&slot.role) || (!is_from_gltf && slot.role == TextureRole::Other);
        if is_from_gltf && !material.textures.iter().any(is_loose) {
            continue;
        }
        let mut combined = Vec::new();
        for (role, map) in Maps::of(scene, &material, warnings).by_role() {
            let Some((like, recipe)) = map else { continue };
            if matches!(recipe, Recipe::Plain(image) if image.is_as_stored()) {
                continue;
            }
            let image = match made.get(&recipe) {
                Some(&known) => known,
                None => {
                    let source = &scene.images[like.image];
                    let unusable = |cause| Error::invalid(format!("texture '{}' cannot be used: {cause}", source.name));
                    let image = make(recipe, source, scene).map_err(unusable)?;
                    *made.entry(recipe).or_insert(scene.images.add(image))
                }
            };
            let sampler = scene.textures[like.texture].sampler;
            let texture = scene.textures.add(Texture { image: Some(image), sampler, ..Texture::default() });
            combined.push(TextureSlot { role, texture, adjustment: Adjustment::NONE, ..like.slot.clone() });
        }
        material.textures.retain(|slot| !is_loose(slot) && combined.iter().all(|new| new.role != slot.role));
        material.textures.extend(combined);
        scene.materials[id] = material;
    }
    scene.remove_orphans(&usage);
    Ok(())
}

/// The image that `recipe` describes, named after `like`.
pub fn make(recipe: Recipe, like: &Image, scene: &Scene) -> std::result::Result<Image, mesh_image::Error> {
    let as_it_is = || encodable(like, |bytes| mesh_image::is_png_or_jpeg(bytes) && !mesh_image::is_truncated(bytes));
    let data = match recipe {
        Recipe::Plain(image) if image.is_as_stored() => return as_it_is(),
        Recipe::Plain(image) => image.decode(scene, ColorSpace::Linear)?.to_png()?,
        Recipe::Bump(image) => {
            let heights = image.decode(scene, ColorSpace::Linear)?;
            // A coloured bump map is a normal map already.
            if !heights.is_mostly_grey() {
                return as_it_is();
            }
            mesh_image::normals_from_heights(&heights).to_rgb_png()?
        }
        Recipe::WithOpacity { color, opacity } => {
            let color = match color {
                Some(color) => color.decode(scene, ColorSpace::Srgb)?,
                None => Picture::white(ColorSpace::Srgb),
            };
            color.with_channel(Picture::ALPHA, opacity.decode(scene, ColorSpace::Linear)?.opacity())?.to_png()?
        }
        Recipe::MetallicRoughness { metallic, roughness } => {
            let mut combined = Picture::white(ColorSpace::Linear);
            for (channel, image) in [(1, roughness), (2, metallic)] {
                if let Some(image) = image {
                    // Taking the same channel suits a grey map and one that is packed already.
                    let values = image.decode(scene, ColorSpace::Linear)?.channel(channel);
                    combined = combined.with_channel(channel, values)?;
                }
            }
            combined.to_png()?
        }
    };
    Ok(Image { path: None, data: data.into(), ..like.clone() })
}
