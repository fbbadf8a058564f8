//! Draws a band of rows, on its own.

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

/// An item's number, and a triangle's within it.
type Id = [u32; 2];

/// What reaches into a band.
#[derive(Clone, Default)]
pub struct Contents {
    triangles: Vec<Id>,
    overlays: Vec<Id>,
    strokes: Vec<u32>,
}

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
                    bands.iter_mut().for_each(|band| list(band).push([number as u32, triangle as u32]));
                }
            }
        }
    };
    sort(&stage.items, |band| &mut band.triangles);
    sort(&stage.overlays, |band| &mut band.overlays);
    for (number, stroke) in stage.strokes.iter().enumerate().filter(|(_, it)| (it.ends[0] + it.ends[1]).is_finite()) {
        let [a, b] = stroke.ends.map(|end| end.y);
        bands[reach(a.min(b) - stroke.radius, a.max(b) + stroke.radius)]
            .iter_mut()
            .for_each(|it| it.strokes.push(number as u32));
    }
    bands
}

#[derive(Clone, Copy)]
struct Hit {
    depth: f32,
    id: Option<Id>,
    /// Whether another triangle of the same material is there too.
    overlaps: bool,
}

struct Band<'a> {
    stage: &'a Stage<'a>,
    /// In samples, as is the width.
    rows: Range<usize>,
    width: usize,
}

pub fn draw(stage: &Stage, contents: &Contents, number: usize, pixels: &mut [[u8; 4]]) {
    let (top, columns) = (number * ROWS * SAMPLES, stage.options.size[0]);
    let band = Band { stage, rows: top..top + pixels.len() / columns * SAMPLES, width: columns * SAMPLES };
    // Multiplied by their opacity, with nothing behind them yet.
    let mut samples = vec![Vec4::ZERO; band.rows.len() * band.width];
    let mut hits = band.nearest(&stage.items, &contents.triangles);
    band.each_hit(&stage.items, &hits, |face, column, row, at| {
        samples[at] = face.color(column, row, hits[at].overlaps).extend(1.0);
    });
    if !contents.overlays.is_empty() {
        let over = band.nearest(&stage.overlays, &contents.overlays);
        band.each_hit(&stage.overlays, &over, |face, column, row, at| {
            let color = face.overlay_color(column, row);
            // Where the scene stands out of the overlay it stays bare, since that is what one looks for.
            if over[at].depth <= hits[at].depth + 0.5 * SAMPLES as f32 {
                // The scene's own shading shows through as if through tinted glass.
                let under = samples[at].truncate().element_sum() * face.tint() * 0.55;
                samples[at] = under.min(Vec3::ONE).extend(samples[at].w).lerp(color.with_w(1.0), color.w);
            }
        });
    }
    for stroke in contents.strokes.iter().map(|&number| &stage.strokes[number as usize]) {
        let color = stroke.color.extend(1.0).max(Vec4::ZERO).min(Vec4::ONE);
        raster::stroke(stroke.ends, stroke.radius, &band.rows, band.width, |column, row, depth| {
            let at = band.at(column, row);
            // A stroke on a slope is wider than the surface under it is level.
            let is_seen = depth - 3.0 * stroke.radius <= hits[at].depth;
            samples[at] = samples[at].lerp(color, if is_seen { 1.0 } else { stroke.when_hidden });
            hits[at].depth = hits[at].depth.min(depth + 3.0 * stroke.radius);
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

    /// What each sample shows. Of triangles at one depth, the first wins.
    fn nearest(&self, items: &'a [Item], triangles: &[Id]) -> Vec<Hit> {
        let mut hits = vec![Hit { depth: f32::INFINITY, id: None, overlaps: false }; self.rows.len() * self.width];
        let mode = self.stage.options.mode;
        for &id in triangles {
            let (item, triangle) = (&items[id[0] as usize], id[1] as usize);
            let material = item.surface.material.filter(|_| item.creases.is_empty());
            let is_see_through = matches!(mode, Mode::Shaded | Mode::BaseColor)
                && material.is_some_and(|material| self.stage.materials[material].alpha_mode != AlphaMode::Opaque);
            let face = is_see_through.then(|| Face::new(self.stage, item, triangle));
            raster::triangle(item.corners(triangle), &self.rows, self.width, |column, row, depth| {
                let hit = &mut hits[self.at(column, row)];
                if let (Mode::Uv(_), Some([under, _])) = (mode, hit.id) {
                    hit.overlaps |= items[under as usize].surface.material == material;
                    hit.id = Some(id);
                } else if depth < hit.depth && face.as_ref().is_none_or(|face| face.covers(column, row)) {
                    (hit.depth, hit.id) = (depth, Some(id));
                }
            });
        }
        hits
    }

    /// Calls `visit` with the face, the column, the row and the number of each sample that shows a triangle.
    fn each_hit(&self, items: &'a [Item], hits: &[Hit], mut visit: impl FnMut(&Face, usize, usize, usize)) {
        for (row, hits) in self.rows.clone().zip(hits.chunks(self.width)) {
            let mut start = 0;
            for run in hits.chunk_by(|a, b| a.id == b.id) {
                if let Some([item, triangle]) = run[0].id {
                    let face = Face::new(self.stage, &items[item as usize], triangle as usize);
                    (start..start + run.len()).for_each(|column| visit(&face, column, row, self.at(column, row)));
                }
                start += run.len();
            }
        }
    }
}
