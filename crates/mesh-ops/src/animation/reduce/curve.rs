//! One channel on its way to fewer and coarser keys, within a distance that it may move anything.

use glam::{DQuat, DVec4};
use mesh_core::{Channel, Interpolation, Property};
use mesh_geom::unit_codes::{self, QUATERNION_BITS, QUATERNION_ONE};

use super::frames::{Frames, has_double_keys, is_constant};
use crate::grid::{Grid, Storage};

/// The share of its allowance that a channel may spend on rounding. The rest is for dropping keys.
const ROUNDING_SHARE: f64 = 0.8;

/// The share that a constant may be rounded by. It is small, so that equal constants stay equal in all clips.
const CONSTANT_SHARE: f64 = 1.0 / 16.0;

/// A spline is only checked at some times between the keys that replace it, so it gets this share of its allowance.
const SPLINE_SHARE: f64 = 0.9;

/// No grid for keys is coarser, so that a scale or a morph weight of 1 stays exact.
const MAX_STEP: f64 = 0.125;

/// How far in the world a change of a channel's value moves anything at most.
pub enum Lever {
    /// For each radian.
    Rotation(f64),
    /// For each unit of the length of the change.
    Vector(f64),
    /// For each unit of each morph weight.
    Weights(Vec<f64>),
}

/// What a channel is reduced to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// One key, with the value that the node has anyway.
    Rest,
    /// One key.
    Constant,
    /// Keys at some of the frames.
    Keys,
    /// It stays as it is.
    Unchanged,
}

/// How values are rounded.
#[derive(Clone, Copy)]
enum Precision {
    Float,
    Grid(Grid),
    /// A quaternion in 16-bit integers.
    Short,
    /// A quaternion's three smallest components, with this many bits each.
    Bits(u32),
}

pub struct Curve<'a> {
    pub source: &'a Channel,
    frames: &'a Frames,
    lever: Lever,
    storage: Storage,
    width: usize,
    /// The value that the node has without the channel, if the channel may then be left out.
    rest: Option<Vec<f64>>,
    /// The source's value in each frame, or only once if it is constant.
    exact: Vec<f64>,
    /// The distance in the world that the reduced channel may move anything by.
    pub allowance: f64,
    pub form: Form,
    /// For [`Form::Keys`], the rounded value in each frame; for a constant form, the one value.
    rounded: Vec<f64>,
    /// An estimate of the bytes that one value takes in the file.
    pub key_size: f64,
    /// The frames that it needs keys at, if it has times of its own.
    pub own_keys: Vec<usize>,
}

impl<'a> Curve<'a> {
    pub fn new(
        source: &'a Channel,
        frames: &'a Frames,
        lever: Lever,
        rest: Option<Vec<f64>>,
        storage: Storage,
    ) -> Self {
        let width = source.width();
        let times = if is_constant(source) { &source.times[..1] } else { &frames.times[..] };
        let mut exact = vec![0.0; times.len() * width];
        for (value, &time) in exact.chunks_exact_mut(width).zip(times) {
            source.sample(time, value);
            if source.property == Property::Rotation {
                DVec4::from_slice(value).normalize_or(DVec4::W).write_to_slice(value);
            }
        }
        let (rounded, own_keys) = Default::default();
        let form = Form::Unchanged;
        Self {
            source,
            frames,
            lever,
            storage,
            width,
            rest,
            exact,
            allowance: 0.0,
            form,
            rounded,
            key_size: 0.0,
            own_keys,
        }
    }

    /// The source's value in `frame`.
    pub fn exact(&self, frame: usize) -> &[f64] {
        let start = if self.exact.len() == self.width { 0 } else { frame * self.width };
        &self.exact[start..start + self.width]
    }

    /// The farthest that the source moves anything from where it is in the first frame.
    pub fn travel(&self) -> f64 {
        self.farthest_from(self.exact(0))
    }

    fn farthest_from(&self, value: &[f64]) -> f64 {
        self.exact.chunks_exact(self.width).map(|exact| self.distance(exact, value)).fold(0.0, f64::max)
    }

    /// The most that anything moves in the world if the value is `b` in place of `a`.
    fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        match &self.lever {
            Lever::Rotation(reach) => {
                let [a, b] = [a, b].map(|value| DVec4::from_slice(value).normalize_or(DVec4::W));
                reach * angle_between(a, b)
            }
            Lever::Vector(stretch) => stretch * a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt(),
            Lever::Weights(reaches) => a.iter().zip(b).zip(reaches).map(|((a, b), reach)| (a - b).abs() * reach).sum(),
        }
    }

    /// How far a viewer that does not scale the rounded quaternion `value` to unit length moves anything.
    fn length_error(&self, value: &[f64]) -> f64 {
        let Lever::Rotation(reach) = self.lever else { return 0.0 };
        let quaternion = DVec4::from_slice(value);
        // Its matrix is off by the difference between the rotation and the identity, times the excess of its square.
        2.0 * reach * quaternion.truncate().length() * (quaternion.length_squared() - 1.0).abs()
    }

    /// The largest [`length_error`](Self::length_error) of the reduced channel.
    pub fn largest_length_error(&self) -> f64 {
        if matches!(self.form, Form::Unchanged | Form::Rest) || self.storage == Storage::Floats {
            return 0.0;
        }
        self.rounded.chunks_exact(self.width).map(|value| self.length_error(value)).fold(0.0, f64::max)
    }

    /// Chooses the form and the rounding that keep within `allowance`.
    pub fn fit(&mut self, allowance: f64) {
        let is_spline = self.source.interpolation == Interpolation::Cubic;
        self.allowance = allowance;
        if let Some(rest) = self.rest.clone() {
            // The channel may be kept or left out, and a key has fewer digits than a node.
            let as_key = Vec::from_iter(rest.iter().map(|&number| f64::from(number as f32)));
            if self.farthest_from(&rest) <= allowance && self.farthest_from(&as_key) <= allowance {
                self.form = Form::Rest;
                self.rounded = as_key;
                return;
            }
        }
        self.rounded = self.round(self.exact(0), allowance * CONSTANT_SHARE, *QUATERNION_BITS.end()).0;
        if self.exact.len() == self.width || self.farthest_from(&self.rounded) <= allowance {
            self.form = Form::Constant;
            return;
        }
        self.form = Form::Unchanged;
        if has_double_keys(self.source) {
            return;
        }
        (self.rounded, self.key_size) = self.round(&self.exact, allowance * ROUNDING_SHARE, *QUATERNION_BITS.start());
        self.own_keys = super::timelines::shared_keys(&[self]);
        let bytes = self.own_keys.len() as f64 * (self.key_size + size_of::<f32>() as f64);
        let is_smaller = bytes < (size_of::<f32>() * (self.source.values.len() + self.source.times.len())) as f64;
        if (is_smaller || !is_spline) && self.own_keys.windows(2).all(|pair| self.fits_between(pair[0], pair[1])) {
            self.form = Form::Keys;
        }
    }

    /// `values` at the lowest precision that moves nothing by more than `limit`, and the bytes that one then takes. A
    /// quaternion gets no fewer than `least_bits`.
    fn round(&self, values: &[f64], limit: f64, least_bits: u32) -> (Vec<f64>, f64) {
        let mut precisions = Vec::new();
        let grid_for = |lever: f64| Precision::Grid(Grid::no_coarser_than((2.0 * limit / lever).min(MAX_STEP)));
        match (&self.lever, self.storage) {
            (Lever::Rotation(_), Storage::Filtered) => {
                precisions.extend((least_bits..=*QUATERNION_BITS.end()).map(Precision::Bits));
                precisions.push(Precision::Short);
            }
            (Lever::Rotation(_), Storage::Plain) => precisions.push(Precision::Short),
            (Lever::Vector(stretch), Storage::Filtered) => {
                precisions.push(grid_for(stretch * (self.width as f64).sqrt()))
            }
            (Lever::Weights(reaches), Storage::Filtered) => precisions.push(grid_for(reaches.iter().sum())),
            _ => {}
        }
        let mut rounded = values.to_vec();
        let mut fits = |&precision: &Precision| {
            rounded.chunks_exact_mut(self.width).zip(values.chunks_exact(self.width)).all(|(out, value)| {
                precision.round(value, out);
                self.distance(value, out) + self.length_error(out) <= limit
            })
        };
        let precision = precisions.into_iter().find(&mut fits).unwrap_or(Precision::Float);
        if matches!(precision, Precision::Float) {
            precision.round(values, &mut rounded);
        }
        (rounded, precision.size(self.width))
    }

    pub fn frames(&self) -> &'a Frames {
        self.frames
    }

    pub fn is_stepped(&self) -> bool {
        self.source.interpolation == Interpolation::Step
    }

    /// Whether keys at the frames `first` and `last` alone keep the frames between them within the allowance.
    pub fn fits_between(&self, first: usize, last: usize) -> bool {
        let [from, to] = [first, last].map(|frame| &self.rounded[frame * self.width..][..self.width]);
        let is_spline = self.source.interpolation == Interpolation::Cubic;
        let limit = if is_spline { self.allowance * SPLINE_SHARE } else { self.allowance };
        let mut between = first + 1..last;
        if between.is_empty() || self.is_stepped() {
            return between.all(|frame| self.distance(self.exact(frame), from) <= limit);
        }
        let time = |frame: usize| f64::from(self.frames.times[frame]);
        let share = |frame: usize| (time(frame) - time(first)) / (time(last) - time(first));
        if let Lever::Rotation(reach) = self.lever {
            let [from, to] = [from, to].map(|value| DQuat::from_vec4(DVec4::from_slice(value).normalize_or(DVec4::W)));
            // At about half a turn, rounding could send a viewer the other way round.
            return from.dot(to).abs() > MIN_COSINE
                && between.all(|frame| {
                    let exact = DVec4::from_slice(self.exact(frame));
                    reach * angle_between(from.slerp(to, share(frame)).into(), exact) <= limit
                });
        }
        let mut value = from.to_vec();
        between.all(|frame| {
            let share = share(frame);
            for lane in 0..self.width {
                value[lane] = from[lane] + (to[lane] - from[lane]) * share;
            }
            self.distance(self.exact(frame), &value) <= limit
        })
    }

    /// The reduced channel. It has keys at the frames `keys` if its form is [`Form::Keys`], and else one at `start`.
    pub fn channel(&self, keys: &[usize], start: f32) -> Channel {
        let value = |frame: usize| self.rounded[frame * self.width..][..self.width].iter().map(|&number| number as f32);
        let (times, values) = match self.form {
            Form::Unchanged => return self.source.clone(),
            Form::Rest | Form::Constant => (vec![start].into(), value(0).collect()),
            Form::Keys => (
                keys.iter().map(|&frame| self.frames.times[frame]).collect(),
                keys.iter().flat_map(|&frame| value(frame)).collect(),
            ),
        };
        let is_stepped = self.is_stepped() && self.form == Form::Keys;
        let interpolation = if is_stepped { Interpolation::Step } else { Interpolation::Linear };
        Channel { times, values, interpolation, ..self.source.clone() }
    }
}

/// The quaternions of two keys that follow each other have at least this product.
const MIN_COSINE: f64 = 1e-3;

/// The angle from one unit quaternion's rotation to the other's, measured along the chord. A point at distance 1 from
/// the axis moves by no more than that.
fn angle_between(a: DVec4, b: DVec4) -> f64 {
    2.0 * a.distance_squared(b).min(a.distance_squared(-b)).sqrt()
}

impl Precision {
    /// Fills `out` with what a viewer gets for `value`.
    fn round(self, value: &[f64], out: &mut [f64]) {
        let fraction = |whole: i32| f64::from(whole as f32 / QUATERNION_ONE as f32);
        if let Self::Bits(bits) = self {
            return out.copy_from_slice(&unit_codes::round_quaternion(DVec4::from_slice(value), bits).map(fraction));
        }
        for (out, &number) in out.iter_mut().zip(value) {
            *out = match self {
                Self::Grid(grid) => grid.round(number).into(),
                Self::Short => fraction(unit_codes::nearest(number * f64::from(QUATERNION_ONE))),
                Self::Float | Self::Bits(_) => f64::from(number as f32),
            };
        }
    }

    /// About the bytes that a value of `width` numbers takes. Filtered values compress to about one for each number.
    fn size(self, width: usize) -> f64 {
        match self {
            Self::Float => (width * size_of::<f32>()) as f64,
            Self::Short => (width * size_of::<i16>()) as f64,
            Self::Grid(_) | Self::Bits(_) => width as f64,
        }
    }
}
