//! Joins what several documents carry: textures, samplers, cameras, lights, variants and copyright notices.
//!
//! The first scene's objects keep their numbers. Those of later ones change theirs, so extensions that are not
//! understood cannot come along.

use std::collections::BTreeSet;

use mesh_core::{Carried, Code, Material, Property, Scene, Warnings};
use serde_json::{Value, json};

use super::carried::{ChannelOriginal, Document, Original, Primitive, patchable};
use super::extensions::{self, INSTANCING, LIGHTS, NGONS, VARIANTS};
use super::json::{DistinctList, Object, Patch, each, index_in};
use super::prune::renumber_variants;
use super::write_materials::renumber_textures;

#[derive(Default)]
pub struct Pool {
    /// `None` until a scene from glTF is added. The lists below are put into it at the end.
    document: Option<Document>,
    textures: DistinctList,
    samplers: DistinctList,
    variants: DistinctList,
    cameras: Vec<Value>,
    lights: Vec<Value>,
    notices: DistinctList,
}

/// The JSON that `material` came from, or null.
pub fn material_json(material: &Material) -> &Value {
    Original::json(&material.carried)
}

impl Pool {
    /// Takes over the scene's cameras, lights and notice, and cuts its ties to its own document's numbers.
    pub fn begin(&mut self, scene: &mut Scene, is_first: bool, warnings: &mut Warnings) {
        let carried = scene.carried.clone();
        let Some(document) = carried.get::<Document>() else { return };
        let own = Value::from(document.root.clone());
        let (cameras, lights) = (self.cameras.len(), self.lights.len());
        self.cameras.extend_from_slice(each(&own["cameras"]));
        self.lights.extend_from_slice(each(&own["extensions"][LIGHTS]["lights"]));
        if own["asset"]["copyright"].is_string() {
            self.notices.find_or_add(own["asset"]["copyright"].clone());
        }
        if is_first {
            self.document = Some(document.clone());
            self.textures = DistinctList::new(each(&own["textures"]));
            self.samplers = DistinctList::new(each(&own["samplers"]));
            self.variants = DistinctList::new(each(&own["extensions"][VARIANTS]["variants"]));
            return;
        }
        let root = &mut self.document.get_or_insert_default().root;
        for key in ["extensionsUsed", "extensionsRequired"] {
            let mut list = DistinctList::new(root.get(key).map_or(&[][..], each));
            for name in each(&own[key]).iter().filter(|name| name.as_str().is_some_and(travels)) {
                list.find_or_add(name.clone());
            }
            root.set_list(key, list.items);
        }

        let mut lost: BTreeSet<String> = own.get("extras").map(|_| "top-level extras".to_owned()).into_iter().collect();
        lost.extend(document.unknown_extensions.iter().cloned());
        for node in &mut scene.nodes {
            patch(&mut node.carried, &mut lost, |json| {
                shift(json.get_mut("camera"), cameras);
                shift(json.pointer_mut(&format!("/extensions/{LIGHTS}/light")), lights);
                forget(json.pointer_mut(&format!("/extensions/{INSTANCING}/attributes")));
            });
        }
        detach(scene, &mut lost);
        if !lost.is_empty() {
            let lost = Vec::from_iter(lost).join(", ");
            warnings.add(Code::LostData, format!("only the first file of a merge keeps its {lost}"));
        }
    }

    /// `sources` are the new numbers of the scene's images, counting only those that came from glTF.
    pub fn add_textures(&mut self, scene: &mut Scene, sources: &[usize]) {
        let Some(own) = scene.carried.get::<Document>() else { return };
        let list = |key: &str| own.root.get(key).map_or(&[][..], each);
        let follow = |holder: &mut Object| {
            let source = holder.get("source").and_then(Value::as_u64).and_then(|old| sources.get(old as usize));
            holder.set_or_remove("source", source.copied());
        };
        let mut numbers = Vec::new();
        for old in list("textures") {
            let mut texture = patchable(old);
            follow(&mut texture);
            texture.within("extensions", |all| {
                all.retain(|name, _| travels(name));
                all.values_mut().filter_map(Value::as_object_mut).for_each(follow);
            });
            let sampler = index_in(old, "sampler").and_then(|sampler| list("samplers").get(sampler));
            texture.set_or_remove("sampler", sampler.map(|sampler| self.samplers.find_or_add(sampler.clone())));
            numbers.push(Some(self.textures.find_or_add(texture.into())));
        }
        for material in &mut scene.materials {
            patch(&mut material.carried, &mut BTreeSet::new(), |json| {
                json.as_object_mut().into_iter().for_each(|json| renumber_textures(json, &numbers));
            });
        }
    }

    /// Variants of the same name become one.
    pub fn add_variants(&mut self, scene: &mut Scene) {
        let Some(own) = scene.carried.get::<Document>() else { return };
        let own = own.root.get("extensions").map_or(&[][..], |all| each(&all[VARIANTS]["variants"]));
        let numbers: Vec<_> = own.iter().map(|variant| Some(self.variants.find_or_add(variant.clone()))).collect();
        renumber_variants(scene, &numbers);
    }

    pub fn finish(self) -> Option<Carried> {
        let mut document = self.document?;
        let root = &mut document.root;
        root.set_list("cameras", self.cameras);
        root.within("extensions", |all| all.within(LIGHTS, |it| it.set_list("lights", self.lights)));
        let notices: Vec<&str> = self.notices.items.iter().filter_map(Value::as_str).collect();
        if !notices.is_empty() {
            root.entry("asset").or_insert_with(|| json!({"generator": "meshtool", "version": "2.0"}));
            root.within("asset", |asset| asset.set("copyright", notices.join("; ")));
        }
        root.set_list("textures", self.textures.items);
        root.set_list("samplers", self.samplers.items);
        root.within("extensions", |all| all.within(VARIANTS, |it| it.set_list("variants", self.variants.items)));
        Some(Carried::new(document))
    }
}

/// Whether an extension stays right when its objects get other numbers.
fn travels(name: &str) -> bool {
    extensions::is_about_materials(name) || extensions::is_encoding(name) || [INSTANCING, LIGHTS, NGONS].contains(&name)
}

fn shift(number: Option<&mut Value>, by: usize) {
    number.into_iter().for_each(|number| *number = number.as_u64().map(|old| old.saturating_add(by as u64)).into());
}

/// Blanks the number of an accessor or a view, which the writer then makes anew.
fn forget(reference: Option<&mut Value>) {
    reference.into_iter().for_each(|reference| *reference = Value::Null);
}

fn strip_extensions(json: &mut Value, lost: &mut BTreeSet<String>) {
    let Some(json) = json.as_object_mut() else { return };
    json.within("extensions", |all| {
        lost.extend(all.keys().filter(|name| !travels(name)).cloned());
        all.retain(|name, _| travels(name));
    });
}

fn patch(carried: &mut Carried, lost: &mut BTreeSet<String>, edit: impl FnOnce(&mut Value)) {
    if let Some(mut original) = carried.get::<Original>().cloned() {
        strip_extensions(&mut original.json, lost);
        edit(&mut original.json);
        *carried = Carried::new(original);
    }
}

/// Removes what refers to the scene's own document, from everything but its nodes.
fn detach(scene: &mut Scene, lost: &mut BTreeSet<String>) {
    let plain = (scene.materials.iter_mut().map(|it| &mut it.carried))
        .chain(scene.meshes.iter_mut().map(|it| &mut it.carried))
        .chain(scene.clips.iter_mut().map(|it| &mut it.carried))
        .chain(scene.root_sets.iter_mut().map(|it| &mut it.carried));
    plain.for_each(|carried| patch(carried, lost, |_| {}));
    for image in &mut scene.images {
        patch(&mut image.carried, lost, |json| forget(json.get_mut("bufferView")));
    }
    for skin in &mut scene.skins {
        patch(&mut skin.carried, lost, |json| forget(json.get_mut("inverseBindMatrices")));
    }
    for surface in scene.surfaces_mut() {
        let Some(mut primitive) = surface.carried.get::<Primitive>().cloned() else { continue };
        strip_extensions(&mut primitive.json, lost);
        ["attributes", "indices", "targets"].into_iter().for_each(|key| forget(primitive.json.get_mut(key)));
        surface.carried = Carried::new(Primitive { positions: None, ..primitive });
    }
    for clip in &mut scene.clips {
        clip.channels.retain(|channel| channel.property != Property::Other);
        for channel in &mut clip.channels {
            let Some(mut original) = channel.carried.get::<ChannelOriginal>().cloned() else { continue };
            strip_extensions(&mut original.json, lost);
            forget(original.json.get_mut("target"));
            ["input", "output"].into_iter().for_each(|key| forget(original.sampler.get_mut(key)));
            channel.carried = Carried::new(original);
        }
    }
}
