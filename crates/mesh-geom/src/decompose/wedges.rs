//! Opens a passage by cutting a part into wedges around its axis.

use glam::{DVec2, DVec3};

use super::model::{Model, USUAL_TOLERANCE};
use super::part::Part;
use super::passages::{AIMED_FREE, Passage};
use super::plane::Plane;
use super::sketch::Sketch;

/// Larger hollows are cut first, until the deepest is within this many radii of the passage.
const MAX_DEPTH_IN_RADII: f32 = 1.3;

/// A passage that is open is widened only if the hull reaches into it by this share of its deepest hollow.
const MIN_DEPTH_SHARE: f64 = 0.7;

/// The wall of a passage is what lies within this many radii of its axis.
const WALL: f64 = 2.0;

/// A part that leaves less than this share of the radius free holds more than a quarter turn of the wall.
const QUARTER_TURN: f64 = 0.65;

/// A cut must be within the angle of this cosine from the middle of the wall that the part holds.
const NEAR_MIDDLE: f64 = 0.86;

/// The plane through the axis of the passage that `part` most needs to open, if it is time for that.
pub fn wedge_cut(part: &Part, sketch: &Sketch, model: &Model) -> Option<Plane> {
    let shape = model.shape_of(&part.hull);
    let faces = || shape.faces.iter().map(|face| shape.corners(face));
    // A wide passage is a hollow like any other, so it is cut open even if it need not stay so.
    let wide = model.passages.partition_point(|passage| passage.radius > USUAL_TOLERANCE.into());
    let met = model.passages[..model.open_count.max(wide)].iter().filter(|passage| passage.may_meet(&part.bounds));
    let narrowed: Vec<(&Passage, f64)> =
        met.map(|passage| (passage, passage.free_share(faces()))).filter(|&(_, free)| free < QUARTER_TURN).collect();
    let &(passage, _) = narrowed.iter().find(|&&(passage, free)| {
        let is_due = part.peak.depth <= (MAX_DEPTH_IN_RADII * passage.radius as f32).max(USUAL_TOLERANCE);
        is_due && (free < AIMED_FREE || (1.0 - free) * passage.radius > MIN_DEPTH_SHARE * f64::from(part.peak.depth))
    })?;

    let points = part.fragments.iter().flat_map(|fragment| fragment.points());
    let wall: Vec<DVec2> =
        points.filter(|&it| passage.is_near(it, WALL)).map(|it| passage.locate(it).0.normalize_or_zero()).collect();
    let middle = middle_of(&wall)?;
    // A cut that passes through other holes serves them too. Else it follows the sides of the part.
    let toward = |point: DVec3| passage.locate(point).0.try_normalize();
    let others = narrowed.iter().filter(|(other, _)| other.axis.dot(passage.axis).abs() > 0.99);
    let others: Vec<&Passage> = others.map(|&(other, _)| other).filter(|it| !passage.is_near(it.center, 1.0)).collect();
    let sides = part.hull.faces.iter().max_by_key(|face| {
        let is_upright = face.plane.normal.dot(passage.axis).abs() < 0.1;
        if is_upright { face.area().to_bits() } else { 0 }
    });
    let side = sides.map_or(sketch.axes[0], |face| face.plane.normal);
    let aligned = [side, side.cross(passage.axis)].map(|direction| passage.center + direction);
    let (right, up) = passage.axis.any_orthonormal_pair();
    let plane_along = |direction: DVec2| Plane::through(passage.center, up * direction.x - right * direction.y);
    let directions = aligned.into_iter().chain(others.iter().map(|other| other.center)).filter_map(toward);
    let holes_met = |plane: &Plane| others.iter().filter(|it| plane.height(it.center).abs() < 0.1 * it.radius).count();
    let planes =
        directions.filter(|it| middle.is_none_or(|middle| it.dot(middle).abs() > NEAR_MIDDLE)).map(plane_along);
    planes.min_by_key(|plane| std::cmp::Reverse(holes_met(plane))).or(Some(plane_along(middle.unwrap_or(DVec2::X))))
}

/// The middle of the arc that holds all `directions`: `Some(None)` if they go nearly all the way round, and `None` if
/// there are none.
fn middle_of(directions: &[DVec2]) -> Option<Option<DVec2>> {
    use std::f64::consts::TAU;
    /// The corners of a coarse wall are up to this far apart, in turns.
    const MIN_GAP: f64 = 0.3;
    let mut angles: Vec<f64> = directions.iter().map(|direction| direction.to_angle()).collect();
    angles.sort_by(f64::total_cmp);
    angles.push(angles.first()? + TAU);
    let gap = angles.windows(2).max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    Some((gap[1] - gap[0] > MIN_GAP * TAU).then(|| -DVec2::from_angle((gap[0] + gap[1]) / 2.0)))
}
