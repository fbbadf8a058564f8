//! The colour of a sample on a triangle.

use mesh_core::glam::{Vec2, Vec3, Vec4};
use mesh_core::{AlphaMode, Material};
use mesh_image::Mipmaps;

use super::Mode;
use super::band::SAMPLES;
use super::raster::Barycentric;
use super::stage::{Item, Stage};

/// For a surface without a material, and under a wireframe.
const CLAY: Vec3 = Vec3::new(0.62, 0.6, 0.57);
const INK: Vec3 = Vec3::new(0.012, 0.016, 0.026);
const OVERLAP: Vec3 = Vec3::new(0.9, 0.04, 0.03);

/// Glass that is drawn as clear as it is would not show at all.
const LEAST_OPACITY: f32 = 0.25;

/// A triangle, made ready for all its samples.
pub struct Face<'a> {
    stage: &'a Stage<'a>,
    item: &'a Item,
    triangle: usize,
    shape: Barycentric,
    material: Option<&'a Material>,
    texturing: Option<Texturing<'a>>,
    normals: [Vec3; 3],
    colors: Option<[Vec4; 3]>,
}

struct Texturing<'a> {
    texture: &'a Mipmaps<'a>,
    uvs: [Vec2; 3],
    level: usize,
    clamp: bool,
}

fn blend<T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>([a, b, c]: [T; 3], weights: Vec3) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

impl<'a> Face<'a> {
    pub fn new(stage: &'a Stage<'a>, item: &'a Item, triangle: usize) -> Self {
        let (surface, shape) = (&item.surface, Barycentric::new(item.corners(triangle)));
        let vertices = [0, 1, 2].map(|corner| surface.corner_vertices()[3 * triangle + corner] as usize);
        let material = surface.material.and_then(|material| stage.materials.get(material.index()));
        let texturing = material.and_then(|material| stage.texture_of(material)).and_then(|(usage, texture)| {
            let (set, matrix) = (surface.uv_set(usage.uv_set)?, usage.transform.matrix());
            let [a, b, c] = vertices.map(|vertex| matrix.transform_point2(set[vertex].as_dvec2()).as_vec2());
            let level = texture.level(((b - a).perp_dot(c - a) / shape.doubled_area).abs());
            Some(Texturing { texture, uvs: [a, b, c], level, clamp: usage.clamp })
        });
        let normals = match surface.normals.is_empty() {
            true => [item.face_normal(triangle).as_vec3(); 3],
            false => vertices.map(|vertex| surface.normals[vertex]),
        };
        let colors = surface.color_sets.first().filter(|set| !set.is_empty()).map(|set| vertices.map(|it| set[it]));
        Self { stage, item, triangle, shape, material, texturing, normals, colors }
    }

    fn base_color(&self, weights: Vec3) -> Vec4 {
        let plain = if self.colors.is_some() { Vec4::ONE } else { CLAY.extend(1.0) };
        let factor = self.material.map_or(plain, |material| material.base_color.as_vec4());
        let texel = self.texturing.as_ref().map(|it| it.texture.sample(blend(it.uvs, weights), it.level, it.clamp));
        factor * texel.unwrap_or(Vec4::ONE) * self.colors.map_or(Vec4::ONE, |colors| blend(colors, weights))
    }

    /// Whether the sample shows this triangle, rather than what is behind it. Translucent ones take a share of a
    /// pixel's samples, which needs no sorting.
    pub fn covers(&self, column: usize, row: usize) -> bool {
        const ORDER: [[f32; SAMPLES]; SAMPLES] = [[0.5, 7.5, 3.5], [6.5, 4.5, 1.5], [2.5, 8.5, 5.5]];
        let opacity = self.base_color(self.shape.weights(column, row));
        match self.material {
            Some(Material { alpha_mode: AlphaMode::Mask, .. }) => opacity.w >= 0.5,
            _ => {
                let opacity = if self.texturing.is_some() { opacity.w } else { opacity.w.max(LEAST_OPACITY) };
                opacity * (SAMPLES * SAMPLES) as f32 > ORDER[row % SAMPLES][column % SAMPLES]
            }
        }
    }

    /// Lights that move with the viewer: a key, a fill and a sky. Both sides of a triangle are lit.
    fn lit(&self, color: Vec3, weights: Vec3) -> Vec3 {
        const KEY: Vec3 = Vec3::new(-0.48, 0.6, 0.64);
        const FILL: Vec3 = Vec3::new(0.8, 0.0, 0.6);
        let normal = self.stage.camera.rotation * blend(self.normals, weights).as_dvec3();
        let normal = normal.as_vec3().normalize_or(Vec3::Z) * -self.shape.doubled_area.signum();
        let gloss = (0..5).fold(normal.dot((KEY + Vec3::Z).normalize()).max(0.0), |power, _| power * power);
        let light = 0.17 + 0.08 * normal.y + 0.72 * normal.dot(KEY).max(0.0) + 0.2 * normal.dot(FILL).max(0.0);
        color * light + 0.05 * gloss + 0.006
    }

    /// Whether the sample is on one of the `sides`. Lines get thinner in small triangles, so as not to fill them.
    fn is_on_edge(&self, weights: Vec3, sides: [bool; 3]) -> bool {
        let heights = self.shape.heights();
        let half_width = (0.5 * SAMPLES as f32).min(0.12 * self.shape.doubled_area.abs().sqrt());
        (0..3).any(|side| sides[side] && weights[side] * heights[side] < half_width)
    }

    pub fn color(&self, column: usize, row: usize, overlaps: bool) -> Vec3 {
        let weights = self.shape.weights(column, row);
        let color = match self.stage.options.mode {
            Mode::Shaded => self.lit(self.base_color(weights).truncate(), weights),
            Mode::BaseColor => self.base_color(weights).truncate(),
            Mode::Wireframe if self.is_on_edge(weights, [true; 3]) => INK,
            Mode::Wireframe => self.lit(CLAY, weights) * 0.7 + 0.2,
            Mode::Normals => {
                (blend(self.normals, weights).normalize_or_zero() * 0.5 + 0.5).map(mesh_image::srgb_to_linear)
            }
            Mode::Uv(_) => {
                let tint = if overlaps { OVERLAP } else { self.item.tint };
                if self.is_on_edge(weights, [true; 3]) { tint * 0.6 + 0.4 } else { tint * 0.4 }
            }
        };
        // `max` also takes the place of NaN.
        color.max(Vec3::ZERO).min(Vec3::ONE)
    }

    pub fn tint(&self) -> Vec3 {
        self.item.tint
    }

    /// The colour and opacity of an overlay.
    pub fn overlay_color(&self, column: usize, row: usize) -> Vec4 {
        let weights = self.shape.weights(column, row);
        match self.is_on_edge(weights, self.item.creases[self.triangle]) {
            true => (self.item.tint * 0.22).extend(0.6),
            false => self.lit(self.item.tint, weights).min(Vec3::ONE).extend(0.4),
        }
    }
}
