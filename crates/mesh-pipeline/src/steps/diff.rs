//! The step that compares what two files mean.

use std::path::PathBuf;

use mesh_core::{Capabilities, ErrorContext, Space};
use mesh_io::Format;
use mesh_ops::inspect::diff::{self, Options, Side, Storage};

use super::Inspected;
use crate::files::PathText;
use crate::{Asset, ColliderUse, Context, Inputs, Needs, Result, Step};

/// Compares each input with its counterpart, across formats.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// The tolerances.
    pub options: Options,
    /// The up axis and the unit of the counterpart, in place of its own. Those of the input are in the pipeline's
    /// [`space`](crate::Pipeline::space).
    pub other_space: Space,
}

/// What [`Diff`] found.
#[derive(Debug, Default, serde::Serialize)]
pub struct DiffReport {
    /// The counterpart; `None` if the input has none, and so was not compared.
    #[serde(skip)]
    pub other: Option<PathBuf>,
    /// The differences.
    #[serde(flatten)]
    pub comparison: diff::Report,
    /// What was known of the spaces of the input and of its counterpart. What only one states was not converted.
    #[serde(skip)]
    pub spaces: [Space; 2],
}

impl Step for Diff {
    const NAME: &'static str = "diff";
    type Report = DiffReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<DiffReport> {
        let mut report = DiffReport::default();
        let Some(other) = context.task.others.first() else { return Ok(report) };
        report.other = Some(other.path.clone());
        let read = context.read_counterpart(other, self.other_space);
        let (loaded, other_space) = read.with_context(|| format!("reading '{}'", other.path.shown()))?;
        report.spaces = [asset.scene.space, other_space];
        let a = Inspected::new(asset.scene.clone())?;
        let b = Inspected::new(loaded.scene)?;

        let format_a = context.source_format;
        let format_b = loaded.format;
        let fps = context.input.read.fps;
        report.comparison =
            diff::diff(side(&a, format_a, format_b, fps), side(&b, format_b, format_a, fps), &self.options)?;
        Ok(report)
    }

    fn needs(&self) -> Needs {
        let colliders = ColliderUse::Inspects;
        Needs { inputs: Inputs::Pairs, colliders, images: true, ..Needs::default() }
    }
}

/// A file of `format`, which is compared with one of `other_format`.
fn side(file: &Inspected, format: Format, other_format: Format, fps: f64) -> Side<'_> {
    let capabilities = format.capabilities(&file.scene, &Default::default());
    Side {
        scene: &file.scene,
        format: capabilities.unwrap_or(Capabilities::triangles_only(format.name(), "shapes")),
        storage: storage(format, other_format, &mesh_io::unigine_version(&file.scene).unwrap_or_default(), fps),
        shapes: &file.properties,
        robot: &file.robot,
    }
}

/// How much of a difference is only the way in which `format` stores things.
fn storage(format: Format, other_format: Format, unigine_version: &str, fps: f64) -> Storage {
    use Format::{Anim, Mesh, MeshSkinned, Ply};
    /// In degrees. UNIGINE stores a tangent frame as a quaternion whose `w` is kept from 0, where it would have no sign.
    const QUATERNION_ERROR: f64 = 0.12;
    /// In degrees. Version 10 stores no `w` at all.
    const VERSION_10_ERROR: f64 = 1.0;
    /// Half a step of an 8-bit colour.
    const BYTE_COLOR_ERROR: f64 = 0.5 / 255.0;
    let has_byte_colors = matches!(format, Mesh | MeshSkinned | Ply);
    Storage {
        direction_error: match format {
            Mesh if unigine_version == "ms10" => VERSION_10_ERROR,
            Mesh | MeshSkinned => QUATERNION_ERROR,
            _ => 0.0,
        },
        color_error: if has_byte_colors && format != other_format { BYTE_COLOR_ERROR } else { 0.0 },
        frame_rate: matches!(format, Mesh | Anim).then_some(fps),
        lacks_pose: format == Anim && (unigine_version == "an12" || format != other_format),
        only_base_texture: format == Ply,
    }
}
