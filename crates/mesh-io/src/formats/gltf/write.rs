//! Writes a scene as a glTF document. This file has the top level, the nodes and the skins.

use std::ops::Range;

use base64::Engine;
use foldhash::HashSet;
use mesh_core::glam::{DAffine3, DMat4, DQuat, DVec4, Mat4};
use mesh_core::{
    CameraId, Code, Component, Instances, LocalTransform, Node, NodeId, Scene, Shape, Skin, Stream, Warnings,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::accessors::Kind;
use super::carried::{Document, Original, patchable, set_user_properties};
use super::container::{self, Container};
use super::extensions::{
    self, DRACO, ExtensionScan, IMAGE_FORMATS, INSTANCING, LIGHTS, QUANTIZATION, VARIANTS, VISIBILITY,
};
use super::json::{At, Object, Patch, index_in, items_of, number, numbers};
use super::pack::{Packer, Usage};
use super::packed::{Json, Packed};
use super::sizes::Sizes;
use super::write_images::ImageStore;
use super::{cameras, compact_json, levels, read, variants, write_clips, write_materials, write_meshes, write_physics};
use crate::{Error, ErrorKind, Result, Sink, WriteOptions};

pub fn encode_path(path: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
    utf8_percent_encode(path, RESERVED).to_string()
}

pub fn data_uri(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}

/// Returns the sizes of what is in the buffer.
pub fn write(
    scene: &Scene,
    container: Container,
    sink: &mut dyn Sink,
    options: &WriteOptions,
    warnings: &mut Warnings,
) -> Result<Sizes> {
    let fresh = Document::default();
    let carried = scene.carried.get::<Document>();
    let document = carried.unwrap_or(&fresh);
    let mut root = document.root.clone();
    root.entry("asset").or_insert_with(|| json!({"generator": "meshtool", "version": "2.0"}));
    let mut packed = Packer::new(document, container, options);
    let packer = &mut packed;

    let root_sets = scene.root_sets.iter().map(|set| {
        let mut json = patchable(&Original::json(&set.carried));
        json.set_name(&set.name);
        json.set_ids("nodes", &set.nodes);
        json
    });
    root.set_id("scene", scene.default_root_set);
    root.set_list("scenes", root_sets);
    if carried.is_none() && scene.root_sets.is_empty() && !scene.nodes.is_empty() {
        root.set("scene", 0);
        root.set("scenes", json!([{"nodes": scene.roots()}]));
    }
    // A node that took over another's camera or light carries the very same JSON.
    let origin = |node: &Node| node.carried.get::<Original>().map(std::ptr::from_ref);
    let donors: HashSet<_> = scene.nodes.iter().filter(|node| !node.relies_on_own_axes()).filter_map(origin).collect();
    let is_stand_in =
        |node: &Node| node.relies_on_own_axes() && origin(node).is_some_and(|origin| donors.contains(&origin));
    let mut nodes = Vec::from_iter(scene.nodes.iter().map(|it| Packed::from(node(it, is_stand_in(it), packer))));
    let mut meshes = Vec::from_iter(scene.meshes.iter().map(|it| write_meshes::mesh(it, packer, warnings).into()));
    root.set("nodes", Value::Null);
    root.set("meshes", Value::Null);
    write_physics::write(scene, &mut root, [&mut nodes, &mut meshes], packer, warnings)?;
    let roots = (scene.rebuilt && !scene.skins.is_empty()).then(|| SkeletonRoots::new(scene));
    root.set_list("skins", scene.skins.iter().map(|it| skin(it, roots.as_ref(), packer)));
    root.set_list("animations", scene.clips.iter().map(|it| write_clips::clip(it, packer)));
    let mut images = ImageStore::new(scene, container, packer, sink, options);
    write_materials::materials(scene, document, &mut root, &mut images, warnings)?;
    root.set_list("images", images.finish());
    root.fill_list("cameras", scene.cameras.iter().map(cameras::write_camera));
    root.within("extensions", |all| {
        all.within(LIGHTS, |it| it.fill_list("lights", scene.lights.iter().map(cameras::write_light)));
        all.within(VARIANTS, |it| it.fill_list("variants", scene.variants.iter().map(variants::write_variant)));
    });

    if options.replaces_source && document.had_encoding(DRACO) {
        warnings.add(Code::LostData, "Draco compression is read but not written, so the file grows");
    }
    if packed.overflowed {
        return Err(Error::new(ErrorKind::TooLarge, "a position, a bind matrix or a key lies beyond 32-bit numbers"));
    }
    let compression = packed.compression_extension();
    let keeps_quantization = options.replaces_source && !options.compact && document.had_encoding(QUANTIZATION);
    let is_quantized = options.quantize || keeps_quantization || packed.needs_quantization;
    let (accessors, views, binary) = packed.finish();
    root.set("accessors", Value::Null);
    root.set("bufferViews", Value::Null);
    let mut buffer = document.buffer.clone();
    buffer.set("byteLength", binary.size());
    if container == Container::Text && binary.size() > 0 {
        let stays_embedded = options.replaces_source && document.embeds_buffers;
        if !stays_embedded && let Some((_, stem)) = sink.location() {
            buffer.set("uri", encode_path(&format!("{stem}.bin")));
            binary.write_to(sink.part("bin")?)?;
        } else {
            let mut bytes = Vec::new();
            binary.write_to(&mut bytes)?;
            buffer.set("uri", data_uri("application/octet-stream", &bytes));
        }
    }
    let fallback = json!({"byteLength": binary.fallback_size, "extensions": {compression: {"fallback": true}}});
    let buffers = [(binary.size(), buffer.into()), (binary.fallback_size, fallback)];
    root.set_list("buffers", buffers.into_iter().filter(|(size, _)| *size > 0).map(|(_, buffer)| buffer));

    let encodings = [(is_quantized && !scene.meshes.is_empty(), QUANTIZATION), (binary.fallback_size > 0, compression)];
    let encodings: Vec<&str> = encodings.into_iter().filter(|(used, _)| *used).map(|(_, name)| name).collect();
    let mut document = Json::new(root, [accessors, views, meshes, nodes]);
    declare_extensions(&mut document, &encodings, scene.rebuilt);
    if options.compact {
        compact_json::shorten(&mut document);
    }
    let out = sink.main()?;
    match container {
        Container::Binary => container::write_glb(&document, &binary, out)?,
        Container::Text => {
            document.print(!options.compact, &mut *out)?;
            out.write_all(b"\n")?;
        }
    }
    Ok(binary.sizes)
}

/// Puts `encodings` in place of those that reading undid, and lists any extension that is in use but undeclared.
/// If the scene `is_rebuilt`, an extension that has gone with the last object that had it is no longer declared,
/// and the format of an image that has no plain counterpart is required.
fn declare_extensions(file: &mut Json, encodings: &[&str], is_rebuilt: bool) {
    let present = ExtensionScan::of_document(file).extensions;
    let document = &mut file.root;
    let can_go = |name: &str| extensions::is_about_objects(name) || IMAGE_FORMATS.contains(&name);
    let is_gone = |name: &str| is_rebuilt && can_go(name) && !present.contains(name);
    let declared = |key: &str| -> Vec<String> {
        let names = items_of(&document[key]).iter().filter_map(Value::as_str);
        names
            .filter(|name| !extensions::is_encoding(name) && !is_gone(name))
            .chain(encodings.iter().copied())
            .map(str::to_owned)
            .collect()
    };
    let mut used = declared("extensionsUsed");
    let mut required = declared("extensionsRequired");
    for name in IMAGE_FORMATS {
        let has_no_fallback =
            |texture: &Value| texture.get("source").is_none() && texture["extensions"].get(name).is_some();
        if is_rebuilt && items_of(&document["textures"]).iter().any(has_no_fallback) && !required.contains(&name.into())
        {
            required.push(name.into());
        }
    }
    let undeclared: Vec<String> = present.into_iter().filter(|name| !used.contains(name)).collect();
    // A viewer that ignored instances which an edit made would show one copy of many.
    required.extend(undeclared.iter().filter(|&name| is_rebuilt && name == INSTANCING).cloned());
    used.extend(undeclared);
    if let Some(root) = document.as_object_mut() {
        root.set_list("extensionsUsed", used);
        root.set_list("extensionsRequired", required);
    }
}

fn node(node: &Node, is_stand_in: bool, packer: &mut Packer) -> Object {
    let old = &*Original::json(&node.carried);
    let mut json = patchable(old);
    if is_stand_in {
        // This node took over another's camera or light, and nothing else.
        json.retain(|key, _| key == "camera" || key == "extensions");
        json.within("extensions", |all| all.retain(|name, _| name == LIGHTS));
    }
    json.fill("camera", node.camera.map(CameraId::index));
    json.within("extensions", |all| match node.light {
        Some(light) => all.within(LIGHTS, |extension| extension.set("light", light.index())),
        None if old["extensions"][LIGHTS]["light"].is_null() => all.remove_key(LIGHTS),
        None => {}
    });
    json.set_name(&node.name);
    set_user_properties(&mut json, &node.carried);
    if is_stand_in || read::local_transform(&At::root(old)).ok() != Some(node.transform) {
        set_transform(&mut json, &node.transform);
    }
    json.set_ids("children", &node.children);
    if node.hidden != (!is_stand_in && read::is_hidden(old)) {
        json.within("extensions", |all| all.within(VISIBILITY, |extension| extension.set("visible", !node.hidden)));
    }
    levels::put_coverage(&mut json, &node.screen_coverage);
    levels::put_levels(&mut json, &node.levels);
    json.set_id("mesh", node.mesh);
    json.set_id("skin", node.skin);
    json.set_list("weights", node.morph_weights.iter().copied().map(number));
    json.within("extensions", |all| match &node.instances {
        Some(copies) => {
            let attributes = instances(copies, &old["extensions"][INSTANCING]["attributes"], packer);
            all.within(INSTANCING, |instancing| instancing.set("attributes", attributes));
        }
        None => all.remove_key(INSTANCING),
    });
    json
}

fn set_transform(json: &mut Object, transform: &LocalTransform) {
    /// A quaternion whose length is this close to 1 is written as it is.
    const UNIT_TOLERANCE: f64 = 1e-6;
    let (matrix, trs) = match transform {
        LocalTransform::Matrix(matrix) => (*matrix, mesh_core::Trs::IDENTITY),
        LocalTransform::Trs(trs) => (DAffine3::IDENTITY, *trs),
    };
    let rotation = DVec4::from(trs.rotation);
    let is_unit = (rotation.length() - 1.0).abs() < UNIT_TOLERANCE && rotation.abs().max_element() <= 1.0;
    json.set_or_remove("matrix", (matrix != DAffine3::IDENTITY).then(|| numbers(&DMat4::from(matrix).to_cols_array())));
    json.set_numbers("translation", trs.translation.into(), [0.0; 3]);
    json.set_numbers(
        "rotation",
        if is_unit { trs.rotation } else { trs.unit_rotation() }.into(),
        DQuat::IDENTITY.into(),
    );
    json.set_numbers("scale", trs.scale.into(), [1.0; 3]);
}

fn instances(instances: &Instances, old: &Value, packer: &mut Packer) -> Object {
    let mut json = Object::new();
    let floats = |width| Kind::plain(Component::F32, width);
    if !instances.translations.is_empty() {
        json.set(
            "TRANSLATION",
            packer.accessor(&instances.translations, floats(3), Usage::Instances, &old["TRANSLATION"]),
        );
    }
    if !instances.rotations.is_empty() {
        let rotations = &instances.rotations;
        let old = &old["ROTATION"];
        let kept = packer.in_old_type(rotations, floats(4), Usage::Instances, old, 4);
        let kept = kept.or_else(|| packer.as_short_rotations(bytemuck::cast_slice(rotations), Usage::Instances, old));
        json.set("ROTATION", kept.unwrap_or_else(|| packer.accessor(rotations, floats(4), Usage::Instances, old)));
    }
    if !instances.scales.is_empty() {
        json.set("SCALE", packer.accessor(&instances.scales, floats(3), Usage::Instances, &old["SCALE"]));
    }
    for rows in &instances.custom {
        json.set(&rows.name, packer.accessor(&rows.data, Kind::of(rows), Usage::Other, &old[&rows.name]));
    }
    json
}

/// Finds the node that a skin's `skeleton` named, after nodes were added, removed or merged.
struct SkeletonRoots<'a> {
    scene: &'a Scene,
    parents: Vec<Option<NodeId>>,
    /// For each node, the places that it and its descendants have in a walk of the scene.
    spans: Vec<Range<usize>>,
}

impl<'a> SkeletonRoots<'a> {
    fn new(scene: &'a Scene) -> Self {
        let mut spans = vec![0..0; scene.nodes.len()];
        for (place, node) in scene.descend(&scene.roots()).into_iter().enumerate().rev() {
            let end = scene.nodes[node].children.last().map_or(place + 1, |&last| spans[last].end);
            spans[node] = place..end;
        }
        Self { scene, parents: scene.parents(), spans }
    }

    /// The number that the node which was `old` has now, if all the bones are still under it.
    fn find(&self, skin: &Skin, old: usize) -> Option<NodeId> {
        let was_old =
            |&node: &NodeId| self.scene.nodes[node].carried.get::<Original>().is_some_and(|it| it.number == old);
        let holds_all =
            |&node: &NodeId| skin.bones.iter().all(|&bone| self.spans[node].contains(&self.spans[bone].start));
        let ancestors = std::iter::successors(skin.bones.first().copied(), |&node| self.parents[node]);
        ancestors.filter(was_old).filter(holds_all).min()
    }
}

/// The JSON of `skin`. `roots` is given if the nodes may have changed, so that its `skeleton` must be found again.
fn skin(skin: &Skin, roots: Option<&SkeletonRoots>, packer: &mut Packer) -> Object {
    const KEY: &str = "inverseBindMatrices";
    let old = &*Original::json(&skin.carried);
    let mut json = patchable(old);
    json.set_name(&skin.name);
    json.set_ids("joints", &skin.bones);
    if let Some(roots) = roots {
        json.set_id("skeleton", index_in(old, "skeleton").and_then(|old| roots.find(skin, old)));
    }
    let implied =
        old.is_object() && old.get(KEY).is_none() && skin.inverse_binds.iter().all(|it| *it == DAffine3::IDENTITY);
    let matrices: Stream<Mat4> = skin.inverse_binds.iter().map(|&matrix| DMat4::from(matrix).as_mat4()).collect();
    let kind = Kind { component: Component::F32, shape: Shape::Matrix(4), normalized: false };
    let stored = !implied && !matrices.is_empty();
    json.set_or_remove(KEY, stored.then(|| packer.accessor(&matrices, kind, Usage::Other, &old[KEY])));
    json
}
