//! Adds scenes to another. Each costs in proportion to its own size, however many came before it.

use mesh_core::{RootSet, Scene, Warnings};

use super::clips::Clips;
use super::skeletons::Skeletons;
use crate::geometry::gen_normals;

/// Adds all that the `others` hold to `scene`, and shows what any showed. Their surfaces must refer to the materials
/// of `scene`. With `unite_bones`, a bone gives way to one of its name in an earlier scene; returns how many did.
pub fn append(scene: &mut Scene, others: Vec<Scene>, unite_bones: bool, warnings: &mut Warnings) -> usize {
    give_root_set(scene);
    let mut skeletons = unite_bones.then(|| Skeletons::of(scene));
    let mut clips = Clips::of(scene);
    for mut other in others {
        give_root_set(&mut other);
        if scene.flat_without_normals != other.flat_without_normals {
            store_flat_normals(scene);
            store_flat_normals(&mut other);
        }
        let (first_node, first_skin) = (scene.nodes.len(), scene.skins.len());
        if let Some(skeletons) = &mut skeletons {
            skeletons.add_nodes(&other);
        }
        shift_numbers(&mut other, scene);
        let shown = other.root_sets.remove(other.default_root_set.unwrap_or(0));
        scene.root_sets[*scene.default_root_set.get_or_insert(0)].nodes.extend(shown.nodes);
        scene.root_sets.extend(other.root_sets);
        scene.nodes.extend(other.nodes);
        scene.meshes.extend(other.meshes);
        scene.skins.extend(other.skins);
        if let Some(skeletons) = &mut skeletons {
            skeletons.unite(scene, first_node, first_skin, &mut other.clips, warnings);
        }
        clips.add(scene, other.clips, warnings);
    }
    scene.stored_bounds = None;
    scene.rebuilt = true;
    skeletons.map_or(0, |skeletons| skeletons.finish(scene))
}

fn give_root_set(scene: &mut Scene) {
    scene.place_meshes();
    if scene.root_sets.is_empty() {
        scene.root_sets.push(RootSet { nodes: scene.roots(), ..RootSet::default() });
    }
}

/// Makes explicit the flat shading that a scene's format implies, since the joined scene cannot imply it for a part.
fn store_flat_normals(scene: &mut Scene) {
    if std::mem::take(&mut scene.flat_without_normals) {
        for mesh in &mut scene.meshes {
            gen_normals::supply_missing(mesh.surfaces.iter_mut().collect(), true);
        }
    }
}

/// Makes the references within `other` right for when its objects follow those of `scene`.
fn shift_numbers(other: &mut Scene, scene: &Scene) {
    let lists = (other.nodes.iter_mut().map(|node| &mut node.children))
        .chain(other.root_sets.iter_mut().map(|set| &mut set.nodes))
        .chain(other.skins.iter_mut().map(|skin| &mut skin.joints));
    let animated = other.clips.iter_mut().flat_map(|clip| &mut clip.channels).flat_map(|channel| &mut channel.node);
    for node in lists.flatten().chain(animated) {
        *node += scene.nodes.len();
    }
    for node in &mut other.nodes {
        node.mesh = node.mesh.map(|mesh| mesh + scene.meshes.len());
        node.skin = node.skin.map(|skin| skin + scene.skins.len());
    }
}
