//! The part of the hierarchy that some channels of a clip move.

use std::ops::Range;

use glam::DAffine3;
use mesh_core::{Channel, Clip, NodeId, Trs};

use super::frames::Frames;
use super::rig::Rig;
use crate::Result;

/// Whole subtrees that follow each other in a rig's order, and above which nothing moves.
pub struct Limb<'a> {
    pub rig: &'a Rig<'a>,
    /// The places of its nodes in [`Rig::order`].
    pub span: Range<usize>,
    /// The channels that move its nodes, in the order of those.
    pub channels: Vec<&'a Channel>,
    /// For each channel, its index in its clip.
    pub indices: Vec<usize>,
    /// For each channel, the place of its node in the limb.
    pub places: Vec<usize>,
}

impl<'a> Limb<'a> {
    /// The limbs of `clip`: one for each topmost node that it moves. They do not affect each other.
    pub fn all_of(rig: &'a Rig<'a>, clip: &'a Clip) -> Vec<Self> {
        let moving = clip.channels.iter().enumerate().filter_map(|(index, it)| Some((it.moved_node()?, index)));
        let mut moving = Vec::from_iter(moving);
        moving.sort_by_key(|&(node, _)| rig.spans[node].start);
        let mut limbs: Vec<Self> = Vec::new();
        for (node, index) in moving {
            let span = rig.spans[node].clone();
            if limbs.last().is_none_or(|limb| limb.span.end <= span.start) {
                let (channels, indices, places) = Default::default();
                limbs.push(Self { rig, span: span.clone(), channels, indices, places });
            }
            if let Some(limb) = limbs.last_mut() {
                limb.channels.push(&clip.channels[index]);
                limb.indices.push(index);
                limb.places.push(span.start - limb.span.start);
            }
        }
        limbs
    }

    /// One limb from the start of this one to the end of a `later` one.
    pub fn joined(mut self, later: Self) -> Self {
        self.channels.extend(later.channels);
        self.indices.extend(later.indices);
        self.places.extend(later.places.iter().map(|place| place + later.span.start - self.span.start));
        self.span.end = later.span.end;
        self
    }

    pub fn nodes(&self) -> &'a [NodeId] {
        &self.rig.order[self.span.clone()]
    }

    /// The place of `node` in the limb, if it is there.
    pub fn place_of(&self, node: NodeId) -> Option<usize> {
        let place = self.rig.spans[node].start;
        self.span.contains(&place).then(|| place - self.span.start)
    }

    /// The place in the limb of the parent of the node at `place`, if it is there.
    pub fn parent_of(&self, place: usize) -> Option<usize> {
        self.place_of(self.rig.parents[self.nodes()[place]]?)
    }

    pub fn frames(&self) -> Result<Frames> {
        Frames::of(&self.channels, self.span.len(), &self.rig.scene.limits)
    }

    /// Fills `worlds` with each node's transform to the world. `apply` is given the number of each of the limb's
    /// channels, and sets its part of a node's transform.
    pub fn pose(&self, worlds: &mut Vec<DAffine3>, apply: impl Fn(usize, &mut Trs)) {
        worlds.clear();
        let mut channel = 0;
        for (place, &node) in self.nodes().iter().enumerate() {
            let stored = &self.rig.scene.nodes[node].transform;
            let local = if self.places.get(channel) == Some(&place) {
                let mut trs = stored.trs();
                while self.places.get(channel) == Some(&place) {
                    apply(channel, &mut trs);
                    channel += 1;
                }
                trs.matrix()
            } else {
                stored.matrix()
            };
            worlds.push(self.rig.parents[node].map_or(local, |parent| *self.world_of(parent, worlds) * local));
        }
    }

    /// The transform of any node to the world, where the limb's own have `worlds`.
    pub fn world_of<'w>(&'w self, node: NodeId, worlds: &'w [DAffine3]) -> &'w DAffine3 {
        self.place_of(node).map_or(&self.rig.rest_worlds[node], |place| &worlds[place])
    }
}
