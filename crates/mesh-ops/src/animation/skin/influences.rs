//! Drops weak influences, and measures how far that moves the vertices.

use mesh_core::{Clip, Scene, Surface, Topology, Weights};
use mesh_geom::parallel::{Jobs, indices_where};

use crate::geometry::weights;
use crate::{Result, Selection, posed};

/// A clip with more frames than this is measured at its keys alone.
const MOST_FRAMES: usize = 1 << 14;

/// Times that are closer than this many seconds are measured once.
const SAME_TIME: f32 = 1e-5;

/// Limits on the bone weights of each position.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most bones that may move one position; at least 1.
    pub max_influences: usize,
    /// Smaller shares of a position's weight are dropped, except its largest.
    pub min_weight: f32,
    /// The rate at which clips are sampled between their keys, to measure the error.
    pub fps: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_influences: usize::MAX, min_weight: 0.0, fps: 30.0 }
    }
}

/// What the limits changed.
#[derive(Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The positions that lost an influence.
    pub positions_changed: usize,
    /// The largest share of one position's weight that was dropped.
    pub dropped_weight: f32,
    /// The farthest that a position lies from where it did, in world units, in any pose that was measured.
    pub error: f32,
    /// The number of poses measured: the stored one, and each key and frame of each clip.
    pub poses: usize,
}

/// Applies `limits` to the chosen surfaces, and makes the weights of each position sum to 1.
pub fn limit_influences(scene: &mut Scene, selection: &Selection, limits: &Limits) -> Result<Loss> {
    selection.unshare(scene);
    let mut before = posed::stripped(scene, selection);
    let each = selection.surfaces(scene).into_iter().filter_map(|surface| surface.weights.as_mut());
    let dropped_weight = each.par_map(|weights| limit(weights, limits)).fold(0.0, f32::max);
    let mut after = posed::stripped(scene, selection);

    let mut positions_changed = 0;
    for (before, after) in selection.surfaces(&mut before).into_iter().zip(selection.surfaces(&mut after)) {
        let changed = before.weights.as_ref().zip(after.weights.as_ref()).map_or(Vec::new(), |(old, new)| {
            let has_lost = |position: u32| {
                let is_kept = |bone: u16| new.of(position as usize).any(|kept| kept.0 == bone);
                !old.of(position as usize).all(|(bone, _)| is_kept(bone))
            };
            indices_where(old.count(), has_lost)
        });
        positions_changed += changed.len();
        for surface in [before, after] {
            keep_points(surface, &changed);
        }
    }
    let still = Clip::default();
    let of_clips =
        scene.clips.iter().flat_map(|clip| times(clip, limits.fps).into_iter().map(move |time| (clip, time)));
    let poses: Vec<(&Clip, f32)> = [(&still, 0.0)].into_iter().chain(of_clips).collect();
    if positions_changed == 0 {
        return Ok(Loss { positions_changed, dropped_weight, error: 0.0, poses: poses.len() });
    }
    let mut errors = poses.iter().par_map(|&(clip, time)| {
        let [old, new] = [&before, &after].map(|scene| posed::surfaces_at(scene, selection, clip, time));
        let old = old?;
        let new = new?;
        let pairs =
            old.iter().zip(&new).flat_map(|(old, new)| old.surface.positions.iter().zip(new.surface.positions.iter()));
        Ok(pairs.map(|(old, new)| old.distance(*new)).fold(0.0, f32::max))
    });
    let error = errors.try_fold(0.0, |most, it: Result<f32>| it.map(|it| it.max(most)))?;
    Ok(Loss { positions_changed, dropped_weight, error, poses: poses.len() })
}

/// Returns the largest share that one position lost.
fn limit(weights: &mut Weights, limits: &Limits) -> f32 {
    weights::normalize(weights, usize::MAX);
    let width = weights.per_position;
    let mut most_dropped = 0.0f32;
    for row in weights.values.edit().chunks_exact_mut(width) {
        let weak = row.iter_mut().enumerate().skip(1);
        let weak = weak.filter(|(rank, weight)| *rank >= limits.max_influences || **weight < limits.min_weight);
        most_dropped = most_dropped.max(weak.map(|(_, weight)| std::mem::take(weight)).sum());
    }
    weights::normalize(weights, weights.most_influences().max(1));
    // Adding zero turns -0 into 0.
    most_dropped + 0.0
}

fn keep_points(surface: &mut Surface, positions: &[u32]) {
    surface.gather_positions(positions);
    surface.topology = Topology::Points;
    surface.color_sets = Vec::new();
    surface.vertex_indices = None;
    surface.position_indices = (0..positions.len() as u32).collect();
}

fn times(clip: &Clip, fps: f64) -> Vec<f32> {
    let frames = Some(clip.frame_count(fps)).filter(|&count| count <= MOST_FRAMES).unwrap_or(0);
    let keys = clip.channels.iter().flat_map(|channel| channel.times.iter().copied());
    let mut times: Vec<f32> = keys.chain((0..frames).map(|frame| (frame as f64 / fps) as f32)).collect();
    times.sort_by(f32::total_cmp);
    times.dedup_by(|a, b| (*a - *b).abs() < SAME_TIME);
    times
}
