//! Animations.

use mesh_core::glam::Vec4;
use mesh_core::{Carried, Channel, Clip, Component, Interpolation, NodeId, Pointer, Property, Scene};

use super::accessors::Accessors;
use super::carried::{ChannelOriginal, Original};
use super::json::At;
use super::{extensions, pointers};
use crate::Result;

pub const PATHS: [(&str, Property); 4] = [
    ("translation", Property::Translation),
    ("rotation", Property::Rotation),
    ("scale", Property::Scale),
    ("weights", Property::MorphWeights),
];

pub const INTERPOLATIONS: [(&str, Interpolation); 3] =
    [("LINEAR", Interpolation::Linear), ("STEP", Interpolation::Step), ("CUBICSPLINE", Interpolation::Cubic)];

pub fn clips(root: &At, scene: &Scene, accessors: &mut Accessors) -> Result<Vec<Clip>> {
    let mut clips = Vec::new();
    for (number, json) in root.items("animations")?.iter().enumerate() {
        let samplers = json.items("samplers")?;
        let mut channels = Vec::new();
        for channel_json in json.items("channels")? {
            let sampler = &samplers[channel_json.need("sampler")?.index(samplers.len())?];
            channels.push(channel(&channel_json, sampler, scene, accessors)?);
        }
        clips.push(Clip { name: json.name(), channels, carried: Original::carry(number, json.value) });
    }
    Ok(clips)
}

/// The node and property that a target names, directly or by a pointer.
pub fn target(target: &At, node_count: usize) -> Result<Option<(NodeId, Property)>> {
    let property = |path: &str| PATHS.iter().find(|(name, _)| *name == path).map(|&(_, property)| property);
    if target.extension(extensions::ANIMATION_POINTER).is_none() {
        return Ok(target.id_at("node", node_count)?.zip(property(target.need("path")?.text()?)));
    }
    Ok(pointer(target)?.as_ref().and_then(pointers::node_property).filter(|(node, _)| node.index() < node_count))
}

fn pointer(target: &At) -> Result<Option<Pointer>> {
    let Some(extension) = target.extension(extensions::ANIMATION_POINTER) else { return Ok(None) };
    Ok(pointers::parse(extension.need("pointer")?.text()?))
}

fn channel(json: &At, sampler: &At, scene: &Scene, accessors: &mut Accessors) -> Result<Channel> {
    let target = target(&json.need("target")?, scene.nodes.len())?;
    let pointer = match target {
        Some(_) => None,
        None => pointer(&json.need("target")?)?.filter(|it| it.object.index < scene.count(it.object.kind)),
    };
    let is_length = pointer.as_ref().is_some_and(|pointer| pointer.length.is_some());
    let property = target.map_or(Property::Other, |(_, property)| property);
    let name = sampler.get("interpolation").map_or(Ok("LINEAR"), |name| name.text())?;
    let known = INTERPOLATIONS.iter().find(|(known, _)| *known == name);
    let (_, interpolation) = *known.ok_or_else(|| sampler.error(format!("'{name}' is no interpolation")))?;

    let input = sampler.need("input")?;
    let output = sampler.need("output")?;
    let times = accessors.finite::<f32>(&input, &[])?;
    if times.is_empty() || !times.is_sorted() {
        return Err(input.error("the key times are missing or do not ascend"));
    }
    // Each channel keeps a copy of its sampler, and any number may name one with large extras.
    let copy = accessors.buffers.budget.spend(sampler.value.to_string().len(), size_of::<serde_json::Value>());
    copy.map_err(|error| error.at(&json.path))?;
    let original = ChannelOriginal {
        json: json.value.clone(),
        sampler: sampler.value.clone(),
        output: (property == Property::Other && !is_length).then(|| accessors.attribute(&output, "")).transpose()?,
    };
    let node = target.map(|(node, _)| node);
    let values = accessors.finite(&output, &[])?;
    let mut channel =
        Channel { node, property, pointer, interpolation, times, values, carried: Carried::new(original) };

    let width = match property {
        Property::Translation | Property::Scale => 3,
        Property::Rotation => 4,
        Property::MorphWeight(_) | Property::Visibility => 1,
        Property::MorphWeights | Property::Other => channel.width().max(1),
    };
    if channel.values.len() != channel.times.len() * channel.values_per_key() * width {
        return Err(output.error(format!("{} numbers do not fit {} keys", channel.values.len(), channel.times.len())));
    }
    if property == Property::Rotation && accessors.kind(&output)?.component != Component::F32 {
        let per_key = channel.values_per_key();
        for key in channel.values.edit().as_chunks_mut().0.iter_mut().skip(per_key / 2).step_by(per_key) {
            *key = Vec4::from(*key).normalize_or(Vec4::W).to_array();
        }
    }
    Ok(channel)
}
