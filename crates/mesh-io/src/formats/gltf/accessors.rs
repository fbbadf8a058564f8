//! Accessors, read by their declared type: any component, stride or sparseness.

use std::any::Any;
use std::rc::Rc;

use bytemuck::Pod;
use foldhash::HashMap;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;
use mesh_core::{Attribute, Component, Shape, Stream};
use serde::Deserialize;

use super::buffers::Buffers;
use super::json::At;
use super::packed::{Item, PackedList};
use crate::{Error, Result};

pub const COMPONENTS: [(ComponentType, Component); 6] = [
    (ComponentType::I8, Component::I8),
    (ComponentType::U8, Component::U8),
    (ComponentType::I16, Component::I16),
    (ComponentType::U16, Component::U16),
    (ComponentType::U32, Component::U32),
    (ComponentType::F32, Component::F32),
];

pub const SHAPES: [(Type, Shape); 7] = [
    (Type::Scalar, Shape::Vector(1)),
    (Type::Vec2, Shape::Vector(2)),
    (Type::Vec3, Shape::Vector(3)),
    (Type::Vec4, Shape::Vector(4)),
    (Type::Mat2, Shape::Matrix(2)),
    (Type::Mat3, Shape::Matrix(3)),
    (Type::Mat4, Shape::Matrix(4)),
];

/// What an accessor holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    pub component: Component,
    pub shape: Shape,
    pub normalized: bool,
}

impl Kind {
    pub fn plain(component: Component, width: usize) -> Self {
        Self { component, shape: Shape::Vector(width), normalized: false }
    }

    pub fn of(attribute: &Attribute) -> Self {
        Self { component: attribute.component, shape: attribute.shape, normalized: attribute.normalized }
    }

    pub fn of_json(accessor: &At) -> Result<Self> {
        let shape = accessor.need("type")?;
        let known = SHAPES
            .iter()
            .find(|(name, _)| Checked::deserialize(shape.value).is_ok_and(|it| it == Checked::Valid(*name)));
        let (_, shape) = *known.ok_or_else(|| shape.error("this is no accessor type"))?;
        Ok(Self { component: component(accessor)?, shape, normalized: accessor.value["normalized"] == true })
    }

    pub fn row_size(self) -> usize {
        self.shape.row_size(self.component)
    }

    /// The number that starts at the front of `bytes`.
    pub fn number(self, bytes: &[u8]) -> f32 {
        let (value, largest) = match self.component {
            Component::I8 => (f32::from(bytes[0] as i8), 127.0),
            Component::U8 => (f32::from(bytes[0]), 255.0),
            Component::I16 => (f32::from(i16::from_le_bytes([bytes[0], bytes[1]])), 32767.0),
            Component::U16 => (f32::from(u16::from_le_bytes([bytes[0], bytes[1]])), 65535.0),
            Component::U32 => (bytemuck::pod_read_unaligned::<u32>(&bytes[..4]) as f32, u32::MAX as f32),
            Component::F32 => return bytemuck::pod_read_unaligned(&bytes[..4]),
            Component::I32 | Component::F64 => unreachable!("glTF has no such component type"),
        };
        if self.normalized { (value / largest).max(-1.0) } else { value }
    }
}

/// The accessors of a document. Each is decoded once, and then shared by its users.
pub struct Accessors<'a> {
    pub buffers: Buffers<'a>,
    list: PackedList<'a>,
    /// Rows that came from a compressed primitive rather than a view.
    supplied: HashMap<usize, Attribute>,
    /// Each accessor's streams, by their type.
    decoded: Vec<Vec<Box<dyn Any>>>,
    /// Whether each accessor is known to hold only finite numbers.
    is_finite: Vec<bool>,
    /// The most rows of an accessor that its present user needs, as a primitive does with vertices that many share.
    pub rows_needed: usize,
}

impl<'a> Accessors<'a> {
    pub fn new(list: PackedList<'a>, buffers: Buffers<'a>) -> Self {
        let (decoded, is_finite) = list.items.iter().map(|_| (Vec::new(), false)).unzip();
        Self { buffers, list, supplied: HashMap::default(), decoded, is_finite, rows_needed: usize::MAX }
    }

    /// The accessor that `reference` names.
    pub fn json(&self, reference: &At) -> Result<Rc<Item<'a>>> {
        Ok(self.list.get(reference.index(self.list.len())?))
    }

    pub fn supply(&mut self, reference: &At, rows: Attribute) -> Result<()> {
        let index = reference.index(self.list.len())?;
        self.supplied.insert(index, rows);
        self.decoded[index].clear();
        self.is_finite[index] = false;
        Ok(())
    }

    pub fn is_read(&self, reference: &At) -> Result<bool> {
        Ok(!self.decoded[reference.index(self.list.len())?].is_empty())
    }

    /// The accessors that nothing has asked for.
    pub fn unread(&self) -> Vec<usize> {
        (0..self.list.len()).filter(|&index| self.decoded[index].is_empty()).collect()
    }

    pub fn kind(&self, reference: &At) -> Result<Kind> {
        self.kind_of(reference.index(self.list.len())?)
    }

    fn kind_of(&self, index: usize) -> Result<Kind> {
        if let Some(rows) = self.supplied.get(&index) {
            return Ok(Kind::of(rows));
        }
        Kind::of_json(&self.list.get(index).at())
    }

    fn cached<T: 'static>(
        &mut self,
        index: usize,
        decode: impl FnOnce(&Self) -> Result<Stream<T>>,
    ) -> Result<Stream<T>> {
        let placed = |error: Error| error.at(&self.list.get(index).path);
        if let Some(known) = self.decoded[index].iter().find_map(|known| known.downcast_ref::<Stream<T>>()) {
            self.spend_on_sharing(size_of_val(&known[..]), self.row_count(index)?).map_err(placed)?;
            return Ok(known.clone());
        }
        let values = decode(self).map_err(placed)?;
        self.decoded[index].reserve_exact(1);
        self.decoded[index].push(Box::new(values.clone()));
        Ok(values)
    }

    /// Sharing is free only until an edit gives each user a copy of the rows that it needs, so that copy is counted.
    pub fn spend_on_sharing(&self, bytes: usize, rows: usize) -> Result<()> {
        /// Picking its rows out takes a pass over all of them, which is about this much cheaper than keeping them.
        const PASSES_PER_COPY: usize = 256;
        let needed = self.rows_needed.clamp(rows / PASSES_PER_COPY, rows);
        self.buffers.budget.spend(needed, bytes / rows.max(1)).map(drop)
    }

    fn row_count(&self, index: usize) -> Result<usize> {
        match self.supplied.get(&index) {
            Some(rows) => Ok(rows.data.len() / rows.row_size()),
            None => self.list.get(index).at().need("count")?.size(),
        }
    }

    /// The rows in their own type.
    pub fn raw(&mut self, index: usize, name: &str) -> Result<Attribute> {
        let Kind { component, shape, normalized } = self.kind_of(index)?;
        let data = self.cached(index, |this| Ok(Stream::<u8>::from(this.rows(index)?)))?;
        Ok(Attribute { name: name.to_owned(), component, shape, normalized, data })
    }

    pub fn attribute(&mut self, reference: &At, name: &str) -> Result<Attribute> {
        self.raw(reference.index(self.list.len())?, name)
    }

    /// The rows as values made of `f32`. A row of one of the `narrower` widths is padded with `padding`, and with
    /// `T = f32` rows of any width follow each other.
    pub fn floats<T: Pod>(&mut self, reference: &At, narrower: &[usize], padding: f32) -> Result<Stream<T>> {
        let index = reference.index(self.list.len())?;
        let kind = self.kind_of(index)?;
        let width = kind.shape.width();
        let wanted = if size_of::<T>() == 4 { width } else { size_of::<T>() / 4 };
        if width != wanted && !narrower.contains(&width) {
            return Err(
                reference.error(format!("accessor {index} has {width} numbers in a row, where {wanted} are due"))
            );
        }
        self.cached(index, |this| {
            if kind.component == Component::F32 && width == wanted {
                return Ok(this.rows(index)?.into());
            }
            let rows: Vec<u8> = this.rows(index)?;
            let size = this.buffers.budget.spend(rows.len() / kind.row_size(), 4 * wanted)?;
            let mut values: Vec<T> = bytemuck::zeroed_vec(size / size_of::<T>());
            let numbers: &mut [f32] = bytemuck::cast_slice_mut(&mut values);
            for (numbers, row) in numbers.chunks_exact_mut(wanted).zip(rows.chunks_exact(kind.row_size())) {
                numbers[width..].fill(padding);
                for at in 0..width {
                    numbers[at] = kind.number(&row[at * kind.component.size()..]);
                }
            }
            Ok(values.into())
        })
    }

    /// As [`floats`](Self::floats), for data that is of no use unless finite.
    pub fn finite<T: Pod + Sync>(&mut self, reference: &At, narrower: &[usize]) -> Result<Stream<T>> {
        let values: Stream<T> = self.floats(reference, narrower, 0.0)?;
        let numbers: &[f32] = bytemuck::cast_slice(&values);
        let is_finite = &mut self.is_finite[reference.index(self.list.len())?];
        *is_finite = *is_finite || numbers.iter().fold(true, |all, number| all & number.is_finite());
        if *is_finite {
            return Ok(values);
        }
        let bad = numbers.iter().position(|number| !number.is_finite()).unwrap_or(0) / (size_of::<T>() / 4);
        Err(self.json(reference)?.at().error(format!("value {bad} is not finite")))
    }

    pub fn indices(&mut self, reference: &At) -> Result<Stream<u32>> {
        let index = reference.index(self.list.len())?;
        let kind = self.kind_of(index)?;
        if kind.shape != Shape::Vector(1) || kind.component == Component::F32 {
            return Err(reference.error(format!("accessor {index} does not hold single integers")));
        }
        self.cached(index, |this| match kind.component {
            Component::U32 => Ok(this.rows(index)?.into()),
            narrow => {
                this.buffers.budget.spend(this.row_count(index)?, size_of::<u32>())?;
                Ok(widen(&this.rows::<u8>(index)?, narrow).into())
            }
        })
    }

    /// The rows, tightly packed. `T` must divide a row.
    fn rows<T: Pod>(&self, index: usize) -> Result<Vec<T>> {
        if let Some(rows) = self.supplied.get(&index) {
            return Ok(bytemuck::pod_collect_to_vec(&rows.data));
        }
        let accessor = self.list.get(index);
        let accessor = accessor.at();
        let count = self.row_count(index)?;
        let size = self.kind_of(index)?.row_size();
        let mut stored = None;
        if let Some(view) = accessor.index_at("bufferView", self.buffers.view_count())?
            && count > 0
        {
            let stride = self.buffers.stride(view)?.unwrap_or(size);
            if stride < size {
                return Err(accessor.error(format!("its rows of {size} bytes overlap at a stride of {stride}")));
            }
            let length = (count - 1).saturating_mul(stride).saturating_add(size);
            let span = self.buffers.view(view)?.part(accessor.size_or("byteOffset", 0)?, length);
            stored = Some((span.map_err(|cause| accessor.error(cause))?, stride));
        }

        let mut values: Vec<T> = bytemuck::zeroed_vec(self.buffers.budget.spend(count, size)? / size_of::<T>());
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        match stored {
            Some((span, stride)) if stride == size => span.read(bytes)?,
            Some((span, stride)) => {
                let rows = span.bytes()?;
                for (out, row) in bytes.chunks_exact_mut(size).zip(rows.chunks(stride)) {
                    out.copy_from_slice(&row[..size]);
                }
            }
            None => {}
        }
        if let Some(sparse) = accessor.get("sparse") {
            self.apply_sparse(&sparse, size, bytes)?;
        }
        Ok(values)
    }

    fn apply_sparse(&self, sparse: &At, size: usize, bytes: &mut [u8]) -> Result<()> {
        let count = sparse.need("count")?.size()?;
        let read = |part: &At, size: usize| {
            let view = self.buffers.view(part.need("bufferView")?.index(self.buffers.view_count())?)?;
            let span = view.part(part.size_or("byteOffset", 0)?, count.saturating_mul(size));
            span.map_err(|cause| part.error(cause))?.bytes().map(|bytes| bytes.into_owned())
        };
        let indices = sparse.need("indices")?;
        let component = component(&indices)?;
        let rows = read(&indices, component.size())?;
        self.buffers.budget.spend(count, size_of::<u32>())?;
        let rows = widen(&rows, component);
        for (row, value) in rows.into_iter().zip(read(&sparse.need("values")?, size)?.chunks_exact(size)) {
            let out = bytes.chunks_exact_mut(size).nth(row as usize);
            out.ok_or_else(|| indices.error(format!("row {row} is past the end of the accessor")))?
                .copy_from_slice(value);
        }
        Ok(())
    }
}

fn component(holder: &At) -> Result<Component> {
    let number = holder.need("componentType")?;
    let value = number.size()?;
    let known = COMPONENTS.iter().find(|(name, _)| name.as_gl_enum() as usize == value);
    known.map(|&(_, component)| component).ok_or_else(|| number.error(format!("{value} is no component type")))
}

pub fn widen(bytes: &[u8], component: Component) -> Vec<u32> {
    match component.size() {
        1 => bytes.iter().map(|&index| index.into()).collect(),
        2 => bytes.as_chunks().0.iter().map(|&index| u16::from_le_bytes(index).into()).collect(),
        _ => bytemuck::pod_collect_to_vec(bytes),
    }
}
