//! Steps that make, join, take apart and rename the objects of a scene.

use mesh_core::{Code, Scene, UniqueNames, Warnings};
use mesh_ops::Selection;
use mesh_ops::scene::merge::{self, Grouping};
use mesh_ops::scene::{extract, make, rename};
use serde::Serialize;

use crate::{Asset, Context, Inputs, Needs, Parts, Result, Step};

/// Makes a simple shape with normals, tangents and UVs, centred on the origin with Y up.
#[derive(Clone, Debug)]
pub struct Make {
    /// What to make.
    pub shape: make::Shape,
    /// What the result is called, in place of an input's file name.
    pub file_name: String,
    /// What its surface is called.
    pub surface_name: String,
}

/// What [`Make`] made.
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "the fields are counts and measures of the shape")]
pub struct MakeReport {
    pub triangles: usize,
    pub positions: usize,
    pub vertices: usize,
    pub area: f64,
    /// `None` for a plane.
    pub volume: Option<f64>,
}

impl Step for Make {
    const NAME: &'static str = "make";
    type Report = MakeReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<MakeReport> {
        let mut surface = make::make(self.shape)?;
        surface.name.clone_from(&self.surface_name);
        let (area, volume) = make::measure(&surface);
        let report = MakeReport {
            triangles: surface.element_count(),
            positions: surface.positions.len(),
            vertices: surface.vertex_count(),
            area,
            volume: (!matches!(self.shape, make::Shape::Plane { .. })).then_some(volume),
        };
        if context.capabilities(&asset.scene).is_some_and(|format| !format.tangents) {
            // Nobody asked for them, so their loss is not worth a warning.
            surface.tangents = Default::default();
        }
        asset.scene = Scene { space: asset.scene.space, ..Scene::from_surfaces([surface]) };
        Ok(report)
    }

    fn needs(&self) -> Needs {
        Needs { inputs: Inputs::None { name: self.file_name.clone() }, ..Needs::default() }
    }
}

/// Joins all the inputs into one scene, and joins surfaces.
#[derive(Clone, Debug, Default)]
pub struct Merge {
    /// Which surfaces are joined. With `None`, those of one material are, unless there are files to join.
    pub grouping: Option<Grouping>,
    /// Patterns of the surfaces to join.
    pub surfaces: Vec<String>,
    /// What a joined surface is called.
    pub name: Option<String>,
    /// Whether the bones of different files stay apart, even where they have the same name.
    pub keep_skeletons: bool,
}

/// What [`Merge`] joined.
#[derive(Debug, Serialize)]
pub struct MergeReport {
    /// The number of inputs.
    pub files: usize,
    /// The surfaces of all of them.
    pub surfaces_before: usize,
    /// The surfaces of the result.
    pub surfaces_after: usize,
    /// The bones that gave way to an earlier file's bone of the same name.
    pub bones_united: usize,
}

impl Step for Merge {
    const NAME: &'static str = "merge";
    type Report = MergeReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<MergeReport> {
        let files = 1 + asset.others.len();
        let mut bones_united = 0;
        if files > 1 {
            let family = context.capabilities(&asset.scene).map_or("", |format| format.family);
            let mut scenes = std::mem::take(&mut asset.others);
            scenes.insert(0, std::mem::take(&mut asset.scene));
            mesh_io::pool(&mut scenes, family, context.warnings);
            asset.scene = scenes.remove(0);
            bones_united = merge::append(&mut asset.scene, scenes, !self.keep_skeletons, context.warnings);
        }
        let surfaces_before = asset.scene.surfaces().count();
        if let Some(grouping) = self.grouping.or((files == 1).then_some(Grouping::ByMaterial)) {
            let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
            if grouping == Grouping::Single {
                asset.hints.intended_losses.push(Code::LostMaterial);
            }
            merge::join_surfaces(&mut asset.scene, &selection, grouping, self.name.as_deref(), context.warnings)?;
            context.warn_of_stale_indices(&asset.scene);
        }
        Ok(MergeReport { files, surfaces_before, surfaces_after: asset.scene.surfaces().count(), bones_united })
    }

    fn needs(&self) -> Needs {
        Needs { inputs: Inputs::All, ..Needs::keeping_colliders() }
    }
}

/// Keeps or drops surfaces, nodes, clips, morph targets or attributes.
#[derive(Clone, Debug, Default)]
pub struct Extract {
    /// What is kept or dropped.
    pub options: extract::Options,
    /// Whether each surface that is left becomes a part of its own, in place of the main result.
    pub each_surface: bool,
}

/// How many objects of each kind a scene has.
#[derive(Clone, Copy, Debug, Serialize)]
#[expect(missing_docs, reason = "each field counts what it is named after")]
pub struct ObjectCounts {
    pub surfaces: usize,
    pub nodes: usize,
    pub animations: usize,
    pub morphs: usize,
    pub materials: usize,
}

impl ObjectCounts {
    fn of(scene: &Scene) -> Self {
        Self {
            surfaces: scene.surfaces().count(),
            nodes: scene.nodes.len(),
            animations: scene.clips.len(),
            morphs: scene.meshes.iter().map(|mesh| mesh.morphs().len()).sum(),
            materials: scene.materials.len(),
        }
    }
}

/// What [`Extract`] left.
#[derive(Debug, Serialize)]
pub struct ExtractReport {
    /// The objects of the input.
    pub before: ObjectCounts,
    /// The objects of the result.
    pub after: ObjectCounts,
    /// A message for each pattern to drop that matches nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<String>,
}

impl Step for Extract {
    const NAME: &'static str = "extract";
    type Report = ExtractReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<ExtractReport> {
        let before = ObjectCounts::of(&asset.scene);
        let whole = asset.scene.clone();
        let unmatched = extract::extract(&mut asset.scene, &self.options)?;
        mesh_io::prune_metadata(&mut asset.scene, &whole);
        drop(whole);
        let after = ObjectCounts::of(&asset.scene);
        if self.each_surface || after.surfaces != before.surfaces || after.animations != before.animations {
            context.warn_of_stale_indices(&asset.scene);
        }
        if self.each_surface {
            split_into_surfaces(asset, context.warnings)?;
        }
        Ok(ExtractReport { before, after, unmatched })
    }

    fn needs(&self) -> Needs {
        if self.each_surface { Needs { parts: Parts::Instead, ..Needs::default() } } else { Needs::keeping_colliders() }
    }
}

fn split_into_surfaces(asset: &mut Asset, warnings: &mut Warnings) -> Result<()> {
    let scene = std::mem::take(&mut asset.scene);
    let mut unique_names = UniqueNames::ignoring_case();
    let mut indices = Vec::new();
    let mut names = Vec::new();
    for (index, surface) in scene.surfaces().enumerate().filter(|(_, surface)| surface.element_count() > 0) {
        let name = mesh_io::file_name_part(&surface.name);
        indices.push(index);
        names.push(unique_names.claim(&if name.is_empty() { format!("surface_{index}") } else { name }));
    }
    let make_part = move |part: usize, _: &mut Warnings| {
        let mut alone = extract::alone(&scene, indices[part])?;
        mesh_io::prune_metadata(&mut alone, &scene);
        Ok(alone)
    };
    asset.split_into(names, make_part, warnings)
}

/// Renames surfaces, nodes, bones, clips, morph targets, materials or attributes, and sorts by name.
#[derive(Clone, Debug, Default)]
pub struct Rename {
    /// The changes of name.
    pub rules: Vec<rename::Rule>,
    /// Whether surfaces and clips are then ordered by name.
    pub sort: bool,
}

/// What [`Rename`] changed.
#[derive(Debug, Serialize)]
pub struct RenameReport {
    /// Each object with its old and its new name.
    pub renamed: Vec<rename::Renamed>,
    /// For each rule that changed no name, why not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchanged: Vec<String>,
}

impl Step for Rename {
    const NAME: &'static str = "rename";
    type Report = RenameReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<RenameReport> {
        let output_has_nodes = context.capabilities(&asset.scene).is_some_and(|format| format.hierarchy);
        let (renamed, unchanged) = rename::rename(&mut asset.scene, &self.rules, output_has_nodes, context.warnings)?;
        if self.sort {
            rename::sort(&mut asset.scene, false);
            asset.hints.sort_surfaces = true;
            context.warn_of_stale_indices(&asset.scene);
        }
        Ok(RenameReport { renamed, unchanged })
    }

    fn needs(&self) -> Needs {
        Needs::keeping_colliders()
    }
}
