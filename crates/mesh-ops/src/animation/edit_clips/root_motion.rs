//! Makes a character walk on the spot.
//!
//! The travel is in the translations of the skeleton's *trunk*: the hips, which are the lowest node above all the bones
//! that weight a vertex, and the nodes above those. A node above the hips exists only to carry the character, so it is
//! held where it starts. The hips also sway, so they lose only their steady travel from the first key to the last.
//! Heights and rotations stay.

use glam::{DAffine3, DMat3, DVec3};
use mesh_core::{Axis, Channel, Interpolation, NodeId, Property, Scene};

use crate::Selection;
use crate::animation::reduce::start_of;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Carrier,
    Hips,
}

/// Removes the horizontal travel from the chosen `clips`. Returns, for each of those, the distance in scene units from
/// where it started to where it ended.
pub fn remove_root_motion(scene: &mut Scene, clips: &Selection) -> Vec<f64> {
    let up = DVec3::AXES[scene.space.up.unwrap_or(Axis::Y) as usize];
    let parents = scene.parents();
    let roles = roles(scene, &parents);
    let mut distances = Vec::new();
    for number in clips.numbers(scene.clips.len()) {
        let mut posed = Scene { nodes: scene.nodes.clone(), meshes: scene.meshes.clone(), ..Scene::default() };
        posed.play(&scene.clips[number], start_of(&scene.clips[number]));
        let worlds = posed.world_transforms();
        let mut travel = DVec3::ZERO;
        for channel in scene.clips[number].channels.iter_mut().filter(|it| it.property == Property::Translation) {
            let Some((node, role)) = channel.node.and_then(|node| Some((node, roles[node]?))) else { continue };
            let to_world = parents[node].map_or(DAffine3::IDENTITY, |parent| worlds[parent]).matrix3;
            if to_world.inverse().is_finite() {
                travel += to_world * hold(channel, role, &to_world, up);
            }
        }
        distances.push(travel.length());
    }
    distances
}

fn roles(scene: &Scene, parents: &[Option<NodeId>]) -> Vec<Option<Role>> {
    let order = scene.descend(&scene.roots());
    let mut roles = vec![None; scene.nodes.len()];
    let mut is_weighting = vec![false; scene.nodes.len()];
    for (mesh, skin) in scene.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)) {
        for weights in scene.meshes[mesh].surfaces.iter().filter_map(|surface| surface.weights.as_ref()) {
            for (bone, _) in (0..weights.count()).flat_map(|row| weights.of(row)) {
                is_weighting[scene.skins[skin].bones[usize::from(bone)]] = true;
            }
        }
    }
    if !is_weighting.contains(&true) {
        // Without a skinned mesh, the nodes that clips move stand for the bones.
        is_weighting = scene.mark(scene.channels().filter_map(Channel::moved_node));
    }
    let leads_to_bones = scene.with_ancestors(is_weighting.clone());
    let is_bone = scene.mark(scene.bones());
    let is_moved = scene.moved_by_clips();
    // Whether the trunk goes on below each node.
    let mut goes_on = vec![false; scene.nodes.len()];
    for node in order {
        if !leads_to_bones[node] || parents[node].is_some_and(|parent| !goes_on[parent]) {
            continue;
        }
        let branches = scene.nodes[node].children.iter().filter(|&&child| leads_to_bones[child]).count();
        // A still group that is no bone may hold several characters.
        let is_group = !is_bone[node] && !is_moved[node];
        goes_on[node] = is_group || (branches == 1 && !is_weighting[node]);
        roles[node] = Some(if goes_on[node] { Role::Carrier } else { Role::Hips });
    }
    roles
}

/// Takes the travel out of a translation channel, and returns it in the coordinates of the channel.
fn hold(channel: &mut Channel, role: Role, to_world: &DMat3, up: DVec3) -> DVec3 {
    let from_world = to_world.inverse();
    let horizontal = |vector: DVec3| from_world * (*to_world * vector).reject_from_normalized(up);
    let times = channel.times.clone();
    let [first_time, last_time] = [times[0], times[times.len() - 1]];
    let [first, last] = [first_time, last_time].map(|time| DVec3::from_slice(channel.sample(time, &mut [0.0; 3])));
    let travel = horizontal(last - first);
    let velocity = if first_time < last_time { travel / f64::from(last_time - first_time) } else { DVec3::ZERO };
    let per_key = channel.values_per_key();
    let is_spline = channel.interpolation == Interpolation::Cubic;
    for (row, numbers) in channel.values.edit().as_chunks_mut::<3>().0.iter_mut().enumerate() {
        let value = glam::Vec3::from(*numbers).as_dvec3();
        let is_tangent = is_spline && row % per_key != 1;
        let removed = match (role, is_tangent) {
            (Role::Carrier, false) => horizontal(value - first),
            (Role::Carrier, true) => horizontal(value),
            (Role::Hips, false) => velocity * f64::from(times[row / per_key] - first_time),
            (Role::Hips, true) => velocity,
        };
        *numbers = (value - removed).as_vec3().into();
    }
    travel
}
