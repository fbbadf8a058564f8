//! Skin deformers. A skin's bones are those of its clusters, followed by the mesh's own node if
//! some position has no weight, since in FBX such a position moves with that node.

use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use mesh_core::{Code, NodeId, Scene, Skin, Warnings, Weights, inverse_or_identity};

use super::{matrix, node_index};
use crate::budget::Budget;
use crate::{Error, ErrorKind, Result};

struct Binding<'a> {
    deformer: &'a ufbx::SkinDeformer,
    /// Each bone once, with its first cluster.
    bones: Vec<(NodeId, &'a ufbx::SkinCluster)>,
    /// For each cluster, its index into `bones`.
    bone_of_cluster: Vec<Option<u16>>,
}

impl<'a> Binding<'a> {
    fn of(mesh: &'a ufbx::Mesh) -> Result<Option<Self>> {
        let Some(deformer) = mesh.skin_deformers.iter().find(|skin| !skin.clusters.is_empty()) else { return Ok(None) };
        if deformer.clusters.len() >= usize::from(u16::MAX) {
            return Err(Error::new(ErrorKind::TooLarge, format!("a skin has {} bones", deformer.clusters.len())));
        }
        let mut bones = Vec::new();
        let mut bone_of_node = HashMap::default();
        let bone_index = |cluster: &'a ufbx::SkinCluster| {
            let node = node_index(cluster.bone_node.as_ref()?)?;
            Some(*bone_of_node.entry(node).or_insert_with(|| {
                bones.push((node, cluster));
                bones.len() as u16 - 1
            }))
        };
        let bone_of_cluster = (&deformer.clusters).into_iter().map(bone_index).collect();
        Ok(Some(Self { deformer, bones, bone_of_cluster }))
    }

    fn influences(&self, position: usize) -> impl Iterator<Item = (u16, f32)> {
        let row = self
            .deformer
            .vertices
            .get(position)
            .map_or(0..0, |vertex| vertex.weight_begin..vertex.weight_begin + vertex.num_weights);
        let all = row.map(|at| &self.deformer.weights[at as usize]);
        let all =
            all.filter_map(|entry| Some((self.bone_of_cluster[entry.cluster_index as usize]?, entry.weight as f32)));
        all.filter(|&(_, weight)| weight > 0.0 && weight.is_finite())
    }
}

pub fn weights(mesh: &ufbx::Mesh, budget: &Budget, place: &str, warnings: &mut Warnings) -> Result<Option<Weights>> {
    let Some(binding) = Binding::of(mesh)? else { return Ok(None) };
    if mesh.skin_deformers.iter().filter(|deformer| !deformer.clusters.is_empty()).count() > 1 {
        warnings.add_at(Code::IgnoredInput, place, "it has several skins, and only the first is read");
    }
    if binding.deformer.vertices.iter().any(|vertex| vertex.dq_weight > 0.0) {
        warnings.add_at(Code::IgnoredInput, place, "its dual-quaternion skinning is read as linear");
    }
    let per_position = binding.deformer.max_weights_per_vertex.max(1).next_multiple_of(4);
    const SLOT_BYTES: usize = size_of::<u16>() + size_of::<f32>();
    let slots = budget.spend(mesh.vertices.len(), SLOT_BYTES * per_position)? / SLOT_BYTES;
    let mut bones = vec![0; slots];
    let mut values = vec![0.0; slots];
    for (position, (bones, values)) in bones.chunks_mut(per_position).zip(values.chunks_mut(per_position)).enumerate() {
        let mut used = 0;
        for (bone, weight) in binding.influences(position) {
            let slot = bones[..used].iter().position(|&known| known == bone).unwrap_or(used);
            bones[slot] = bone;
            used = used.max(slot + 1);
            values[slot] += weight;
        }
        if used == 0 {
            bones[0] = binding.bones.len() as u16;
            values[0] = 1.0;
        }
    }
    Ok(Some(Weights { per_position, bones: bones.into(), values: values.into() }))
}

/// The skin of `mesh` on `mesh_node`, for positions that are relative to `origin`.
pub fn skin(mesh: &ufbx::Mesh, mesh_node: NodeId, origin: DVec3) -> Result<Option<Skin>> {
    let Some(binding) = Binding::of(mesh)? else { return Ok(None) };
    let bone = |&(node, cluster): &(NodeId, &ufbx::SkinCluster)| {
        (node, matrix(&cluster.geometry_to_bone) * DAffine3::from_translation(origin))
    };
    let needs_mesh_node = (0..mesh.vertices.len()).any(|position| binding.influences(position).next().is_none());
    let (bones, inverse_binds): (Vec<NodeId>, Vec<DAffine3>) =
        binding.bones.iter().map(bone).chain(needs_mesh_node.then_some((mesh_node, DAffine3::IDENTITY))).unzip();
    if !inverse_binds.iter().flat_map(DAffine3::to_cols_array).all(|number| (number as f32).is_finite()) {
        return Err(Error::invalid("a bind matrix is not finite"));
    }
    Ok(Some(Skin { name: binding.deformer.element.name.to_string(), bones, inverse_binds, ..Skin::default() }))
}

/// Adds the bones that no cluster names, such as sockets and chain ends, to a skin, so that they
/// survive in formats that keep only a skin's bones. Each is added to its parent's skin; those
/// without one get a new skin.
pub fn add_unweighted_bones(file: &ufbx::Scene, scene: &mut Scene) {
    let mut skin_and_bind_of = HashMap::default();
    for (index, skin) in scene.skins.iter().enumerate() {
        for (&node, &inverse_bind) in skin.bones.iter().zip(&skin.inverse_binds) {
            skin_and_bind_of.entry(node).or_insert((index, inverse_bind));
        }
    }
    let parents = scene.parents();
    let mut without_skin = Vec::new();
    // The file lists parents before their children.
    for bone in file.nodes.iter().filter(|node| node.bone.is_some()).filter_map(|node| node_index(node)) {
        if skin_and_bind_of.contains_key(&bone) {
            continue;
        }
        let parent_bind = parents[bone].and_then(|parent| skin_and_bind_of.get(&parent).copied());
        match parent_bind.filter(|&(skin, _)| scene.skins[skin].bones.len() < usize::from(u16::MAX)) {
            Some((skin, parent_bind)) => {
                let inverse_bind = inverse_or_identity(&scene.nodes[bone].transform.matrix()) * parent_bind;
                scene.skins[skin].bones.push(bone);
                scene.skins[skin].inverse_binds.push(inverse_bind);
                skin_and_bind_of.insert(bone, (skin, inverse_bind));
            }
            None => without_skin.push(bone),
        }
    }
    if !without_skin.is_empty() {
        scene.skins.push(Skin::bound_at(without_skin, &scene.world_transforms()));
    }
}
