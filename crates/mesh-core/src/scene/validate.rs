//! Checks the structure that readers establish and operations rely on.

use crate::{Channel, Mesh, Property, Scene, Weights};

impl Scene {
    /// Says which reference, stream or index, if any, is invalid. Every scene that a reader returns passes, and every
    /// operation keeps it so.
    pub fn validate(&self) -> Result<(), String> {
        // The other checks follow references, so these come first.
        if let Some(dangling) = self.find_dangling_reference() {
            return Err(format!(
                "there is a reference to {} {}, which does not exist",
                dangling.kind.noun(),
                dangling.index
            ));
        }
        for surface in self.surfaces() {
            surface.validate().map_err(|cause| format!("surface '{}': {cause}", surface.name))?;
        }
        self.validate_skins()?;
        if self.find_misplaced_node().is_some() {
            return Err("the nodes do not form a tree".to_owned());
        }
        self.channels().try_for_each(validate_channel)
    }

    fn validate_skins(&self) -> Result<(), String> {
        if self.skins.iter().any(|skin| skin.bones.len() != skin.inverse_binds.len()) {
            return Err("a skin does not have one inverse bind matrix for each bone".to_owned());
        }
        // Each mesh is scanned once, however many nodes show it.
        let mut bones_of_mesh = vec![None; self.meshes.len()];
        for (mesh, skin) in self.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
            let needed = *bones_of_mesh[mesh].get_or_insert_with(|| bones_needed(&self.meshes[mesh]));
            if needed > self.skins[skin].bones.len() {
                return Err("a weight names a bone that its skin lacks".to_owned());
            }
        }
        Ok(())
    }
}

/// The fewest bones that a skin of `mesh` must have.
fn bones_needed(mesh: &Mesh) -> usize {
    let mut all: Vec<&Weights> = mesh.surfaces.iter().filter_map(|surface| surface.weights.as_ref()).collect();
    all.dedup_by_key(|weights| (weights.bones.identity(), weights.values.identity()));
    let pairs = all.iter().flat_map(|weights| weights.bones.iter().zip(weights.values.iter()));
    pairs.map(|(&bone, &weight)| if weight == 0.0 { 0 } else { usize::from(bone) + 1 }).max().unwrap_or(0)
}

fn validate_channel(channel: &Channel) -> Result<(), String> {
    if channel.times.is_empty() || !channel.times.is_sorted() {
        return Err("a channel's times do not ascend".to_owned());
    }
    let width = match channel.property {
        Property::Translation | Property::Scale => 3,
        Property::Rotation => 4,
        Property::MorphWeight(_) | Property::Visibility => 1,
        Property::MorphWeights | Property::Other => channel.width(),
    };
    if channel.values.len() != channel.times.len() * channel.values_per_key() * width {
        return Err("a channel's values do not match its times".to_owned());
    }
    Ok(())
}
