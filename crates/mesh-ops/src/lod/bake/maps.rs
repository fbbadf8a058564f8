//! Makes a material of the painted texels, with a texture for each map that is not the same throughout.

use glam::DVec3;
use mesh_core::{AlphaMode, ColorSpace, Image, Material, MaterialId, Scene, Stream, Texture, TextureRole, TextureSlot};
use mesh_geom::parallel::Jobs;
use mesh_image::Picture;

use super::BakeReport;
use super::paint::{Painting, Texel};
use super::shading::Shaders;
use crate::{Error, Result};

/// A map whose bytes vary by no more than this is a factor.
const FLAT: u8 = 1;

/// The material is blended if at least this share of it is partly see-through. Engines draw a blended mesh without
/// sorting its triangles, which would spoil a solid model for the sake of a small window.
const MIN_BLENDED_SHARE: f64 = 0.25;
const PARTLY_SEE_THROUGH: std::ops::RangeInclusive<u8> = 16..=239;

/// A baked material, with its images as PNG files.
pub struct Baked {
    material: Material,
    /// Each with a name and the roles that it has.
    images: Vec<(&'static str, Vec<TextureRole>, Stream<u8>)>,
    pub report: BakeReport,
}

/// Picks one map's pixel from a texel.
type Pixel = fn(&Texel) -> [u8; 4];

fn opaque([red, green, blue]: [u8; 3]) -> [u8; 4] {
    [red, green, blue, u8::MAX]
}

impl Painting {
    /// For each channel of a map, its value if it has only one.
    fn constants(&self, pixel: Pixel) -> [Option<u8>; 4] {
        let [mut low, mut high] = [[u8::MAX; 4], [0; 4]];
        for values in self.texels.iter().map(pixel) {
            for channel in 0..4 {
                low[channel] = low[channel].min(values[channel]);
                high[channel] = high[channel].max(values[channel]);
            }
        }
        std::array::from_fn(|channel| (high[channel] - low[channel] <= FLAT).then_some(high[channel]))
    }

    fn alpha_mode(&self) -> AlphaMode {
        let opacities = || self.texels.iter().filter(|texel| texel.is_painted).map(|texel| texel.color[3]);
        let partly = opacities().filter(|opacity| PARTLY_SEE_THROUGH.contains(opacity)).count();
        if partly > 0 && partly as f64 >= MIN_BLENDED_SHARE * opacities().count() as f64 {
            AlphaMode::Blend
        } else if opacities().any(|opacity| opacity <= u8::MAX / 2) {
            AlphaMode::Mask
        } else {
            AlphaMode::Opaque
        }
    }

    fn png(&self, pixel: Pixel) -> Result<Stream<u8>> {
        let pixels = self.texels.iter().map(pixel).collect();
        let picture = Picture { width: self.size, height: self.size, pixels, color_space: ColorSpace::Linear };
        let png = if picture.is_opaque() { picture.to_rgb_png() } else { picture.to_png() };
        Ok(png.map_err(|error| Error::cannot_hold(error.to_string()))?.into())
    }
}

impl Baked {
    pub fn new(painting: &Painting, shaders: &Shaders, charts: usize) -> Result<Self> {
        use TextureRole::{BaseColor, Emissive, MetallicRoughness, Normal, Occlusion};
        let mut material = Material {
            alpha_mode: painting.alpha_mode(),
            double_sided: shaders.materials().any(|material| material.double_sided),
            unlit: shaders.materials().all(|material| material.unlit),
            ..Material::named("")
        };
        let mut maps: Vec<(&str, Vec<TextureRole>, Pixel)> = Vec::new();

        let color: Pixel = |texel| texel.color;
        match painting.constants(color) {
            [Some(red), Some(green), Some(blue), Some(alpha)] => {
                material.base_color = ColorSpace::Srgb.to_linear([red, green, blue, alpha]).as_dvec4();
            }
            _ => maps.push(("color", vec![BaseColor], color)),
        }

        let normal: Pixel = |texel| opaque(texel.normal);
        if !material.unlit && !matches!(painting.constants(normal), [Some(127 | 128), Some(127 | 128), ..]) {
            maps.push(("normal", vec![Normal], normal));
        }

        let finish: Pixel = |texel| opaque(texel.finish);
        let [occlusion, roughness, metallic, _] = painting.constants(finish);
        let mut roles = Vec::from_iter((occlusion != Some(u8::MAX)).then_some(Occlusion));
        if let (Some(roughness), Some(metallic)) = (roughness, metallic) {
            material.roughness = f64::from(roughness) / 255.0;
            material.metallic = f64::from(metallic) / 255.0;
        } else {
            material.metallic = 1.0;
            roles.push(MetallicRoughness);
        }
        if !roles.is_empty() {
            maps.push(("orm", roles, finish));
        }

        let emission: Pixel = |texel| opaque(texel.emission);
        material.emissive = DVec3::splat(painting.brightest_emission.into());
        match painting.constants(emission) {
            [Some(red), Some(green), Some(blue), _] => {
                material.emissive *= ColorSpace::Srgb.to_linear([red, green, blue, 0]).truncate().as_dvec3();
            }
            _ => maps.push(("emission", vec![Emissive], emission)),
        }

        let roles = maps.iter().flat_map(|(_, roles, _)| roles).copied().collect();
        let images = maps.into_iter().par_map(|(name, roles, pixel)| Ok((name, roles, painting.png(pixel)?)));
        let report = BakeReport { size: painting.size as u32, maps: roles, charts };
        Ok(Self { material, images: images.collect::<Result<_>>()?, report })
    }

    /// Adds the material and its textures to `scene`.
    pub fn add_to(&self, scene: &mut Scene, name: &str) -> MaterialId {
        let mut material = Material { name: name.to_owned(), ..self.material.clone() };
        for (map, roles, png) in &self.images {
            let image =
                scene.images.add(Image { name: format!("{name}_{map}"), data: png.clone(), ..Image::default() });
            let texture = scene.textures.add(Texture { image: Some(image), ..Texture::default() });
            material.textures.extend(roles.iter().map(|&role| TextureSlot::new(role, texture)));
        }
        scene.materials.add(material)
    }
}
