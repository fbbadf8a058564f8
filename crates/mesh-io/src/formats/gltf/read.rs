//! Reads a glTF document into a scene. This file has the top level, the nodes and the skins.

use mesh_core::glam::{DAffine3, DMat4, DQuat, Mat4, Quat};
use mesh_core::{
    Carried, Code, Component, Instances, List, LocalTransform, Node, Property, RootSet, Scene, Skin, Trs, Warnings,
};
use serde_json::Value;

use super::accessors::Accessors;
use super::buffers::Buffers;
use super::carried::{Document, Original, OriginalCounts};
use super::extensions::{self, ExtensionScan, LIGHTS, VARIANTS, VISIBILITY};
use super::json::{At, index_in, items_of, take_id, take_list};
use super::packed::{Json, LONG_LISTS, Packed};
use super::{cameras, container, levels, read_clips, read_materials, read_meshes, read_physics, textures, variants};
use crate::budget::Budget;
use crate::{Assets, Error, ErrorKind, ReadOptions, Result, Source};

/// The top-level arrays that are built anew on writing.
const IN_MODEL: [&str; 12] = [
    "accessors",
    "animations",
    "buffers",
    "bufferViews",
    "images",
    "materials",
    "meshes",
    "nodes",
    "samplers",
    "scenes",
    "skins",
    "textures",
];

pub fn read(source: &Source, assets: &Assets, options: &ReadOptions, warnings: &mut Warnings) -> Result<Scene> {
    let mut opened = container::open(source)?;
    if let Some(offset) = opened.unknown_chunks.first() {
        warnings.add_at(Code::IgnoredInput, format!("byte {offset}"), "a GLB chunk of an unknown kind is left out");
    }
    let file = &opened.document;
    let root = At::root(&file.root);
    require_version_2(&root)?;
    for key in LONG_LISTS {
        // What was no array is still at the top level.
        root.items(key)?;
    }
    let budget = Budget::for_stored(source.size(), &options.limits);
    let mut accessors =
        Accessors::new(file.list("accessors"), Buffers::new(file, source, opened.binary, assets, budget)?);

    let mut scene = Scene { flat_without_normals: true, ..Scene::default() };
    scene.images = read_materials::images(&root, &accessors.buffers, assets, options, warnings)?.into();
    read_shared_objects(&root, &mut scene);
    scene.materials = read_materials::materials(&root)?.into();
    scene.meshes = read_meshes::meshes(file, &scene.materials, &mut accessors, options, warnings)?.into();
    let nodes = file.list("nodes");
    scene.nodes = Vec::with_capacity(nodes.len()).into();
    for number in 0..nodes.len() {
        scene.add_node(None, node(number, &nodes.get(number).at(), file, &mut accessors)?);
    }
    if let Some(node) = scene.find_misplaced_node() {
        return Err(Error::invalid("it has two parents, or its ancestors form a cycle").at(format!("/nodes/{node}")));
    }
    for (number, json) in root.items("skins")?.iter().enumerate() {
        scene.skins.push(skin(number, json, scene.nodes.len(), &mut accessors)?);
    }
    for (number, json) in root.items("scenes")?.iter().enumerate() {
        let nodes = json.ids("nodes", scene.nodes.len())?;
        scene.root_sets.push(RootSet { name: json.name(), nodes, carried: Original::carry(number, json.value) });
    }
    // Some exporters name scene 0 without listing any.
    let default_root_set = root.id_at("scene", scene.root_sets.len().max(1))?;
    if !scene.root_sets.is_empty() {
        scene.default_root_set = default_root_set;
    }
    scene.clips = read_clips::clips(&root, &scene, &mut accessors)?;
    // Whether these two extensions are understood depends on how a file uses them.
    let mut followed = Vec::new();
    if levels::take_levels(&mut scene) {
        followed.push(extensions::LOD);
    }
    if scene.channels().all(|channel| channel.property != Property::Other || channel.pointer.is_some()) {
        followed.push(extensions::ANIMATION_POINTER);
    }
    let mut document = document(file, &followed, &mut accessors)?;
    read_physics::take_physics(file, &mut scene, &mut document);
    drop((accessors, nodes));
    document.accessors = std::mem::take(opened.document.list_mut("accessors"));
    document.views = std::mem::take(opened.document.list_mut("bufferViews"));
    scene.carried = Carried::new(document);
    Ok(scene)
}

/// Reads the lists that materials, primitives and nodes refer to.
fn read_shared_objects(root: &At, scene: &mut Scene) {
    fn read_all<I, T>(list: &[Value], read: impl Fn(usize, &Value) -> T) -> List<I, T> {
        list.iter().enumerate().map(|(index, json)| read(index, json)).collect()
    }
    scene.samplers = read_all(items_of(&root.value["samplers"]), textures::read_sampler);
    scene.textures =
        read_all(items_of(&root.value["textures"]), |index, json| textures::read_texture(index, json, root));
    scene.variants = read_all(variants::listed_in(root.value), variants::read_variant);
    scene.cameras = read_all(items_of(&root.value["cameras"]), cameras::read_camera);
    scene.lights = read_all(lights_in(root), cameras::read_light);
}

fn lights_in<'a>(root: &At<'a>) -> &'a [Value] {
    items_of(&root.value["extensions"][LIGHTS]["lights"])
}

fn require_version_2(root: &At) -> Result<()> {
    let Some(version) = root.get("asset").and_then(|asset| asset.get("version")) else {
        return Err(Error::new(ErrorKind::UnknownFormat, "this JSON is not glTF: it has no asset.version"));
    };
    match version.value.as_str() {
        Some(number) if number.split('.').next() == Some("2") => Ok(()),
        _ => {
            Err(Error::new(ErrorKind::Unsupported, format!("this is glTF {}; 2.0 is read", version.value))
                .at(version.path))
        }
    }
}

pub fn local_transform(node: &At) -> Result<LocalTransform> {
    if node.get("matrix").is_some() {
        let matrix = DMat4::from_cols_array(&node.numbers_or("matrix", [0.0; 16])?);
        return Ok(LocalTransform::Matrix(DAffine3::from_mat4(matrix)));
    }
    Ok(LocalTransform::Trs(Trs {
        translation: node.numbers_or("translation", [0.0; 3])?.into(),
        rotation: DQuat::from_array(node.numbers_or("rotation", [0.0, 0.0, 0.0, 1.0])?),
        scale: node.numbers_or("scale", [1.0; 3])?.into(),
    }))
}

pub fn is_hidden(node: &Value) -> bool {
    node["extensions"][VISIBILITY]["visible"] == false
}

fn node(number: usize, json: &At, file: &Json, accessors: &mut Accessors) -> Result<Node> {
    let root = &At::root(&file.root);
    json.object()?;
    let attributes = json.extension(extensions::INSTANCING).and_then(|instancing| instancing.get("attributes"));
    let mut carried = json.value.clone();
    let camera = take_id(carried.get_mut("camera"), root.count("cameras"));
    let light = carried.get_mut("extensions").and_then(|all| all.get_mut(LIGHTS)?.get_mut("light"));
    let light = take_id(light, lights_in(root).len());
    Ok(Node {
        name: json.name(),
        transform: local_transform(json)?,
        children: json.ids("children", file.list("nodes").len())?,
        hidden: is_hidden(json.value),
        levels: Vec::new(),
        screen_coverage: Vec::new(),
        mesh: json.id_at("mesh", file.list("meshes").len())?,
        skin: json.id_at("skin", root.count("skins"))?,
        morph_weights: json.numbers("weights")?,
        instances: attributes.map(|attributes| instances(&attributes, accessors)).transpose()?.flatten(),
        colliders: Vec::new(),
        body: None,
        camera,
        light,
        carried: Original::carry(number, &carried),
    })
}

fn instances(attributes: &At, accessors: &mut Accessors) -> Result<Option<Instances>> {
    let mut instances = Instances::default();
    let mut counts = Vec::new();
    for (name, reference) in attributes.members()? {
        match name {
            "TRANSLATION" => instances.translations = accessors.finite(&reference, &[])?,
            "SCALE" => instances.scales = accessors.finite(&reference, &[])?,
            "ROTATION" => {
                instances.rotations = accessors.finite(&reference, &[])?;
                if accessors.kind(&reference)?.component != Component::F32 {
                    instances.rotations.update(|_, it| if it.length() > 0.0 { it.normalize() } else { Quat::IDENTITY });
                }
            }
            _ => instances.custom.push(accessors.attribute(&reference, name)?),
        }
        counts.push(accessors.json(&reference)?.at().need("count")?.size()?);
    }
    counts.dedup();
    match counts[..] {
        [] => Ok(None),
        [count] => {
            // An instance takes a whole transform, whichever parts of one are stored.
            accessors.buffers.budget.spend(count, size_of::<Mat4>()).map_err(|error| error.at(&attributes.path))?;
            Ok(Some(Instances { count, ..instances }))
        }
        _ => Err(attributes.error("the instance attributes differ in length")),
    }
}

fn skin(number: usize, json: &At, node_count: usize, accessors: &mut Accessors) -> Result<Skin> {
    let bones = json.ids("joints", node_count)?;
    let mut inverse_binds = vec![DAffine3::IDENTITY; bones.len()];
    if let Some(reference) = json.get("inverseBindMatrices") {
        let matrices = accessors.finite::<Mat4>(&reference, &[])?;
        if matrices.len() < bones.len() {
            return Err(reference.error(format!("there are {} matrices for {} joints", matrices.len(), bones.len())));
        }
        inverse_binds = matrices[..bones.len()].iter().map(|matrix| DAffine3::from_mat4(matrix.as_dmat4())).collect();
    }
    Ok(Skin { name: json.name(), bones, inverse_binds, carried: Original::carry(number, json.value) })
}

/// `followed` names the extensions that are understood in this document, besides those that always are.
fn document(file: &Json, followed: &[&str], accessors: &mut Accessors) -> Result<Document> {
    let root = &At::root(&file.root);
    let is_unknown = |name: &&String| !extensions::is_understood(name) && !followed.contains(&name.as_str());
    let scan = ExtensionScan::of_document(file);
    let kept = |(key, value): (&String, &Value)| {
        (key.clone(), if IN_MODEL.contains(&key.as_str()) { Value::Null } else { value.clone() })
    };
    let buffer = root.value["buffers"][0].as_object().into_iter().flatten();
    let buffer = buffer.filter(|(key, _)| ["name", "extras"].contains(&key.as_str()));
    let is_embedded = |buffer: &Value| buffer["uri"].as_str().is_none_or(|uri| uri.starts_with("data:"));
    let declared = items_of(&root.value["extensionsUsed"]).iter().filter_map(Value::as_str);
    let all_extensions = declared.chain(scan.extensions.iter().map(String::as_str));
    let mut document = Document {
        embeds_buffers: items_of(&root.value["buffers"]).iter().all(is_embedded),
        // A file may declare a compression that it does not use, but quantisation shows only in the declaration.
        encodings: all_extensions
            .filter(|&name| {
                extensions::is_encoding(name) && (name == extensions::QUANTIZATION || scan.extensions.contains(name))
            })
            .map(str::to_owned)
            .collect(),
        root: root.object()?.iter().map(kept).collect(),
        buffer: buffer.map(|(key, value)| (key.clone(), value.clone())).collect(),
        unknown_extensions: scan.extensions.iter().filter(is_unknown).cloned().collect(),
        contents: contents(root, &scan),
        original_counts: OriginalCounts {
            textures: root.count("textures"),
            samplers: root.count("samplers"),
            images: root.count("images"),
        },
        ..Document::default()
    };
    take_list(document.root.get_mut("cameras"));
    for (extension, list) in [(LIGHTS, "lights"), (VARIANTS, "variants")] {
        take_list(document.root.get_mut("extensions").and_then(|all| all.get_mut(extension)?.get_mut(list)));
    }
    if document.has_pinned_indices() {
        for index in accessors.unread() {
            document.unused_accessors.push((index, accessors.raw(index, "")?));
        }
        for index in unused_views(file) {
            document.unused_views.push((index, accessors.buffers.view_bytes(index)?.into()));
        }
    }
    Ok(document)
}

/// The views that no accessor, image or compressed primitive refers to.
fn unused_views(file: &Json) -> Vec<usize> {
    let mut unused = vec![true; file.list("bufferViews").len()];
    let mut mark = |user: &Value| {
        if let Some(unused) = index_in(user, "bufferView").and_then(|view| unused.get_mut(view)) {
            *unused = false;
        }
    };
    for accessor in file.list("accessors").items.iter().map(Packed::value) {
        mark(&accessor);
        mark(&accessor["sparse"]["indices"]);
        mark(&accessor["sparse"]["values"]);
    }
    for image in items_of(&file.root["images"]) {
        mark(image);
    }
    for mesh in file.list("meshes").items.iter().map(Packed::value) {
        for primitive in items_of(&mesh["primitives"]) {
            mark(&primitive["extensions"][extensions::DRACO]);
        }
    }
    (0..unused.len()).filter(|&view| unused[view]).collect()
}

/// Names what no other format can hold of the document, for warnings. Materials list their own.
fn contents(root: &At, scan: &ExtensionScan) -> Vec<String> {
    let in_model = |name: &str| {
        extensions::is_encoding(name)
            || (extensions::is_about_materials(name) && name != extensions::VARIANTS)
            || [extensions::INSTANCING, extensions::NGONS, extensions::ANIMATION_POINTER].contains(&name)
    };
    let has = [
        ("cameras", root.count("cameras") > 0),
        ("extras", scan.has_extras),
        ("the copyright notice", root.value["asset"]["copyright"].is_string()),
    ];
    let core = has.into_iter().filter(|(_, present)| *present).map(|(what, _)| what.to_owned());
    core.chain(scan.extensions.iter().filter(|name| !in_model(name)).cloned()).collect()
}
