//! Turns curves on any numbers of a node's transforms, or on morph weights, into linear keys.

use std::rc::Rc;

use glam::DQuat;
use mesh_core::{Channel, Interpolation, NodeId, Property, Stream, Trs};

use super::curves::{Curve, Segment};
use super::document::{Document, Xml};
use super::transforms::Transforms;
use crate::Result;

/// How far linear keys may stray from the curves: in radians, in morph weight, and as a share of the node's scale and
/// of the distance that it travels.
const TOLERANCE: f64 = 1e-3;
/// How often the time between two keys may be halved.
const MAX_HALVINGS: u32 = 10;
/// Where between two keys the curves are compared with a straight line. Uneven shares notice whole turns.
const PROBES: [f32; 3] = [0.21, 0.5, 0.83];

/// A curve, and the first of the numbers that it replaces.
pub struct Track {
    pub curve: Rc<Curve>,
    pub first: usize,
}

/// The tracks of one node's transforms or of one mesh's morph weights, in one clip.
pub struct Baker<'b, 'a> {
    pub document: &'b Document<'a>,
    /// The element that errors name.
    pub element: Xml<'a>,
    pub tracks: &'b [Track],
    /// The part of the file's time that the clip plays. Its start becomes time 0.
    pub start: f32,
    pub end: f32,
}

impl Baker<'_, '_> {
    /// The channels that move `node`. Also returns whether they lose some shear.
    pub fn transform(&self, node: NodeId, transforms: &Transforms) -> Result<(Vec<Channel>, bool)> {
        let matrix_at = |time| self.values_at(&transforms.values, time).map(|values| transforms.matrix(&values));
        let pose_at = |time| matrix_at(time).map(|matrix| Trs::nearest_to(&matrix));
        let mut keys = self.keys(&pose_at)?;
        // Exporters mean the poses in their matrices to be blended, and not the numbers.
        let is_in_matrix = |track: &Track| {
            let step = transforms.steps.partition_point(|(_, range)| range.end <= track.first);
            transforms.steps[step].0.name == "matrix"
        };
        if !self.tracks.iter().all(is_in_matrix) {
            let travel = keys.iter().map(|(_, it)| it.translation.distance(keys[0].1.translation)).fold(0.0, f64::max);
            let is_near = |from: &Trs, to: &Trs, along: f64, exact: &Trs| {
                let reach = travel.max(exact.translation.length() * TOLERANCE);
                from.translation.lerp(to.translation, along).distance(exact.translation) <= TOLERANCE * reach
                    && from.scale.lerp(to.scale, along).distance(exact.scale) <= TOLERANCE * exact.scale.length()
                    && from.rotation.slerp(to.rotation, along).dot(exact.rotation).abs() >= libm::cos(TOLERANCE / 2.0)
            };
            keys = self.refine(keys, &pose_at, &is_near)?;
        }

        let mut has_shear = false;
        let mut previous = DQuat::IDENTITY;
        for (time, pose) in &mut keys {
            let exact = matrix_at(*time)?.matrix3;
            has_shear |= !pose.matrix().matrix3.abs_diff_eq(exact, 10.0 * TOLERANCE * pose.scale.length());
            if pose.rotation.dot(previous) < 0.0 {
                pose.rotation = -pose.rotation;
            }
            previous = pose.rotation;
        }
        let times = self.clip_times(&keys);
        let rest = transforms.local().trs();
        let mut channels = Vec::new();
        for property in Property::TRS {
            let values: Vec<f32> = keys.iter().flat_map(|(_, pose)| property.key(pose)).collect();
            let rest = property.key(&rest);
            // A node that never leaves its rest pose keeps one channel, which keeps the length of the clip.
            let is_needed = property == Property::Scale && channels.is_empty();
            if is_needed || values.chunks(rest.len()).any(|value| value != rest) {
                channels.push(self.channel(node, property, times.clone(), values)?);
            }
        }
        Ok((channels, has_shear))
    }

    pub fn morph_weights(&self, node: NodeId, defaults: &[f64]) -> Result<Channel> {
        let weights_at = |time| self.values_at(defaults, time);
        let is_near = |from: &Vec<f64>, to: &Vec<f64>, along: f64, exact: &Vec<f64>| {
            (0..exact.len()).all(|at| (from[at] + (to[at] - from[at]) * along - exact[at]).abs() <= TOLERANCE)
        };
        let keys = self.refine(self.keys(&weights_at)?, &weights_at, &is_near)?;
        let values = keys.iter().flat_map(|(_, weights)| weights).map(|&weight| weight as f32).collect();
        self.channel(node, Property::MorphWeights, self.clip_times(&keys), values)
    }

    fn is_stepped(&self) -> bool {
        self.tracks.iter().all(|track| track.curve.segments.iter().all(|&segment| segment == Segment::Step))
    }

    fn values_at(&self, defaults: &[f64], time: f32) -> Result<Vec<f64>> {
        self.document.spend(self.element, defaults.len() + self.tracks.len(), size_of::<f32>())?;
        let mut values = defaults.to_vec();
        for track in self.tracks {
            track.curve.sample(time, &mut values[track.first..][..track.curve.width]);
        }
        Ok(values)
    }

    /// The value at each time at which some track has a key.
    fn keys<T>(&self, value_at: &dyn Fn(f32) -> Result<T>) -> Result<Vec<(f32, T)>> {
        let is_stepped = self.is_stepped();
        let mut times = Vec::new();
        for Track { curve, .. } in self.tracks {
            self.document.spend(self.element, curve.times().len(), size_of::<T>())?;
            for (key, &time) in curve.times().iter().enumerate() {
                times.push(time as f32);
                // Among linear keys, a jump takes two.
                let jumps = key > 0 && (curve.segments[key - 1] == Segment::Step || curve.times()[key - 1] == time);
                if jumps && !is_stepped {
                    times.push((time as f32).next_down());
                }
            }
        }
        for time in &mut times {
            *time = time.clamp(self.start, self.end);
        }
        times.sort_by(f32::total_cmp);
        times.dedup();
        times.into_iter().map(|time| Ok((time, value_at(time)?))).collect()
    }

    /// Adds keys until the blend of each two neighbours `is_near` the exact values between them.
    fn refine<T>(
        &self,
        keys: Vec<(f32, T)>,
        value_at: &dyn Fn(f32) -> Result<T>,
        is_near: &dyn Fn(&T, &T, f64, &T) -> bool,
    ) -> Result<Vec<(f32, T)>> {
        if self.is_stepped() {
            return Ok(keys);
        }
        let mut done: Vec<(f32, T)> = Vec::new();
        let mut pending: Vec<_> = keys.into_iter().rev().map(|key| (key, 0)).collect();
        while let Some(((time, value), halvings)) = pending.pop() {
            let Some((last_time, last_value)) = done.last().filter(|_| halvings < MAX_HALVINGS) else {
                done.push((time, value));
                continue;
            };
            let middle = last_time.midpoint(time);
            let mut fits = true;
            if *last_time < middle && middle < time {
                for share in PROBES {
                    let probe = last_time + (time - last_time) * share;
                    let along = f64::from(probe - last_time) / f64::from(time - last_time);
                    fits = fits && is_near(last_value, &value, along, &value_at(probe)?);
                }
            }
            if fits {
                done.push((time, value));
            } else {
                self.document.spend(self.element, 1, size_of::<T>())?;
                pending.extend([((time, value), halvings + 1), ((middle, value_at(middle)?), halvings + 1)]);
            }
        }
        Ok(done)
    }

    /// The times of `keys` within the clip. They ascend strictly, even where rounding would make two equal.
    fn clip_times<T>(&self, keys: &[(f32, T)]) -> Stream<f32> {
        let mut times = Vec::<f32>::new();
        for (time, _) in keys {
            times.push((time - self.start).max(times.last().map_or(0.0, |last| last.next_up())));
        }
        times.into()
    }

    fn channel(&self, node: NodeId, property: Property, times: Stream<f32>, values: Vec<f32>) -> Result<Channel> {
        if !times.iter().chain(&values).all(|&number| number.is_finite()) {
            return Err(self.document.invalid(self.element, "an animation gives a value that is not finite"));
        }
        let interpolation = if self.is_stepped() { Interpolation::Step } else { Interpolation::Linear };
        Ok(Channel { interpolation, ..Channel::linear(node, property, times, values.into()) })
    }
}
