//! What travels from the reader to the writer.

use mesh_core::glam::Vec3;
use mesh_core::{Attribute, Carried, Carry, Component, MaterialId, Reference, Stream};
use serde_json::Value;

use super::FAMILY;
use super::accessors::Kind;
use super::extensions::VARIANTS;
use super::json::{At, Object, each, index_in};
use super::modes::Mode;

/// On the scene.
#[derive(Clone, Default)]
pub struct Document {
    /// The top-level object. The arrays that the model holds are null, which keeps their places.
    pub root: Object,
    pub accessors: Vec<Value>,
    pub views: Vec<Value>,
    pub buffer: Object,
    /// Whether all buffers were in data URIs.
    pub embeds_buffers: bool,
    /// The extensions that were only a way to store data, such as a compression.
    pub encodings: Vec<String>,
    pub unknown_extensions: Vec<String>,
    /// Where numbers are kept, the data that nothing understood refers to.
    pub spare_accessors: Vec<(usize, Attribute)>,
    pub spare_views: Vec<(usize, Stream<u8>)>,
    pub contents: Vec<String>,
}

impl Document {
    /// An extension that is not understood may refer to any object by its number.
    pub fn keeps_numbers(&self) -> bool {
        !self.unknown_extensions.is_empty()
    }

    pub fn had_encoding(&self, name: &str) -> bool {
        self.encodings.iter().any(|encoding| encoding == name)
    }

    /// The type of the accessor that had this number, if it held integers.
    pub fn integer_kind(&self, accessor: usize) -> Option<Kind> {
        Kind::of_json(&At::root(self.accessors.get(accessor)?)).ok().filter(|kind| kind.component != Component::F32)
    }
}

/// On a node, mesh, skin, clip, material, image or root set: its JSON as it was.
#[derive(Clone)]
pub struct Original {
    pub number: usize,
    pub json: Value,
    pub contents: Vec<String>,
}

impl Original {
    pub fn carry(number: usize, json: &Value) -> Carried {
        Carried::new(Self { number, json: json.clone(), contents: Vec::new() })
    }

    /// The JSON that `carried` came from, or null.
    pub fn json(carried: &Carried) -> &Value {
        carried.get::<Self>().map_or(&Value::Null, |original| &original.json)
    }
}

/// A copy of `json` to patch, or a new object.
pub fn patchable(json: &Value) -> Object {
    json.as_object().cloned().unwrap_or_default()
}

/// On a surface.
#[derive(Clone)]
pub struct Primitive {
    pub json: Value,
    /// The name that the surface got for want of one of its own.
    pub default_name: String,
    pub mode: Mode,
    /// As stored: for a strip, not yet a list.
    pub indices: Stream<u32>,
    /// Held only where an extension may depend on the geometry, to see whether that has changed.
    pub positions: Option<Stream<Vec3>>,
}

/// On a channel.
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

impl Carry for Original {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        self.contents.clone()
    }
}

impl Primitive {
    /// Which material it has in which variants.
    pub fn mappings(&self) -> &[Value] {
        each(&self.json["extensions"][VARIANTS]["mappings"])
    }

    pub fn mappings_mut(&mut self) -> &mut [Value] {
        let mappings = self.json.pointer_mut(&format!("/extensions/{VARIANTS}/mappings"));
        mappings.and_then(Value::as_array_mut).map_or(&mut [], |mappings| mappings)
    }
}

impl Carry for Primitive {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn references(&self) -> Vec<Reference> {
        self.mappings()
            .iter()
            .filter_map(|mapping| Some(Reference::to(MaterialId(index_in(mapping, "material")?))))
            .collect()
    }

    fn remapped(&self, new_index: &dyn Fn(Reference) -> Option<usize>) -> Option<Carried> {
        let mut primitive = (!self.mappings().is_empty()).then(|| self.clone())?;
        for mapping in primitive.mappings_mut() {
            if let Some(new) = index_in(mapping, "material").and_then(|old| new_index(Reference::to(MaterialId(old)))) {
                mapping["material"] = new.into();
            }
        }
        Some(Carried::new(primitive))
    }
}

impl Carry for ChannelOriginal {
    fn family(&self) -> &'static str {
        FAMILY
    }
}
