use mesh_core::glam::{DVec3, Vec3};
use mesh_core::{ColorSpace, Limits};

/// How to read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Frames per second of clips that store no rate.
    pub fps: f64,
    /// The colour space of vertex colours, in place of the format's own; and of the colours of MTL and FBX materials
    /// and lights, in place of linear.
    pub color_space: Option<ColorSpace>,
    /// Whether to load the bytes of textures, rather than only find them.
    pub load_images: bool,
    /// Whether to move a model's offset from the origin into a node even if it is not far.
    pub recenter: bool,
    /// Whether the output is to replace this file. Digits and comments that another output can do without are then
    /// kept, and whatever cannot be kept gets a warning.
    pub for_replacing: bool,
    /// Whether a file that declares its axes is converted to the usual right-handed frame of its up axis.
    pub standard_axes: bool,
    /// Whether a file that declares its unit is converted to metres.
    pub to_meters: bool,
    /// The unit of such a file in metres, in place of the one that it declares.
    pub meters_per_unit: Option<f64>,
    /// Whether OBJ, glTF, STL and PLY hand over vertex data that is not finite, rather than refuse or replace it. Only
    /// checking and repairing can take such a scene.
    pub keep_non_finite: bool,
    /// Whether the root of a robot moves freely, as that of one with legs or wheels does, rather than being fixed.
    pub floating_base: bool,
    /// What the file may expand to, now and in later operations.
    pub limits: Limits,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            fps: 30.0,
            color_space: None,
            load_images: true,
            recenter: false,
            for_replacing: false,
            standard_axes: true,
            to_meters: false,
            meters_per_unit: None,
            keep_non_finite: false,
            floating_base: false,
            limits: Limits::default(),
        }
    }
}

impl ReadOptions {
    /// The linear value of a colour that an MTL or an FBX gives for a material or a light.
    pub(crate) fn linear_color(&self, stored: DVec3) -> DVec3 {
        match self.color_space {
            Some(ColorSpace::Srgb) => stored.as_vec3().map(mesh_image::srgb_to_linear).min(Vec3::MAX).as_dvec3(),
            _ => stored,
        }
    }
}

/// How to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WriteOptions {
    /// Frames per second at which clips are sampled for formats with evenly spaced frames.
    pub fps: f64,
    /// 10 to 15. `None` keeps the source's version, and is 12 for a new file.
    pub mesh_version: Option<u8>,
    /// 10 to 12. `None` keeps the source's version, and is 11 for a new file.
    pub anim_version: Option<u8>,
    /// Whether to point at texture files where they are, rather than copy or embed them.
    pub reference_textures: bool,
    /// Whether the output replaces the file that the scene was read from. It then keeps that file's compression,
    /// quantisation and embedded data, and its references to missing textures.
    pub replaces_source: bool,
    /// Whether an OBJ goes on naming the material libraries that it was read with, if no material has changed.
    pub keep_material_libraries: bool,
    /// Whether glTF is written with `EXT_meshopt_compression`, where that makes the file smaller.
    pub compress: bool,
    /// Whether glTF is written as small as it can be without changing a value: equal accessors once, in few views, each
    /// in the smallest type that holds it, and JSON without defaults or the names of accessors and views. With
    /// [`compress`](Self::compress), that includes meshopt's filters and `KHR_mesh_quantization`.
    pub compact: bool,
    /// Whether glTF is written with `KHR_mesh_quantization`. That takes positions that are 16-bit integers already.
    pub quantize: bool,
    /// Whether STL and PLY are written as text. `None` keeps the source's encoding, and is binary for a new file.
    pub text: Option<bool>,
    /// What the names in a MuJoCo model start with, besides the file's stem, such as its folder within a batch.
    pub name_prefix: String,
    /// The PhysX version that is to load `.physx` hulls.
    pub physx_version: PhysxVersion,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            fps: 30.0,
            mesh_version: None,
            anim_version: None,
            reference_textures: false,
            replaces_source: false,
            keep_material_libraries: false,
            compress: false,
            compact: false,
            quantize: false,
            text: None,
            name_prefix: String::new(),
            physx_version: PhysxVersion::default(),
        }
    }
}

/// The version of PhysX that is to load a stream. Only convex streams differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PhysxVersion {
    /// PhysX 4.
    V4,
    /// PhysX 5.
    #[default]
    V5,
}
