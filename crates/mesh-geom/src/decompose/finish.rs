//! Builds the final hull of each part, and leaves no slivers or needless hulls among them.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{DQuat, Vec3};

use super::Options;
use super::envelope::Envelope;
use super::final_shape::{FinalShape, THICKNESS};
use super::fragment::gap;
use super::model::{CLOSING_ERROR, Model};
use super::part::Part;
use super::search::PartWithId;
use crate::parallel::Jobs;
use crate::primitives;

/// The most neighbours that a part is tried with, to see whether it needs a hull of its own.
const MAX_TRIED: usize = 2;

/// Makes the final hulls of parts, each once.
pub struct Finisher<'a> {
    model: &'a Model,
    options: &'a Options,
    /// The tolerance.
    allowed: f32,
    /// By the ids of their parts.
    hulls: HashMap<u64, FinalShape>,
}

impl<'a> Finisher<'a> {
    pub fn new(allowed: f32, model: &'a Model, options: &'a Options) -> Self {
        Self { model, options, allowed, hulls: HashMap::default() }
    }

    fn hull_of(&self, part: &Part) -> Option<FinalShape> {
        let points = part.fragments.iter().flat_map(|fragment| fragment.points());
        let points: Vec<Vec3> = points.map(|point| self.model.solid.frame.to_mesh(point)).collect();
        let hull = FinalShape::new(&points, self.allowed, self.model, self.options)?;
        if self.model.seeks_primitives {
            let Envelope { axes, is_cylinder, .. } = self.model.envelope(&part.hull);
            let fit = if is_cylinder { primitives::turned_cylinder } else { primitives::turned_box };
            let placed = fit(hull.points(), DQuat::from_mat3(&axes.as_dmat3()).normalize(), 1.0);
            return hull.replaced_by(placed, f32::MAX, self.model);
        }
        Some(FinalShape { error: hull.error.max(part.peak.depth), ..hull })
    }

    /// Raises the estimated error of each of `parts` to that of its final hull, and returns the largest true one.
    /// Returns `None` if a part has no valid hull.
    pub fn correct_errors(&mut self, parts: &mut [PartWithId]) -> Option<f32> {
        let new = parts.iter().filter(|(id, _)| !self.hulls.contains_key(id));
        let hulls = new.par_map(|(id, part)| Some((*id, self.hull_of(part)?))).collect::<Option<Vec<_>>>()?;
        self.hulls.extend(hulls);
        let mut largest = 0.0;
        for (id, part) in parts {
            let hull = &self.hulls[id];
            // No cut takes away the thickness that a flat part is given.
            let error = if hull.report.thickened && hull.error <= THICKNESS { part.error } else { hull.error };
            let error = if hull.closes_passage { CLOSING_ERROR } else { error };
            if error > part.error {
                Arc::make_mut(part).error = error;
            }
            largest = error.max(largest);
        }
        Some(largest)
    }

    /// The final hulls of `parts`, whose errors have been corrected. Each part, the smallest first, is given to a
    /// neighbour if the error of that stays within `limit`.
    pub fn tidied(&self, parts: &[PartWithId], limit: f32) -> Vec<FinalShape> {
        let mut pieces = Vec::from_iter(parts.iter().map(|(id, part)| (part.clone(), self.hulls[id].clone())));
        pieces.sort_by(|a, b| b.0.hull.area().total_cmp(&a.0.hull.area()));
        for place in (1..pieces.len()).rev() {
            let (small, small_hull) = &pieces[place];
            let hope = limit + 0.5 * self.model.field.step;
            let estimate = |other: usize| (self.model.union_error(small, &pieces[other].0, hope), other);
            let near = (0..place).filter(|&other| gap(&small.bounds, &pieces[other].0.bounds) <= 2.0 * limit);
            let mut neighbours = Vec::from_iter(near.map(estimate).filter(|&(error, _)| error <= hope));
            neighbours.sort_by(|a, b| a.0.total_cmp(&b.0));
            let united = neighbours.into_iter().take(MAX_TRIED).find_map(|(_, other)| {
                let (large, large_hull) = &pieces[other];
                let part = Some(large.united(small, self.model)).filter(|part| part.peak.depth <= limit)?;
                let mut hull = self.hull_of(&part)?;
                hull.error = hull.error.max(small_hull.error).max(large_hull.error);
                hull.is_within(limit).then(|| (other, (Arc::new(part), hull)))
            });
            if let Some((other, piece)) = united {
                pieces[other] = piece;
                pieces.remove(place);
            }
        }
        pieces.into_iter().map(|(_, hull)| hull).collect()
    }
}
