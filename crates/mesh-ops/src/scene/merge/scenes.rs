//! Adds scenes to another. Each costs in proportion to its own size, however many came before it.

use mesh_core::{Appender, RootSet, RootSetId, Scene, Warnings};

use super::clips::Clips;
use super::skeletons::Skeletons;
use crate::animation::attach_clips::reframe_bones;
use crate::geometry::gen_normals;

/// Adds all that the `others` hold to `scene`, and shows what any showed. Equal materials, textures and images
/// are listed once. With `unite_bones`, a bone is replaced by one of its name in an earlier scene.
/// Returns how many were.
pub fn append(scene: &mut Scene, others: Vec<Scene>, unite_bones: bool, warnings: &mut Warnings) -> usize {
    give_root_set(scene);
    let mut skeletons = unite_bones.then(|| Skeletons::of(scene));
    let first_rig = (unite_bones && !scene.skins.is_empty()).then(|| rig_of(scene));
    let mut clips = Clips::of(scene);
    let mut appender = Appender::new(scene);
    for mut other in others {
        give_root_set(&mut other);
        if scene.flat_without_normals != other.flat_without_normals {
            store_flat_normals(scene);
            store_flat_normals(&mut other);
        }
        if let Some(rig) = &first_rig
            && !other.skins.is_empty()
        {
            reframe_bones(&mut other, rig);
        }
        let first_node = scene.nodes.len();
        let first_skin = scene.skins.len();
        if let Some(skeletons) = &mut skeletons {
            skeletons.add_nodes(&other);
        }
        let first_clip = scene.clips.len();
        let shown = scene.root_sets.len() + other.default_root_set.map_or(0, RootSetId::index);
        appender.append(scene, other);
        // What the other scene showed joins the default root set, and its further sets stay as they are.
        let shown = scene.root_sets.remove(shown);
        scene.root_sets[*scene.default_root_set.get_or_insert(RootSetId(0))].nodes.extend(shown.nodes);
        let mut new_clips = scene.clips.split_off(first_clip);
        if let Some(skeletons) = &mut skeletons {
            skeletons.unite(scene, first_node, first_skin, &mut new_clips, warnings);
        }
        clips.add(scene, new_clips, warnings);
    }
    scene.stored_bounds = None;
    scene.rebuilt = true;
    skeletons.map_or(0, |skeletons| skeletons.finish(scene))
}

/// `scene` with only its bones and the nodes above them.
fn rig_of(scene: &Scene) -> Scene {
    let mut rig = scene.clone();
    rig.retain_nodes(&scene.with_ancestors(scene.mark(scene.bones())));
    rig
}

fn give_root_set(scene: &mut Scene) {
    scene.place_meshes();
    if scene.root_sets.is_empty() {
        let is_level = scene.mark(scene.level_nodes());
        let nodes = scene.roots().into_iter().filter(|&root| !is_level[root]).collect();
        scene.root_sets.push(RootSet { nodes, ..RootSet::default() });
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
