//! `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointIndex};
use mesh_core::{Attribute, Component, Shape};

use super::json::At;
use crate::Result;
use crate::budget::Budget;

pub struct Decoded<'a> {
    extension: At<'a>,
    mesh: Mesh,
}

impl<'a> Decoded<'a> {
    pub fn new(extension: At<'a>, encoded: &[u8], budget: &Budget) -> Result<Self> {
        /// About what the decoder's tables take for each face or point.
        const BYTES_PER_ELEMENT: u64 = 128;
        let most = budget.left() / BYTES_PER_ELEMENT;
        let limits =
            DecodeLimits::default().with_max_faces(most).with_max_points(most).with_max_decoded_bytes(budget.left());
        let mut mesh = Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(encoded).with_limits(limits), &mut mesh);
        decoded.map_err(|error| match error.kind() {
            ErrorKind::LimitExceeded => budget.exceeded("the Draco data").at(&extension.path),
            _ => extension.error(format!("the Draco data cannot be decoded: {error}")),
        })?;
        budget.spend(mesh.num_faces(), size_of::<[u32; 3]>()).map_err(|error| error.at(&extension.path))?;
        Ok(Self { extension, mesh })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// The rows of the attribute called `name`, if it is among those compressed. The accessor says whether its
    /// integers are `normalized`.
    pub fn attribute(&self, name: &str, normalized: bool, budget: &Budget) -> Result<Option<Attribute>> {
        let Some(id) = self.extension.need("attributes")?.get(name) else { return Ok(None) };
        let stored =
            self.mesh.attribute_by_unique_id(id.size()? as u32).ok_or_else(|| id.error("the Draco data lacks it"))?;
        let component = match stored.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Int32 | DataType::Uint32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => return Err(id.error(format!("glTF has no {other:?} numbers"))),
        };
        let shape = match stored.num_components() {
            width @ 1..=4 => Shape::Vector(width.into()),
            width => return Err(id.error(format!("glTF has no vectors of {width} numbers"))),
        };
        let size = shape.row_size(component);
        let stride = stored.byte_stride() as usize;
        let mut data =
            Vec::with_capacity(budget.spend(self.mesh.num_points(), size).map_err(|error| error.at(&id.path))?);
        for point in 0..self.mesh.num_points() as u32 {
            let start = (stored.mapped_index(PointIndex(point)).0 as usize).saturating_mul(stride);
            let row = stored.buffer().data().get(start..).and_then(|rest| rest.get(..size));
            data.extend_from_slice(row.ok_or_else(|| id.error("the Draco data lacks some of its values"))?);
        }
        Ok(Some(Attribute { name: name.to_owned(), component, shape, normalized, data: data.into() }))
    }
}
