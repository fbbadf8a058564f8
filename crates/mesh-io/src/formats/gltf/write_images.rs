//! Images: embedded, copied or referred to, and in an encoding that glTF allows.

use mesh_core::{Image, Scene};
use serde_json::Value;

use super::carried::{Original, patchable};
use super::container::Container;
use super::json::{Object, Patch};
use super::pack::Packer;
use super::write::{data_uri, encode_path};
use crate::textures::TextureFiles;
use crate::{Result, Sink, WriteOptions};

pub struct ImageStore<'s, 'p> {
    container: Container,
    reference: bool,
    replaces_source: bool,
    packer: &'s mut Packer<'p>,
    sink: &'s mut dyn Sink,
    files: TextureFiles,
    images: Vec<Object>,
}

/// `image` as it is if `allowed` accepts its bytes, else as a PNG.
pub fn encodable(image: &Image, allowed: fn(&[u8]) -> bool) -> std::result::Result<Image, mesh_image::Error> {
    if allowed(&image.data) {
        return Ok(image.clone());
    }
    Ok(Image { path: None, data: mesh_image::transcode_to_png(&image.data, &image.reference)?.into(), ..image.clone() })
}

impl<'s, 'p> ImageStore<'s, 'p> {
    pub fn new(
        scene: &Scene,
        container: Container,
        packer: &'s mut Packer<'p>,
        sink: &'s mut dyn Sink,
        options: &WriteOptions,
    ) -> Self {
        let reference = options.reference_textures;
        let files = TextureFiles::new(scene, options);
        Self { container, reference, replaces_source: options.replaces_source, packer, sink, files, images: Vec::new() }
    }

    /// Writes the source's own reference to `image` again if the output replaces the source, also where the file is
    /// missing or out of reach. Returns the image's number.
    pub fn keep_reference(&mut self, image: &Image) -> Option<usize> {
        let old = &*Original::json(&image.carried);
        // An image that was edited has no path.
        let is_referable = (self.reference && image.path.is_some()) || image.data.is_empty();
        let is_kept = self.replaces_source && old["uri"].is_string() && is_referable;
        is_kept.then(|| {
            let mut json = patchable(old);
            json.set_name(&image.name);
            self.images.push(json);
            self.images.len() - 1
        })
    }

    /// Stores an image that is [`encodable`], and returns its number. It is `core` if a texture names it without
    /// an extension.
    pub fn add(&mut self, image: &Image, core: bool) -> Result<usize> {
        let old = &*Original::json(&image.carried);
        let media_type = mesh_image::encoding(&image.data).unwrap_or(mesh_image::PNG).media_type;
        // Some engines take KTX2 as a core image. A view would need a `mimeType` that declares that fault.
        let undeclarable = core && old.get("mimeType").is_none() && !mesh_image::is_png_or_jpeg(&image.data);
        let has_folder = self.sink.location().is_some();
        let mut uri = None;
        let mut view = None;
        if self.replaces_source && old.get("bufferView").is_some() {
            view = Some(self.packer.view(&image.data, old));
        } else if self.replaces_source && old.get("uri").is_some_and(Value::is_null) {
            uri = Some(data_uri(media_type, &image.data));
        } else if has_folder && (self.container == Container::Text || (self.reference && image.path.is_some())) {
            uri = Some(encode_path(&self.files.place(image, self.sink)?));
        } else if self.container == Container::Text || undeclarable {
            uri = Some(data_uri(media_type, &image.data));
        } else {
            view = Some(self.packer.view(&image.data, old));
        }
        let mut json = patchable(old);
        json.set_name(&image.name);
        json.set_or_remove("mimeType", (view.is_some() || json.contains_key("mimeType")).then_some(media_type));
        json.set_or_remove("uri", uri);
        json.set_or_remove("bufferView", view);
        self.images.push(json);
        Ok(self.images.len() - 1)
    }

    pub fn finish(self) -> Vec<Object> {
        self.images
    }
}
