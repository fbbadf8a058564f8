//! Makes a pose the one in which the bones deform nothing.

use glam::DAffine3;
use mesh_core::{LocalTransform, NodeId, Scene};
use mesh_geom::parallel::Jobs;

use crate::animation::pose::{self, Pose};
use crate::hierarchy::lengths::{self, Factors};
use crate::hierarchy::{flatten, placing};
use crate::{Error, Result, Selection, posed};

/// The shape that is bound to the pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// What the old skin makes of the mesh in that pose.
    Posed,
    /// The mesh's own, where its node puts it. The old bind matrices are disregarded.
    Stored,
}

/// Stores `pose` in the nodes and binds every skin there. Skinned meshes end in world space, on nodes without a
/// transform. Clips move the bones as they did.
pub fn rebind(scene: &mut Scene, pose: &Pose, shape: Shape) -> Result<()> {
    store_pose(scene, pose)?;
    let worlds = scene.world_transforms();
    if let Some(&bone) = scene.bones().iter().find(|&&bone| !worlds[bone].inverse().is_finite()) {
        let name = &scene.nodes[bone].name;
        return Err(Error::refused(format!(
            "bone '{name}' has a scale of 0 in that pose, so nothing can be bound to it"
        )));
    }
    Selection::ALL.unshare(scene);
    let users = placing::split_shared_meshes(scene, |scene, node| {
        scene.nodes[node].skin.map(|skin| (skin, placing::matrix_key(&worlds[node])))
    })?;
    let bones: Vec<Vec<DAffine3>> = scene.skins.iter().map(|skin| skin.matrices(&worlds)).collect();
    let skins: Vec<_> = users.iter().map(|&(_, node)| Some((node?, scene.nodes[node?].skin?))).collect();
    lengths::scale_volumes(scene, |mesh, _, surface| match skins[mesh] {
        Some((_, skin)) if shape == Shape::Posed && surface.weights.is_some() => Factors::of_skin(&bones[skin]),
        Some((node, _)) => Factors::of_positions(lengths::mean_scale(&worlds[node])),
        None => Factors::ONE,
    });
    let results = scene.meshes.iter_mut().zip(users).par_map(|(mesh, (_, node))| {
        let Some((node, skin)) = node.and_then(|node| Some((node, scene.nodes[node].skin?))) else { return Ok(()) };
        for surface in &mut mesh.surfaces {
            if shape == Shape::Posed && surface.weights.is_some() {
                surface.skin(&bones[skin]);
            } else {
                surface.transform(&worlds[node]);
            }
            posed::require_finite(surface)?;
        }
        Ok(())
    });
    results.collect::<Result<()>>()?;
    for skin in &mut scene.skins {
        skin.inverse_binds = skin.bones.iter().map(|&bone| worlds[bone].inverse()).collect();
    }
    free_meshes(scene, &worlds);
    scene.stored_bounds = None;
    Ok(())
}

/// Makes `pose` the stored one, without changing what any clip shows.
fn store_pose(scene: &mut Scene, pose: &Pose) -> Result<()> {
    /// A node whose matrix changes by no more than this keeps its transform.
    const UNMOVED: f64 = 1e-9;
    let mut posed = scene.clone();
    pose::apply_pose(&mut posed, pose)?;
    for (node, new) in scene.nodes.ids().zip(posed.nodes) {
        if !new.transform.matrix().abs_diff_eq(scene.nodes[node].transform.matrix(), UNMOVED) {
            flatten::hold_stored_pose(scene, node);
            scene.nodes[node].transform = new.transform;
        }
    }
    Ok(())
}

/// Viewers ignore the transform of a skinned mesh's node and some engines do not, so it must have none. A mesh that
/// can be hidden or is a level of detail stays under the node that decides that.
fn free_meshes(scene: &mut Scene, worlds: &[DAffine3]) {
    let is_switched = scene.switched_nodes();
    let is_off =
        |&node: &NodeId| scene.nodes[node].skin.is_some() && worlds[node] != DAffine3::IDENTITY && !is_switched[node];
    let mut off: Vec<NodeId> = scene.nodes.ids().filter(is_off).collect();
    if off.is_empty() {
        return;
    }
    let is_bone = scene.mark(scene.bones());
    let is_moved = scene.moved_by_clips();
    for node in &mut off {
        if is_bone[*node]
            || is_moved[*node]
            || scene.nodes[*node].relies_on_own_axes()
            || !scene.nodes[*node].children.is_empty()
        {
            placing::move_mesh_to_children(scene, *node, [LocalTransform::default()].into_iter());
            *node = NodeId(scene.nodes.len() - 1);
        }
    }
    let mut parents = scene.parents();
    for node in off {
        parents[node] = None;
        scene.nodes[node].transform = LocalTransform::default();
    }
    scene.set_parents(&parents);
}
