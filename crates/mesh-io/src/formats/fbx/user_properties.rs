//! Reads the custom properties that an artist gave to an object, without those that exporters add by themselves.

use std::collections::BTreeSet;

use mesh_core::{Carried, Scene};
use serde_json::{Map, Value};
use ufbx::PropType;

use super::FAMILY;
use crate::text::excerpt;
use crate::user_properties::UserProperties;

/// The properties in which Maya, 3ds Max, Blender and the FBX SDK keep their own records.
const BOILERPLATE: [&str; 11] = [
    "COLLADA_ID",
    "MaxHandle",
    "MultiTake",
    "_RNA_UI",
    "currentUVSet",
    "cycles",
    "cycles_visibility",
    "filmboxTypeID",
    "liw",
    "lockInfluenceWeights",
    "mrFBX",
];

/// The starts of more such names: shader parameters, mental ray's settings, and the names of 3ds Max's UV channels.
const BOILERPLATE_PREFIXES: [&str; 4] = ["3dsMax|", "Maya|", "mr ", "MapChannel:"];

/// The one text in which 3ds Max keeps an object's user properties, as lines of `name = value`.
const MAX_PROPERTIES: &str = "UDP3DSMAX";

/// What `element` carries into the scene: its user properties, and the names of its `unmodelled` features.
pub fn carry(element: &ufbx::Element, unmodelled: Vec<String>) -> Carried {
    let mut values = Map::new();
    for property in element.props.props.iter().filter(|it| it.flags.has_any(ufbx::PropFlags::USER_DEFINED)) {
        if property.name == MAX_PROPERTIES {
            values.extend(max_properties(&property.value_str));
        } else if let Some(value) = value_of(property) {
            values.insert(property.name.to_string(), value);
        }
    }
    values.retain(|name, _| {
        !BOILERPLATE.contains(&&name[..]) && !BOILERPLATE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    });
    if values.is_empty() && unmodelled.is_empty() {
        return Carried::default();
    }
    Carried::new(UserProperties { family: FAMILY, values, unmodelled })
}

/// `None` for a property that only groups others or links to an object.
fn value_of(property: &ufbx::Prop) -> Option<Value> {
    let ufbx::Vec4 { x, y, z, w } = property.value_vec4;
    Some(match property.type_ {
        PropType::Boolean => (property.value_int != 0).into(),
        PropType::Integer => property.value_int.into(),
        PropType::Number | PropType::Distance => x.into(),
        PropType::Vector | PropType::Color | PropType::Translation | PropType::Rotation | PropType::Scaling => {
            vec![x, y, z].into()
        }
        PropType::ColorWithAlpha => vec![x, y, z, w].into(),
        PropType::String | PropType::DateTime => property.value_str.to_string().into(),
        PropType::Unknown if property.flags.has_any(ufbx::PropFlags::VALUE_VEC3) => vec![x, y, z].into(),
        PropType::Unknown if property.flags.has_any(ufbx::PropFlags::VALUE_REAL) => x.into(),
        PropType::Unknown => property.value_str.to_string().into(),
        PropType::Compound | PropType::Blob | PropType::Reference => return None,
    })
}

/// A number or a boolean gets its type, and a line without a value is `true`.
fn max_properties(text: &str) -> Map<String, Value> {
    let mut values = Map::new();
    // A text FBX spells line breaks as entities.
    let text = text.replace("&cr;", "\n").replace("&lf;", "\n");
    for line in text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()) {
        let (name, value) = line.split_once('=').unwrap_or((line, "true"));
        let typed = serde_json::from_str(value).ok().filter(|it: &Value| it.is_number() || it.is_boolean());
        values.insert(name.trim().to_owned(), typed.unwrap_or_else(|| value.trim().into()));
    }
    values
}

/// Names the user properties of `scene` for a warning, if it has any.
pub fn summary(scene: &Scene) -> Option<String> {
    let carried = (scene.nodes.iter().map(|node| &node.carried))
        .chain(scene.meshes.iter().map(|mesh| &mesh.carried))
        .chain(scene.materials.iter().map(|material| &material.carried));
    let properties = carried.filter_map(Carried::get::<UserProperties>);
    let names: BTreeSet<&str> = properties.flat_map(|it| it.values.keys()).map(String::as_str).collect();
    (!names.is_empty()).then(|| format!("user properties ({})", excerpt(&Vec::from_iter(names).join(", "))))
}
