use std::borrow::Cow;
use std::io::{self, Write};

use mesh_core::Aabb;
use mesh_core::bvh::Slot;

use crate::cooked::layout::{self, Child, Header, Section, ShapeRecord, TreeNode};
use crate::trimesh::TriangleMesh;

/// Arrays start at multiples of this, so that a page-aligned file has each on a cache line.
const ALIGNMENT: usize = 64;

/// The arrays after the header, with the padding between them.
struct Body<'a> {
    parts: Vec<Cow<'a, [u8]>>,
    end: usize,
}

impl<'a> Body<'a> {
    fn add(&mut self, bytes: impl Into<Cow<'a, [u8]>>) -> Section {
        let (bytes, offset) = (bytes.into(), self.end.next_multiple_of(ALIGNMENT));
        let section = Section { offset: bytemuck::cast(offset as u64), size: bytemuck::cast(bytes.len() as u64) };
        self.parts.push(vec![0; offset - self.end].into());
        self.end = offset + bytes.len();
        self.parts.push(bytes);
        section
    }

    fn add_slice<T: bytemuck::Pod>(&mut self, values: &'a [T]) -> Section {
        self.add(bytemuck::cast_slice::<T, u8>(values))
    }

    fn add_copy<T: bytemuck::Pod>(&mut self, values: &[T]) -> Section {
        self.add(bytemuck::cast_slice::<T, u8>(values).to_vec())
    }
}

fn tree_node(slots: &[Option<Slot>; 4]) -> TreeNode {
    let bounds = slots.map(|slot| slot.map_or(Aabb::EMPTY, |slot| slot.bounds));
    let child = |slot: Option<Slot>| match slot {
        Some(Slot { link, count: 0, .. }) => Child(link),
        Some(Slot { link, count, .. }) => Child(Child::LEAF | link << Child::COUNT_BITS | count),
        None => Child(Child::LEAF),
    };
    let sides = [bounds.map(|it| it.min), bounds.map(|it| it.max)];
    TreeNode {
        boxes: sides.map(|side| [0, 1, 2].map(|axis| side.map(|it| it[axis] + 0.0))),
        children: slots.map(child),
    }
}

/// Writes `shapes` as a `.cooked` file.
pub fn write_cooked(shapes: &[TriangleMesh], out: &mut dyn Write) -> io::Result<()> {
    let mut body = Body { parts: Vec::new(), end: size_of::<Header>() };
    let mut records = Vec::new();
    for shape in shapes {
        records.push(ShapeRecord {
            vertices: body.add_slice(&shape.vertices),
            triangles: body.add_slice(&shape.triangles),
            nodes: body.add_copy(&shape.tree.iter().map(tree_node).collect::<Vec<_>>()),
        });
    }
    let mut header =
        Header { magic: layout::MAGIC, version: layout::VERSION, checksum: 0, shapes: body.add_copy(&records) };
    let checked_head = &bytemuck::bytes_of(&header)[layout::CHECKED_FROM..];
    header.checksum = layout::checksum([checked_head].into_iter().chain(body.parts.iter().map(|part| &part[..])));
    out.write_all(bytemuck::bytes_of(&header))?;
    body.parts.iter().try_for_each(|part| out.write_all(part))
}
