//! Packs charts onto the page, all at one scale and that as large as will fit.
//!
//! At a given scale the charts are placed largest first, each in the rotation and the free place that leave it lowest,
//! holes in other charts included. A search over the scale keeps the best page.
//!
//! The rotations are quarter turns of the chart's smallest box. Trying slanted ones too took several times as long and
//! filled no more, and trying other orders gained under 1% of the page.

mod footprint;
mod page;

use glam::DVec2;
use mesh_geom::bounds_2d;
use mesh_geom::parallel::Jobs;
use rayon::prelude::*;

use super::chart::Chart;
use super::failure::Failure;
use super::{Mode, Options};
use footprint::{Footprint, Scratch, cells_up_to};
use page::{Page, Place};

/// The largest charts search the whole page, for as long as that comes to no more than this many rows. Each of the
/// others starts where the last of its size left off.
const THOROUGH_ROWS: usize = 1 << 18;
/// The search for the scale stops once its interval is this narrow, as a fraction; and sooner with many charts.
const PRECISION: f64 = 0.008;
const PRECISION_WITH_MANY_CHARTS: f64 = 0.04;
const MANY_CHARTS: usize = 20_000;
/// Fewer charts than this, such as one rectangle, may fill the page, so the upper bound of the scale is tried itself.
const FEW_CHARTS: usize = 16;
/// Most pages end up between these fractions of that upper bound.
const USUAL_SCALES: [f64; 2] = [0.8, 0.87];
/// Below this fraction of it, the search gives up and every chart gets its smallest size.
const MIN_SCALE: f64 = 1e-4;
/// Less than this in UV would be lost to rounding.
const MIN_EXTENT: f64 = 1e-5;

/// Where a chart goes, in texels.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    /// The rotation, as a unit complex number.
    rotation: DVec2,
    /// The low corner of the rotated chart's box, and the texel that it goes to.
    low: DVec2,
    corner: DVec2,
    scale: DVec2,
    /// Whether it is larger than the others in proportion, to reach the smallest allowed size.
    pub is_enlarged: bool,
}

impl Placement {
    pub fn apply(&self, uv: DVec2) -> DVec2 {
        (self.rotation.rotate(uv) - self.low) * self.scale + self.corner
    }
}

/// A place for every chart.
pub struct Packing {
    /// Texels to a unit of length.
    pub scale: f64,
    pub placements: Vec<Placement>,
}

/// What the packer needs of a chart.
struct Outline {
    chart: usize,
    border: Vec<[DVec2; 2]>,
    /// The rotation that gives the chart its smallest box.
    upright: DVec2,
    /// The size of that box, in units of length.
    size: DVec2,
    area: f64,
    /// The scale factor that gives the chart as much area as its triangles have in space.
    correction: f64,
}

impl Outline {
    fn new(number: usize, chart: &Chart, mode: Mode) -> Self {
        let border: Vec<_> = chart.border_ends().map(|ends| ends.map(|vertex| chart.uvs[vertex])).collect();
        let upright = if mode == Mode::Box { DVec2::X } else { chart.upright_rotation() };
        let [low, high] = bounds_2d(border.iter().map(|side| upright.rotate(side[0])));
        let correction = (chart.area / chart.flat_area()).sqrt();
        Self { chart: number, border, upright, size: (high - low) * correction, area: chart.area, correction }
    }

    /// The chart rotated by `rotation` and scaled, with its box at the origin.
    fn placement(&self, rotation: DVec2, scale: f64, min_extent: f64) -> Placement {
        let [low, high] = bounds_2d(self.border.iter().map(|side| rotation.rotate(side[0])));
        let even = DVec2::splat(scale * self.correction);
        let least = min_extent / (high - low);
        Placement { rotation, low, scale: even.max(least), corner: DVec2::ZERO, is_enlarged: least.cmpgt(even).any() }
    }
}

/// The least width and height of a chart, in texels.
fn min_extent(options: &Options, resolution: u32) -> f64 {
    // The extra survives the rounding of both ends.
    options.min_cell.map_or(1.0, |share| (share + 2e-7).max(MIN_EXTENT) * f64::from(resolution))
}

/// The side in texels of a padded chart of the least extent, and how many fit in a row.
fn smallest_cells(options: &Options, resolution: u32) -> (usize, usize) {
    let side = cells_up_to(min_extent(options, resolution)) + options.padding as usize;
    (side, resolution.saturating_sub(options.padding) as usize / side)
}

/// The most charts that a page of `resolution` holds.
pub fn capacity(options: &Options, resolution: u32) -> usize {
    smallest_cells(options, resolution).1.pow(2)
}

pub struct Packer<'a> {
    options: &'a Options,
    /// Largest first.
    outlines: Vec<Outline>,
    /// Texels on the side of a cell of the search.
    cell: f64,
    min_extent: f64,
}

impl<'a> Packer<'a> {
    pub fn new(charts: &[Chart], options: &'a Options) -> Result<Self, Failure> {
        if charts.len() > capacity(options, options.resolution) {
            return Err(Failure::NoRoom { charts: charts.len() });
        }
        let outline = |(number, chart)| Outline::new(number, chart, options.mode);
        let mut outlines: Vec<Outline> = charts.iter().enumerate().par_map(outline).collect();
        let bulk = |outline: &Outline| outline.size.element_product() + outline.area;
        outlines.par_sort_by(|a, b| bulk(b).total_cmp(&bulk(a)));
        // The grid of the search is finer for more charts: about 16 cells along each, if they were equal squares.
        let cells_wanted = (16 * charts.len().isqrt()).clamp(512, 8192);
        let cell = (options.resolution as usize / cells_wanted).max(1) as f64;
        Ok(Self { options, outlines, cell, min_extent: min_extent(options, options.resolution) })
    }

    /// The best page that the search finds, given one that is `known` to fit.
    pub fn search(&self, known: Option<Packing>) -> Packing {
        let room = f64::from(self.options.resolution) - 2.0 * f64::from(self.options.padding);
        let area: f64 = self.outlines.iter().map(|outline| outline.area).sum();
        let upper_bound = room / self.outlines.iter().map(|it| it.size.max_element()).fold(area.sqrt(), f64::max);
        let mut best = known.unwrap_or_else(|| self.smallest());
        if !upper_bound.is_finite() {
            return best;
        }
        if best.scale < upper_bound && self.outlines.len() < FEW_CHARTS {
            best = self.attempt(upper_bound).unwrap_or(best);
        }
        let precision = if self.outlines.len() > MANY_CHARTS { PRECISION_WITH_MANY_CHARTS } else { PRECISION };
        let mut too_large = upper_bound;
        // Two scales at a time, whatever the number of threads.
        while too_large - best.scale > precision * too_large && too_large > MIN_SCALE * upper_bound {
            let shares = match (best.scale > 0.0, too_large < upper_bound) {
                (true, _) => [1.0 / 3.0, 2.0 / 3.0],
                (false, false) => USUAL_SCALES,
                (false, true) => [0.5, 0.8],
            };
            let [lower, higher] = shares.map(|share| best.scale + share * (too_large - best.scale));
            match rayon::join(|| self.attempt(lower), || self.attempt(higher)) {
                (_, Some(packing)) => best = packing,
                (Some(packing), None) => {
                    best = packing;
                    too_large = higher;
                }
                (None, None) => too_large = lower,
            }
        }
        best
    }

    /// Every chart at the least extent, in rows.
    fn smallest(&self) -> Packing {
        let (side, in_row) = smallest_cells(self.options, self.options.resolution);
        let mut placements = vec![Placement::default(); self.outlines.len()];
        for (rank, outline) in self.outlines.iter().enumerate() {
            let place = DVec2::new((rank % in_row) as f64, (rank / in_row) as f64);
            let corner = place * side as f64 + f64::from(self.options.padding);
            placements[outline.chart] =
                Placement { corner, ..outline.placement(outline.upright, 0.0, self.min_extent) };
        }
        Packing { scale: 0.0, placements }
    }

    /// The page at `scale`, if every chart finds a place.
    pub fn attempt(&self, scale: f64) -> Option<Packing> {
        let padding = f64::from(self.options.padding);
        let side = ((f64::from(self.options.resolution) - padding) / self.cell) as usize;
        let mut page = Page::new(side);
        let mut placements = vec![Placement::default(); self.outlines.len()];
        let mut scratch = Scratch::default();
        let mut resumes = foldhash::HashMap::<[usize; 3], Place>::default();
        for (rank, outline) in self.outlines.iter().enumerate() {
            let is_thorough = rank * side < THOROUGH_ROWS;
            let rotations = &[DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y][..if is_thorough { 4 } else { 2 }];
            let mut best: Option<(f64, Placement, Footprint, Place)> = None;
            for (number, rotation) in rotations.iter().enumerate() {
                let placement = outline.placement(rotation.rotate(outline.upright), scale, self.min_extent);
                let border = outline.border.iter().map(|side| side.map(|uv| placement.apply(uv) / self.cell));
                let footprint = Footprint::new(border, padding / self.cell, &mut scratch);
                let row_limit = best.as_ref().map_or(usize::MAX, |best| cells_up_to(best.0 - footprint.center));
                let found = if is_thorough {
                    page.find(&footprint, [0, 0], row_limit)
                } else {
                    let resume =
                        resumes.entry([size_class(footprint.width), size_class(footprint.height), number]).or_default();
                    let found = page.find(&footprint, *resume, row_limit);
                    let (Ok(reached) | Err(reached)) = found;
                    *resume = reached;
                    found
                };
                if let Ok(place) = found {
                    best = Some((place[0] as f64 + footprint.center, placement, footprint, place));
                }
            }
            let (_, placement, footprint, [row, column]) = best?;
            page.take(&footprint, [row, column]);
            if is_thorough {
                page.measure_gaps(row..row + footprint.height);
            }
            let corner = DVec2::new(column as f64, row as f64) * self.cell + padding;
            placements[outline.chart] = Placement { corner, ..placement };
        }
        Some(Packing { scale, placements })
    }
}

/// `cells` without the bits below its two highest.
fn size_class(cells: usize) -> usize {
    let dropped = cells.max(1).ilog2().saturating_sub(1);
    cells >> dropped << dropped
}
