//! Builds the final hull of each part, and leaves no slivers among them.

use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;

use super::Options;
use super::final_hull::FinalHull;
use super::fragment::gap;
use super::model::Model;
use super::part::Part;
use super::search::Search;
use super::solid::SIZE;
use crate::parallel::Jobs;

/// A part is a sliver if it is no wider than this in two directions, or no thicker than a tenth of it.
const SLIVER: f64 = 4e-3 * SIZE as f64;

fn points_of(part: &Part, model: &Model) -> Vec<Vec3> {
    part.fragments.iter().flat_map(|fragment| fragment.points()).map(|point| model.solid.frame.to_mesh(point)).collect()
}

impl Search<'_> {
    /// The hull of each part; `None` if one has none. `allowed` is the tolerance.
    pub fn finish(mut self, allowed: f32, options: &Options) -> Option<Vec<FinalHull>> {
        let model = self.model;
        // The search only estimates what the vertex limit adds to an error, so its parts may need more cuts.
        let mut finished = HashMap::default();
        loop {
            let unfinished = self.parts.iter_mut().filter(|(id, _)| !finished.contains_key(id));
            let new = unfinished.par_map(|(id, part)| {
                let piece = FinalHull::new(&points_of(part, model), allowed, model, options)?;
                Arc::make_mut(part).error = piece.cost;
                Some((*id, piece))
            });
            let new = new.collect::<Option<Vec<_>>>()?;
            if new.is_empty() {
                let pieces = self.parts.iter().map(|(id, part)| Some((Part::clone(part), finished.remove(id)?)));
                return Some(without_slivers(pieces.collect::<Option<_>>()?, allowed, model, options));
            }
            finished.extend(new);
            self.split_to(options.max_hulls, allowed);
        }
    }
}

/// Gives each sliver to a neighbour, unless that makes the fit worse, as it would with a wire or a sheet of the source.
fn without_slivers(
    mut pieces: Vec<(Part, FinalHull)>,
    allowed: f32,
    model: &Model,
    options: &Options,
) -> Vec<FinalHull> {
    /// The neighbours that are tried for a sliver.
    const MAX_TRIED: usize = 3;
    let limit = pieces.iter().map(|(_, hull)| hull.cost).fold(allowed, f32::max);
    for place in (0..pieces.len()).rev() {
        let sliver = &pieces[place].0;
        let mut extents = sliver.sketch().extents.to_array();
        extents.sort_by(f64::total_cmp);
        if extents[1] > SLIVER && extents[0] > SLIVER / 10.0 {
            continue;
        }
        let touches = |&other: &usize| other != place && gap(&sliver.bounds, &pieces[other].0.bounds) <= SLIVER as f32;
        let estimate = |other: usize| {
            model.trial_error(&[&sliver.hull.vertices[..], &pieces[other].0.hull.vertices].concat(), f32::MAX)
        };
        let mut neighbours: Vec<usize> = (0..pieces.len()).filter(touches).collect();
        neighbours.sort_by_cached_key(|&other| estimate(other).max(0.0).to_bits());
        let united = neighbours.into_iter().take(MAX_TRIED).find_map(|other| {
            let part = pieces[other].0.united(sliver, model);
            let hull = FinalHull::new(&points_of(&part, model), allowed, model, options)?;
            (hull.cost <= limit).then_some((other, (part, hull)))
        });
        if let Some((other, piece)) = united {
            pieces[other] = piece;
            pieces.remove(place);
        }
    }
    pieces.into_iter().map(|(_, hull)| hull).collect()
}
