//! Skin deformers. A skin's joints are the bones of its clusters, and then the mesh's own node if some position has no
//! weight, since FBX leaves such a position to that node.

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
    joint_of_cluster: Vec<Option<u16>>,
}

impl<'a> Binding<'a> {
    fn of(mesh: &'a ufbx::Mesh) -> Result<Option<Self>> {
        let Some(deformer) = mesh.skin_deformers.iter().find(|it| !it.clusters.is_empty()) else { return Ok(None) };
        if deformer.clusters.len() >= usize::from(u16::MAX) {
            return Err(Error::new(ErrorKind::TooLarge, format!("a skin has {} bones", deformer.clusters.len())));
        }
        let (mut bones, mut joints) = (Vec::new(), HashMap::default());
        let joint = |cluster: &'a ufbx::SkinCluster| {
            let node = node_index(cluster.bone_node.as_ref()?)?;
            Some(*joints.entry(node).or_insert_with(|| {
                bones.push((node, cluster));
                bones.len() as u16 - 1
            }))
        };
        let joint_of_cluster = (&deformer.clusters).into_iter().map(joint).collect();
        Ok(Some(Self { deformer, bones, joint_of_cluster }))
    }

    fn influences(&self, position: usize) -> impl Iterator<Item = (u16, f32)> {
        let row =
            self.deformer.vertices.get(position).map_or(0..0, |it| it.weight_begin..it.weight_begin + it.num_weights);
        let all = row.map(|at| &self.deformer.weights[at as usize]);
        let all = all.filter_map(|it| Some((self.joint_of_cluster[it.cluster_index as usize]?, it.weight as f32)));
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
    let slots = budget.spend(mesh.vertices.len(), 6 * per_position)? / 6;
    let (mut joints, mut values) = (vec![0; slots], vec![0.0; slots]);
    for (position, (joints, values)) in joints.chunks_mut(per_position).zip(values.chunks_mut(per_position)).enumerate()
    {
        let mut used = 0;
        for (joint, weight) in binding.influences(position) {
            let slot = joints[..used].iter().position(|&known| known == joint).unwrap_or(used);
            (joints[slot], used) = (joint, used.max(slot + 1));
            values[slot] += weight;
        }
        if used == 0 {
            (joints[0], values[0]) = (binding.bones.len() as u16, 1.0);
        }
    }
    Ok(Some(Weights { per_position, bones: joints.into(), values: values.into() }))
}

/// The skin of `mesh` under the node `holder`, for positions that are relative to `origin`.
pub fn skin(mesh: &ufbx::Mesh, holder: NodeId, origin: DVec3) -> Result<Option<Skin>> {
    let Some(binding) = Binding::of(mesh)? else { return Ok(None) };
    let joint = |&(node, cluster): &(NodeId, &ufbx::SkinCluster)| {
        (node, matrix(&cluster.geometry_to_bone) * DAffine3::from_translation(origin))
    };
    let needs_holder = (0..mesh.vertices.len()).any(|position| binding.influences(position).next().is_none());
    let (joints, inverse_binds): (Vec<NodeId>, Vec<DAffine3>) =
        binding.bones.iter().map(joint).chain(needs_holder.then_some((holder, DAffine3::IDENTITY))).unzip();
    if !inverse_binds.iter().flat_map(DAffine3::to_cols_array).all(|number| (number as f32).is_finite()) {
        return Err(Error::invalid("a bind matrix is not finite"));
    }
    Ok(Some(Skin { name: binding.deformer.element.name.to_string(), bones: joints, inverse_binds, ..Skin::default() }))
}

/// Makes joints of the bones that no cluster names, such as sockets and the ends of chains, so that they outlive a
/// format that keeps only joints. One below a joint joins that joint's skin; the others get a skin of their own.
pub fn add_unweighted_bones(file: &ufbx::Scene, scene: &mut Scene) {
    let mut places = HashMap::default();
    for (index, skin) in scene.skins.iter().enumerate() {
        skin.bones
            .iter()
            .zip(&skin.inverse_binds)
            .for_each(|(&node, &bind)| _ = places.entry(node).or_insert((index, bind)));
    }
    let (parents, mut loose) = (scene.parents(), Vec::new());
    // The file lists parents before their children.
    for bone in file.nodes.iter().filter(|node| node.bone.is_some()).filter_map(|node| node_index(node)) {
        if places.contains_key(&bone) {
            continue;
        }
        let above = parents[bone].and_then(|parent| places.get(&parent).copied());
        match above.filter(|&(skin, _)| scene.skins[skin].bones.len() < usize::from(u16::MAX)) {
            Some((skin, above)) => {
                let inverse_bind = inverse_or_identity(&scene.nodes[bone].transform.matrix()) * above;
                scene.skins[skin].bones.push(bone);
                scene.skins[skin].inverse_binds.push(inverse_bind);
                places.insert(bone, (skin, inverse_bind));
            }
            None => loose.push(bone),
        }
    }
    if !loose.is_empty() {
        scene.skins.push(Skin::bound_at(loose, &scene.world_transforms()));
    }
}
