use std::path::PathBuf;

use glam::{DVec2, DVec3, DVec4};

use crate::{Carried, ImageId, Stream};

/// The metallic-roughness core of a material: what can cross between formats. The rest is carried.
#[derive(Clone, Debug)]
pub struct Material {
    /// What it is called; empty if nothing.
    pub name: String,
    /// Colour and opacity.
    pub base_color: DVec4,
    /// From 0 to 1.
    pub metallic: f64,
    /// From 0 to 1.
    pub roughness: f64,
    /// The light that it gives off.
    pub emissive: DVec3,
    /// What its opacity does.
    pub alpha_mode: AlphaMode,
    /// Each with its role.
    pub textures: Vec<TextureUse>,
    /// Numbers of the older Phong model, such as `Ka`, by their MTL keywords.
    pub phong: Vec<(String, Vec<f64>)>,
    /// What its source said beyond the model.
    pub carried: Carried,
}

impl Material {
    /// A white, rough, non-metallic material.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            base_color: DVec4::ONE,
            metallic: 0.0,
            roughness: 1.0,
            emissive: DVec3::ZERO,
            alpha_mode: AlphaMode::Opaque,
            textures: Vec::new(),
            phong: Vec::new(),
            carried: Carried::default(),
        }
    }

    /// The texture that plays `role`.
    pub fn texture(&self, role: TextureRole) -> Option<&TextureUse> {
        self.textures.iter().find(|texture| texture.role == role)
    }

    /// The transform that all its textures on a UV set have, which is as good as applied to the UVs; `None` for the
    /// identity.
    pub fn shared_transform(&self, set: usize) -> Option<UvTransform> {
        let mut all = self.textures.iter().filter(|texture| texture.uv_set == set).map(|texture| texture.transform);
        all.next().filter(|&first| first != UvTransform::IDENTITY && all.all(|other| other == first))
    }
}

/// What a material's opacity does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// It cuts holes.
    Mask,
    /// It lets light through.
    Blend,
}

/// What a texture is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TextureRole {
    /// Multiplies the colour and the opacity.
    BaseColor,
    /// A tangent-space normal map.
    Normal,
    /// A normal map or a height map: only its pixels tell which.
    Bump,
    /// Multiplies the light given off.
    Emissive,
    /// How much ambient light arrives.
    Occlusion,
    /// The colour of highlights.
    SpecularColor,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// Metalness alone.
    Metallic,
    /// Roughness alone.
    Roughness,
    /// Opacity alone.
    Opacity,
    /// Known only to the format it came from.
    Other,
}

/// One texture of a material.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureUse {
    /// What it is for.
    pub role: TextureRole,
    /// Its number in the scene.
    pub image: ImageId,
    /// The set that addresses it.
    pub uv_set: usize,
    /// From those UVs to the image.
    pub transform: UvTransform,
    /// How strongly a normal or occlusion map applies.
    pub strength: f64,
    /// Whether the image stops at its edges instead of repeating.
    pub clamp: bool,
}

impl TextureUse {
    /// A plain use of `image`.
    pub fn new(role: TextureRole, image: ImageId) -> Self {
        Self { role, image, uv_set: 0, transform: UvTransform::IDENTITY, strength: 1.0, clamp: false }
    }
}

/// From a surface's UVs to an image's: scale, then rotate, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// Along U and V.
    pub scale: DVec2,
    /// Radians, counter-clockwise as the image is seen.
    pub rotation: f64,
    /// Added last.
    pub offset: DVec2,
}

impl UvTransform {
    /// Leaves UVs as they are.
    pub const IDENTITY: Self = Self { scale: DVec2::ONE, rotation: 0.0, offset: DVec2::ZERO };

    /// The transform as a matrix.
    pub fn matrix(&self) -> glam::DAffine2 {
        // V runs down, which reverses the sense of the angle.
        glam::DAffine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}

/// An image file, still encoded.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// What it is called; empty if nothing.
    pub name: String,
    /// The path as the source spelled it; empty for an embedded image.
    pub reference: String,
    /// Where the file was found, with links resolved.
    pub path: Option<PathBuf>,
    /// Empty if the image is missing or was not loaded.
    pub data: Stream<u8>,
    /// What its source said beyond the model.
    pub carried: Carried,
}
