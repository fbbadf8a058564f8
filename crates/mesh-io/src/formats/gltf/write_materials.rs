//! Materials and textures. Those that came from glTF go back as they were; others are built from the model.

use foldhash::HashMap;
use mesh_core::glam::{DVec3, DVec4};
use mesh_core::{AlphaMode, Carried, Code, Image, Material, Scene, TextureRole, Warnings};
use mesh_image::{ColorSpace, Picture};
use serde_json::json;

use super::carried::{Document, Original, OriginalCounts, patchable, set_user_properties};
use super::extensions::{EMISSIVE_STRENGTH, SPECULAR, TRANSMISSION, UNLIT};
use super::json::{DistinctList, Object, Patch, number, numbers};
use super::maps::{Map, Maps, Recipe, make};
use super::textures::{write_sampler, write_texture};
use super::write_images::{ImageStore, encodable};
use super::{levels, material_values, slots};
use crate::Result;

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
                let old = &*original.json.value();
                let mut json = patchable(old);
                slots::fill_indices(&mut json, &material.textures, &texture_indices);
                material_values::put_factors(&mut json, material, old);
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
        let Maps { base, packed, normal, occlusion, emissive, specular, transmission } =
            Maps::of(self.scene, material, self.warnings);
        if material.base_color.max_element() > 1.0 {
            let place = format!("material '{}'", material.name);
            self.warnings.add_at(Code::LostMaterial, place, "its colour is above 1, and is clamped");
        }

        let mut core = Object::new();
        core.set_numbers("baseColorFactor", material.base_color.clamp(DVec4::ZERO, DVec4::ONE).into(), [1.0; 4]);
        core.set_or_remove("baseColorTexture", self.slot(base)?);
        core.set("metallicFactor", number(material.metallic.clamp(0.0, 1.0)));
        core.set("roughnessFactor", number(material.roughness.clamp(0.0, 1.0)));
        core.set_or_remove("metallicRoughnessTexture", self.slot(packed)?);

        let mut json = Object::new();
        json.set_name(&material.name);
        json.set("pbrMetallicRoughness", core);
        json.set_or_remove("normalTexture", self.slot(normal)?);
        json.set_or_remove("occlusionTexture", self.slot(occlusion)?);
        json.set_or_remove("emissiveTexture", self.slot(emissive)?);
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
        if material.alpha_mode == AlphaMode::Mask && material.alpha_cutoff != Material::DEFAULT_ALPHA_CUTOFF {
            json.set("alphaCutoff", number(material.alpha_cutoff));
        }
        json.set_or_remove("doubleSided", material.double_sided.then_some(true));
        let specular = self.slot(specular)?;
        let transmission_map = self.slot(transmission)?;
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
            all.set_or_remove(UNLIT, material.unlit.then(|| json!({})));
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

    fn slot(&mut self, wanted: Map) -> Result<Option<Object>> {
        let Some((texture, recipe)) = wanted else { return Ok(None) };
        let source = &self.scene.textures[texture.texture];
        // A texture without a plain image has been given a format that needs an extension.
        let extension =
            source.alternatives.first().filter(|_| source.image.is_none() && matches!(recipe, Recipe::Plain(_)));
        let image = match self.built.get(&recipe) {
            Some(&known) => known,
            None => {
                let like = &self.scene.images[texture.image];
                let made = match extension {
                    Some(_) => Some(like.clone()),
                    None => self.or_warn(like, make(recipe, like, self.scene)),
                };
                let number = made.map(|image| self.images.add(&image, extension.is_none())).transpose()?;
                *self.built.entry(recipe).or_insert(number)
            }
        };
        let Some(image) = image else { return Ok(None) };
        let mut json = match extension {
            Some(alternative) => json!({"extensions": {&alternative.extension: {"source": image}}}),
            None => json!({"source": image}),
        };
        if let Some(sampler) = source.sampler {
            json["sampler"] = self.samplers.find_or_add(write_sampler(&self.scene.samplers[sampler])).into();
        }
        Ok(Some(slots::write_slot(&texture, self.textures.find_or_add(json))))
    }
}
