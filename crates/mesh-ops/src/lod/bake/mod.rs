//! Simplifies without regard to seams and materials, unwraps the result, and paints the source onto it.

mod gather;
mod losses;
mod maps;
mod paint;
mod project;
mod shading;

use mesh_core::{Code, Material, Morph, Remedy, Scene, Setting, Surface, Warnings};
use mesh_geom::parallel::Jobs;

use super::reduce::{self, Limits, Reduced};
use crate::geometry::weld::Counts;
use crate::geometry::{dedupe, gen_normals, gen_tangents};
use crate::texture::gen_uv;
use crate::{Error, Result, Selection, length};
pub use gather::{bakeable, into_one_mesh};
pub use losses::warn_of_losses;
pub use maps::Baked;
use project::{High, Projector};
use shading::Shaders;

/// The side of the largest texture that can be baked, in texels.
pub const MAX_BAKE_SIZE: u32 = 8192;

/// The limits of the side that is chosen where none is given.
const DEFAULT_SIZES: [u32; 2] = [256, 2048];

/// A source triangle is as much detail as this many texels.
const TEXELS_PER_SOURCE_TRIANGLE: f64 = 16.0;

/// No more than this is spent to make up for lost triangles.
const MAX_TEXELS_PER_TRIANGLE: f64 = 600.0;

/// About the share of a texture that the charts cover.
const COVERAGE: f64 = 0.6;

/// The texels between two charts. Three keep them apart in the first mipmap too.
const PADDING: u32 = 3;

/// In degrees. The normal map could make up for smoothing a sharper edge, but only with steep gradients.
const CREASE: f64 = 70.0;

/// How textures are baked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BakeOptions {
    /// The side of the textures in texels, up to [`MAX_BAKE_SIZE`]. With `None`, it follows from the detail of the
    /// source and the level's share of the triangles.
    pub size: Option<u32>,
    /// Whether to leave out the tangents, for a format that cannot hold them. An importer then makes the same ones.
    pub omit_tangents: bool,
}

/// The textures of a baked level.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// The side of each texture in texels.
    pub size: u32,
    /// What the textures are for. A map that would be the same throughout is a factor instead.
    pub maps: Vec<mesh_core::TextureRole>,
    /// The number of charts (UV islands).
    pub charts: usize,
}

/// Makes a baked level for each of `targets`. The selected surfaces of each mesh become one, and all share one atlas.
pub fn levels(
    base: &Scene,
    selection: &Selection,
    targets: &[usize],
    limits: Limits,
    options: &BakeOptions,
) -> Result<Vec<(Reduced, Option<Baked>)>> {
    let mut source = base.clone();
    let mut plain = base.clone();
    let marker = plain.materials.add(Material::named(""));
    let mut highs = Vec::new();
    let first_surfaces = base.first_surfaces();
    for (id, surfaces) in base.meshes.ids().zip(selection.by_mesh(&mut source)) {
        if surfaces.is_empty() {
            highs.push(None);
            continue;
        }
        let shapes = Vec::from_iter(surfaces.iter().map(|surface| bare_shape(surface)));
        let mesh = &mut plain.meshes[id];
        let mut numbers = first_surfaces[id]..;
        mesh.surfaces.retain(|_| numbers.next().is_some_and(|number| !selection.contains(number)));
        let name = if mesh.name.is_empty() { shapes[0].name.clone() } else { mesh.name.clone() };
        mesh.surfaces.push(Surface { name, material: Some(marker), ..Surface::joined(&shapes) });
        highs.push(Some(High::new(surfaces, base)));
    }
    let shaders = Shaders::of(base, selection)?;
    let detail = highs.iter().flatten().map(|high| high.detail(&shaders, TEXELS_PER_SOURCE_TRIANGLE)).sum::<f64>();
    let source_triangles = Counts::of(base, selection).triangles;
    let marked =
        |scene: &Scene| Selection::from_flags(scene.surfaces().map(|it| it.material == Some(marker)).collect());
    let brightest_emission = shaders.materials().map(|it| it.emissive.max_element()).fold(1.0, f64::max) as f32;
    let scales = length::mesh_scales(base);

    let mut levels = Vec::new();
    for mut reduced in reduce::reduce(&plain, &marked(&plain), targets, Limits { keeps_parts: false, ..limits })? {
        let mut level = Scene { meshes: reduced.meshes, ..plain.clone() };
        let lows = marked(&level);
        let share = reduced.after.triangles as f64 / source_triangles as f64;
        let (size, charts) =
            unwrap(&mut level, &lows, options.size, default_size(detail, share, reduced.after.triangles))?;
        let mut projectors = Vec::new();
        for ((mesh, high), scale) in level.meshes.iter().zip(&highs).zip(&scales) {
            if let (Some(low), Some(high)) = (mesh.surfaces.iter().find(|it| it.material == Some(marker)), high) {
                projectors.push((low, high, reduced.error / scale));
            }
        }
        let projectors =
            projectors.into_iter().par_map(|(low, high, error)| Projector::new(low, high, &shaders, error));
        let painting = paint::paint(&Vec::from_iter(projectors), size as usize, brightest_emission);
        let baked = Baked::new(&painting, &shaders, charts)?;
        if options.omit_tangents {
            for surface in lows.surfaces(&mut level) {
                surface.tangents = Default::default();
            }
        }
        reduced.after = Counts::of(&level, &lows);
        reduced.meshes = level.meshes;
        levels.push((reduced, Some(baked)));
    }
    Ok(levels)
}

/// The positions of `surface`, and what moves them.
fn bare_shape(surface: &Surface) -> Surface {
    let morph =
        |morph: &Morph| Morph { name: morph.name.clone(), positions: morph.positions.clone(), ..Morph::default() };
    Surface {
        name: surface.name.clone(),
        positions: surface.positions.clone(),
        precise_positions: surface.precise_positions.clone(),
        position_indices: surface.position_indices.clone(),
        weights: surface.weights.clone(),
        morphs: surface.morphs.iter().map(morph).collect(),
        ..Surface::default()
    }
}

/// The side of the textures for a level of so many `triangles`, which are this `share` of those of a source that has
/// `detail` texels.
fn default_size(detail: f64, share: f64, triangles: usize) -> u32 {
    // The texels fall more slowly than the triangles, since they have to show what those no longer can; but not to
    // where each triangle is a picture of its own.
    let generous = (detail * share.sqrt()).min(MAX_TEXELS_PER_TRIANGLE * triangles as f64);
    let side = (generous.max(detail * share) / COVERAGE).sqrt();
    let nearest_power = ((side / std::f64::consts::SQRT_2) as u32).min(MAX_BAKE_SIZE).next_power_of_two();
    nearest_power.clamp(DEFAULT_SIZES[0], DEFAULT_SIZES[1])
}

/// Gives the selected surfaces normals, one atlas and tangents. Returns the side of the atlas, and its charts.
fn unwrap(scene: &mut Scene, selection: &Selection, size: Option<u32>, default_size: u32) -> Result<(u32, usize)> {
    for surface in selection.surfaces(scene) {
        dedupe::separately(surface);
        surface.drop_unused();
    }
    let smoothing = gen_normals::Smoothing::Within(CREASE);
    gen_normals::gen_normals(scene, selection, &gen_normals::Options { smoothing, ..Default::default() });
    let mut options =
        gen_uv::Options { uv_set: Some(0), scope: gen_uv::Scope::Scene, padding: PADDING, ..Default::default() };
    options.resolution = size.unwrap_or(default_size).clamp(1, MAX_BAKE_SIZE);
    loop {
        let mut unwrapped = scene.clone();
        let mut warnings = Warnings::default();
        let result = gen_uv::gen_uv(&mut unwrapped, selection, &options, &mut warnings, &|_| {});
        let is_crowded = result.is_err() || warnings.iter().any(|warning| warning.code == Code::TargetMissed);
        if is_crowded && size.is_none() && options.resolution < MAX_BAKE_SIZE {
            options.resolution *= 2;
            continue;
        }
        let report = result.map_err(|error| Error { remedies: vec![Remedy::Raise(Setting::BakeSize)], ..error })?;
        *scene = unwrapped;
        gen_tangents::gen_tangents(scene, selection, &gen_tangents::Options { uv_set: Some(0), ..Default::default() });
        return Ok((options.resolution, report.charts));
    }
}
