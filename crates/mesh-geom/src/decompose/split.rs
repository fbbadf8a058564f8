//! Splits one part, by the plane that opens its concavities most.

use glam::DVec3;

use super::fragment;
use super::model::{EXACT, Model};
use super::part::Part;
use super::plane::Plane;
use super::random::Random;
use super::rough_hull::RoughHull;
use super::sketch::{Cut, Sketch};
use super::waists::waist_cut;
use super::wedges::wedge_cut;
use crate::distance_field::SolidQueries;
use crate::parallel::Jobs;

/// A cut that leaves more than this share of the excess is judged by what the next cuts can do. No first cut of a
/// tube or a bowl gains anything.
const NO_GAIN: f64 = 0.6;

/// The most guides that are tried as cuts, and how many of the first are tried for peeling.
const MAX_GUIDED: usize = 16;
const MAX_PEELS: usize = 4;

/// Where cuts are tried across each principal axis, as fractions of the extent from the centre.
const AXIS_OFFSETS: [f64; 4] = [-0.35, -0.18, 0.18, 0.35];

/// The number of cuts in random directions through the surface point nearest to the peak.
const RANDOM_CUTS: usize = 5;

/// The share of those cuts that a quick split tries.
const QUICK_SHARE: f64 = 0.4;

/// The vertex limit of the hulls whose excess is compared.
const EXCESS_VERTICES: usize = 22;

/// The number of small changes that are tried on the best cut, the size of the first, and how quickly they shrink.
const NUDGES: i32 = 12;
const FIRST_NUDGE: f64 = 0.3;
const NUDGE_DECAY: f64 = 0.3;

/// How much the excess after a cut counts, beside the excess after the next cuts.
const PRESENT_WEIGHT: f64 = 0.2;

/// The smallest fraction of a part that is worth peeling off, and the largest fraction of its error that the peeled
/// piece may have.
const MIN_PEEL: f32 = 0.15;
const MAX_PEEL_ERROR: f32 = 0.05;

/// How many cuts are tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Care {
    Thorough,
    /// For a cut that will be moved anyway.
    Quick,
}

/// The pieces of `part`, at most `max_parts`; `None` if no cut divides it.
pub fn split(part: &Part, max_parts: usize, care: Care, model: &Model, mut random: Random) -> Option<Vec<Part>> {
    let groups = fragment::components(part.fragments.clone(), model);
    if (2..=max_parts).contains(&groups.len()) {
        return Some(groups.into_iter().par_map(|fragments| Part::new(fragments, model)).collect());
    }
    let sketch = part.sketch();
    if let Some(plane) = waist_cut(part, model).or_else(|| wedge_cut(part, &sketch, model)) {
        let halves = fragment::split(&part.fragments, plane, model);
        if !halves.iter().any(Vec::is_empty) {
            return Some(halves.into_iter().par_map(|fragments| Part::new(fragments, model)).collect());
        }
    }
    let mut cuts: Vec<Cut> = model.guided_cuts(&part.fragments, &part.hull.vertices).take(MAX_GUIDED).collect();
    if let Some(pieces) = cuts.iter().take(MAX_PEELS).find_map(|&cut| peel(part, &sketch, cut, model)) {
        return Some(pieces);
    }
    cuts.extend(obvious_planes(part, &sketch).map(Cut::from));
    for (axis, extent) in sketch.axes.into_iter().zip(sketch.extents.to_array()) {
        cuts.extend(AXIS_OFFSETS.map(|offset| Cut::from(Plane::through(sketch.center + axis * extent * offset, axis))));
    }
    let foot = model.solid.nearest(part.peak.point).as_dvec3();
    let directions = DVec3::AXES.into_iter().chain((0..RANDOM_CUTS).map(|_| random.in_cube()));
    cuts.extend(directions.map(|direction| Cut::from(Plane::through(foot, direction))));

    if care == Care::Quick {
        cuts.retain(|_| random.fraction() < QUICK_SHARE);
    }

    let mut ranked: Vec<(f64, Cut)> =
        cuts.into_iter().par_map(|cut| Some((excess_after(&sketch, cut, model)?, cut))).flatten().collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A sketch flatters flush cuts, so the best of each kind is made, and they are compared as they are.
    let best_of = |is_flush: bool| ranked.iter().filter(move |(_, cut)| cut.is_flush == is_flush);
    let mut best = *best_of(false).next().or(ranked.first())?;
    let looks_ahead =
        care == Care::Thorough && best.0 > NO_GAIN * cost([model.excess(&model.trial_hull(&sketch.points))]);
    let mut finalists: Vec<Cut> = best_of(true).take(2).filter(|it| it.0 <= best.0).map(|&(_, cut)| cut).collect();
    if !best.1.is_flush {
        finalists.push(best.1);
    }
    if looks_ahead {
        finalists.extend(sketch.axes.map(|axis| Cut::from(Plane::through(sketch.center, axis))));
    } else if care == Care::Thorough {
        let first = best.0;
        for round in 0..NUDGES {
            let amount = FIRST_NUDGE / (1.0 + NUDGE_DECAY * f64::from(round));
            let cut = nudged(best.1.plane, &sketch, amount, &mut random).into();
            if let Some(excess) = excess_after(&sketch, cut, model)
                && excess < best.0
            {
                best = (excess, cut);
            }
        }
        if best.0 < first {
            finalists.push(best.1);
        }
    }

    let make = |cut: Cut| {
        let halves = fragment::split(&part.fragments, cut.plane, model);
        if halves.iter().any(Vec::is_empty) {
            return None;
        }
        let groups: Vec<_> = halves.iter().flat_map(|half| fragment::components(half.clone(), model)).collect();
        let groups = if groups.len() <= max_parts { groups } else { halves.into() };
        let pieces: Vec<Part> = groups.into_iter().map(|fragments| Part::new(fragments, model)).collect();
        let now = cost(pieces.iter().map(|piece| if piece.error > EXACT { model.excess(&piece.hull) } else { 0.0 }));
        let ahead = pieces.iter().filter(|piece| looks_ahead && piece.error > EXACT).map(|piece| {
            let sketch = piece.sketch();
            let next = obvious_planes(piece, &sketch).filter_map(|plane| excess_after(&sketch, plane.into(), model));
            next.reduce(f64::min).unwrap_or(0.0)
        });
        Some(((PRESENT_WEIGHT * now + ahead.sum::<f64>()) * pieces.len() as f64, pieces))
    };
    let made = finalists.into_iter().par_map(make).flatten();
    made.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.len().cmp(&b.1.len()))).map(|(_, pieces)| pieces)
}

/// The two sides of `cut`, if it takes off a large piece that is convex as it is, such as the floor of a cup. That
/// gains nothing yet, but the piece needs a hull anyway, and any other cut would leave it a rim.
fn peel(part: &Part, sketch: &Sketch, cut: Cut, model: &Model) -> Option<Vec<Part>> {
    if !cut.is_flush {
        return None;
    }
    let [behind, _] = sketch.split(cut)?;
    if (behind.len() as f32) < MIN_PEEL * sketch.points.len() as f32
        || model.trial_error(&behind, model.field.step) > model.field.step
    {
        return None;
    }
    let [behind, in_front] = fragment::split(&part.fragments, cut.plane, model);
    if (behind.len() as f32) < MIN_PEEL * part.fragments.len() as f32 || in_front.is_empty() {
        return None;
    }
    let peeled = Part::new(behind, model);
    (peeled.error < MAX_PEEL_ERROR * part.error).then(|| vec![peeled, Part::new(in_front, model)])
}

/// The planes across the middle of each principal axis, and across each side of the face that has the peak.
fn obvious_planes(part: &Part, sketch: &Sketch) -> impl Iterator<Item = Plane> {
    let [a, b, c] = part.peak.face.map(|corner| corner.as_dvec3());
    let spans = [b - a, c - b, a - c].map(|side| Plane::through(part.peak.point.as_dvec3(), side));
    sketch.axes.map(|axis| Plane::through(sketch.center, axis)).into_iter().chain(spans)
}

/// The sum of the excesses to the power of 9/8, so that an even cut beats an uneven one that gains as little.
fn cost(excesses: impl IntoIterator<Item = f64>) -> f64 {
    excesses.into_iter().map(|excess| excess * excess.sqrt().sqrt().sqrt()).sum()
}

fn excess_after(sketch: &Sketch, cut: Cut, model: &Model) -> Option<f64> {
    Some(cost(
        sketch.split(cut)?.map(|points| model.excess(&RoughHull::new(&points, EXCESS_VERTICES, model.max_vertices))),
    ))
}

/// `plane`, turned and moved by up to about `amount` of the sketch's size.
pub fn nudged(plane: Plane, sketch: &Sketch, amount: f64, random: &mut Random) -> Plane {
    /// How far an `amount` of 1 shifts the plane, as a fraction of the width; and how far it tilts the normal.
    const SHIFT: f64 = 0.3;
    const TILT: f64 = 0.6;
    let width = DVec3::from(sketch.axes.map(|axis| axis.dot(plane.normal))) * sketch.extents;
    let point = plane.project(sketch.center) + plane.normal * width.length() * SHIFT * amount * random.signed();
    // A turn moves the cut in proportion to its extent, so a long part is turned less along its length.
    let turns = random.in_cube() * (width.length() / sketch.extents).min(DVec3::splat(2.0)) * TILT * amount;
    Plane::through(
        point,
        sketch.axes.iter().zip(turns.to_array()).fold(plane.normal, |sum, (axis, it)| sum + axis * it),
    )
}
