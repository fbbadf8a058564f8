//! Lays streams out in one buffer, as a rule each in a view of its own and without copying it.

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::rc::Rc;

use bytemuck::Pod;
use foldhash::{HashMap, HashSet};
use gltf::json::buffer::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER};
use gltf::json::validation::Checked;
use mesh_core::{Aabb, Component, Stream};
use serde_json::{Value, json};

use super::accessors::{COMPONENTS, Kind, SHAPES};
use super::carried::{Document, patchable};
use super::json::{Object, Patch, index_in, numbers};
use super::meshopt;
use super::{extensions, requantize};
use crate::WriteOptions;

/// What a view's items are, which decides how meshopt compresses them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    Attributes,
    Triangles,
    Indices,
}

trait Piece {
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
    size: u64,
    /// The size of the buffer that the compressed views stand for.
    pub fallback_size: u64,
    /// Whether a position, a matrix or a key is not finite, which no reader would accept.
    pub overflowed: bool,
}

impl Binary {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        for bytes in self.pieces.iter().map(|piece| piece.bytes()) {
            out.write_all(bytes)?;
            out.write_all(&[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()])?;
        }
        Ok(())
    }
}

/// What an accessor is for, which decides its alignment and whether it needs bounds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// The indices of a list of triangles.
    Triangles,
    Indices,
    Attribute,
    /// An attribute with bounds.
    Positions,
    /// Key times, which have bounds.
    Times,
    Other,
}

/// An array in which objects get back their old numbers, where those are to be kept.
struct Slots(Vec<Option<Value>>);

impl Slots {
    fn put(&mut self, old_number: Option<usize>, json: Object) -> usize {
        let number =
            old_number.filter(|&number| self.0.get(number).is_some_and(Option::is_none)).unwrap_or(self.0.len());
        self.0.resize(self.0.len().max(number + 1), None);
        self.0[number] = Some(json.into());
        number
    }

    fn finish(mut self, filler: &Value) -> Vec<Value> {
        while self.0.pop_if(|slot| slot.is_none()).is_some() {}
        self.0.into_iter().map(|slot| slot.unwrap_or_else(|| filler.clone())).collect()
    }
}

/// An accessor's bytes and its number.
type Stored = (Rc<dyn Piece>, usize);

/// What the accessors of one shared view have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SharedKey {
    old_view: usize,
    stride: usize,
    target: Option<u32>,
    mode: Mode,
}

pub struct Packer<'a> {
    document: &'a Document,
    /// The name of the extension that views are compressed with, if they are.
    pub compression: Option<&'static str>,
    /// Whether floats go back to the integer types of the accessors that they replace.
    keeps_types: bool,
    /// Whether attributes are to be stored as small integers.
    pub quantize: bool,
    binary: Binary,
    accessors: Slots,
    views: Slots,
    /// The source's views whose accessors go on sharing one. A character may have thousands of short channels, which
    /// compress only together.
    shared_old_views: HashSet<usize>,
    /// Each with its number and its bytes so far.
    shared: Vec<(SharedKey, usize, Vec<u8>)>,
    shared_places: HashMap<SharedKey, usize>,
    /// The accessors so far, by where their bytes lie in memory.
    by_address: HashMap<(usize, usize, Kind, Usage), usize>,
    /// The accessors so far, by the one that they replace and their [`fingerprint`]. Holding the pieces keeps their
    /// addresses from reuse.
    by_origin: HashMap<(Option<usize>, Kind, Usage, u64), Vec<Stored>>,
}

impl<'a> Packer<'a> {
    pub fn new(document: &'a Document, options: &WriteOptions) -> Self {
        let reserved = |count: usize| Slots(vec![None; if document.has_pinned_indices() { count } else { 0 }]);
        let kept = extensions::MESHOPT.into_iter().find(|name| options.replaces_source && document.had_encoding(name));
        let mut packer = Self {
            document,
            compression: kept.or(options.compress.then_some(extensions::MESHOPT[0])),
            keeps_types: options.replaces_source,
            quantize: options.quantize,
            binary: Binary::default(),
            accessors: reserved(document.accessors.len()),
            views: reserved(document.views.len()),
            shared_old_views: HashSet::default(),
            shared: Vec::new(),
            shared_places: HashMap::default(),
            by_address: HashMap::default(),
            by_origin: HashMap::default(),
        };
        if options.replaces_source && !document.encodings.is_empty() {
            let mut seen = HashSet::default();
            let views = document.accessors.iter().filter_map(|accessor| index_in(accessor, "bufferView"));
            packer.shared_old_views = views.filter(|&view| !seen.insert(view)).collect();
        }
        for (number, bytes) in document.unused_views.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let field = |key| index_in(&document.views[*number], key);
            let json = packer.place(
                Rc::new(bytes.clone()),
                Some(*number),
                field("byteStride"),
                field("target").map(|it| it as u32),
                None,
            );
            packer.views.put(Some(*number), json);
        }
        for (number, rows) in document.unused_accessors.iter().filter(|(_, rows)| !rows.data.is_empty()) {
            let old = &document.accessors[*number];
            let view = index_in(old, "bufferView").and_then(|view| document.views.get(view)).unwrap_or(&Value::Null);
            let usage = if view["target"] == ARRAY_BUFFER || view.get("byteStride").is_some() {
                Usage::Attribute
            } else {
                Usage::Other
            };
            let mut json = packer.store(Rc::new(rows.data.clone()), Kind::of(rows), usage, Some(*number));
            for key in ["min", "max"] {
                json.set_or_remove(key, old.get(key).cloned());
            }
            packer.accessors.put(Some(*number), json);
        }
        packer
    }

    /// A view of bytes that no accessor reads. `old` is the JSON that named the view that it replaces.
    pub fn view(&mut self, bytes: &Stream<u8>, old: &Value) -> usize {
        let old = index_in(old, "bufferView");
        let json = self.place(Rc::new(bytes.clone()), old, None, None, None);
        self.views.put(old, json)
    }

    /// Appends `piece` to the buffer, and returns its view. `items` are the size and the kind of what the view holds,
    /// if it is of a kind that can be compressed.
    fn place(
        &mut self,
        mut piece: Rc<dyn Piece>,
        old: Option<usize>,
        stride: Option<usize>,
        target: Option<u32>,
        items: Option<(usize, Mode)>,
    ) -> Object {
        let length = piece.bytes().len();
        let offset = self.binary.size;
        let mut json = patchable(&json!({"buffer": 0, "byteOffset": offset, "byteLength": length}));
        json.set_or_remove("byteStride", stride);
        json.set_or_remove("target", target);
        copy_annotations(old.and_then(|old| self.document.views.get(old)), &mut json);
        if let Some(((size, mode), extension)) = items.zip(self.compression)
            && let Some((mode, encoded)) = meshopt::encode(piece.bytes(), size, mode)
        {
            let stored = json!({"buffer": 0, "byteOffset": offset, "byteLength": encoded.len(), "byteStride": size, "mode": mode, "count": length / size});
            json.within("extensions", |all| all.set(extension, stored));
            json.set("buffer", 1);
            json.set("byteOffset", self.binary.fallback_size);
            self.binary.fallback_size += length.next_multiple_of(4) as u64;
            piece = Rc::new(Stream::from(encoded));
        }
        self.binary.size += piece.bytes().len().next_multiple_of(4) as u64;
        self.binary.pieces.push(piece);
        json
    }

    /// An accessor of `values`. `old` is the number, if any, of the one that it replaces.
    pub fn accessor<T: Pod>(&mut self, values: &Stream<T>, kind: Kind, usage: Usage, old: &Value) -> usize {
        match self.in_old_type(values, kind, usage, old, 0) {
            Some(number) => number,
            None => self.accessor_as_given(values, kind, usage, old),
        }
    }

    /// An accessor of floats in the integer type of `old`, if that type is to be kept and holds them. The first
    /// `unit_lanes` numbers of a row have unit length.
    pub fn in_old_type<T: Pod>(
        &mut self,
        values: &Stream<T>,
        kind: Kind,
        usage: Usage,
        old: &Value,
        unit_lanes: usize,
    ) -> Option<usize> {
        if !self.keeps_types || usage == Usage::Times || kind.component != Component::F32 {
            return None;
        }
        let old_kind = self.document.integer_kind(old.as_u64()? as usize).filter(|old| old.shape == kind.shape)?;
        let rows = requantize::narrow(bytemuck::try_cast_slice(values).ok()?, old_kind, unit_lanes)?;
        Some(self.accessor_as_given(&rows.into(), old_kind, usage, old))
    }

    /// Whether the accessor `old` held integers, and its replacement should too.
    pub fn was_quantized(&self, old: &Value) -> bool {
        self.keeps_types && old.as_u64().is_some_and(|old| self.document.integer_kind(old as usize).is_some())
    }

    fn accessor_as_given<T: Pod>(&mut self, values: &Stream<T>, kind: Kind, usage: Usage, old: &Value) -> usize {
        let old = old.as_u64().map(|old| old as usize);
        let bytes = values.bytes();
        let address = (bytes.as_ptr() as usize, bytes.len(), kind, usage);
        let origin = (old, kind, usage, fingerprint(bytes));
        let same_origin = old.and(self.by_origin.get(&origin)).into_iter().flatten();
        let mut equal = same_origin.filter(|(piece, _)| piece.bytes() == bytes).map(|(_, number)| *number);
        if let Some(number) = self.by_address.get(&address).copied().or_else(|| equal.next()) {
            return number;
        }
        let piece: Rc<dyn Piece> = Rc::new(values.clone());
        if kind.component == Component::F32 && usage != Usage::Attribute {
            self.binary.overflowed |=
                bytes.as_chunks().0.iter().fold(false, |any, &it| any | !f32::from_le_bytes(it).is_finite());
        }
        let mut json = self.store(Rc::clone(&piece), kind, usage, old);
        if matches!(usage, Usage::Positions | Usage::Times) {
            let [min, max] = bounds(bytes, kind);
            json.set("min", numbers(&min));
            json.set("max", numbers(&max));
        }
        let number = self.accessors.put(old, json);
        self.by_address.insert(address, number);
        self.by_origin.entry(origin).or_default().push((piece, number));
        number
    }

    fn store(&mut self, piece: Rc<dyn Piece>, kind: Kind, usage: Usage, old: Option<usize>) -> Object {
        let old = old.and_then(|old| self.document.accessors.get(old)).unwrap_or(&Value::Null);
        let size = kind.row_size();
        let bytes = piece.bytes();
        let mut json = Object::new();
        json.set("componentType", component_number(kind.component));
        json.set_or_remove("normalized", kind.normalized.then_some(true));
        json.set("count", bytes.len() / size);
        let shape = SHAPES.iter().find(|(_, shape)| *shape == kind.shape);
        json.set_or_remove("type", shape.map(|&(name, _)| json!(Checked::Valid(name))));
        copy_annotations(Some(old), &mut json);

        // Morph targets that came sparse would otherwise grow by the number of targets.
        if old.get("sparse").is_some() && old.get("bufferView").is_none() {
            let rows = (0u32..).zip(bytes.chunks_exact(size));
            let used = rows.filter(|(number, row)| *number == 0 || !is_zero(row, kind.component));
            let (numbers, rows): (Vec<u32>, Vec<&[u8]>) = used.unzip();
            if numbers.len() * (size + 4) < bytes.len() {
                let count = numbers.len();
                let values = self.view(&rows.concat().into(), &old["sparse"]["values"]);
                let indices = self.view(&bytemuck::cast_slice(&numbers).to_vec().into(), &old["sparse"]["indices"]);
                let indices = json!({"bufferView": indices, "componentType": component_number(Component::U32)});
                json.set("sparse", json!({"count": count, "indices": indices, "values": {"bufferView": values}}));
                return json;
            }
        }

        let old_view = index_in(old, "bufferView");
        let is_vertex_data = matches!(usage, Usage::Attribute | Usage::Positions);
        let stride = if is_vertex_data { size.next_multiple_of(4) } else { size };
        let piece = if stride == size { piece } else { Rc::new(padded(bytes, size, stride)) };
        let (target, mode) = match usage {
            Usage::Attribute | Usage::Positions => (Some(ARRAY_BUFFER), Mode::Attributes),
            Usage::Triangles => (Some(ELEMENT_ARRAY_BUFFER), Mode::Triangles),
            Usage::Indices => (Some(ELEMENT_ARRAY_BUFFER), Mode::Indices),
            Usage::Times | Usage::Other => (None, Mode::Attributes),
        };
        let view = match old_view.filter(|view| self.shared_old_views.contains(view)) {
            Some(old_view) => {
                let (view, offset) = self.append_to_shared(SharedKey { old_view, stride, target, mode }, piece.bytes());
                json.shift_insert(0, "byteOffset".to_owned(), offset.into());
                view
            }
            None => {
                let json =
                    self.place(piece, old_view, (stride != size).then_some(stride), target, Some((stride, mode)));
                self.views.put(old_view, json)
            }
        };
        json.shift_insert(0, "bufferView".to_owned(), view.into());
        json
    }

    /// Returns the number of the view, and where `bytes` start in it.
    fn append_to_shared(&mut self, key: SharedKey, bytes: &[u8]) -> (usize, usize) {
        let place = *self.shared_places.entry(key).or_insert_with(|| {
            self.shared.push((key, self.views.put(Some(key.old_view), Object::new()), Vec::new()));
            self.shared.len() - 1
        });
        let (_, view, all) = &mut self.shared[place];
        all.extend_from_slice(bytes);
        (*view, all.len() - bytes.len())
    }

    /// Puts the accessors and views into `root`. A number that nothing took back gets a placeholder without data.
    pub fn finish(mut self, root: &mut Object) -> Binary {
        for (SharedKey { old_view, stride, target, mode }, view, bytes) in std::mem::take(&mut self.shared) {
            let declared_stride = (target == Some(ARRAY_BUFFER)).then_some(stride);
            let piece = Rc::new(Stream::from(bytes));
            let json = self.place(piece, Some(old_view), declared_stride, target, Some((stride, mode)));
            self.views.0[view] = Some(json.into());
        }
        let no_accessor = json!({"componentType": component_number(Component::U8), "count": 1, "type": "SCALAR"});
        root.set_list("accessors", self.accessors.finish(&no_accessor));
        root.set_list("bufferViews", self.views.finish(&json!({"buffer": 0, "byteLength": 1})));
        self.binary
    }
}

/// A hash of the two ends of `bytes`. It tells apart the copies of a mesh that were baked in different places, without
/// a pass over each.
fn fingerprint(bytes: &[u8]) -> u64 {
    const END: usize = 64;
    let head = &bytes[..bytes.len().min(END)];
    let tail = &bytes[bytes.len().saturating_sub(END)..];
    foldhash::fast::FixedState::default().hash_one((bytes.len(), head, tail))
}

/// Rows of `size` bytes, with zeros after each up to `stride`.
fn padded(bytes: &[u8], size: usize, stride: usize) -> Stream<u8> {
    let mut padded = vec![0; bytes.len() / size * stride];
    for (out, row) in padded.chunks_exact_mut(stride).zip(bytes.chunks_exact(size)) {
        out[..size].copy_from_slice(row);
    }
    padded.into()
}

fn is_zero(row: &[u8], component: Component) -> bool {
    match component {
        Component::F32 => row.as_chunks().0.iter().all(|&number| f32::from_le_bytes(number) == 0.0),
        _ => row.iter().all(|&byte| byte == 0),
    }
}

fn component_number(component: Component) -> Option<u32> {
    COMPONENTS.iter().find(|(_, known)| *known == component).map(|(name, _)| name.as_gl_enum())
}

/// Of key times, or of positions in any type. Those of normalised integers are the integers.
fn bounds(bytes: &[u8], kind: Kind) -> [Vec<f64>; 2] {
    if kind.shape.width() == 1 {
        let times: &[f32] = bytemuck::cast_slice(bytes);
        return [times[0], times[times.len() - 1]].map(|time| vec![time.into()]);
    }
    let Aabb { min, max } = match kind.component {
        Component::F32 => Aabb::of(bytemuck::cast_slice(bytes)),
        integer => {
            let number = |row: &[u8], lane: usize| Kind::plain(integer, 3).number(&row[lane * integer.size()..]);
            Aabb::around(bytes.chunks_exact(kind.row_size()).map(|row| [0, 1, 2].map(|lane| number(row, lane)).into()))
        }
    };
    [min, max].map(|corner| corner.as_dvec3().to_array().into())
}

fn copy_annotations(old: Option<&Value>, json: &mut Object) {
    for key in ["name", "extensions", "extras"] {
        json.set_or_remove(key, old.and_then(|old| old.get(key)).cloned());
    }
    json.within("extensions", |all| all.retain(|name, _| !extensions::is_encoding(name)));
}
