//! Changes which nodes show which meshes, leaving what a viewer sees as it is.

use std::hash::Hash;

use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec3};
use mesh_core::{Channel, Code, Instances, LocalTransform, MeshId, Node, NodeId, Property, Scene, Trs, Warnings};

use crate::Result;
use crate::posed::InstanceBudget;

/// A hash key that is equal for matrices which differ by rounding alone: the 12 numbers in fixed point, and then the
/// exponents of the linear part and of the translation.
pub fn matrix_key(matrix: &DAffine3) -> [i64; 14] {
    /// The fixed-point steps between 0 and the largest number.
    const STEPS: f64 = (1u64 << 30) as f64;
    /// Moves the points where the exponent changes away from common scales, such as 1 and 0.5.
    const EXPONENT_BIAS: f64 = 1.37;
    let linear = matrix.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
    let exponents =
        [linear, linear.max(matrix.translation.abs().max_element())].map(|it| libm::frexp(it * EXPONENT_BIAS).1);
    let mut key = [0; 14];
    for (at, number) in matrix.to_cols_array().into_iter().enumerate() {
        key[at] = (libm::ldexp(number, -exponents[at / 9]) * STEPS).round() as i64;
    }
    key[12..].copy_from_slice(&exponents.map(i64::from));
    key
}

/// Copies shared meshes until all the nodes of each mesh have the same `key`, so that an edit can treat them
/// differently. Returns, for each mesh, the id of the mesh that it is a copy of (or its own), and one of its nodes.
pub fn split_shared_meshes<K: Eq + Hash>(
    scene: &mut Scene,
    key: impl Fn(&Scene, NodeId) -> K,
) -> Result<Vec<(MeshId, Option<NodeId>)>> {
    let mut meshes: Vec<(MeshId, Option<NodeId>)> = scene.meshes.ids().map(|mesh| (mesh, None)).collect();
    let mut budget = InstanceBudget::of(scene);
    let mut copies = HashMap::default();
    for node in scene.nodes.ids() {
        let Some(mesh) = scene.nodes[node].mesh else { continue };
        let next = if meshes[mesh].1.is_none() { mesh } else { scene.meshes.next_id() };
        let own = *copies.entry((mesh, key(scene, node))).or_insert(next);
        if own == scene.meshes.next_id() {
            budget.spend(mesh, 1)?;
            let copy = scene.meshes[mesh].clone();
            scene.meshes.push(copy);
            meshes.push((mesh, None));
        }
        meshes[own].1.get_or_insert(node);
        scene.nodes[node].mesh = Some(own);
    }
    Ok(meshes)
}

/// Makes the clips drive the morph targets of the nodes `to` as they do those of `from`.
pub fn copy_morph_channels(scene: &mut Scene, from: NodeId, to: &[NodeId]) {
    for clip in &mut scene.clips {
        let driving: Vec<Channel> =
            clip.channels.iter().filter(|it| it.morphed_node() == Some(from)).cloned().collect();
        for channel in driving {
            clip.channels.extend(to.iter().map(|&node| Channel { node: Some(node), ..channel.clone() }));
        }
    }
}

/// Hands the mesh of `node` to new children, one for each of `transforms`.
pub fn move_mesh_to_children(scene: &mut Scene, node: NodeId, transforms: impl Iterator<Item = LocalTransform>) {
    let source = &mut scene.nodes[node];
    let child = Node {
        name: source.name.clone(),
        mesh: source.mesh.take(),
        skin: source.skin.take(),
        morph_weights: std::mem::take(&mut source.morph_weights),
        ..Node::default()
    };
    let children: Vec<NodeId> =
        transforms.map(|it| scene.add_child(node, Node { transform: it, ..child.clone() })).collect();
    copy_morph_channels(scene, node, &children);
    scene.retain_channels(|it| it.morphed_node() != Some(node));
}

/// Gives each instance of the meshes that are `wanted` a node of its own.
pub fn expand_instances(scene: &mut Scene, wanted: impl Fn(MeshId) -> bool, warnings: &mut Warnings) -> Result<()> {
    let mut budget = InstanceBudget::of(scene);
    for node in scene.nodes.ids() {
        let Some(mesh) = scene.nodes[node].mesh.filter(|&mesh| wanted(mesh)) else { continue };
        let Some(instances) = scene.nodes[node].instances.take() else { continue };
        budget.spend(mesh, instances.count)?;
        for attribute in &instances.custom {
            warnings.add(Code::LostAttribute, format!("instances that become nodes lose attribute {}", attribute.name));
        }
        let each = (0..instances.count).map(|it| LocalTransform::Trs(Trs::nearest_to(&instances.matrix(it))));
        move_mesh_to_children(scene, node, each);
    }
    Ok(())
}

/// Removes the `candidates` that have no mesh, attachment or child and are no bone, and then the groups that held only
/// such nodes.
pub fn remove_unused_nodes(scene: &mut Scene, candidates: &[bool]) {
    let is_bone = scene.mark(scene.bones());
    let mut keep = vec![true; scene.nodes.len()];
    for index in scene.descend(&scene.roots()).into_iter().rev() {
        let node = &scene.nodes[index];
        let serves = node.mesh.is_some()
            || node.relies_on_own_axes()
            || is_bone[index]
            || node.children.iter().any(|&it| keep[it]);
        keep[index] = serves || (!candidates[index] && node.children.is_empty());
    }
    scene.retain_nodes(&keep);
}

/// Removes the meshes that have no surfaces, with the channels that morphed them. Returns, for each node,
/// whether it showed one.
pub fn remove_empty_meshes(scene: &mut Scene) -> Vec<bool> {
    let is_emptied = |node: &Node| node.mesh.is_some_and(|mesh| scene.meshes[mesh].surfaces.is_empty());
    let emptied: Vec<bool> = scene.nodes.iter().map(is_emptied).collect();
    scene.retain_meshes(|_, mesh| !mesh.surfaces.is_empty());
    remove_unused_morphing(scene);
    emptied
}

/// Removes the weights and channels of morph targets from whatever has none.
pub fn remove_unused_morphing(scene: &mut Scene) {
    let has_targets: Vec<bool> = scene.meshes.iter().map(|mesh| !mesh.morphs().is_empty()).collect();
    for (id, mesh) in scene.meshes.entries_mut() {
        if !has_targets[id] {
            mesh.morph_weights.clear();
        }
    }
    let morphs: Vec<bool> = scene.nodes.iter().map(|node| node.mesh.is_some_and(|mesh| has_targets[mesh])).collect();
    for (id, node) in scene.nodes.entries_mut() {
        if !morphs[id] {
            node.morph_weights.clear();
        }
    }
    scene.retain_channels(|it| it.morphed_node().is_none_or(|node| morphs[node]));
}

/// Rearranges the morph weights of `mesh`, of its nodes and of their channels: target `i` takes those of `sources[i]`.
pub fn gather_morph_weights(scene: &mut Scene, mesh: MeshId, sources: &[usize]) {
    fn gather<T: Copy + Default>(weights: &[T], sources: &[usize]) -> Vec<T> {
        sources.iter().map(|&source| weights.get(source).copied().unwrap_or_default()).collect()
    }
    let shows: Vec<bool> = scene.nodes.iter().map(|node| node.mesh == Some(mesh)).collect();
    let of_nodes = scene.nodes.iter_mut().filter(|node| node.mesh == Some(mesh)).map(|node| &mut node.morph_weights);
    for weights in of_nodes.chain([&mut scene.meshes[mesh].morph_weights]).filter(|weights| !weights.is_empty()) {
        *weights = gather(weights, sources);
    }
    let channels = scene.clips.iter_mut().flat_map(|clip| &mut clip.channels);
    for channel in
        channels.filter(|it| it.property == Property::MorphWeights && it.node.is_some_and(|node| shows[node]))
    {
        channel.values = channel.values.chunks(channel.width().max(1)).flat_map(|key| gather(key, sources)).collect();
    }
    let single_target = |channel: &Channel| match channel.property {
        Property::MorphWeight(target) if channel.node.is_some_and(|node| shows[node]) => Some(target),
        _ => None,
    };
    scene.retain_channels(|channel| single_target(channel).is_none_or(|target| sources.contains(&target)));
    for channel in scene.channels_mut() {
        if let Some(target) = single_target(channel).and_then(|old| sources.iter().position(|&source| source == old)) {
            channel.property = Property::MorphWeight(target);
        }
    }
}

/// The transform from a mesh's new coordinates back to its old ones: a uniform scale, so that normals stay right, and
/// then a translation.
#[derive(Clone, Copy)]
pub struct MeshFrame {
    pub center: DVec3,
    pub scale: f64,
}

impl MeshFrame {
    fn trs(self) -> Trs {
        Trs { translation: self.center, scale: DVec3::splat(self.scale), ..Trs::IDENTITY }
    }
}

/// What becomes of a named node whose mesh gets a new frame.
#[derive(Clone, Copy, PartialEq)]
pub enum NamedNodes {
    /// It takes the frame into its own transform, if nothing in the scene relies on that.
    MayMove,
    /// It keeps its transform, on which a game may rely, and hands the mesh to a child called `NAME_mesh`.
    Stay,
}

fn mesh_holder_name(parent: &Node) -> String {
    format!("{}_mesh", parent.name)
}

/// Folds the frame of each mesh into the nodes, instances and skins that place it. Meshes that share a skin must have
/// the same frame.
pub fn fold_mesh_frames(scene: &mut Scene, frames: &[Option<MeshFrame>], named_nodes: NamedNodes) {
    let mut needs_own_transform: Vec<bool> =
        scene.nodes.iter().map(|node| node.relies_on_own_axes() || !node.children.is_empty()).collect();
    for node in scene.channels().filter_map(Channel::moved_node).chain(scene.bones()) {
        needs_own_transform[node] = true;
    }
    if named_nodes == NamedNodes::Stay {
        for ((id, node), parent) in scene.nodes.entries().zip(scene.parents()) {
            let is_holder = parent.is_some_and(|parent| node.name == mesh_holder_name(&scene.nodes[parent]));
            needs_own_transform[id] |= !node.name.is_empty() && !is_holder;
        }
    }
    let mut holders = vec![None; scene.nodes.len()];
    let mut skin_frames = vec![None; scene.skins.len()];
    for (index, needs_own_transform) in scene.nodes.ids().zip(needs_own_transform) {
        let node = &mut scene.nodes[index];
        let Some(frame) = node.mesh.and_then(|mesh| frames[mesh]) else { continue };
        match (node.skin, &mut node.instances) {
            (Some(skin), _) => skin_frames[skin] = Some(frame),
            (None, Some(instances)) => fold_into_instances(instances, frame),
            (None, None) if needs_own_transform => {
                holders[index] = Some(fold_into_new_child(scene, index, frame, named_nodes))
            }
            (None, None) => match &mut node.transform {
                LocalTransform::Matrix(matrix) => *matrix *= frame.trs().matrix(),
                LocalTransform::Trs(trs) => {
                    trs.translation = trs.matrix().transform_point3(frame.center);
                    trs.scale *= frame.scale;
                }
            },
        }
    }
    for channel in scene.channels_mut() {
        channel.node = channel.morphed_node().and_then(|node| holders[node]).or(channel.node);
    }
    for (skin, frame) in scene.skins.iter_mut().zip(skin_frames) {
        let Some(frame) = frame else { continue };
        for inverse_bind in &mut skin.inverse_binds {
            *inverse_bind *= frame.trs().matrix();
        }
    }
}

fn fold_into_instances(instances: &mut Instances, frame: MeshFrame) {
    let all = 0..instances.count;
    instances.translations =
        all.clone().map(|it| instances.matrix(it).transform_point3(frame.center).as_vec3()).collect();
    instances.scales = all.map(|it| instances.scales.get(it).unwrap_or(&Vec3::ONE) * frame.scale as f32).collect();
}

/// Children, clips and cameras rely on the node's own transform, so the frame goes below it.
fn fold_into_new_child(scene: &mut Scene, parent: NodeId, frame: MeshFrame, named_nodes: NamedNodes) -> NodeId {
    let node = &mut scene.nodes[parent];
    let is_named = named_nodes == NamedNodes::Stay && !node.name.is_empty();
    if is_named && let Some(mesh) = node.mesh.map(|mesh| &mut scene.meshes[mesh]) {
        // The surfaces of a mesh without a name are called after its node, and must not be called after the child.
        if mesh.name.is_empty() && mesh.surfaces.iter().all(|surface| surface.name == node.name) {
            mesh.name.clone_from(&node.name);
        }
    }
    let child = Node {
        name: if is_named { mesh_holder_name(node) } else { String::new() },
        mesh: node.mesh.take(),
        morph_weights: std::mem::take(&mut node.morph_weights),
        transform: LocalTransform::Trs(frame.trs()),
        ..Node::default()
    };
    scene.add_node(Some(parent), child)
}
