//! The step that resizes and encodes images.

use std::path::Path;

use mesh_core::{Code, Image};
use mesh_io::Format;
use mesh_ops::texture::images::{self, Images};

use crate::files::PathText;
use crate::{Asset, Context, Error, Needs, Result, Step};

/// Puts loose image files into materials, and gives each image the smallest file that reaches a quality.
#[derive(Clone, Debug, Default)]
pub struct Textures {
    /// How to do it.
    pub options: images::Options,
}

impl Step for Textures {
    const NAME: &'static str = "textures";
    type Report = images::Report;

    fn needs(&self) -> Needs {
        let files = self.options.assignments.iter().map(|assignment| assignment.file.clone()).collect();
        Needs { images: true, files, ..Needs::keeping_colliders() }
    }

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        let scene = &mut asset.scene;
        for assignment in &self.options.assignments {
            images::assign(scene, assignment, read_image(&assignment.file, context)?)?;
        }
        if context.capabilities(scene).is_some_and(|format| !format.materials) {
            context.warnings.add(Code::Skipped, "the output format holds no textures");
            return Ok(images::Report::default());
        }
        let mut options = self.options.clone();
        if context.output_format == Some(Format::Obj) {
            if matches!(options.images, Images::Webp | Images::Ktx2) {
                context
                    .warnings
                    .add(Code::Skipped, "programs that read OBJ lack that image format, so PNG and JPEG are used");
            }
            if matches!(options.images, Images::Auto | Images::Webp | Images::Ktx2) {
                options.images = Images::Plain;
            }
        } else {
            // The writer would otherwise combine maps after they were encoded, and store the results as PNG.
            mesh_io::combine_maps_for_gltf(scene, context.warnings)?;
        }
        images::encode_images(scene, &options, context.warnings)
    }
}

fn read_image(path: &Path, context: &mut Context) -> Result<Image> {
    context.dependencies.files.push(path.to_owned());
    let unreadable = |error| Error::from(error).context(format!("reading '{}'", path.shown()));
    // This looks at the start of the file alone, so a device or a huge file of another kind is never read to its end.
    if !mesh_io::is_image_file(path).map_err(unreadable)? {
        return Err(Error::invalid(format!("'{}' is not an image", path.shown())));
    }
    Ok(Image {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        reference: path.shown().into_owned(),
        path: Some(path.canonicalize().map_err(unreadable)?),
        data: std::fs::read(path).map_err(unreadable)?.into(),
        ..Image::default()
    })
}
