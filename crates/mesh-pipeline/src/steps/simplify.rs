//! Steps that remove triangles.

use mesh_core::{Code, Scene, Warnings};
use mesh_ops::Selection;
use mesh_ops::geometry::simplify::{self, Options, Report};

use crate::{Asset, Context, Needs, Parts, Result, Step};

/// Removes triangles, keeping seams, skin weights and morph targets.
#[derive(Clone, Debug, Default)]
pub struct Simplify {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How far to go.
    pub options: Options,
}

impl Simplify {
    /// Keeps this fraction of the triangles.
    pub fn to_ratio(ratio: f64) -> Self {
        let mut step = Self::default();
        step.options.ratio = Some(ratio);
        step
    }

    fn simplify(&self, scene: &mut Scene, warnings: &mut Warnings) -> Result<Report> {
        let report = simplify::simplify(scene, &Selection::of_surfaces(scene, &self.surfaces)?, &self.options)?;
        if report.target_missed
            && let Some(ratio) = self.options.ratio
        {
            let cause =
                if self.options.tolerance.is_some() { "the tolerance, seams or borders" } else { "seams or borders" };
            warnings.add(
                Code::TargetMissed,
                format!("{cause} stop it at a ratio of {:.3}, short of {ratio}", report.ratio),
            );
        }
        Ok(report)
    }
}

impl Step for Simplify {
    const NAME: &'static str = "simplify";
    type Report = Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Report> {
        self.simplify(&mut asset.scene, context.warnings)
    }
}

/// Leaves the scene whole, and adds levels of detail as the parts `lod1`, `lod2` and so on.
#[derive(Clone, Debug, Default)]
pub struct Lods {
    /// The fraction of the triangles that each level keeps.
    pub ratios: Vec<f64>,
    /// How each level is made, apart from its ratio.
    pub simplify: Simplify,
}

/// What [`Lods`] achieved.
#[derive(Debug, serde::Serialize)]
pub struct LodsReport {
    /// A report for each level.
    pub levels: Vec<Report>,
}

impl Step for Lods {
    const NAME: &'static str = "simplify";
    type Report = LodsReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<LodsReport> {
        let mut step = self.simplify.clone();
        let mut levels = Vec::new();
        for &ratio in &self.ratios {
            // Each level starts from the whole model, so that errors do not add up.
            let mut level = asset.scene.clone();
            step.options.ratio = Some(ratio);
            levels.push(step.simplify(&mut level, context.warnings)?);
            asset.parts.push((format!("lod{}", levels.len()), level));
        }
        Ok(LodsReport { levels })
    }

    fn needs(&self) -> Needs {
        Needs { parts: Parts::Beside, ..Needs::default() }
    }
}
