//! Follows a material's texture slots to their images.

use std::ops::Deref;

use crate::{ImageId, Material, Scene, TextureRole, TextureSlot, Wrap};

/// A [`TextureSlot`] with its image and its sampler looked up. It dereferences to the slot.
#[derive(Clone, Copy, Debug)]
pub struct TextureUse<'a> {
    /// The slot of the material.
    pub slot: &'a TextureSlot,
    /// The image that the slot's texture shows.
    pub image: ImageId,
    /// Whether the image is clamped to its edges along both U and V, instead of repeating.
    pub clamp: bool,
}

impl Deref for TextureUse<'_> {
    type Target = TextureSlot;

    fn deref(&self) -> &TextureSlot {
        self.slot
    }
}

impl Scene {
    /// The slots of `material` whose textures have an image.
    pub fn textures_of<'a>(&self, material: &'a Material) -> impl Iterator<Item = TextureUse<'a>> {
        material.textures.iter().filter_map(|slot| {
            let texture = &self.textures[slot.texture];
            let clamp = texture.sampler.is_some_and(|sampler| self.samplers[sampler].wrap == [Wrap::ClampToEdge; 2]);
            Some(TextureUse { slot, image: texture.shown_image()?, clamp })
        })
    }

    /// The first of the [`textures_of`](Self::textures_of) `material` that has `role`.
    pub fn texture_of<'a>(&self, material: &'a Material, role: TextureRole) -> Option<TextureUse<'a>> {
        self.textures_of(material).find(|texture| texture.role == role)
    }
}
