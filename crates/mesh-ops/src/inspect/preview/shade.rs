//! The colour of a sample on a triangle.

use mesh_core::glam::{Vec2, Vec3, Vec4};
use mesh_core::{AlphaMode, Material, TextureRole};
use mesh_geom::interpolate;
use mesh_image::Mipmaps;

use super::Mode;
use super::band::SAMPLES;
use super::raster::Barycentric;
use super::stage::{Item, Stage};
use crate::geometry::gen_tangents::apply_normal_map;

/// The colour of a surface that has no material, or that is under a wireframe.
const CLAY: Vec3 = Vec3::new(0.62, 0.6, 0.57);
/// The colour of a wireframe's lines.
const INK: Vec3 = Vec3::new(0.012, 0.016, 0.026);
/// The colour of overlaps in a UV layout.
const OVERLAP: Vec3 = Vec3::new(0.9, 0.04, 0.03);

/// Untextured glass is drawn at least this opaque, or it would not show at all.
const MIN_OPACITY: f32 = 0.25;

/// A triangle, with what shading its samples needs.
pub struct Face<'a> {
    stage: &'a Stage<'a>,
    item: &'a Item,
    triangle: usize,
    shape: Barycentric,
    material: Option<&'a Material>,
    texturing: Option<Texturing<'a>>,
    /// With the tangent at each corner.
    normal_map: Option<(Texturing<'a>, [Vec4; 3])>,
    normals: [Vec3; 3],
    colors: Option<[Vec4; 3]>,
}

struct Texturing<'a> {
    texture: &'a Mipmaps<'a>,
    uvs: [Vec2; 3],
    level: usize,
    clamp: bool,
    strength: f32,
}

impl Texturing<'_> {
    fn sample(&self, weights: Vec3) -> Vec4 {
        self.texture.sample(interpolate(self.uvs, weights), self.level, self.clamp)
    }
}

impl<'a> Face<'a> {
    pub fn new(stage: &'a Stage<'a>, item: &'a Item, triangle: usize) -> Self {
        let surface = &item.surface;
        let shape = Barycentric::new(item.corners(triangle));
        let vertices = [0, 1, 2].map(|corner| surface.corner_vertices()[3 * triangle + corner] as usize);
        let material = surface.material.and_then(|material| stage.materials.get(material.index()));
        let texturing = |role| {
            let (usage, texture) = stage.texture_of(material?, role)?;
            let set = surface.uv_set(usage.uv_set)?;
            let matrix = usage.transform.matrix();
            let [a, b, c] = vertices.map(|vertex| matrix.transform_point2(set[vertex].as_dvec2()).as_vec2());
            let level = texture.level(((b - a).perp_dot(c - a) / shape.doubled_area).abs());
            Some(Texturing { texture, uvs: [a, b, c], level, clamp: usage.clamp, strength: usage.strength as f32 })
        };
        let mut normal_map = None;
        if !surface.tangents.is_empty() {
            normal_map =
                texturing(TextureRole::Normal).map(|map| (map, vertices.map(|vertex| surface.tangents[vertex])));
        }
        let texturing = texturing(TextureRole::BaseColor);
        let normals = if surface.normals.is_empty() {
            [item.face_normal(triangle).as_vec3(); 3]
        } else {
            vertices.map(|vertex| surface.normals[vertex])
        };
        let colors =
            surface.color_sets.first().filter(|set| !set.is_empty()).map(|set| vertices.map(|vertex| set[vertex]));
        Self { stage, item, triangle, shape, material, texturing, normal_map, normals, colors }
    }

    fn base_color(&self, weights: Vec3) -> Vec4 {
        let plain = if self.colors.is_some() { Vec4::ONE } else { CLAY.extend(1.0) };
        let factor = self.material.map_or(plain, |material| material.base_color.as_vec4());
        let texel = self.texturing.as_ref().map(|map| map.sample(weights));
        factor * texel.unwrap_or(Vec4::ONE) * self.colors.map_or(Vec4::ONE, |colors| interpolate(colors, weights))
    }

    /// Whether the sample shows this triangle rather than what is behind it. A translucent triangle
    /// takes a fraction of each pixel's samples (screen-door transparency), which needs no sorting.
    pub fn covers(&self, column: usize, row: usize) -> bool {
        const DITHER: [[f32; SAMPLES]; SAMPLES] = [[0.5, 7.5, 3.5], [6.5, 4.5, 1.5], [2.5, 8.5, 5.5]];
        let opacity = self.base_color(self.shape.weights(column, row));
        match self.material {
            Some(Material { alpha_mode: AlphaMode::Mask, alpha_cutoff, .. }) => opacity.w >= *alpha_cutoff as f32,
            _ => {
                let opacity = if self.texturing.is_some() { opacity.w } else { opacity.w.max(MIN_OPACITY) };
                opacity * (SAMPLES * SAMPLES) as f32 > DITHER[row % SAMPLES][column % SAMPLES]
            }
        }
    }

    /// Shades `color` with a key, a fill and a sky light that move with the viewer. Both sides of a
    /// triangle are lit.
    fn lit(&self, color: Vec3, weights: Vec3) -> Vec3 {
        const KEY: Vec3 = Vec3::new(-0.48, 0.6, 0.64);
        const FILL: Vec3 = Vec3::new(0.8, 0.0, 0.6);
        // The strength of each light, chosen by eye.
        const AMBIENT: f32 = 0.17;
        const SKY_STRENGTH: f32 = 0.08;
        const KEY_STRENGTH: f32 = 0.72;
        const FILL_STRENGTH: f32 = 0.2;
        const HIGHLIGHT_STRENGTH: f32 = 0.05;
        /// Keeps a black surface visible.
        const BLACK_LEVEL: f32 = 0.006;
        let mut normal = interpolate(self.normals, weights);
        if let Some((map, tangents)) = &self.normal_map {
            normal =
                apply_normal_map(normal, interpolate(*tangents, weights), map.sample(weights).truncate(), map.strength);
        }
        let normal = self.stage.camera.rotation * normal.as_dvec3();
        let normal = normal.as_vec3().normalize_or(Vec3::Z) * -self.shape.doubled_area.signum();
        // A Blinn-Phong highlight. Squaring five times gives an exponent of 32, with the same bits
        // on every CPU.
        let gloss = (0..5).fold(normal.dot((KEY + Vec3::Z).normalize()).max(0.0), |power, _| power * power);
        let light = AMBIENT
            + SKY_STRENGTH * normal.y
            + KEY_STRENGTH * normal.dot(KEY).max(0.0)
            + FILL_STRENGTH * normal.dot(FILL).max(0.0);
        color * light + HIGHLIGHT_STRENGTH * gloss + BLACK_LEVEL
    }

    /// Whether the sample is on one of the `sides`. Lines get thinner in small triangles, so as not to fill them.
    fn is_on_edge(&self, weights: Vec3, sides: [bool; 3]) -> bool {
        /// The largest half-width of a line, as a fraction of the triangle's size.
        const MAX_HALF_WIDTH: f32 = 0.12;
        let heights = self.shape.heights();
        let half_width = (0.5 * SAMPLES as f32).min(MAX_HALF_WIDTH * self.shape.doubled_area.abs().sqrt());
        (0..3).any(|side| sides[side] && weights[side] * heights[side] < half_width)
    }

    pub fn color(&self, column: usize, row: usize, overlaps: bool) -> Vec3 {
        let weights = self.shape.weights(column, row);
        let color = match self.stage.options.mode {
            Mode::Shaded => self.lit(self.base_color(weights).truncate(), weights),
            Mode::BaseColor => self.base_color(weights).truncate(),
            Mode::Wireframe if self.is_on_edge(weights, [true; 3]) => INK,
            // Lightened, so that the lines stand out.
            Mode::Wireframe => self.lit(CLAY, weights) * 0.7 + 0.2,
            Mode::Normals => {
                (interpolate(self.normals, weights).normalize_or_zero() * 0.5 + 0.5).map(mesh_image::srgb_to_linear)
            }
            Mode::Uv(_) => {
                let tint = if overlaps { OVERLAP } else { self.item.tint };
                if self.is_on_edge(weights, [true; 3]) { tint * 0.6 + 0.4 } else { tint * 0.4 }
            }
        };
        // `max` also replaces NaN with 0.
        color.max(Vec3::ZERO).min(Vec3::ONE)
    }

    pub fn tint(&self) -> Vec3 {
        self.item.tint
    }

    /// The colour and opacity of an overlay: dark on its creases, and more transparent elsewhere.
    pub fn overlay_color(&self, column: usize, row: usize) -> Vec4 {
        let weights = self.shape.weights(column, row);
        if self.is_on_edge(weights, self.item.creases[self.triangle]) {
            (self.item.tint * 0.22).extend(0.6)
        } else {
            self.lit(self.item.tint, weights).min(Vec3::ONE).extend(0.4)
        }
    }
}
