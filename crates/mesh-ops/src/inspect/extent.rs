//! The size of a scene, measured without copying its instances.

use foldhash::HashMap;
use glam::{DVec3, Vec3};
use mesh_core::{Aabb, Scene, Stream};

/// The positions that are visited for rotated or deformed instances. Further ones count with their boxes.
const MAX_POSITIONS: usize = 1 << 28;

/// The sides of the box around all that `scene` shows in its stored pose; `None` if it shows nothing.
pub fn extent(scene: &Scene) -> Option<DVec3> {
    let view = scene.world();
    let mut known: Vec<Option<(Stream<Vec3>, Aabb)>> = vec![None; scene.surfaces().count()];
    // Instances that are turned alike reach equally far, as do all that are only turned about the axis in question.
    let mut reaches = HashMap::<(usize, [u64; 3]), [f64; 2]>::default();
    let mut positions_left = MAX_POSITIONS;
    let mut may_visit = |count: usize| positions_left.checked_sub(count).map(|left| positions_left = left).is_some();
    let (mut min, mut max) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for placement in view.placements() {
        for (number, surface) in view.surfaces_of(placement.mesh) {
            let is_skinned = placement.skin.is_some() && surface.weights.is_some();
            let is_morphed = placement.morph_weights.iter().any(|&weight| weight != 0.0);
            if (is_skinned || is_morphed) && may_visit(surface.position_indices.len()) {
                for position in mesh_geom::dedup::Used::by(&[&surface.position_indices]).items {
                    let point = view.position(&placement, surface, position as usize);
                    if point.is_finite() {
                        (min, max) = (min.min(point), max.max(point));
                    }
                }
                continue;
            }
            let (points, bounds) = known[number].get_or_insert_with(|| {
                let mut points = surface.used_positions();
                if !points.iter().all(|point| point.is_finite()) {
                    points.edit().retain(|point| point.is_finite());
                }
                let bounds = Aabb::of(&points);
                (points, bounds)
            });
            if points.is_empty() {
                continue;
            }
            let world = if is_skinned { view.rough_transform(&placement) } else { placement.world };
            for axis in 0..3 {
                let (row, shift) = (world.matrix3.row(axis), world.translation[axis]);
                let [low, high] = [bounds.min, bounds.max].map(|corner| corner.as_dvec3() * row);
                let mut reach = [low.min(high).element_sum(), low.max(high).element_sum()];
                let is_turned = row.cmpne(DVec3::ZERO).bitmask().count_ones() > 1;
                if is_turned && (shift + reach[0] < min[axis] || shift + reach[1] > max[axis]) {
                    let exact = || if may_visit(points.len()) { reach_along(points, row) } else { reach };
                    reach = *reaches.entry((number, row.to_array().map(f64::to_bits))).or_insert_with(exact);
                }
                min[axis] = min[axis].min(shift + reach[0]);
                max[axis] = max[axis].max(shift + reach[1]);
            }
        }
    }
    Some(max - min).filter(|sides| sides.is_finite())
}

/// The least and the greatest dot product of `points` with `direction`.
fn reach_along(points: &[Vec3], direction: DVec3) -> [f64; 2] {
    let products = points.iter().map(|point| point.as_dvec3().dot(direction));
    products.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], product| [low.min(product), high.max(product)])
}
