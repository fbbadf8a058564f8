//! The step that rounds vertices and reduces clips within a tolerance.

use mesh_io::Format;
use mesh_ops::Storage;
use mesh_ops::scene::fit;

use crate::task::conform_now;
use crate::{Asset, Context, Error, Result, Step};

/// Rounds vertices and reduces clips together, and has the result written as compact glTF.
#[derive(Clone, Debug, Default)]
pub struct Quantize {
    /// The tolerance, and how the result is stored.
    pub options: fit::Options,
}

impl Step for Quantize {
    const NAME: &'static str = "quantize";
    type Report = fit::Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        conform_to_gltf(asset, context)?;
        asset.hints.compact = true;
        asset.hints.compress = self.options.storage == Storage::Filtered;
        // Positions would be rounded a second time, to a grid that knows nothing of the tolerance.
        asset.hints.quantize = false;
        fit::fit(&mut asset.scene, &self.options)
    }
}

/// Gives the scene the axes, colours and streams that it is written with, so that what is rounded afterwards stays so.
pub(super) fn conform_to_gltf(asset: &mut Asset, context: &mut Context) -> Result<()> {
    match context.output_format.unwrap_or(Format::Glb) {
        format @ (Format::Glb | Format::Gltf) => conform_now(asset, format, context),
        other => Err(Error::cannot_hold(format!("only glTF and GLB hold packed data, and not {}", other.name()))),
    }
}
