//! The structure that readers establish and operations rely on.

use mesh_geom::GRAIN;
use rayon::prelude::*;

use crate::{Mesh, Property, Scene, Surface, Weights};

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn all_below(indices: &[u32], count: usize) -> bool {
    indices.par_chunks(8 * GRAIN).all(|chunk| (chunk.iter().fold(0, |most, &index| index.max(most)) as usize) < count)
}

/// The length of the shortest list of joints that serves `mesh`.
fn joints_needed(mesh: &Mesh) -> usize {
    let mut all: Vec<&Weights> = mesh.surfaces.iter().filter_map(|surface| surface.weights.as_ref()).collect();
    all.dedup_by_key(|weights| (weights.joints.identity(), weights.values.identity()));
    let pairs = all.iter().flat_map(|weights| weights.joints.iter().zip(weights.values.iter()));
    pairs.map(|(&joint, &weight)| if weight == 0.0 { 0 } else { usize::from(joint) + 1 }).max().unwrap_or(0)
}

impl Surface {
    /// Says which stream or index, if any, does not fit the others.
    pub fn check(&self) -> Result<(), String> {
        let (positions, vertices) = (self.positions.len(), self.vertex_count());
        let corners = self.position_indices.len();
        require(corners.is_multiple_of(self.topology.corners()), "the indices end inside an element")?;
        require(self.corner_vertices().len() == corners, "the two index lists differ in length")?;
        require(self.weights.as_ref().is_none_or(|weights| weights.per_position > 0), "weights have no places")?;
        let full = |streams: Vec<mesh_geom::Rows>, count| streams.iter().all(|rows| rows.count() == count);
        require(
            full(self.position_rows(), positions),
            "weights or morph targets do not match the positions in number",
        )?;
        require(full(self.vertex_rows(), vertices), "the vertex attributes differ in length")?;
        require(all_below(&self.position_indices, positions), "an index is past the last position")?;
        let vertices_fit = self.vertex_indices.as_ref().is_none_or(|indices| all_below(indices, vertices));
        require(vertices_fit, "an index is past the last vertex")?;
        let per_element = |stream: &[u32]| stream.is_empty() || stream.len() == self.element_count();
        require(
            per_element(&self.smoothing_groups) && per_element(&self.polygons),
            "face data does not match the faces",
        )
    }
}

impl Scene {
    /// Says which reference, stream or index, if any, is out of place. Every scene that a reader returns passes.
    pub fn check(&self) -> Result<(), String> {
        let within = |index: Option<usize>, count: usize| index.is_none_or(|index| index < count);
        let are_nodes = |indices: &[usize]| indices.iter().all(|&node| node < self.nodes.len());
        for surface in self.surfaces() {
            surface.check().map_err(|cause| format!("surface '{}': {cause}", surface.name))?;
            require(within(surface.material, self.materials.len()), "a surface names a missing material")?;
        }
        for skin in &self.skins {
            require(are_nodes(&skin.joints), "a skin names a missing node")?;
            require(skin.joints.len() == skin.inverse_binds.len(), "a skin lacks inverse bind matrices")?;
        }
        // Each mesh is gone through once, however many nodes show it.
        let mut joints_named = vec![None; self.meshes.len()];
        for node in &self.nodes {
            let fits = within(node.mesh, self.meshes.len()) && within(node.skin, self.skins.len());
            require(fits && are_nodes(&node.children), "a node names a missing mesh, skin or child")?;
            if let (Some(mesh), Some(skin)) = (node.mesh, node.skin) {
                let named = *joints_named[mesh].get_or_insert_with(|| joints_needed(&self.meshes[mesh]));
                require(named <= self.skins[skin].joints.len(), "a weight names a joint that its skin lacks")?;
            }
        }
        require(self.root_sets.iter().all(|set| are_nodes(&set.nodes)), "a root set names a missing node")?;
        require(self.find_misplaced_node().is_none(), "the nodes do not form a tree")?;
        let mut textures = self.materials.iter().flat_map(|material| &material.textures);
        require(textures.all(|texture| texture.image < self.images.len()), "a material names a missing image")?;
        for channel in self.clips.iter().flat_map(|clip| &clip.channels) {
            require(within(channel.node, self.nodes.len()), "a channel names a missing node")?;
            require(!channel.times.is_empty() && channel.times.is_sorted(), "a channel's times do not ascend")?;
            let width = match channel.property {
                Property::Translation | Property::Scale => 3,
                Property::Rotation => 4,
                Property::MorphWeights | Property::Other => channel.width(),
            };
            let expected = channel.times.len() * channel.values_per_key() * width;
            require(channel.values.len() == expected, "a channel's values do not match its times")?;
        }
        Ok(())
    }
}
