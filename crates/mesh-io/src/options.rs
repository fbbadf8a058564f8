/// How to read.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// Frames per second of clips that store no rate.
    pub fps: f64,
    /// Whether to load the bytes of textures, rather than only find them.
    pub load_images: bool,
    /// Whether to move an OBJ's offset from the origin into a node, so that its coordinates keep their digits.
    pub recenter: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { fps: 30.0, load_images: true, recenter: false }
    }
}

/// How to write.
#[derive(Clone, Debug)]
pub struct WriteOptions {
    /// Frames per second at which clips are sampled for formats with evenly spaced frames.
    pub fps: f64,
    /// 10 to 15. `None` keeps the source's version, and is 12 for a new file.
    pub mesh_version: Option<u8>,
    /// 10 or 11. `None` keeps the source's version, and is 11 for a new file.
    pub anim_version: Option<u8>,
    /// Whether to point at texture files where they are, rather than copy or embed them.
    pub reference_textures: bool,
    /// Whether glTF is written with `EXT_meshopt_compression`.
    pub compress: bool,
    /// Whether glTF is written with `KHR_mesh_quantization`. That takes positions that are 16-bit integers already.
    pub quantize: bool,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            fps: 30.0,
            mesh_version: None,
            anim_version: None,
            reference_textures: false,
            compress: false,
            quantize: false,
        }
    }
}
