//! Animations.

use foldhash::HashMap;
use mesh_core::{Attribute, Channel, Clip, Component, Interpolation, Property};
use serde_json::{Value, json};

use super::accessors::Kind;
use super::carried::{ChannelOriginal, Original, patchable};
use super::extensions::ANIMATION_POINTER;
use super::json::{At, Object, Patch, index_in};
use super::pack::{Packer, Usage};
use super::read_clips::{self, INTERPOLATIONS, PATHS};
use super::views::is_annotated;
use super::{pointers, requantize};

pub fn clip(clip: &Clip, packer: &mut Packer) -> Object {
    let old_json =
        |channel: usize| clip.channels[channel].carried.get::<ChannelOriginal>().map_or(&Value::Null, |old| &old.json);
    // Making the samplers in their old order gives them their old numbers.
    let mut order: Vec<usize> = (0..clip.channels.len()).collect();
    order.sort_by_key(|&channel| index_in(old_json(channel), "sampler").unwrap_or(usize::MAX));
    let mut samplers = Vec::new();
    let mut known = HashMap::default();
    let mut channels = vec![Object::new(); order.len()];
    for index in order {
        let channel = &clip.channels[index];
        let old = old_json(index);
        let sampler = sampler(channel, packer);
        let may_merge =
            packer.compact && !channel.carried.get::<ChannelOriginal>().is_some_and(|it| is_annotated(&it.sampler));
        let old_sampler = if may_merge { None } else { index_in(old, "sampler") };
        let key = (old_sampler, ["input", "output"].map(|key| sampler[key].as_u64()), channel.interpolation);
        let number = *known.entry(key).or_insert_with(|| {
            samplers.push(sampler);
            samplers.len() - 1
        });
        channels[index] = patchable(old);
        channels[index].set("sampler", number);
        let target = channel.node.map(|node| (node, channel.property));
        if let Some(pointer) = pointers::text_of(channel) {
            channels[index].within("target", |target| {
                target.set("path", "pointer");
                target.within("extensions", |all| all.within(ANIMATION_POINTER, |it| it.set("pointer", pointer)));
            });
        } else if read_clips::target(&At::root(&old["target"]), usize::MAX).ok() != Some(target) && target.is_some() {
            let path = PATHS.iter().find(|(_, property)| *property == channel.property).map(|(path, _)| path);
            channels[index].set("target", json!({"node": channel.node, "path": path}));
        }
    }

    let mut json = patchable(&Original::json(&clip.carried));
    json.set_name(&clip.name);
    json.set_list("channels", channels);
    json.set_list("samplers", samplers);
    json
}

fn sampler(channel: &Channel, packer: &mut Packer) -> Object {
    let original = channel.carried.get::<ChannelOriginal>();
    let old = original.map_or(&Value::Null, |original| &original.sampler);
    let floats = |width| Kind::plain(Component::F32, width);
    let mut json = patchable(old);
    json.set("input", packer.accessor(&channel.times, floats(1), Usage::Times, &old["input"]));
    if channel.interpolation != Interpolation::Linear || old.get("interpolation").is_some() {
        let name = INTERPOLATIONS.iter().find(|(_, known)| *known == channel.interpolation).map(|&(name, _)| name);
        json.set_or_remove("interpolation", name);
    }
    let width = if Property::TRS.contains(&channel.property) { channel.width() } else { 1 };
    let output = match original.and_then(|original| original.output.as_ref()) {
        Some(rows) => unknown_values(channel, rows, &old["output"], packer),
        None if channel.property == Property::Visibility => {
            let flags = channel.values.map(|value| u8::from(value != 0.0));
            packer.accessor(&flags, Kind::plain(Component::U8, 1), Usage::Keys, &old["output"])
        }
        None => {
            // The tangents of a spline are not of unit length.
            let is_unit = channel.property == Property::Rotation && channel.interpolation != Interpolation::Cubic;
            let unit_lanes = if is_unit { width } else { 0 };
            let kept = packer.in_old_type(&channel.values, floats(width), Usage::Keys, &old["output"], unit_lanes);
            let kept = match kept {
                None if is_unit => packer.as_short_rotations(&channel.values, Usage::Keys, &old["output"]),
                kept => kept,
            };
            kept.unwrap_or_else(|| packer.accessor(&channel.values, floats(width), Usage::Keys, &old["output"]))
        }
    };
    json.set("output", output);
    json
}

/// An accessor of the keys of a property that the model does not know, in the type of the source's `rows`. An edit of
/// the clip may have changed the keys since; if that type no longer holds them, they are floats.
fn unknown_values(channel: &Channel, rows: &Attribute, old: &Value, packer: &mut Packer) -> usize {
    let kind = Kind::of(rows);
    let stored = (0..rows.count()).flat_map(|row| rows.row(row)).map(|number| number as f32);
    if stored.eq(channel.values.iter().copied()) {
        packer.accessor(&rows.data, kind, Usage::Keys, old)
    } else if let Some(narrow) = requantize::narrow(&channel.values, kind, 0) {
        packer.accessor(&narrow.into(), kind, Usage::Keys, old)
    } else {
        packer.accessor(
            &channel.values,
            Kind { component: Component::F32, normalized: false, ..kind },
            Usage::Keys,
            old,
        )
    }
}
