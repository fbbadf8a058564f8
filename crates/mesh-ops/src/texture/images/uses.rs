//! Finds what the materials of a scene read from each image.

use mesh_core::{
    Adjustment, AlphaMode, Channels, ColorSpace, Filter, Material, Scene, Surface, TextureRole, TextureSlot,
};
use mesh_image::Picture;
use mesh_image::compress::{Opacity, Purpose};

/// A triangle whose UVs cover less than this share of an image looks up one colour, or one line of a gradient. It is
/// a sixteenth of a texel at 4096 by 4096.
const COLLAPSED_UV_AREA: f64 = 1.0 / (16.0 * 4096.0 * 4096.0);
/// An image that is magnified without filtering is pixel art, if it has at most this many texels.
const MAX_PIXEL_ART_TEXELS: usize = 512 * 512;

/// All the uses of one image.
#[derive(Clone, Default)]
pub struct Uses {
    /// Its roles, each once.
    pub roles: Vec<TextureRole>,
    pub purpose: Purpose,
    /// Whether a sampler magnifies it without filtering.
    pub shows_texels: bool,
    /// The triangles that it is mapped to.
    triangles: TriangleCounts,
}

#[derive(Clone, Copy, Default)]
struct TriangleCounts {
    all: usize,
    /// Those with at most [`COLLAPSED_UV_AREA`].
    collapsed: usize,
}

impl Uses {
    /// Whether single texels of the image are looked up, given its size.
    pub fn is_palette(&self, [width, height]: [usize; 2]) -> bool {
        2 * self.triangles.collapsed > self.triangles.all
            || (self.shows_texels && width * height <= MAX_PIXEL_ART_TEXELS)
    }

    fn add(&mut self, slot: &TextureSlot, material: &Material) {
        use TextureRole::{BaseColor, Bump, ClearcoatNormal, Normal, Opacity as OpacityMap};
        if !self.roles.contains(&slot.role) {
            self.roles.push(slot.role);
        }
        let purpose = &mut self.purpose;
        purpose.color |= slot.color_space() == Some(ColorSpace::Srgb);
        let data_channels: &[usize] = match (slot.role, slot.channels()) {
            _ if slot.adjustment != Adjustment::NONE => &[0, 1, 2, 3],
            (BaseColor, _) => {
                purpose.opacity = match (material.alpha_mode, purpose.opacity) {
                    (AlphaMode::Mask, _) => Opacity::Masked((material.alpha_cutoff * 255.0).ceil() as u8),
                    (AlphaMode::Blend, Opacity::Ignored) => Opacity::Blended,
                    (_, known) => known,
                };
                &[]
            }
            (Normal | ClearcoatNormal, _) => {
                purpose.normal = true;
                &[]
            }
            (OpacityMap | Bump, _) => &[0, 1, 2, 3],
            (_, None) => {
                purpose.lossless = true;
                &[0, 1, 2, 3]
            }
            (_, Some(Channels::Rgb)) if slot.color_space() == Some(ColorSpace::Srgb) => &[],
            (_, Some(Channels::Rgb | Channels::Single)) => &[0, 1, 2],
            (_, Some(Channels::Red)) => &[0],
            (_, Some(Channels::Green)) => &[1],
            (_, Some(Channels::GreenBlue)) => &[1, 2],
            (_, Some(Channels::Alpha | Channels::Rgba)) => &[Picture::ALPHA],
        };
        for &channel in data_channels {
            purpose.data[channel] = true;
        }
    }

    /// Counts every channel as read.
    fn keep_all_channels(&mut self) {
        let is_read = self.purpose.channels();
        for (is_data, is_read) in self.purpose.data.iter_mut().zip(is_read) {
            *is_data |= !is_read;
        }
    }
}

/// The uses of each image. Of the formats that a texture has, only the one that is shown counts. But if the images
/// `are_kept` in their formats, all count, and so do the channels that no material reads.
pub fn of_images(scene: &Scene, are_kept: bool) -> Vec<Uses> {
    let images_of =
        |slot: &TextureSlot| scene.textures[slot.texture].images().take(if are_kept { usize::MAX } else { 1 });
    let mut uses = vec![Uses::default(); scene.images.len()];
    for material in &scene.materials {
        for slot in &material.textures {
            let filter = scene.textures[slot.texture].sampler.and_then(|sampler| scene.samplers[sampler].mag_filter);
            for image in images_of(slot) {
                uses[image].add(slot, material);
                uses[image].shows_texels |= filter == Some(Filter::Nearest);
            }
        }
    }
    for surface in scene.surfaces() {
        let mut by_uv_set = vec![None; surface.uv_sets.len()];
        for slot in surface.possible_materials(&scene.materials).flat_map(|id| &scene.materials[id].textures) {
            let Some(known) = by_uv_set.get_mut(slot.uv_set) else { continue };
            let counts = *known.get_or_insert_with(|| count_triangles(surface, slot.uv_set));
            for image in images_of(slot) {
                uses[image].triangles.all += counts.all;
                uses[image].triangles.collapsed += counts.collapsed;
            }
        }
    }
    // An extension that is not understood may read any channel.
    if are_kept || scene.has_pinned_indices() {
        for image in &mut uses {
            image.keep_all_channels();
        }
    }
    uses
}

fn count_triangles(surface: &Surface, uv_set: usize) -> TriangleCounts {
    let (Some(uvs), false) = (surface.uv_set(uv_set), surface.triangles().is_empty()) else {
        return TriangleCounts::default();
    };
    let is_collapsed = |corners: &&[u32; 3]| {
        let [a, b, c] = corners.map(|vertex| uvs[vertex as usize].as_dvec2());
        (b - a).perp_dot(c - a).abs() / 2.0 <= COLLAPSED_UV_AREA
    };
    let triangles = surface.corner_vertices().as_chunks().0;
    TriangleCounts { all: triangles.len(), collapsed: triangles.iter().filter(is_collapsed).count() }
}
