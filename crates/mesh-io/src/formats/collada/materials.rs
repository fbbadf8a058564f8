//! Converts materials and their images, and chooses the material of each surface.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use glam::{DVec2, DVec3, DVec4};
use mesh_core::{
    Adjustment, AlphaMode, Carried, Code, Image, ImageId, Material, MaterialId, Sampler, SamplerId, Scene,
    SourceChannel, Texture, TextureId, TextureRole, TextureSlot, UvTransform, Warnings, Wrap,
};
use percent_encoding::percent_decode_str;

use super::FAMILY;
use super::document::{Document, Xml, child_at, descendants, name_of};
use super::effects::{Effect, Map, shader_of};
use super::geometry::Part;
use crate::formats::authored::Losses;
use crate::formats::obj::glossiness;
use crate::{Assets, ReadOptions, Result, textures};

/// The weights of red, green and blue in the luminance, as the specification has them.
const LUMINANCE: DVec3 = DVec3::new(0.212671, 0.715160, 0.072169);

/// The materials of a file.
#[derive(Default)]
pub struct Materials<'a> {
    /// By the byte offset of a `<material>`: its id, and the name of the UV set for each of its slots.
    read: HashMap<usize, (MaterialId, Vec<&'a str>)>,
    /// A material for each choice of UV sets that an instance makes for its slots.
    variants: HashMap<(MaterialId, Vec<usize>), MaterialId>,
    used: HashSet<MaterialId>,
}

impl<'a> Materials<'a> {
    pub fn read(
        document: &Document<'a>,
        scene: &mut Scene,
        assets: &Assets,
        options: &ReadOptions,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut converter = Converter {
            document,
            assets,
            options,
            warnings,
            inverts_transparency: inverts_transparency(document)?,
            images: HashMap::default(),
            samplers: HashMap::default(),
            textures: HashMap::default(),
        };
        let mut materials = Self::default();
        for element in document.library("library_materials", "material") {
            let mut material = Material::named(name_of(element));
            let mut uv_names = Vec::new();
            if let Some(effect) = Effect::of(document, element)? {
                uv_names = converter.add_textures(&effect, &mut material, scene)?;
                converter.set_factors(&effect, &mut material)?;
            }
            materials.read.insert(element.span.start, (scene.materials.add(material), uv_names));
        }
        Ok(materials)
    }

    /// The material of each of `parts`. `bindings` holds the `<instance_material>`s of their instance.
    pub fn choose(
        &mut self,
        document: &Document<'a>,
        parts: &[Part<'a>],
        bindings: Option<Xml<'a>>,
        scene: &mut Scene,
    ) -> Result<Vec<Option<MaterialId>>> {
        let bindings: Vec<Xml> = bindings.into_iter().flat_map(|it| it.children_named("instance_material")).collect();
        let by_symbol: HashMap<_, _> = bindings.iter().rev().map(|&it| (it.attribute("symbol"), it)).collect();
        let mut chosen = Vec::new();
        for part in parts {
            // Exporters leave out the symbol, or the binding, where there is only one thing that it could mean.
            let only = bindings.first().filter(|_| bindings.len() == 1 && parts.len() == 1);
            let binding = by_symbol.get(&part.symbol).or(only).copied();
            let element = match binding {
                Some(binding) => document.follow(binding, "target", "material"),
                None => part.symbol.and_then(|symbol| document.find("material", symbol)),
            };
            let inputs = binding.map_or(&[][..], |binding| &binding.children);
            document.spend(document.root, 1 + inputs.len(), size_of::<Xml>() + part.uv_numbers.len())?;
            let Some((material, uv_names)) = element.and_then(|element| self.read.get(&element.span.start)) else {
                chosen.push(None);
                continue;
            };
            let uv_set = |name: &&str| {
                let input = inputs.iter().find(|input| input.attribute("semantic") == Some(name))?;
                let number: usize = input.attribute("input_set")?.trim().parse().ok()?;
                part.uv_numbers.iter().position(|&own| own == number)
            };
            let key = (*material, uv_names.iter().map(|name| uv_set(name).unwrap_or(0)).collect());
            chosen.push(Some(self.variant(key, scene)));
        }
        Ok(chosen)
    }

    /// A material with its slots on these UV sets. The first choice changes the material itself, and others a copy.
    fn variant(&mut self, key: (MaterialId, Vec<usize>), scene: &mut Scene) -> MaterialId {
        *self.variants.entry(key).or_insert_with_key(|&(material, ref uv_sets)| {
            let copy = |scene: &mut Scene| scene.materials.add(scene.materials[material].clone());
            let id = if self.used.insert(material) { material } else { copy(scene) };
            for (slot, &uv_set) in scene.materials[id].textures.iter_mut().zip(uv_sets) {
                slot.uv_set = uv_set;
            }
            id
        })
    }
}

/// Whether a `<transparency>` that no `opaque` attribute explains is the share of light that passes. So it was in
/// version 1.4.0. Since then it is the opacity, but exporters that kept the old sense give themselves away with a 0.
fn inverts_transparency(document: &Document) -> Result<bool> {
    if document.root.attribute("version") == Some("1.4.0") {
        return Ok(true);
    }
    for shader in document.library("library_effects", "effect").filter_map(shader_of) {
        if shader.child("transparent").is_none_or(|transparent| transparent.attribute("opaque").is_none())
            && let Some(transparency) = shader.child("transparency")
            && document.number_in(transparency, "float")? == Some(0.0)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The path of an image's file, as the text of a URI and as it is written.
fn references(image: Xml<'_>) -> Option<(String, &str)> {
    let holder = image.child("init_from")?;
    let written = holder.child("ref").unwrap_or(holder).text.trim();
    // Exporters put `file://` before relative paths and drive letters too.
    let written = written.strip_prefix("file://").unwrap_or(written);
    (!written.is_empty()).then(|| (percent_decode_str(written).decode_utf8_lossy().into_owned(), written))
}

/// The path of an image's file, and where it was found.
pub fn locate(image: Xml, assets: &Assets) -> Option<(String, Result<PathBuf>)> {
    let (decoded, written) = references(image)?;
    let find = |path: &str| assets.find_texture(assets.folder(), path);
    let found =
        find(&decoded).or_else(|error| if decoded == written { Err(error) } else { find(written).or(Err(error)) });
    Some((decoded, found))
}

/// The bytes of an image that is embedded as hexadecimal text.
fn embedded(image: Xml) -> Option<Vec<u8>> {
    let text = &image.child("data").or(child_at(image, &["init_from", "hex"]))?.text;
    let digits = text.chars().filter(|digit| !digit.is_ascii_whitespace()).map(|digit| digit.to_digit(16));
    let digits: Vec<u32> = digits.collect::<Option<_>>()?;
    let bytes: Vec<u8> = digits.as_chunks().0.iter().map(|[high, low]| (high * 16 + low) as u8).collect();
    mesh_image::is_image(&bytes).then_some(bytes)
}

struct Converter<'d, 'a> {
    document: &'d Document<'a>,
    assets: &'d Assets,
    options: &'d ReadOptions,
    warnings: &'d mut Warnings,
    inverts_transparency: bool,
    /// By the byte offset of an `<image>`. It is `None` for one that has neither a file nor data.
    images: HashMap<usize, Option<ImageId>>,
    samplers: HashMap<[Wrap; 2], SamplerId>,
    textures: HashMap<(ImageId, [Wrap; 2]), TextureId>,
}

impl<'a> Converter<'_, 'a> {
    /// Fills the slots of `material`, and returns the name of the UV set of each.
    fn add_textures(
        &mut self,
        effect: &Effect<'_, 'a>,
        material: &mut Material,
        scene: &mut Scene,
    ) -> Result<Vec<&'a str>> {
        let property = |name| effect.shader.child(name);
        let is_unlit = is_unlit(effect);
        let holders = [
            (TextureRole::BaseColor, property(if is_unlit { "emission" } else { "diffuse" })),
            (TextureRole::Emissive, property("emission").filter(|_| !is_unlit)),
            (TextureRole::SpecularColor, property("specular")),
            (TextureRole::Opacity, property("transparent")),
            (TextureRole::Bump, effect.extra("bump")),
        ];
        let mut uv_names = Vec::new();
        let mut images = Vec::new();
        for (role, holder) in holders {
            let Some(map) = holder.and_then(|holder| effect.map_in(holder)) else { continue };
            let Some(texture) = self.texture(map, scene)? else { continue };
            let mut slot = TextureSlot { transform: self.placement(map.element)?, ..TextureSlot::new(role, texture) };
            if role == TextureRole::Opacity {
                // Where the colour's image is named here too, its alpha is meant, whatever the mode says.
                let is_color = material.slot(TextureRole::BaseColor).is_some() && images[0] == map.image.span.start;
                let inverted = |channel| Adjustment { channel: Some(channel), base: 1.0, gain: -1.0 };
                slot.adjustment = match holder.and_then(|holder| holder.attribute("opaque")) {
                    _ if is_color => Adjustment::NONE,
                    Some("RGB_ZERO") => inverted(SourceChannel::Luminance),
                    Some("A_ZERO") => inverted(SourceChannel::Alpha),
                    _ => Adjustment::NONE,
                };
            }
            material.textures.push(slot);
            uv_names.push(map.element.attribute("texcoord").unwrap_or(""));
            images.push(map.image.span.start);
        }
        // Exporters repeat the colour's texture as the ambient one.
        let is_left_out = |name: &&str| {
            effect
                .shader
                .child(name)
                .and_then(|it| effect.map_in(it))
                .is_some_and(|it| !images.contains(&it.image.span.start))
        };
        let left_out = ["ambient", "reflective"].into_iter().filter(is_left_out);
        let everywhere: Vec<String> = left_out.map(|name| format!("the COLLADA {name} texture")).collect();
        if !everywhere.is_empty() {
            material.carried = Carried::new(Losses { family: FAMILY, everywhere, outside_gltf: Vec::new() });
        }
        Ok(uv_names)
    }

    /// Sets all but the textures, which `material` has already. A texture takes the place of its colour.
    fn set_factors(&self, effect: &Effect, material: &mut Material) -> Result<()> {
        let color = |property| {
            let linear = |color: DVec4| self.options.linear_color(color.truncate().max(DVec3::ZERO));
            effect.color(property).map(|color| color.map(linear))
        };
        let has = |role| material.slot(role).is_some();
        let white_if = |role| has(role).then_some(DVec3::ONE);
        let is_unlit = is_unlit(effect);
        let stated = if is_unlit { color("emission")?.or(Some(DVec3::ZERO)) } else { color("diffuse")? };
        let base_color = white_if(TextureRole::BaseColor).or(stated).unwrap_or(DVec3::ONE).min(DVec3::ONE);
        let emissive = white_if(TextureRole::Emissive).or(color("emission")?).filter(|_| !is_unlit);
        let has_highlight = has(TextureRole::SpecularColor) || color("specular")?.is_some_and(|it| it != DVec3::ZERO);
        let has_opacity_map = has(TextureRole::Opacity);
        let opacity = if has_opacity_map { 1.0 } else { self.opacity(effect)? };

        material.unlit = is_unlit;
        material.base_color = base_color.extend(opacity);
        material.emissive = emissive.unwrap_or(DVec3::ZERO);
        if has_highlight {
            material.roughness = 1.0 - glossiness(effect.number("shininess")?.unwrap_or(0.0));
        }
        if opacity < 1.0 || has_opacity_map {
            material.alpha_mode = AlphaMode::Blend;
        }
        material.double_sided = effect.extra("double_sided").is_some_and(|it| matches!(it.text.trim(), "1" | "true"));
        Ok(())
    }

    fn opacity(&self, effect: &Effect) -> Result<f64> {
        let (filter, amount) = (effect.color("transparent")?, effect.number("transparency")?);
        if filter.is_none() && amount.is_none() {
            return Ok(1.0);
        }
        let amount = amount.unwrap_or(1.0);
        let by_alpha = amount * filter.map_or(1.0, |filter| filter.w);
        let by_color = amount * filter.map_or(1.0, |filter| filter.truncate().dot(LUMINANCE));
        let opacity = match effect.shader.child("transparent").and_then(|it| it.attribute("opaque")) {
            Some("RGB_ZERO") => 1.0 - by_color,
            Some("RGB_ONE") => by_color,
            Some("A_ZERO") => 1.0 - by_alpha,
            None if self.inverts_transparency => 1.0 - by_color,
            _ => by_alpha,
        };
        // Exporters disagree about the sense of these numbers, so an invisible material is nearly always an opaque one.
        const INVISIBLE: f64 = 1e-5;
        Ok(if opacity < INVISIBLE { 1.0 } else { opacity.min(1.0) })
    }

    fn texture(&mut self, map: Map, scene: &mut Scene) -> Result<Option<TextureId>> {
        if !self.images.contains_key(&map.image.span.start) {
            let image = self.image(map.image)?.map(|image| scene.images.add(image));
            self.images.insert(map.image.span.start, image);
        }
        let Some(image) = self.images[&map.image.span.start] else { return Ok(None) };
        let wrap =
            ["wrap_s", "wrap_t"].map(|tag| match map.sampler.and_then(|it| it.child(tag)).map(|it| it.text.trim()) {
                Some("MIRROR") => Wrap::MirroredRepeat,
                Some("CLAMP" | "BORDER") => Wrap::ClampToEdge,
                _ => Wrap::Repeat,
            });
        let new_sampler = || scene.samplers.add(Sampler { wrap, ..Sampler::default() });
        let sampler = (wrap != [Wrap::Repeat; 2]).then(|| *self.samplers.entry(wrap).or_insert_with(new_sampler));
        let new_texture = || scene.textures.add(Texture { image: Some(image), sampler, ..Texture::default() });
        Ok(Some(*self.textures.entry((image, wrap)).or_insert_with(new_texture)))
    }

    fn image(&mut self, element: Xml) -> Result<Option<Image>> {
        if let Some(bytes) = embedded(element) {
            return Ok(Some(Image { name: name_of(element).to_owned(), data: bytes.into(), ..Image::default() }));
        }
        let Some((reference, found)) = locate(element, self.assets) else {
            self.document.warn(Code::MissingTexture, element, "an <image> names no file and holds no picture");
            return Ok(None);
        };
        if let Ok(path) = &found {
            self.document.budget.add_file(path)?;
        }
        Ok(Some(textures::fetch(&reference, found, &self.document.place(element), self.options, self.warnings)))
    }

    /// The tiling and the offset that Maya and 3ds Max add to a `<texture>`.
    fn placement(&self, texture: Xml) -> Result<UvTransform> {
        let technique = descendants(texture).find(|it| it.child("repeatU").or(it.child("offsetU")).is_some());
        let Some(technique) = technique else { return Ok(UvTransform::IDENTITY) };
        let number = |tag, default| self.document.number_in(technique, tag).map(|it| it.unwrap_or(default));
        let scale = DVec2::new(number("repeatU", 1.0)?, number("repeatV", 1.0)?);
        // V runs upward in the file.
        let offset = DVec2::new(number("offsetU", 0.0)?, 1.0 - scale.y - number("offsetV", 0.0)?);
        Ok(UvTransform { scale, offset, rotation: 0.0 })
    }
}

/// Whether the effect shows its emission alone. Some exporters give a `<constant>` a diffuse colour all the same.
fn is_unlit(effect: &Effect) -> bool {
    effect.shader.name == "constant" && effect.shader.child("diffuse").is_none()
}
