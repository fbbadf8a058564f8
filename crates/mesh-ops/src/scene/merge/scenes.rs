//! Adds scenes to another. Each costs in proportion to its own size, however many came before it.

use mesh_core::{ObjectKind, RootSet, RootSetId, Scene, Warnings};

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
        other.remap_references(|reference| match reference.kind {
            ObjectKind::Node | ObjectKind::Mesh | ObjectKind::Skin => {
                Some(reference.index + scene.count(reference.kind))
            }
            _ => Some(reference.index),
        });
        let shown = other.root_sets.remove(other.default_root_set.map_or(0, RootSetId::index));
        scene.root_sets[*scene.default_root_set.get_or_insert(RootSetId(0))].nodes.extend(shown.nodes);
        scene.root_sets.extend(other.root_sets);
        scene.nodes.extend(other.nodes);
        scene.meshes.extend(other.meshes);
        scene.skins.extend(other.skins);
        scene.joints.extend(other.joints);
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
        let nodes = scene.roots();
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
