//! Materials, their textures and images, and material variants.

mod role;
mod slot;
mod texture;

use glam::{DVec3, DVec4};
pub use mesh_image::{Adjustment, ColorSpace, SourceChannel};
pub use role::{Channels, TextureRole};
pub use slot::{TextureSlot, UvTransform};
pub use texture::{AlternativeImage, Filter, Image, Sampler, Texture, Wrap};

use crate::{Carried, MaterialId, VariantId};

/// A physically based material. The fields are the metallic-roughness core, which converts between formats; the
/// factors of glTF's material extensions are carried, except for the lengths, which an edit may have to scale.
#[derive(Clone, Debug)]
pub struct Material {
    /// The name; empty if it has none.
    pub name: String,
    /// The base colour in linear RGB, and the opacity.
    pub base_color: DVec4,
    /// Metalness, from 0 to 1.
    pub metallic: f64,
    /// Roughness, from 0 to 1.
    pub roughness: f64,
    /// The share of light that passes through the surface, as through glass, from 0 to 1.
    pub transmission: f64,
    /// The emitted light in linear RGB. It may be above 1.
    pub emissive: DVec3,
    /// How the opacity is applied.
    pub alpha_mode: AlphaMode,
    /// With [`AlphaMode::Mask`], the opacity below which the surface has holes.
    pub alpha_cutoff: f64,
    /// Whether the backs of triangles are drawn too.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is, without lighting, as suits a scan.
    pub unlit: bool,
    /// The thickness of the volume under the surface, in the coordinates of the mesh; 0 for a thin wall.
    pub thickness: f64,
    /// The distance in scene units over which the volume tints light fully; `None` if it is clear.
    pub attenuation_distance: Option<f64>,
    /// Lower levels of detail, the finest first. A viewer may show one of these materials in place of this one.
    pub levels: Vec<MaterialId>,
    /// The texture slots that are filled. [`Scene::textures_of`](crate::Scene::textures_of) finds their images.
    pub textures: Vec<TextureSlot>,
    /// Values of the older Phong model, such as `Ka`, by their MTL keywords.
    pub phong: Vec<(String, Vec<f64>)>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Material {
    /// How the list of what other formats would lose names [`double_sided`](Self::double_sided).
    pub const DOUBLE_SIDEDNESS: &str = "double-sidedness";

    /// The [`alpha_cutoff`](Self::alpha_cutoff) of a material that states none.
    pub const DEFAULT_ALPHA_CUTOFF: f64 = 0.5;

    /// A white, rough, non-metallic material.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            base_color: DVec4::ONE,
            metallic: 0.0,
            roughness: 1.0,
            transmission: 0.0,
            emissive: DVec3::ZERO,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: Self::DEFAULT_ALPHA_CUTOFF,
            double_sided: false,
            unlit: false,
            thickness: 0.0,
            attenuation_distance: None,
            levels: Vec::new(),
            textures: Vec::new(),
            phong: Vec::new(),
            carried: Carried::default(),
        }
    }

    /// Whether it says no more than having no material does: it has no name, is white, rough and not metal, and leaves
    /// colour and opacity to the vertices.
    pub fn is_blank(&self) -> bool {
        let factors = (self.base_color, self.metallic, self.roughness, self.transmission, self.emissive);
        self.name.is_empty()
            && factors == (DVec4::ONE, 0.0, 1.0, 0.0, DVec3::ZERO)
            && self.alpha_mode != AlphaMode::Mask
            && !self.double_sided
            && !self.unlit
            && self.textures.is_empty()
            && self.phong.is_empty()
            && self.levels.is_empty()
            && self.carried.lost_in("").is_empty()
    }

    /// How opaque its [`transmission`](Self::transmission) looks where only alpha can show it. Even clear glass reflects.
    pub fn opacity_of_glass(&self) -> f64 {
        const CLEAR_GLASS: f64 = 0.25;
        // A map, which is not read here, often keeps most of such a surface solid.
        let share = if self.slot(TextureRole::Transmission).is_some() { 0.0 } else { self.transmission };
        1.0 - (1.0 - CLEAR_GLASS) * (share * (1.0 - self.metallic)).clamp(0.0, 1.0)
    }

    /// The first texture slot that has `role`.
    pub fn slot(&self, role: TextureRole) -> Option<&TextureSlot> {
        self.textures.iter().find(|slot| slot.role == role)
    }

    /// The transform that all the textures on one UV set share, which could as well be applied to the UVs. `None` if
    /// they differ, or if it is the identity.
    pub fn shared_transform(&self, uv_set: usize) -> Option<UvTransform> {
        let mut transforms = self.textures.iter().filter(|slot| slot.uv_set == uv_set).map(|slot| slot.transform);
        let first = transforms.next()?;
        (first != UvTransform::IDENTITY && transforms.all(|other| other == first)).then_some(first)
    }
}

/// How a material's opacity is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaMode {
    /// Opacity is ignored.
    Opaque,
    /// Alpha testing: the surface has holes where its opacity is below a cutoff.
    Mask,
    /// Alpha blending: the surface is see-through.
    Blend,
}

/// A named choice of materials for the whole scene, such as one colourway of a product.
#[derive(Clone, Debug, Default)]
pub struct Variant {
    /// The name that a viewer offers.
    pub name: String,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

/// The material that a surface has in some [variants](Variant), in place of its own.
#[derive(Clone, Debug)]
pub struct VariantMapping {
    /// The material to show.
    pub material: MaterialId,
    /// The variants that show it.
    pub variants: Vec<VariantId>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}
