//! The values of a material that came from glTF: those that the model holds and an edit may change, and all the others,
//! which are only compared.

use mesh_core::glam::DVec3;
use mesh_core::{AlphaMode, Material};
use serde_json::Value;

use super::extensions::{EMISSIVE_STRENGTH, LOD, SPECULAR_GLOSSINESS, VOLUME, XMP};
use super::json::{At, Object, Patch, number};

const THICKNESS: &str = "thicknessFactor";
const ATTENUATION: &str = "attenuationDistance";

/// The value of each factor that a file leaves out, by its extension's name after `KHR_materials_`.
const DEFAULTS: [(&str, &str, &[f64]); 21] = [
    ("anisotropy", "anisotropyStrength", &[0.0]),
    ("anisotropy", "anisotropyRotation", &[0.0]),
    ("clearcoat", "clearcoatFactor", &[0.0]),
    ("clearcoat", "clearcoatRoughnessFactor", &[0.0]),
    ("diffuse_transmission", "diffuseTransmissionFactor", &[0.0]),
    ("diffuse_transmission", "diffuseTransmissionColorFactor", &[1.0; 3]),
    ("dispersion", "dispersion", &[0.0]),
    ("ior", "ior", &[1.5]),
    ("iridescence", "iridescenceFactor", &[0.0]),
    ("iridescence", "iridescenceIor", &[1.3]),
    ("iridescence", "iridescenceThicknessMinimum", &[100.0]),
    ("iridescence", "iridescenceThicknessMaximum", &[400.0]),
    ("pbrSpecularGlossiness", "diffuseFactor", &[1.0; 4]),
    ("pbrSpecularGlossiness", "specularFactor", &[1.0; 3]),
    ("pbrSpecularGlossiness", "glossinessFactor", &[1.0]),
    ("sheen", "sheenColorFactor", &[0.0; 3]),
    ("sheen", "sheenRoughnessFactor", &[0.0]),
    ("specular", "specularFactor", &[1.0]),
    ("specular", "specularColorFactor", &[1.0; 3]),
    ("transmission", "transmissionFactor", &[0.0]),
    ("volume", "attenuationColor", &[1.0; 3]),
];

/// The thickness and the attenuation distance in the `extensions` of a material.
pub fn volume_in(extensions: &Value) -> (f64, Option<f64>) {
    (extensions[VOLUME][THICKNESS].as_f64().unwrap_or(0.0), extensions[VOLUME][ATTENUATION].as_f64())
}

/// Writes the lengths of `material` into its `json`, where they differ from those that it has.
pub fn put_volume(json: &mut Object, material: &Material) {
    let (thickness, attenuation_distance) = volume_in(json.get("extensions").unwrap_or(&Value::Null));
    json.within("extensions", |all| {
        all.within(VOLUME, |volume| {
            if material.thickness != thickness {
                volume.set(THICKNESS, number(material.thickness));
            }
            if material.attenuation_distance != attenuation_distance {
                volume.set_or_remove(ATTENUATION, material.attenuation_distance.map(number));
            }
        });
    });
}

/// Whether a material has the older specular-glossiness model alone, whose diffuse colour is then its base colour.
pub fn is_specular_glossiness(json: &Object) -> bool {
    !json.contains_key("pbrMetallicRoughness")
        && json.get("extensions").is_some_and(|all| all.get(SPECULAR_GLOSSINESS).is_some())
}

/// Writes the factors of `material` into its `json`, where they differ from those in the `old` JSON that it came with.
pub fn put_factors(json: &mut Object, material: &Material, old: &Value) {
    let Ok(old_factors) = super::read_materials::factors(&At::root(old)) else { return };
    if old.as_object().is_some_and(is_specular_glossiness) {
        if material.base_color != old_factors.base_color {
            let put = |it: &mut Object| it.set("diffuseFactor", material.base_color.to_array().map(number).to_vec());
            json.within("extensions", |all| all.within(SPECULAR_GLOSSINESS, put));
        }
    } else {
        json.within("pbrMetallicRoughness", |core| {
            if material.base_color != old_factors.base_color {
                core.set_numbers("baseColorFactor", material.base_color.into(), [1.0; 4]);
            }
            if material.metallic != old_factors.metallic {
                core.set("metallicFactor", number(material.metallic));
            }
            if material.roughness != old_factors.roughness {
                core.set("roughnessFactor", number(material.roughness));
            }
        });
    }
    if material.emissive != old_factors.emissive {
        put_emissive(json, material.emissive);
    }
    if material.alpha_mode != old_factors.alpha_mode {
        put_alpha_mode(json, material.alpha_mode);
    }
}

/// Writes the emitted light as a factor of at most 1, with a strength if it is brighter.
fn put_emissive(json: &mut Object, glow: DVec3) {
    let strength = glow.max_element().max(1.0);
    json.set_numbers("emissiveFactor", (glow / strength).into(), [0.0; 3]);
    json.within("extensions", |all| {
        all.within(EMISSIVE_STRENGTH, |it| {
            it.set_or_remove("emissiveStrength", (strength > 1.0).then(|| number(strength)))
        });
    });
}

fn put_alpha_mode(json: &mut Object, mode: AlphaMode) {
    let name = match mode {
        AlphaMode::Opaque => None,
        AlphaMode::Mask => Some("MASK"),
        AlphaMode::Blend => Some("BLEND"),
    };
    json.set_or_remove("alphaMode", name);
}

/// The values in the extensions of an `object` that the model does not hold. A factor that is left out has its default.
pub fn other_values(object: &Value) -> Vec<(String, Vec<f64>)> {
    let mut values = Vec::new();
    for (name, extension) in object["extensions"].as_object().into_iter().flatten() {
        if [EMISSIVE_STRENGTH, LOD, XMP].contains(&name.as_str()) {
            continue;
        }
        let mut members = extension.as_object().cloned().unwrap_or_default();
        if name == VOLUME {
            members.retain(|key, _| key != THICKNESS && key != ATTENUATION);
        }
        for (_, key, default) in DEFAULTS.iter().filter(|it| name.strip_prefix("KHR_materials_") == Some(it.0)) {
            members.entry(*key).or_insert_with(|| default.iter().copied().collect());
        }
        collect(name, &members.into(), &mut values);
    }
    values
}

/// Adds the numbers and flags in `value` to `found`, each under its path. A text becomes part of its own path.
fn collect(path: &str, value: &Value, found: &mut Vec<(String, Vec<f64>)>) {
    match value {
        Value::Null => {}
        Value::Bool(flag) => found.push((path.to_owned(), vec![f64::from(u8::from(*flag))])),
        Value::Number(number) => found.push((path.to_owned(), Vec::from_iter(number.as_f64()))),
        Value::String(text) => found.push((format!("{path} '{text}'"), Vec::new())),
        Value::Array(items) if items.iter().all(Value::is_number) => {
            found.push((path.to_owned(), items.iter().filter_map(Value::as_f64).collect()));
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect(&format!("{path}.{index}"), item, found);
            }
        }
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| *key != "extras" && !key.ends_with("Texture")) {
                collect(&format!("{path}.{key}"), member, found);
            }
        }
    }
}
