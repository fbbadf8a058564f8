//! Follows a material's texture slots to their images.

use std::ops::Deref;

use glam::DVec2;

use crate::{Adjustment, ImageId, Material, Scene, TextureRole, TextureSlot, Wrap};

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

    /// The opacity map of `material`, unless it only names the base colour's image again, whose alpha applies anyway.
    pub fn separate_opacity_of<'a>(&self, material: &'a Material) -> Option<TextureUse<'a>> {
        let color_image = self.texture_of(material, TextureRole::BaseColor).map(|color| color.image);
        self.texture_of(material, TextureRole::Opacity)
            .filter(|opacity| Some(opacity.image) != color_image || opacity.adjustment != Adjustment::NONE)
    }

    /// For each material, whether some surface maps a clamped texture beyond the edge of its image. Elsewhere, clamping
    /// and repeating differ in no more than the outermost texels.
    pub fn shows_clamping(&self) -> Vec<bool> {
        /// How far UVs may stray from the image by rounding.
        const MARGIN: f64 = 1e-4;
        let mut shows = vec![false; self.materials.len()];
        for surface in self.surfaces() {
            let Some(material) = surface.material else { continue };
            for texture in self.textures_of(&self.materials[material]).filter(|texture| texture.clamp) {
                let Some(uvs) = surface.uv_set(texture.uv_set) else { continue };
                let matrix = texture.transform.matrix();
                let is_outside = |uv: DVec2| (matrix.transform_point2(uv) - 0.5).abs().max_element() > 0.5 + MARGIN;
                shows[material] |= uvs.iter().any(|uv| is_outside(uv.as_dvec2()));
            }
        }
        shows
    }

    /// The first of the [`textures_of`](Self::textures_of) `material` that has `role`.
    pub fn texture_of<'a>(&self, material: &'a Material, role: TextureRole) -> Option<TextureUse<'a>> {
        self.textures_of(material).find(|texture| texture.role == role)
    }
}
