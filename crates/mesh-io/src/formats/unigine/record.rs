//! Records: the contents of a file, in the file's own number formats.

use std::fmt;

use mesh_core::glam::{Vec2, Vec3};
use mesh_core::{Carry, Stream};

use super::FAMILY;
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Mesh(u8),
    Anim(u8),
    Skinned(u8),
    Skeleton(u8),
}

impl Version {
    pub fn supported(self) -> Result<Self> {
        match self {
            Self::Mesh(10..=15) | Self::Anim(10..=12) | Self::Skinned(10) | Self::Skeleton(10) => Ok(self),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                format!("{self} is not among ms10 to ms15, an10 to an12, sk10 and sn10"),
            )),
        }
    }

    pub fn has_bounds(self) -> bool {
        self.has_surfaces() || self == Self::Anim(10)
    }

    /// Whether this is one of the formats that keep mesh, skeleton and clip in separate files.
    pub fn is_split(self) -> bool {
        matches!(self, Self::Skinned(_) | Self::Skeleton(_) | Self::Anim(12))
    }

    /// Whether the file names a skeleton file.
    pub fn has_link(self) -> bool {
        matches!(self, Self::Skinned(_) | Self::Anim(12))
    }

    pub fn has_collision(self) -> bool {
        matches!(self, Self::Mesh(14..))
    }

    /// Whether the file can hold bones, skin weights and morph targets.
    pub fn has_bones(self) -> bool {
        self != Self::Mesh(15)
    }

    pub fn has_named_clips(self) -> bool {
        matches!(self, Self::Mesh(..=12) | Self::Anim(10))
    }

    pub fn has_surfaces(self) -> bool {
        matches!(self, Self::Mesh(_) | Self::Skinned(_))
    }

    pub fn has_lightmaps(self) -> bool {
        matches!(self, Self::Mesh(12..))
    }

    /// Whether geometry is stored in compressed blocks.
    pub fn has_blobs(self) -> bool {
        matches!(self, Self::Mesh(14..) | Self::Skinned(_))
    }

    /// Whether a tangent frame is stored as three numbers and a sign, instead of a full quaternion.
    pub fn has_short_frames(self) -> bool {
        self == Self::Mesh(10)
    }

    pub fn clip_encoding(self) -> ClipEncoding {
        match self {
            Self::Mesh(10) | Self::Anim(10) => ClipEncoding::Quantized,
            Self::Mesh(_) => ClipEncoding::Components,
            _ => ClipEncoding::Floats,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mesh(number) => write!(formatter, "ms{number:02}"),
            Self::Anim(number) => write!(formatter, "an{number:02}"),
            Self::Skinned(number) => write!(formatter, "sk{number:02}"),
            Self::Skeleton(number) => write!(formatter, "sn{number:02}"),
        }
    }
}

/// Box minimum and maximum, sphere centre and radius.
pub type BoundsRecord = [f32; 10];

pub const EMPTY_BOUNDS: BoundsRecord = [1e9, 1e9, 1e9, -1e9, -1e9, -1e9, 0.0, 0.0, 0.0, -1.0];
pub const DEFAULT_LEAF_SIZE: usize = 4;
pub const DEFAULT_LIGHTMAP: [i8; 2] = [1, 3];

/// A string's bytes, with the closing NUL.
pub type Name = Vec<u8>;

#[derive(Clone)]
pub struct FileRecord {
    pub version: Version,
    pub leaf_size: usize,
    pub bounds: BoundsRecord,
    pub bones: Vec<BoneRecord>,
    pub clips: Vec<ClipRecord>,
    pub surfaces: Vec<SurfaceRecord>,
    pub memory_estimate: i64,
    /// The bind pose of each bone in sk10, where `bones` holds the rest pose. Empty in other
    /// versions.
    pub bind_poses: Vec<Pose>,
    /// Whether an sk10 has an empty list of rest poses, which leaves its bones in the bind pose.
    pub omits_rest_poses: bool,
    pub link: Link,
    pub root_motion: u8,
    pub tables: Tables,
}

impl FileRecord {
    pub fn new(version: Version) -> Self {
        Self {
            version,
            leaf_size: DEFAULT_LEAF_SIZE,
            bounds: EMPTY_BOUNDS,
            bones: Vec::new(),
            clips: Vec::new(),
            surfaces: Vec::new(),
            memory_estimate: 0,
            bind_poses: Vec::new(),
            omits_rest_poses: false,
            link: Link { guid: vec![0], path: vec![0] },
            root_motion: 0,
            tables: Tables::default(),
        }
    }
}

/// The skeleton file that a mesh or a clip belongs to.
#[derive(Clone)]
pub struct Link {
    pub guid: Name,
    pub path: Name,
}

impl Link {
    pub fn is_set(&self) -> bool {
        [&self.guid, &self.path].iter().any(|name| name.first().is_some_and(|&byte| byte != 0))
    }
}

/// What a skeleton file holds besides bones. It is kept for round trips and never interpreted.
#[derive(Clone, Default)]
pub struct Tables {
    /// Blend masks, time profiles and weight profiles.
    pub profiles: [Vec<(Name, Vec<u32>)>; 3],
    /// A retargeting mode and a bone length for each entry.
    pub retargeting: Vec<[u32; 2]>,
}

/// Translation, quaternion and scale.
pub type Pose = [f32; 10];

pub const IDENTITY_POSE: Pose = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];

#[derive(Clone)]
pub struct BoneRecord {
    pub name: Name,
    pub parent: i16,
    /// The bind pose, or in the split formats the rest pose.
    pub pose: Pose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClipEncoding {
    /// As `Components`, with 16-bit fractions of a range in place of floats.
    Quantized,
    /// Each coordinate is stored when it changes.
    Components,
    /// Each vector is stored unless it is the identity.
    Floats,
}

#[derive(Clone)]
pub struct ClipRecord {
    pub name: Name,
    pub encoding: ClipEncoding,
    pub bones: Vec<i16>,
    /// Offset and size for translation, then for scale. `Quantized` only.
    pub ranges: [[Vec3; 2]; 2],
    pub used_components: u8,
    /// Frames per second, which only an12 stores.
    pub rate: Option<i32>,
    pub frame_count: usize,
    pub frames: Stream<u8>,
}

#[derive(Clone, Default)]
pub struct SurfaceRecord {
    pub name: Name,
    /// The lightmap's UV channel, and its resolution as `log2(size / 32)`.
    pub lightmap: [i8; 2],
    pub bounds: BoundsRecord,
    pub short_frames: bool,
    /// The base shape, followed by the morph targets.
    pub targets: Vec<TargetRecord>,
    pub weights: Stream<WeightRecord>,
    pub uvs: [Stream<Vec2>; 2],
    pub colors: Stream<[u8; 4]>,
    pub coordinate_indices: Stream<u32>,
    pub triangle_indices: Stream<u32>,
    /// Whether indices wider than 16 bits have a variable length, as UNIGINE's documentation
    /// describes for ms15.
    pub compact_indices: bool,
    pub geometry: Option<Blob>,
    pub collision: Option<Blob>,
}

#[derive(Clone, Default)]
pub struct TargetRecord {
    pub name: Name,
    pub positions: Stream<Vec3>,
    pub frames: Stream<[i16; 4]>,
}

#[derive(Clone, Copy, Default)]
pub struct WeightRecord {
    pub count: u8,
    pub bones: [u16; 4],
    pub weights: [u16; 4],
}

/// One LZ4 block, or the raw bytes where the two sizes are equal.
#[derive(Clone)]
pub struct Blob {
    pub raw_size: usize,
    pub stored: Stream<u8>,
}

impl Blob {
    pub fn pack(raw: Vec<u8>) -> Self {
        let raw_size = raw.len();
        let compressed = lz4_flex::block::compress(&raw);
        Self { raw_size, stored: if compressed.len() < raw_size { compressed } else { raw }.into() }
    }

    pub fn unpack(&self) -> Result<Stream<u8>> {
        if self.stored.len() == self.raw_size {
            return Ok(self.stored.clone());
        }
        let mut raw = vec![0; self.raw_size];
        match lz4_flex::block::decompress_into(&self.stored, &mut raw) {
            Ok(size) if size == self.raw_size => Ok(raw.into()),
            Ok(size) => Err(Error::invalid(format!("an LZ4 block holds {size} bytes, not {}", self.raw_size))),
            Err(error) => Err(Error::invalid(format!("an LZ4 block is damaged: {error}"))),
        }
    }
}

impl Carry for FileRecord {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        let [masks, times, weights] = self.tables.profiles.each_ref().map(|list| !list.is_empty());
        let kinds = [
            (self.link.is_set(), "the link to a skeleton file"),
            (self.root_motion != 0, "the root motion flag"),
            (masks, "blend masks"),
            (times, "time profiles"),
            (weights, "weight profiles"),
            (!self.tables.retargeting.is_empty(), "retargeting modes"),
        ];
        kinds.into_iter().filter(|(present, _)| *present).map(|(_, kind)| kind.to_owned()).collect()
    }
}

impl Carry for BoneRecord {
    fn family(&self) -> &'static str {
        FAMILY
    }
}

impl Carry for ClipRecord {
    fn family(&self) -> &'static str {
        FAMILY
    }
}

impl Carry for SurfaceRecord {
    fn family(&self) -> &'static str {
        FAMILY
    }

    fn contents(&self) -> Vec<String> {
        // Settings matter only where they are not the defaults or left at zero.
        let is_set = ![DEFAULT_LIGHTMAP, [0, 0]].contains(&self.lightmap);
        if is_set { vec!["lightmap settings".to_owned()] } else { Vec::new() }
    }
}
