//! Loads a `.cooked` file, and checks it so that no query on it can read out of bounds or fail to end.

use std::borrow::Cow;

use crate::layout::{self, Child, Header, MAGIC, MAX_DEPTH, Section, ShapeRecord, VERSION};
use crate::{Cloth, Geometry, Hull, Indices, Shape, TriangleMesh};

/// Why bytes are not a usable `.cooked` file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes are of another format.
    #[error("this is not a .cooked file")]
    NotCooked,
    /// The file has this version, which the loader does not know.
    #[error("the file has .cooked version {0}, but only versions up to {VERSION} can be read")]
    Version(u32),
    /// The bytes do not start where they can be used in place; see [`AlignedBytes`].
    #[error("the bytes do not start at a multiple of eight; copy them into `AlignedBytes`")]
    Misaligned,
    /// The file contradicts itself, in the way that the text says.
    #[error("the file is damaged: {0}")]
    Damaged(&'static str),
}

type Result<T> = std::result::Result<T, LoadError>;

fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(LoadError::Damaged(otherwise)) }
}

/// A copy of some bytes that is aligned as [`Cooked::load`] needs.
pub struct AlignedBytes {
    words: Vec<u64>,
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

/// The shapes of one file, which borrow its bytes.
#[non_exhaustive]
pub struct Cooked<'a> {
    /// The shapes, in the order in which they were cooked.
    pub shapes: Vec<Shape<'a>>,
}

impl<'a> Cooked<'a> {
    /// Whether `bytes` start like a `.cooked` file.
    pub fn starts(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC)
    }

    /// Checks `bytes` and borrows the shapes in them. Their address must be a multiple of eight; see [`AlignedBytes`].
    pub fn load(bytes: &'a [u8]) -> Result<Self> {
        if !Self::starts(bytes) {
            return Err(LoadError::NotCooked);
        }
        let head = bytes.get(..size_of::<Header>()).ok_or(LoadError::Damaged("it ends inside its header"))?;
        let header: &Header = bytemuck::try_from_bytes(head).map_err(|_| LoadError::Misaligned)?;
        if header.version != VERSION {
            return Err(LoadError::Version(header.version));
        }
        require(header.checksum == layout::checksum([&bytes[layout::CHECKED_FROM..]]), "its checksum does not match")?;
        let mut file = File { bytes, next: head.len() as u64 };
        let records: &[ShapeRecord] = File { bytes, next: 0 }.slice(header.shapes)?;
        Ok(Self { shapes: records.iter().map(|record| file.shape(record)).collect::<Result<_>>()? })
    }
}

/// Reads the arrays of a file in order.
struct File<'a> {
    bytes: &'a [u8],
    /// Where the last array ended. Arrays may not overlap, so checking them all takes time in proportion to the file.
    next: u64,
}

fn all_below(mut indices: impl Iterator<Item = u32>, count: usize) -> bool {
    indices.all(|index| (index as usize) < count)
}

fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}

impl<'a> File<'a> {
    fn slice<T: bytemuck::Pod>(&mut self, Section { offset, size }: Section) -> Result<&'a [T]> {
        if size == 0 {
            return Ok(&[]);
        }
        require(
            offset >= self.next && offset.saturating_add(size) <= self.bytes.len() as u64,
            "an array is out of place",
        )?;
        self.next = offset + size;
        bytemuck::try_cast_slice(&self.bytes[offset as usize..self.next as usize])
            .or(Err(LoadError::Damaged("an array is misaligned")))
    }

    fn array<T: bytemuck::Pod>(&mut self, section: Section) -> Result<Cow<'a, [T]>> {
        self.slice(section).map(Cow::Borrowed)
    }

    fn text(&mut self, section: Section) -> Result<&'a str> {
        std::str::from_utf8(self.slice(section)?).or(Err(LoadError::Damaged("a name is not UTF-8")))
    }

    fn shape(&mut self, record: &ShapeRecord) -> Result<Shape<'a>> {
        let &ShapeRecord { translation, rotation, size, .. } = record;
        let name = self.text(record.name)?.into();
        let materials: Vec<_> = self.text(record.materials)?.split('\0').map(Cow::Borrowed).collect();
        let mass = self.slice(record.mass)?.first().copied();
        let is_placed =
            glam::DVec3::from(translation).as_vec3().is_finite() && glam::DQuat::from_array(rotation).is_normalized();
        require(
            is_placed && all_finite(&size) && (size[0] + size[1]).is_finite() && size.iter().all(|&it| it >= 0.0),
            "a shape's place or size is invalid",
        )?;
        let geometry = match record.kind {
            layout::TRIMESH => Geometry::TriangleMesh(self.trimesh(record, materials.len())?),
            layout::CONVEX => Geometry::Convex(self.hull(record.arrays)?),
            layout::BOX => Geometry::Box { half_extents: [size[0], size[1], size[2]] },
            layout::SPHERE => Geometry::Sphere { radius: size[0] },
            layout::CAPSULE => Geometry::Capsule { radius: size[0], half_height: size[1] },
            layout::CYLINDER => Geometry::Cylinder { radius: size[0], half_height: size[1] },
            layout::CLOTH => Geometry::Cloth(self.cloth(record.arrays)?),
            _ => return Err(LoadError::Damaged("a shape is of no known kind")),
        };
        Ok(Shape { name, translation, rotation, materials, mass, geometry })
    }

    fn trimesh(
        &mut self,
        &ShapeRecord { arrays, index_size, .. }: &ShapeRecord,
        material_count: usize,
    ) -> Result<TriangleMesh<'a>> {
        let mesh = TriangleMesh {
            vertices: self.array(arrays[0])?,
            triangles: match index_size {
                1 => Indices::U8(self.array(arrays[1])?),
                2 => Indices::U16(self.array(arrays[1])?),
                4 => Indices::U32(self.array(arrays[1])?),
                _ => return Err(LoadError::Damaged("indices are of no known size")),
            },
            materials: self.array(arrays[2])?,
            sources: self.array(arrays[3])?,
            active_edges: self.array(arrays[4])?,
            nodes: self.array(arrays[5])?,
        };
        let count = mesh.triangles.count();
        require(all_finite(mesh.vertices.as_flattened()), "a vertex is not finite")?;
        require(all_below(mesh.triangles.iter().flatten(), mesh.vertices.len()), "a triangle names a missing vertex")?;
        let lengths_fit =
            [0, count].contains(&mesh.materials.len()) && [mesh.sources.len(), mesh.active_edges.len()] == [count; 2];
        require(lengths_fit && !mesh.nodes.is_empty(), "a mesh's arrays differ in length")?;
        require(
            all_below(mesh.materials.iter().map(|&it| it.into()), material_count),
            "a triangle names a missing material",
        )?;

        // Each node has one parent, which comes before it, so a query visits it at most once.
        let mut depths = vec![0u8; mesh.nodes.len()];
        for (index, node) in mesh.nodes.iter().enumerate() {
            let depth = depths[index] + 1;
            let fits = |child: &Child| match child.triangles() {
                Some(run) => run.end <= count,
                None => {
                    child.0 as usize > index
                        && depths.get_mut(child.0 as usize).is_some_and(|it| std::mem::replace(it, depth) == 0)
                }
            };
            require(usize::from(depth) <= MAX_DEPTH && node.children.iter().all(fits), "the tree is malformed")?;
        }
        Ok(mesh)
    }

    fn hull(&mut self, arrays: [Section; 6]) -> Result<Hull<'a>> {
        let hull = Hull {
            vertices: self.array(arrays[0])?,
            polygons: self.array(arrays[1])?,
            corners: self.array(arrays[2])?,
        };
        let mut end = 0u64;
        let mut are_consecutive = true;
        for polygon in hull.polygons.iter() {
            are_consecutive &= u64::from(polygon.first_corner) == end && polygon.corner_count >= 3;
            end += u64::from(polygon.corner_count);
        }
        require(
            are_consecutive && end == hull.corners.len() as u64 && hull.polygons.len() >= 4,
            "a hull's polygons do not match its corners",
        )?;
        require(all_finite(hull.vertices.as_flattened()), "a vertex is not finite")?;
        require(all_below(hull.corners.iter().copied(), hull.vertices.len()), "a polygon names a missing vertex")?;
        Ok(hull)
    }

    fn cloth(&mut self, arrays: [Section; 6]) -> Result<Cloth<'a>> {
        let cloth = Cloth {
            particles: self.array(arrays[0])?,
            triangles: self.array(arrays[1])?,
            masses: self.array(arrays[2])?,
            pins: self.array(arrays[3])?,
            constraints: self.array(arrays[4])?,
            groups: self.array(arrays[5])?,
        };
        let named = cloth.triangles.as_flattened().iter().chain(cloth.pins.iter()).copied();
        let named = named.chain(cloth.constraints.iter().flat_map(|constraint| constraint.particles));
        require(all_finite(cloth.particles.as_flattened()), "a particle is not finite")?;
        require(
            all_below(named, cloth.particles.len()) && cloth.masses.len() == cloth.particles.len(),
            "a particle is missing",
        )?;
        let ends = || cloth.groups.iter().map(|group| group[0] as usize);
        require(
            ends().is_sorted() && ends().next_back().unwrap_or(0) == cloth.constraints.len(),
            "the groups are malformed",
        )?;
        Ok(cloth)
    }
}
