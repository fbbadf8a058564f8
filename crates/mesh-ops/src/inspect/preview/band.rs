//! Draws one horizontal band of the picture. Bands are independent, so they are drawn in parallel.

use std::ops::Range;

use mesh_core::AlphaMode;
use mesh_core::glam::{Vec3, Vec4};
use mesh_image::ColorSpace;

use super::shade::Face;
use super::stage::{Item, Stage};
use super::{Mode, raster};

/// Samples along each side of a pixel.
pub const SAMPLES: usize = 3;

/// Rows of pixels in a band.
pub const ROWS: usize = 16;

/// The index of an item, and of a triangle within it.
type Id = [u32; 2];
/// How far behind the scene an overlay may be and still be drawn, in samples: half a pixel.
const OVERLAY_DEPTH_BIAS: f32 = 0.5 * SAMPLES as f32;

/// The brightness of the scene seen through an overlay, as a factor on the sum of its channels.
const OVERLAY_TRANSMISSION: f32 = 0.55;

/// The depth bias of a stroke, in radii. Without it, a sloping surface would hide part of a stroke
/// that lies on it.
const STROKE_DEPTH_BIAS: f32 = 3.0;

/// The triangles and strokes that overlap a band.
#[derive(Clone, Default)]
pub struct Contents {
    triangles: Vec<Id>,
    overlays: Vec<Id>,
    strokes: Vec<u32>,
}

/// Sorts everything on the stage into the bands that it overlaps.
pub fn contents(stage: &Stage) -> Vec<Contents> {
    let all_rows = 0..stage.options.size[1] * SAMPLES;
    let mut bands = vec![Contents::default(); stage.options.size[1].div_ceil(ROWS)];
    let reach = |top: f32, bottom: f32| match raster::between(top, bottom, &all_rows) {
        rows if rows.is_empty() => 0..0,
        rows => rows.start / (ROWS * SAMPLES)..rows.end.div_ceil(ROWS * SAMPLES),
    };
    let mut sort = |items: &[Item], list: fn(&mut Contents) -> &mut Vec<Id>| {
        for (number, item) in items.iter().enumerate() {
            for triangle in 0..item.surface.triangles().len() {
                let [a, b, c] = item.corners(triangle);
                if (a + b + c).is_finite() {
                    let bands = &mut bands[reach(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y))];
                    for band in bands {
                        list(band).push([number as u32, triangle as u32]);
                    }
                }
            }
        }
    };
    sort(&stage.items, |band| &mut band.triangles);
    sort(&stage.overlays, |band| &mut band.overlays);
    for (number, stroke) in
        stage.strokes.iter().enumerate().filter(|(_, stroke)| (stroke.ends[0] + stroke.ends[1]).is_finite())
    {
        let [a, b] = stroke.ends.map(|end| end.y);
        for band in &mut bands[reach(a.min(b) - stroke.radius, a.max(b) + stroke.radius)] {
            band.strokes.push(number as u32);
        }
    }
    bands
}

/// The nearest triangle at a sample.
#[derive(Clone, Copy)]
struct Hit {
    depth: f32,
    id: Option<Id>,
    /// In a UV layout, whether another triangle of the same material covers the sample too.
    overlaps: bool,
}

struct Band<'a> {
    stage: &'a Stage<'a>,
    /// The band's rows of samples. `width` is in samples too.
    rows: Range<usize>,
    width: usize,
}

pub fn draw(stage: &Stage, contents: &Contents, number: usize, pixels: &mut [[u8; 4]]) {
    let top = number * ROWS * SAMPLES;
    let columns = stage.options.size[0];
    let band = Band { stage, rows: top..top + pixels.len() / columns * SAMPLES, width: columns * SAMPLES };
    // Linear colours with premultiplied alpha. The background is added last.
    let mut samples = vec![Vec4::ZERO; band.rows.len() * band.width];
    let mut hits = band.nearest(&stage.items, &contents.triangles);
    band.each_hit(&stage.items, &hits, |face, column, row, at| {
        samples[at] = face.color(column, row, hits[at].overlaps).extend(1.0);
    });
    if !contents.overlays.is_empty() {
        let over = band.nearest(&stage.overlays, &contents.overlays);
        band.each_hit(&stage.overlays, &over, |face, column, row, at| {
            let color = face.overlay_color(column, row);
            // Where the scene sticks out of the overlay it is left untinted, since that is what the
            // user looks for.
            if over[at].depth <= hits[at].depth + OVERLAY_DEPTH_BIAS {
                // The scene's own shading shows through as if through tinted glass.
                let under = samples[at].truncate().element_sum() * face.tint() * OVERLAY_TRANSMISSION;
                samples[at] = under.min(Vec3::ONE).extend(samples[at].w).lerp(color.with_w(1.0), color.w);
            }
        });
    }
    for stroke in contents.strokes.iter().map(|&number| &stage.strokes[number as usize]) {
        let color = stroke.color.extend(1.0).max(Vec4::ZERO).min(Vec4::ONE);
        raster::stroke(stroke.ends, stroke.radius, &band.rows, band.width, |column, row, depth| {
            let at = band.at(column, row);
            let is_seen = depth - STROKE_DEPTH_BIAS * stroke.radius <= hits[at].depth;
            samples[at] = samples[at].lerp(color, if is_seen { 1.0 } else { stroke.when_hidden });
            hits[at].depth = hits[at].depth.min(depth + STROKE_DEPTH_BIAS * stroke.radius);
        });
    }
    let background = ColorSpace::Srgb.to_linear(stage.options.background);
    let background = (background.truncate() * background.w).extend(background.w);
    for (at, pixel) in pixels.iter_mut().enumerate() {
        let rows = (0..SAMPLES).map(|row| (at / columns * SAMPLES + row) * band.width + at % columns * SAMPLES);
        let mean = rows.flat_map(|start| &samples[start..][..SAMPLES]).sum::<Vec4>() / (SAMPLES * SAMPLES) as f32;
        if mean.w > 0.0 {
            let whole = mean + background * (1.0 - mean.w);
            *pixel = mesh_image::linear_to_srgb8(whole.truncate() / whole.w, whole.w);
        }
    }
}

impl<'a> Band<'a> {
    fn at(&self, column: usize, row: usize) -> usize {
        (row - self.rows.start) * self.width + column
    }

    /// The nearest triangle at each sample. Of triangles at equal depth, the first wins.
    fn nearest(&self, items: &'a [Item], triangles: &[Id]) -> Vec<Hit> {
        let mut hits = vec![Hit { depth: f32::INFINITY, id: None, overlaps: false }; self.rows.len() * self.width];
        let mode = self.stage.options.mode;
        for &id in triangles {
            let item = &items[id[0] as usize];
            let triangle = id[1] as usize;
            // Only overlays have creases, and their materials are ignored.
            let material = if item.creases.is_empty() { item.surface.material } else { None };
            let is_see_through = matches!(mode, Mode::Shaded | Mode::BaseColor)
                && material.is_some_and(|material| self.stage.materials[material].alpha_mode != AlphaMode::Opaque);
            let face = is_see_through.then(|| Face::new(self.stage, item, triangle));
            raster::triangle(item.corners(triangle), &self.rows, self.width, |column, row, depth| {
                let hit = &mut hits[self.at(column, row)];
                if let (Mode::Uv(_), Some([under, _])) = (mode, hit.id) {
                    hit.overlaps |= items[under as usize].surface.material == material;
                    hit.id = Some(id);
                } else if depth < hit.depth && face.as_ref().is_none_or(|face| face.covers(column, row)) {
                    hit.depth = depth;
                    hit.id = Some(id);
                }
            });
        }
        hits
    }

    /// Calls `visit` with the face, column, row and index of each sample that shows a triangle.
    fn each_hit(&self, items: &'a [Item], hits: &[Hit], mut visit: impl FnMut(&Face, usize, usize, usize)) {
        for (row, hits) in self.rows.clone().zip(hits.chunks(self.width)) {
            let mut start = 0;
            for run in hits.chunk_by(|a, b| a.id == b.id) {
                if let Some([item, triangle]) = run[0].id {
                    let face = Face::new(self.stage, &items[item as usize], triangle as usize);
                    for column in start..start + run.len() {
                        visit(&face, column, row, self.at(column, row));
                    }
                }
                start += run.len();
            }
        }
    }
}
