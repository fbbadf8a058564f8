//! Works out one collapse: where the point goes, what it costs, and whether it is allowed.

use glam::{DVec3, Vec3};

use super::attributes::Change;
use super::cover::Recovering;
use super::quadric::{Form, Quadric};
use super::queue::REFUSED;
use super::samples::Sample;
use super::topology::Patch;
use super::{Measuring, Simplifier, Stage};
use crate::area_normal;

/// A point with more faces than this, such as the hub of a fan, stays until collapses around it have taken some.
const MAX_VALENCE: u32 = 128;

/// A share of an edge's length that counts as error. On flat stretches, this takes short edges first.
const LENGTH_AS_ERROR: f64 = 1e-3;

/// An old point is kept exactly unless a new position has less than this share of its error.
const GAIN_FOR_MOVING: f64 = 0.9;

/// No face may turn further than the angle of this cosine.
const MIN_COSINE: f64 = 0.25;

/// The largest distance that is measured costs as if it held over this share of the mean area around an edge. More
/// lowers the maximum error, and raises the mean.
const PEAK_SHARE: f64 = 0.3;

/// A collapse that is allowed.
pub struct Collapse {
    pub side: u32,
    pub cost: f32,
    pub ends: [u32; 2],
    pub removed_faces: usize,
    /// Which of the two points stays, with its skin weights and morph offsets.
    pub kept_end: usize,
    pub position: Vec3,
    pub quadric: Quadric,
    pub attributes: Change,
    pub evidence: Evidence,
}

/// Why a collapse keeps the bound.
pub enum Evidence {
    /// The new point is this far at most from the source points that it stands for.
    Radius(f32),
    Measured(Box<Remeasured>),
}

/// How the source relates to the mesh after some of its faces have changed.
pub struct Remeasured {
    /// The faces that change or go.
    pub old_faces: Vec<u32>,
    /// Their samples, each with its new face.
    pub samples: Vec<(u32, Sample)>,
    pub cover: Recovering,
}

/// What becomes of an edge in this round.
pub enum Verdict {
    Allowed(Collapse),
    /// It costs this much, which is more than was estimated and than the round allows.
    Deferred(f32),
    Refused,
    /// The topology forbids it, so its part may be as simple as it can get.
    Stuck,
}

/// One place for the new point.
#[derive(Clone, Copy)]
struct Place {
    kept_end: usize,
    position: Vec3,
    error: f64,
}

/// Memory that is used again for each edge.
#[derive(Default)]
pub struct Scratch {
    patch: Patch,
    change: Change,
    best_change: Change,
}

/// The cost of a squared `error` that is summed over `area`.
///
/// The sum itself would give the least mean distance, and its mean over the area the least maximum. This lies between.
pub fn cost_of(error: f64, area: f64) -> f32 {
    let area = area.max(1e-20);
    ((error / area.sqrt()) as f32).min(REFUSED / 4.0)
}

impl Simplifier<'_> {
    /// The sum of the quadrics of two points, about their midpoint, and that midpoint.
    #[inline(always)]
    fn joint_form(&self, ends: [u32; 2]) -> (Form, DVec3) {
        let [a, b] = [self.mesh.position(ends[0]).as_dvec3(), self.mesh.position(ends[1]).as_dvec3()];
        let middle = (a + b) / 2.0;
        let at_a = self.quadrics[ends[0] as usize].form().about(middle - a);
        (at_a.plus(&self.quadrics[ends[1] as usize].form().about(middle - b)), middle)
    }

    /// Where the new point might go: to either end, or to where the quadric is least. A place that is ruled out has an
    /// infinite error.
    #[inline(always)]
    fn places(&self, ends: [u32; 2], form: &Form, middle: DVec3) -> [Place; 3] {
        let is_locked = [self.mesh.is_locked[ends[0] as usize], self.mesh.is_locked[ends[1] as usize]];
        let half = self.mesh.position(ends[1]).as_dvec3() - middle;
        let rounding = form.area * (2.0 * LENGTH_AS_ERROR).powi(2) * half.length_squared();
        let at_end = |end: usize, offset: DVec3| {
            let error = if is_locked[1 - end] { f64::INFINITY } else { form.at(offset) + rounding };
            Place { kept_end: end, position: self.mesh.position(ends[end]), error }
        };
        let [first, second] = [at_end(0, -half), at_end(1, half)];
        let better_end = if second.error < first.error { second } else { first };
        // Skin weights and morph offsets are those of the point that stays, so it must not slide along the surface.
        let (offset, kept_end) = if self.source.move_alike(ends[0], ends[1]) {
            let offset = form.minimum();
            (offset, usize::from(offset.dot(half) > 0.0))
        } else {
            (form.minimum_across(better_end.position.as_dvec3() - middle), better_end.kept_end)
        };
        let mut moved = Place { kept_end, position: (middle + offset).as_vec3(), error: form.at(offset) + rounding };
        let is_near = offset.length_squared() <= 9.0 * half.length_squared();
        if is_locked[0] || is_locked[1] || !is_near || moved.error > GAIN_FOR_MOVING * better_end.error {
            moved.error = f64::INFINITY;
        }
        [moved, first, second]
    }

    /// A lower bound on the cost of collapsing the edge between `ends`.
    pub(super) fn estimate(&self, ends: [u32; 2]) -> f32 {
        let (form, middle) = self.joint_form(ends);
        let [a, b, c] = self.places(ends, &form, middle);
        let error = a.error.min(b.error).min(c.error);
        let is_hub = self.mesh.valence(ends[0]).max(self.mesh.valence(ends[1])) > MAX_VALENCE;
        if error.is_finite() && !is_hub { cost_of(error, form.area) } else { REFUSED }
    }

    fn turns_a_face_over(&self, patch: &Patch, position: Vec3) -> bool {
        patch.survivors().any(|(_, corner)| {
            let mut corners = self.mesh.corners(corner.face(), 0);
            let old = area_normal(corners);
            corners[corner.place()] = position;
            let new = area_normal(corners);
            let alignment = old.dot(new);
            let is_upright = alignment > 0.0
                && alignment * alignment > MIN_COSINE * MIN_COSINE * old.length_squared() * new.length_squared();
            // A sliver with next to no area has no normal to keep.
            !is_upright && old.length_squared() > 1e-12 * f64::from(crate::longest_side(corners)).powi(4)
        })
    }

    /// Whether a deformed surface would get a point for which it has no skin weights or morph offsets.
    fn strands_a_surface(&self, patch: &Patch, kept_end: usize) -> bool {
        let surface_of = |corner: &super::mesh::Corner| self.source.surface_number(corner.face());
        !self.source.motions.is_empty()
            && patch.stars[1 - kept_end].iter().any(|corner| {
                self.source.surface(corner.face()).is_deformed
                    && patch.stars[kept_end].iter().all(|other| surface_of(other) != surface_of(corner))
            })
    }

    /// Decides about the edge of `side`, in a round that allows costs of up to `threshold`.
    pub(super) fn examine(&self, side: u32, threshold: f32, scratch: &mut Scratch) -> Verdict {
        let Scratch { patch, change, best_change } = scratch;
        let ends = self.mesh.ends(side);
        if ends.iter().any(|&point| self.mesh.valence(point) > MAX_VALENCE) {
            return Verdict::Refused;
        }
        patch.gather(&self.mesh, ends);
        if !patch.keeps_topology(&self.mesh) {
            return Verdict::Stuck;
        }
        let (form, middle) = self.joint_form(ends);
        let mut places = self.places(ends, &form, middle);
        places.sort_by(|a, b| a.error.total_cmp(&b.error));
        let mut best: Option<(Place, f64)> = None;
        for place in places {
            if place.error >= best.map_or(f64::INFINITY, |(best, attribute_error)| best.error + attribute_error) {
                break;
            }
            if self.turns_a_face_over(patch, place.position) || self.strands_a_surface(patch, place.kept_end) {
                continue;
            }
            change.pair_up(patch);
            let error = self.attributes.plan(&self.mesh, &self.source, patch, place.kept_end, place.position, change);
            if best.is_none_or(|(best, attribute_error)| place.error + error < best.error + attribute_error) {
                best = Some((place, error));
                std::mem::swap(change, best_change);
            }
        }
        let Some((Place { kept_end, position, error }, attribute_error)) = best else { return Verdict::Stuck };
        let mut cost = cost_of(error + attribute_error, form.area);
        if cost > threshold {
            return Verdict::Deferred(cost);
        }

        let evidence = match &self.stage {
            Stage::Bulk { radii, .. } => {
                let radius = self.radius_after(radii, ends, kept_end, position);
                if f64::from(radius) > self.max_radius {
                    return Verdict::Refused;
                }
                Evidence::Radius(radius)
            }
            Stage::Measured(measuring) => {
                let faces = self.new_faces(measuring, patch, kept_end, position);
                match self.remeasure(measuring, patch.faces().collect(), faces, true, &mut cost, threshold) {
                    Some(remeasured) => Evidence::Measured(Box::new(remeasured)),
                    None if cost > threshold => return Verdict::Deferred(cost),
                    None => return Verdict::Refused,
                }
            }
        };
        let mut form = form.about(position.as_dvec3() - middle);
        form.constant += attribute_error;
        let attributes = best_change.clone();
        let removed_faces = patch.stars[0].iter().filter(|corner| patch.is_dying(0, corner)).count();
        let quadric = form.stored();
        Verdict::Allowed(Collapse {
            side,
            cost,
            ends,
            removed_faces,
            kept_end,
            position,
            quadric,
            attributes,
            evidence,
        })
    }

    /// Where `point` is in a pose, if it is at `position` at rest. Pose 0 is the rest pose.
    #[inline]
    pub(super) fn posed(&self, pose: usize, point: u32, position: Vec3) -> Vec3 {
        match self.poses {
            Some(poses) if pose > 0 => poses.place(pose - 1, point, position),
            _ => position,
        }
    }

    fn radius_after(&self, radii: &[f32], ends: [u32; 2], kept_end: usize, position: Vec3) -> f32 {
        let mut radius = 0.0f32;
        for (pose, positions) in self.mesh.positions.iter().enumerate() {
            let new = self.posed(pose, ends[kept_end], position);
            for point in ends {
                radius = radius.max(radii[point as usize] + new.distance(positions[point as usize]));
            }
        }
        radius
    }

    /// The faces of `patch` after the collapse, in each pose that matters to them.
    fn new_faces(&self, measuring: &Measuring, patch: &Patch, kept_end: usize, position: Vec3) -> Vec<Faces> {
        let is_bent = patch.faces().any(|face| measuring.samples.is_bent(face));
        let in_pose = |pose: usize| {
            let new = self.posed(pose, patch.ends[kept_end], position);
            let moved = patch.survivors().map(|(_, corner)| {
                let mut corners = self.mesh.corners(corner.face(), pose);
                corners[corner.place()] = new;
                corners.rotate_left(corner.place());
                (corner.face(), corners)
            });
            moved.collect()
        };
        (0..if is_bent { self.source.pose_count() } else { 1 }).map(in_pose).collect()
    }

    /// Relates the source under `old_faces` to `faces`, which are given in each pose that matters, and raises `cost` by
    /// the distance that is found. Returns `None` if that takes it past `threshold`, or if the bound would not hold.
    /// If the faces `are_new`, the first corner of each has moved, and they are measured against the source too.
    pub(super) fn remeasure(
        &self,
        measuring: &Measuring,
        old_faces: Vec<u32>,
        mut faces: Vec<Faces>,
        are_new: bool,
        cost: &mut f32,
        threshold: f32,
    ) -> Option<Remeasured> {
        let mean_area = 4.0 * self.source.area / self.mesh.face_count as f64;
        let cost_of_distance = |distance: f64| cost_of(PEAK_SHARE * distance * distance * mean_area, mean_area);
        let harmless = (f64::from(*cost) / f64::from(cost_of_distance(1.0))).sqrt().min(self.bound / 2.0);

        let (samples, mut distance) =
            measuring.samples.reassign(&self.source, &old_faces, &faces, harmless, self.bound)?;
        if are_new && cost_of_distance(distance) <= threshold {
            distance = super::samples::probe(&self.source, &faces[0], samples.len(), distance);
        }
        if distance > self.bound {
            return None;
        }
        *cost = cost.max(cost_of_distance(distance));
        if *cost > threshold {
            return None;
        }
        let cover = match &measuring.cover {
            Some(cover) => cover.prove(&self.source, &self.mesh, &old_faces, &mut faces, are_new)?,
            None => Recovering::default(),
        };
        Some(Remeasured { old_faces, samples, cover })
    }
}

/// Some faces in one pose, each with its index.
pub type Faces = Vec<(u32, [Vec3; 3])>;
