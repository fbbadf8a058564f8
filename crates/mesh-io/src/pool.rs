//! Joins the format-specific data of scenes from several files, so that they can be merged.

use mesh_core::{Carried, Code, Scene, Warnings};

use crate::formats::{gltf, obj, urdf};

/// Gives the first of `scenes` the carried data for their merge, which is to be written in a format of `family`, and
/// removes from the others what is right only within their own files. The scenes can then be appended to the first.
pub fn pool(scenes: &mut [Scene], family: &str, warnings: &mut Warnings) {
    let mut documents = gltf::Pool::default();
    for (index, scene) in scenes.iter_mut().enumerate() {
        let lost = scene.carried.lost_in(family);
        if !lost.is_empty() {
            warnings.add(Code::LostData, format!("the output cannot hold {}", lost.join(", ")));
        }
        documents.add(scene, index == 0, warnings);
    }
    let document = if family == urdf::FAMILY { urdf::pool(scenes, warnings) } else { documents.finish(scenes) };
    let document = document.filter(|document| document.family() == Some(family));
    let are_all_native = scenes.iter().all(|scene| scene.carried.family() == Some(family));
    let Some(first) = scenes.first_mut() else { return };
    if let Some(document) = document {
        first.carried = document;
    } else if !are_all_native || family == obj::CAPABILITIES.family {
        // What an OBJ carries numbers the rows of that one file.
        first.carried = Carried::default();
    }
}
