//! How a material applies a texture.

use glam::{DAffine2, DVec2};

use super::{Adjustment, Channels, ColorSpace, TextureRole};
use crate::TextureId;

/// One texture of a material, with what it is for and how it is mapped.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureSlot {
    /// What the texture is for.
    pub role: TextureRole,
    /// The texture in the slot.
    pub texture: TextureId,
    /// The UV set of the surface that addresses the texture.
    pub uv_set: usize,
    /// The transform from those UVs to the image.
    pub transform: UvTransform,
    /// The scale of a normal map, or the strength of an occlusion map.
    pub strength: f64,
    /// How the image's values are changed before use, as MTL and FBX may ask. A writer bakes it into a new image.
    pub adjustment: Adjustment,
}

impl TextureSlot {
    /// A slot that applies `texture` at full strength, by the first UV set.
    pub fn new(role: TextureRole, texture: TextureId) -> Self {
        Self { role, texture, uv_set: 0, transform: UvTransform::IDENTITY, strength: 1.0, adjustment: Adjustment::NONE }
    }

    /// The channels of the image that this slot reads; `None` if its role is not known.
    pub fn channels(&self) -> Option<Channels> {
        self.role.channels()
    }

    /// The colour space in which this slot reads the image; `None` if its role is not known.
    pub fn color_space(&self) -> Option<ColorSpace> {
        self.role.color_space()
    }
}

/// A transform from a surface's UVs to an image's: scale, then rotate, then offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    /// The factors along U and V.
    pub scale: DVec2,
    /// The angle in radians, counter-clockwise as the image is seen.
    pub rotation: f64,
    /// The offset, added last.
    pub offset: DVec2,
}

impl UvTransform {
    /// Leaves UVs as they are.
    pub const IDENTITY: Self = Self { scale: DVec2::ONE, rotation: 0.0, offset: DVec2::ZERO };

    /// The transform as a matrix.
    pub fn matrix(&self) -> DAffine2 {
        // V runs down, which reverses the sense of the angle.
        DAffine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}
