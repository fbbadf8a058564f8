//! The JSON and other data that travels with the scene from the reader to the writer.
//!
//! Where the model holds a reference or a list, the carried JSON may have null as a placeholder, which keeps the order
//! of the members.

use std::borrow::Cow;

use mesh_core::glam::Vec3;
use mesh_core::{Attribute, Carried, Carry, Component, Stream};
use serde_json::Value;

use super::FAMILY;
use super::accessors::Kind;
use super::extensions::{self, ExtensionScan, INTERACTION};
use super::json::{At, Object, Patch, name_in};
use super::material_values;
use super::modes::Mode;
use super::packed::Packed;
use crate::user_properties::UserProperties;

/// Carried by the scene: the top level of the document.
#[derive(Clone, Default)]
pub struct Document {
    /// The top-level object. The arrays that the model holds are null, which keeps their places.
    pub root: Object,
    /// The JSON of each accessor.
    pub accessors: Vec<Packed>,
    /// The JSON of each buffer view.
    pub views: Vec<Packed>,
    /// The name and the extras of the first buffer.
    pub buffer: Object,
    /// Whether all buffers were in data URIs.
    pub embeds_buffers: bool,
    /// The extensions that were only a way to store data, such as a compression.
    pub encodings: Vec<String>,
    pub unknown_extensions: Vec<String>,
    /// With pinned indices: the accessors that only an unknown extension can refer to, each with its index.
    pub unused_accessors: Vec<(usize, Attribute)>,
    /// The same for buffer views.
    pub unused_views: Vec<(usize, Stream<u8>)>,
    /// What no other format can hold, in words.
    pub contents: Vec<String>,
    /// How many textures, samplers and images the file had.
    pub original_counts: OriginalCounts,
}

/// The lengths of some lists as they were read. A blank that pinned indices left within these is still written.
#[derive(Clone, Copy, Default)]
pub struct OriginalCounts {
    pub textures: usize,
    pub samplers: usize,
    pub images: usize,
}

impl Document {
    /// Whether objects must keep their indices, since an extension that is not understood may refer to any of them.
    pub fn has_pinned_indices(&self) -> bool {
        !self.unknown_extensions.is_empty()
    }

    pub fn had_encoding(&self, name: &str) -> bool {
        self.encodings.iter().any(|encoding| encoding == name)
    }

    /// The JSON of the accessor that had this number, or null.
    pub fn accessor(&self, number: Option<usize>) -> Cow<'_, Value> {
        number.and_then(|number| self.accessors.get(number)).map(Packed::value).unwrap_or_default()
    }

    /// The same for a buffer view.
    pub fn view(&self, number: Option<usize>) -> Cow<'_, Value> {
        number.and_then(|number| self.views.get(number)).map(Packed::value).unwrap_or_default()
    }

    /// That JSON, if it may have a name, extensions or extras. Few views do, and the others are not unpacked.
    pub fn annotated_view(&self, number: Option<usize>) -> Cow<'_, Value> {
        let view = number.and_then(|number| self.views.get(number));
        view.filter(|view| view.may_hold("\"name") || view.may_hold("\"ext")).map(Packed::value).unwrap_or_default()
    }

    /// The type of the accessor that had this number, if it held integers.
    pub fn integer_kind(&self, accessor: usize) -> Option<Kind> {
        Kind::of_json(&At::root(&self.accessor(Some(accessor)))).ok().filter(|kind| kind.component != Component::F32)
    }
}

/// Carried by a node, a mesh, a material or any other object of a top-level list: its JSON as it was read.
#[derive(Clone)]
pub struct Original {
    /// The index that the object had in the file.
    pub number: usize,
    pub json: Packed,
    /// What no other format can hold of it, in words.
    pub contents: Vec<String>,
}

impl Original {
    pub fn carry(number: usize, json: &Value) -> Carried {
        Carried::new(Self { number, json: Packed::new(json), contents: Vec::new() })
    }

    /// The JSON that `carried` came from, or null.
    pub fn json(carried: &Carried) -> Cow<'_, Value> {
        carried.get::<Self>().map(|original| original.json.value()).unwrap_or_default()
    }
}

/// A copy of `json` to patch, or a new object.
pub fn patchable(json: &Value) -> Object {
    json.as_object().cloned().unwrap_or_default()
}

/// Puts into the `extras` of `json` the user properties that an object of another format carries.
pub fn set_user_properties(json: &mut Object, carried: &Carried) {
    if let Some(properties) = carried.get::<UserProperties>() {
        json.within_extras(|extras| extras.extend(properties.values.clone()));
    }
}

/// The JSON of a named object. If it was read from glTF and `is_unchanged` since, that is the JSON it came with;
/// otherwise `edit` writes the model's values into that or into a new object.
pub fn patched(
    carried: &Carried,
    name: &str,
    is_unchanged: impl FnOnce(&Value) -> bool,
    edit: impl FnOnce(&mut Object),
) -> Value {
    let old = &*Original::json(carried);
    let is_renamed = name_in(old) != name;
    let is_edited = carried.get::<Original>().is_none() || !is_unchanged(old);
    if !is_renamed && !is_edited {
        return old.clone();
    }
    let mut json = patchable(old);
    if is_renamed {
        json.set_name(name);
    }
    if is_edited {
        edit(&mut json);
    }
    set_user_properties(&mut json, carried);
    json.into()
}

/// Carried by a surface.
#[derive(Clone)]
pub struct Primitive {
    pub json: Packed,
    /// The name that the surface got for want of one of its own.
    pub default_name: String,
    pub mode: Mode,
    /// The indices as they were stored, which for a strip or a fan is not a plain list.
    pub indices: Stream<u32>,
    /// Held only where an extension may depend on the geometry, to see whether that has changed.
    pub positions: Option<Stream<Vec3>>,
}

/// Carried by an animation channel.
#[derive(Clone)]
pub struct ChannelOriginal {
    pub json: Value,
    pub sampler: Value,
    /// The values in their own type, for a property that the model does not know.
    pub output: Option<Attribute>,
}

impl Carry for Document {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        self.contents.clone()
    }

    fn opaque(&self) -> Vec<String> {
        self.unknown_extensions.clone()
    }
}

/// The members of `json` but those with one of `keys`, as text; empty if there are none.
fn text_without(json: &Value, keys: &[&str]) -> String {
    let mut rest = patchable(json);
    rest.retain(|key, _| !keys.contains(&key.as_str()));
    rest.within("extensions", |all| all.retain(|name, _| !extensions::is_encoding(name)));
    if rest.is_empty() { String::new() } else { Value::from(rest).to_string() }
}

impl Carry for Original {
    fn remainder(&self) -> String {
        const OF_IMAGES: [&str; 3] = ["uri", "bufferView", "mimeType"];
        const OF_NODES: [&str; 7] = ["translation", "rotation", "scale", "matrix", "children", "mesh", "skin"];
        const OF_OTHERS: [&str; 5] = ["name", "source", "sampler", "primitives", "weights"];
        text_without(&self.json.value(), &[&OF_IMAGES[..], &OF_NODES, &OF_OTHERS].concat())
    }

    fn matches(&self, other: &Carried) -> bool {
        self.json.value() == Original::json(other)
    }

    fn is_inherited(&self) -> bool {
        INTERACTION.iter().any(|name| self.json.value_with(name)["extensions"].get(name).is_some())
    }

    fn values(&self) -> Vec<(String, Vec<f64>)> {
        material_values::other_values(&self.json.value())
    }

    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        self.contents.clone()
    }
}

impl Carry for Primitive {
    fn remainder(&self) -> String {
        text_without(&self.json.value(), &["attributes", "indices", "material", "mode", "targets"])
    }

    fn opaque(&self) -> Vec<String> {
        if self.positions.is_none() {
            return Vec::new();
        }
        let names = ExtensionScan::of(&self.json.value()).extensions.into_iter();
        names.filter(|name| !extensions::is_understood(name)).collect()
    }

    fn family(&self) -> &'static str {
        FAMILY
    }
}

impl Carry for ChannelOriginal {
    fn remainder(&self) -> String {
        text_without(&self.json, &["sampler", "target"])
            + &text_without(&self.sampler, &["input", "output", "interpolation"])
    }

    fn family(&self) -> &'static str {
        FAMILY
    }
}
