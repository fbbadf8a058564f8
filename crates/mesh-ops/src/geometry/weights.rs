//! Edits to skin weights.

use mesh_core::Weights;
use mesh_geom::GRAIN;
use rayon::prelude::*;

/// Keeps the `most` strongest joints of each position, each once, with weights that sum to 1. Returns the largest
/// share of a position's weight that was dropped.
pub fn normalize(weights: &mut Weights, most: usize) -> f32 {
    let width = weights.per_position.min(most);
    let (mut joints, mut values) = (vec![0; weights.count() * width], vec![0.0; weights.count() * width]);
    let rows = joints.par_chunks_mut(width).zip(values.par_chunks_mut(width)).enumerate().with_min_len(GRAIN);
    let dropped = rows.map_init(Vec::<(u16, f32)>::new, |influences, (position, (joints, values))| {
        influences.clear();
        for (joint, weight) in weights.of(position).filter(|&(_, weight)| weight > 0.0) {
            match influences.iter_mut().find(|(known, _)| *known == joint) {
                Some((_, sum)) => *sum += weight,
                None => influences.push((joint, weight)),
            }
        }
        let sum = |influences: &[(u16, f32)]| influences.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
        let before = sum(influences);
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        influences.truncate(width);
        let kept = sum(influences);
        for (slot, &(joint, weight)) in influences.iter().enumerate() {
            (joints[slot], values[slot]) = (joint, (f64::from(weight) / kept) as f32);
        }
        if before > 0.0 { (1.0 - kept / before) as f32 } else { 0.0 }
    });
    let dropped = dropped.reduce(|| 0.0, f32::max);
    *weights = Weights { per_position: width, bones: joints.into(), values: values.into() };
    dropped
}

/// The same weights with each position's in the order of their joints, and zeros after them.
pub fn sorted(weights: &Weights) -> Weights {
    let width = weights.per_position;
    let (mut joints, mut values) = (vec![0; weights.bones.len()], vec![0.0; weights.values.len()]);
    let rows = joints.par_chunks_mut(width).zip(values.par_chunks_mut(width)).enumerate().with_min_len(GRAIN);
    rows.for_each_init(Vec::new, |influences, (position, (joints, values))| {
        influences.clear();
        influences.extend(weights.of(position));
        influences.sort_by_key(|&(joint, _)| joint);
        influences.iter().enumerate().for_each(|(slot, &influence)| (joints[slot], values[slot]) = influence);
    });
    Weights { per_position: width, bones: joints.into(), values: values.into() }
}

/// Makes the weights follow their joints to new `numbers`. Unused places name joint 0.
pub fn renumber(weights: &mut Weights, numbers: &[u16]) {
    let values = &weights.values;
    weights.bones.update(|slot, joint| if values[slot] == 0.0 { 0 } else { numbers[usize::from(joint)] });
}

/// Weights that tie each of `count` positions to one joint.
pub fn rigid(joint: u16, count: usize) -> Weights {
    Weights { per_position: 1, bones: vec![joint; count].into(), values: vec![1.0; count].into() }
}

/// Ties each position that has no weight to `joint`, and returns whether there was any.
pub fn tie_unweighted(weights: &mut Weights, joint: u16) -> bool {
    let mut found = false;
    for position in 0..weights.count() {
        if weights.of(position).next().is_none() {
            let slot = position * weights.per_position;
            weights.bones.edit()[slot] = joint;
            weights.values.edit()[slot] = 1.0;
            found = true;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strongest_are_kept_after_repeats_are_joined() {
        let (joints, values) = (vec![1, 2, 3, 1, 4].into(), vec![0.25, 0.375, 0.125, 0.25, 0.0].into());
        let mut weights = Weights { per_position: 5, bones: joints, values };
        assert_eq!(normalize(&mut weights, 2), 0.125);
        assert_eq!(weights.of(0).collect::<Vec<_>>(), [(1, 4.0 / 7.0), (2, 3.0 / 7.0)]);
    }
}
