//! Joins what several glTF documents carry, for a merge: extension lists and copyright notices.
//!
//! The first scene's objects keep their indices. Those of later scenes get new ones, so extensions that are not
//! understood cannot come along.

use std::collections::BTreeSet;

use mesh_core::{Carried, Channel, Code, ObjectKind, Property, Scene, Warnings};
use serde_json::{Value, json};

use super::carried::{ChannelOriginal, Document, Original, Primitive};
use super::extensions::{self, ANIMATION_POINTER, INSTANCING, LIGHTS, LOD, NGONS, SPLATS, VARIANTS, VISIBILITY};
use super::json::{DistinctList, Object, Patch, items_of};
use super::levels;

#[derive(Default)]
pub struct Pool {
    /// The joined document; `None` until a scene from glTF is added.
    document: Option<Document>,
    notices: DistinctList,
}

impl Pool {
    /// Takes what the document of `scene` adds to the joined one. Unless the scene `is_first` in the merge, it loses
    /// what ties it to that document.
    pub fn add(&mut self, scene: &mut Scene, is_first: bool, warnings: &mut Warnings) {
        let carried = scene.carried.clone();
        let Some(document) = carried.get::<Document>() else { return };
        if let Some(notice) = document.root.get("asset").map(|asset| &asset["copyright"]).filter(|it| it.is_string()) {
            self.notices.find_or_add(notice.clone());
        }
        if is_first {
            self.document = Some(document.clone());
            return;
        }
        declare_extensions(&mut self.document.get_or_insert_default().root, &document.root);
        let mut lost = BTreeSet::from_iter(document.unknown_extensions.iter().cloned());
        if document.root.contains_key("extras") {
            lost.insert("top-level extras".to_owned());
        }
        detach(scene, &mut lost);
        if !lost.is_empty() {
            let lost = Vec::from_iter(lost).join(", ");
            warnings.add(Code::LostData, format!("only the first file of a merge keeps its {lost}"));
        }
    }

    /// The document for the merge of `scenes` to carry; `None` if none of them came from glTF.
    pub fn finish(self, scenes: &[Scene]) -> Option<Carried> {
        let mut document = self.document?;
        add_members(&mut document.root, scenes, &self.notices.items);
        Some(Carried::new(document))
    }
}

/// Adds to the extensions that `root` declares those of `other` that come along.
fn declare_extensions(root: &mut Object, other: &Object) {
    for key in ["extensionsUsed", "extensionsRequired"] {
        let mut list = DistinctList::new(root.get(key).map_or(&[][..], items_of));
        for name in other.get(key).map_or(&[][..], items_of) {
            if name.as_str().is_some_and(survives_renumbering) {
                list.find_or_add(name.clone());
            }
        }
        root.set_list(key, list.items);
    }
}

/// Sets the copyright notice, and leaves a placeholder for each list that only a later document has.
fn add_members(root: &mut Object, scenes: &[Scene], notices: &[Value]) {
    let documents = || scenes.iter().filter(|scene| scene.carried.get::<Document>().is_some());
    let reserve = |holder: &mut Object, key: &str, kind: ObjectKind| {
        if documents().any(|scene| scene.count(kind) > 0) {
            holder.set(key, Value::Null);
        }
    };
    reserve(root, "cameras", ObjectKind::Camera);
    root.within("extensions", |all| all.within(LIGHTS, |it| reserve(it, "lights", ObjectKind::Light)));
    if !notices.is_empty() {
        let notices: Vec<&str> = notices.iter().filter_map(Value::as_str).collect();
        root.entry("asset").or_insert_with(|| json!({"generator": "meshtool", "version": "2.0"}));
        root.within("asset", |asset| asset.set("copyright", notices.join("; ")));
    }
    reserve(root, "textures", ObjectKind::Texture);
    reserve(root, "samplers", ObjectKind::Sampler);
    root.within("extensions", |all| all.within(VARIANTS, |it| reserve(it, "variants", ObjectKind::Variant)));
}

/// Whether an extension stays right when the objects of its document get other indices.
fn survives_renumbering(name: &str) -> bool {
    extensions::is_about_materials(name)
        || extensions::is_encoding(name)
        || [ANIMATION_POINTER, INSTANCING, LIGHTS, NGONS, SPLATS, VISIBILITY].contains(&name)
        || extensions::INTERACTION.contains(&name)
}

/// Blanks the index of an accessor or a buffer view, which the writer then makes anew.
fn forget(reference: Option<&mut Value>) {
    if let Some(reference) = reference {
        *reference = Value::Null;
    }
}

/// Removes the extensions of an object that cannot come along, and adds their names to `lost`.
fn strip_extensions(json: &mut Value, lost: &mut BTreeSet<String>) {
    let Some(json) = json.as_object_mut() else { return };
    json.within("extensions", |all| {
        all.retain(|name, extension| {
            if name == SPLATS {
                // An extension of its own may hold the index of compressed data.
                strip_extensions(extension, lost);
            }
            let survives = survives_renumbering(name) || (name == LOD && levels::is_in_model(extension));
            if !survives {
                lost.insert(name.clone());
            }
            survives
        });
    });
}

/// Whether what `channel` animates comes along.
fn keeps_target(channel: &Channel) -> bool {
    let Some(pointer) = &channel.pointer else { return channel.property != Property::Other };
    let extension = pointer.path.strip_prefix("extensions/").and_then(|rest| rest.split('/').next());
    extension.is_none_or(survives_renumbering)
}

/// Strips the extensions of the JSON that an object carries, and forgets the member at the JSON pointer `stale`.
fn detach_object(carried: &mut Carried, stale: Option<&str>, lost: &mut BTreeSet<String>) {
    if let Some(mut original) = carried.get::<Original>().cloned() {
        original.json.edit(|json| {
            strip_extensions(json, lost);
            forget(stale.and_then(|pointer| json.pointer_mut(pointer)));
        });
        *carried = Carried::new(original);
    }
}

/// Removes from every object what refers to the scene's own document.
fn detach(scene: &mut Scene, lost: &mut BTreeSet<String>) {
    let plain = (scene.materials.iter_mut().map(|material| &mut material.carried))
        .chain(scene.meshes.iter_mut().map(|mesh| &mut mesh.carried))
        .chain(scene.clips.iter_mut().map(|clip| &mut clip.carried))
        .chain(scene.root_sets.iter_mut().map(|set| &mut set.carried));
    for carried in plain {
        detach_object(carried, None, lost);
    }
    let instance_attributes = format!("/extensions/{INSTANCING}/attributes");
    for node in &mut scene.nodes {
        detach_object(&mut node.carried, Some(&instance_attributes), lost);
    }
    for texture in &mut scene.textures {
        detach_object(&mut texture.carried, None, lost);
        texture.alternatives.retain(|alternative| survives_renumbering(&alternative.extension));
    }
    for image in &mut scene.images {
        detach_object(&mut image.carried, Some("/bufferView"), lost);
    }
    for skin in &mut scene.skins {
        detach_object(&mut skin.carried, Some("/inverseBindMatrices"), lost);
    }
    for surface in scene.surfaces_mut() {
        let Some(mut primitive) = surface.carried.get::<Primitive>().cloned() else { continue };
        primitive.json.edit(|json| {
            strip_extensions(json, lost);
            for key in ["attributes", "indices", "targets"] {
                forget(json.get_mut(key));
            }
        });
        surface.carried = Carried::new(Primitive { positions: None, ..primitive });
    }
    for clip in &mut scene.clips {
        clip.channels.retain(keeps_target);
        for channel in &mut clip.channels {
            let Some(mut original) = channel.carried.get::<ChannelOriginal>().cloned() else { continue };
            strip_extensions(&mut original.json, lost);
            forget(original.json.get_mut("target"));
            forget(original.sampler.get_mut("input"));
            forget(original.sampler.get_mut("output"));
            channel.carried = Carried::new(original);
        }
    }
}
