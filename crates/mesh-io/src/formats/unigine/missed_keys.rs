//! Warns when sampling a clip at evenly spaced frames misses its keyframes.

use mesh_core::{Aabb, Channel, Clip, Code, Property, Remedy, Scene, Setting, Trs, Warning, Warnings};

/// A smaller error in a rotation is not visible in playback.
const MAX_MISS_DEGREES: f64 = 2.0;
/// Likewise for a scale, and for a translation as a fraction of the scene's [`size`].
const MAX_RELATIVE_MISS: f64 = 0.02;

const COMMON_RATES: [f64; 8] = [24.0, 25.0, 30.0, 48.0, 50.0, 60.0, 100.0, 120.0];

/// The frame before `time`, and the fraction of a frame from there to `time`; `None` if `time` is
/// on a frame.
fn between_frames(time: f32, fps: f64) -> Option<(f64, f64)> {
    let frame = f64::from(time) * fps;
    // The tolerance is a thousandth of a frame, plus the rounding of a 32-bit time.
    ((frame - frame.round()).abs() > 1e-3 + frame * 2e-7).then(|| (frame.floor(), frame - frame.floor()))
}

/// The largest error at any keyframe when the sampled frames are played: degrees for a rotation,
/// else a distance.
fn largest_miss(channel: &Channel, fps: f64) -> f64 {
    let at = |time: f32| {
        let mut trs = Trs::IDENTITY;
        channel.pose(time, &mut trs);
        trs
    };
    let miss = |&time: &f32| {
        let (frame, fraction) = between_frames(time, fps)?;
        let [before, after, key] = [(frame / fps) as f32, ((frame + 1.0) / fps) as f32, time].map(at);
        Some(match channel.property {
            Property::Rotation => {
                let played = before.unit_rotation().slerp(after.unit_rotation(), fraction);
                played.angle_between(key.unit_rotation()).to_degrees()
            }
            Property::Translation => before.translation.lerp(after.translation, fraction).distance(key.translation),
            _ => before.scale.lerp(after.scale, fraction).distance(key.scale),
        })
    };
    channel.times.iter().filter_map(miss).fold(0.0, f64::max)
}

/// What a miss in a translation is measured against: the largest surface, or the longest bone.
pub fn size(scene: &Scene) -> f64 {
    let surfaces = scene.surfaces().map(|surface| Aabb::of(&surface.positions).diagonal());
    surfaces.chain(scene.nodes.iter().map(|node| node.transform.trs().translation.length())).fold(0.0, f64::max)
}

/// Warns if sampling `clip` at `fps` causes a visible error. `size` is the scene's [`size`].
pub fn warn(size: f64, clip: &Clip, fps: f64, warnings: &mut Warnings) {
    let channels = || clip.channels.iter().filter(|channel| channel.moved_node().is_some());
    let missed = Property::TRS.into_iter().find_map(|property| {
        let misses =
            channels().filter(|channel| channel.property == property).map(|channel| largest_miss(channel, fps));
        let miss = Some(misses.fold(0.0, f64::max)).filter(|&miss| miss > 0.0)?;
        match property {
            Property::Rotation => (miss > MAX_MISS_DEGREES).then(|| format!("{miss:.1} degrees")),
            Property::Translation => (miss > MAX_RELATIVE_MISS * size).then(|| format!("{miss:.3} units")),
            _ => (miss > MAX_RELATIVE_MISS).then(|| format!("{miss:.2} in scale")),
        }
    });
    let Some(missed) = missed else { return };
    let times = || channels().flat_map(|channel| channel.times.iter());
    let fits = |&rate: &f64| times().all(|&time| between_frames(time, rate).is_none());
    let remedy = match COMMON_RATES.into_iter().find(fits) {
        Some(rate) => Remedy::Set(Setting::Fps, rate.to_string()),
        None => Remedy::Raise(Setting::Fps),
    };
    let message = format!("{fps} frames a second miss its keys by up to {missed}");
    warnings.push(Warning::new(Code::LostAnimation, message).at(format!("clip '{}'", clip.name)).with_remedy(remedy));
}
