//! The step that adds colliders to a scene.

use mesh_cook::{Decomposition, Kind, Options, ProxyNaming};
use mesh_core::{Code, CompoundInfo, Scene, ShapeInfo};
use mesh_io::{Format, PhysxVersion, physx};
use mesh_ops::Selection;
use mesh_shapes::Shape;
use serde::Serialize;

use crate::{Asset, Context, Needs, Product, Result, Step};

/// Cooks colliders from the meshes, as a viewer shows them before any clip plays.
#[derive(Clone, Debug)]
pub struct Cook {
    /// Patterns of the surfaces to cook.
    pub surfaces: Vec<String>,
    /// What to cook, and how. An empty `name` stands for the input's.
    pub options: Options,
    /// Whether the colliders are added to the scene, rather than take its place.
    pub keep_meshes: bool,
    /// How the colliders are named where the output holds them as meshes.
    pub proxy_naming: ProxyNaming,
    /// The PhysX release that is to load `.physx` hulls.
    pub physx_version: PhysxVersion,
}

impl Cook {
    /// Cooks one shape of this kind for the whole scene.
    pub fn new(kind: Kind) -> Self {
        let mut options = Options::default();
        options.kind = kind;
        let proxy_naming = ProxyNaming::Plain;
        let physx_version = PhysxVersion::default();
        Self { surfaces: Vec::new(), options, keep_meshes: false, proxy_naming, physx_version }
    }
}

/// What [`Cook`] made.
#[derive(Debug, Serialize)]
pub struct CookReport {
    /// The triangles of all the shapes.
    pub triangles: usize,
    /// The vertices of all the shapes.
    pub vertices: usize,
    /// Each shape, in the coordinates that the output gives it.
    pub shapes: Vec<CookedShape>,
    /// Each convex decomposition.
    pub compounds: Vec<CookedCompound>,
}

/// One shape that [`Cook`] made.
#[derive(Debug, Serialize)]
pub struct CookedShape {
    /// What it is.
    #[serde(flatten)]
    pub info: ShapeInfo,
    /// What cooking it found and repaired.
    #[serde(flatten)]
    pub report: mesh_cook::Report,
}

/// One convex decomposition that [`Cook`] made.
#[derive(Debug, Serialize)]
pub struct CookedCompound {
    /// Its hulls and their mass.
    #[serde(flatten)]
    pub info: CompoundInfo,
    /// The sum of the volumes of its hulls.
    pub shape_volume: f64,
    /// How closely the hulls fit.
    #[serde(flatten)]
    pub fit: Decomposition,
}

impl Step for Cook {
    const NAME: &'static str = "cook";
    type Report = CookReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<CookReport> {
        if !self.keep_meshes {
            context.ignore_missing_materials();
        }
        // Boxes and capsules are fitted along the output's axes, and a world-space mesh needs no rotation there.
        context.match_axes(&mut asset.scene);

        let mut options = self.options.clone();
        if options.name.is_empty() {
            options.name.clone_from(&asset.name);
        }
        options.skip_proxies |= self.keep_meshes;
        options.skip_drawn_proxies |= self.keep_meshes && self.proxy_naming == ProxyNaming::Godot;
        options.allow_rounding |= context.policy.allows(Code::PrecisionLoss.name());
        let selection = Selection::of_surfaces(&asset.scene, &self.surfaces)?;
        let cooked = mesh_cook::cook(&asset.scene, &selection, &options, context.warnings, context.progress)?;
        let (shapes, reports): (Vec<Shape>, Vec<mesh_cook::Report>) = cooked.into_iter().unzip();
        let report = summarize(&shapes, reports, context.output_format);

        if !self.keep_meshes {
            let mut colliders = Scene::from_shapes(asset.scene.collision_shapes()?);
            colliders.space = asset.scene.space;
            colliders.limits = asset.scene.limits;
            asset.scene = colliders;
        }
        asset.scene.add_shapes(shapes);
        asset.hints.proxy_naming = self.proxy_naming;
        asset.hints.physx_version = Some(self.physx_version);
        Ok(report)
    }

    fn needs(&self) -> Needs {
        Needs { product: Product::Colliders, ..Needs::default() }
    }
}

fn summarize(shapes: &[Shape], reports: Vec<mesh_cook::Report>, output: Option<Format>) -> CookReport {
    let mut summary = CookReport { triangles: 0, vertices: 0, shapes: Vec::new(), compounds: Vec::new() };
    for (index, (shape, report)) in shapes.iter().zip(&reports).enumerate() {
        if let Some(fit) = report.decomposition {
            let hulls = index..index + fit.hulls;
            let shape_volume = reports[hulls.clone()].iter().filter_map(|hull| hull.shape_volume).sum();
            summary.compounds.push(CookedCompound { info: CompoundInfo::of(shapes, hulls), shape_volume, fit });
        }
        let info =
            if output == Some(Format::Physx) { ShapeInfo::of(&physx::centered(shape)) } else { ShapeInfo::of(shape) };
        summary.triangles += info.triangles;
        summary.vertices += info.vertices;
        summary.shapes.push(CookedShape { info, report: report.clone() });
    }
    summary
}
