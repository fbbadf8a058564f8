//! Images, and the part of each material that other formats can take.

use gltf::json::texture::{CLAMP_TO_EDGE, REPEAT};
use mesh_core::glam::DVec3;
use mesh_core::{AlphaMode, Carried, Code, Image, Material, TextureRole, Warning, Warnings};
use serde_json::Value;

use super::buffers::{Buffers, decode_data_uri, decode_path, find_uri};
use super::carried::Original;
use super::extensions::{self, EMISSIVE_STRENGTH, SPECULAR_GLOSSINESS};
use super::json::{At, items_of};
use super::{material_values, slots};
use crate::{Assets, ReadOptions, Result};

pub fn images(
    root: &At,
    buffers: &Buffers,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Vec<Image>> {
    let mut images = Vec::new();
    for (number, json) in root.items("images")?.iter().enumerate() {
        // A data URI may be megabytes long, and is never written back as it is.
        let is_data =
            |key: &str, value: &Value| key == "uri" && value.as_str().is_some_and(|it| it.starts_with("data:"));
        let kept = Value::from_iter(
            json.object()?
                .iter()
                .map(|(key, value)| (key, if is_data(key, value) { Value::Null } else { value.clone() })),
        );
        let mut image = Image { name: json.name(), carried: Original::carry(number, &kept), ..Image::default() };
        if let Some(view) = json.index_at("bufferView", buffers.view_count())? {
            if options.load_images {
                image.data = buffers.view_bytes(view)?.into();
            }
        } else if let Some(bytes) = decode_data_uri(&json.need("uri")?)? {
            image.data = bytes.into();
        } else {
            let uri = json.need("uri")?.text()?;
            image.reference = decode_path(uri);
            let found = find_uri(uri, |path| assets.find_texture(assets.folder(), path));
            if options.load_images
                && let Ok(path) = &found
            {
                buffers.budget.add_file(path).map_err(|error| error.at(&json.path))?;
            }
            if let Err(error) = found.and_then(|path| crate::textures::load(&mut image, path, options)) {
                warnings.push(Warning::from_error(Code::MissingTexture, "texture", error).at(&json.path));
            }
        }
        // A buffer view can point at any file that a buffer can.
        if image.path.is_none() && !image.data.is_empty() && !mesh_image::is_image(&image.data) {
            warnings.add_at(Code::IgnoredInput, &json.path, "its data is not an image, and is left out");
            image.data = Default::default();
        }
        images.push(image);
    }
    Ok(images)
}

pub fn materials(root: &At) -> Result<Vec<Material>> {
    root.items("materials")?.iter().enumerate().map(|(number, json)| material(number, json, root)).collect()
}

/// The material in `json`, without its textures and carried data.
pub fn factors(json: &At) -> Result<Material> {
    json.object()?;
    let core = json.get("pbrMetallicRoughness");
    let specular_glossiness = if core.is_none() { json.extension(SPECULAR_GLOSSINESS) } else { None };
    let core = core.unwrap_or(At::root(&Value::Null));
    let strength = json.extension(EMISSIVE_STRENGTH).map_or(Ok(1.0), |it| it.number_or("emissiveStrength", 1.0))?;
    let (thickness, attenuation_distance) = material_values::volume_in(&json.value["extensions"]);
    let mut material = Material {
        thickness,
        attenuation_distance,
        base_color: core.numbers_or("baseColorFactor", [1.0; 4])?.into(),
        metallic: core.number_or("metallicFactor", 1.0)?,
        roughness: core.number_or("roughnessFactor", 1.0)?,
        transmission: json.value["extensions"][extensions::TRANSMISSION]["transmissionFactor"].as_f64().unwrap_or(0.0),
        emissive: DVec3::from(json.numbers_or("emissiveFactor", [0.0; 3])?) * strength,
        alpha_mode: match json.value["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        alpha_cutoff: json.value["alphaCutoff"].as_f64().unwrap_or(Material::DEFAULT_ALPHA_CUTOFF),
        double_sided: json.value["doubleSided"] == true,
        unlit: json.value["extensions"][extensions::UNLIT].is_object(),
        ..Material::named(json.name())
    };
    if let Some(specular_glossiness) = specular_glossiness {
        material.base_color = specular_glossiness.numbers_or("diffuseFactor", [1.0; 4])?.into();
        material.metallic = 0.0;
        material.roughness = 1.0 - specular_glossiness.number_or("glossinessFactor", 1.0)?;
    }
    for (keyword, values) in json.value["extras"]["mtl"].as_object().into_iter().flatten() {
        material.phong.push((keyword.clone(), items_of(values).iter().filter_map(Value::as_f64).collect()));
    }
    Ok(material)
}

fn material(number: usize, json: &At, root: &At) -> Result<Material> {
    let mut material = factors(json)?;
    slots::read_slots(json, root, &mut material.textures)?;

    let names = json.value["extensions"].as_object().into_iter().flat_map(|all| all.keys());
    let textured_specular = |name: &str| {
        name == extensions::SPECULAR
            && json.value["extensions"][name].as_object().is_some_and(|it| it.keys().eq(["specularColorTexture"]))
    };
    let mut contents: Vec<String> =
        names.filter(|name| *name != EMISSIVE_STRENGTH && !textured_specular(name)).cloned().collect();
    let wraps = |sampler: &Value| ["wrapS", "wrapT"].map(|key| sampler[key].as_u64().unwrap_or(REPEAT.into()));
    let is_plain = |sampler| [[REPEAT.into(); 2], [CLAMP_TO_EDGE.into(); 2]].contains(&wraps(sampler));
    let settings = [
        (Material::DOUBLE_SIDEDNESS, material.double_sided),
        ("the strength of occlusion", material.slot(TextureRole::Occlusion).is_some_and(|it| it.strength != 1.0)),
        (
            "mirrored or one-way wrapping",
            !material.textures.is_empty() && !items_of(&root.value["samplers"]).iter().all(is_plain),
        ),
    ];
    contents.extend(settings.into_iter().filter(|(_, present)| *present).map(|(what, _)| what.to_owned()));
    let mut carried = json.object()?.clone();
    slots::clear_indices(&mut carried);
    material.carried = Carried::new(Original { number, json: carried.into(), contents });
    Ok(material)
}
