//! The step that orders a mesh for a GPU.

use mesh_core::Code;
use mesh_ops::Selection;
use mesh_ops::geometry::optimize;
use serde::Serialize;

use crate::{Asset, Context, Result, Step};

/// Merges duplicate vertices, and orders triangles and vertices for a GPU.
#[derive(Clone, Debug, Default)]
pub struct Optimize {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How to do it.
    pub options: optimize::Options,
    /// Whether to measure the cache miss ratio, overdraw and overfetch, before and after.
    pub measure: bool,
    /// Whether to write glTF with `EXT_meshopt_compression`.
    pub compress: bool,
    /// Whether to write glTF with `KHR_mesh_quantization`.
    pub quantize: bool,
}

impl Step for Optimize {
    const NAME: &'static str = "optimize";
    type Report = OptimizeReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let is_for_gpu = context.capabilities(&asset.scene).is_some_and(|format| format.needs_drawable);
        if is_for_gpu {
            asset.hints.compress |= self.compress;
            asset.hints.quantize |= self.quantize;
        } else if self.compress || self.quantize {
            context.warnings.add(Code::Skipped, "compression and quantisation apply to glTF and GLB only");
        }
        let mut options = self.options.clone();
        options.single_index |= is_for_gpu;

        let before = self.measure.then(|| optimize::statistics(&asset.scene, &selection));
        let sizes = optimize::optimize(&mut asset.scene, &selection, &options);
        let stats =
            before.map(|before| StatisticsChange { before, after: optimize::statistics(&asset.scene, &selection) });
        Ok(OptimizeReport { sizes, stats })
    }
}

/// What [`Optimize`] achieved.
#[derive(Debug, Serialize)]
pub struct OptimizeReport {
    /// The counts before and after.
    #[serde(flatten)]
    pub sizes: optimize::Report,
    /// The figures of rendering cost, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<StatisticsChange>,
}

/// The figures of rendering cost on both sides of an [`Optimize`].
#[derive(Debug, Serialize)]
pub struct StatisticsChange {
    /// Those of the input.
    pub before: optimize::Statistics,
    /// Those of the result.
    pub after: optimize::Statistics,
}
