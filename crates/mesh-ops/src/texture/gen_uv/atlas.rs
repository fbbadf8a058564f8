//! Builds one atlas: makes charts, packs them, rounds the UVs, checks the result exactly and measures it.

use glam::{DMat2, DVec2, Vec2};
use mesh_geom::parallel::Jobs;
use mesh_geom::{NONE, bounds_2d};
use rayon::prelude::*;

use super::chart::{Chart, signed_area};
use super::failure::Failure;
use super::overlap::{self, Point};
use super::pack::{self, Packer, Packing};
use super::sheet::Sheet;
use super::{AtlasReport, Mode, Options, grow, project};

/// UVs are multiples of one over this. An `f32` holds them exactly, with V in either direction.
const STEPS: f64 = (1 << 24) as f64;
/// Below this coverage of the page, large charts are cut to see if they then pack better.
const GOOD_COVERAGE: f64 = 0.68;
/// They stay cut if the scale grows by this factor.
const CUT_GAIN: f64 = 1.02;
const MAX_CUT_ROUNDS: usize = 5;
/// With many charts, one cut is too little to show, so a round makes one for every so many.
const CHARTS_FOR_EACH_CUT: usize = 20;
/// A chart with fewer triangles is better left whole.
const MIN_TRIANGLES_TO_CUT: usize = 16;
/// The most rounds of cutting out the triangles that rounding has flipped or made to overlap.
const MAX_REPAIRS: usize = 24;

/// The new UVs of a [`Sheet`].
pub struct Atlas {
    /// For each corner of the sheet, an index into `uvs`.
    pub labels: Vec<u32>,
    /// The UVs, with V downward.
    pub uvs: Vec<Vec2>,
    pub report: AtlasReport,
}

pub fn build(sheet: &Sheet, options: &Options, progress: &(dyn Fn(f64) + Sync)) -> Result<Atlas, Failure> {
    let mut charts = match options.mode {
        Mode::Charts => grow::charts(sheet, options.chart_angle, &|share| progress(0.1 + 0.7 * share)),
        Mode::Box if options.assume_hull => project::hull_charts(sheet),
        Mode::Box => project::charts(sheet),
        Mode::Triangles => {
            (0..sheet.triangles.len() as u32).into_par_iter().map(|triangle| Chart::single(sheet, triangle)).collect()
        }
    };
    progress(0.8);
    for repair in 0..MAX_REPAIRS {
        charts.retain(|chart| chart.area > 0.0 || options.mode == Mode::Triangles);
        let mut packing = Packer::new(&charts, options)?.search(None);
        if options.mode == Mode::Charts && repair == 0 {
            cut_to_fit(sheet, options, &mut charts, &mut packing);
        }
        let steps_in_texel = STEPS / f64::from(options.resolution);
        let round = |(chart, placement): (&Chart, &pack::Placement)| {
            chart.uvs.iter().map(|&uv| overlap::snap(placement.apply(uv) * steps_in_texel)).collect()
        };
        let rounded: Vec<Vec<Point>> = charts.iter().zip(&packing.placements).par_map(round).collect();
        let flipped: Vec<Vec<usize>> =
            charts.iter().zip(&rounded).par_map(|(chart, uvs)| flipped(chart, uvs)).collect();
        let borders = || charts.iter().zip(&rounded).flat_map(|(chart, uvs)| border(chart, uvs));
        if flipped.iter().all(Vec::is_empty) && !overlap::covers_twice(borders()) {
            return Ok(finish(sheet, &charts, &packing, &rounded));
        }
        let cut_out_faults = |((chart, uvs), flipped): ((Chart, &Vec<Point>), &Vec<usize>)| {
            let is_sound = |at: usize| flipped.binary_search(&at).is_err();
            Ok(match (flipped.is_empty(), overlap::covers_twice(border(&chart, uvs))) {
                (true, false) => vec![chart],
                (true, true) if options.assume_hull => {
                    return Err(Failure::NotConvex);
                }
                (true, true) => chart.halves(sheet),
                (false, _) => chart.pieces(sheet, |a, b| is_sound(a) && is_sound(b)),
            })
        };
        let pieces: Result<Vec<_>, _> =
            charts.into_iter().zip(&rounded).zip(&flipped).par_map(cut_out_faults).collect();
        charts = pieces?.into_iter().flatten().collect();
    }
    Err(Failure::TooThin)
}

/// The indices of the triangles that are not counter-clockwise in `uvs`.
fn flipped(chart: &Chart, uvs: &[Point]) -> Vec<usize> {
    let is_flipped = |&at: &usize| {
        let [a, b, c] = chart.corners[at].map(|vertex| uvs[vertex as usize]);
        overlap::turn(a, b, c) <= 0
    };
    (0..chart.corners.len()).filter(is_flipped).collect()
}

fn border(chart: &Chart, uvs: &[Point]) -> impl Iterator<Item = [Point; 2]> {
    chart.border_ends().map(|ends| ends.map(|vertex| uvs[vertex]))
}

/// Cuts the longest charts while that improves the packing. A few large or sprawling ones can keep the whole page from
/// filling.
fn cut_to_fit(sheet: &Sheet, options: &Options, charts: &mut Vec<Chart>, packing: &mut Packing) {
    let side_of_page = |packing: &Packing| f64::from(options.resolution) / packing.scale;
    let is_good = |packing: &Packing| sheet.area >= GOOD_COVERAGE * side_of_page(packing).powi(2);
    if is_good(packing) {
        return;
    }
    let reach = |chart: &Chart| {
        let rotation = chart.upright_rotation();
        let [low, high] = bounds_2d(chart.border_ends().map(|[from, _]| rotation.rotate(chart.uvs[from])));
        low.distance(high)
    };
    let (mut trial, mut reaches): (Vec<Chart>, Vec<f64>) = charts.iter().map(|it| (it.clone(), reach(it))).unzip();
    let max_charts = charts.len() + (charts.len() / 3).max(4);
    for _ in 0..MAX_CUT_ROUNDS {
        let before = trial.len();
        for _ in 0..1 + before / CHARTS_FOR_EACH_CUT {
            let longest = (0..trial.len()).max_by(|&a, &b| reaches[a].total_cmp(&reaches[b]));
            // Charts of up to a quarter of the page are not what is in the way.
            let is_worth_cutting = |&at: &usize| {
                reaches[at] > side_of_page(packing) / 4.0 && trial[at].triangles.len() >= MIN_TRIANGLES_TO_CUT
            };
            let Some(longest) = longest.filter(is_worth_cutting) else { break };
            let halves = trial[longest].halves(sheet);
            if trial.len() + halves.len() > max_charts + 1 {
                break;
            }
            trial.swap_remove(longest);
            reaches.swap_remove(longest);
            reaches.extend(halves.iter().map(reach));
            trial.extend(halves);
        }
        if trial.len() <= before {
            return;
        }
        let Ok(packer) = Packer::new(&trial, options) else { return };
        if let Some(better) = packer.attempt(packing.scale * CUT_GAIN) {
            *packing = packer.search(Some(better));
            *charts = trial.clone();
        }
        if is_good(packing) {
            return;
        }
    }
}

fn finish(sheet: &Sheet, charts: &[Chart], packing: &Packing, rounded: &[Vec<Point>]) -> Atlas {
    let mut labels = vec![NONE; 3 * sheet.triangles.len()];
    let mut uvs = Vec::new();
    let mut label_of_point = vec![0; sheet.points.len()];
    for (chart, rounded) in charts.iter().zip(rounded) {
        for (&triangle, corners) in chart.triangles.iter().zip(&chart.corners) {
            for (corner, vertex) in corners.iter().enumerate() {
                let label = uvs.len() as u32 + vertex;
                labels[3 * triangle as usize + corner] = label;
                label_of_point[sheet.triangles[triangle as usize][corner] as usize] = label;
            }
        }
        uvs.extend(rounded.iter().map(|uv| DVec2::from(uv.map(f64::from)) / STEPS));
    }
    let mut report = measure(sheet, &labels, &uvs);
    report.charts = charts.len();
    report.enlarged = packing.placements.iter().filter(|placement| placement.is_enlarged).count();
    report.texels_per_unit = packing.scale;

    // A triangle without area needs no texels: it shrinks to a point of some chart.
    for (labels, points) in labels.as_chunks_mut::<3>().0.iter_mut().zip(&sheet.triangles) {
        if labels[0] == NONE {
            *labels = [label_of_point[points[0] as usize]; 3];
        }
    }
    if charts.is_empty() {
        uvs.push(DVec2::ZERO);
    }
    Atlas { labels, uvs: uvs.iter().map(|uv| Vec2::new(uv.x as f32, (1.0 - uv.y) as f32)).collect(), report }
}

/// Measures coverage and stretch. The L2 and L-infinity stretch are those of Sander, Snyder, Gortler and Hoppe,
/// "Texture Mapping Progressive Meshes" (2001).
fn measure(sheet: &Sheet, labels: &[u32], uvs: &[DVec2]) -> AtlasReport {
    let mut coverage = 0.0;
    let mut area = 0.0;
    let mut squares = 0.0;
    let mut max_square = 0.0f64;
    for (triangle, labels) in (0..).zip(labels.as_chunks::<3>().0).filter(|(_, labels)| labels[0] != NONE) {
        let flat = labels.map(|label| uvs[label as usize]);
        let face = sheet.face(triangle);
        coverage += signed_area(flat);
        if face.normal != glam::DVec3::ZERO {
            let sides = |[a, b, c]: [DVec2; 3]| DMat2::from_cols(b - a, c - a);
            let to_surface = sides(sheet.flat_shape(triangle)) * sides(flat).inverse();
            let mean = (to_surface.x_axis.length_squared() + to_surface.y_axis.length_squared()) / 2.0;
            let determinant = to_surface.determinant();
            max_square = max_square.max(mean + (mean * mean - determinant * determinant).max(0.0).sqrt());
            squares += face.area * mean;
            area += face.area;
        }
    }
    let relative = |square: f64| if area > 0.0 { (square * coverage / area).sqrt() } else { 1.0 };
    AtlasReport {
        triangles: sheet.triangles.len(),
        coverage,
        stretch: relative(squares / area),
        max_stretch: relative(max_square),
        ..AtlasReport::default()
    }
}
