//! Thins a dense mesh in pieces, before the rounds over all of it begin.
//!
//! A round reads the whole mesh from memory several times, and applies its collapses on one thread. A [`Piece`] fits in
//! the cache and is independent of the others. All pieces are swept at the same rising costs, so the triangles still go
//! where they count. The rounds then remove what the borders between the pieces held, and meet the target exactly.

use super::Input;
use super::piece::{Piece, Thinned, Whole};
use super::quadric::Quadric;
use super::queue::REFUSED;
use super::rounds::{BULK_SHARE, MAX_REFUSED_SHARE};
use super::source::Source;
use crate::chunks::by_place;
use crate::parallel::Jobs;

/// The faces of a piece, and the fewest pieces that are worth making.
const PIECE_FACES: usize = 1 << 15;
const MIN_PIECES: usize = 4;

/// About this many pieces go first, to find the costs that all are swept at.
const PILOTS: usize = 16;

/// The pieces aim at this many times the target, since the pilots only estimate what the others will lose.
const MARGIN: f64 = 1.08;

/// The share of its faces that a piece keeps. Less would leave slivers along its border, and more is not worth the copy.
const MIN_SHARE: f64 = 0.12;
const MAX_SHARE: f64 = 0.85;

/// What the collapses so far have left at each point.
pub struct History {
    /// Empty for a point that has taken no part.
    pub quadrics: Vec<Quadric>,
    /// As in the [bulk stage](super::Stage::Bulk).
    pub radii: Vec<f32>,
    pub successors: Vec<u32>,
}

impl History {
    /// That of `count` points before any collapse.
    pub fn empty(count: usize) -> Self {
        let successors = (0..count as u32).collect();
        Self { quadrics: vec![Quadric::default(); count], radii: vec![0.0; count], successors }
    }
}

/// Collapses edges of `input`, which starts as `source`, and leaves more than `target` triangles. A triangle that is gone
/// has one point thrice.
pub fn thin(input: &mut Input, source: &Source, target: usize) -> History {
    let mut history = History::empty(input.positions.len());
    let count = input.points.len() / PIECE_FACES;
    let share = (MARGIN * target as f64 / input.points.len() as f64).max(MIN_SHARE);
    if count < MIN_PIECES || share > MAX_SHARE {
        return history;
    }
    let buckets = by_place(&input.positions, &input.points, count);
    let lists: Vec<&[u32]> = (0..count).map(|piece| buckets.get(piece)).filter(|list| !list.is_empty()).collect();
    let whole = Whole::new(input, source, &lists);
    for thinned in thin_pieces(&whole, &lists, share, target) {
        thinned.write_back(input, &mut history);
    }
    history
}

/// The pieces that have these `lists` of triangles, thinned to about `share` of them but not below `target` in all.
fn thin_pieces<'a>(whole: &Whole, lists: &[&'a [u32]], share: f64, target: usize) -> Vec<Thinned<'a>> {
    let step = (lists.len() / PILOTS).max(1);
    let numberings: Vec<_> = lists.iter().step_by(step).par_map(|list| whole.numbering_of(list)).collect();
    let mut pilots: Vec<Piece> = numberings.iter().par_map(|numbering| Piece::new(whole, numbering)).collect();
    let mut thresholds = rising_costs(&mut pilots, share);
    loop {
        let mut swept = std::mem::take(&mut pilots).into_iter();
        let jobs = (0..).zip(lists).map(|(number, &list)| (list, if number % step == 0 { swept.next() } else { None }));
        let thin_one = |(list, pilot): (&'a [u32], Option<Piece>)| {
            if let Some(pilot) = pilot {
                return pilot.finish(list);
            }
            let numbering = whole.numbering_of(list);
            let mut piece = Piece::new(whole, &numbering);
            for &threshold in &thresholds {
                piece.sweep(threshold);
            }
            piece.finish(list)
        };
        let thinned: Vec<Thinned> = jobs.par_map(thin_one).collect();
        let left_after = |sweep: usize| thinned.iter().map(|piece| piece.counts[sweep]).sum::<usize>();
        match (0..thresholds.len()).find(|&sweep| left_after(sweep) < target) {
            // The pilots were not typical, so the work is done again with fewer sweeps.
            Some(too_far) => thresholds.truncate(too_far),
            None => return thinned,
        }
    }
}

/// Sweeps `pilots` until about `share` of their faces are left, and returns the cost of each sweep.
fn rising_costs(pilots: &mut [Piece], share: f64) -> Vec<f32> {
    /// The goal counts as met within this share of the faces.
    const NEAR: f64 = 0.03;
    /// A sweep removes about this share of the faces for each share of the edges that it may choose from.
    const FACES_PER_EDGE: f64 = 1.5;
    /// Edges whose estimates prove too low could otherwise take a sweep each.
    const MAX_SWEEPS: usize = 40;
    let left = |pilots: &[Piece]| pilots.iter().map(Piece::count).sum::<usize>() as f64;
    let goal = share * pilots.iter().map(Piece::face_count).sum::<usize>() as f64;
    let mut thresholds = Vec::new();
    while thresholds.len() < MAX_SWEEPS {
        let surplus = 1.0 - goal / left(pilots);
        let mut costs: Vec<f32> = pilots.iter().flat_map(Piece::sampled_costs).collect();
        let edge_count = costs.len() as f64;
        costs.retain(|&cost| cost < REFUSED);
        if surplus < NEAR || costs.len() as f64 <= (1.0 - MAX_REFUSED_SHARE) * edge_count {
            break;
        }
        let rank = (costs.len() as f64 * BULK_SHARE.min(surplus / FACES_PER_EDGE)) as usize;
        let threshold = *costs.select_nth_unstable_by(rank, f32::total_cmp).1;
        pilots.iter_mut().par_each(|pilot| pilot.sweep(threshold));
        thresholds.push(threshold);
    }
    thresholds
}
