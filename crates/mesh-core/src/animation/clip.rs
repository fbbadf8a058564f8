//! Animation clips, and the sampling of their keyframes.

use glam::{DQuat, DVec3, DVec4};

use crate::{Carried, NodeId, Pointer, Stream, Trs};

/// An animation clip.
#[derive(Clone, Debug, Default)]
pub struct Clip {
    /// The name; empty if it has none.
    pub name: String,
    /// A channel for each animated property of each node.
    pub channels: Vec<Channel>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

/// What a [`Channel`] animates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// Three numbers for each key.
    Translation,
    /// A quaternion for each key.
    Rotation,
    /// Three numbers for each key.
    Scale,
    /// For each key, a number for each morph target.
    MorphWeights,
    /// For each key, the weight of the morph target with this index.
    MorphWeight(usize),
    /// For each key, 0 if the node is [hidden](crate::Node::hidden) and 1 if not.
    Visibility,
    /// What the channel's [`pointer`](Channel::pointer) names. Without one, only its format knows what it is.
    Other,
}

impl Property {
    /// The parts of a transform.
    pub const TRS: [Self; 3] = [Self::Translation, Self::Rotation, Self::Scale];

    /// This part of `trs` as the numbers of one key; none if it is not part of a transform.
    pub fn key(self, trs: &Trs) -> Vec<f32> {
        match self {
            Self::Translation => trs.translation.as_vec3().to_array().into(),
            Self::Rotation => trs.unit_rotation().as_quat().to_array().into(),
            Self::Scale => trs.scale.as_vec3().to_array().into(),
            _ => Vec::new(),
        }
    }
}

/// How a [`Channel`] gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    /// A key holds until the next.
    Step,
    /// Straight, or for rotations along the shorter arc.
    Linear,
    /// A Hermite spline. Each key holds an in-tangent, a value and an out-tangent.
    Cubic,
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The animated node; `None` only for [`Property::Other`].
    pub node: Option<NodeId>,
    /// The animated property.
    pub property: Property,
    /// For [`Property::Other`]: the object and the property that are animated.
    pub pointer: Option<Pointer>,
    /// How values between keys are found.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, ascending. There is at least one.
    pub times: Stream<f32>,
    /// The numbers of each key in turn.
    pub values: Stream<f32>,
    /// Format-specific data, such as glTF extras and unknown extensions, kept for round trips.
    pub carried: Carried,
}

impl Clip {
    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }

    /// The number of frames at `fps` that reach from time 0 to the last key.
    pub fn frame_count(&self, fps: f64) -> usize {
        if self.channels.is_empty() {
            return 0;
        }
        /// How far past a frame a clip may end and still end on it: in frames, and relative to its length.
        const FRAME_TOLERANCE: f64 = 1e-3;
        const RELATIVE_TOLERANCE: f64 = 2e-7;
        // Key times are rounded, so a clip that ends on a frame may seem to end just after it.
        let last = f64::from(self.duration()) * fps;
        ((last - FRAME_TOLERANCE - last * RELATIVE_TOLERANCE).ceil().max(0.0) as usize).saturating_add(1)
    }
}

impl Channel {
    /// The node, if this channel animates part of its transform.
    pub fn moved_node(&self) -> Option<NodeId> {
        if Property::TRS.contains(&self.property) { self.node } else { None }
    }

    /// The node, if this channel animates any of its morph weights.
    pub fn morphed_node(&self) -> Option<NodeId> {
        if matches!(self.property, Property::MorphWeights | Property::MorphWeight(_)) { self.node } else { None }
    }

    /// A linear channel.
    pub fn linear(node: NodeId, property: Property, times: Stream<f32>, values: Stream<f32>) -> Self {
        let carried = Carried::default();
        Self { node: Some(node), property, pointer: None, interpolation: Interpolation::Linear, times, values, carried }
    }

    /// Values in one key: three for a cubic channel, else one.
    pub fn values_per_key(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    /// Numbers in one value.
    pub fn width(&self) -> usize {
        self.values.len() / (self.times.len() * self.values_per_key())
    }

    /// Sets the part of `trs` that this channel animates to its value at `time`.
    pub fn pose(&self, time: f32, trs: &mut Trs) {
        let mut value = [0.0; 4];
        match self.property {
            Property::Translation => trs.translation = DVec3::from_slice(self.sample(time, &mut value[..3])),
            Property::Scale => trs.scale = DVec3::from_slice(self.sample(time, &mut value[..3])),
            Property::Rotation => trs.rotation = DQuat::from_slice(self.sample(time, &mut value)),
            _ => {}
        }
    }

    /// Fills `value`, of [`width`](Self::width) numbers, with the value at `time`. The end keys hold outside them.
    pub fn sample<'a>(&self, time: f32, value: &'a mut [f64]) -> &'a [f64] {
        let width = value.len();
        let per_key = self.values_per_key();
        let number = |key: usize, part: usize, at: usize| f64::from(self.values[(key * per_key + part) * width + at]);
        let at_key = |key: usize, at: usize| number(key, per_key / 2, at);
        let mut fill = |each: &dyn Fn(usize) -> f64| {
            for (at, number) in value.iter_mut().enumerate() {
                *number = each(at);
            }
        };

        let next = self.times.partition_point(|&key_time| key_time <= time);
        let key = next.saturating_sub(1);
        let held = next == 0 || next == self.times.len() || self.times[key] == time;
        if held || self.interpolation == Interpolation::Step {
            fill(&|at| at_key(key, at));
            return value;
        }

        let span = f64::from(self.times[next]) - f64::from(self.times[key]);
        let t = (f64::from(time) - f64::from(self.times[key])) / span;
        if self.interpolation == Interpolation::Cubic {
            let ease = t * t * (3.0 - 2.0 * t);
            let leave = span * t * (t - 1.0) * (t - 1.0);
            let arrive = span * t * t * (t - 1.0);
            fill(&|at| {
                let tangents = leave * number(key, 2, at) + arrive * number(next, 0, at);
                (1.0 - ease) * at_key(key, at) + ease * at_key(next, at) + tangents
            });
        } else if self.property == Property::Rotation {
            let rotation = |key| DVec4::from_array([0, 1, 2, 3].map(|at| at_key(key, at))).normalize_or(DVec4::W);
            let between = DQuat::from_vec4(rotation(key)).slerp(DQuat::from_vec4(rotation(next)), t).to_array();
            fill(&|at| between[at]);
        } else {
            fill(&|at| at_key(key, at) + (at_key(next, at) - at_key(key, at)) * t);
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn channel(property: Property, interpolation: Interpolation, values: &[f32]) -> Channel {
        Channel { interpolation, ..Channel::linear(NodeId(0), property, vec![1.0, 3.0].into(), values.to_vec().into()) }
    }

    #[test]
    fn each_interpolation_matches_its_formula() {
        let at = |channel: &Channel, time| channel.sample(time, &mut [0.0])[0];
        let linear = channel(Property::MorphWeights, Interpolation::Linear, &[2.0, 6.0]);
        assert_eq!([0.0, 1.5, 9.0].map(|time| at(&linear, time)), [2.0, 3.0, 6.0]);
        let step = channel(Property::MorphWeights, Interpolation::Step, &[2.0, 6.0]);
        assert_eq!([2.9, 3.0].map(|time| at(&step, time)), [2.0, 6.0]);
        // The values and slopes of time cubed, which a Hermite spline reproduces.
        let cubic = channel(Property::MorphWeights, Interpolation::Cubic, &[0.0, 1.0, 3.0, 27.0, 27.0, 0.0]);
        assert_eq!(at(&cubic, 1.5), 3.375);
    }

    #[test]
    fn rotation_takes_the_shorter_arc() {
        let end = -glam::Quat::from_rotation_z(1.0);
        let turn =
            channel(Property::Rotation, Interpolation::Linear, &[0.0, 0.0, 0.0, 1.0, end.x, end.y, end.z, end.w]);
        let mut trs = Trs::IDENTITY;
        turn.pose(1.5, &mut trs);
        assert!(trs.rotation.dot(DQuat::from_rotation_z(0.25)).abs() > 1.0 - 1e-9);
    }

    #[test]
    fn frames_reach_the_last_key() {
        let frames = |end: f32| {
            let channel = Channel::linear(NodeId(0), Property::MorphWeights, vec![end].into(), vec![0.0].into());
            Clip { channels: vec![channel], ..Clip::default() }.frame_count(30.0)
        };
        assert_eq!([0.0, 188.0 / 30.0, 1.01].map(frames), [1, 189, 32]);
    }
}
