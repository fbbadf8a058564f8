//! Fills the gaps that need not stay open. A *gap* is where a wall faces another within the clearance, so a slot or a
//! hole is filled up to its mouth, and a corner or the outside not at all. A gap narrower than a step of the field is
//! left, since no tolerance that the search can follow is as fine.

use glam::{DVec3, Vec3};

use super::concavity::{lattice, longest_first};
use super::solid::Solid;
use crate::distance_field::DistanceField;
use crate::parallel::Jobs;

/// The rays across gaps, and the points along each, are this many steps of the field apart.
const SPACING: f32 = 0.5;

/// The distance to the solid with its gaps filled, where `field` is that to the solid alone.
pub fn filled(solid: &Solid, field: &DistanceField, clearance: f64) -> DistanceField {
    let spacing = SPACING * field.step;
    let chords_from = |corners: &[DVec3; 3]| {
        let mut chords = Vec::new();
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or_zero();
        let (face, length) = longest_first(corners.map(DVec3::as_vec3));
        lattice(face, length, spacing, |point| {
            // A sheet has empty space on both sides.
            for direction in [normal, -normal] {
                let start = point.as_dvec3() + direction;
                if may_face_a_wall(solid, field, point, direction.as_vec3(), clearance as f32)
                    && let Some(width) = solid.cast(start, direction, clearance)
                    && width > field.step.into()
                {
                    chords.push([point, (start + direction * width).as_vec3()]);
                }
            }
            0.0
        });
        chords
    };
    let points_of = |[from, to]: [Vec3; 2]| {
        let count = 1 + (from.distance(to) / spacing) as usize;
        (0..count).map(move |at| from.lerp(to, (at as f32 + 0.5) / count as f32))
    };
    field.with_points(solid.triangles.iter().par_concat(chords_from).into_iter().flat_map(points_of))
}

/// Whether a ray from `point` on the surface goes into empty space, and comes near the solid again within `limit`.
/// Stepping along it through the field rules out most rays at a fraction of the cost of casting them.
fn may_face_a_wall(solid: &Solid, field: &DistanceField, point: Vec3, direction: Vec3, limit: f32) -> bool {
    let mut along = field.step;
    if field.at(point + direction * along) <= 0.0 {
        return false;
    }
    loop {
        let ahead = point + direction * along;
        if ahead.min_element() < 0.0 || ahead.cmpgt(solid.extent).any() {
            return false;
        }
        // The field may be too high by half a step.
        let free = field.at(ahead) - 0.5 * field.step;
        if free < 0.25 * field.step {
            return true;
        }
        along += free;
        if along > limit {
            return false;
        }
    }
}
