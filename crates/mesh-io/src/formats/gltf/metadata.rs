//! Empties the XMP metadata packets of objects that an edit has removed.

use std::borrow::Cow;

use foldhash::HashSet;
use mesh_core::{Carried, Scene};
use serde_json::json;

use super::carried::{Document, Original};
use super::extensions::XMP;
use super::json::index_in;

/// Empties each packet of `KHR_xmp_json_ld` that described something in the scene as it was `before`, and describes
/// nothing in `scene`, so that no word about a removed object stays in the file.
///
/// Scenes and images may have packets too, so the others keep their indices.
pub fn prune_metadata(scene: &mut Scene, before: &Scene) {
    let Some(document) = scene.carried.get::<Document>() else { return };
    let was_used = used_packets(before, document);
    let is_used = used_packets(scene, document);
    if was_used.is_subset(&is_used) {
        return;
    }
    let mut document = document.clone();
    for index in was_used.difference(&is_used) {
        let extensions = document.root.get_mut("extensions");
        if let Some(packet) = extensions.and_then(|all| all.pointer_mut(&format!("/{XMP}/packets/{index}"))) {
            *packet = json!({});
        }
    }
    scene.carried = Carried::new(document);
}

fn used_packets(scene: &Scene, document: &Document) -> HashSet<usize> {
    let described = (scene.nodes.iter().map(|node| &node.carried))
        .chain(scene.meshes.iter().map(|mesh| &mesh.carried))
        .chain(scene.materials.iter().map(|material| &material.carried))
        .chain(scene.clips.iter().map(|clip| &clip.carried));
    let objects = described.map(Original::json).chain(document.root.get("asset").map(Cow::Borrowed));
    objects.filter_map(|json| index_in(&json["extensions"][XMP], "packet")).collect()
}
