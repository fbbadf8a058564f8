//! The records of a `.cooked` file, as `docs/cooked.md` specifies them.

use bytemuck::{Pod, Zeroable};

pub const MAGIC: [u8; 8] = *b"MTCOOKED";
pub const VERSION: u32 = 1;

/// The checksum covers everything after itself.
pub const CHECKED_FROM: usize = 16;

/// No leaf lies under more nodes than this, which bounds the stack of a query.
pub const MAX_DEPTH: usize = 64;

pub fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

/// Where an array lies, in bytes. Each 64-bit number is two words, so that records need no more than 4-byte alignment.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Section {
    pub offset: [u32; 2],
    pub size: [u32; 2],
}

impl Section {
    fn number(words: [u32; 2]) -> usize {
        usize::try_from(bytemuck::cast::<_, u64>(words)).unwrap_or(usize::MAX)
    }

    pub fn offset(self) -> usize {
        Self::number(self.offset)
    }

    pub fn size(self) -> usize {
        Self::number(self.size)
    }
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
    pub vertices: Section,
    pub triangles: Section,
    pub nodes: Section,
}

/// A node of the tree: the boxes of up to four children, and a word for each.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TreeNode {
    /// By low or high, then axis, then child.
    pub boxes: [[[f32; 4]; 3]; 2],
    pub children: [Child; 4],
}

/// The index of a node, or a run of triangles. An unused child is an empty run.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Child(pub u32);

impl Child {
    pub const LEAF: u32 = 1 << 31;
    pub const COUNT_BITS: u32 = 4;

    #[inline]
    pub fn triangles(self) -> Option<std::ops::Range<usize>> {
        let first = ((self.0 & !Self::LEAF) >> Self::COUNT_BITS) as usize;
        (self.0 & Self::LEAF != 0).then_some(first..first + (self.0 % (1 << Self::COUNT_BITS)) as usize)
    }
}
