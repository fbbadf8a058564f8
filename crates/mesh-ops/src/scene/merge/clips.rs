//! Joins the clips of the scenes of a merge. A clip becomes part of an earlier scene's clip of its name and length,
//! unless the two move something differently.

use foldhash::HashMap;
use mesh_core::{Channel, Clip, Code, NodeId, Pointer, Property, Scene, UniqueNames, Warnings};

/// Clips whose lengths differ by less than this many seconds are equally long.
const SAME_DURATION: f32 = 1e-3;

/// What a channel animates.
type Target = (Option<NodeId>, Property, Option<Pointer>);

fn target(channel: &Channel) -> Target {
    (channel.node, channel.property, channel.pointer.clone())
}

/// What is known of the clips that the merged scene has so far.
#[derive(Default)]
pub struct Clips {
    names: UniqueNames,
    /// The first clip of each name.
    by_name: HashMap<String, Known>,
}

struct Known {
    number: usize,
    duration: f32,
    /// The place of each channel, by what it animates.
    channels: HashMap<Target, usize>,
}

impl Clips {
    pub fn of(scene: &Scene) -> Self {
        let mut clips = Self::default();
        for (number, clip) in scene.clips.iter().enumerate() {
            clips.names.claim(&clip.name);
            clips.remember(number, clip);
        }
        clips
    }

    fn remember(&mut self, number: usize, clip: &Clip) {
        self.by_name.entry(clip.name.clone()).or_insert_with(|| {
            let targets = clip.channels.iter().map(target);
            Known { number, duration: clip.duration(), channels: targets.zip(0..).collect() }
        });
    }

    /// Adds the `clips` of one scene, whose channels refer to the nodes of `scene` already.
    pub fn add(&mut self, scene: &mut Scene, clips: Vec<Clip>, warnings: &mut Warnings) {
        let first_new = scene.clips.len();
        for mut clip in clips {
            if let Some(known) = self.by_name.get_mut(&clip.name)
                && known.agrees_with(&clip, &scene.clips[known.number])
            {
                let channels = &mut scene.clips[known.number].channels;
                clip.channels.retain(|channel| !known.channels.contains_key(&target(channel)));
                for channel in clip.channels {
                    known.channels.insert(target(&channel), channels.len());
                    channels.push(channel);
                }
                continue;
            }
            let name = self.names.claim(&clip.name);
            if name != clip.name && !clip.name.is_empty() {
                warnings.add(Code::Renamed, format!("two clips are called '{}', so one becomes '{name}'", clip.name));
                clip.name = name;
            }
            scene.clips.push(clip);
        }
        for (number, clip) in scene.clips.iter().enumerate().skip(first_new) {
            self.remember(number, clip);
        }
    }
}

impl Known {
    /// Whether `new` can become part of `clip`, which this describes.
    fn agrees_with(&self, new: &Clip, clip: &Clip) -> bool {
        let agrees = |new: &Channel| {
            let old = self.channels.get(&target(new)).map(|&place| &clip.channels[place]);
            old.is_none_or(|old| {
                (old.interpolation, &old.times, &old.values) == (new.interpolation, &new.times, &new.values)
            })
        };
        // A shorter loop would stand still for the rest of a longer one.
        (self.duration - new.duration()).abs() < SAME_DURATION && new.channels.iter().all(agrees)
    }
}
