//! What the bytes of a model are spent on.

use foldhash::HashSet;
use mesh_core::{Scene, Warnings};
use serde_json::Value;

use super::accessors::Kind;
use super::carried::{Document, Original};
use super::container::Container;
use super::json::At;
use super::packed::Packed;
use crate::{CountingSink, Result, WriteOptions};

/// The bytes of a model, by what they hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// The image files.
    pub images: u64,
    /// Vertices, indices, morph targets, inverse bind matrices and instances.
    pub geometry: u64,
    /// The times and values of animation keys.
    pub clips: u64,
    /// The JSON, and the headers of the file.
    pub json: u64,
}

impl Sizes {
    /// The size of the whole file.
    pub fn total(&self) -> u64 {
        self.images + self.geometry + self.clips + self.json
    }
}

/// The sizes that `scene` has as a GLB with its images inside. It must be fit for glTF, as for writing.
pub fn glb_sizes(scene: &Scene, options: &WriteOptions) -> Result<Sizes> {
    let mut counter = CountingSink::default();
    let binary = super::write::write(scene, Container::Binary, &mut counter, options, &mut Warnings::default())?;
    Ok(Sizes { json: counter.bytes - binary.total(), ..binary })
}

/// How the `total` bytes of the files that `scene` was just read from are spent; `None` unless they are glTF. Images
/// must be loaded. What base64 adds to embedded data counts as JSON.
pub fn stored_gltf_sizes(scene: &Scene, total: u64) -> Option<Sizes> {
    let document = scene.carried.get::<Document>()?;
    let index = |value: &Value| value.as_u64().map(|number| number as usize);
    let image_views: HashSet<usize> =
        scene.images.iter().filter_map(|image| index(&Original::json(&image.carried)["bufferView"])).collect();
    let clips = Vec::from_iter(scene.clips.iter().map(|clip| Original::json(&clip.carried)));
    let samplers = clips.iter().filter_map(|clip| clip["samplers"].as_array()).flatten();
    let keys: HashSet<usize> = samplers.flat_map(|it| [&it["input"], &it["output"]]).filter_map(index).collect();

    // For each view, the bytes of all the accessors in it and of those that hold keys.
    let mut contents = vec![[0.0; 2]; document.views.len()];
    for (number, accessor) in document.accessors.iter().map(Packed::value).enumerate() {
        let Some([all, of_keys]) = index(&accessor["bufferView"]).and_then(|view| contents.get_mut(view)) else {
            continue;
        };
        let row = Kind::of_json(&At::root(&accessor)).map_or(0, |kind| kind.row_size());
        let bytes = accessor["count"].as_f64().unwrap_or(0.0) * row as f64;
        *all += bytes;
        *of_keys += if keys.contains(&number) { bytes } else { 0.0 };
    }
    let mut sizes = Sizes { images: image_bytes(scene).min(total), ..Sizes::default() };
    for (number, view) in
        document.views.iter().map(Packed::value).enumerate().filter(|(number, _)| !image_views.contains(number))
    {
        // A meshopt extension has the length of the compressed data.
        let mut compressed = view["extensions"].as_object().into_iter().flat_map(|extensions| extensions.values());
        let length = compressed.find_map(|it| it["byteLength"].as_u64()).or(view["byteLength"].as_u64());
        // Views may overlap.
        let length = length.unwrap_or(0).min(total - sizes.total());
        let [all, of_keys] = contents[number];
        let clips = ((length as f64 * of_keys / all) as u64).min(length);
        sizes.clips += clips;
        sizes.geometry += length - clips;
    }
    Some(Sizes { json: total - sizes.total(), ..sizes })
}

/// The bytes of the loaded images of `scene`, with each file counted once.
pub fn image_bytes(scene: &Scene) -> u64 {
    let mut seen = HashSet::default();
    let distinct = scene.images.iter().filter(|image| image.path.as_ref().is_none_or(|path| seen.insert(path)));
    distinct.map(|image| image.data.len() as u64).sum()
}
