//! Converts takes (animation stacks) to clips.

use std::collections::BTreeSet;

use mesh_core::{Channel, Clip, Code, NodeId, Property, Warnings};

use super::{load, morphs, rotation, vector};
use crate::budget::Budget;
use crate::text::excerpt;
use crate::{Error, Result};

/// The property that holds a blend shape channel's weight, in percent.
const WEIGHT_PROPERTY: &str = "DeformPercent";
/// Curves are resampled at the file's frame rate, clamped to this range of frames per second.
const MIN_SAMPLE_RATE: f64 = 30.0;
const MAX_SAMPLE_RATE: f64 = 120.0;

/// Returns `None` for a take that animates nothing, such as the default take of a static model.
pub fn read(
    file: &ufbx::Scene,
    stack: &ufbx::AnimStack,
    mesh_nodes: &[(NodeId, &ufbx::Mesh)],
    budget: &Budget,
    warnings: &mut Warnings,
) -> Result<Option<Clip>> {
    let options = ufbx::BakeOpts {
        temp_allocator: load::allocator(budget),
        result_allocator: load::allocator(budget),
        trim_start_time: true,
        resample_rate: file.settings.frames_per_second.clamp(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE),
        key_reduction_enabled: true,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(file, &stack.anim, options).map_err(|cause| load::error(&cause, budget))?;
    let mut channels = Vec::new();
    for node in &baked.nodes {
        let Some(index) = (node.typed_id as usize).checked_sub(1).map(NodeId) else { continue };
        let rotations = node.rotation_keys.iter().map(|key| (key.time, rotation(key.value).to_array()));
        channels.extend(channel(index, Property::Translation, vectors(&node.translation_keys))?);
        channels.extend(channel(index, Property::Rotation, rotations)?);
        channels.extend(channel(index, Property::Scale, vectors(&node.scale_keys))?);
    }
    for &(node, mesh) in mesh_nodes {
        channels.extend(morph_channel(&baked, node, mesh, budget)?);
    }
    for channel in &channels {
        budget.spend(channel.times.len() + channel.values.len(), size_of::<f32>())?;
    }
    let end = if baked.playback_duration > 0.0 { baked.playback_duration as f32 } else { f32::INFINITY };
    for channel in &mut channels {
        trim_to_take(channel, end);
    }

    let changes = |property: &&ufbx::BakedProp| !property.constant_value && property.name != WEIGHT_PROPERTY;
    let others = baked.elements.iter().flat_map(|element| &element.props).filter(changes);
    let others = Vec::from_iter(others.map(|property| &*property.name).collect::<BTreeSet<&str>>()).join(", ");
    let name = stack.element.name.to_string();
    if !others.is_empty() {
        let message = format!("only transforms and blend shapes are read, which leaves out {}", excerpt(&others));
        warnings.add_at(Code::IgnoredInput, format!("take '{name}'"), message);
    }
    Ok((!channels.is_empty()).then(|| Clip { name, channels, ..Clip::default() }))
}

fn vectors(keys: &[ufbx::BakedVec3]) -> impl Iterator<Item = (f64, [f64; 3])> {
    keys.iter().map(|key| (key.time, vector(key.value).to_array()))
}

fn channel<V: IntoIterator<Item = f64>>(
    node: NodeId,
    property: Property,
    keys: impl Iterator<Item = (f64, V)>,
) -> Result<Option<Channel>> {
    let mut times = Vec::<f32>::new();
    let mut values = Vec::new();
    for (time, value) in keys {
        // The two keys of a step may round to the same time, and times must ascend strictly.
        times.push((time as f32).max(times.last().map_or(f32::MIN, |last| last.next_up())));
        values.extend(value.into_iter().map(|number| number as f32));
    }
    if !times.iter().chain(&values).all(|number| number.is_finite()) {
        return Err(Error::invalid("a key is not finite"));
    }
    Ok((!times.is_empty()).then(|| Channel::linear(node, property, times.into(), values.into())))
}

/// Limits `channel` to its take, which plays from 0 to `end` seconds. Curves may have keys outside
/// that.
fn trim_to_take(channel: &mut Channel, end: f32) {
    if channel.times.iter().all(|time| (0.0..=end).contains(time)) {
        return;
    }
    let mut times: Vec<f32> = channel.times.iter().map(|time| time.clamp(0.0, end)).collect();
    times.dedup();
    let mut value = vec![0.0; channel.width()];
    let mut values = Vec::new();
    for &time in &times {
        values.extend(channel.sample(time, &mut value).iter().map(|&number| number as f32));
    }
    channel.times = times.into();
    channel.values = values.into();
}

/// A channel for the weights of all of a mesh's morph targets, with a key wherever any of them
/// changes slope.
fn morph_channel(baked: &ufbx::BakedAnim, node: NodeId, mesh: &ufbx::Mesh, budget: &Budget) -> Result<Option<Channel>> {
    let shapes = morphs::shapes(mesh);
    let curve = |shape: &morphs::Shape| {
        let element = baked.elements.iter().find(|element| element.element_id == shape.channel.element.element_id)?;
        Some(element.props.iter().find(|property| property.name == WEIGHT_PROPERTY)?.keys.as_ref())
            .filter(|keys| !keys.is_empty())
    };
    let curves: Vec<Option<&[ufbx::BakedVec3]>> = shapes.iter().map(curve).collect();
    let mut times = Vec::new();
    for (shape, keys) in shapes.iter().zip(&curves).filter_map(|(shape, keys)| Some((shape, (*keys)?))) {
        times.extend(keys.iter().map(|key| key.time));
        let stops = morphs::stops(shape.channel);
        for (stop, _) in stops.get(1..stops.len().saturating_sub(1)).unwrap_or_default() {
            let crossing = |pair: &[ufbx::BakedVec3]| {
                let along = (100.0 * stop - pair[0].value.x) / (pair[1].value.x - pair[0].value.x);
                (along > 0.0 && along < 1.0).then(|| pair[0].time + along * (pair[1].time - pair[0].time))
            };
            times.extend(keys.windows(2).filter_map(crossing));
        }
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    budget.spend(times.len(), 4 * shapes.len())?;
    let weights = |time: f64| {
        shapes.iter().zip(&curves).map(move |(shape, keys)| {
            shape.weight(keys.map_or(shape.channel.weight, |keys| ufbx::evaluate_baked_vec3(keys, time).x / 100.0))
        })
    };
    channel(node, Property::MorphWeights, times.into_iter().map(|time| (time, weights(time))))
}
