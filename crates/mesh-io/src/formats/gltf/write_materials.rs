//! Materials and textures. Those that came from glTF go back as they were; others are built from the model.

use foldhash::{HashMap, HashSet};
use gltf::json::texture::CLAMP_TO_EDGE;
use mesh_core::glam::{DVec3, DVec4};
use mesh_core::{AlphaMode, Code, Image, ImageId, Material, Scene, TextureRole, TextureUse, UvTransform, Warnings};
use mesh_image::{ColorSpace, Picture};
use serde_json::{Value, json};

use super::carried::{Document, Original, patchable};
use super::extensions::{EMISSIVE_STRENGTH, SPECULAR, TEXTURE_TRANSFORM};
use super::json::{DistinctList, Object, Patch, each, index_in, number, numbers};
use super::read_materials::is_texture_slot;
use super::write_images::{ImageStore, encodable};
use crate::Result;
use crate::textures::decode;

pub fn materials(
    scene: &Scene,
    document: &Document,
    root: &mut Object,
    images: &mut ImageStore,
    warnings: &mut Warnings,
) -> Result<()> {
    let list = |key: &str| root.get(key).map_or(&[][..], each).to_vec();
    let mut writer = Writer {
        scene,
        images,
        warnings,
        textures: DistinctList::default(),
        samplers: DistinctList::new(&list("samplers")),
        built: HashMap::default(),
    };
    let image_numbers = writer.carry_images(&list("textures"), document.keeps_numbers())?;
    let texture_numbers: Vec<Option<usize>> =
        list("textures").iter().map(|texture| writer.carry_texture(texture, &image_numbers)).collect();

    let mut materials = Vec::new();
    for material in &scene.materials {
        let mut json = match material.carried.get::<Original>() {
            Some(original) => {
                let mut json = patchable(&original.json);
                renumber_textures(&mut json, &texture_numbers);
                json
            }
            None => writer.build(material)?,
        };
        json.set_name(&material.name);
        materials.push(json);
    }
    root.set_list("materials", materials);
    root.set_list("textures", writer.textures.items);
    root.set_list("samplers", writer.samplers.items);
    Ok(())
}

/// Follows textures to their new numbers, and empties the slots of those that are gone.
pub fn renumber_textures(holder: &mut Object, new_numbers: &[Option<usize>]) {
    holder.retain(|key, member| {
        if is_texture_slot(key, member) {
            let new = index_in(member, "index").and_then(|old| *new_numbers.get(old)?);
            member["index"] = new.into();
            return new.is_some();
        }
        if let Some(inner) = member.as_object_mut().filter(|_| key != "extras") {
            renumber_textures(inner, new_numbers);
        }
        true
    });
}

/// How an image for glTF is made from the scene's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Recipe {
    Plain(ImageId),
    Bump(ImageId),
    WithOpacity { color: Option<ImageId>, opacity: ImageId },
    MetallicRoughness { metallic: Option<ImageId>, roughness: Option<ImageId> },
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
    /// Stores the images that came from glTF, and returns their new numbers. A missing one is left out, or stands
    /// in as one neutral pixel where numbers must be kept.
    fn carry_images(&mut self, textures: &[Value], keep_numbers: bool) -> Result<Vec<Option<usize>>> {
        let core: HashSet<usize> = textures.iter().filter_map(|texture| index_in(texture, "source")).collect();
        // Going backwards leaves each image with the role of its first use.
        let uses = self.scene.materials.iter().flat_map(|material| &material.textures).rev();
        let roles: HashMap<ImageId, TextureRole> = uses.map(|texture| (texture.image, texture.role)).collect();
        let mut new_numbers = Vec::new();
        for (index, image) in self.scene.images.entries().filter(|(_, it)| it.carried.get::<Original>().is_some()) {
            if let Some(number) = self.images.keep_reference(image) {
                new_numbers.push(Some(number));
                continue;
            }
            let mut ready = if image.data.is_empty() {
                None
            } else {
                self.or_warn(image, encodable(image, |bytes| mesh_image::encoding(bytes).is_some()))
            };
            if ready.is_none() && keep_numbers {
                let neutral = match roles.get(&index) {
                    Some(TextureRole::Normal) => [128, 128, 255, 255],
                    Some(TextureRole::Emissive) => [0, 0, 0, 255],
                    _ => [255; 4],
                };
                let data = Picture::filled(1, 1, neutral, ColorSpace::Linear).to_rgb_png().ok();
                ready = data.map(|data| Image { path: None, data: data.into(), ..image.clone() });
            }
            new_numbers
                .push(ready.map(|image| self.images.add(&image, core.contains(&new_numbers.len()))).transpose()?);
        }
        Ok(new_numbers)
    }

    /// Keeps a texture unless every image that it names is gone.
    fn carry_texture(&mut self, texture: &Value, image_numbers: &[Option<usize>]) -> Option<usize> {
        let (mut named, mut kept) = (0, 0);
        let mut follow = |holder: &mut Object| {
            let Some(old) = holder.get("source").and_then(Value::as_u64) else { return true };
            let new = image_numbers.get(old as usize).copied().flatten();
            (named, kept) = (named + 1, kept + usize::from(new.is_some()));
            holder.set_or_remove("source", new);
            new.is_some()
        };
        let mut json = patchable(texture);
        follow(&mut json);
        json.within("extensions", |all| all.retain(|_, extension| extension.as_object_mut().is_none_or(&mut follow)));
        (named == 0 || kept > 0).then(|| self.textures.push(json.into()))
    }

    fn or_warn(&mut self, image: &Image, made: std::result::Result<Image, mesh_image::Error>) -> Option<Image> {
        let name = if image.reference.is_empty() { &image.name } else { &image.reference };
        let warn = |cause: &mesh_image::Error| {
            self.warnings.add(Code::LostMaterial, format!("texture '{name}' cannot be made a PNG for glTF: {cause}"));
        };
        made.inspect_err(warn).ok()
    }

    fn build(&mut self, material: &Material) -> Result<Object> {
        let present = |role| material.texture(role).filter(|texture| !self.scene.images[texture.image].data.is_empty());
        let image_of = |texture: Option<&TextureUse>| texture.map(|texture| texture.image);
        let plain = |role| present(role).map(|texture| (texture, Recipe::Plain(texture.image)));
        let (color, metallic, roughness) =
            (present(TextureRole::BaseColor), present(TextureRole::Metallic), present(TextureRole::Roughness));

        let base = match present(TextureRole::Opacity).filter(|opacity| Some(opacity.image) != image_of(color)) {
            Some(opacity) => {
                Some((color.unwrap_or(opacity), Recipe::WithOpacity { color: image_of(color), opacity: opacity.image }))
            }
            None => plain(TextureRole::BaseColor),
        };
        let packed = Recipe::MetallicRoughness { metallic: image_of(metallic), roughness: image_of(roughness) };
        let packed = plain(TextureRole::MetallicRoughness).or(roughness.or(metallic).map(|texture| (texture, packed)));
        let bump = present(TextureRole::Bump).map(|texture| (texture, Recipe::Bump(texture.image)));
        let normal = plain(TextureRole::Normal).or(bump);
        let (occlusion, emissive, specular) =
            (plain(TextureRole::Occlusion), plain(TextureRole::Emissive), plain(TextureRole::SpecularColor));
        let differ =
            |a: Option<&TextureUse>, b: Option<&TextureUse>| a.zip(b).is_some_and(|(a, b)| a.transform != b.transform);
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
        let glows = material.texture(TextureRole::Emissive).is_none() || json.contains_key("emissiveTexture");
        let glow = if glows { material.emissive.max(DVec3::ZERO) } else { DVec3::ZERO };
        let strength = glow.max_element().max(1.0);
        json.set_numbers("emissiveFactor", (glow / strength).into(), [0.0; 3]);
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Mask => json.set("alphaMode", "MASK"),
            AlphaMode::Blend => json.set("alphaMode", "BLEND"),
        }
        let specular = self.slot(specular, None)?;
        json.within("extensions", |all| {
            all.set_or_remove(
                EMISSIVE_STRENGTH,
                (strength > 1.0).then(|| json!({"emissiveStrength": number(strength)})),
            );
            all.set_or_remove(SPECULAR, specular.map(|slot| json!({"specularColorTexture": slot})));
        });
        json.within_extras(|extras| {
            extras.within("mtl", |phong| {
                material.phong.iter().for_each(|(keyword, values)| phong.set(keyword, numbers(values)))
            });
        });
        Ok(json)
    }

    fn slot(&mut self, wanted: Option<(&TextureUse, Recipe)>, strength_key: Option<&str>) -> Result<Option<Object>> {
        let Some((texture, recipe)) = wanted else { return Ok(None) };
        let image = match self.built.get(&recipe) {
            Some(&known) => known,
            None => {
                let like = &self.scene.images[texture.image];
                let made = self.or_warn(like, make(recipe, like, &self.scene.images));
                let number = made.map(|image| self.images.add(&image, true)).transpose()?;
                *self.built.entry(recipe).or_insert(number)
            }
        };
        let Some(image) = image else { return Ok(None) };
        let mut json = json!({"source": image});
        if texture.clamp {
            json["sampler"] = self.samplers.find_or_add(json!({"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE})).into();
        }

        let mut slot = Object::new();
        slot.set("index", self.textures.find_or_add(json));
        slot.set_or_remove("texCoord", Some(texture.uv_set).filter(|&set| set > 0));
        if let Some(key) = strength_key.filter(|_| texture.strength != 1.0) {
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
fn make(recipe: Recipe, like: &Image, images: &[Image]) -> std::result::Result<Image, mesh_image::Error> {
    let as_it_is = || encodable(like, |bytes| mesh_image::is_png_or_jpeg(bytes) && !mesh_image::is_truncated(bytes));
    let data = match recipe {
        Recipe::Plain(_) => return as_it_is(),
        Recipe::Bump(_) => {
            let heights = decode(like, ColorSpace::Linear)?;
            // A coloured bump map is a normal map already.
            if !heights.is_mostly_grey() {
                return as_it_is();
            }
            mesh_image::normals_from_heights(&heights).to_rgb_png()?
        }
        Recipe::WithOpacity { color, opacity } => {
            let color = match color {
                Some(color) => decode(&images[color], ColorSpace::Srgb)?,
                None => Picture::white(ColorSpace::Srgb),
            };
            color.with_channel(Picture::ALPHA, decode(&images[opacity], ColorSpace::Linear)?.opacity())?.to_png()?
        }
        Recipe::MetallicRoughness { metallic, roughness } => {
            let mut combined = Picture::white(ColorSpace::Linear);
            for (channel, image) in [(1, roughness), (2, metallic)] {
                if let Some(image) = image {
                    // Taking the same channel suits a grey map and one that is packed already.
                    let values = decode(&images[image], ColorSpace::Linear)?.channel(channel);
                    combined = combined.with_channel(channel, values)?;
                }
            }
            combined.to_png()?
        }
    };
    Ok(Image { path: None, data: data.into(), ..like.clone() })
}
