//! Bakes the hierarchy into world space, in a way that a format with nodes can still animate.
//!
//! Each mesh ends on a root node without a transform. Bones, animated nodes, cameras, lights and sockets keep their
//! places in the world. A mesh that such a node moved is skinned to it instead.

use glam::DAffine3;
use mesh_core::{LocalTransform, MeshId, Node, NodeId, Scene, Skin, Warnings};

use super::rebase::{Goal, rebase};
use crate::geometry::weights;
use crate::hierarchy::placing;
use crate::{Error, Result};

/// Moves all geometry into world space, and removes the groups that then do nothing.
pub fn bake(scene: &mut Scene, warnings: &mut Warnings) -> Result<()> {
    placing::expand_instances(scene, |_| true, warnings)?;
    separate_meshes_and_attachments(scene);
    skin_to_carriers(scene)?;
    let frames = skin_frames(scene);
    rebase(scene, Goal::World(&frames), &[])?;
    remove_groups(scene);
    Ok(())
}

/// For each skin, where its topmost bone puts the mesh in the world.
pub fn skin_frames(scene: &Scene) -> Vec<DAffine3> {
    let worlds = scene.world_transforms();
    let mut ranks = vec![0; scene.nodes.len()];
    for (rank, node) in scene.descend(&scene.roots()).into_iter().enumerate() {
        ranks[node] = rank;
    }
    let frame = |skin: &Skin| {
        let topmost = skin.bones.iter().zip(skin.matrices(&worlds)).min_by_key(|&(&bone, _)| ranks[bone]);
        topmost.map(|(_, matrix)| matrix).filter(|it| it.inverse().is_finite()).unwrap_or(DAffine3::IDENTITY)
    };
    scene.skins.iter().map(frame).collect()
}

/// For each node, whether it is a bone or a clip moves it.
fn moving_nodes(scene: &Scene) -> Vec<bool> {
    scene.moved_by_clips().into_iter().zip(scene.mark(scene.bones())).map(|(moved, is_bone)| moved || is_bone).collect()
}

/// Only a node without a transform can hold a mesh in world space. So a moving node hands its mesh to a child, and a
/// static node with a mesh or children hands over its camera, light and colliders.
fn separate_meshes_and_attachments(scene: &mut Scene) {
    for (index, moves) in scene.nodes.ids().zip(moving_nodes(scene)) {
        let node = &scene.nodes[index];
        if moves && node.mesh.is_some() {
            placing::move_mesh_to_children(scene, index, [LocalTransform::default()].into_iter());
        } else if node.body.is_some() {
            // A rigid body keeps its place with its colliders.
        } else if !moves && node.relies_on_own_axes() && (node.mesh.is_some() || !node.children.is_empty()) {
            scene.move_attachments_to_child(index, LocalTransform::default());
        }
    }
}

/// Skins each rigid mesh below a moving node to that node, so that it still moves once it is in world space.
fn skin_to_carriers(scene: &mut Scene) -> Result<()> {
    // The moving node above each, with the transform from its space to that one's.
    let moves = moving_nodes(scene);
    let mut carriers = vec![None::<(NodeId, DAffine3)>; scene.nodes.len()];
    for node in scene.descend(&scene.roots()) {
        let above = if moves[node] { Some((node, DAffine3::IDENTITY)) } else { carriers[node] };
        for &child in &scene.nodes[node].children {
            carriers[child] = above.map(|(carrier, frame)| (carrier, frame * scene.nodes[child].transform.matrix()));
        }
    }
    let carrier =
        |node: &Node, index: NodeId| if node.mesh.is_some() && node.skin.is_none() { carriers[index] } else { None };
    let users = placing::split_shared_meshes(scene, |scene, node| carrier(&scene.nodes[node], node).is_some())?;
    for (mesh, (_, node)) in scene.meshes.iter_mut().zip(users) {
        if node.is_some_and(|node| carrier(&scene.nodes[node], node).is_some()) {
            for it in &mut mesh.surfaces {
                if it.has_splats() {
                    let cause = "has Gaussian splats that a clip moves, and no viewer skins those";
                    return Err(Error::refused(format!("surface '{}' {cause}", it.name)));
                }
                it.weights = Some(weights::rigid(0, it.positions.len()));
            }
        }
    }
    for (index, node) in scene.nodes.entries_mut() {
        if let Some((bone, frame)) = carrier(node, index) {
            node.skin = Some(scene.skins.next_id());
            scene.skins.push(Skin { bones: vec![bone], inverse_binds: vec![frame], ..Skin::default() });
        }
    }
    Ok(())
}

/// Removes the static nodes without a transform that only group others, whose children move up.
fn remove_groups(scene: &mut Scene) {
    let moves = moving_nodes(scene);
    let leads_to_bone = scene.with_ancestors(scene.mark(scene.bones()));
    let is_switch = scene.switches();
    let is_switched = scene.switched_nodes();
    let stays_parent = |(id, node): (NodeId, &Node)| {
        // The bones of a skin need a common root.
        let is_fork = node.children.iter().filter(|&&child| leads_to_bone[child]).count() > 1;
        moves[id] || is_switch[id] || is_fork || node.transform.matrix() != DAffine3::IDENTITY
    };
    let stays_parent: Vec<bool> = scene.nodes.entries().map(stays_parent).collect();
    let mut parents = vec![None; scene.nodes.len()];
    for node in scene.descend(&scene.roots()) {
        let above = if stays_parent[node] { Some(node) } else { parents[node] };
        for &child in &scene.nodes[node].children {
            parents[child] = above;
        }
    }
    let mut keep = stays_parent.clone();
    for (index, node) in scene.nodes.iter().enumerate() {
        keep[index] |= node.mesh.is_some() || node.children.is_empty();
        let is_skinned = |mesh: MeshId| scene.meshes[mesh].surfaces.iter().all(|surface| surface.weights.is_some());
        if !stays_parent[index] && !is_switched[index] && node.skin.is_some() && node.mesh.is_some_and(is_skinned) {
            parents[index] = None;
        }
    }
    scene.set_parents(&parents);
    scene.retain_nodes(&keep);
}
