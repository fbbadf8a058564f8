//! The step that edits skins.

use mesh_core::Code;
use mesh_ops::Selection;
use mesh_ops::animation::skin::{self, Limits, Sections, Shape};

use super::PoseChoice;
use crate::{Asset, Context, Result, Step};

/// Rebinds a skin, limits its influences, prunes its bones and splits it into sections, in that order.
#[derive(Clone, Debug, Default)]
pub struct Skin {
    /// The pose that is to become the bind pose, and which shape the mesh is to have in it.
    pub rebind: Option<(PoseChoice, Shape)>,
    /// Which weights are dropped. The others are normalised. The frame rate is the input's.
    pub limits: Option<Limits>,
    /// Whether to remove the bones that move nothing.
    pub prune_bones: bool,
    /// Splits each surface into sections of at most this many bones.
    pub max_bones: Option<usize>,
    /// Patterns of the surfaces whose weights are limited, and that are split.
    pub surfaces: Vec<String>,
}

/// What [`Skin`] changed.
#[derive(Debug, Default, serde::Serialize)]
pub struct SkinReport {
    /// Whether the scene has a skin at all.
    #[serde(skip)]
    pub has_skin: bool,
    /// The positions that lost a weight.
    pub positions_changed: usize,
    /// The largest fraction of its weight that one of them lost.
    pub dropped_weight: f32,
    /// The furthest that this moves a position, in scene units.
    pub max_error: f32,
    /// The number of poses in which that was measured.
    pub poses: usize,
    /// The names of the bones that were removed.
    pub pruned: Vec<String>,
    /// The sections that surfaces were split into.
    #[serde(flatten)]
    pub sections: Sections,
}

impl Step for Skin {
    const NAME: &'static str = "skin";
    type Report = SkinReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<SkinReport> {
        let scene = &mut asset.scene;
        // Copies of meshes go to the end of the list, so this selection holds throughout.
        let selection = Selection::of_surfaces(scene, &self.surfaces)?;
        let mut report = SkinReport { has_skin: !scene.skins.is_empty(), ..SkinReport::default() };
        if !report.has_skin {
            context.warnings.add(Code::Skipped, "it has no skin");
            return Ok(report);
        }
        if let Some((pose, shape)) = &self.rebind {
            let pose = pose.resolve(scene, context)?;
            skin::rebind(scene, &pose, *shape)?;
        }
        if let Some(mut limits) = self.limits {
            limits.fps = context.input.read.fps;
            let loss = skin::limit_influences(scene, &selection, &limits)?;
            report.positions_changed = loss.positions_changed;
            report.dropped_weight = loss.dropped_weight;
            report.max_error = loss.error;
            report.poses = loss.poses;
        }
        if self.prune_bones {
            report.pruned = skin::prune_bones(scene)?;
        }
        if let Some(limit) = self.max_bones {
            let keep_skins = context.capabilities(scene).is_some_and(|format| !format.hierarchy);
            report.sections = skin::split_by_bones(scene, &selection, limit, keep_skins)?;
            context.warn_of_stale_indices(scene);
        }
        Ok(report)
    }
}
