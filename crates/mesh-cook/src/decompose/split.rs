//! Cuts one part where that opens its hollows most.

use glam::DVec3;
use mesh_geom::parallel::Jobs;

use super::atom;
use super::model::{EXACT, Model};
use super::part::Part;
use super::plane::Plane;
use super::random::Random;
use super::sketch::{Cut, Sketch};

/// A cut that leaves more than this share of the excess is judged by what the next cuts can do. No first cut of a
/// tube or a bowl gains anything.
const NO_GAIN: f64 = 0.6;

/// Guides that are tried as cuts, and the first of them for peeling.
const MOST_GUIDED: usize = 16;
const MOST_PEELS: usize = 4;

/// Small changes that are tried on the best cut.
const NUDGES: i32 = 12;

/// The least share of a part that is worth peeling off.
const LEAST_PEEL: f32 = 0.15;

/// The pieces of `part`, at most `most`; `None` if no cut divides it.
pub fn split(part: &Part, most: usize, model: &Model, mut random: Random) -> Option<Vec<Part>> {
    let groups = atom::components(part.atoms.clone(), model);
    if (2..=most).contains(&groups.len()) {
        return Some(groups.into_iter().par_map(|atoms| Part::new(atoms, model)).collect());
    }
    let sketch = part.sketch();
    let mut cuts: Vec<Cut> = model.guided_cuts(&part.atoms, &part.hull.vertices).take(MOST_GUIDED).collect();
    if let Some(pieces) = cuts.iter().take(MOST_PEELS).find_map(|&cut| peel(part, &sketch, cut, model)) {
        return Some(pieces);
    }
    cuts.extend(obvious_planes(part, &sketch).map(Cut::from));
    for (axis, extent) in sketch.axes.into_iter().zip(sketch.extents.to_array()) {
        cuts.extend(
            [-0.35, -0.18, 0.18, 0.35].map(|it| Cut::from(Plane::through(sketch.center + axis * extent * it, axis))),
        );
    }
    let foot = model.solid.nearest(part.peak.point).as_dvec3();
    let directions = DVec3::AXES.into_iter().chain((0..5).map(|_| random.in_cube()));
    cuts.extend(directions.map(|direction| Cut::from(Plane::through(foot, direction))));

    let mut ranked: Vec<(f64, Cut)> =
        cuts.into_iter().par_map(|cut| Some((excess_after(&sketch, cut, model)?, cut))).flatten().collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A sketch flatters flush cuts, so the best of each kind is made, and they are compared as they are.
    let best_of = |is_flush: bool| ranked.iter().filter(move |(_, cut)| cut.is_flush == is_flush);
    let mut best = *best_of(false).next().or(ranked.first())?;
    let looks_ahead = best.0 > NO_GAIN * cost([model.excess(&model.trial_hull(&sketch.points))]);
    let mut finalists: Vec<Cut> = best_of(true).take(2).filter(|it| it.0 <= best.0).map(|&(_, cut)| cut).collect();
    finalists.extend((!best.1.is_flush).then_some(best.1));
    if looks_ahead {
        finalists.extend(sketch.axes.map(|axis| Cut::from(Plane::through(sketch.center, axis))));
    } else {
        let first = best.0;
        for round in 0..NUDGES {
            let cut = nudged(best.1.plane, &sketch, 0.3 / (1.0 + 0.3 * f64::from(round)), &mut random).into();
            best = excess_after(&sketch, cut, model).filter(|&it| it < best.0).map_or(best, |it| (it, cut));
        }
        finalists.extend((best.0 < first).then_some(best.1));
    }

    let make = |cut: Cut| {
        let halves =
            Some(atom::split(&part.atoms, cut.plane, model)).filter(|it| it.iter().all(|it| !it.is_empty()))?;
        let groups: Vec<_> = halves.iter().flat_map(|half| atom::components(half.clone(), model)).collect();
        let groups = if groups.len() <= most { groups } else { halves.into() };
        let pieces: Vec<Part> = groups.into_iter().map(|atoms| Part::new(atoms, model)).collect();
        let now = cost(pieces.iter().map(|piece| if piece.error > EXACT { model.excess(&piece.hull) } else { 0.0 }));
        let ahead = pieces.iter().filter(|piece| looks_ahead && piece.error > EXACT).map(|piece| {
            let sketch = piece.sketch();
            let next = obvious_planes(piece, &sketch).filter_map(|plane| excess_after(&sketch, plane.into(), model));
            next.reduce(f64::min).unwrap_or(0.0)
        });
        Some(((0.2 * now + ahead.sum::<f64>()) * pieces.len() as f64, pieces))
    };
    let made = finalists.into_iter().par_map(make).flatten();
    made.collect::<Vec<_>>()
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.len().cmp(&b.1.len())))
        .map(|it| it.1)
}

/// The two sides of `cut`, if it takes off a large piece that is convex as it is, such as the floor of a cup. That
/// gains nothing yet, but the piece needs a hull anyway, and any other cut would leave it a rim.
fn peel(part: &Part, sketch: &Sketch, cut: Cut, model: &Model) -> Option<Vec<Part>> {
    let [behind, _] = sketch.split(cut).filter(|_| cut.is_flush)?;
    if (behind.len() as f32) < LEAST_PEEL * sketch.points.len() as f32
        || model.trial_error(&behind, model.field.step) > model.field.step
    {
        return None;
    }
    let [behind, in_front] = atom::split(&part.atoms, cut.plane, model);
    let is_large = behind.len() as f32 >= LEAST_PEEL * part.atoms.len() as f32 && !in_front.is_empty();
    let peeled = is_large.then(|| Part::new(behind, model)).filter(|it| it.error < 0.05 * part.error)?;
    Some(vec![peeled, Part::new(in_front, model)])
}

/// Across the middle of each axis, and across each side of the face that spans the deepest hollow.
fn obvious_planes(part: &Part, sketch: &Sketch) -> impl Iterator<Item = Plane> {
    let [a, b, c] = part.peak.face.map(|corner| corner.as_dvec3());
    let spans = [b - a, c - b, a - c].map(|side| Plane::through(part.peak.point.as_dvec3(), side));
    sketch.axes.map(|axis| Plane::through(sketch.center, axis)).into_iter().chain(spans)
}

/// More than the sum, so that an even cut beats one that gains as little.
fn cost(excesses: impl IntoIterator<Item = f64>) -> f64 {
    excesses.into_iter().map(|excess| excess * excess.sqrt().sqrt().sqrt()).sum()
}

fn excess_after(sketch: &Sketch, cut: Cut, model: &Model) -> Option<f64> {
    Some(cost(sketch.split(cut)?.map(|points| model.excess(&model.trial_hull(&points)))))
}

/// `plane`, turned and moved by up to about `amount` of the sketch's size.
pub fn nudged(plane: Plane, sketch: &Sketch, amount: f64, random: &mut Random) -> Plane {
    let width = DVec3::from(sketch.axes.map(|axis| axis.dot(plane.normal))) * sketch.extents;
    let point = plane.project(sketch.center) + plane.normal * width.length() * 0.3 * amount * random.signed();
    // A turn moves the cut in proportion to its extent, so a long part is turned less along its length.
    let turns = random.in_cube() * (width.length() / sketch.extents).min(DVec3::splat(2.0)) * 0.6 * amount;
    Plane::through(
        point,
        sketch.axes.iter().zip(turns.to_array()).fold(plane.normal, |sum, (axis, it)| sum + axis * it),
    )
}
