//! Edits to skin weights.

use mesh_core::Weights;
use mesh_geom::GRAIN;
use rayon::prelude::*;

/// Keeps the `max_bones` strongest bones of each position, each once, with weights that sum to 1. Returns the largest
/// fraction of a position's weight that was dropped.
pub fn normalize(weights: &mut Weights, max_bones: usize) -> f32 {
    let width = weights.per_position.min(max_bones);
    let mut bones = vec![0; weights.count() * width];
    let mut values = vec![0.0; weights.count() * width];
    let rows = bones.par_chunks_mut(width).zip(values.par_chunks_mut(width)).enumerate().with_min_len(GRAIN);
    let dropped = rows.map_init(Vec::<(u16, f32)>::new, |influences, (position, (bones, values))| {
        influences.clear();
        for (bone, weight) in weights.of(position).filter(|&(_, weight)| weight > 0.0) {
            match influences.iter_mut().find(|(known, _)| *known == bone) {
                Some((_, sum)) => *sum += weight,
                None => influences.push((bone, weight)),
            }
        }
        let sum = |influences: &[(u16, f32)]| influences.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
        let before = sum(influences);
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        influences.truncate(width);
        let kept = sum(influences);
        for (slot, &(bone, weight)) in influences.iter().enumerate() {
            bones[slot] = bone;
            values[slot] = (f64::from(weight) / kept) as f32;
        }
        if before > 0.0 { (1.0 - kept / before) as f32 } else { 0.0 }
    });
    let dropped = dropped.reduce(|| 0.0, f32::max);
    *weights = Weights { per_position: width, bones: bones.into(), values: values.into() };
    dropped
}

/// The same weights with each position's in the order of their bones, and zeros after them.
pub fn sorted(weights: &Weights) -> Weights {
    let width = weights.per_position;
    let mut bones = vec![0; weights.bones.len()];
    let mut values = vec![0.0; weights.values.len()];
    let rows = bones.par_chunks_mut(width).zip(values.par_chunks_mut(width)).enumerate().with_min_len(GRAIN);
    rows.for_each_init(Vec::new, |influences, (position, (bones, values))| {
        influences.clear();
        influences.extend(weights.of(position));
        influences.sort_by_key(|&(bone, _)| bone);
        for (slot, &influence) in influences.iter().enumerate() {
            (bones[slot], values[slot]) = influence;
        }
    });
    Weights { per_position: width, bones: bones.into(), values: values.into() }
}

/// Replaces each bone index by its entry in `numbers`. Unused slots get bone 0.
pub fn renumber(weights: &mut Weights, numbers: &[u16]) {
    let values = &weights.values;
    weights.bones.update(|slot, bone| if values[slot] == 0.0 { 0 } else { numbers[usize::from(bone)] });
}

/// Weights that bind each of `count` positions fully to one bone.
pub fn rigid(bone: u16, count: usize) -> Weights {
    Weights { per_position: 1, bones: vec![bone; count].into(), values: vec![1.0; count].into() }
}

/// Binds each position that has no weight to `bone`, and returns whether there was any.
pub fn tie_unweighted(weights: &mut Weights, bone: u16) -> bool {
    let mut found = false;
    for position in 0..weights.count() {
        if weights.of(position).next().is_none() {
            let slot = position * weights.per_position;
            weights.bones.edit()[slot] = bone;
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
        let bones = vec![1, 2, 3, 1, 4].into();
        let values = vec![0.25, 0.375, 0.125, 0.25, 0.0].into();
        let mut weights = Weights { per_position: 5, bones, values };
        assert_eq!(normalize(&mut weights, 2), 0.125);
        assert_eq!(weights.of(0).collect::<Vec<_>>(), [(1, 4.0 / 7.0), (2, 3.0 / 7.0)]);
    }
}
