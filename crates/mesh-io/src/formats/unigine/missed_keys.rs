//! Warns where evenly spaced frames pass by the keys of a clip.

use mesh_core::{Aabb, Channel, Clip, Code, Property, Remedy, Scene, Setting, Trs, Warning, Warnings};

/// Misses below these are not seen in play.
const DEGREES: f64 = 2.0;
const SHARE: f64 = 0.02;

const COMMON_RATES: [f64; 8] = [24.0, 25.0, 30.0, 48.0, 50.0, 60.0, 100.0, 120.0];

/// The frame before `time`, and how far on it lies; `None` on a frame.
fn between_frames(time: f32, fps: f64) -> Option<(f64, f64)> {
    let frame = f64::from(time) * fps;
    ((frame - frame.round()).abs() > 1e-3 + frame * 2e-7).then(|| (frame.floor(), frame - frame.floor()))
}

/// The most by which playing the frames misses a key: an angle in degrees, or else a distance.
fn largest_miss(channel: &Channel, fps: f64) -> f64 {
    let at = |time: f32| {
        let mut trs = Trs::IDENTITY;
        channel.pose(time, &mut trs);
        trs
    };
    let miss = |&time: &f32| {
        let (frame, share) = between_frames(time, fps)?;
        let [before, after, key] = [(frame / fps) as f32, ((frame + 1.0) / fps) as f32, time].map(at);
        Some(match channel.property {
            Property::Rotation => {
                let played = before.unit_rotation().slerp(after.unit_rotation(), share);
                played.angle_between(key.unit_rotation()).to_degrees()
            }
            Property::Translation => before.translation.lerp(after.translation, share).distance(key.translation),
            _ => before.scale.lerp(after.scale, share).distance(key.scale),
        })
    };
    channel.times.iter().filter_map(miss).fold(0.0, f64::max)
}

/// What a miss in a translation is measured against: the largest surface, or the longest bone.
pub fn size(scene: &Scene) -> f64 {
    let surfaces = scene.surfaces().map(|surface| Aabb::of(&surface.positions).diagonal());
    surfaces.chain(scene.nodes.iter().map(|node| node.transform.trs().translation.length())).fold(0.0, f64::max)
}

/// `size` is that of the scene.
pub fn warn(size: f64, clip: &Clip, fps: f64, warnings: &mut Warnings) {
    let channels = || clip.channels.iter().filter(|channel| channel.moved_node().is_some());
    let missed = Property::TRS.into_iter().find_map(|property| {
        let misses = channels().filter(|it| it.property == property).map(|it| largest_miss(it, fps));
        let miss = Some(misses.fold(0.0, f64::max)).filter(|&miss| miss > 0.0)?;
        match property {
            Property::Rotation => (miss > DEGREES).then(|| format!("{miss:.1} degrees")),
            Property::Translation => (miss > SHARE * size).then(|| format!("{miss:.3} units")),
            _ => (miss > SHARE).then(|| format!("{miss:.2} in scale")),
        }
    });
    let Some(missed) = missed else { return };
    let fits = |&rate: &f64| channels().flat_map(|it| it.times.iter()).all(|&it| between_frames(it, rate).is_none());
    let remedy = match COMMON_RATES.into_iter().find(fits) {
        Some(rate) => Remedy::Set(Setting::Fps, rate.to_string()),
        None => Remedy::Raise(Setting::Fps),
    };
    let message = format!("{fps} frames a second miss its keys by up to {missed}");
    warnings.push(Warning::new(Code::LostAnimation, message).at(format!("clip '{}'", clip.name)).with_remedy(remedy));
}
