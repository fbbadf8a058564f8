//! Removes the textures, images, samplers, cameras, lights, variants and metadata that an edit has left without a user.

use foldhash::{HashMap, HashSet};
use mesh_core::{Carried, Image, Scene};
use serde_json::{Value, json};

use super::carried::{Document, Original, Primitive};
use super::extensions::{LIGHTS, VARIANTS, XMP};
use super::json::{Object, Patch, each, index_in, renumber};
use super::read_materials::is_texture_slot;
use super::write_materials::renumber_textures;

/// The numbers of the objects that a scene uses.
#[derive(Default)]
struct Usage {
    textures: HashSet<usize>,
    images: HashSet<usize>,
    samplers: HashSet<usize>,
    cameras: HashSet<usize>,
    lights: HashSet<usize>,
    variants: HashSet<usize>,
    xmp_packets: HashSet<usize>,
}

impl Usage {
    fn of(scene: &Scene, document: &Document) -> Self {
        let mut usage = Self::default();
        for material in &scene.materials {
            find_textures(Original::json(&material.carried), &mut usage.textures);
        }
        let textures = document.root.get("textures").map_or(&[][..], each);
        for texture in usage.textures.iter().filter_map(|&number| textures.get(number)) {
            let alternatives = texture["extensions"].as_object().into_iter().flat_map(|all| all.values());
            usage.images.extend(alternatives.chain([texture]).filter_map(|holder| index_in(holder, "source")));
            usage.samplers.extend(index_in(texture, "sampler"));
        }
        for node in scene.nodes.iter().filter(|node| node.oriented).map(|node| Original::json(&node.carried)) {
            usage.cameras.extend(index_in(node, "camera"));
            usage.lights.extend(index_in(&node["extensions"][LIGHTS], "light"));
        }
        for primitive in scene.surfaces().filter_map(|surface| surface.carried.get::<Primitive>()) {
            let variants = primitive.mappings().iter().flat_map(|mapping| each(&mapping["variants"]));
            usage.variants.extend(variants.filter_map(Value::as_u64).map(|variant| variant as usize));
        }
        let described = (scene.nodes.iter().map(|node| &node.carried))
            .chain(scene.meshes.iter().map(|mesh| &mesh.carried))
            .chain(scene.materials.iter().map(|material| &material.carried))
            .chain(scene.clips.iter().map(|clip| &clip.carried));
        for json in described.map(Original::json).chain(document.root.get("asset")) {
            usage.xmp_packets.extend(index_in(&json["extensions"][XMP], "packet"));
        }
        usage
    }
}

fn find_textures(holder: &Value, found: &mut HashSet<usize>) {
    for (key, member) in holder.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        if is_texture_slot(key, member) {
            found.extend(index_in(member, "index"));
        } else {
            find_textures(member, found);
        }
    }
}

/// Removes what a glTF carries that had a user in the scene as it was `before`, and has none now. With `all_unused`,
/// what never had one goes too. Where an unknown extension needs the numbers, a removed object leaves a blank.
pub fn prune(scene: &mut Scene, before: &Scene, all_unused: bool) {
    let Some(mut document) = scene.carried.get::<Document>().cloned() else { return };
    let keeps_numbers = document.keeps_numbers();
    let (now, then) = (Usage::of(scene, &document), Usage::of(before, &document));
    let is_kept = |kind: fn(&Usage) -> &HashSet<usize>, number: usize| {
        // An extension that is not understood may be what uses the others.
        kind(&now).contains(&number) || ((keeps_numbers || !all_unused) && !kind(&then).contains(&number))
    };
    // Returns the new number of each object.
    let retain = |holder: &mut Object, key: &str, kind: fn(&Usage) -> &HashSet<usize>, blank: Value| {
        let (mut kept, mut numbers) = (Vec::new(), Vec::new());
        for (number, item) in holder.get(key).map_or(&[][..], each).iter().enumerate() {
            let item = if is_kept(kind, number) { Some(item.clone()) } else { keeps_numbers.then(|| blank.clone()) };
            numbers.push(item.as_ref().map(|_| kept.len()));
            kept.extend(item);
        }
        holder.set_list(key, kept);
        numbers
    };

    let root = &mut document.root;
    let textures = retain(root, "textures", |it| &it.textures, json!({}));
    let samplers = retain(root, "samplers", |it| &it.samplers, json!({}));
    let blank_camera = json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 1}});
    let cameras = retain(root, "cameras", |it| &it.cameras, blank_camera);
    let (mut lights, mut variants) = (Vec::new(), Vec::new());
    root.within("extensions", |all| {
        all.within(LIGHTS, |it| lights = retain(it, "lights", |it| &it.lights, json!({"type": "point"})));
        all.within(VARIANTS, |it| variants = retain(it, "variants", |it| &it.variants, json!({"name": ""})));
    });
    // Scenes and images may have packets too, so only those whose users are known to be gone are emptied.
    for &packet in then.xmp_packets.difference(&now.xmp_packets) {
        if let Some(packet) =
            root.get_mut("extensions").and_then(|all| all.pointer_mut(&format!("/{XMP}/packets/{packet}")))
        {
            *packet = json!({});
        }
    }
    for texture in root.get_mut("textures").and_then(Value::as_array_mut).into_iter().flatten() {
        renumber(texture.get_mut("sampler"), &samplers);
    }
    scene.carried = Carried::new(document);

    // A texture counts only the images that came from glTF. The writer leaves out those without data.
    let from_gltf = scene.images.iter_mut().filter(|image| image.carried.get::<Original>().is_some());
    for (number, image) in from_gltf.enumerate().filter(|(number, _)| !is_kept(|it| &it.images, *number)) {
        *image = Image { carried: Original::carry(number, &Value::Null), ..Image::default() };
    }
    patch_each(scene.materials.iter_mut().map(|material| &mut material.carried), |json| {
        if let Some(json) = json.as_object_mut() {
            renumber_textures(json, &textures);
        }
    });
    if !(cameras.is_empty() && lights.is_empty()) {
        patch_each(scene.nodes.iter_mut().map(|node| &mut node.carried), |json| {
            renumber(json.get_mut("camera"), &cameras);
            renumber(json.pointer_mut(&format!("/extensions/{LIGHTS}/light")), &lights);
        });
    }
    renumber_variants(scene, &variants);
}

/// Edits the JSON in each of `slots`. Slots that shared theirs still do, by which the writer knows a camera's stand-in.
fn patch_each<'a>(slots: impl Iterator<Item = &'a mut Carried>, edit: impl Fn(&mut Value)) {
    // Each with the old data, whose address must not be reused.
    let mut patched = HashMap::<*const Original, (Carried, Carried)>::default();
    for slot in slots {
        let Some(original) = slot.get::<Original>() else { continue };
        let (new, _) = patched.entry(std::ptr::from_ref(original)).or_insert_with(|| {
            let mut copy = original.clone();
            edit(&mut copy.json);
            (Carried::new(copy), slot.clone())
        });
        *slot = new.clone();
    }
}

/// Follows the variants in the mappings of every surface to their new `numbers`.
pub(super) fn renumber_variants(scene: &mut Scene, numbers: &[Option<usize>]) {
    for surface in scene.surfaces_mut() {
        let with_mappings = surface.carried.get::<Primitive>().filter(|it| !it.mappings().is_empty());
        let Some(mut primitive) = with_mappings.cloned() else { continue };
        for mapping in primitive.mappings_mut() {
            for variant in mapping.get_mut("variants").and_then(Value::as_array_mut).into_iter().flatten() {
                renumber(Some(variant), numbers);
            }
        }
        surface.carried = Carried::new(primitive);
    }
}
