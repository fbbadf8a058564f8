//! Rounds normals, tangents, UVs and colours. Their errors move no vertex, so they have bounds of their own.

use glam::{DVec2, Vec2, Vec3, Vec4};
use mesh_core::{ColorSpace, Material, Scene, Stream, Surface, TextureUse};
use mesh_geom::parallel::Jobs;
use mesh_geom::unit_codes;

use super::positions::round_stream;
use super::{Report, is_untouchable};
use crate::Storage;
use crate::animation::reduce::rig::max_of;
use crate::grid::Grid;

/// The farthest that a UV may move, in texels.
const MAX_UV_ERROR: f64 = 0.25;

/// UVs are kept as for an image of at least this side. A texel of a small palette is a whole colour, and a game may
/// supply an image for a set that has none.
const LEAST_SIDE: f64 = 1024.0;

/// The side that an image is taken to have if it is missing or cannot be read.
const UNKNOWN_SIDE: f64 = 4096.0;

/// The most that a colour may change, on the sRGB scale from 0 to 1: one step of eight bits.
const MAX_COLOR_ERROR: f32 = 1.0 / 255.0;

/// The step for the morph offsets of normals and tangents, which matches the eight bits of those.
const DIRECTION_OFFSET_STEP: f64 = 1.0 / 128.0;

/// Rounds the attributes of every surface, and notes the largest errors in `report`.
pub fn round(scene: &mut Scene, storage: Storage, report: &mut Report) {
    let sizes =
        Vec::from_iter(scene.images.iter().map(|image| match mesh_image::dimensions(&image.data, &image.reference) {
            Ok(size) => DVec2::from(size.map(|side| side as f64)).max(DVec2::splat(LEAST_SIDE)),
            Err(_) => DVec2::splat(UNKNOWN_SIDE),
        }));
    let mut meshes = std::mem::take(&mut scene.meshes);
    let surfaces = meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces).filter(|surface| !is_untouchable(surface));
    let errors = surfaces.par_map(|surface| {
        let mut uv_error: f64 = 0.0;
        for set in 0..surface.uv_sets.len() {
            let density = texel_density(scene, surface, set, &sizes);
            uv_error = uv_error.max(round_uvs(&mut surface.uv_sets[set], density, storage));
        }
        for colors in &mut surface.color_sets {
            round_colors(colors, surface.color_space, storage);
        }
        (uv_error, if storage == Storage::Filtered { round_directions(surface) } else { 0.0 })
    });
    scene.meshes = meshes;
    for (uv_error, normal_error) in errors {
        report.uv_error = report.uv_error.max(uv_error);
        report.normal_error = report.normal_error.max(normal_error);
    }
}

/// The most texels for each unit of U and of V, in any image that `surface` may show by its UV set `set`.
fn texel_density(scene: &Scene, surface: &Surface, set: usize, image_sizes: &[DVec2]) -> DVec2 {
    let of_texture = |texture: TextureUse| {
        let size = image_sizes[texture.image];
        let size = if texture.transform.rotation == 0.0 { size } else { DVec2::splat(size.max_element()) };
        size * texture.transform.scale.abs()
    };
    let materials = surface.possible_materials(&scene.materials).map(|material| &scene.materials[material]);
    let textures = materials.flat_map(|material: &Material| scene.textures_of(material)).filter(|it| it.uv_set == set);
    textures.map(of_texture).reduce(DVec2::max).unwrap_or(DVec2::splat(LEAST_SIDE))
}

/// Returns the farthest that a UV moved, in texels.
fn round_uvs(uvs: &mut Stream<Vec2>, density: DVec2, storage: Storage) -> f64 {
    let rounded = if storage == Storage::Filtered {
        let [u, v] =
            density.to_array().map(|texels| Grid::no_coarser_than(2.0 * MAX_UV_ERROR / DVec2::ONE.length() / texels));
        uvs.map(|uv| Vec2::new(u.round(uv.x.into()), v.round(uv.y.into())))
    } else if uvs.iter().all(|&uv| uv.clamp(Vec2::ZERO, Vec2::ONE) == uv) {
        let one = f32::from(u16::MAX);
        uvs.map(|uv| (uv * one).round() / one)
    } else {
        return 0.0;
    };
    let error = max_of(uvs.iter().zip(rounded.iter()).map(|(&old, &new)| ((old - new).as_dvec2() * density).length()));
    if error > MAX_UV_ERROR {
        return 0.0;
    }
    *uvs = rounded;
    error
}

/// Takes eight bits where those are enough. In linear light they are not for dark colours.
fn round_colors(colors: &mut Stream<Vec4>, space: Option<ColorSpace>, storage: Storage) {
    /// The numbers of steps to try. The powers of two are stored as filtered floats, and the others as integers.
    const FILTERED: &[f32] = &[255.0, 512.0, 1024.0, 2048.0];
    const PLAIN: &[f32] = &[255.0, 65535.0];
    let shown = |color: Vec4| match space {
        Some(ColorSpace::Srgb) => color,
        _ => color.truncate().map(mesh_image::linear_to_srgb).extend(color.w),
    };
    if colors.iter().any(|&color| color.clamp(Vec4::ZERO, Vec4::ONE) != color) {
        return;
    }
    for &steps in if storage == Storage::Filtered { FILTERED } else { PLAIN } {
        let round = |color: Vec4| (color * steps).round() / steps;
        if colors.iter().all(|&color| shown(color).abs_diff_eq(shown(round(color)), MAX_COLOR_ERROR)) {
            *colors = colors.map(round);
            return;
        }
    }
}

/// Rounds normals and tangents to eight bits, and returns the most that one turned, in degrees.
fn round_directions(surface: &mut Surface) -> f64 {
    let round =
        |direction: Vec3| unit_codes::unit_direction(unit_codes::encode_direction(direction.as_dvec3()).1).as_vec3();
    let normals = surface.normals.map(round);
    let tangents = surface.tangents.map(|tangent| round(tangent.truncate()).extend(tangent.w.signum()));
    let of_normals = surface.normals.iter().copied().zip(normals.iter().copied());
    let of_tangents = surface.tangents.iter().zip(tangents.iter()).map(|(old, new)| (old.truncate(), new.truncate()));
    let chord =
        max_of(of_normals.chain(of_tangents).filter_map(|(old, new)| Some(old.try_normalize()?.distance(new).into())));
    surface.normals = normals;
    surface.tangents = tangents;
    for offsets in surface.morphs.iter_mut().flat_map(|morph| [&mut morph.normals, &mut morph.tangents]) {
        round_stream(offsets, Grid::no_coarser_than(DIRECTION_OFFSET_STEP));
    }
    (2.0 * libm::asin(chord / 2.0)).to_degrees()
}
