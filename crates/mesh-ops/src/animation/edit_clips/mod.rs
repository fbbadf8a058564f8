//! Cuts clips, changes their speed, and makes them play in place.

mod root_motion;

use glam::DVec4;
use mesh_core::{Channel, Clip, Interpolation, Property};

use crate::{Error, Result};
pub use root_motion::remove_root_motion;

/// A time within this many seconds of a key means that key, since times are rounded both in files and by users.
const SAME_TIME: f32 = 1e-4;

/// The part of `clip` from `start` to `end` in seconds, moved to begin at 0. It plays as that part did. An end
/// beyond the clip's own means that.
pub fn trimmed(clip: &Clip, [start, end]: [f32; 2]) -> Result<Clip> {
    let duration = clip.duration();
    if start >= end || (start >= duration && start > 0.0) {
        let message = format!("it lasts {duration} s, so it has nothing from {start} s to {end} s");
        return Err(Error::refused(message).at(format!("clip '{}'", clip.name)));
    }
    let channels = clip.channels.iter().map(|channel| trim(channel, start, end.min(duration))).collect();
    Ok(Clip { name: clip.name.clone(), channels, carried: clip.carried.clone() })
}

fn trim(channel: &Channel, start: f32, end: f32) -> Channel {
    let key_size = channel.width() * channel.values_per_key();
    let last = channel.times.len() - 1;
    let mut times = Vec::new();
    let mut values = Vec::new();
    let mut add = |time: f32, key: Option<usize>| {
        let mut row = match key {
            Some(key) => channel.values[key * key_size..][..key_size].to_vec(),
            None => key_at(channel, time),
        };
        // A spline is flat before its first key and after its last, whatever their outer tangents say.
        if channel.interpolation == Interpolation::Cubic {
            if key == Some(0) {
                row[..channel.width()].fill(0.0);
            }
            if key == Some(last) {
                row[2 * channel.width()..].fill(0.0);
            }
        }
        times.push(time - start);
        values.extend(row);
    };
    for (time, key) in keys_between(channel, start, end) {
        add(time, key);
    }
    Channel { times: times.into(), values: values.into(), ..channel.clone() }
}

/// The times of the keys that `channel` needs from `start` to `end`, each with its own key there if it has one.
fn keys_between(channel: &Channel, start: f32, end: f32) -> Vec<(f32, Option<usize>)> {
    /// A spline of rotations leaves unit length between its keys, and a new key may not. So a span that is cut is
    /// followed with this many pieces.
    const SPLINE_PIECES: usize = 8;
    let is_at = |time: f32| move |key: &f32| (key - time).abs() <= SAME_TIME;
    let inner =
        channel.times.iter().enumerate().filter(|&(_, &time)| start + SAME_TIME < time && time < end - SAME_TIME);
    let last = (start < end).then(|| (end, channel.times.iter().position(is_at(end))));
    let is_turning_spline = channel.interpolation == Interpolation::Cubic && channel.property == Property::Rotation;
    let mut keys = vec![(start, channel.times.iter().rposition(is_at(start)))];
    for (time, key) in inner.map(|(key, &time)| (time, Some(key))).chain(last) {
        let (before, key_before) = keys[keys.len() - 1];
        let step = (time - before) / SPLINE_PIECES as f32;
        if is_turning_spline && (key.is_none() || key_before.is_none()) && step > SAME_TIME {
            keys.extend((1..SPLINE_PIECES).map(|piece| (before + step * piece as f32, None)));
        }
        keys.push((time, key));
    }
    keys
}

/// The numbers of a key at `time` that leaves the channel as it is. The channel has no key at that time.
fn key_at(channel: &Channel, time: f32) -> Vec<f32> {
    let width = channel.width();
    let mut value = vec![0.0; width];
    channel.sample(time, &mut value);
    if channel.interpolation != Interpolation::Cubic {
        return value.into_iter().map(|number| number as f32).collect();
    }
    let mut slope = vec![0.0; width];
    let next = channel.times.partition_point(|&key| key <= time);
    if next > 0 && next < channel.times.len() {
        let [from, to] = [next - 1, next].map(|key| f64::from(channel.times[key]));
        let t = (f64::from(time) - from) / (to - from);
        for (lane, slope) in slope.iter_mut().enumerate() {
            let number = |key: usize, part: usize| f64::from(channel.values[(3 * key + part) * width + lane]);
            // The derivative of the Hermite spline.
            *slope = 6.0 * t * (1.0 - t) * (number(next, 1) - number(next - 1, 1)) / (to - from)
                + (1.0 - t) * (1.0 - 3.0 * t) * number(next - 1, 2)
                + t * (3.0 * t - 2.0) * number(next, 0);
        }
    }
    if channel.property == Property::Rotation {
        // The rotation at unit length, and the derivative of that.
        let (unit, length) = DVec4::from_slice(&value).normalize_and_length();
        unit.write_to_slice(&mut value);
        (DVec4::from_slice(&slope).reject_from_normalized(unit) / length.max(f64::EPSILON)).write_to_slice(&mut slope);
    }
    [&slope[..], &value, &slope].concat().into_iter().map(|number| number as f32).collect()
}

/// Makes `clip` play `factor` times as fast.
pub fn change_speed(clip: &mut Clip, factor: f64) -> Result<()> {
    for channel in &mut clip.channels {
        let times = channel.times.map(|time| (f64::from(time) / factor) as f32);
        let stay_apart =
            times.windows(2).zip(channel.times.windows(2)).all(|(new, old)| new[0] < new[1] || old[0] == old[1]);
        if !stay_apart || times.iter().any(|time| !time.is_finite()) {
            let message = format!("at {factor} times its speed, its keys do not fit in 32-bit times");
            return Err(Error::refused(message).at(format!("clip '{}'", clip.name)));
        }
        channel.times = times;
        if channel.interpolation == Interpolation::Cubic {
            let width = channel.width();
            let is_tangent = |index: usize| index / width % 3 != 1;
            channel.values.update(|index, it| if is_tangent(index) { (f64::from(it) * factor) as f32 } else { it });
        }
    }
    Ok(())
}
