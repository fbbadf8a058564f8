//! The material variants of `KHR_materials_variants`.

use mesh_core::{Variant, VariantMapping};
use serde_json::Value;

use super::carried::{Original, patchable, patched};
use super::extensions::VARIANTS;
use super::json::{Object, Patch, id_of, items_of, name_in};

/// The document's list of variants.
pub fn listed_in(root: &Value) -> &[Value] {
    items_of(&root["extensions"][VARIANTS]["variants"])
}

pub fn read_variant(index: usize, json: &Value) -> Variant {
    Variant { name: name_in(json), carried: Original::carry(index, json) }
}

pub fn write_variant(variant: &Variant) -> Value {
    // A variant must have a name, even an empty one.
    patched(
        &variant.carried,
        &variant.name,
        |old| name_in(old) == variant.name,
        |json| json.set("name", &*variant.name),
    )
}

/// Takes the mappings out of a `primitive`, and leaves null in their places. One that names a material or a variant
/// which `root` lacks stays where it is.
pub fn take_mappings(primitive: &mut Value, root: &Value) -> Vec<VariantMapping> {
    let extension = primitive.get_mut("extensions").and_then(|all| all.get_mut(VARIANTS));
    let Some(Value::Array(listed)) = extension.and_then(|extension| extension.get_mut("mappings")) else {
        return Vec::new();
    };
    let mut mappings = Vec::new();
    for (index, json) in listed.iter_mut().enumerate() {
        let material = id_of(&json["material"], items_of(&root["materials"]).len());
        let variants =
            json["variants"].as_array().and_then(|all| all.iter().map(|it| id_of(it, listed_in(root).len())).collect());
        if let Some((material, variants)) = material.zip(variants) {
            mappings.push(VariantMapping { material, variants, carried: Original::carry(index, &json.take()) });
        }
    }
    mappings
}

/// Puts `mappings` into the places that [`take_mappings`] left in a `primitive`, or after them.
pub fn put_mappings(primitive: &mut Object, mappings: &[VariantMapping]) {
    let old = primitive.get("extensions").map_or(&[][..], |all| items_of(&all[VARIANTS]["mappings"]));
    if mappings.is_empty() && !old.contains(&Value::Null) {
        return;
    }
    let mut new = mappings.iter().map(|mapping| {
        let mut json = patchable(&Original::json(&mapping.carried));
        json.set("material", mapping.material.index());
        json.set("variants", Value::from_iter(mapping.variants.iter().map(|variant| variant.index())));
        Value::from(json)
    });
    let mut listed =
        Vec::from_iter(old.iter().filter_map(|old| if old.is_null() { new.next() } else { Some(old.clone()) }));
    listed.extend(new);
    primitive.within("extensions", |all| all.within(VARIANTS, |extension| extension.set_list("mappings", listed)));
}
