//! The step that measures bounding volumes, and stores them.

use std::path::PathBuf;

use glam::{DVec3, Vec3};
use mesh_core::{Code, ErrorContext, Scene, far};
use mesh_ops::animation::clip_bounds::clip_bounds;
use mesh_ops::inspect::bounds::{self, Overrides, Points};
use mesh_ops::scene::sectors::{Object, Sectors};
use mesh_ops::{Selection, posed};
use serde::Serialize;

use crate::files::PathText;
use crate::{Asset, Context, Needs, Result, Step};

/// Measures the bounding box and the smallest bounding sphere. If the scene is written, they are stored in it.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// Patterns of the surfaces to measure.
    pub surfaces: Vec<String>,
    /// Whether each surface is also measured alone.
    pub per_surface: bool,
    /// The coordinates to measure in.
    pub space: posed::Space,
    /// Patterns of the clips whose whole motion is covered. With none, the stored pose is measured.
    pub animations: Vec<String>,
    /// A file of closed volumes, such as rooms, in which each object is located.
    pub sectors: Option<PathBuf>,
    /// What to store in place of the measured box and sphere.
    pub overrides: Overrides,
}

/// A bounding box and a bounding sphere.
#[derive(Debug, Serialize)]
pub struct MeasuredBounds {
    /// The lowest corner of the box.
    pub min: [f64; 3],
    /// The highest corner of the box.
    pub max: [f64; 3],
    /// The centre of the sphere.
    pub center: [f64; 3],
    /// The radius of the sphere.
    pub radius: f32,
}

impl MeasuredBounds {
    /// `bounds` are measured from `origin`.
    fn new(bounds: mesh_core::Bounds, origin: DVec3) -> Self {
        let in_world = |point: Vec3| far::for_report(origin + point.as_dvec3());
        Self {
            min: in_world(bounds.aabb.min),
            max: in_world(bounds.aabb.max),
            center: in_world(bounds.sphere.center),
            radius: bounds.sphere.radius,
        }
    }
}

/// The bounds of one surface.
#[derive(Debug, Serialize)]
pub struct SurfaceBounds {
    /// The surface's name.
    pub name: String,
    /// Its bounds.
    #[serde(flatten)]
    pub bounds: MeasuredBounds,
}

/// What [`Bounds`] measured.
#[derive(Debug, Serialize)]
pub struct BoundsReport {
    /// "world" or "object".
    pub space: &'static str,
    /// The bounds of all the chosen surfaces.
    #[serde(flatten)]
    pub whole: MeasuredBounds,
    /// Those of each, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub surfaces: Vec<SurfaceBounds>,
    /// The sectors that each object is in, if there is a file of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objects: Option<Vec<Object>>,
}

/// The bounds of single surfaces, each with the surface's index.
type PerSurface = Vec<(usize, mesh_core::Bounds)>;

impl Bounds {
    fn measure(&self, scene: &Scene, selection: &Selection) -> Result<(mesh_core::Bounds, PerSurface)> {
        let clips = Selection::of_clips(scene, &self.animations)?;
        let points = Points::of(scene, selection, self.space)?;
        let mut per_surface = if self.per_surface { points.by_surface() } else { Vec::new() };
        if clips.is_all() {
            return Ok((points.bounds(), per_surface));
        }
        for (index, bounds) in &mut per_surface {
            *bounds = clip_bounds(scene, &Selection::only(*index), &clips)?;
        }
        Ok((clip_bounds(scene, selection, &clips)?, per_surface))
    }
}

impl Step for Bounds {
    const NAME: &'static str = "bounds";
    type Report = BoundsReport;

    fn apply(&self, asset: &mut Asset, context: &mut Context) -> Result<BoundsReport> {
        let scene = &mut asset.scene;
        let selection = Selection::of_surfaces(scene, &self.surfaces)?;
        let origin = posed::far_origin(scene, self.space);
        let (whole, per_surface) = self.measure(&scene.measured_from(origin), &selection)?;
        let mut report = BoundsReport {
            space: if self.space == posed::Space::World { "world" } else { "object" },
            whole: MeasuredBounds::new(whole, origin),
            surfaces: Vec::new(),
            objects: None,
        };
        let names: Vec<&String> = scene.surfaces().map(|surface| &surface.name).collect();
        for (index, bounds) in per_surface {
            report
                .surfaces
                .push(SurfaceBounds { name: names[index].clone(), bounds: MeasuredBounds::new(bounds, origin) });
        }
        if let Some(path) = &self.sectors {
            let sectors = context.read_companion(path).and_then(|file| Sectors::of(&file.scene));
            let sectors = sectors.with_context(|| format!("the sectors of '{}'", path.shown()))?;
            report.objects = Some(sectors.locate(scene, &selection)?);
        }

        let Some(format) = context.capabilities(scene) else {
            context.ignore_missing_materials();
            return Ok(report);
        };
        let mut overrides = self.overrides;
        if !self.animations.is_empty() {
            // Stored bounds are in the world's own coordinates.
            let swept = if origin == DVec3::ZERO { whole } else { self.measure(scene, &selection)?.0 };
            overrides.aabb.get_or_insert(swept.aabb);
            overrides.sphere.get_or_insert(swept.sphere);
        }
        if (overrides.aabb.is_some() || overrides.sphere.is_some()) && !format.stored_bounds {
            context
                .warnings
                .add(Code::LostData, format!("{} cannot hold bounds other than the measured ones", format.name));
        }
        bounds::store(scene, &selection, overrides)?;
        Ok(report)
    }

    fn needs(&self) -> Needs {
        Needs { files: Vec::from_iter(self.sectors.clone()), ..Needs::default() }
    }
}
