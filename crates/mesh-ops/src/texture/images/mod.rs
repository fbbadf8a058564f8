//! Resizes and encodes the images of a scene's materials, each to the smallest file that reaches a quality.
//!
//! What the materials read from an image decides how it is filtered and judged; see [`mesh_image::compress`]. An image
//! that no material uses is left alone.

mod assign;
mod factors;
mod uses;

pub use assign::{ASSIGNABLE_ROLES, Assignment, assign};
use mesh_core::{
    AlternativeImage, Code, ErrorKind, Image, ImageId, Remedy, Scene, Setting, TextureRole, Usage, Warnings,
};
use mesh_geom::parallel::Jobs;
use mesh_image::compress::{self, Compressed, Target};
pub use mesh_image::compress::{DEFAULT_QUALITY, Deviation, Measured, PERFECT};
use mesh_image::{Encoding, JPEG, KTX2, PNG, Picture, WEBP};
use serde::Serialize;
use uses::Uses;

use crate::{Error, Result};

/// The most memory, by [`Job::memory`], of the images that are worked on at one time, at any thread count.
const MAX_MEMORY_AT_ONCE: usize = 850 << 20;
/// How far the values of a flat image may stray, in steps of 1/255. That allows for dithering and for JPEG's errors.
const FLAT_TOLERANCE: u8 = 1;
/// The side of the image that stands for a flat one where no factor can. It is one block of a GPU's compression.
const FLAT_SIDE: usize = 4;
/// A colour image of at most this many texels is kept exact: each covers much of a model, and little can be saved.
const MAX_TINY_TEXELS: usize = 64 * 64;
/// An image is encoded again in the format that it has only if that leaves at most this share of its bytes.
const WORTHWHILE_SHARE: f64 = 0.9;
/// About how many bytes of JSON it takes to declare an image format that is an extension.
const EXTENSION_BYTES: usize = 128;

/// The file format of the images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Images {
    /// WebP, or PNG or JPEG where that is smaller. KTX2 stays KTX2, since it was chosen to save a GPU's memory.
    #[default]
    Auto,
    /// WebP, which glTF holds with `EXT_texture_webp`.
    Webp,
    /// KTX2 with mipmaps, which glTF holds with `KHR_texture_basisu`, or PNG where that cannot hold the image.
    Ktx2,
    /// PNG or JPEG, whichever is smaller. glTF needs no extension for them.
    Plain,
    /// JPEG, or PNG where that cannot hold the image.
    Jpeg,
    /// PNG.
    Png,
    /// The format that each image has. Only an image that is over the greatest size is changed.
    Keep,
}

impl Images {
    /// Whether an image in this `format` is changed only if it is over the greatest size.
    fn keeps(self, format: Option<Encoding>) -> bool {
        self == Self::Keep || (self == Self::Auto && format == Some(KTX2))
    }
}

/// What to do with the images.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Their file format.
    pub images: Images,
    /// The least SSIMULACRA2 score of a colour image, up to [`PERFECT`], which is lossless. The bounds for normal and
    /// data maps follow from it; see [`Measured::quality`].
    pub quality: f64,
    /// The most pixels along a side. The quality is measured against the image at that size.
    pub max_side: Option<usize>,
    /// Only the images that have one of these roles are changed. An empty list chooses all.
    pub roles: Vec<TextureRole>,
    /// Image files to put into materials first. [`assign`] does that, and [`encode_images`] ignores them.
    pub assignments: Vec<Assignment>,
}

impl Default for Options {
    fn default() -> Self {
        let (images, max_side, roles, assignments) = Default::default();
        Self { images, quality: DEFAULT_QUALITY, max_side, roles, assignments }
    }
}

/// What became of the images.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The bytes of all the images that materials use, chosen or not, before.
    pub bytes_before: usize,
    /// The same afterwards.
    pub bytes_after: usize,
    /// Each chosen image.
    pub images: Vec<ImageReport>,
}

/// What became of one image.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ImageReport {
    /// Its name, or else its file's, or else its number.
    pub name: String,
    /// What the materials use it for.
    pub roles: Vec<&'static str>,
    /// The source.
    pub before: ImageFile,
    /// The result; `None` if the image was flat and became a factor of its materials.
    pub after: Option<ImageFile>,
    /// The encoder's setting in words, or "unchanged", or "factor".
    pub setting: String,
    /// How close the result is to the source.
    #[serde(flatten)]
    pub measured: Measured,
}

/// The facts of an image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ImageFile {
    /// The usual extension of its format, or "other".
    pub format: &'static str,
    /// Its width in pixels.
    pub width: usize,
    /// Its height in pixels.
    pub height: usize,
    /// Its length.
    pub bytes: usize,
}

impl ImageFile {
    fn of(data: &[u8], [width, height]: [usize; 2]) -> Self {
        Self { format: mesh_image::encoding(data).map_or("other", |it| it.extension), width, height, bytes: data.len() }
    }
}

/// One image to work on.
struct Job {
    id: ImageId,
    name: String,
    size: [usize; 2],
    uses: Uses,
}

impl Job {
    /// About how many bytes the work takes at its peak. Scoring takes the most for each pixel, but of a bounded sample.
    fn memory(&self, images: Images) -> usize {
        const ENCODING_BYTES_PER_PIXEL: usize = 16;
        const KTX2_BYTES_PER_PIXEL: usize = 70;
        const SCORING_BYTES_PER_PIXEL: usize = 150;
        const SCORED_PIXELS: usize = 1 << 20;
        let pixels = self.size[0] * self.size[1];
        let per_pixel = if images == Images::Ktx2 { KTX2_BYTES_PER_PIXEL } else { ENCODING_BYTES_PER_PIXEL };
        pixels * per_pixel + pixels.min(SCORED_PIXELS) * SCORING_BYTES_PER_PIXEL
    }
}

/// What a [`Job`] made.
#[derive(Default)]
struct Outcome {
    /// The new file; `None` if the image stays as it is.
    file: Option<Compressed>,
    /// The one value of a flat image.
    flat: Option<[u8; 4]>,
}

/// Resizes and encodes the images that `options` choose. A damaged or an oversized image is an error, which leaves the
/// scene as it was.
pub fn encode_images(scene: &mut Scene, options: &Options, warnings: &mut Warnings) -> Result<Report> {
    let bytes_before = used_bytes(scene);
    let jobs = jobs(scene, options, warnings)?;
    let mut outcomes = Vec::new();
    for wave in waves(&jobs, options.images) {
        for outcome in wave.iter().par_map(|job| work(&scene.images[job.id], job, options)) {
            outcomes.push(outcome?);
        }
    }

    let usage = Usage::of(scene);
    let mut flats = vec![None; scene.images.len()];
    for (job, outcome) in jobs.iter().zip(&outcomes) {
        flats[job.id] = outcome.flat;
    }
    factors::fold_flat_images(scene, &flats);
    let is_shown = scene.images.mark(scene.materials.iter().flat_map(|it| scene.textures_of(it)).map(|it| it.image));
    let mut stands_alone = vec![false; scene.images.len()];
    let mut images = Vec::new();
    for (job, outcome) in jobs.into_iter().zip(outcomes) {
        let image = &mut scene.images[job.id];
        let before = ImageFile::of(&image.data, job.size);
        let mut report = ImageReport {
            name: job.name,
            roles: job.uses.roles.iter().map(|role| role.name()).collect(),
            before,
            after: Some(before),
            setting: "unchanged".to_owned(),
            measured: Measured::exact(&job.uses.purpose),
        };
        if !is_shown[job.id] {
            report.after = None;
            report.setting = "factor".to_owned();
            report.measured = Measured::default();
        } else if let Some(file) = outcome.file {
            report.after = Some(ImageFile::of(&file.bytes, file.size));
            report.setting = file.setting;
            report.measured = file.measured;
            stands_alone[job.id] = options.images != Images::Keep
                || mesh_image::encoding(&file.bytes) != mesh_image::encoding(&image.data);
            image.data = file.bytes.into();
            image.path = None;
        }
        images.push(report);
    }
    declare_formats(scene, &stands_alone);
    scene.rebuilt |= images.iter().any(|image| image.after != Some(image.before));
    scene.remove_orphans(&usage);
    Ok(Report { bytes_before, bytes_after: used_bytes(scene), images })
}

/// The bytes of the images that the textures of materials have, in any format.
fn used_bytes(scene: &Scene) -> usize {
    let slots = scene.materials.iter().flat_map(|material| &material.textures);
    let is_used = scene.images.mark(slots.flat_map(|slot| scene.textures[slot.texture].images()));
    scene.images.entries().filter(|&(id, _)| is_used[id]).map(|(_, image)| image.data.len()).sum()
}

fn jobs(scene: &Scene, options: &Options, warnings: &mut Warnings) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for ((id, image), uses) in scene.images.entries().zip(uses::of_images(scene, options.images == Images::Keep)) {
        let is_chosen = |role| options.roles.is_empty() || options.roles.contains(role);
        // The reader has warned of a missing image.
        if !uses.roles.iter().any(is_chosen) || image.data.is_empty() {
            continue;
        }
        let known_name = [&image.name, &image.reference].into_iter().find(|name| !name.is_empty());
        let name = known_name.map_or_else(|| id.index().to_string(), String::clone);
        match mesh_image::dimensions(&image.data, &image.reference) {
            Ok(size) => jobs.push(Job { id, name, size, uses }),
            Err(cause @ (mesh_image::Error::NotBuilt { .. } | mesh_image::Error::Unsupported(_))) => {
                if options.max_side.is_some() || !options.images.keeps(mesh_image::encoding(&image.data)) {
                    let message = format!("it stays as it is, since {cause}");
                    warnings.add_at(Code::Skipped, format!("image '{name}'"), message);
                }
            }
            Err(cause) => return Err(failure(&name, cause)),
        }
    }
    Ok(jobs)
}

/// Cuts `jobs` into runs of at most [`MAX_MEMORY_AT_ONCE`], or of one image.
fn waves(jobs: &[Job], images: Images) -> Vec<&[Job]> {
    let mut waves = Vec::new();
    let mut start = 0;
    let mut memory = 0;
    for (index, job) in jobs.iter().enumerate() {
        if index > start && memory + job.memory(images) > MAX_MEMORY_AT_ONCE {
            waves.push(&jobs[start..index]);
            start = index;
            memory = 0;
        }
        memory += job.memory(images);
    }
    waves.push(&jobs[start..]);
    waves
}

fn failure(name: &str, cause: mesh_image::Error) -> Error {
    let error = match cause {
        mesh_image::Error::TooLarge { .. } => Error::too_large(cause.to_string()),
        mesh_image::Error::TooLongToEncode { limit, .. } => {
            Error::cannot_hold(cause.to_string()).with_remedy(Remedy::Set(Setting::MaxTexture, limit.to_string()))
        }
        mesh_image::Error::NotBuilt { .. } => {
            Error::new(ErrorKind::Unsupported, format!("it cannot be encoded: {cause}"))
        }
        mesh_image::Error::Encode(_) => Error::cannot_hold(format!("it cannot be encoded: {cause}")),
        _ => Error::invalid(format!("it is damaged: {cause}")),
    };
    error.at(format!("image '{name}'"))
}

/// The pixels of `image`. Decoders make up the rest of a JPEG that was cut short, so that is tested first.
fn decode(image: &Image, color_space: mesh_image::ColorSpace) -> std::result::Result<Picture, mesh_image::Error> {
    if mesh_image::is_png_or_jpeg(&image.data) && mesh_image::is_truncated(&image.data) {
        return Err(mesh_image::Error::Decode("the file ends too early".to_owned()));
    }
    mesh_image::decode(&image.data, &image.reference, color_space)
}

fn work(image: &Image, job: &Job, options: &Options) -> Result<Outcome> {
    let failed = |cause| failure(&job.name, cause);
    let source_format = mesh_image::encoding(&image.data);
    let max_side = options.max_side.unwrap_or(usize::MAX);
    let fits = job.size.iter().all(|&side| side <= max_side);
    let is_kept = options.images.keeps(source_format);
    let mut purpose = job.uses.purpose;
    purpose.palette = job.uses.is_palette(job.size);
    // No setting of KTX2 is lossless, so there a tiny image only keeps its size.
    let is_tiny = purpose.color && job.size[0] * job.size[1] <= MAX_TINY_TEXELS;
    let target = target(options.images, source_format);
    purpose.lossless |= is_tiny && target != Target::Ktx2;
    let mut picture = decode(image, purpose.color_space()).map_err(failed)?;
    if is_kept && fits {
        return Ok(Outcome::default());
    }

    let tolerance = if options.quality < PERFECT && !purpose.lossless { FLAT_TOLERANCE } else { 0 };
    let flat = if is_kept { None } else { purpose.flat_value(&picture, tolerance) };
    if let Some(value) = flat {
        picture = Picture::filled(FLAT_SIDE, FLAT_SIDE, value, picture.color_space);
        purpose.lossless = true;
    }
    let mut settings = compress::Options::new(target);
    settings.quality = options.quality;
    settings.max_side = max_side;
    settings.may_shrink = !is_kept && !is_tiny && !job.uses.shows_texels;
    let file = compress::compress(picture, &purpose, &settings).map_err(failed)?;

    let new_format = mesh_image::encoding(&file.bytes);
    let is_source_better = match (options.images, source_format) {
        _ if source_format == new_format => file.bytes.len() as f64 > WORTHWHILE_SHARE * image.data.len() as f64,
        (Images::Auto, Some(PNG | JPEG)) => image.data.len() <= file.bytes.len() + EXTENSION_BYTES,
        (Images::Plain, Some(PNG | JPEG)) | (Images::Jpeg, Some(JPEG)) => image.data.len() <= file.bytes.len(),
        _ => false,
    };
    Ok(Outcome { file: if fits && is_source_better { None } else { Some(file) }, flat })
}

fn target(images: Images, source_format: Option<Encoding>) -> Target {
    match (images, source_format) {
        (Images::Ktx2, _) | (Images::Auto | Images::Keep, Some(KTX2)) => Target::Ktx2,
        (Images::Auto, _) => Target::Web,
        (Images::Webp, _) | (Images::Keep, Some(WEBP)) => Target::Webp,
        (Images::Jpeg, _) | (Images::Keep, Some(JPEG)) => Target::Jpeg,
        (Images::Plain, _) => Target::Plain,
        (Images::Png | Images::Keep, _) => Target::Png,
    }
}

/// Makes each texture that shows an image that `stands_alone` name no other, and name that by the extension that its
/// format needs.
fn declare_formats(scene: &mut Scene, stands_alone: &[bool]) {
    for texture in &mut scene.textures {
        let Some(image) = texture.shown_image().filter(|&image| stands_alone[image]) else {
            texture.alternatives.retain(|alternative| !stands_alone[alternative.image]);
            continue;
        };
        let extension = match mesh_image::encoding(&scene.images[image].data) {
            Some(WEBP) => Some("EXT_texture_webp"),
            Some(KTX2) => Some("KHR_texture_basisu"),
            _ => None,
        };
        texture.image = extension.is_none().then_some(image);
        texture.alternatives = Vec::from_iter(extension.map(|name| AlternativeImage { extension: name.into(), image }));
    }
}
