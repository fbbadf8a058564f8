//! The images of an input, and where its bytes go.

use mesh_core::{Scene, byte_size};
use serde::Serialize;

use crate::text::terminal::table;

#[derive(Serialize)]
pub struct ImageInfo<'a> {
    name: &'a str,
    /// `None` for an embedded image.
    file: Option<&'a str>,
    /// What the materials use it for, each once.
    roles: Vec<&'static str>,
    /// The usual extension of its file format.
    encoding: Option<String>,
    width: Option<usize>,
    height: Option<usize>,
    /// `None` if its file was not found.
    bytes: Option<usize>,
}

pub fn images(scene: &Scene) -> Vec<ImageInfo<'_>> {
    let mut images = Vec::new();
    for image in &scene.images {
        let pixels = mesh_image::dimensions(&image.data, &image.reference).ok();
        let by_name = || Some(std::path::Path::new(&image.reference).extension()?.to_str()?.to_lowercase());
        images.push(ImageInfo {
            name: &image.name,
            file: Some(&image.reference[..]).filter(|file| !file.is_empty()),
            roles: Vec::new(),
            encoding: mesh_image::encoding(&image.data).map(|it| it.extension.to_owned()).or_else(by_name),
            width: pixels.map(|[width, _]| width),
            height: pixels.map(|[_, height]| height),
            bytes: Some(image.data.len()).filter(|&bytes| bytes > 0),
        });
    }
    for slot in scene.materials.iter().flat_map(|material| &material.textures) {
        for image in scene.textures[slot.texture].images() {
            let roles = &mut images[image.index()].roles;
            if !roles.contains(&slot.role.name()) {
                roles.push(slot.role.name());
            }
        }
    }
    images
}

pub fn image_table(images: &[ImageInfo]) -> Vec<String> {
    let mut rows = vec![["#", "image", "role", "pixels", "type", "bytes"].map(str::to_owned).to_vec()];
    for (number, image) in images.iter().enumerate() {
        let pixels = image.width.zip(image.height).map(|(width, height)| format!("{width} x {height}"));
        rows.push(vec![
            number.to_string(),
            image.file.map_or_else(|| format!("{} (embedded)", image.name).trim_start().to_owned(), str::to_owned),
            if image.roles.is_empty() { "unused".to_owned() } else { image.roles.join(", ") },
            pixels.unwrap_or("-".to_owned()),
            image.encoding.clone().unwrap_or("-".to_owned()),
            image.bytes.map_or("missing".to_owned(), |bytes| byte_size(bytes as u64)),
        ]);
    }
    table(&rows)
}

/// The bytes of an input with all the files that it refers to.
#[derive(Serialize)]
pub struct Bytes {
    total: u64,
    images: u64,
    /// This and `clips` are known only for glTF.
    geometry: Option<u64>,
    clips: Option<u64>,
    /// The JSON of a glTF, and in other formats all but the images.
    other: u64,
}

impl Bytes {
    pub fn of(scene: &Scene, total: u64) -> Self {
        match mesh_io::stored_gltf_sizes(scene, total) {
            Some(sizes) => Self {
                total,
                images: sizes.images,
                geometry: Some(sizes.geometry),
                clips: Some(sizes.clips),
                other: sizes.json,
            },
            None => {
                let images = mesh_io::image_bytes(scene).min(total);
                Self { total, images, geometry: None, clips: None, other: total - images }
            }
        }
    }

    pub fn line(&self) -> String {
        let mut parts = vec![
            ("images", self.images),
            ("geometry", self.geometry.unwrap_or(0)),
            ("clips", self.clips.unwrap_or(0)),
            (if self.geometry.is_some() { "JSON" } else { "model" }, self.other),
        ];
        parts.retain(|&(_, bytes)| bytes > 0);
        parts.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        let share = |bytes: u64| 100.0 * bytes as f64 / self.total as f64;
        let parts =
            Vec::from_iter(parts.iter().map(|&(name, it)| format!("{name} {} ({:.0}%)", byte_size(it), share(it))));
        let total = format!("stored in {}", byte_size(self.total));
        if parts.len() > 1 { format!("{total}: {}", parts.join(", ")) } else { total }
    }
}
