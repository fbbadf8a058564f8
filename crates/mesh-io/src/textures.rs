//! Loads texture files, and writes or references them beside an output.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use mesh_core::{
    Adjustment, Code, Image, ImageId, Sampler, SamplerId, Scene, Texture, TextureId, TextureUse, UniqueNames, Warning,
    Warnings, Wrap,
};
use mesh_image::{ColorSpace, Picture};

use crate::sink::file_name_part;
use crate::{Error, ErrorKind, ReadOptions, Result, Sink, WriteOptions};

/// Chooses the file for each image of an output.
///
/// Copies are named `STEM.NAME.EXT`, so that two outputs in one folder never overwrite each other's textures.
pub struct TextureFiles {
    reference: bool,
    names: UniqueNames,
    /// The paths of the scene's images in lower case. A copy must not overwrite one of them.
    originals: HashSet<String>,
}

impl TextureFiles {
    pub fn new(scene: &Scene, options: &WriteOptions) -> Self {
        let originals = scene.images.iter().filter_map(|image| image.path.as_deref()).map(lower_case).collect();
        Self { reference: options.reference_textures, names: UniqueNames::ignoring_case(), originals }
    }

    /// The relative path from the output to `image`. Unless the original can be referenced, a copy
    /// is written beside the output.
    pub fn place(&mut self, image: &Image, sink: &mut dyn Sink) -> Result<String> {
        let folder = sink.location().map_or(Path::new(""), |(folder, _)| folder);
        if let Some(path) = image.path.as_deref().filter(|path| self.reference || path.starts_with(folder))
            && let Some(relative) = relative_path(folder, path)
        {
            return Ok(relative);
        }
        if let Some(path) = sink.shared_textures().and_then(|shared| shared.find(&image.data)) {
            return Ok(path);
        }
        let (folder, stem) = sink.location().unwrap_or((Path::new(""), ""));
        let file = Path::new(image.reference.rsplit(['/', '\\']).next().unwrap_or_default());
        let own_extension = file.extension().map(|extension| file_name_part(&extension.to_string_lossy()));
        // An image of unknown encoding must not get the extension of one of the output's other
        // files.
        let own_extension =
            own_extension.filter(|extension| !["", "bin", "mtl"].contains(&extension.to_lowercase().as_str()));
        let extension =
            mesh_image::encoding(&image.data).map(|encoding| encoding.extension.to_owned()).or(own_extension);
        let name = file.file_stem().map_or(image.name.as_str().into(), |name| name.to_string_lossy());
        let name = file_name_part(name.strip_prefix(&format!("{stem}.")).unwrap_or(&name));
        let (suffix, path) = loop {
            let name = self.names.claim(if name.is_empty() { "image" } else { &name });
            let suffix = format!("{name}.{}", extension.as_deref().unwrap_or("dat"));
            let path = format!("{stem}.{suffix}");
            if !self.originals.contains(&lower_case(&folder.join(&path))) {
                break (suffix, path);
            }
        };
        sink.part(&suffix)?.write_all(&image.data)?;
        if let Some(shared) = sink.shared_textures() {
            shared.add(&image.data, &path);
        }
        Ok(path)
    }
}

fn lower_case(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// The path from `folder` to `file`, with forward slashes; `None` across drives, or for a name that
/// is not text.
fn relative_path(folder: &Path, file: &Path) -> Option<String> {
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(file.components().skip(shared)).map(|part| part.as_os_str().to_str());
    let path = parts.collect::<Option<Vec<_>>>()?.join("/");
    (shared > 0 && !path.contains(char::is_control)).then_some(path)
}

/// Makes the textures for a format in which a material names its images directly.
#[derive(Default)]
pub struct TextureTable {
    textures: foldhash::HashMap<(ImageId, bool), TextureId>,
    clamping_sampler: Option<SamplerId>,
}

impl TextureTable {
    /// The one texture that shows `image`, clamped to its edges or else repeating. It is added to `scene` on first use.
    pub fn texture(&mut self, scene: &mut Scene, image: ImageId, clamp: bool) -> TextureId {
        *self.textures.entry((image, clamp)).or_insert_with(|| {
            let clamping = Sampler { wrap: [Wrap::ClampToEdge; 2], ..Sampler::default() };
            let sampler = clamp.then(|| *self.clamping_sampler.get_or_insert_with(|| scene.samplers.add(clamping)));
            scene.textures.add(Texture { image: Some(image), sampler, ..Texture::default() })
        })
    }
}

/// Sets the path of `image`, and reads its data from there if the options ask for it.
pub fn load(image: &mut Image, path: PathBuf, options: &ReadOptions) -> Result<()> {
    let unreadable =
        |cause: String| Error::new(ErrorKind::Reference, format!("'{}' cannot be read: {cause}", image.reference));
    if options.load_images {
        image.data = std::fs::read(&path).map_err(|error| unreadable(error.to_string()))?.into();
        if image.data.is_empty() {
            return Err(unreadable("the file is empty".to_owned()));
        }
    }
    image.path = Some(path);
    Ok(())
}

/// An image without data, named after the file in `reference`.
pub fn named(reference: &str) -> Image {
    let file = reference.rsplit(['/', '\\']).next().unwrap_or(reference);
    let name = file.rsplit_once('.').map_or(file, |(stem, _)| stem).to_owned();
    Image { name, reference: reference.to_owned(), ..Image::default() }
}

/// Loads the image that was `found` for `reference`. If that fails, warns and returns an image
/// without data.
pub fn fetch(
    reference: &str,
    found: Result<PathBuf>,
    place: &str,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Image {
    let mut image = named(reference);
    if let Err(error) = found.and_then(|path| load(&mut image, path, options)) {
        warnings.push(Warning::from_error(Code::MissingTexture, "texture", error).at(place));
    }
    image
}

/// The pixels of `image`, or why it cannot be decoded.
pub fn decode(image: &Image, color_space: ColorSpace) -> std::result::Result<Picture, mesh_image::Error> {
    mesh_image::decode(&image.data, &image.reference, color_space)
}

/// An image as a material uses it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AdjustedImage {
    pub image: ImageId,
    pub adjustment: Adjustment,
}

impl AdjustedImage {
    pub fn of(texture: TextureUse) -> Self {
        Self { image: texture.image, adjustment: texture.adjustment }
    }

    /// Whether the image's file has the right values already.
    pub fn is_as_stored(self) -> bool {
        self.adjustment == Adjustment::NONE
    }

    /// The adjusted pixels, or why the image cannot be decoded.
    pub fn decode(self, scene: &Scene, color_space: ColorSpace) -> std::result::Result<Picture, mesh_image::Error> {
        Ok(self.adjustment.apply(decode(&scene.images[self.image], color_space)?))
    }
}
