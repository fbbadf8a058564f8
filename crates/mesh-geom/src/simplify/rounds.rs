//! Collapses edges in rounds. Each round takes cheap edges that lie apart, examines them in parallel, and collapses
//! those that pass.

use foldhash::HashSet;

use super::collapse::{Collapse, Evidence, Remeasured, Scratch, Verdict};
use super::cover::Cover;
use super::mesh::{Spoke, edges};
use super::parts::Hosts;
use super::queue::{NO_EDGE, REFUSED};
use super::samples::{SMALL, Samples};
use super::source::Source;
use super::{Measuring, Simplifier, Stage};
use crate::parallel::Jobs;

/// The bulk stage ends at this many faces, or when it has refused this share of the edges.
const MIN_BULK_FACES: usize = 16_000;
pub const MAX_REFUSED_SHARE: f64 = 0.1;

/// In the bulk stage no point moves further than this share of the diagonal, however wide the bound is.
const MAX_BULK_RADIUS: f64 = 0.02;

/// The share of the edges, the cheapest, that a round chooses from. A larger one takes fewer rounds, and loses a little.
pub const BULK_SHARE: f64 = 0.15;
const MEASURED_SHARE: f64 = 0.05;

/// A collapse may cost this many times the highest estimate of its round. Estimates are low, so holding to them exactly
/// would have most edges examined twice.
pub const SLACK: f32 = 1.5;

/// The edges or points in one parallel job.
const BULK_JOB: usize = 1024;
const MEASURED_JOB: usize = 8;

/// How far a point may move in the bulk stage. That leaves room for what samples vouch for afterwards.
pub fn max_radius(bound: f64, source: &Source) -> f64 {
    (1.0 - SMALL) * bound.min(MAX_BULK_RADIUS * source.diagonal)
}

impl Measuring {
    pub(super) fn apply(&mut self, remeasured: &Remeasured) {
        self.samples.apply(&remeasured.old_faces, &remeasured.samples);
        if let Some(cover) = &mut self.cover {
            cover.apply(&remeasured.old_faces, &remeasured.cover);
        }
    }
}

impl Simplifier<'_> {
    /// Goes on until at most `target` triangles are left, or no more can go.
    pub fn reduce_to(&mut self, target: usize) {
        while self.mesh.face_count > target {
            if !self.pending.is_empty() {
                self.apply_pending(target);
            } else if let Some(side) = self.pending_removals.pop() {
                self.try_removal(side);
            } else if !self.begin_round() {
                return;
            }
        }
    }

    fn apply_pending(&mut self, target: usize) {
        let mut pending = std::mem::take(&mut self.pending);
        // In the bulk stage the order changes nothing unless the target is reached on the way, and sorting is slow.
        let removed_faces: usize = pending.iter().map(|collapse| collapse.removed_faces).sum();
        if matches!(self.stage, Stage::Measured(_)) || removed_faces >= self.mesh.face_count - target {
            pending.sort_unstable_by_key(|collapse| std::cmp::Reverse((collapse.cost.to_bits(), collapse.side)));
        }
        while self.mesh.face_count > target
            && let Some(collapse) = pending.pop()
        {
            let into = self.apply(&collapse);
            self.changed_points.push(into);
        }
        self.pending = pending;
    }

    /// Makes `collapse`, and returns the point that stays. The costs of its edges are then outdated.
    pub(super) fn apply(&mut self, collapse: &Collapse) -> u32 {
        let &Collapse { kept_end, position, .. } = collapse;
        let [into, from] = [collapse.ends[kept_end], collapse.ends[1 - kept_end]];
        let vertex_for = |vertex| collapse.attributes.successor(vertex, kept_end);
        self.mesh.collapse(from, into, vertex_for, |face| self.queue.forget_face(face));
        for pose in 0..self.source.pose_count() {
            self.mesh.positions[pose][into as usize] = self.posed(pose, into, position);
        }
        self.quadrics[into as usize] = collapse.quadric;
        self.attributes.apply(&collapse.attributes);
        match (&mut self.stage, &collapse.evidence) {
            (Stage::Bulk { radii, successors }, &Evidence::Radius(radius)) => {
                radii[into as usize] = radius;
                successors[from as usize] = into;
            }
            (Stage::Measured(measuring), Evidence::Measured(remeasured)) => measuring.apply(remeasured),
            _ => unreachable!("the stage changes only between rounds"),
        }
        into
    }

    /// Appends the sides at `point` to `costs`, with what their quadrics suggest. With `upward_only`, that leaves out the
    /// edges to lower points, which suffices if all points take their turn.
    pub(super) fn estimate_around(&self, point: u32, upward_only: bool, costs: &mut Vec<(u32, f32)>) {
        // The cost of an edge is on its first side that runs to the higher point, or else on its first side.
        let cost_if = |has_cost: bool, ends: [u32; 2]| if has_cost { self.estimate(ends) } else { NO_EDGE };
        if self.mesh.is_ordinary[point as usize] {
            for corner in self.mesh.star(point) {
                let [next, previous] = corner.others;
                if !upward_only || next > point {
                    costs.push((corner.number, cost_if(next > point, [point, next])));
                }
                if !upward_only || previous > point {
                    costs.push((corner.previous_side(), cost_if(previous < point, [previous, point])));
                }
            }
            return;
        }
        let mut spokes = Vec::with_capacity(2 * self.mesh.valence(point) as usize);
        self.mesh.spokes(point, &mut spokes);
        for sides in edges(&spokes).filter(|sides| !upward_only || sides[0].end > point) {
            let runs_up = |spoke: &&Spoke| self.mesh.ends(spoke.side).is_sorted();
            let chosen = sides.iter().find(runs_up).unwrap_or(&sides[0]).side;
            costs.extend(sides.iter().map(|it| (it.side, cost_if(it.side == chosen, self.mesh.ends(it.side)))));
        }
    }

    fn estimate_edges(&mut self, points: &[u32], upward_only: bool) {
        let costs = points.chunks(BULK_JOB).par_map(|points| {
            let mut costs = Vec::new();
            for &point in points {
                self.estimate_around(point, upward_only, &mut costs);
            }
            costs
        });
        for &point in points {
            self.queue.has_refusal[point as usize] = false;
        }
        for (side, cost) in costs.flatten() {
            self.queue.costs[side as usize] = cost;
            if cost == REFUSED {
                self.queue.refuse(&self.mesh, side);
            }
        }
    }

    pub(super) fn estimate_all_edges(&mut self) {
        /// The costs of this many points wait in memory at a time.
        const BATCH: usize = 1 << 16;
        self.queue.has_refusal.fill(false);
        let points: Vec<u32> = (0..self.mesh.point_count() as u32).filter(|&it| self.mesh.valence(it) > 0).collect();
        for batch in points.chunks(BATCH) {
            self.estimate_edges(batch, true);
        }
    }

    /// Renews the costs around the last round's collapses. A refused edge next to one gets another chance.
    fn estimate_changed_edges(&mut self) {
        let mut points = std::mem::take(&mut self.changed_points);
        let with_refusals = points.chunks(BULK_JOB).par_concat(|points| {
            let neighbours = points.iter().flat_map(|&point| self.mesh.star(point)).flat_map(|corner| corner.others);
            neighbours.filter(|&point| self.queue.has_refusal[point as usize])
        });
        points.extend(with_refusals);
        points.sort_unstable();
        points.dedup();
        self.estimate_edges(&points, false);
    }

    fn begin_measuring(&mut self) {
        let Stage::Bulk { successors, .. } = &mut self.stage else { return };
        let mut survivors = std::mem::take(successors);
        for point in 0..survivors.len() {
            while survivors[survivors[point] as usize] != survivors[point] {
                survivors[point] = survivors[survivors[point] as usize];
            }
        }
        let (source, mesh, bound) = (&self.source, &self.mesh, self.bound);
        source.build_trees();
        self.stage = Stage::Measured(Box::new(Measuring {
            samples: Samples::new(source, mesh, &survivors, bound),
            cover: (bound < source.diagonal).then(|| Cover::new(source, mesh, &survivors, bound)),
            hosts: Hosts::new(source, mesh, self.max_part_size),
        }));
        self.estimate_all_edges();
    }

    /// Examines some edges. Returns `false` if none is left that could be collapsed.
    fn begin_round(&mut self) -> bool {
        self.queue.drop_dead_faces(&self.mesh);
        self.estimate_changed_edges();
        if matches!(self.stage, Stage::Bulk { .. })
            && (self.mesh.face_count <= MIN_BULK_FACES || self.queue.refused_share() > MAX_REFUSED_SHARE)
        {
            self.begin_measuring();
        }
        let is_bulk = matches!(self.stage, Stage::Bulk { .. });
        let (share, job) = if is_bulk { (BULK_SHARE, BULK_JOB) } else { (MEASURED_SHARE, MEASURED_JOB) };
        let selection = self.queue.select(&self.mesh, share, !is_bulk);
        if selection.sides.is_empty() {
            self.begin_measuring();
            return is_bulk;
        }
        self.threshold = selection.threshold * SLACK;
        let verdicts = selection.sides.chunks(job).par_map(|sides| {
            let mut scratch = Scratch::default();
            Vec::from_iter(sides.iter().map(|&side| self.examine(side, self.threshold, &mut scratch)))
        });

        let mut changed_faces = HashSet::default();
        let mut needed_faces = HashSet::default();
        for (side, verdict) in selection.sides.into_iter().zip(verdicts.flatten()) {
            match verdict {
                Verdict::Allowed(collapse) => {
                    // A proof may rest on faces beyond its own, and waits for the next round if those change.
                    if let Evidence::Measured(remeasured) = &collapse.evidence {
                        if remeasured.cover.faces().any(|face| changed_faces.contains(&face))
                            || remeasured.old_faces.iter().any(|face| needed_faces.contains(face))
                        {
                            continue;
                        }
                        changed_faces.extend(remeasured.old_faces.iter().copied());
                        needed_faces.extend(remeasured.cover.faces());
                    }
                    self.pending.push(collapse);
                }
                Verdict::Deferred(cost) => self.queue.costs[side as usize] = cost,
                Verdict::Refused => self.queue.refuse(&self.mesh, side),
                Verdict::Stuck => {
                    self.queue.refuse(&self.mesh, side);
                    self.pending_removals.push(side);
                }
            }
        }
        self.pending_removals.reverse();
        true
    }
}
