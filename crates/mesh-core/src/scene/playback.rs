//! Applies animation clips to the nodes.

use crate::{Channel, Clip, LocalTransform, Property, Scene};

impl Scene {
    /// Sets the transforms and morph weights of the nodes to what `clip` gives them at `time`, in seconds.
    pub fn play(&mut self, clip: &Clip, time: f32) {
        for channel in &clip.channels {
            let Some(id) = channel.node else { continue };
            if let Property::MorphWeight(target) = channel.property {
                let mut weights = self.morph_weights_of(id).to_vec();
                weights.resize(self.nodes[id].mesh.map_or(0, |mesh| self.meshes[mesh].morphs().len()), 0.0);
                if let Some(weight) = weights.get_mut(target) {
                    *weight = channel.sample(time, &mut [0.0])[0];
                    self.nodes[id].morph_weights = weights;
                }
            }
            let node = &mut self.nodes[id];
            if channel.property == Property::MorphWeights {
                node.morph_weights = vec![0.0; channel.width()];
                channel.sample(time, &mut node.morph_weights);
            } else if channel.moved_node().is_some() {
                let mut trs = node.transform.trs();
                channel.pose(time, &mut trs);
                node.transform = LocalTransform::Trs(trs);
            }
        }
    }

    /// Hides and shows the nodes as `clip` does at `time`, in seconds.
    pub fn play_visibility(&mut self, clip: &Clip, time: f32) {
        for channel in &clip.channels {
            if let (Some(node), Property::Visibility) = (channel.node, channel.property) {
                self.nodes[node].hidden = channel.sample(time, &mut [0.0])[0] == 0.0;
            }
        }
    }

    /// The channels of every clip.
    pub fn channels(&self) -> impl Iterator<Item = &Channel> {
        self.clips.iter().flat_map(|clip| &clip.channels)
    }

    /// As [`channels`](Self::channels), for editing.
    pub fn channels_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        self.clips.iter_mut().flat_map(|clip| &mut clip.channels)
    }

    /// For each node, whether a clip moves it relative to its parent.
    pub fn moved_by_clips(&self) -> Vec<bool> {
        self.mark(self.channels().filter_map(Channel::moved_node))
    }
}
