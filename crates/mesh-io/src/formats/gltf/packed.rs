//! JSON that is held as text until it is needed.
//!
//! A tree of values takes over ten times the memory of its text. A city has tens of thousands of nodes, meshes,
//! accessors and views, so those four lists are packed item by item, as they are parsed and as they are written.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;
use std::{fmt, io};

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{At, Object, Patch};
use crate::CountingSink;

/// A longer value stays a tree, so that looking at one many times never costs much.
const MAX_TEXT_BYTES: usize = 1024;

/// The keys of the lists that are packed.
pub const LONG_LISTS: [&str; 4] = ["accessors", "bufferViews", "meshes", "nodes"];

/// One JSON value.
#[derive(Clone, serde::Serialize)]
#[serde(untagged)]
pub enum Packed {
    Text(Box<RawValue>),
    Tree(Box<Value>),
}

impl Packed {
    pub fn new(value: &Value) -> Self {
        Self::as_text(value).unwrap_or_else(|| Self::Tree(Box::new(value.clone())))
    }

    fn as_text(value: &Value) -> Option<Self> {
        let text = serde_json::value::to_raw_value(value).ok()?;
        // The text was printed into a block with room to spare, and a copy has none.
        (text.get().len() <= MAX_TEXT_BYTES).then(|| Self::Text(text.clone()))
    }

    pub fn value(&self) -> Cow<'_, Value> {
        match self {
            Self::Text(text) => Cow::Owned(serde_json::from_str(text.get()).expect("it is the text of a value")),
            Self::Tree(value) => Cow::Borrowed(value),
        }
    }

    /// Whether its text may have `word`.
    pub fn may_hold(&self, word: &str) -> bool {
        !matches!(self, Self::Text(text) if !text.get().contains(word))
    }

    /// The value, or null if its text surely lacks `word`. That saves unpacking most.
    pub fn value_with(&self, word: &str) -> Cow<'_, Value> {
        if self.may_hold(word) { self.value() } else { Cow::Owned(Value::Null) }
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Value)) {
        if let Self::Tree(value) = self {
            return change(value);
        }
        let mut value = self.value().into_owned();
        change(&mut value);
        *self = value.into();
    }
}

impl From<Value> for Packed {
    fn from(value: Value) -> Self {
        Self::as_text(&value).unwrap_or_else(|| Self::Tree(Box::new(value)))
    }
}

impl From<Object> for Packed {
    fn from(object: Object) -> Self {
        Value::from(object).into()
    }
}

/// One of the long lists, for reading its items.
pub struct PackedList<'a> {
    key: &'static str,
    pub items: &'a [Packed],
    /// The item that was unpacked last, with its index. A reader asks for one several times in a row.
    last: RefCell<Option<(usize, Rc<Item<'a>>)>>,
}

/// An item of a [`PackedList`], unpacked.
pub struct Item<'a> {
    pub value: Cow<'a, Value>,
    pub path: String,
}

impl<'a> PackedList<'a> {
    pub fn get(&self, index: usize) -> Rc<Item<'a>> {
        let mut last = self.last.borrow_mut();
        last.take_if(|(known, _)| *known != index);
        let unpack = || Item { value: self.items[index].value(), path: format!("/{}/{index}", self.key) };
        last.get_or_insert_with(|| (index, Rc::new(unpack()))).1.clone()
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }
}

impl Item<'_> {
    pub fn at(&self) -> At<'_> {
        At { value: &self.value, path: self.path.clone() }
    }
}

/// The JSON of a whole file.
#[derive(Clone)]
pub struct Json {
    /// The top level, with null in the place of each long list.
    pub root: Value,
    /// In the order of [`LONG_LISTS`].
    pub lists: [Vec<Packed>; 4],
}

fn place_of(key: &str) -> Option<usize> {
    LONG_LISTS.iter().position(|&long| long == key)
}

impl Json {
    /// The long list `key`.
    pub fn list(&self, key: &'static str) -> PackedList<'_> {
        PackedList { key, items: place_of(key).map_or(&[], |place| &self.lists[place]), last: RefCell::new(None) }
    }

    /// The long list `key`, for editing.
    pub fn list_mut(&mut self, key: &str) -> &mut Vec<Packed> {
        &mut self.lists[place_of(key).expect("it is a long list")]
    }

    /// The document with `root` at its top level, and these long lists in the places that it has for them.
    pub fn new(mut root: Object, lists: [Vec<Packed>; 4]) -> Self {
        for (key, list) in LONG_LISTS.into_iter().zip(&lists) {
            root.set_or_remove(key, (!list.is_empty()).then_some(Value::Null));
        }
        Self { root: root.into(), lists }
    }

    /// Writes the text, with a line for each member if it `is_indented`, and else without any white space.
    pub fn print(&self, is_indented: bool, out: impl io::Write) -> io::Result<()> {
        let printed = Printed { json: self, is_indented };
        let mut out = io::BufWriter::new(out);
        if is_indented {
            serde_json::to_writer_pretty(&mut out, &printed)?;
        } else {
            serde_json::to_writer(&mut out, &printed)?;
        }
        out.into_inner()?;
        Ok(())
    }

    /// The bytes of the text without white space.
    pub fn compact_size(&self) -> io::Result<u64> {
        let mut counter = CountingSink::default();
        self.print(false, &mut counter)?;
        Ok(counter.bytes)
    }
}

struct Printed<'a> {
    json: &'a Json,
    is_indented: bool,
}

impl Serialize for Printed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut members = serializer.serialize_map(None)?;
        for (key, value) in self.json.root.as_object().into_iter().flatten() {
            match place_of(key).map(|place| &self.json.lists[place]) {
                Some(list) if self.is_indented => members.serialize_entry(key, &Unpacked(list))?,
                Some(list) => members.serialize_entry(key, list)?,
                None => members.serialize_entry(key, value)?,
            }
        }
        members.end()
    }
}

/// A list whose items are printed anew, and not as the text that they are.
struct Unpacked<'a>(&'a [Packed]);

impl Serialize for Unpacked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Packed::value))
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(TopLevel)
    }
}

struct TopLevel;

impl<'de> Visitor<'de> for TopLevel {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        let mut root = Object::new();
        let mut lists: [Vec<Packed>; 4] = Default::default();
        while let Some(key) = members.next_key::<String>()? {
            let value = match place_of(&key) {
                Some(place) => members.next_value_seed(LongList(&mut lists[place]))?,
                None => members.next_value()?,
            };
            root.insert(key, value);
        }
        Ok(Json { root: root.into(), lists })
    }
}

/// Fills a long list, and gives what stays of it at the top level.
struct LongList<'a>(&'a mut Vec<Packed>);

impl<'de> DeserializeSeed<'de> for LongList<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.0.clear();
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LongList<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        while let Some(item) = items.next_element::<Value>()? {
            self.0.push(item.into());
        }
        Ok(Value::Null)
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    /// glTF 1 has objects here. It is to be refused for its version, which may come later in the text.
    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Value, A::Error> {
        Value::deserialize(MapAccessDeserializer::new(members))
    }
}

#[test]
fn a_document_prints_as_its_tree_would() {
    let long = "x".repeat(MAX_TEXT_BYTES);
    let nodes = serde_json::json!([{"name": "\"\u{e4}\n", "scale": [1.0, 0.1, 1e-30]}, {"name": long}, {}]);
    let tree = serde_json::json!({"scene": 0, "nodes": nodes, "asset": {"nodes": []}, "accessors": [null]});
    let json: Json = serde_json::from_str(&format!("{tree:#}")).unwrap();
    assert!(matches!(json.list("nodes").items, [Packed::Text(_), Packed::Tree(_), Packed::Text(_)]));
    for (is_indented, expected) in [(false, tree.to_string()), (true, format!("{tree:#}"))] {
        let mut text = Vec::new();
        json.print(is_indented, &mut text).unwrap();
        assert_eq!(text, expected.into_bytes());
    }
    assert_eq!(json.compact_size().unwrap(), tree.to_string().len() as u64);
}
