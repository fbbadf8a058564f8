//! Levels of detail: versions of a model with fewer triangles, each within a bound of the source.
//!
//! The triangles are spent over the whole model, where they count most. [`mesh_geom::simplify`] has the method and
//! what it guarantees.

mod bake;
mod layout;
mod reduce;

use mesh_core::{List, MaterialId, Mesh, MeshId, Scene, Surface, Usage, Warnings};

use crate::geometry::weld::Counts;
use crate::hierarchy::placing;
use crate::{Length, Result, Selection, length, proxy_names};
use bake::Baked;
pub use bake::{BakeOptions, BakeReport, MAX_BAKE_SIZE};
pub use layout::Layout;

/// The bound where none is given.
pub const DEFAULT_TOLERANCE: Length = Length::Share(0.02);

/// How many triangles to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// This share of those that the selected surfaces have.
    Ratio(f64),
    /// At most this many.
    Triangles(usize),
    /// As few as the tolerance allows.
    Fewest,
}

/// How levels are made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How far any point of a level may be from the source, and any point of the source from the level. With `None`,
    /// it is [`DEFAULT_TOLERANCE`].
    pub tolerance: Option<Length>,
    /// Whether vertices on open edges must stay.
    pub lock_border: bool,
    /// Makes each level one surface, whose textures show the source.
    pub bake: Option<BakeOptions>,
}

/// What was removed, and the error that it caused.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sizes of the selected surfaces before.
    pub before: Counts,
    /// Their sizes afterwards.
    pub after: Counts,
    /// The fraction of the triangles that is left.
    pub ratio: f32,
    /// The Hausdorff distance between the source and the result, in scene units, in the worst of the poses.
    pub max_error: f32,
    /// The same, as a percentage of the scene's bounding-box diagonal.
    pub max_error_percent: f32,
    /// The length of that diagonal on the screen, in pixels, below which the error is under one pixel. `None` if there
    /// is no error.
    pub screen_size: Option<f32>,
    /// The number of animated poses in which the error was bounded and measured, besides the rest pose.
    pub poses: usize,
    /// Whether more triangles are left than the target asked for.
    pub target_missed: bool,
    /// The textures that were baked, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bake: Option<BakeReport>,
}

/// The levels of detail of a scene.
pub struct Levels {
    /// The source. For baking, its meshes are gathered into one.
    base: Scene,
    /// For each of its meshes, whether it has a surface that is simplified.
    is_simplified: Vec<bool>,
    levels: Vec<Level>,
}

struct Level {
    /// What takes the place of each mesh of the base. It has no surfaces if all its parts have gone.
    meshes: List<MeshId, Mesh>,
    /// The material that the meshes know by the first id that the base does not have.
    baked: Option<Baked>,
    report: Report,
}

/// Simplifies the selected triangle surfaces.
pub fn simplify(
    scene: &mut Scene,
    selection: &Selection,
    target: Target,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Report> {
    let levels = Levels::of(scene, selection, &[target], options, warnings)?;
    *scene = levels.scene(0);
    Ok(levels.levels[0].report.clone())
}

/// `selection` without collision proxies, unless it was made by name or there is nothing else.
fn without_proxies(scene: &Scene, selection: &Selection) -> Selection {
    let is_proxy = |name: &str| proxy_names::parse(name).is_some_and(|proxy| !proxy.is_drawn);
    let of_proxies = scene.meshes.mark(scene.nodes.iter().filter(|node| is_proxy(&node.name)).filter_map(|it| it.mesh));
    let mut is_drawn = Vec::new();
    for (id, mesh) in scene.meshes.entries() {
        is_drawn.extend(mesh.surfaces.iter().map(|surface| !of_proxies[id] && !is_proxy(&surface.name)));
    }
    if selection.is_all() && is_drawn.contains(&true) { Selection::from_flags(is_drawn) } else { selection.clone() }
}

impl Target {
    /// The most triangles to keep of so many.
    fn of(self, triangles: usize) -> usize {
        match self {
            Self::Ratio(ratio) => (triangles as f64 * ratio) as usize,
            Self::Triangles(count) => count,
            Self::Fewest => 0,
        }
    }

    fn is_missed(self, before: usize, after: usize) -> bool {
        /// A ratio is a rough wish, so a little over it is not worth a warning.
        const SLACK: f64 = 1.02;
        match self {
            Self::Ratio(ratio) => after as f64 > (before as f64 * ratio * SLACK).ceil(),
            Self::Triangles(count) => after > count,
            Self::Fewest => false,
        }
    }
}

impl Levels {
    /// Makes a level of the selected triangle surfaces for each of `targets`. Every level is measured against the source.
    pub fn of(
        scene: &Scene,
        selection: &Selection,
        targets: &[Target],
        options: &Options,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut selection = without_proxies(scene, selection);
        let mut base = scene.clone();
        selection.unshare(&mut base);
        let diagonal = length::diagonal(&base)?;
        if options.bake.is_some() {
            selection = bake::bakeable(&base, &selection)?;
        }
        let before = Counts::of(&base, &selection);
        let counts = Vec::from_iter(targets.iter().map(|target| target.of(before.triangles)));
        let tolerance = options.tolerance.unwrap_or(DEFAULT_TOLERANCE);
        let limits = reduce::Limits { tolerance, diagonal, lock_border: options.lock_border, keeps_parts: true };

        let results = match &options.bake {
            None => {
                Vec::from_iter(reduce::reduce(&base, &selection, &counts, limits)?.into_iter().map(|it| (it, None)))
            }
            Some(bake) => {
                bake::warn_of_losses(&base, &selection, warnings);
                selection = bake::into_one_mesh(&mut base, &selection, warnings)?;
                bake::levels(&base, &selection, &counts, limits, bake)?
            }
        };
        let has_triangles = |surfaces: Vec<&mut Surface>| surfaces.iter().any(|it| !it.triangles().is_empty());
        let is_simplified = selection.by_mesh(&mut base).into_iter().map(has_triangles).collect();
        let mut levels = Vec::new();
        for ((reduced, baked), target) in results.into_iter().zip(targets) {
            let reduce::Reduced { meshes, after, error, diagonal, poses } = reduced;
            let report = Report {
                before,
                after,
                ratio: if before.triangles > 0 { after.triangles as f32 / before.triangles as f32 } else { 1.0 },
                max_error: error as f32,
                max_error_percent: if diagonal > 0.0 { (100.0 * error / diagonal) as f32 } else { 0.0 },
                screen_size: (error > 0.0).then(|| (diagonal / error).floor() as f32),
                poses,
                target_missed: target.is_missed(before.triangles, after.triangles),
                bake: baked.as_ref().map(|baked: &Baked| baked.report.clone()),
            };
            levels.push(Level { meshes, baked, report });
        }
        Ok(Self { base, is_simplified, levels })
    }

    /// The report of each level, in the order of the targets.
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.levels.iter().map(|level| &level.report)
    }

    /// One level as a whole scene.
    pub fn scene(&self, level: usize) -> Scene {
        let mut scene = self.base.clone();
        let usage = Usage::of(&scene);
        scene.meshes = self.meshes_for(&mut scene, level, "baked");
        if self.levels[level].report.max_error > 0.0 {
            scene.stored_bounds = None;
        }
        if scene.meshes.iter().zip(&self.base.meshes).any(|(new, old)| new.surfaces.len() != old.surfaces.len()) {
            placing::remove_empty_meshes(&mut scene);
            scene.rebuilt = true;
        }
        if self.levels[level].baked.is_some() {
            scene.remove_orphans(&usage);
        }
        scene
    }

    /// The meshes of a level, for `scene`, to which their baked material is added under `material_name`.
    fn meshes_for(&self, scene: &mut Scene, level: usize, material_name: &str) -> List<MeshId, Mesh> {
        let Level { meshes, baked, .. } = &self.levels[level];
        let mut meshes = meshes.clone();
        if let Some(baked) = baked {
            let material = baked.add_to(scene, material_name);
            for surface in meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces) {
                if surface.material == Some(MaterialId(self.base.materials.len())) {
                    surface.material = Some(material);
                }
            }
        }
        meshes
    }
}
