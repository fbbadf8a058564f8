//! Regression tests: one small file for each kind of bug that fuzzing has found.

use serde_json::{Value, json};

use crate::support::{Scratch, TRIANGLE, assert_contains};

#[test]
fn a_capsule_must_end_within_the_range_of_floats() {
    let scratch = Scratch::new();
    let mut bytes = scratch.ok("cook props/crate.obj --shape capsule -o -").stdout;
    // The size follows the kind, the size of an index, the translation and the rotation in the shape's record.
    let size = usize::from_le_bytes(bytes[16..24].try_into().unwrap()) + 64;
    bytes[size..][..8].copy_from_slice(bytemuck::bytes_of(&[3e38f32; 2]));
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    scratch.write("a.cooked", bytes);
    assert_contains(&scratch.error("info a.cooked"), "place or size is invalid");
}

#[test]
fn an_edit_that_leaves_nothing_writes_no_empty_obj() {
    let scratch = Scratch::with("a.obj", "v 0 0 0\nf 1 1 1\n");
    scratch.error("simplify --ratio 0.5 a.obj -o b.obj");
    assert!(!scratch.path("b.obj").exists());
}

#[test]
fn frames_keep_their_bits_when_vertices_are_renumbered() {
    let scratch = Scratch::new();
    scratch.ok("make sphere -o a.mesh");
    scratch.ok("optimize a.mesh -o b.mesh");
    let [before, after] = ["a.mesh", "b.mesh"].map(|name| scratch.scene(name).meshes.remove(0).surfaces.remove(0));
    assert!(before.normals != after.normals && after.normals.iter().all(|normal| before.normals.contains(normal)));
}

#[test]
fn a_strip_without_area_is_simplified_like_any_other() {
    let positions = (0..1002).map(|step| format!("v {step} {} {}\n", 0.3 * f64::from(step), 0.7 * f64::from(step)));
    let faces = (1..=1000).map(|first| format!("f {first} {} {}\n", first + 1, first + 2));
    let scratch = Scratch::with("a.obj", positions.chain(faces).collect::<String>());
    assert_eq!(scratch.json("simplify --ratio 0.3 a.obj -o b.obj")["after"]["triangles"], 300);
}

#[test]
fn images_that_would_be_vast_are_left_out_with_a_warning() {
    let scratch = Scratch::with("a.obj", format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}"));
    scratch.write("row.png", mesh_image::encode_png(60_000, &[[0; 4]; 60_000]).unwrap());
    scratch.write("column.png", mesh_image::encode_png(1, &[[0; 4]; 60_000]).unwrap());
    // The header of a grey TGA of 20,000 by 20,000 pixels.
    scratch.write("claim.tga", [0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x20, 0x4e, 0x20, 0x4e, 8, 0]);
    for (maps, cause) in [("map_Kd row.png\nmap_d column.png", "60000 x 60000"), ("map_Kd claim.tga", "past the limit")]
    {
        scratch.write("a.mtl", format!("newmtl a\n{maps}\n"));
        assert_contains(&scratch.ok("convert a.obj -o a.glb").stderr, cause);
    }
}

/// `plain.gltf` has two surfaces. `a.gltf` also has `value` at `key` in its root, nodes, views and primitives.
fn arm_with(key: &str, value: &Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o a.gltf");
    let mut document = scratch.document("a.gltf");
    let primitive = &document["meshes"][0]["primitives"][0];
    document["meshes"][0]["primitives"] = json!([primitive, primitive]);
    scratch.write("plain.gltf", document.to_string());
    document[key] = value.clone();
    for list in ["/nodes", "/bufferViews", "/meshes/0/primitives"] {
        for item in document.pointer_mut(list).unwrap().as_array_mut().unwrap() {
            item[key] = value.clone();
        }
    }
    scratch.write("a.gltf", document.to_string());
    scratch
}

#[test]
fn extensions_that_are_no_object_make_way_for_those_that_are_written() {
    for value in [json!(null), json!([]), json!(1488)] {
        let scratch = arm_with("extensions", &value);
        scratch.ok("optimize a.gltf --compress -o b.glb");
        scratch.ok("optimize plain.gltf --compress -o plain.glb");
        scratch.ok("diff plain.glb b.glb");

        let light = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
        let node = json!({"extensions": {"KHR_lights_punctual": {"light": 0}}});
        scratch
            .write("lamp.gltf", json!({"asset": {"version": "2.0"}, "extensions": light, "nodes": [node]}).to_string());
        scratch.ok("merge a.gltf lamp.gltf -o lit.gltf");
        assert_eq!(scratch.document("lit.gltf")["extensions"], light);
    }
}

#[test]
fn extras_that_are_no_object_are_kept_beside_a_new_name() {
    for (value, renamed) in
        [(json!(null), json!({"name": "b"})), (json!("note"), json!({"name": "b", "value": "note"}))]
    {
        let scratch = arm_with("extras", &value);
        let extras_after = |line: &str| {
            scratch.ok(line);
            scratch.document("b.gltf")["meshes"][0]["primitives"][0]["extras"].clone()
        };
        assert_eq!(extras_after("convert a.gltf -o b.gltf"), value);
        assert_eq!(extras_after("rename a.gltf --surface 0=b -o b.gltf"), renamed);
    }
}
