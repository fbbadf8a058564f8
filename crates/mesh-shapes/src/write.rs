//! Writes `.cooked` files.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::layout::{self, Header, Section, ShapeRecord};
use crate::{Geometry, Shape};

/// Arrays start at multiples of this, so that a page-aligned file has each on a cache line.
const ALIGNMENT: usize = 64;

/// The arrays after the header.
struct Payload<'a> {
    parts: Vec<Cow<'a, [u8]>>,
    end: usize,
}

impl<'a> Payload<'a> {
    fn add(&mut self, bytes: impl Into<Cow<'a, [u8]>>) -> Section {
        let bytes = bytes.into();
        let offset = self.end.next_multiple_of(ALIGNMENT);
        if bytes.is_empty() {
            return Section::default();
        }
        let section = Section { offset: offset as u64, size: bytes.len() as u64 };
        self.end = offset + bytes.len();
        self.parts.push(bytes);
        section
    }

    /// Each array, after the padding that goes before it.
    fn padded(&self) -> impl Iterator<Item = &[u8]> {
        let mut end = size_of::<Header>();
        self.parts.iter().flat_map(move |part| {
            let padding = &[0; ALIGNMENT][..end.next_multiple_of(ALIGNMENT) - end];
            end += padding.len() + part.len();
            [padding, part]
        })
    }

    fn shape(&mut self, shape: &'a Shape) -> ShapeRecord {
        use bytemuck::cast_slice as bytes;
        let mut size = [0.0; 4];
        let mut index_size = 0;
        let (kind, arrays): (u32, &[&[u8]]) = match shape.geometry {
            Geometry::TriangleMesh(ref it) => {
                index_size = it.triangles.index_size() as u32;
                (
                    layout::TRIMESH,
                    &[
                        bytes(&it.vertices),
                        it.triangles.bytes(),
                        bytes(&it.materials),
                        bytes(&it.sources),
                        &it.active_edges,
                        bytes(&it.nodes),
                    ],
                )
            }
            Geometry::Convex(ref it) => {
                (layout::CONVEX, &[bytes(&it.vertices), bytes(&it.polygons), bytes(&it.corners)])
            }
            Geometry::Cloth(ref it) => (
                layout::CLOTH,
                &[
                    bytes(&it.particles),
                    bytes(&it.triangles),
                    bytes(&it.masses),
                    bytes(&it.pins),
                    bytes(&it.constraints),
                    bytes(&it.groups),
                ],
            ),
            Geometry::Box { half_extents } => {
                size[..3].copy_from_slice(&half_extents);
                (layout::BOX, &[])
            }
            Geometry::Sphere { radius } => {
                size[0] = radius;
                (layout::SPHERE, &[])
            }
            Geometry::Capsule { radius, half_height } => {
                size[..2].copy_from_slice(&[radius, half_height]);
                (layout::CAPSULE, &[])
            }
            Geometry::Cylinder { radius, half_height } => {
                size[..2].copy_from_slice(&[radius, half_height]);
                (layout::CYLINDER, &[])
            }
        };
        let materials: Vec<String> = shape.materials.iter().map(|name| name.replace('\0', "_")).collect();
        ShapeRecord {
            kind,
            index_size,
            translation: shape.translation,
            rotation: shape.rotation,
            size,
            name: self.add(shape.name.as_bytes()),
            materials: self.add(materials.join("\0").into_bytes()),
            mass: self.add(bytes(shape.mass.as_slice())),
            arrays: std::array::from_fn(|at| self.add(arrays.get(at).copied().unwrap_or_default())),
        }
    }
}

/// Writes `shapes` as a `.cooked` file.
pub fn write_cooked(shapes: &[Shape], out: &mut dyn Write) -> io::Result<()> {
    let mut payload = Payload { parts: Vec::new(), end: size_of::<Header>() };
    let records: Vec<ShapeRecord> = shapes.iter().map(|shape| payload.shape(shape)).collect();
    let shapes = payload.add(bytemuck::cast_slice(&records));
    let mut header = Header { magic: layout::MAGIC, version: layout::VERSION, checksum: 0, shapes };
    let checked_head = &bytemuck::bytes_of(&header)[layout::CHECKED_FROM..];
    header.checksum = layout::checksum([checked_head].into_iter().chain(payload.padded()));
    out.write_all(bytemuck::bytes_of(&header))?;
    payload.padded().try_for_each(|part| out.write_all(part))
}
