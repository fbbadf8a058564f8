//! The cost of collapsing each edge, from which every round takes the cheapest.

use super::mesh::Mesh;
use crate::GRAIN;
use crate::parallel::Jobs;

/// The cost on all but one side of each edge, and on the sides of faces that are gone.
pub const NO_EDGE: f32 = f32::INFINITY;

/// The cost of an edge that cannot be collapsed until something near it changes.
pub const REFUSED: f32 = f32::MAX;

pub struct Queue {
    /// For each side.
    pub costs: Vec<f32>,
    /// The faces that were left at the start of the round, in order.
    pub faces: Vec<u32>,
    /// For each point, whether one of its edges was refused.
    pub has_refusal: Vec<bool>,
    /// For each point, the last round in which a collapse was tried that would change one of its faces.
    claimed_in: Vec<u32>,
    round: u32,
}

/// The edges of one round.
pub struct Selection {
    /// A side of each. No face touches two of the edges.
    pub sides: Vec<u32>,
    /// The highest cost that was eligible.
    pub threshold: f32,
}

impl Queue {
    pub fn new(mesh: &Mesh) -> Self {
        Self {
            costs: vec![NO_EDGE; 3 * mesh.face_capacity()],
            faces: (0..mesh.face_capacity() as u32).filter(|&face| mesh.is_alive(face)).collect(),
            has_refusal: vec![false; mesh.point_count()],
            claimed_in: vec![0; mesh.point_count()],
            round: 0,
        }
    }

    pub fn forget_face(&mut self, face: u32) {
        self.costs[3 * face as usize..][..3].fill(NO_EDGE);
    }

    pub fn refuse(&mut self, mesh: &Mesh, side: u32) {
        self.costs[side as usize] = REFUSED;
        for point in mesh.ends(side) {
            self.has_refusal[point as usize] = true;
        }
    }

    pub fn drop_dead_faces(&mut self, mesh: &Mesh) {
        self.faces = self.faces.chunks(GRAIN).par_concat(|faces| faces.iter().copied().filter(|&it| mesh.is_alive(it)));
    }

    /// The costs of the edges of some thousands of faces, or of all if there are no more.
    fn sample(&self) -> impl Iterator<Item = f32> {
        const SAMPLE_SIZE: usize = 8192;
        // An odd step does not see only one triangle of each quad.
        let faces = self.faces.iter().step_by((self.faces.len() / SAMPLE_SIZE) | 1);
        faces.flat_map(|&face| &self.costs[3 * face as usize..][..3]).copied().filter(|&cost| cost != NO_EDGE)
    }

    /// About what share of the edges is refused.
    pub fn refused_share(&self) -> f64 {
        self.sample().filter(|&cost| cost == REFUSED).count() as f64 / self.sample().count().max(1) as f64
    }

    /// Edges that lie apart, from among the cheapest `share` of those that are not refused. The cheaper of two
    /// neighbours wins if `by_cost`; else the earlier does, which is kinder to the cache.
    pub fn select(&mut self, mesh: &Mesh, share: f64, by_cost: bool) -> Selection {
        /// Edges that are this many times cheaper than the others get a round to themselves, if they are at least one
        /// in so many of the eligible. So what is free is done before anything else is.
        const FAR_CHEAPER: f32 = 100.0;
        const ONE_IN: f64 = 32.0;
        let mut sample: Vec<f32> = self.sample().filter(|&cost| cost < REFUSED).collect();
        let mut cost_at = |share: f64| {
            let rank = (sample.len() as f64 * share) as usize;
            if sample.is_empty() { REFUSED.next_down() } else { *sample.select_nth_unstable_by(rank, f32::total_cmp).1 }
        };
        let mut threshold = cost_at(share);
        if by_cost {
            threshold = threshold.min(FAR_CHEAPER * cost_at(share / ONE_IN));
        }
        let costs = &self.costs;
        let mut sides = self.faces.chunks(GRAIN).par_concat(|faces| {
            faces.iter().flat_map(|&face| 3 * face..3 * face + 3).filter(|&side| costs[side as usize] <= threshold)
        });
        if by_cost {
            sides.sort_unstable_by_key(|&side| (costs[side as usize].to_bits(), side));
        }
        self.round += 1;
        sides.retain(|&side| {
            let ends = mesh.ends(side);
            if ends.iter().any(|&point| self.claimed_in[point as usize] == self.round) {
                return false;
            }
            for corner in mesh.star(ends[0]).chain(mesh.star(ends[1])) {
                for point in corner.others {
                    self.claimed_in[point as usize] = self.round;
                }
            }
            true
        });
        Selection { sides, threshold }
    }
}
