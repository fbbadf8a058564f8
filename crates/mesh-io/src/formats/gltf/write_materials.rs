//! Materials and textures. Those that came from glTF go back as they were; others are built from the model.

use foldhash::HashMap;
use mesh_core::glam::{DVec3, DVec4};
use mesh_core::{AlphaMode, Carried, Code, Image, Material, Scene, TextureRole, TextureUse, UvTransform, Warnings};
use mesh_image::{ColorSpace, Picture};
use serde_json::json;

use super::carried::{Document, Original, OriginalCounts, patchable, set_user_properties};
use super::extensions::{EMISSIVE_STRENGTH, SPECULAR, TEXTURE_TRANSFORM, TRANSMISSION};
use super::json::{DistinctList, Object, Patch, number, numbers};
use super::textures::{write_sampler, write_texture};
use super::write_images::{ImageStore, encodable};
use super::{levels, material_values, slots};
use crate::Result;
use crate::textures::AdjustedImage;

pub fn materials(
    scene: &Scene,
    document: &Document,
    root: &mut Object,
    images: &mut ImageStore,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut writer = Writer {
        scene,
        images,
        warnings,
        textures: DistinctList::default(),
        samplers: DistinctList::default(),
        built: HashMap::default(),
    };
    let texture_indices = writer.write_listed_objects(document)?;

    let mut materials = Vec::new();
    for material in &scene.materials {
        let mut json = match material.carried.get::<Original>() {
            Some(original) => {
                let mut json = patchable(&original.json);
                slots::fill_indices(&mut json, &material.textures, &texture_indices);
                json
            }
            None => writer.build(material)?,
        };
        json.set_name(&material.name);
        material_values::put_volume(&mut json, material);
        levels::put_levels(&mut json, &material.levels);
        materials.push(json);
    }
    root.set_list("materials", materials);
    root.set_list("textures", writer.textures.items);
    root.set_list("samplers", writer.samplers.items);
    Ok(())
}

/// The colour of a texture that has no effect in `role`.
fn neutral_color(role: Option<TextureRole>) -> [u8; 4] {
    match role {
        Some(TextureRole::Normal) => [128, 128, 255, 255],
        Some(TextureRole::Emissive) => [0, 0, 0, 255],
        _ => [255; 4],
    }
}

/// How an image for glTF is made from the scene's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Recipe {
    Plain(AdjustedImage),
    Bump(AdjustedImage),
    WithOpacity { color: Option<AdjustedImage>, opacity: AdjustedImage },
    MetallicRoughness { metallic: Option<AdjustedImage>, roughness: Option<AdjustedImage> },
}

struct Writer<'w, 's, 'p> {
    scene: &'w Scene,
    images: &'w mut ImageStore<'s, 'p>,
    warnings: &'w mut Warnings,
    textures: DistinctList,
    samplers: DistinctList,
    built: HashMap<Recipe, Option<usize>>,
}

impl Writer<'_, '_, '_> {
    /// Writes the images, samplers and textures that came from glTF or that such an object refers to, used or not and
    /// in their order. Those of other formats are built when a material needs them. Returns each texture's index in the
    /// output.
    fn write_listed_objects(&mut self, document: &Document) -> Result<Vec<Option<usize>>> {
        let scene = self.scene;
        let pinned = if document.has_pinned_indices() { document.original_counts } else { OriginalCounts::default() };
        let is_from_gltf = |carried: &Carried| carried.get::<Original>().is_some();

        let materials = scene.materials.iter().filter(|material| is_from_gltf(&material.carried));
        let mut is_listed =
            scene.textures.mark(materials.flat_map(|material| &material.textures).map(|slot| slot.texture));
        for (id, texture) in scene.textures.entries() {
            is_listed[id] |= id.index() < pinned.textures || is_from_gltf(&texture.carried);
        }
        let listed = || scene.textures.entries().filter(|&(id, _)| is_listed[id]).map(|(_, texture)| texture);

        let is_needed = scene.samplers.mark(listed().filter_map(|texture| texture.sampler));
        let mut sampler_indices = vec![None; scene.samplers.len()];
        for (id, sampler) in scene.samplers.entries() {
            if is_needed[id] || id.index() < pinned.samplers || is_from_gltf(&sampler.carried) {
                sampler_indices[id] = Some(self.samplers.push(write_sampler(sampler)));
            }
        }

        let is_core = scene.images.mark(listed().filter_map(|texture| texture.image));
        let is_alternative = scene.images.mark(listed().flat_map(|texture| &texture.alternatives).map(|it| it.image));
        let mut first_roles = vec![None; scene.images.len()];
        for texture in scene.materials.iter().flat_map(|material| scene.textures_of(material)) {
            first_roles[texture.image].get_or_insert(texture.role);
        }
        let mut image_indices = vec![None; scene.images.len()];
        for (id, image) in scene.images.entries() {
            if is_core[id] || is_alternative[id] || id.index() < pinned.images || is_from_gltf(&image.carried) {
                let stand_in = document.has_pinned_indices().then(|| neutral_color(first_roles[id]));
                image_indices[id] = self.write_image(image, is_core[id], stand_in)?;
            }
        }

        let mut texture_indices = vec![None; scene.textures.len()];
        for (id, texture) in scene.textures.entries() {
            if is_listed[id]
                && let Some(json) = write_texture(texture, &image_indices, &sampler_indices)
            {
                texture_indices[id] = Some(self.textures.push(json));
            }
        }
        Ok(texture_indices)
    }

    /// Returns the index of `image` in the output. A missing image is left out, or becomes one pixel of the colour
    /// `stand_in`. `is_core` says that a texture names it without an extension.
    fn write_image(&mut self, image: &Image, is_core: bool, stand_in: Option<[u8; 4]>) -> Result<Option<usize>> {
        if let Some(index) = self.images.keep_reference(image) {
            return Ok(Some(index));
        }
        let mut ready = if image.data.is_empty() {
            None
        } else {
            self.or_warn(image, encodable(image, |bytes| mesh_image::encoding(bytes).is_some()))
        };
        if ready.is_none()
            && let Some(color) = stand_in
        {
            let data = Picture::filled(1, 1, color, ColorSpace::Linear).to_rgb_png().ok();
            ready = data.map(|data| Image { path: None, data: data.into(), ..image.clone() });
        }
        ready.map(|image| self.images.add(&image, is_core)).transpose()
    }

    fn or_warn(&mut self, image: &Image, made: std::result::Result<Image, mesh_image::Error>) -> Option<Image> {
        let name = if image.reference.is_empty() { &image.name } else { &image.reference };
        let warn = |cause: &mesh_image::Error| {
            self.warnings.add(Code::LostMaterial, format!("texture '{name}' cannot be made a PNG for glTF: {cause}"));
        };
        made.inspect_err(warn).ok()
    }

    fn build(&mut self, material: &Material) -> Result<Object> {
        let scene = self.scene;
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
            (material.base_color.max_element() > 1.0, "its colour is above 1, and is clamped"),
        ];
        for (_, message) in losses.into_iter().filter(|(applies, _)| *applies) {
            self.warnings.add_at(Code::LostMaterial, format!("material '{}'", material.name), message);
        }

        let mut core = Object::new();
        core.set_numbers("baseColorFactor", material.base_color.clamp(DVec4::ZERO, DVec4::ONE).into(), [1.0; 4]);
        core.set_or_remove("baseColorTexture", self.slot(base, None)?);
        core.set("metallicFactor", number(material.metallic.clamp(0.0, 1.0)));
        core.set("roughnessFactor", number(material.roughness.clamp(0.0, 1.0)));
        core.set_or_remove("metallicRoughnessTexture", self.slot(packed, None)?);

        let mut json = Object::new();
        json.set_name(&material.name);
        json.set("pbrMetallicRoughness", core);
        json.set_or_remove("normalTexture", self.slot(normal, Some("scale"))?);
        json.set_or_remove("occlusionTexture", self.slot(occlusion, None)?);
        json.set_or_remove("emissiveTexture", self.slot(emissive, None)?);
        // Without its map, the factor would light up the whole surface.
        let glows = material.slot(TextureRole::Emissive).is_none() || json.contains_key("emissiveTexture");
        let glow = if glows { material.emissive.max(DVec3::ZERO) } else { DVec3::ZERO };
        let strength = glow.max_element().max(1.0);
        json.set_numbers("emissiveFactor", (glow / strength).into(), [0.0; 3]);
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Mask => json.set("alphaMode", "MASK"),
            AlphaMode::Blend => json.set("alphaMode", "BLEND"),
        }
        let specular = self.slot(specular, None)?;
        let transmission_map = self.slot(plain(TextureRole::Transmission), None)?;
        json.within("extensions", |all| {
            if material.transmission > 0.0 {
                all.within(TRANSMISSION, |glass| {
                    glass.set("transmissionFactor", number(material.transmission.min(1.0)));
                    glass.set_or_remove("transmissionTexture", transmission_map);
                });
            }
            all.set_or_remove(
                EMISSIVE_STRENGTH,
                (strength > 1.0).then(|| json!({"emissiveStrength": number(strength)})),
            );
            all.set_or_remove(SPECULAR, specular.map(|slot| json!({"specularColorTexture": slot})));
        });
        set_user_properties(&mut json, &material.carried);
        json.within_extras(|extras| {
            extras.within("mtl", |phong| {
                for (keyword, values) in &material.phong {
                    phong.set(keyword, numbers(values));
                }
            });
        });
        Ok(json)
    }

    fn slot(&mut self, wanted: Option<(TextureUse, Recipe)>, strength_key: Option<&str>) -> Result<Option<Object>> {
        let Some((texture, recipe)) = wanted else { return Ok(None) };
        let image = match self.built.get(&recipe) {
            Some(&known) => known,
            None => {
                let like = &self.scene.images[texture.image];
                let made = self.or_warn(like, make(recipe, like, self.scene));
                let number = made.map(|image| self.images.add(&image, true)).transpose()?;
                *self.built.entry(recipe).or_insert(number)
            }
        };
        let Some(image) = image else { return Ok(None) };
        let mut json = json!({"source": image});
        if let Some(sampler) = self.scene.textures[texture.texture].sampler {
            json["sampler"] = self.samplers.find_or_add(write_sampler(&self.scene.samplers[sampler])).into();
        }

        let mut slot = Object::new();
        slot.set("index", self.textures.find_or_add(json));
        slot.set_or_remove("texCoord", Some(texture.uv_set).filter(|&set| set > 0));
        if let Some(key) = strength_key
            && texture.strength != 1.0
        {
            slot.set(key, number(texture.strength));
        }
        let UvTransform { scale, rotation, offset } = texture.transform;
        slot.within("extensions", |all| {
            all.within(TEXTURE_TRANSFORM, |transform| {
                transform.set_numbers("offset", offset.into(), [0.0; 2]);
                transform.set_or_remove("rotation", Some(rotation).filter(|&angle| angle != 0.0));
                transform.set_numbers("scale", scale.into(), [1.0; 2]);
            });
        });
        Ok(Some(slot))
    }
}

/// The image that `recipe` describes, named after `like`.
fn make(recipe: Recipe, like: &Image, scene: &Scene) -> std::result::Result<Image, mesh_image::Error> {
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
