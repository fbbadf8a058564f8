//! `meshtool textures`

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mesh_core::{TextureRole, byte_size};
use mesh_ops::texture::images::{self, ASSIGNABLE_ROLES, Assignment, ImageFile, ImageReport, Images, PERFECT};
use mesh_pipeline::{Stage, steps};

use super::{Command, Entry, Request, Shared, Writes};
use crate::flags::values;

pub const ENTRY: Entry = Entry::of::<TextureFlags>(
    "textures",
    Writes::Always,
    "Resize and encode images, each to the smallest file that reaches a quality",
    "meshtool textures art/ --out-dir web --to glb --max-texture 1024",
);

/// The flags that say what becomes of images.
#[derive(clap::Args)]
pub struct TextureFlags {
    /// The file format of images [default: auto]
    #[arg(long, value_name = "FORMAT")]
    images: Option<ImageFormat>,
    /// The least SSIMULACRA2 score of a colour image, which also bounds normal and data maps; 100 is lossless
    /// [default: 70]
    #[arg(long, value_name = "SCORE", value_parser = |text: &str| values::number_within(text, 0.0..=PERFECT))]
    image_quality: Option<f64>,
    /// Shrink images so that no side is longer than this
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    max_texture: Option<u32>,
    /// Change only the images with these roles, such as base-color, normal or metallic-roughness
    #[arg(long, value_name = "ROLE", value_delimiter = ',', value_parser = role_parser(), hide_possible_values = true)]
    role: Vec<TextureRole>,
    /// Put an image file into the materials that a name, a glob or an index chooses
    #[arg(long, value_name = "MATERIAL:ROLE=FILE", value_parser = assignment)]
    set: Vec<Assignment>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ImageFormat {
    /// WebP, unless PNG or JPEG is smaller or the output is OBJ
    Auto,
    /// WebP, with EXT_texture_webp
    Webp,
    /// KTX2 with mipmaps, with KHR_texture_basisu; needs a build with the feature ktx2
    Ktx2,
    /// PNG or JPEG, whichever is smaller
    Plain,
    /// JPEG, or PNG for alpha and palettes
    Jpeg,
    /// PNG
    Png,
    /// Change only the images that are over the greatest size
    Keep,
}

impl TextureFlags {
    /// The options that the flags ask for, with `default_images` unless they name a format.
    pub fn options(&self, default_images: Images) -> images::Options {
        let mut options = images::Options::default();
        options.images = match self.images {
            None => default_images,
            Some(ImageFormat::Auto) => Images::Auto,
            Some(ImageFormat::Webp) => Images::Webp,
            Some(ImageFormat::Ktx2) => Images::Ktx2,
            Some(ImageFormat::Plain) => Images::Plain,
            Some(ImageFormat::Jpeg) => Images::Jpeg,
            Some(ImageFormat::Png) => Images::Png,
            Some(ImageFormat::Keep) => Images::Keep,
        };
        options.quality = self.image_quality.unwrap_or(options.quality);
        options.max_side = self.max_texture.map(|side| side as usize);
        options.roles = self.role.clone();
        options.assignments = self.set.clone();
        options
    }
}

impl Command for TextureFlags {
    fn request(&self, _: &Shared) -> Result<Request, String> {
        // Whoever only attaches a file has not asked for the other images to lose detail.
        let only_assigns = !self.set.is_empty() && self.image_quality.is_none() && self.max_texture.is_none();
        let options = self.options(if only_assigns { Images::Keep } else { Images::Auto });
        Ok(Stage::described(steps::Textures { options }, describe).into())
    }
}

fn role_named(name: &str) -> Option<TextureRole> {
    TextureRole::ALL.into_iter().find(|role| role.name() == name)
}

fn role_parser() -> impl TypedValueParser<Value = TextureRole> {
    PossibleValuesParser::new(TextureRole::ALL.map(TextureRole::name))
        .try_map(|name| role_named(&name).ok_or("no role"))
}

/// Parses `MATERIAL:ROLE=FILE`. The material and the file may hold colons and equals signs themselves.
fn assignment(text: &str) -> Result<Assignment, String> {
    for (equals, _) in text.match_indices('=') {
        if let Some((material, role)) = text[..equals].rsplit_once(':')
            && let Some(role) = role_named(role).filter(|role| ASSIGNABLE_ROLES.contains(role))
            && equals + 1 < text.len()
        {
            return Ok(Assignment { material: material.to_owned(), role, file: text[equals + 1..].into() });
        }
    }
    let roles = ASSIGNABLE_ROLES.map(TextureRole::name).join(", ");
    Err(format!("it must be MATERIAL:ROLE=FILE, where the role is one of {roles}"))
}

/// The total bytes, and a line for each image.
pub fn describe(report: &images::Report) -> Vec<String> {
    let [before, after] = [report.bytes_before, report.bytes_after].map(|bytes| byte_size(bytes as u64));
    let mut lines = vec![format!("images {before} -> {after}")];
    lines.extend(report.images.iter().map(describe_image));
    lines
}

fn describe_image(image: &ImageReport) -> String {
    let facts =
        |file: ImageFile| format!("{}x{} {} {}", file.width, file.height, file.format, byte_size(file.bytes as u64));
    let mut line = format!("'{}' ({}): {}", image.name, image.roles.join(", "), facts(image.before));
    match image.after {
        None => return line + " -> a factor",
        Some(after) if after == image.before => return line + ", unchanged",
        Some(after) => line += &format!(" -> {}, {}", facts(after), image.setting),
    }
    if let Some(score) = image.measured.score {
        line += &format!(", score {score:.1}");
    }
    if let Some(angle) = image.measured.angle {
        line += &format!(", mean angle {:.2} degrees", angle.mean);
    }
    if let Some(error) = image.measured.data_error {
        line += &format!(", mean error {:.2}/255", error.mean);
    }
    line
}
