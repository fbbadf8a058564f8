//! The buffer and its views: which bytes lie together, and whether they are compressed.

use std::io::{self, Write};
use std::rc::Rc;

use bytemuck::Pod;
use foldhash::HashMap;
use gltf::json::buffer::ARRAY_BUFFER;
use mesh_core::Stream;
use mesh_geom::parallel::Jobs;
use serde_json::{Value, json};

use super::carried::{Document, patchable};
use super::container::Container;
use super::json::{Object, Patch};
use super::packed::Packed;
use super::sizes::Sizes;
use super::{extensions, meshopt};

/// What a view's items are, which decides how meshopt compresses them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Attributes,
    Triangles,
    Indices,
}

/// What the bytes of a view count as in [`Sizes`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    Images,
    Geometry,
    Clips,
}

/// A stream of any type, as bytes.
pub trait Piece {
    fn bytes(&self) -> &[u8];
}

impl<T: Pod> Piece for Stream<T> {
    fn bytes(&self) -> &[u8] {
        Stream::bytes(self)
    }
}

/// The buffer, as the pieces that it is made of.
#[derive(Default)]
pub struct Binary {
    pieces: Vec<Rc<dyn Piece>>,
    /// The bytes of each kind of content, with their padding. The JSON is not counted here.
    pub sizes: Sizes,
    /// The size of the buffer that the compressed views stand for.
    pub fallback_size: u64,
}

impl Binary {
    pub fn size(&self) -> u64 {
        self.sizes.total()
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        for bytes in self.pieces.iter().map(|piece| piece.bytes()) {
            out.write_all(bytes)?;
            out.write_all(&[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()])?;
        }
        Ok(())
    }

    fn append(&mut self, piece: Rc<dyn Piece>, content: Content) {
        let tally = match content {
            Content::Images => &mut self.sizes.images,
            Content::Geometry => &mut self.sizes.geometry,
            Content::Clips => &mut self.sizes.clips,
        };
        *tally += piece.bytes().len().next_multiple_of(4) as u64;
        self.pieces.push(piece);
    }
}

/// An array in which objects get back their old numbers, where those are to be kept.
pub struct Slots(Vec<Option<Packed>>);

impl Slots {
    /// Slots for a list that had `count` objects in `document`.
    pub fn new(document: &Document, count: usize) -> Self {
        Self(vec![None; if document.has_pinned_indices() { count } else { 0 }])
    }

    pub fn put(&mut self, old_number: Option<usize>, json: Object) -> usize {
        let number =
            old_number.filter(|&number| self.0.get(number).is_some_and(Option::is_none)).unwrap_or(self.0.len());
        self.0.resize(self.0.len().max(number + 1), None);
        self.0[number] = Some(json.into());
        number
    }

    pub fn finish(mut self, filler: &Value) -> Vec<Packed> {
        while self.0.pop_if(|slot| slot.is_none()).is_some() {}
        self.0.into_iter().map(|slot| slot.unwrap_or_else(|| Packed::new(filler))).collect()
    }
}

/// Whether views are compressed, and with the extension of which name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    /// Every view that can be, as in the file that is replaced.
    Always(&'static str),
    /// The views that save more than the extension's JSON costs in this container.
    WhereSmaller(Container),
}

impl Compression {
    pub fn extension(self) -> &'static str {
        if let Self::Always(name) = self { name } else { extensions::MESHOPT[0] }
    }

    /// The most bytes of JSON that it takes to compress one view, and to declare the extension and its buffer.
    fn json_costs(self) -> Option<(usize, usize)> {
        match self {
            Self::WhereSmaller(Container::Binary) => Some((180, 200)),
            Self::WhereSmaller(Container::Text) => Some((320, 300)),
            Self::None | Self::Always(_) => None,
        }
    }
}

/// What the accessors of one view have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub content: Content,
    /// The bytes from one item to the next.
    pub stride: usize,
    pub target: Option<u32>,
    pub mode: Mode,
    /// The meshopt filter that makes the items from shorter codes.
    pub filter: Option<&'static str>,
}

/// The name of a mode of meshopt, and the bytes that it gave.
type Encoded = (&'static str, Vec<u8>);

/// A view that any number of accessors share. A character may have thousands of short channels, which compress only
/// together, and whose own views would take more JSON than they hold data.
struct SharedView {
    number: usize,
    layout: Layout,
    /// The source's view that it stands for.
    old_view: Option<usize>,
    /// Whether the stride must be stated, since it does not follow from a single accessor.
    states_stride: bool,
    bytes: Vec<u8>,
    /// With a filter: the codes from which it makes `bytes`.
    codes: Vec<u8>,
}

/// The rows of one accessor.
pub struct Rows {
    pub piece: Rc<dyn Piece>,
    pub layout: Layout,
    /// Whether the stride is more than the size of a row.
    pub is_padded: bool,
    /// The source's view that held them.
    pub old_view: Option<usize>,
}

pub struct Views<'a> {
    document: &'a Document,
    pub compression: Compression,
    binary: Binary,
    slots: Slots,
    shared: Vec<SharedView>,
    /// The place in `shared` of each layout, apart for each of the source's views that is to stay one.
    places: HashMap<(Layout, Option<usize>), usize>,
}

impl<'a> Views<'a> {
    pub fn new(document: &'a Document, compression: Compression) -> Self {
        let slots = Slots::new(document, document.views.len());
        Self { document, compression, binary: Binary::default(), slots, shared: Vec::new(), places: HashMap::default() }
    }

    /// A view of bytes that are never compressed, in place of the source's view `old`. Returns its number.
    pub fn add_bytes(&mut self, bytes: &Stream<u8>, content: Content, old: Option<usize>) -> usize {
        let json = self.describe(bytes.len(), old, None, None);
        self.binary.append(Rc::new(bytes.clone()), content);
        self.slots.put(old, json)
    }

    /// Writes the source's view `number` again as it was.
    pub fn keep(&mut self, number: usize, bytes: &Stream<u8>) {
        let field = |key| super::json::index_in(&self.document.view(Some(number)), key);
        let json = self.describe(bytes.len(), Some(number), field("byteStride"), field("target").map(|it| it as u32));
        self.binary.append(Rc::new(bytes.clone()), Content::Geometry);
        self.slots.put(Some(number), json);
    }

    /// A view for `rows` alone. Returns its number.
    pub fn add_own(&mut self, rows: Rows) -> usize {
        let Rows { piece, layout, is_padded, old_view } = rows;
        let json = self.describe(piece.bytes().len(), old_view, is_padded.then_some(layout.stride), layout.target);
        let encoded = match self.compression {
            Compression::Always(_) => meshopt::encode(piece.bytes(), layout.stride, layout.mode),
            Compression::None | Compression::WhereSmaller(_) => None,
        };
        let json = self.place(json, piece, layout, encoded);
        self.slots.put(old_view, json)
    }

    /// Appends `rows` to the view of their layout, with the `codes` of its filter. If `keeps_old_view`, they share it
    /// only with the rows that they did in the source. Returns the view's number, and where the rows start in it.
    pub fn add_shared(&mut self, rows: Rows, codes: &[u8], keeps_old_view: bool) -> (usize, usize) {
        let layout = rows.layout;
        let old_view = if keeps_old_view { rows.old_view } else { None };
        let place = *self.places.entry((layout, old_view)).or_insert_with(|| {
            let number = self.slots.put(rows.old_view, Object::new());
            let [bytes, codes] = Default::default();
            self.shared.push(SharedView { number, layout, old_view, states_stride: false, bytes, codes });
            self.shared.len() - 1
        });
        let view = &mut self.shared[place];
        let offset = view.bytes.len();
        view.states_stride |= layout.target == Some(ARRAY_BUFFER) && (rows.is_padded || offset > 0);
        view.bytes.extend_from_slice(rows.piece.bytes());
        view.codes.extend_from_slice(codes);
        (view.number, offset)
    }

    /// The JSON of an uncompressed view at the end of the buffer.
    fn describe(&self, length: usize, old: Option<usize>, stride: Option<usize>, target: Option<u32>) -> Object {
        let mut json = patchable(&json!({"buffer": 0, "byteOffset": self.binary.size(), "byteLength": length}));
        json.set_or_remove("byteStride", stride);
        json.set_or_remove("target", target);
        copy_annotations(&self.document.annotated_view(old), &mut json);
        json
    }

    /// Appends `piece` to the buffer, or else its `encoded` form, and returns the view's `json` to match.
    fn place(&mut self, mut json: Object, piece: Rc<dyn Piece>, layout: Layout, encoded: Option<Encoded>) -> Object {
        let Some((mode, encoded)) = encoded else {
            self.binary.append(piece, layout.content);
            return json;
        };
        let length = piece.bytes().len();
        let mut stored = patchable(&json!({
            "buffer": 0,
            "byteOffset": self.binary.size(),
            "byteLength": encoded.len(),
            "byteStride": layout.stride,
            "mode": mode,
            "count": length / layout.stride,
        }));
        stored.set_or_remove("filter", layout.filter);
        json.within("extensions", |all| all.set(self.compression.extension(), stored));
        json.set("buffer", 1);
        json.set("byteOffset", self.binary.fallback_size);
        self.binary.fallback_size += length.next_multiple_of(4) as u64;
        self.binary.append(Rc::new(Stream::from(encoded)), layout.content);
        json
    }

    /// For each shared view, its compressed form if it is to have one.
    fn encode_shared(&self) -> Vec<Option<Encoded>> {
        let compression = self.compression;
        let encode = |view: &SharedView| {
            let items = if view.layout.filter.is_some() { &view.codes } else { &view.bytes };
            match compression {
                Compression::None => None,
                _ => meshopt::encode(items, view.layout.stride, view.layout.mode),
            }
        };
        let mut all: Vec<Option<Encoded>> = self.shared.iter().par_map(encode).collect();
        if let Some((view_cost, file_cost)) = compression.json_costs() {
            let mut saved = 0;
            for (view, encoded) in self.shared.iter().zip(&mut all) {
                encoded.take_if(|(_, bytes)| bytes.len() + view_cost >= view.bytes.len());
                saved += encoded.as_ref().map_or(0, |(_, bytes)| view.bytes.len() - bytes.len() - view_cost);
            }
            if saved <= file_cost {
                all.fill(None);
            }
        }
        all
    }

    /// The views and the buffer. A number that nothing took back gets a placeholder.
    pub fn finish(mut self) -> (Vec<Packed>, Binary) {
        let encoded = self.encode_shared();
        for (view, encoded) in std::mem::take(&mut self.shared).into_iter().zip(encoded) {
            let stride = view.states_stride.then_some(view.layout.stride);
            let json = self.describe(view.bytes.len(), view.old_view, stride, view.layout.target);
            let json = self.place(json, Rc::new(Stream::from(view.bytes)), view.layout, encoded);
            self.slots.0[view.number] = Some(json.into());
        }
        (self.slots.finish(&json!({"buffer": 0, "byteLength": 1})), self.binary)
    }
}

/// Gives the `json` of an accessor or a view the name, extensions and extras of the `old` one.
pub fn copy_annotations(old: &Value, json: &mut Object) {
    for key in ["name", "extensions", "extras"] {
        json.set_or_remove(key, old.get(key).cloned());
    }
    json.within("extensions", |all| all.retain(|name, _| !extensions::is_encoding(name)));
}

/// Whether an object has extras, or an extension that is more than a way to store its data.
pub fn is_annotated(json: &Value) -> bool {
    let mut names = json["extensions"].as_object().into_iter().flat_map(Object::keys);
    json.get("extras").is_some() || names.any(|name| !extensions::is_encoding(name))
}
