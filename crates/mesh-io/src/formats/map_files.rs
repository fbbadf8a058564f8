//! Writes the texture maps of a format whose readers take only plain images, as MuJoCo's and USD's do.

use foldhash::HashMap;
use mesh_core::{Code, Image, Scene, TextureRole, TextureUse, Warnings};
use mesh_geom::parallel::Jobs;
use mesh_image::ColorSpace;

use super::obj::write_maps::{self, Content, MapFile};
use crate::textures::{AdjustedImage, TextureFiles};
use crate::{Result, Sink, WriteOptions};

/// The image, what is taken of it, and the bits of the strength that is applied to a normal map.
type Key = (AdjustedImage, Content, u64);

type Converted = std::result::Result<Option<Image>, mesh_image::Error>;

/// The files of the maps of one output. Each is written once.
pub struct MapFiles<'a> {
    scene: &'a Scene,
    /// The file extensions of the encodings that the format takes. Other images become PNG.
    encodings: &'static [&'static str],
    files: TextureFiles,
    paths: HashMap<Key, Option<String>>,
    /// The files that were made ahead of their use.
    prepared: HashMap<Key, Converted>,
}

impl<'a> MapFiles<'a> {
    pub fn new(scene: &'a Scene, encodings: &'static [&'static str], options: &WriteOptions) -> Self {
        let files = TextureFiles::new(scene, options);
        Self { scene, encodings, files, paths: HashMap::default(), prepared: HashMap::default() }
    }

    /// Converts the whole images of these colour maps on all threads, so that [`path`](Self::path) need not.
    pub fn prepare<'t>(&mut self, textures: impl Iterator<Item = TextureUse<'t>>) {
        let sources = Vec::from_iter(foldhash::HashSet::from_iter(textures.map(AdjustedImage::of)));
        let convert = |source| ((source, Content::Whole, 1.0_f64.to_bits()), self.image(source, Content::Whole, 1.0));
        self.prepared = sources.into_iter().par_map(convert).collect();
    }

    /// The relative path of a file with the `content` of `texture`. `None` if its image is missing or cannot be read,
    /// or if the map would change nothing.
    pub fn path(
        &mut self,
        texture: TextureUse,
        content: Content,
        sink: &mut dyn Sink,
        warnings: &mut Warnings,
    ) -> Result<Option<String>> {
        let is_normal_map = matches!(texture.role, TextureRole::Normal | TextureRole::Bump);
        let strength = if is_normal_map { texture.strength } else { 1.0 };
        let source = AdjustedImage::of(texture);
        let key = (source, content, strength.to_bits());
        if let Some(known) = self.paths.get(&key) {
            return Ok(known.clone());
        }
        let path = match self.prepared.remove(&key).unwrap_or_else(|| self.image(source, content, strength)) {
            Ok(image) => image.map(|image| self.files.place(&image, sink)).transpose()?,
            Err(cause) => {
                warnings.add(Code::LostMaterial, format!("image {} cannot be made a PNG: {cause}", source.image));
                None
            }
        };
        Ok(self.paths.entry(key).or_insert(path).clone())
    }

    fn image(&self, source: AdjustedImage, content: Content, strength: f64) -> Converted {
        let original = &self.scene.images[source.image];
        // Reading has warned of a missing image.
        if original.data.is_empty() {
            return Ok(None);
        }
        let image = match write_maps::file(self.scene, source, content)? {
            MapFile::Original => original.clone(),
            MapFile::Made(image) => image,
            MapFile::Needless => return Ok(None),
        };
        let is_taken = mesh_image::encoding(&image.data).is_some_and(|it| self.encodings.contains(&it.extension));
        if is_taken && strength == 1.0 {
            return Ok(Some(image));
        }
        let mut picture = crate::textures::decode(&image, ColorSpace::Linear)?;
        if strength != 1.0 {
            for pixel in &mut picture.pixels {
                scale_normal(pixel, strength as f32);
            }
        }
        Ok(Some(Image { path: None, data: picture.to_png()?.into(), ..image }))
    }
}

/// Makes the slope of a normal map's pixel `strength` times as steep.
fn scale_normal(pixel: &mut [u8; 4], strength: f32) {
    let normal = glam::Vec3::from([0, 1, 2].map(|channel| f32::from(pixel[channel]) / 127.5 - 1.0));
    let scaled = (normal * glam::Vec3::new(strength, strength, 1.0)).normalize_or(glam::Vec3::Z);
    pixel[..3].copy_from_slice(&scaled.to_array().map(|component| ((component + 1.0) * 127.5).round() as u8));
}
