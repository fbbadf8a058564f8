//! Loads `.cooked` files. The bytes are checked once and then used where they lie.

pub(crate) mod layout;
mod trimesh;

use layout::{Header, MAGIC, Section, ShapeRecord, VERSION};
pub use trimesh::TriangleMesh;

/// Why bytes are not a usable `.cooked` file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("this is not a .cooked file")]
    NotCooked,
    #[error("this is .cooked version {0}, and versions up to {VERSION} are read")]
    Version(u32),
    #[error("the bytes do not start at a multiple of four; copy them into `AlignedBytes`")]
    Misaligned,
    #[error("the file is damaged: {0}")]
    Damaged(&'static str),
}

type Result<T> = std::result::Result<T, LoadError>;

/// A copy of some bytes that is aligned as [`Cooked::load`] needs.
pub struct AlignedBytes {
    words: Vec<u32>,
    length: usize,
}

impl From<&[u8]> for AlignedBytes {
    fn from(bytes: &[u8]) -> Self {
        Self { words: bytemuck::pod_collect_to_vec(bytes), length: bytes.len() }
    }
}

impl std::ops::Deref for AlignedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

/// The shapes of one file.
pub struct Cooked<'a> {
    pub shapes: Vec<TriangleMesh<'a>>,
}

/// A half-line, cut off at `origin + direction * reach`.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: [f32; 3],
    pub direction: [f32; 3],
    pub reach: f32,
    /// Whether triangles are hit from behind too.
    pub both_sides: bool,
}

/// Where a ray first meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// In lengths of the ray's direction.
    pub distance: f32,
    /// The unit normal of the front of the face.
    pub normal: [f32; 3],
    /// In stored order.
    pub face: u32,
}

pub(crate) fn section<T: bytemuck::Pod>(bytes: &[u8], section: Section) -> Result<&[T]> {
    let rest = bytes.get(section.offset()..).and_then(|rest| rest.get(..section.size()));
    rest.and_then(|it| bytemuck::try_cast_slice(it).ok()).ok_or(LoadError::Damaged("an array lies outside the file"))
}

impl<'a> Cooked<'a> {
    /// Checks `bytes`, which must start at a multiple of four.
    pub fn load(bytes: &'a [u8]) -> Result<Self> {
        let head =
            bytes.get(..size_of::<Header>()).filter(|head| head.starts_with(&MAGIC)).ok_or(LoadError::NotCooked)?;
        let header: &Header = bytemuck::try_from_bytes(head).map_err(|_| LoadError::Misaligned)?;
        if header.version != VERSION {
            return Err(LoadError::Version(header.version));
        }
        if header.checksum != layout::checksum([&bytes[layout::CHECKED_FROM..]]) {
            return Err(LoadError::Damaged("its checksum does not match"));
        }
        let records: &[ShapeRecord] = section(bytes, header.shapes)?;
        Ok(Self { shapes: records.iter().map(|record| TriangleMesh::load(bytes, record)).collect::<Result<_>>()? })
    }
}
