//! Rounds the transforms of instances, of which a forest or a crowd has more bytes than of its meshes.

use glam::{DVec3, DVec4, Quat};
use mesh_core::far::Extent;
use mesh_core::{Instances, Scene};
use mesh_geom::unit_codes::{self, QUATERNION_BITS, QUATERNION_ONE};

use super::positions::round_stream;
use crate::animation::reduce::rig::{Rig, farthest_apart, max_of};
use crate::grid::Grid;

/// The translation, the rotation and the scale each get this share of the allowance.
const SHARE: f64 = 1.0 / 3.0;

/// The smallest scale of any instance has at least this many steps.
const STEPS_PER_SCALE: f64 = 256.0;

/// Rounds the instances of `scene`, which is a copy of the rig's with its positions rounded. Each mesh has an allowance
/// in the world. Returns how far the instances of each mesh have moved it at most.
pub fn round(scene: &mut Scene, rig: &Rig, allowances: &[f64]) -> Vec<f64> {
    let mut errors = vec![0.0f64; scene.meshes.len()];
    let mut extents = vec![None; scene.meshes.len()];
    for (id, node) in scene.nodes.entries_mut() {
        let Some((mesh, instances)) = node.mesh.zip(node.instances.as_mut()) else { continue };
        if node.skin.is_some() || rig.morph_loads[mesh] > 0.0 {
            continue;
        }
        let extent = *extents[mesh].get_or_insert_with(|| Extent::of_mesh(&scene.meshes[mesh]));
        let allowance = allowances[mesh] / rig.stretches[id];
        let (rounded, error) = rounded(instances, &extent, allowance);
        if error <= allowance && allowance.is_finite() {
            *instances = rounded;
            errors[mesh] = errors[mesh].max(error * rig.stretches[id]);
        }
    }
    errors
}

/// `source` rounded for a mesh within `extent`, and how far that moves it. Lengths are in the coordinates of the node.
fn rounded(source: &Instances, extent: &Extent, allowance: f64) -> (Instances, f64) {
    let radius = extent.min.abs().max(extent.max.abs()).length();
    let scales = || source.scales.iter().map(|scale| scale.as_dvec3().abs());
    let reach = radius * scales().map(DVec3::max_element).reduce(f64::max).unwrap_or(1.0);
    let least_scale = scales().map(DVec3::min_element).fold(1.0, f64::min);
    let step = 2.0 * SHARE * allowance / DVec3::ONE.length();

    let mut result = source.clone();
    round_stream(&mut result.translations, Grid::no_coarser_than(step));
    round_stream(&mut result.scales, Grid::no_coarser_than((step / radius).min(least_scale / STEPS_PER_SCALE)));
    let exact = |rotation: &Quat| DVec4::from(rotation.as_dquat()).normalize_or(DVec4::W);
    let round = |rotation: &Quat, bits| {
        Quat::from_array(
            unit_codes::round_quaternion(exact(rotation), bits).map(|it| it as f32 / QUATERNION_ONE as f32),
        )
    };
    // A viewer that does not scale a quaternion to unit length is off by up to this much more.
    let length_error = |rotation: &Quat| 2.0 * reach * (rotation.as_dquat().length_squared() - 1.0).abs();
    let fits = |&bits: &u32| {
        source.rotations.iter().all(|old| {
            let new = round(old, bits);
            let chord = exact(old).distance(exact(&new)).min(exact(old).distance(-exact(&new)));
            2.0 * reach * chord + length_error(&new) <= SHARE * allowance
        })
    };
    let mut error = 0.0;
    if let Some(bits) = QUATERNION_BITS.into_iter().find(fits) {
        result.rotations = source.rotations.iter().map(|rotation| round(rotation, bits)).collect();
        error = max_of(result.rotations.iter().map(length_error));
    }
    error += max_of((0..source.count).map(|it| farthest_apart(&source.matrix(it), &result.matrix(it), extent)));
    (result, error)
}
