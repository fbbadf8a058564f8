//! The texture slots of a material, wherever in its JSON and its extensions they are.

use mesh_core::{Adjustment, TextureId, TextureRole, TextureSlot, UvTransform};
use serde_json::Value;

use super::extensions::{SPECULAR_GLOSSINESS, TEXTURE_TRANSFORM};
use super::json::{At, Object, Patch, index_in, number};
use super::material_values::is_specular_glossiness;
use crate::Result;

/// The role of the slot called `key`. No two ratified extensions use one name for different things.
fn role_of(key: &str) -> TextureRole {
    match key {
        "baseColorTexture" | "diffuseTexture" => TextureRole::BaseColor,
        "metallicRoughnessTexture" => TextureRole::MetallicRoughness,
        "normalTexture" => TextureRole::Normal,
        "occlusionTexture" => TextureRole::Occlusion,
        "emissiveTexture" => TextureRole::Emissive,
        "anisotropyTexture" => TextureRole::Anisotropy,
        "clearcoatTexture" => TextureRole::Clearcoat,
        "clearcoatNormalTexture" => TextureRole::ClearcoatNormal,
        "clearcoatRoughnessTexture" => TextureRole::ClearcoatRoughness,
        "diffuseTransmissionTexture" => TextureRole::DiffuseTransmission,
        "diffuseTransmissionColorTexture" => TextureRole::DiffuseTransmissionColor,
        "iridescenceTexture" => TextureRole::Iridescence,
        "iridescenceThicknessTexture" => TextureRole::IridescenceThickness,
        "sheenColorTexture" => TextureRole::SheenColor,
        "sheenRoughnessTexture" => TextureRole::SheenRoughness,
        "specularTexture" => TextureRole::Specular,
        "specularColorTexture" => TextureRole::SpecularColor,
        "specularGlossinessTexture" => TextureRole::SpecularGlossiness,
        "thicknessTexture" => TextureRole::Thickness,
        "transmissionTexture" => TextureRole::Transmission,
        _ => TextureRole::Other,
    }
}

/// Every material extension names its textures `...Texture`, so those of an unknown one are found too.
fn is_slot(key: &str, value: &Value) -> bool {
    key.ends_with("Texture") && value.get("index").is_some()
}

/// Adds the slots in `holder`, a material or a part of one, to `found`, in the order of the JSON.
pub fn read_slots(holder: &At, root: &At, found: &mut Vec<TextureSlot>) -> Result<()> {
    for (key, member) in holder.members()? {
        if is_slot(key, member.value) {
            found.push(read_slot(role_of(key), &member, root)?);
        } else if key != "extras" && member.value.is_object() {
            read_slots(&member, root, found)?;
        }
    }
    Ok(())
}

fn read_slot(role: TextureRole, slot: &At, root: &At) -> Result<TextureSlot> {
    let index = slot.need("index")?.index(root.count("textures"))?;
    let texture = &root.value["textures"][index];
    let alternatives = texture["extensions"].as_object().into_iter().flat_map(|all| all.values());
    if let Some(image) = std::iter::once(texture).chain(alternatives).find_map(|holder| index_in(holder, "source"))
        && image >= root.count("images")
    {
        return Err(slot.error(format!("its texture names image {image}, which does not exist")));
    }
    let transform = slot.extension(TEXTURE_TRANSFORM).unwrap_or(At::root(&Value::Null));
    Ok(TextureSlot {
        role,
        texture: TextureId(index),
        uv_set: transform.size_or("texCoord", slot.size_or("texCoord", 0)?)?,
        transform: UvTransform {
            scale: transform.numbers_or("scale", [1.0; 2])?.into(),
            rotation: transform.number_or("rotation", 0.0)?,
            offset: transform.numbers_or("offset", [0.0; 2])?.into(),
        },
        strength: slot.number_or("scale", slot.number_or("strength", 1.0)?)?,
        adjustment: Adjustment::NONE,
    })
}

/// Sets the `index` of each slot in `holder` to what `new_index` gives for its role, or removes the slot.
fn set_indices(holder: &mut Object, new_index: &mut impl FnMut(TextureRole) -> Option<Value>) {
    holder.retain(|key, member| {
        if is_slot(key, member) {
            let Some(index) = new_index(role_of(key)) else { return false };
            member["index"] = index;
        } else if key != "extras"
            && let Some(inner) = member.as_object_mut()
        {
            set_indices(inner, new_index);
        }
        true
    });
}

/// Leaves null in place of each texture index of `material`, since the model holds those.
pub fn clear_indices(material: &mut Object) {
    set_indices(material, &mut |_| Some(Value::Null));
}

/// Gives each slot in the JSON of `material` the texture of its counterpart among `slots`, where `textures` has the
/// index of each texture in the output. A slot without a counterpart or a texture is removed, and a slot of core glTF
/// that the JSON lacks is added.
pub fn fill_indices(material: &mut Object, slots: &[TextureSlot], textures: &[Option<usize>]) {
    let mut by_role = foldhash::HashMap::<TextureRole, Vec<&TextureSlot>>::default();
    for slot in slots.iter().rev() {
        by_role.entry(slot.role).or_default().push(slot);
    }
    set_indices(material, &mut |role| textures[by_role.get_mut(&role)?.pop()?.texture].map(Value::from));

    let mut add = |holder: &mut Object, key: &str| {
        if let Some(slot) = by_role.get_mut(&role_of(key)).and_then(Vec::pop)
            && let Some(index) = textures[slot.texture]
        {
            holder.set(key, write_slot(slot, index));
        }
    };
    if is_specular_glossiness(material) {
        material.within("extensions", |all| all.within(SPECULAR_GLOSSINESS, |it| add(it, "diffuseTexture")));
    }
    material.within("pbrMetallicRoughness", |core| {
        add(core, "baseColorTexture");
        add(core, "metallicRoughnessTexture");
    });
    for key in ["normalTexture", "occlusionTexture", "emissiveTexture"] {
        add(material, key);
    }
}

/// The JSON of a slot that shows the texture with this `index`.
pub fn write_slot(texture: &TextureSlot, index: usize) -> Object {
    let mut slot = Object::new();
    slot.set("index", index);
    slot.set_or_remove("texCoord", Some(texture.uv_set).filter(|&set| set > 0));
    if matches!(texture.role, TextureRole::Normal | TextureRole::Bump) && texture.strength != 1.0 {
        slot.set("scale", number(texture.strength));
    }
    let UvTransform { scale, rotation, offset } = texture.transform;
    slot.within("extensions", |all| {
        all.within(TEXTURE_TRANSFORM, |transform| {
            transform.set_numbers("offset", offset.into(), [0.0; 2]);
            transform.set_or_remove("rotation", Some(rotation).filter(|&angle| angle != 0.0));
            transform.set_numbers("scale", scale.into(), [1.0; 2]);
        });
    });
    slot
}
