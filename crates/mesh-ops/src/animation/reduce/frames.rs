//! The times at which a reduced clip is compared with its source.

use glam::DVec4;
use mesh_core::{Channel, Interpolation, Limits, Property, Remedy, Setting, counted};

use crate::{Error, Result};

/// There are at least this many frames in a second, up to [`MAX_PIECES`] from one key to the next.
const LEAST_RATE: f32 = 30.0;

/// The most that a node turns from one frame to the next, in radians. Errors then change almost linearly in between.
const MAX_TURN: f64 = 0.15;

const MAX_PIECES: usize = 16;

/// A spline may get linear keys at this rate in a second, and is checked this many times from one to the next.
const SPLINE_RATE: f32 = 60.0;
const SPLINE_CHECKS: usize = 4;

/// Ascending times, among which are all the keys of some channels.
pub struct Frames {
    /// In seconds.
    pub times: Vec<f32>,
    /// The frames at which a reduced channel may have a key. The first and the last are among them.
    pub candidates: Vec<usize>,
}

/// Whether all the keys of `channel` hold the same value, and it keeps that between them.
pub fn is_constant(channel: &Channel) -> bool {
    let width = channel.width().max(1);
    let per_key = channel.values_per_key();
    let first = channel.values.chunks(width).nth(per_key / 2);
    channel.values.chunks(width).enumerate().all(|(row, value)| {
        let is_tangent = row % per_key != per_key / 2;
        if is_tangent { value.iter().all(|&slope| slope == 0.0) } else { Some(value) == first }
    })
}

/// Whether `channel` has two keys at one time, where its value jumps.
pub fn has_double_keys(channel: &Channel) -> bool {
    channel.times.windows(2).any(|pair| pair[0] == pair[1])
}

impl Frames {
    /// The frames for `channels`, which together pose `node_count` nodes.
    pub fn of(channels: &[&Channel], node_count: usize, limits: &Limits) -> Result<Self> {
        let moving = Vec::from_iter(channels.iter().copied().filter(|channel| !is_constant(channel)));
        let keys = union(moving.iter().copied());
        let require_within_limit = |count: usize| {
            if Limits::frames_of(count, node_count) <= limits.frames {
                return Ok(());
            }
            let size = format!("{count} frames of {}", counted(node_count, "node"));
            let error = Error::too_large(format!("{size} are past the limit of {} frames", limits.frames));
            Err(error.with_remedy(Remedy::Raise(Setting::MaxFrames)))
        };
        require_within_limit(keys.len())?;

        let jumps =
            union(moving.iter().copied().filter(|it| it.interpolation == Interpolation::Step || has_double_keys(it)));
        let has_spline = moving.iter().any(|channel| channel.interpolation == Interpolation::Cubic);
        let turns = largest_turns(&moving, &keys);
        let mut frames = Self { times: vec![keys.first().copied().unwrap_or(0.0)], candidates: vec![0] };
        for (pair, turn) in keys.windows(2).zip(turns) {
            let [start, end] = [pair[0], pair[1]];
            // Rounding must not make two pieces of an interval that is one frame long.
            let pieces_at = |rate: f32| ((end - start) * rate - 0.01).ceil() as usize;
            let pieces = if has_spline {
                SPLINE_CHECKS * pieces_at(SPLINE_RATE).clamp(2, MAX_PIECES)
            } else {
                pieces_at(LEAST_RATE).max((turn / MAX_TURN).ceil() as usize).clamp(1, MAX_PIECES)
            };
            for piece in 1..pieces {
                let time = start + (end - start) * piece as f32 / pieces as f32;
                if time < end {
                    frames.add(time, has_spline && piece % SPLINE_CHECKS == 0);
                }
            }
            if jumps.binary_search_by(|jump| jump.total_cmp(&end)).is_ok() {
                frames.add(end.next_down(), false);
            }
            frames.add(end, true);
        }
        require_within_limit(frames.times.len())?;
        Ok(frames)
    }

    fn add(&mut self, time: f32, is_candidate: bool) {
        if self.times.last() < Some(&time) {
            if is_candidate {
                self.candidates.push(self.times.len());
            }
            self.times.push(time);
        }
    }
}

/// The times of all the keys of `channels`, each once.
fn union<'a>(channels: impl Iterator<Item = &'a Channel>) -> Vec<f32> {
    let mut streams = Vec::from_iter(channels.map(|channel| &channel.times));
    streams.dedup();
    let mut times = Vec::from_iter(streams.into_iter().flat_map(|times| times.iter().copied()));
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

/// For each interval between `keys`, the largest angle by which one of `channels` turns its node.
fn largest_turns(channels: &[&Channel], keys: &[f32]) -> Vec<f64> {
    let mut cosines = vec![1.0f64; keys.len().saturating_sub(1)];
    for channel in
        channels.iter().filter(|it| it.property == Property::Rotation && it.interpolation != Interpolation::Step)
    {
        let at = |time| DVec4::from_slice(channel.sample(time, &mut [0.0; 4])).normalize_or(DVec4::W);
        let mut before = at(keys[0]);
        for (cosine, &time) in cosines.iter_mut().zip(&keys[1..]) {
            let after = at(time);
            *cosine = cosine.min(before.dot(after).abs());
            before = after;
        }
    }
    cosines.into_iter().map(|cosine| 2.0 * libm::acos(cosine)).collect()
}
