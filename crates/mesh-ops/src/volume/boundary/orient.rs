//! Decides which way is out for each tet.
//!
//! The sign of its volume says so, except for a flat tet or one that is pushed through its neighbours. So tets that
//! share a face are made to agree, and each connected component is oriented so that its volume is positive.

use glam::Vec3;
use mesh_geom::UnionFind;

use super::faces::Neighbours;
use crate::volume::tets::{measure_each, signed_volume};

pub struct Orientation {
    /// For each tet, whether its corners are listed in left-handed order.
    pub inverted: Vec<bool>,
    /// Tets that lie inside out among their neighbours.
    pub tangled: usize,
}

/// `inverted` starts as whether the volume of each tet is negative.
pub fn orient(
    positions: &[Vec3],
    tets: &[[u32; 4]],
    mut inverted: Vec<bool>,
    neighbours: &[Vec<Neighbours>],
) -> Orientation {
    // Item `2t` is tet `t` as it is listed, and the next its mirror image.
    let mut senses = UnionFind::new(2 * tets.len());
    for &Neighbours { tets: [a, b], are_alike } in neighbours.iter().flatten() {
        senses.join(2 * a, 2 * b + u32::from(!are_alike));
        senses.join(2 * a + 1, 2 * b + u32::from(are_alike));
    }
    let senses = senses.numbering();
    let mut volumes = vec![0.0; senses.kept.len()];
    let pairs = senses.numbers.as_chunks::<2>().0;
    for (tet, &[listed, mirrored]) in tets.iter().zip(pairs) {
        let volume = signed_volume(tet.map(|corner| positions[corner as usize].as_dvec3()));
        volumes[listed as usize] += volume;
        volumes[mirrored as usize] -= volume;
    }
    let mut turned = Vec::new();
    // A component that cannot be oriented has no inside, and each of its tets keeps its own sign.
    for ((tet, inverted), pair) in tets.iter().zip(&mut inverted).zip(pairs).filter(|(_, [a, b])| a != b) {
        let [listed, mirrored] = pair.map(|sense| (volumes[sense as usize], !sense));
        if std::mem::replace(inverted, listed < mirrored) != *inverted {
            turned.push(*tet);
        }
    }
    Orientation { inverted, tangled: turned.len() - measure_each(positions, &turned).0.flat }
}
