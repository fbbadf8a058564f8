//! The targets of `KHR_animation_pointer`.

use mesh_core::{Channel, LengthKind, NodeId, ObjectKind, Pointer, Property, Reference};

use super::read_clips::PATHS;

/// The lists whose objects a pointer follows when their indices change.
const LISTS: [(&str, ObjectKind); 4] = [
    ("/nodes/", ObjectKind::Node),
    ("/materials/", ObjectKind::Material),
    ("/cameras/", ObjectKind::Camera),
    ("/extensions/KHR_lights_punctual/lights/", ObjectKind::Light),
];

const VISIBLE: &str = "extensions/KHR_node_visibility/visible";

/// What a JSON pointer names, if it is a property of an object in one of the [`LISTS`].
pub fn parse(text: &str) -> Option<Pointer> {
    let (kind, rest) = LISTS.iter().find_map(|&(list, kind)| Some((kind, text.strip_prefix(list)?)))?;
    let (index, path) = rest.split_once('/')?;
    let length = match path {
        "extensions/KHR_materials_volume/thicknessFactor" => Some(LengthKind::Thickness),
        "extensions/KHR_materials_volume/attenuationDistance" => Some(LengthKind::Attenuation),
        "perspective/znear" | "orthographic/znear" => Some(LengthKind::Near),
        "perspective/zfar" | "orthographic/zfar" | "orthographic/xmag" | "orthographic/ymag" | "range" => {
            Some(LengthKind::Reach)
        }
        _ => None,
    };
    Some(Pointer { object: Reference { kind, index: index.parse().ok()? }, path: path.to_owned(), length })
}

/// The node and the property that `pointer` names, if the model knows that property.
pub fn node_property(pointer: &Pointer) -> Option<(NodeId, Property)> {
    let property = match PATHS.iter().find(|(path, _)| *path == pointer.path) {
        Some(&(_, property)) => property,
        None if pointer.path == VISIBLE => Property::Visibility,
        None => Property::MorphWeight(pointer.path.strip_prefix("weights/")?.parse().ok()?),
    };
    Some((pointer.object.id()?, property))
}

/// The JSON pointer to what `channel` animates; `None` if it needs none, or if the model does not know its target.
pub fn text_of(channel: &Channel) -> Option<String> {
    match channel.property {
        Property::Visibility => Some(format!("/nodes/{}/{VISIBLE}", channel.node?)),
        Property::MorphWeight(target) => Some(format!("/nodes/{}/weights/{target}", channel.node?)),
        _ => {
            let Pointer { object, path, .. } = channel.pointer.as_ref()?;
            let (list, _) = LISTS.iter().find(|(_, kind)| *kind == object.kind)?;
            Some(format!("{list}{}/{path}", object.index))
        }
    }
}
