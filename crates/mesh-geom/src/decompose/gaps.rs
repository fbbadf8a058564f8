//! Fills the gaps that need not stay open. A *gap* is where a wall faces another within the clearance, so a slot or a
//! hole is filled up to its mouth, and a corner or the outside not at all.

use glam::{DVec3, Vec3};

use super::concavity::{lattice, longest_first};
use super::solid::Solid;
use crate::distance_field::{DistanceField, SolidQueries};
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
                if let Some(width) = solid.cast(start, direction, clearance)
                    && !solid.contains(start + direction * width / 2.0)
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
