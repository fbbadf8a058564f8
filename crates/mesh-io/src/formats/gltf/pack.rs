//! Turns streams into accessors: as a rule each in a view of its own, and without copying it.

use std::hash::BuildHasher;
use std::rc::Rc;

use bytemuck::Pod;
use foldhash::{HashMap, HashMapExt, HashSet};
use gltf::json::buffer::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER};
use gltf::json::validation::Checked;
use mesh_core::{Aabb, Component, Stream};
use serde_json::{Value, json};

use super::accessors::{COMPONENTS, Kind, SHAPES};
use super::carried::Document;
use super::container::Container;
use super::json::{Object, Patch, index_in, numbers};
use super::packed::Packed;
use super::views::{Binary, Compression, Content, Layout, Mode, Piece, Rows, Slots, Views};
use super::views::{copy_annotations, is_annotated};
use super::{extensions, filter_codes, requantize};
use crate::WriteOptions;

/// The most bytes of JSON that an accessor takes for being sparse.
const SPARSE_JSON_COST: usize = 250;

/// What an accessor is for, which decides its alignment and whether it needs bounds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// The indices of a list of triangles.
    Triangles,
    Indices,
    Attribute,
    /// An attribute with bounds.
    Positions,
    /// The offsets of a morph target, of which most may be zero.
    Offsets,
    /// Offsets with bounds.
    PositionOffsets,
    /// Key times, which have bounds.
    Times,
    /// The values of keys.
    Keys,
    /// The transforms of instances.
    Instances,
    Other,
}

impl Usage {
    fn is_offsets(self) -> bool {
        matches!(self, Self::Offsets | Self::PositionOffsets)
    }

    /// The layout of rows of `size` bytes, without a filter.
    fn layout(self, size: usize) -> Layout {
        let plain =
            Layout { content: Content::Geometry, stride: size, target: None, mode: Mode::Attributes, filter: None };
        match self {
            Self::Attribute | Self::Positions | Self::Offsets | Self::PositionOffsets => {
                Layout { stride: size.next_multiple_of(4), target: Some(ARRAY_BUFFER), ..plain }
            }
            Self::Triangles => Layout { target: Some(ELEMENT_ARRAY_BUFFER), mode: Mode::Triangles, ..plain },
            Self::Indices => Layout { target: Some(ELEMENT_ARRAY_BUFFER), mode: Mode::Indices, ..plain },
            Self::Times | Self::Keys => Layout { content: Content::Clips, ..plain },
            Self::Instances | Self::Other => plain,
        }
    }
}

/// The accessor that one replaces, and what it holds.
type Origin = (Option<usize>, Kind, Usage);

/// An accessor that was made.
struct Stored {
    piece: Rc<dyn Piece>,
    origin: Origin,
    number: usize,
    /// The place of the one before it with the same hash.
    previous: Option<usize>,
}

pub struct Packer<'a> {
    document: &'a Document,
    /// Whether floats go back to the integer types of the accessors that they replace.
    keeps_types: bool,
    /// Whether attributes are to be stored as small integers.
    pub quantize: bool,
    /// See [`WriteOptions::compact`].
    pub compact: bool,
    /// Whether an attribute has a type that only `KHR_mesh_quantization` allows.
    pub needs_quantization: bool,
    /// Whether a position, a matrix or a key is not finite, which no reader would accept.
    pub overflowed: bool,
    accessors: Slots,
    views: Views<'a>,
    /// The source's views whose accessors go on sharing one.
    shared_old_views: HashSet<usize>,
    /// The accessors so far, by where their bytes lie in memory.
    by_address: HashMap<(usize, usize, Kind, Usage), usize>,
    /// The accessors so far. Holding their pieces keeps the addresses from reuse.
    stored: Vec<Stored>,
    /// The last place in `stored` for a hash of an accessor's [`Origin`] and bytes.
    by_hash: HashMap<u64, usize>,
}

impl<'a> Packer<'a> {
    pub fn new(document: &'a Document, container: Container, options: &WriteOptions) -> Self {
        let keeps_storage = options.replaces_source && !options.compact;
        let compression = match extensions::MESHOPT.into_iter().find(|name| document.had_encoding(name)) {
            Some(name) if keeps_storage => Compression::Always(name),
            _ if options.compress => Compression::WhereSmaller(container),
            _ => Compression::None,
        };
        // Most files get as many accessors as they had, and a table that grows leaves its smaller selves behind.
        let expected = document.accessors.len();
        let mut packer = Self {
            document,
            keeps_types: keeps_storage,
            quantize: options.quantize,
            compact: options.compact,
            needs_quantization: false,
            overflowed: false,
            accessors: Slots::new(document, document.accessors.len()),
            views: Views::new(document, compression),
            shared_old_views: HashSet::default(),
            by_address: HashMap::with_capacity(expected),
            stored: Vec::with_capacity(expected),
            by_hash: HashMap::with_capacity(expected),
        };
        if keeps_storage && !document.encodings.is_empty() {
            let mut seen = HashSet::default();
            let views = document.accessors.iter().filter_map(|accessor| index_in(&accessor.value(), "bufferView"));
            packer.shared_old_views = views.filter(|&view| !seen.insert(view)).collect();
        }
        for (number, bytes) in document.unused_views.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            packer.views.keep(*number, bytes);
        }
        for (number, rows) in document.unused_accessors.iter().filter(|(_, rows)| !rows.data.is_empty()) {
            let old = &*document.accessor(Some(*number));
            let view = document.view(index_in(old, "bufferView"));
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

    /// The name of the extension that views are compressed with, if any are.
    pub fn compression_extension(&self) -> &'static str {
        self.views.compression.extension()
    }

    /// Whether values that were rounded for a meshopt filter are stored as its codes.
    pub fn uses_filters(&self) -> bool {
        self.compact && self.views.compression != Compression::None
    }

    /// A view of an image's bytes. `old` is the JSON that named the view that it replaces.
    pub fn view(&mut self, bytes: &Stream<u8>, old: &Value) -> usize {
        self.views.add_bytes(bytes, Content::Images, index_in(old, "bufferView"))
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

    /// An accessor of quaternions as 16-bit integers, if the file is to be compact and those hold them exactly.
    pub fn as_short_rotations(&mut self, floats: &[f32], usage: Usage, old: &Value) -> Option<usize> {
        let kind = Kind { normalized: true, ..Kind::plain(Component::I16, 4) };
        let rows = if self.compact { requantize::narrow(floats, kind, 0)? } else { return None };
        Some(self.accessor_as_given(&rows.into(), kind, usage, old))
    }

    /// Whether the accessor `old` held integers, and its replacement should too.
    pub fn was_quantized(&self, old: &Value) -> bool {
        self.keeps_types && old.as_u64().is_some_and(|old| self.document.integer_kind(old as usize).is_some())
    }

    /// Whether the accessor that had the number `old` may become one with any other that has the same rows.
    fn may_merge(&self, old: usize) -> bool {
        self.compact && !self.document.has_pinned_indices() && !is_annotated(&self.document.accessor(Some(old)))
    }

    fn accessor_as_given<T: Pod>(&mut self, values: &Stream<T>, kind: Kind, usage: Usage, old: &Value) -> usize {
        let old = old.as_u64().map(|old| old as usize).filter(|&old| !self.may_merge(old));
        let bytes = values.bytes();
        let address = (bytes.as_ptr() as usize, bytes.len(), kind, usage);
        let hash =
            if self.compact { foldhash::fast::FixedState::default().hash_one(bytes) } else { fingerprint(bytes) };
        let origin = (old, kind, usage);
        let hash = foldhash::fast::FixedState::default().hash_one((origin, hash));
        let last = self.by_hash.get(&hash).copied().filter(|_| old.is_some() || self.compact);
        let alike = std::iter::successors(last, |&place| self.stored[place].previous).map(|place| &self.stored[place]);
        let mut equal = alike.filter(|it| it.origin == origin && it.piece.bytes() == bytes).map(|it| it.number);
        if let Some(number) = self.by_address.get(&address).copied().or_else(|| equal.next()) {
            return number;
        }
        let piece: Rc<dyn Piece> = Rc::new(values.clone());
        if kind.component == Component::F32 && !matches!(usage, Usage::Attribute | Usage::Offsets) {
            self.overflowed |=
                bytes.as_chunks().0.iter().fold(false, |any, &it| any | !f32::from_le_bytes(it).is_finite());
        }
        let mut json = self.store(Rc::clone(&piece), kind, usage, old);
        if matches!(usage, Usage::Positions | Usage::PositionOffsets | Usage::Times) {
            let [min, max] = bounds(bytes, kind);
            json.set("min", numbers(&min));
            json.set("max", numbers(&max));
        }
        let number = self.accessors.put(old, json);
        self.by_address.insert(address, number);
        let previous = self.by_hash.insert(hash, self.stored.len());
        self.stored.push(Stored { piece, origin, number, previous });
        number
    }

    fn store(&mut self, piece: Rc<dyn Piece>, kind: Kind, usage: Usage, old: Option<usize>) -> Object {
        let old = &*self.document.accessor(old);
        let size = kind.row_size();
        let bytes = piece.bytes();
        let mut json = Object::new();
        json.set("componentType", component_number(kind.component));
        json.set_or_remove("normalized", kind.normalized.then_some(true));
        json.set("count", bytes.len() / size);
        let shape = SHAPES.iter().find(|(_, shape)| *shape == kind.shape);
        json.set_or_remove("type", shape.map(|&(name, _)| json!(Checked::Valid(name))));
        copy_annotations(old, &mut json);

        if let Some(sparse) = self.sparse(bytes, kind, usage, old) {
            json.set("sparse", sparse);
            return json;
        }

        let mut layout = usage.layout(size);
        let is_padded = layout.stride != size;
        let piece = if is_padded { Rc::new(padded(bytes, size, layout.stride)) } else { piece };
        let mut codes = Vec::new();
        if self.uses_filters()
            && (layout.target == Some(ARRAY_BUFFER) || matches!(usage, Usage::Keys | Usage::Instances))
            && layout.stride.is_multiple_of(4)
            && let Some((filter, found)) = filter_codes::find(piece.bytes(), kind)
        {
            layout.filter = Some(filter);
            codes = found;
        }
        let old_view = index_in(old, "bufferView");
        let was_shared = old_view.is_some_and(|view| self.shared_old_views.contains(&view));
        let shares_all = self.compact || matches!(self.views.compression, Compression::WhereSmaller(_));
        let rows = Rows { piece, layout, is_padded, old_view };
        let (view, offset) = if shares_all || was_shared {
            self.views.add_shared(rows, &codes, was_shared || is_annotated(&self.document.view(old_view)))
        } else {
            (self.views.add_own(rows), 0)
        };
        if offset > 0 {
            json.shift_insert(0, "byteOffset".to_owned(), offset.into());
        }
        json.shift_insert(0, "bufferView".to_owned(), view.into());
        json
    }

    /// Stores the rows that are not zero, and returns the accessor's `sparse`, if that form is wanted and smaller.
    /// Morph targets that came sparse would otherwise grow by the number of targets. Compression does better on its
    /// own.
    fn sparse(&mut self, bytes: &[u8], kind: Kind, usage: Usage, old: &Value) -> Option<Value> {
        let came_sparse = old.get("sparse").is_some() && old.get("bufferView").is_none();
        let may_become_sparse = self.compact && usage.is_offsets() && !self.uses_filters();
        if !came_sparse && !may_become_sparse {
            return None;
        }
        let size = kind.row_size();
        let rows = (0u32..).zip(bytes.chunks_exact(size));
        let used = rows.filter(|(number, row)| *number == 0 || !is_zero(row, kind.component));
        let (numbers, rows): (Vec<u32>, Vec<&[u8]>) = used.unzip();
        let json_cost = if came_sparse { 0 } else { SPARSE_JSON_COST };
        if numbers.len() * (size + size_of::<u32>()) + json_cost >= bytes.len() {
            return None;
        }
        let content = usage.layout(size).content;
        let mut add = |bytes: Vec<u8>, key: &str| {
            self.views.add_bytes(&bytes.into(), content, index_in(&old["sparse"][key], "bufferView"))
        };
        let values = add(rows.concat(), "values");
        let indices = add(bytemuck::cast_slice(&numbers).to_vec(), "indices");
        let indices = json!({"bufferView": indices, "componentType": component_number(Component::U32)});
        Some(json!({"count": numbers.len(), "indices": indices, "values": {"bufferView": values}}))
    }

    /// The accessors, the views and the buffer. A number that nothing took back gets a placeholder without data.
    pub fn finish(self) -> (Vec<Packed>, Vec<Packed>, Binary) {
        let no_accessor = json!({"componentType": component_number(Component::U8), "count": 1, "type": "SCALAR"});
        let (views, binary) = self.views.finish();
        (self.accessors.finish(&no_accessor), views, binary)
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
