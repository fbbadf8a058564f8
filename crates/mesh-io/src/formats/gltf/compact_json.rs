//! Shortens a document's JSON: leaves out what states a default, and digits that a 32-bit float does not have.
//!
//! Extras and extensions that are not understood stay as they are.

use serde_json::{Value, json};

use super::extensions::MESHOPT;
use super::json::{Object, Patch, number};
use super::packed::Json;

/// A larger coordinate keeps all its digits, since a viewer may place a far model in 64 bits.
const MAX_SHORTENED: f64 = 256.0;

/// The wrap mode `REPEAT`.
const REPEAT: u32 = 10497;

/// The primitive mode `TRIANGLES`.
const TRIANGLES: u32 = 4;

pub fn shorten(file: &mut Json) {
    edit_each(file, "nodes", |node| {
        let identity = json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
        let defaults =
            json!({"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "matrix": identity});
        shorten_members(node, &defaults, MAX_SHORTENED);
    });
    edit_each(file, "accessors", |accessor| {
        accessor.remove_key("name");
        shorten_members(accessor, &json!({"byteOffset": 0, "min": null, "max": null}), f64::INFINITY);
    });
    let at_start = json!({"byteOffset": 0});
    edit_each(file, "bufferViews", |view| {
        view.remove_key("name");
        shorten_members(view, &at_start, 0.0);
        if let Some(Value::Object(stored)) = view.get_mut("extensions").and_then(|all| all.get_mut(MESHOPT[0])) {
            shorten_members(stored, &at_start, 0.0);
        }
    });
    edit_each(file, "meshes", |mesh| {
        for primitive in objects(mesh.get_mut("primitives")) {
            shorten_members(primitive, &json!({"mode": TRIANGLES}), 0.0);
        }
    });
    let document = &mut file.root;
    let linear = json!({"interpolation": "LINEAR"});
    for clip in objects(document.get_mut("animations")) {
        for sampler in objects(clip.get_mut("samplers")) {
            shorten_members(sampler, &linear, 0.0);
        }
    }
    for sampler in objects(document.get_mut("samplers")) {
        shorten_members(sampler, &json!({"wrapS": REPEAT, "wrapT": REPEAT}), 0.0);
    }
    for material in objects(document.get_mut("materials")) {
        shorten_material(material);
    }
}

fn shorten_material(material: &mut Object) {
    let defaults = json!({"emissiveFactor": [0, 0, 0], "alphaMode": "OPAQUE", "doubleSided": false});
    shorten_members(material, &defaults, MAX_SHORTENED);
    if let Some(Value::Object(factors)) = material.get_mut("pbrMetallicRoughness") {
        let defaults = json!({"baseColorFactor": [1, 1, 1, 1], "metallicFactor": 1, "roughnessFactor": 1});
        shorten_members(factors, &defaults, MAX_SHORTENED);
    }
}

/// Edits each object of the long list `key`.
fn edit_each(file: &mut Json, key: &str, change: impl Fn(&mut Object)) {
    for item in file.list_mut(key) {
        item.edit(|json| {
            if let Some(object) = json.as_object_mut() {
                change(object);
            }
        });
    }
}

fn objects(array: Option<&mut Value>) -> impl Iterator<Item = &mut Object> {
    array.and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

/// Shortens the numbers below `limit` in each member that `defaults` names, and removes a member that has its default.
fn shorten_members(object: &mut Object, defaults: &Value, limit: f64) {
    for (key, default) in defaults.as_object().into_iter().flatten() {
        let Some(member) = object.get_mut(key) else { continue };
        shorten_numbers(member, limit);
        if member == default {
            object.remove_key(key);
        }
    }
}

fn shorten_numbers(value: &mut Value, limit: f64) {
    if let Value::Array(items) = value {
        for item in items {
            shorten_numbers(item, limit);
        }
    } else if let Some(long) = value.as_f64().filter(|long| value.is_f64() && long.abs() < limit) {
        // The text of an `f32` has the fewest digits that read back as it.
        *value = number((long as f32).to_string().parse().unwrap_or(long));
    }
}

#[test]
fn defaults_and_spare_digits_go_but_far_coordinates_and_extras_stay() {
    let extras = json!({"scale": [1, 1, 1], "mass": 0.100_000_001_490_116_12});
    let translation = json!([0.100_000_001_490_116_12, 4_500_000.123, 0.0]);
    let document = json!({"nodes": [{"translation": translation, "scale": [1.0, 1, 1], "extras": extras}]});
    let mut file = serde_json::from_value(document).unwrap();
    shorten(&mut file);
    let mut text = Vec::new();
    file.print(false, &mut text).unwrap();
    let document: Value = serde_json::from_slice(&text).unwrap();
    assert_eq!(document, json!({"nodes": [{"translation": [0.1, 4_500_000.123, 0], "extras": extras}]}));
}
