//! Blend shapes. A channel may pass through several shapes on its way to full weight; each becomes a morph target.

use glam::Vec3;
use mesh_core::Morph;

use super::vector;
use crate::budget::Budget;
use crate::{Error, Result};

/// One target shape of a blend channel.
pub struct Shape<'a> {
    pub channel: &'a ufbx::BlendChannel,
    /// Index into the channel's keyframes.
    key: usize,
}

/// The shapes of all blend channels, in the order of the mesh's morph targets.
pub fn shapes(mesh: &ufbx::Mesh) -> Vec<Shape<'_>> {
    let channels = mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels);
    channels.flat_map(|channel| (0..channel.keyframes.len()).map(move |key| Shape { channel, key })).collect()
}

/// The channel weights at which each shape is fully applied, ascending, with that shape's key.
/// `None` is the base mesh, at 0.
pub fn stops(channel: &ufbx::BlendChannel) -> Vec<(f64, Option<usize>)> {
    let keys = channel.keyframes.iter().enumerate().map(|(key, keyframe)| (keyframe.target_weight, Some(key)));
    let mut stops: Vec<_> = keys.chain([(0.0, None)]).filter(|(weight, _)| weight.is_finite()).collect();
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    stops.dedup_by(|a, b| a.0 == b.0);
    stops
}

impl Shape<'_> {
    /// This shape's morph weight when its channel is at `weight`.
    pub fn weight(&self, weight: f64) -> f64 {
        let stops = stops(self.channel);
        let mut spans = stops.windows(2);
        let Some(span) = spans.clone().find(|span| weight <= span[1].0).or(spans.next_back()) else { return 0.0 };
        let along = (weight - span[0].0) / (span[1].0 - span[0].0);
        match Some(self.key) {
            _ if !(along as f32).is_finite() => 0.0,
            key if key == span[0].1 => 1.0 - along,
            key if key == span[1].1 => along,
            _ => 0.0,
        }
    }

    /// The shape as a morph target. Its normal offsets are indexed by position, not yet by vertex.
    pub fn morph(&self, position_count: usize, budget: &Budget) -> Result<Morph> {
        let shape = &self.channel.keyframes[self.key].shape;
        let is_last = self.key + 1 == self.channel.keyframes.len();
        // Maya puts its deformer's name before the channel's.
        let channel = &self.channel.element.name;
        let is_prefixed = channel.strip_suffix(&*shape.element.name).is_some_and(|prefix| prefix.ends_with('.'));
        let name = if is_last && !is_prefixed && !channel.is_empty() { channel } else { &shape.element.name };
        let spread = |offsets: &[ufbx::Vec3]| {
            budget.spend(position_count, size_of::<Vec3>())?;
            let mut all = vec![Vec3::ZERO; position_count];
            for (&position, &offset) in shape.offset_vertices.iter().zip(offsets) {
                if let Some(total) = all.get_mut(position as usize) {
                    *total += vector(offset).as_vec3();
                }
            }
            if !all.iter().all(|offset| offset.is_finite()) {
                return Err(Error::invalid(format!("blend shape '{name}' has an offset that is not finite")));
            }
            Ok(all.into())
        };
        let has_normals = shape.normal_offsets.iter().any(|&offset| vector(offset) != glam::DVec3::ZERO);
        Ok(Morph {
            name: name.to_string(),
            positions: spread(&shape.position_offsets)?,
            normals: if has_normals { spread(&shape.normal_offsets)? } else { Default::default() },
            ..Morph::default()
        })
    }
}
