//! Moves the border between two parts, so that the worse one fits better.

use glam::Vec3;

use super::fragment;
use super::model::Model;
use super::part::Part;
use super::plane::Plane;
use super::random::Random;
use super::sketch::{Cut, Sketch};
use super::split::nudged;

/// The number of small changes that are tried on the best cut.
const NUDGES: usize = 8;

/// The size of the first change, as a fraction of the part's, and its factor after a success and after a failure.
const FIRST_NUDGE: f64 = 0.25;
const NUDGE_GROWTH: f64 = 1.3;
const NUDGE_DECAY: f64 = 0.87;

/// The number of cuts that are tried far from the present border.
const JUMPS: usize = 4;

/// The chance that only the worse part is cut, which leaves a border that is not flat as it is; and the number of cuts
/// that are then tried.
const SHAVING: f64 = 0.4;
const SHAVES: usize = 6;

/// This many guides are picked at random, from among the most promising.
const GUIDE_PICKS: usize = 4;
const GUIDE_POOL: usize = 24;

/// The factors by which the error on a sketch may exceed the present one, for a cut to be improved and to be made.
const WORTH_NUDGING: f32 = 1.4;
const WORTH_MAKING: f32 = 1.04;

/// A sketch flatters cuts along faces, so they must lower its error by this factor.
const FLUSH_GAIN: f32 = 0.95;

/// A recut is kept if it lowers the true error by this factor.
const MIN_GAIN: f32 = 0.999;

/// The 16th power of an error. The search lowers the sum of these, so the worst part counts most, but the others make
/// room for it.
pub fn penalty(error: f32) -> f64 {
    (0..4).fold(f64::from(error), |power, _| power * power)
}

/// The inverse of [`penalty`].
fn error_of(penalty: f64) -> f32 {
    (0..4).fold(penalty, |root, _| root.sqrt()) as f32
}

/// Tries cuts on a sketch, and remembers the best.
struct Trials<'a> {
    model: &'a Model,
    sketch: &'a Sketch,
    /// The points that the parts behind and in front of the cut have already.
    kept: [&'a [Vec3]; 2],
    best: Option<Cut>,
    /// The sum of penalties that a cut has to beat.
    least: f64,
}

impl Trials<'_> {
    /// Returns whether `cut` is the best so far.
    fn attempt(&mut self, cut: Cut) -> bool {
        let Some(mut halves) = self.sketch.split(cut) else { return false };
        let mut sum = 0.0;
        // A part that receives is the likelier to rule the cut out, and else the larger half.
        let size = |side: usize| (!self.kept[side].is_empty(), halves[side].len());
        let order = if size(0) >= size(1) { [0, 1] } else { [1, 0] };
        for side in order {
            halves[side].extend_from_slice(self.kept[side]);
            sum += penalty(self.model.trial_error(&halves[side], error_of(self.least - sum)));
            if sum >= self.least {
                return false;
            }
        }
        self.best = Some(cut);
        self.least = sum;
        true
    }

    /// Improves the best cut by small random changes.
    fn descend(&mut self, random: &mut Random) {
        let mut amount = FIRST_NUDGE;
        for _ in 0..NUDGES {
            let Some(best) = self.best else { return };
            let gained = self.attempt(nudged(best.plane, self.sketch, amount, random).into());
            amount *= if gained { NUDGE_GROWTH } else { NUDGE_DECAY };
        }
    }
}

/// `worse` and `other` with a better border, if one is found.
pub fn recut(worse: &Part, other: &Part, model: &Model, mut random: Random) -> Option<[Part; 2]> {
    let before = penalty(worse.error) + penalty(other.error);
    let (fragments, kept, outline) = if random.fraction() < SHAVING {
        (worse.fragments.clone(), Some(other), worse.hull.vertices.clone())
    } else {
        (
            fragment::unite(&worse.fragments, &other.fragments),
            None,
            [&worse.hull.vertices[..], &other.hull.vertices].concat(),
        )
    };
    let sketch = Sketch::new(&fragments, &outline);
    let kept_points = kept.map_or(&[][..], |part| &part.hull.vertices);
    let mut trials =
        Trials { model, sketch: &sketch, kept: [&[], kept_points], best: None, least: penalty(WORTH_NUDGING) * before };

    let border = border(worse, other);
    let peak = worse.peak.point.as_dvec3();
    if kept.is_some() {
        // The hollow gets shallower when a corner of the face that spans it goes to the neighbour.
        let mut corners = worse.peak.face.map(Vec3::as_dvec3);
        corners.sort_by(|a, b| border.height(*b).total_cmp(&border.height(*a)));
        for attempt in 0..SHAVES {
            // Four tries go to the corner that is nearest to the neighbour, and the rest to the next.
            let corner = corners[attempt / 4];
            let direction =
                (corner - peak).normalize_or_zero().lerp(border.normal, random.fraction()) + random.in_cube() * 0.3;
            trials.attempt(Plane::through(corner.lerp(peak, 0.05 + 0.7 * random.fraction()), direction).into());
        }
    } else {
        // The present border, that border moved into the worse part, and some cuts near the deepest point.
        trials.attempt(border.into());
        trials.attempt(
            Plane::through(border.project(sketch.center).lerp(worse.hull.center().as_dvec3(), 0.2), border.normal)
                .into(),
        );
        for _ in 0..JUMPS {
            let point = sketch.center.lerp(peak, random.fraction());
            let direction = sketch.axes[random.below(3)] + random.in_cube() * random.fraction();
            trials.attempt(Plane::through(point, direction).into());
        }
    }
    let toward_other = |cut: &Cut| kept.is_none() || cut.plane.height(other.hull.center().as_dvec3()) > 0.0;
    let guided: Vec<Cut> = model.guided_cuts(&fragments, &outline).take(GUIDE_POOL).collect();
    let picks: Vec<Cut> = (0..guided.len().min(GUIDE_PICKS)).map(|_| guided[random.below(guided.len())]).collect();
    for cut in picks.iter().filter(|cut| !cut.is_flush) {
        trials.attempt(if toward_other(cut) { *cut } else { cut.plane.flipped().into() });
    }
    trials.descend(&mut random);
    let best_free = trials.best.take();
    let best_free = if trials.least < penalty(WORTH_MAKING) * before { best_free } else { None };
    trials.least = trials.least.min(before) * penalty(FLUSH_GAIN);
    for &cut in picks.iter().filter(|cut| cut.is_flush && toward_other(cut)) {
        trials.attempt(cut);
    }

    // The best flush cut and the best free one are made on the fragments themselves.
    let make = |cut: Cut| {
        let [behind, in_front] = fragment::split(&fragments, cut.plane, model);
        if behind.is_empty() || in_front.is_empty() {
            return None;
        }
        let first = Part::new(behind, model);
        if penalty(first.error) >= before {
            return None;
        }
        let second = match kept {
            Some(part) => Part::new(fragment::unite(&part.fragments, &in_front), model),
            None => Part::new(in_front, model),
        };
        Some((penalty(first.error) + penalty(second.error), [first, second]))
    };
    let (after, parts) =
        [trials.best, best_free].into_iter().flatten().filter_map(make).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (after < penalty(MIN_GAIN) * before).then_some(parts)
}

/// The best cut for dividing `part` between two `receivers`, the first of which gets what is behind it. Also returns an
/// estimate of the sum of their penalties afterwards.
pub fn best_division(part: &Part, receivers: [&Part; 2], model: &Model, mut random: Random) -> Option<(f64, Cut)> {
    let sketch = part.sketch();
    let kept = receivers.map(|receiver| &receiver.hull.vertices[..]);
    let mut trials = Trials { model, sketch: &sketch, kept, best: None, least: f64::MAX };
    let across = border(part, receivers[1]).normal - border(part, receivers[0]).normal;
    for direction in [(receivers[1].hull.center() - receivers[0].hull.center()).as_dvec3(), across] {
        trials.attempt(Plane::through(sketch.center, direction).into());
    }
    trials.descend(&mut random);
    Some((trials.least, trials.best?))
}

/// The face plane of either hull that comes nearest to separating them, with `behind` behind it.
fn border(behind: &Part, in_front: &Part) -> Plane {
    let own = behind.hull.faces.iter().map(|face| (face.plane, &in_front.hull, -1.0));
    let planes = own.chain(in_front.hull.faces.iter().map(|face| (face.plane.flipped(), &behind.hull, 1.0)));
    let overlaps = planes.map(|(plane, other, sign)| {
        let depths = other.vertices.iter().map(|vertex| (sign * plane.height(vertex.as_dvec3())).max(0.0));
        (depths.sum::<f64>() / other.vertices.len() as f64, plane)
    });
    overlaps.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, plane)| plane).unwrap_or_default()
}
