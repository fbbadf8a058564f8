//! Unwraps triangles into a UV atlas: each gets a place of its own on a square texture, the *page*, at one texel
//! density.
//!
//! Only the chosen UV set changes; a vertex is copied where a seam needs it. The rounded UVs are checked exactly, so
//! no result has a triangle that is flipped or that overlaps another.

mod atlas;
mod chart;
mod failure;
mod grow;
pub(crate) mod overlap;
mod pack;
mod patches;
mod project;
mod relax;
mod sheet;
mod straighten;

use std::sync::Mutex;

use glam::{DVec3, Vec2};
use mesh_core::{Code, Material, Remedy, Scene, Setting, Stream, Surface, Warning, Warnings};
use mesh_geom::fans;
use mesh_geom::parallel::Jobs;

use crate::{Error, Result, Selection};
use sheet::Sheet;

/// The side of the largest page, in texels.
pub const MAX_RESOLUTION: u32 = 1 << 16;

/// Enlarged charts that bring the stretch above this are worth a warning.
const UNEVEN_STRETCH: f64 = 1.1;

/// How triangles are gathered into charts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Charts are grown over the surface, and flattened with little distortion.
    Charts,
    /// Each triangle is projected along the axis that it faces most.
    Box,
    /// Each triangle is a chart.
    Triangles,
}

/// What shares an atlas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Each surface has its own.
    Surface,
    /// Each mesh has its own.
    Mesh,
    /// The whole scene has one.
    Scene,
}

/// How atlases are made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How the surface is cut into charts.
    pub mode: Mode,
    /// The index of the UV set to replace or add. With `None` it is 0, unless a texture is mapped by that set; then a
    /// set is added.
    pub uv_set: Option<usize>,
    /// What shares an atlas.
    pub scope: Scope,
    /// The side of the page in texels, from 1 to [`MAX_RESOLUTION`].
    pub resolution: u32,
    /// The least number of texels between two charts, and between a chart and the edge of the page.
    pub padding: u32,
    /// The smallest width and height of a chart, as a fraction of the page's side; `None` is one texel.
    pub min_cell: Option<f64>,
    /// For [`Mode::Charts`]: the widest angle, in degrees, between a triangle and its chart's mean normal.
    pub chart_angle: f64,
    /// For [`Mode::Box`]: whether each of the six projections is one chart. A shape for which they then overlap is
    /// refused.
    pub assume_hull: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::Charts,
            uv_set: None,
            scope: Scope::Mesh,
            resolution: 1024,
            padding: 2,
            min_cell: None,
            chart_angle: 80.0,
            assume_hull: false,
        }
    }
}

/// The measures of one atlas, taken on its final UVs.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct AtlasReport {
    /// The name of the mesh or the surface; empty for a whole scene.
    pub name: String,
    /// The number of triangles.
    pub triangles: usize,
    /// The number of charts (UV islands).
    pub charts: usize,
    /// The fraction of the page that triangles cover.
    pub coverage: f64,
    /// The L2 stretch: the root mean square of the length on the surface of a step on the page. 1 is no distortion.
    pub stretch: f64,
    /// The stretch in the worst direction of the worst triangle.
    pub max_stretch: f64,
    /// The texel density: texels along one scene unit.
    pub texels_per_unit: f64,
    /// The number of charts that have a higher density than that, to reach the smallest width and height.
    pub enlarged: usize,
}

/// The quality of the atlases.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The index of the UV set that was written.
    pub uv_set: usize,
    /// The number of charts in all the atlases.
    pub charts: usize,
    /// The lowest coverage of any atlas.
    pub coverage: f64,
    /// The highest stretch of any atlas.
    pub stretch: f64,
    /// The stretch of the worst triangle.
    pub max_stretch: f64,
    /// Copies made of vertices on seams.
    pub vertices_added: usize,
    /// The measures of each atlas.
    pub atlases: Vec<AtlasReport>,
}

/// The surfaces that share an atlas.
struct Target<'a> {
    name: String,
    /// Each surface, with the scale that its nodes give it.
    surfaces: Vec<(&'a mut Surface, DVec3)>,
}

/// Unwraps the selected triangle surfaces. Calls `progress` with the fraction of the work that is done.
pub fn gen_uv(
    scene: &mut Scene,
    selection: &Selection,
    options: &Options,
    warnings: &mut Warnings,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Report> {
    selection.unshare(scene);
    let materials = scene.materials.clone();
    let targets = targets(scene, selection, options, warnings);
    if targets.is_empty() {
        return Err(Error::no_geometry());
    }
    let triangles = |target: &Target| target.surfaces.iter().map(|it| it.0.triangles().len()).sum::<usize>() as f64;
    let total = targets.iter().map(triangles).sum::<f64>();
    let done = Mutex::new((0.0, vec![0.0; targets.len()]));
    let unwrap = |(number, target): (usize, &Target)| {
        let advance = |share: f64| {
            if let Ok((sum, shares)) = done.lock().as_deref_mut() {
                *sum += (share - std::mem::replace(&mut shares[number], share)) * triangles(target);
                progress(*sum / total);
            }
        };
        let atlas = atlas::build(&Sheet::new(&target.surfaces), options, &advance);
        advance(1.0);
        atlas
    };
    let atlases: Vec<_> = targets.iter().enumerate().par_map(unwrap).collect();
    let failures = atlases.iter().zip(&targets).filter_map(|(atlas, target)| Some((*atlas.as_ref().err()?, target)));
    // The advice for the atlas with the most charts holds for the others too.
    if let Some((failure, target)) = failures.max_by_key(|&(failure, _)| failure) {
        let place = if target.name.is_empty() { String::new() } else { format!("'{}': ", target.name) };
        let error = failure.to_error(options);
        return Err(Error { message: place + &error.message, ..error });
    }

    let uv_set = options.uv_set.unwrap_or_else(|| default_uv_set(&targets, &materials));
    let mut vertices_added = 0;
    let mut reports = Vec::new();
    for (target, atlas) in targets.into_iter().zip(atlases.into_iter().flatten()) {
        let mut labels = &atlas.labels[..];
        for (surface, _) in target.surfaces {
            invalidate_dependent_data(surface, uv_set, &materials, warnings);
            let own = labels.split_off(..surface.position_indices.len()).unwrap_or_default();
            vertices_added += set_uvs(surface, uv_set, own, &atlas.uvs);
        }
        reports.push(AtlasReport { name: target.name, ..atlas.report });
    }
    for report in reports.iter() {
        warn_of_result(report, warnings);
    }
    Ok(Report {
        uv_set,
        charts: reports.iter().map(|atlas| atlas.charts).sum(),
        coverage: reports.iter().map(|atlas| atlas.coverage).fold(1.0, f64::min),
        stretch: reports.iter().map(|atlas| atlas.stretch).fold(1.0, f64::max),
        max_stretch: reports.iter().map(|atlas| atlas.max_stretch).fold(1.0, f64::max),
        vertices_added,
        atlases: reports,
    })
}

/// Whether `surface` has `uv_set`, and a texture that is mapped by it.
fn maps_texture(surface: &Surface, uv_set: usize, materials: &[Material]) -> bool {
    let mut slots = surface.possible_materials(materials).flat_map(|material| &materials[material].textures);
    surface.uv_set(uv_set).is_some() && slots.any(|slot| slot.uv_set == uv_set)
}

/// Set 0, unless that maps a texture; else the first set that no surface has. An engine expects one set for all.
fn default_uv_set(targets: &[Target], materials: &[Material]) -> usize {
    let surfaces = || targets.iter().flat_map(|target| &target.surfaces).map(|(surface, _)| &**surface);
    if surfaces().any(|surface| maps_texture(surface, 0, materials)) {
        surfaces().map(|surface| surface.uv_sets.len()).max().unwrap_or(0)
    } else {
        0
    }
}

fn targets<'a>(
    scene: &'a mut Scene,
    selection: &Selection,
    options: &Options,
    warnings: &mut Warnings,
) -> Vec<Target<'a>> {
    let names: Vec<String> = scene.meshes.iter().map(|mesh| mesh.name.clone()).collect();
    let scales = axis_scales(scene);
    let mut targets = Vec::<Target>::new();
    for ((name, scale), mut surfaces) in names.into_iter().zip(scales).zip(selection.by_mesh(scene)) {
        for surface in surfaces.extract_if(.., |surface| surface.triangles().is_empty()) {
            warnings.add_at(Code::Skipped, format!("surface '{}'", surface.name), "it has no triangles to unwrap");
        }
        let scaled = surfaces.into_iter().map(|surface| (surface, scale));
        match (options.scope, &mut targets[..]) {
            (Scope::Surface, _) => {
                targets.extend(scaled.map(|it| Target { name: it.0.name.clone(), surfaces: vec![it] }))
            }
            (Scope::Mesh, _) => targets.push(Target { name, surfaces: scaled.collect() }),
            (Scope::Scene, []) => targets.push(Target { name: String::new(), surfaces: scaled.collect() }),
            (Scope::Scene, [all, ..]) => all.surfaces.extend(scaled),
        }
    }
    targets.retain(|target| !target.surfaces.is_empty());
    targets
}

/// For each mesh, the most that its nodes scale it along each of its own axes.
fn axis_scales(scene: &Scene) -> Vec<DVec3> {
    let mut scales = vec![DVec3::ZERO; scene.meshes.len()];
    for placement in scene.world().placements().filter(|placement| placement.skin.is_none()) {
        let own = DVec3::from([0, 1, 2].map(|axis| placement.world.matrix3.col(axis).length()));
        scales[placement.mesh] = scales[placement.mesh].max(own);
    }
    // A mesh that no node shows has a scale of zero here, and extreme scales would overflow its areas.
    let is_usable = |scale: &DVec3| scale.min_element() > 1e-20 && scale.max_element() < 1e20;
    scales.into_iter().map(|scale| if is_usable(&scale) { scale } else { DVec3::ONE }).collect()
}

fn warn_of_result(atlas: &AtlasReport, warnings: &mut Warnings) {
    let warning = if atlas.charts == 0 {
        Warning::new(Code::Suspicious, "no triangle has any area, so the UVs are all the same")
    } else if 2 * atlas.enlarged > atlas.charts && atlas.stretch > UNEVEN_STRETCH {
        let message = "most charts had to be enlarged to the minimum chart size, so the texel density is uneven";
        let remedies =
            vec![Remedy::Raise(Setting::Resolution), Remedy::Lower(Setting::Padding), Remedy::Lower(Setting::MinCell)];
        Warning { remedies, ..Warning::new(Code::TargetMissed, message) }
    } else {
        return;
    };
    let place = (!atlas.name.is_empty()).then(|| format!("atlas '{}'", atlas.name));
    warnings.push(Warning { place, ..warning });
}

/// Warns of the textures and tangents, and drops the morph offsets, that were made for the UVs about to be replaced.
fn invalidate_dependent_data(surface: &mut Surface, uv_set: usize, materials: &[Material], warnings: &mut Warnings) {
    let place = format!("surface '{}'", surface.name);
    if maps_texture(surface, uv_set, materials) {
        warnings.add_at(Code::Suspicious, &place, format!("its textures were made for the old UVs of set {uv_set}"));
    }
    if uv_set == surface.tangent_uv_set(materials) && !surface.tangents.is_empty() {
        warnings.add_at(
            Code::Suspicious,
            &place,
            "its tangents were made for the old UVs; run gen-tangents to replace them",
        );
    }
    let name = format!("TEXCOORD_{uv_set}");
    for morph in &mut surface.morphs {
        if morph.custom.extract_if(.., |offsets| offsets.name == name).count() > 0 {
            warnings.add_at(Code::LostMorph, &place, "the morph targets' offsets to the old UVs are dropped");
        }
    }
}

/// Gives each corner the entry of `uvs` that `labels` has for it. Returns the number of vertices that this added.
pub(crate) fn set_uvs(surface: &mut Surface, uv_set: usize, labels: &[u32], uvs: &[Vec2]) -> usize {
    let before = surface.vertex_count();
    let labels = surface.split_vertices(labels);
    surface.uv_sets.resize(surface.uv_sets.len().max(uv_set + 1), Stream::default());
    // Formats number their sets without gaps.
    for earlier in surface.uv_sets[..uv_set].iter_mut().filter(|set| set.is_empty()) {
        *earlier = vec![Vec2::ZERO; labels.len()].into();
    }
    surface.uv_sets[uv_set] = fans::per_vertex(&labels, uvs, Vec2::ZERO).into();
    labels.len() - before
}
