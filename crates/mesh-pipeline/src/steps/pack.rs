//! The step that makes the smallest glTF within a tolerance, by running the others that make one smaller.

use mesh_io::{Sizes, WriteOptions};
use mesh_ops::Storage;
use mesh_ops::geometry::optimize::Order;
use mesh_ops::scene::{fit, join, prune};
use mesh_ops::texture::images::{self, Images};
use serde::Serialize;

use super::quantize::conform_to_gltf;
use super::{Join, Optimize, Prune, Quantize, Textures};
use crate::{Asset, Context, Needs, Result, Step};

/// Runs [`Prune`], [`Join`] if asked to, [`Quantize`], [`Optimize`] for size, and [`Textures`].
#[derive(Clone, Debug, Default)]
pub struct Pack {
    /// What counts as unused.
    pub prune: Prune,
    /// The tolerance, and how the result is stored.
    pub quantize: Quantize,
    /// Whether static meshes are joined. Repeated ones become instances, unless the storage is [`Storage::Plain`].
    pub join: bool,
    /// What becomes of images.
    pub textures: Textures,
}

/// What [`Pack`] achieved.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PackReport {
    /// The bytes of the GLB that converting the input gives.
    pub before: Sizes,
    /// The bytes of the result as a GLB.
    pub after: Sizes,
    /// The objects that were removed.
    pub removed: prune::Report,
    /// The draw calls, if meshes were joined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joined: Option<join::Report>,
    /// The errors of vertices and clips.
    #[serde(flatten)]
    pub errors: fit::Report,
    /// What became of each image.
    pub textures: images::Report,
}

impl Step for Pack {
    const NAME: &'static str = "pack";
    type Report = PackReport;

    fn needs(&self) -> Needs {
        Needs { images: true, files: self.textures.needs().files, ..Needs::default() }
    }

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        conform_to_gltf(asset, context)?;
        let converted = asset.scene.clone();
        let before = mesh_io::glb_sizes(&converted, &WriteOptions::default())?;

        let removed = self.prune.apply(asset, context)?;
        let mut join = Join::default();
        join.options.instances = self.quantize.options.storage == Storage::Filtered;
        let joined = if self.join { Some(join.apply(asset, context)?) } else { None };
        let errors = self.quantize.apply(asset, context)?;
        // Rounding makes some vertices equal, which this merges.
        let mut optimize = Optimize::default();
        optimize.options.order = Order::Size;
        optimize.apply(asset, context)?;
        let textures = self.textures.apply(asset, context)?;

        let after = sizes(asset)?;
        if after.total() <= before.total() || self.must_change(&converted) {
            return Ok(PackReport { before, after, removed, joined, errors, textures });
        }
        // The extensions of a tiny file can take more JSON than they save.
        asset.scene = converted;
        asset.hints.compress = false;
        let (removed, textures) = Default::default();
        Ok(PackReport { before, after: sizes(asset)?, removed, joined, errors: errors.undone(), textures })
    }
}

impl Pack {
    /// Whether more was asked for than a smaller file, so that `source` will not do even where it is smaller.
    fn must_change(&self, source: &mesh_core::Scene) -> bool {
        let options = &self.textures.options;
        let needs_other_images = match options.images {
            Images::Auto | Images::Keep => false,
            Images::Plain => source.textures.iter().any(|texture| !texture.alternatives.is_empty()),
            _ => true,
        };
        let edits_meshes = self.join || self.prune.options.drop_unused_uvs;
        edits_meshes || needs_other_images || options.max_side.is_some() || !options.assignments.is_empty()
    }
}

fn sizes(asset: &Asset) -> Result<Sizes> {
    let mut options = WriteOptions::default();
    options.compact = true;
    options.compress = asset.hints.compress;
    mesh_io::glb_sizes(&asset.scene, &options)
}
