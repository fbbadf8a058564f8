//! The records of a `.cooked` file, as `layout.md` here specifies them.

use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"MTCOOKED";
pub const VERSION: u32 = 1;

/// The offset from which the checksum covers the file: everything after the checksum itself.
pub const CHECKED_FROM: usize = 16;

/// No leaf lies under more nodes than this, which bounds the stack of a query.
pub const MAX_DEPTH: usize = 64;

// The values of `ShapeRecord::kind`.
pub const TRIMESH: u32 = 1;
pub const CONVEX: u32 = 2;
pub const BOX: u32 = 3;
pub const SPHERE: u32 = 4;
pub const CAPSULE: u32 = 5;
pub const CLOTH: u32 = 6;
pub const CYLINDER: u32 = 7;

/// The CRC-32 of `parts`, one after another.
pub fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize()
}

/// Where an array lies, in bytes.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Section {
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    pub checksum: u32,
    pub shapes: Section,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ShapeRecord {
    pub kind: u32,
    /// Bytes in one of a triangle mesh's indices.
    pub index_size: u32,
    pub translation: [f64; 3],
    pub rotation: [f64; 4],
    /// The dimensions of a box, a sphere or a capsule.
    pub size: [f32; 4],
    pub name: Section,
    pub materials: Section,
    pub mass: Section,
    pub arrays: [Section; 6],
}

/// The volume, mass and inertia of a solid, in its shape's own coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MassProperties {
    /// In cubic scene units.
    pub volume: f64,
    /// The volume times the density.
    pub mass: f64,
    /// The centre of mass.
    pub center: [f64; 3],
    /// The inertia tensor about the centre of mass.
    pub inertia: [[f64; 3]; 3],
    /// The eigenvalues of the inertia tensor, in ascending order.
    pub principal_moments: [f64; 3],
    /// One unit vector for each moment, right-handed.
    pub principal_axes: [[f64; 3]; 3],
}

/// A face of a hull.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Polygon {
    /// The outward normal, of unit length.
    pub normal: [f32; 3],
    /// `normal · x + offset` is 0 on the face and negative inside.
    pub offset: f32,
    /// The index of its first entry in [`Hull::corners`](crate::Hull::corners).
    pub first_corner: u32,
    /// The number of its corners; at least three.
    pub corner_count: u32,
}

/// A distance constraint between two particles of a cloth.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Constraint {
    /// The indices of the two particles.
    pub particles: [u32; 2],
    /// Their distance at rest.
    pub rest_length: f32,
}

/// A node of a triangle mesh's BVH: the bounding boxes of up to four children, and what each child is.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TreeNode {
    /// The coordinates of the boxes, indexed by corner (low or high), then axis, then child.
    pub boxes: [[[f32; 4]; 3]; 2],
    pub children: [Child; 4],
}

/// The index of a node, or a run of triangles. An unused child is an empty run.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Child(pub u32);

impl Child {
    /// The bit that marks a run of triangles.
    pub const LEAF: u32 = 1 << 31;
    /// The low bits of a leaf hold its number of triangles, and those above them the index of the first.
    pub const COUNT_BITS: u32 = 4;
    pub const UNUSED: Self = Self(Self::LEAF);

    /// The triangles of a leaf; `None` if the child is a node.
    #[inline]
    pub fn triangles(self) -> Option<std::ops::Range<usize>> {
        let first = ((self.0 & !Self::LEAF) >> Self::COUNT_BITS) as usize;
        (self.0 & Self::LEAF != 0).then_some(first..first + (self.0 % (1 << Self::COUNT_BITS)) as usize)
    }
}

impl TreeNode {
    /// The low and the high corner of a child's box.
    #[inline]
    pub fn corners(&self, child: usize) -> [glam::Vec3; 2] {
        self.boxes.map(|side| side.map(|axis| axis[child]).into())
    }
}
