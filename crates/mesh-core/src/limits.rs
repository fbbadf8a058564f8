/// Posing this many bones or meshes once counts as one frame against [`Limits::frames`].
const PARTS_PER_FRAME: usize = 32;

/// What one file may expand to. Compression, instancing and sampling let a tiny file claim any size, so each claim is
/// held against these before memory is taken for it. The defaults lie well above real assets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes that a file may decode to, beyond [`DECODED_PER_STORED`](Self::DECODED_PER_STORED) times its size.
    pub decoded_bytes: u64,
    /// Nodes from a root down to a leaf.
    pub depth: usize,
    /// Bytes that giving each instance of a mesh its own copy may add.
    pub instanced_bytes: u64,
    /// Frames of all the clips that are sampled, each counted once for every 32 bones or meshes that it poses.
    pub frames: usize,
}

impl Limits {
    /// The bytes that each stored byte may decode to, so that a large file needs no higher limit.
    pub const DECODED_PER_STORED: u64 = 64;

    /// What `frames` count as against the limit, where each poses so many bones or meshes.
    pub fn frames_of(frames: usize, parts: usize) -> usize {
        frames.saturating_mul(parts.div_ceil(PARTS_PER_FRAME).max(1))
    }

    /// The defaults.
    pub const DEFAULT: Self =
        Self { decoded_bytes: 512 << 20, depth: 4096, instanced_bytes: 1 << 30, frames: 1_000_000 };
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}
