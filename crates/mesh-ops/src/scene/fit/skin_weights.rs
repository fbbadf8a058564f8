//! Rounds skin weights to as few bits as the clips allow.
//!
//! Moving some weight from a vertex's strongest bone to another moves the vertex by that weight times the distance
//! between the places where the two bones put it. That distance is bounded for each pair of bones, over all frames.

use std::collections::{BTreeMap, BTreeSet};

use mesh_core::far::Extent;
use mesh_core::{Clip, MeshId, NodeId, Scene, SkinId, Weights};
use mesh_geom::parallel::Jobs;

use crate::animation::reduce::limb::Limb;
use crate::animation::reduce::rig::{Rig, farthest_apart, max_of, morphed_extent};
use crate::{Result, Storage};

/// The numbers of steps up to a weight of 1, the fewest first. The powers of two are stored as filtered floats, and the
/// others as integers.
const FILTERED_STEPS: &[f64] = &[255.0, 512.0, 1024.0, 2048.0, 4096.0, 65535.0];
const PLAIN_STEPS: &[f64] = &[255.0, 65535.0];

/// Viewers that read only one set of four weights take the first, so wider rows keep their order.
const SET_SIZE: usize = 4;

/// A skin, the strongest bone of a vertex, and another of its bones.
type Pair = (SkinId, u16, u16);

/// Rounds the weights of `scene`, which is a copy of the rig's, and returns a bound on the error of each mesh. All get
/// the same number of bits, so that meshes which meet stay together.
pub fn round(scene: &mut Scene, rig: &Rig, allowances: &[f64], storage: Storage) -> Result<Vec<f64>> {
    let source = rig.scene;
    let skinned: BTreeSet<(MeshId, SkinId)> = source.nodes.iter().filter_map(|it| it.mesh.zip(it.skin)).collect();
    let distances = pair_distances(rig, &skinned)?;
    for &one in if storage == Storage::Filtered { FILTERED_STEPS } else { PLAIN_STEPS } {
        let mut errors = vec![0.0f64; source.meshes.len()];
        let mut results = Vec::new();
        for &(mesh, skin) in &skinned {
            for (index, surface) in source.meshes[mesh].surfaces.iter().enumerate() {
                let Some(weights) = &surface.weights else { continue };
                let (rounded, error) = rounded(weights, one, |strongest, other| distances[&(skin, strongest, other)]);
                errors[mesh] = errors[mesh].max(error);
                results.push((mesh, index, rounded));
            }
        }
        if errors.iter().zip(allowances).all(|(error, allowance)| error <= allowance) {
            for (mesh, index, rounded) in results {
                scene.meshes[mesh].surfaces[index].weights = Some(rounded);
            }
            return Ok(errors);
        }
    }
    Ok(vec![0.0; source.meshes.len()])
}

fn strongest_bone(weights: &Weights, row: usize) -> Option<u16> {
    weights.of(row).max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0))).map(|(bone, _)| bone)
}

/// `weights` as multiples of 1 / `one` that sum to 1, and the largest error. `distance` is that of a [`Pair`].
fn rounded(weights: &Weights, one: f64, distance: impl Fn(u16, u16) -> f64) -> (Weights, f64) {
    let mut result = weights.clone();
    let rows = result.bones.edit().chunks_exact_mut(weights.per_position);
    let rows = rows.zip(result.values.edit().chunks_exact_mut(weights.per_position));
    let mut largest_error: f64 = 0.0;
    // The bone, the exact weight and the rounded weight of each influence, in units of 1 / `one`.
    let mut influences: Vec<(u16, f64, f64)> = Vec::new();
    for (row, (bones, values)) in rows.enumerate() {
        let Some(strongest) = strongest_bone(weights, row) else { continue };
        if weights.of(row).any(|(_, weight)| weight < 0.0) {
            continue;
        }
        let scale = one / weights.of(row).map(|(_, weight)| f64::from(weight)).sum::<f64>();
        influences.clear();
        for (&bone, &weight) in bones.iter().zip(values.iter()) {
            influences.push((bone, f64::from(weight) * scale, (f64::from(weight) * scale).floor()));
        }
        // What rounding down left over goes to the weights that lost the most.
        for _ in 0..(one - influences.iter().map(|it| it.2).sum::<f64>()) as usize {
            let neediest = influences.iter_mut().max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)).then(b.0.cmp(&a.0)));
            if let Some((_, _, whole)) = neediest {
                *whole += 1.0;
            }
        }
        let others = influences.iter().filter(|&&(bone, exact, _)| bone != strongest && exact > 0.0);
        let error: f64 = others.map(|&(bone, exact, whole)| (exact - whole).abs() * distance(strongest, bone)).sum();
        largest_error = largest_error.max(error / one);

        if weights.per_position <= SET_SIZE {
            influences.sort_by(|a, b| b.2.total_cmp(&a.2).then(a.0.cmp(&b.0)));
        }
        for (slot, &(bone, _, whole)) in influences.iter().enumerate() {
            bones[slot] = if whole > 0.0 { bone } else { 0 };
            values[slot] = (whole / one) as f32;
        }
    }
    (result, largest_error)
}

/// For each pair, the farthest apart that its bones put a vertex which has both, in the stored pose or in any clip.
fn pair_distances(rig: &Rig, skinned: &BTreeSet<(MeshId, SkinId)>) -> Result<BTreeMap<Pair, f64>> {
    let scene = rig.scene;
    let mut boxes = BTreeMap::<Pair, Extent>::new();
    for &(mesh, skin) in skinned {
        for surface in &scene.meshes[mesh].surfaces {
            let Some(weights) = &surface.weights else { continue };
            for row in 0..weights.count() {
                let Some(strongest) = strongest_bone(weights, row) else { continue };
                for (bone, _) in weights.of(row).filter(|&(bone, _)| bone != strongest) {
                    let extent = boxes.entry((skin, strongest, bone)).or_insert(Extent::EMPTY);
                    *extent = extent.union(morphed_extent(surface, row, rig.morph_loads[mesh]));
                }
            }
        }
    }
    if boxes.is_empty() {
        return Ok(BTreeMap::new());
    }
    let widen = |distances: &mut [f64], world_of: &dyn Fn(NodeId) -> glam::DAffine3| {
        for (distance, (&(skin, a, b), extent)) in distances.iter_mut().zip(&boxes) {
            let skin = &scene.skins[skin];
            let [a, b] =
                [a, b].map(|bone| world_of(skin.bones[usize::from(bone)]) * skin.inverse_binds[usize::from(bone)]);
            *distance = distance.max(farthest_apart(&a, &b, extent));
        }
    };
    let moves_bones = scene.with_ancestors(scene.mark(scene.bones()));
    let of_clip = |clip: &Clip| {
        let mut distances = vec![0.0; boxes.len()];
        let limbs = Limb::all_of(rig, clip).into_iter().filter(|limb| moves_bones[limb.nodes()[0]]);
        let Some(limb) = limbs.reduce(Limb::joined) else { return Ok(distances) };
        let mut worlds = Vec::new();
        for time in limb.frames()?.times {
            limb.pose(&mut worlds, |channel, trs| limb.channels[channel].pose(time, trs));
            widen(&mut distances, &|node| *limb.world_of(node, &worlds));
        }
        Ok(distances)
    };
    let mut of_poses = scene.clips.iter().par_map(of_clip).collect::<Result<Vec<Vec<f64>>>>()?;
    let mut at_rest = vec![0.0; boxes.len()];
    widen(&mut at_rest, &|node| rig.rest_worlds[node]);
    of_poses.push(at_rest);
    Ok(boxes.keys().enumerate().map(|(index, &pair)| (pair, max_of(of_poses.iter().map(|it| it[index])))).collect())
}
