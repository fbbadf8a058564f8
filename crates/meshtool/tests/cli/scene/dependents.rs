//! An edit moves all that depends on what it edits, and `diff` sees where it has not.

use serde_json::{Value, json};

use super::extensions::samples::{self, LEFT, RIGHT, SHARED, Sample, sample};
use crate::support::{Scratch, assert_contains, column, numbers};

fn scratch(change: impl FnOnce(&mut Sample)) -> Scratch {
    Scratch::with("a.gltf", sample(change))
}

/// The document that `edit` makes of `a.gltf`, without a warning.
#[track_caller]
fn edited(scratch: &Scratch, edit: &str) -> Value {
    scratch.ok(&format!("{edit} a.gltf --strict -o b.gltf"));
    scratch.document("b.gltf")
}

fn node<'a>(document: &'a Value, name: &str) -> &'a Value {
    document["nodes"].as_array().unwrap().iter().find(|node| node["name"] == name).unwrap()
}

/// The thickness and the attenuation distance of the material of the node called `name`.
fn volume_of(document: &Value, name: &str) -> [f64; 2] {
    let mesh = &document["meshes"][node(document, name)["mesh"].as_u64().unwrap() as usize];
    let material = &document["materials"][mesh["primitives"][0]["material"].as_u64().unwrap() as usize];
    ["thicknessFactor", "attenuationDistance"]
        .map(|key| material["extensions"]["KHR_materials_volume"][key].as_f64().unwrap())
}

#[test]
fn a_volume_is_copied_for_the_part_that_is_scaled() {
    let scratch = scratch(samples::volume);
    for (edit, left) in
        [("transform --surface left --scale 2", [0.5, 6.0]), ("transform --node Left --scale 2", [0.25, 6.0])]
    {
        let document = edited(&scratch, edit);
        let found = [volume_of(&document, "Left"), volume_of(&document, "Right")].concat();
        let expected = [left, [0.25, 3.0]].concat();
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{edit}: {found:?}");
    }
    assert_eq!(edited(&scratch, "transform --rotate 10,20,30")["materials"], scratch.document("a.gltf")["materials"]);
}

/// Skins `Left` to a bone that has a scale of 4 in the world. Its own node has one of 1.5.
fn rig(sample: &mut Sample) {
    let bone = sample.add("/nodes", json!({"name": "Bone", "scale": [4, 4, 4]}));
    sample.add("/scenes/0/nodes", bone.into());
    sample.json["nodes"][LEFT]["skin"] = sample.add("/skins", json!({"joints": [bone]})).into();
    let attributes = &mut sample.json["meshes"][1]["primitives"][0]["attributes"];
    attributes["JOINTS_0"] = sample.data.accessor(&[[0u8; 4]; 3], 5121, "VEC4").into();
    attributes["WEIGHTS_0"] = sample.data.floats(&[[1.0, 0.0, 0.0, 0.0]; 3]).into();
}

#[test]
fn a_thickness_follows_a_skin_that_is_baked_into_the_positions() {
    let scratch = scratch(|sample| {
        samples::volume(sample);
        rig(sample);
    });
    let edits = [
        ("pose", 4.0),
        ("skin --rebind", 4.0),
        ("transform --flatten", 4.0),
        ("extract --drop --attribute weights", 4.0 / 1.5),
    ];
    for (edit, scale) in edits {
        let [thickness, attenuation] = volume_of(&edited(&scratch, edit), "Left");
        assert!((thickness - 0.25 * scale).abs() < 1e-9 && attenuation == 3.0, "{edit}: {thickness}, {attenuation}");
    }
}

#[test]
fn a_skinned_mesh_stays_hidden() {
    let scratch = scratch(|sample| {
        samples::hidden(sample);
        rig(sample);
    });
    for edit in ["pose", "skin --rebind", "transform --flatten", "merge --by-material"] {
        let document = edited(&scratch, edit);
        let group = node(&document, "Group");
        assert_eq!(group["extensions"]["KHR_node_visibility"]["visible"], false, "{edit}");
        assert_eq!(document["nodes"][group["children"][0].as_u64().unwrap() as usize]["name"], "Left", "{edit}");
    }
}

#[test]
fn a_stretch_keeps_in_view_what_was_in_view() {
    let document = edited(&scratch(samples::lights_and_cameras), "transform --scale 0.5,1,8");
    assert_eq!(document["cameras"][1]["perspective"], json!({"yfov": 0.75, "znear": 0.125, "zfar": 160}));
    let light = &document["extensions"]["KHR_lights_punctual"]["lights"][1];
    assert_eq!([&light["range"], &light["intensity"]], [40, 20]);
}

#[test]
fn merging_spares_collision_proxies_and_their_owners() {
    for names in [["Cart", "Cart_00-convcolonly"], ["Cart", "UCX_Cart_00"]] {
        let scratch = scratch(|sample| {
            sample.json["meshes"][0]["primitives"][0]["material"] = SHARED.into();
            sample.json["nodes"][LEFT]["name"] = names[0].into();
            sample.json["nodes"][RIGHT]["name"] = names[1].into();
        });
        let document = edited(&scratch, "merge --by-material");
        let is_unreal = names[1].starts_with("UCX");
        assert_eq!(document["meshes"].as_array().unwrap().len(), if is_unreal { 3 } else { 2 });
        assert!(node(&document, names[1])["mesh"].is_number());
        assert_eq!(scratch.warnings("merge --single a.gltf -o b.gltf"), ["skipped"]);
        assert_eq!(scratch.json("merge --surface left --surface right a.gltf -o b.gltf")["surfaces_after"], 2);
    }
}

#[test]
fn surfaces_with_the_same_variants_and_thickness_are_still_joined() {
    let scratch = scratch(|sample| {
        samples::variants(sample);
        sample.json["meshes"][2]["primitives"][0]["extensions"] =
            sample.json["meshes"][1]["primitives"][0]["extensions"].clone();
        sample.json["nodes"][RIGHT]["scale"] = json!([3, 3, 3]);
    });
    let document = edited(&scratch, "merge --by-material");
    assert_eq!(column(&document["meshes"], "name"), ["spare", "shared"]);
    let thickness = document["materials"][2]["extensions"]["KHR_materials_volume"]["thicknessFactor"].as_f64().unwrap();
    assert!((thickness - 2.0 * 1.5).abs() < 1e-12, "{thickness}");
}

#[test]
fn a_hidden_node_is_not_baked_until_a_clip_shows_it() {
    let faces = |scratch: &Scratch| scratch.text("b.obj").lines().filter(|line| line.starts_with("f ")).count();
    let hidden = scratch(samples::hidden);
    assert!(hidden.warnings("convert a.gltf -o b.obj").contains(&"lost-geometry".to_owned()));
    assert_eq!(faces(&hidden), 2);
    hidden.ok("cook a.gltf --shape trimesh -o b.cooked");
    hidden.ok("convert b.cooked -o b.obj");
    assert_eq!(faces(&hidden), 2);

    let blinking = scratch(samples::blinking);
    for (time, expected) in [(0, 3), (1, 2)] {
        blinking.ok(&format!("pose a.gltf --time {time} -o b.obj"));
        assert_eq!(faces(&blinking), expected);
    }
}

#[test]
fn levels_of_detail_come_and_go_with_their_node() {
    let scratch = scratch(samples::levels);
    let kept = edited(&scratch, "extract --node Left");
    assert_eq!(column(&kept["nodes"], "name"), ["Stand", "Left", "Middle", "Part", "Low"]);
    assert_eq!(node(&kept, "Left")["extensions"]["MSFT_lod"]["ids"], json!([2, 4]));
    assert_eq!(kept["materials"][0]["extensions"]["MSFT_lod"]["ids"], json!([1]));

    let dropped = edited(&scratch, "extract --drop --node Left");
    assert_eq!(column(&dropped["meshes"], "name"), ["spare", "right"]);
    assert_eq!(column(&edited(&scratch, "extract --drop --node Stand")["materials"], "name"), ["spare"]);

    let fewer = edited(&scratch, "extract --drop --node Middle");
    assert_eq!(node(&fewer, "Left")["extensions"]["MSFT_lod"]["ids"], json!([5]));
    assert_eq!(numbers(&node(&fewer, "Left")["extras"]["MSFT_screencoverage"]), [0.5, 0.125]);

    let promoted = edited(&scratch, "extract --drop --surface left");
    assert_eq!(column(&promoted["nodes"], "name"), ["spare", "Stand", "Right", "Middle", "Part", "Low"]);
    assert_eq!(node(&promoted, "Stand")["children"], json!([2, 3]));
    assert_eq!(node(&promoted, "Middle")["extensions"]["MSFT_lod"]["ids"], json!([5]));

    let moved = edited(&scratch, "transform --node Left --translate 0,4,0");
    assert_eq!(numbers(&node(&moved, "Low")["translation"]), [-2.0, 4.0, 2.0]);
}

fn pointers_in(document: &Value) -> Vec<&str> {
    let targets = column(&document["animations"][0]["channels"], "target");
    targets.into_iter().map(|it| it["extensions"]["KHR_animation_pointer"]["pointer"].as_str().unwrap()).collect()
}

#[test]
fn a_pointer_goes_with_its_object() {
    let scratch = scratch(samples::pointers);
    assert_eq!(pointers_in(&edited(&scratch, "extract --node spare")), ["/materials/0/alphaCutoff"]);
    assert_eq!(pointers_in(&edited(&scratch, "extract --node Eye1")), ["/cameras/0/perspective/zfar"]);
    let without = edited(&scratch, "extract --node Eye2");
    assert_eq!(without["animations"], Value::Null);
    assert!(!without["extensionsUsed"].to_string().contains("KHR_animation_pointer"));
    assert_eq!(pointers_in(&edited(&scratch, "extract --drop --morph 0"))[0], "/nodes/2/weights/0");
    assert_eq!(pointers_in(&edited(&scratch, "extract --drop --morph 1"))[0], "/materials/0/alphaCutoff");
}

#[test]
fn quantising_leaves_named_nodes_as_they_are() {
    let scratch = scratch(|sample| sample.json["meshes"][1]["name"] = "".into());
    let before = scratch.document("a.gltf");
    let after = edited(&scratch, "optimize --quantize");
    for name in ["spare", "Stand", "Left", "Right"] {
        for key in ["translation", "rotation", "scale"] {
            assert_eq!(node(&after, name)[key], node(&before, name)[key], "{name}");
        }
    }
    assert!(numbers(&node(&after, "Left_mesh")["scale"])[0] < 1e-4);
    assert_eq!(scratch.scene("b.gltf").meshes[1].surfaces[0].name, "Left");
    scratch.ok("transform b.gltf --rotate 0,10,0 --in-place");
    assert_eq!(column(&scratch.document("b.gltf")["nodes"], "name"), column(&after["nodes"], "name"));
}

#[test]
fn tangents_follow_the_uv_set_of_the_normal_map() {
    let scratch = scratch(|sample| sample.json["materials"][SHARED]["normalTexture"] = sample.slot(1));
    // U grows along X in set 0, and along Y in set 1. The spare surface has no normal map.
    for (edit, expected) in [("gen-tangents", [0, 1, 1]), ("gen-tangents --uv-set 0", [0, 0, 0])] {
        edited(&scratch, edit);
        let axes =
            Vec::from_iter(scratch.scene("b.gltf").surfaces().map(|it| it.tangents[0].truncate().max_position()));
        assert_eq!(axes, expected, "{edit}");
    }
}

#[test]
fn unwrapping_spares_the_uv_set_of_a_texture() {
    let textured = scratch(|sample| sample.json["materials"][SHARED]["emissiveTexture"] = sample.slot(0));
    assert_eq!(textured.json("gen-uv a.gltf --strict -o b.gltf")["uv_set"], 2);
    for (before, after) in textured.scene("a.gltf").surfaces().zip(textured.scene("b.gltf").surfaces()) {
        assert_eq!(after.uv_sets.len(), 3);
        assert_eq!(before.uv_sets, after.uv_sets[..2]);
    }
    assert_eq!(textured.json("gen-uv a.gltf --surface spare --strict -o b.gltf")["uv_set"], 0);
    assert!(textured.warnings("gen-uv a.gltf --uv-set 0 -o b.gltf").contains(&"suspicious".to_owned()));
}

#[test]
fn diff_sees_extension_values_cameras_and_lights() {
    let everything = |sample: &mut Sample| {
        samples::pointers(sample);
        samples::variants(sample);
        sample.extend_material("KHR_materials_ior", json!({"ior": 1.5}));
        sample.extend_node(RIGHT, "KHR_node_visibility", json!({"visible": true}));
    };
    let scratch = scratch(everything);
    let diff_after = |pointer: &str, value: Value| {
        scratch.write(
            "b.gltf",
            sample(|sample| {
                everything(sample);
                *sample.json.pointer_mut(pointer).unwrap() = value;
            }),
        );
        scratch.run("diff a.gltf b.gltf")
    };
    let volume = "/materials/1/extensions/KHR_materials_volume";
    let light = "/extensions/KHR_lights_punctual/lights/1";
    let changes = [
        (format!("{volume}/thicknessFactor"), json!(1), "the thickness in the world is 0.375 in A and 1.5 in B"),
        (format!("{volume}/attenuationDistance"), json!(4), "the attenuation distance is 3 in A and 4 in B"),
        (
            "/materials/1/extensions/KHR_materials_ior/ior".into(),
            json!(2),
            "KHR_materials_ior.ior is 1.5 in A and 2 in B",
        ),
        ("/materials/3/pbrMetallicRoughness/baseColorFactor/1".into(), json!(1), "in variant 'sport'"),
        ("/cameras/1/perspective/zfar".into(), json!(21), "camera 'Eye1': the far plane is 20 in A and 21 in B"),
        ("/nodes/5/translation/1".into(), json!(3), "camera 'Eye2': it is at"),
        (format!("{light}/range"), json!(6), "light 'Left': the range is 5 in A and 6 in B"),
        (format!("{light}/type"), json!("point"), "its type is spot in A and point in B"),
        ("/nodes/3/extensions/KHR_node_visibility/visible".into(), json!(false), "hidden"),
        (
            "/animations/0/channels/0/target/extensions/KHR_animation_pointer/pointer".into(),
            json!("/nodes/1/weights/1"),
            "of a node without a mesh",
        ),
    ];
    for (pointer, value, expected) in changes {
        let run = diff_after(&pointer, value);
        assert_ne!(run.code, 0, "{pointer}");
        assert_contains(&run.text(), expected);
    }
    // A factor that is left out has its default.
    assert_eq!(diff_after("/materials/1/extensions/KHR_materials_ior", json!({})).code, 0);
}
