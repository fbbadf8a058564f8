//! Steps that make meshes ready to render.

use mesh_core::Code;
use mesh_ops::Selection;
use mesh_ops::geometry::{gen_normals, gen_tangents, repair, weld};
use mesh_ops::robot::inertia;
use mesh_ops::texture::gen_uv;

use crate::{Asset, Context, Needs, NonFinite, Result, Step};

/// Merges equal or nearly equal positions and vertices.
#[derive(Clone, Debug, Default)]
pub struct Weld {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How to do it.
    pub options: weld::Options,
    /// Whether to do the reverse, and give each triangle three vertices of its own.
    pub split: bool,
}

impl Step for Weld {
    const NAME: &'static str = "weld";
    type Report = weld::Report;

    fn apply(&self, asset: &mut Asset, _context: &mut Context) -> Result<Self::Report> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        if self.split {
            Ok(weld::split(&mut asset.scene, &selection))
        } else {
            weld::weld(&mut asset.scene, &selection, &self.options)
        }
    }
}

/// Fixes degenerate triangles, T-junctions, winding, invalid values and the inertia of a robot's links. On request, it
/// fills holes or makes solids.
#[derive(Clone, Debug, Default)]
pub struct Repair {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How to do it.
    pub options: repair::Options,
}

impl Step for Repair {
    const NAME: &'static str = "repair";
    type Report = repair::Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        if self.options.solid
            && self.surfaces.is_empty()
            && let Some(format) = context.capabilities(&asset.scene)
        {
            // Baking later would round a solid again, and leave meshes with different transforms overlapping.
            mesh_ops::conform::bake_early(&mut asset.scene, &format, context.warnings)?;
        }
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let mut options = self.options.clone();
        options.keep_duplicate_vertices |= context.output_format.is_some_and(|format| !format.shares_vertices());
        let mut report = repair::repair(&mut asset.scene, &selection, &options)?;
        report.inertia = inertia::repair(&mut asset.scene, &inertia::Kind::ALL);
        Ok(report)
    }

    fn needs(&self) -> Needs {
        // A surface that is not chosen would take such values on to the writer.
        let non_finite = if self.surfaces.is_empty() { NonFinite::Removed } else { NonFinite::Refused };
        Needs { non_finite, ..Needs::default() }
    }
}

/// Computes normals, for morph targets too.
#[derive(Clone, Debug, Default)]
pub struct GenNormals {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How to do it.
    pub options: gen_normals::Options,
}

impl Step for GenNormals {
    const NAME: &'static str = "gen-normals";
    type Report = gen_normals::Report;

    fn apply(&self, asset: &mut Asset, _context: &mut Context) -> Result<Self::Report> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        Ok(gen_normals::gen_normals(&mut asset.scene, &selection, &self.options))
    }
}

/// Computes MikkTSpace tangents, and any missing normals.
#[derive(Clone, Debug, Default)]
pub struct GenTangents {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How to do it.
    pub options: gen_tangents::Options,
}

impl Step for GenTangents {
    const NAME: &'static str = "gen-tangents";
    type Report = gen_tangents::Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let report = gen_tangents::gen_tangents(&mut asset.scene, &selection, &self.options);
        for name in &report.skipped {
            let message = match self.options.uv_set {
                Some(set) => format!("it has no UV set {set}, so it gets no tangents"),
                None => "it has no UVs for a normal map, so it gets no tangents".to_owned(),
            };
            context.warnings.add_at(Code::Skipped, format!("surface '{name}'"), message);
        }
        Ok(report)
    }
}

/// Unwraps surfaces into a UV atlas without overlaps.
#[derive(Clone, Debug, Default)]
pub struct GenUv {
    /// Patterns of the surfaces to change.
    pub surfaces: Vec<String>,
    /// How to do it.
    pub options: gen_uv::Options,
}

impl Step for GenUv {
    const NAME: &'static str = "gen-uv";
    type Report = gen_uv::Report;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<Self::Report> {
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        gen_uv::gen_uv(&mut asset.scene, &selection, &self.options, context.warnings, context.progress)
    }
}
