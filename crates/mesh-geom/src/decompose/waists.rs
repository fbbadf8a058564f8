//! Finds the *waists* of a solid: flat rings of concave creases around its material, as between the ribs of a bellows
//! or the steps of a shaft. A cut there takes the whole crease away, which no sample of points can see exactly.

use glam::DVec3;

use super::model::{EXACT, Model};
use super::part::Part;
use super::plane::Plane;
use super::solid::Solid;
use crate::UnionFind;
use crate::distance_field::DistanceField;

/// How far the corners of a ring may stand off its plane.
const FLAT: f64 = 2.0;

/// A waist is cut at once if it is at least this share as deep in the hull as the deepest hollow.
const MIN_DEPTH_SHARE: f64 = 0.7;

pub struct Waist {
    plane: Plane,
    corners: Vec<DVec3>,
}

impl Waist {
    /// Whether the groove around it is a gap that `field` has filled.
    pub fn is_filled(&self, field: &DistanceField) -> bool {
        let center = self.corners.iter().sum::<DVec3>() / self.corners.len() as f64;
        let beyond = self.corners[0] + (self.corners[0] - center).normalize_or_zero() * f64::from(2.0 * field.step);
        field.at(beyond.as_vec3()) < 0.1 * field.step
    }
}

/// The waists among `creases`, which are pairs of indices into the corners of the solid's triangles.
pub fn find(solid: &Solid, creases: &[[u32; 2]]) -> Vec<Waist> {
    let corner = |index: u32| solid.triangles.as_flattened()[index as usize];
    let ends = crate::dedup::Used::by(&[creases.as_flattened()]);
    let places = ends.places(creases.as_flattened());
    let mut rings = UnionFind::new(ends.items.len());
    let mut degrees = vec![0; ends.items.len()];
    for &[a, b] in places.as_chunks().0 {
        rings.join(a, b);
        degrees[a as usize] += 1;
        degrees[b as usize] += 1;
    }
    let mut waists = Vec::new();
    for ring in rings.members().into_iter().filter(|ring| ring.iter().all(|&end| degrees[end as usize] == 2)) {
        let corners: Vec<DVec3> = ring.iter().map(|&end| corner(ends.items[end as usize])).collect();
        let center = corners.iter().sum::<DVec3>() / corners.len() as f64;
        let crosses = corners.iter().map(|&it| (corners[0] - center).cross(it - center));
        let widest = crosses.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
        let plane = Plane::through(center, widest);
        let is_filled = [-FLAT, FLAT].iter().all(|step| solid.surely_contains(center + plane.normal * step));
        if is_filled && corners.iter().all(|&it| plane.height(it).abs() <= FLAT) {
            waists.push(Waist { plane, corners });
        }
    }
    waists
}

/// The plane of the deepest waist that lies wholly in `part`, if that is among the part's deepest hollows.
pub fn waist_cut(part: &Part, model: &Model) -> Option<Plane> {
    let depth_of = |point: DVec3| part.hull.faces.iter().map(|face| -face.plane.height(point)).fold(f64::MAX, f64::min);
    let mut best = (None, (MIN_DEPTH_SHARE * f64::from(part.peak.depth)).max(EXACT.into()));
    for Waist { plane, corners } in &model.guides.waists {
        // A ring of many corners is judged by some.
        let corners = corners.iter().step_by(corners.len().div_ceil(16));
        let depth = corners.map(|&corner| depth_of(corner)).fold(f64::MAX, f64::min);
        if depth > best.1 {
            best = (Some(*plane), depth);
        }
    }
    best.0
}
