//! What `extract` drops leaves no trace in the output.

use serde_json::{Value, json};

use crate::support::contents::{any_file_contains, contains_bytes, write_pixel_png};
use crate::support::{Builder, Scratch, TRIANGLE, column};

/// A coordinate that only the unreleased mesh has.
const HIDDEN: f32 = 1234.5;

/// Two nodes whose meshes share a vertex buffer. Everything that only the first uses has "unreleased" in its name.
fn two_products(more_extensions: Value) -> (Scratch, Vec<u8>) {
    let mut builder = Builder::default();
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let positions = builder.floats(&[corners.map(|[x, y, _]| [x, y, HIDDEN]), corners].concat());
    let uvs = builder.floats(&[[0.0; 2]; 6]);
    let mut mesh = |name: &str, first: u16, material: usize, variant: usize| {
        let indices = builder.accessor(&[first, first + 1, first + 2], 5123, "SCALAR");
        let variants = json!({"mappings": [{"material": material + 1, "variants": [variant]}]});
        json!({"name": name, "primitives": [{
            "attributes": {"POSITION": positions, "TEXCOORD_0": uvs}, "indices": indices, "material": material,
            "extensions": {"KHR_materials_variants": variants},
        }]})
    };
    let meshes = [mesh("unreleased", 0, 0, 0), mesh("public", 3, 2, 1)];
    let material = |name: &str, texture: usize| json!({"name": name, "emissiveTexture": {"index": texture}});
    let mut extensions = json!({
        "KHR_materials_variants": {"variants": [{"name": "unreleased colourway"}, {"name": "blue"}]},
        "KHR_lights_punctual": {"lights": [{"name": "unreleased lamp", "type": "point"}]},
    });
    extensions.as_object_mut().unwrap().extend(more_extensions.as_object().unwrap().clone());
    let rest = json!({
        "nodes": [
            {"name": "unreleased", "mesh": 0, "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}},
            {"name": "public", "mesh": 1, "camera": 1},
        ],
        "meshes": meshes,
        "cameras": (["unreleased view", "front"].map(|name| json!({"name": name, "type": "perspective", "perspective": {"yfov": 1, "znear": 1}}))),
        "materials": [material("unreleased", 0), material("unreleased gold", 0), material("plain", 1), material("blue", 1)],
        "textures": [
            {"name": "unreleased", "source": 0, "sampler": 0, "extensions": {"EXT_texture_webp": {"source": 1}}},
            {"source": 2, "sampler": 1},
        ],
        "samplers": [{"name": "unreleased"}, {"name": "smooth"}],
        "images": [{"uri": "unreleased.png", "name": "unreleased"}, {"uri": "unreleased_small.png"}, {"uri": "public.png"}],
        "extensions": extensions,
    });
    let scratch = Scratch::with("in/a.gltf", builder.finish(Value::Null, rest));
    write_pixel_png(&scratch, "in/public.png", 2);
    write_pixel_png(&scratch, "in/unreleased_small.png", 1);
    let png = write_pixel_png(&scratch, "in/unreleased.png", 1);
    (scratch, png)
}

#[test]
fn nothing_is_left_of_what_was_dropped() {
    for extensions in [json!({}), json!({"ACME_unknown": {}})] {
        for choice in ["--node public", "--drop --node unreleased", "--node public --each"] {
            let (scratch, png) = two_products(extensions.clone());
            for extension in ["gltf", "glb", "obj"] {
                scratch.ok(&format!("extract in/a.gltf {choice} -o out/a.{extension}"));
            }
            assert!(!scratch.listing("out").concat().contains("unreleased"), "{choice} {extensions}");
            for trace in [&b"unreleased"[..], &png, &HIDDEN.to_le_bytes(), b"1234.5"] {
                assert!(!any_file_contains(&scratch, "out", trace), "{choice} {extensions} {trace:?}");
            }
        }
    }
}

#[test]
fn what_stays_keeps_its_variants_textures_and_camera() {
    let (scratch, _) = two_products(json!({}));
    scratch.ok("extract in/a.gltf --node public --strict -o out/a.gltf");
    let document = scratch.document("out/a.gltf");
    assert_eq!(column(&document["materials"], "name"), ["plain", "blue"]);
    let primitive = &document["meshes"][0]["primitives"][0];
    assert_eq!(primitive["material"], 0);
    assert_eq!(
        primitive["extensions"]["KHR_materials_variants"]["mappings"],
        json!([{"material": 1, "variants": [0]}])
    );
    assert_eq!(document["extensions"], json!({"KHR_materials_variants": {"variants": [{"name": "blue"}]}}));
    assert_eq!(document["materials"][1]["emissiveTexture"]["index"], 0);
    assert_eq!(document["textures"], json!([{"source": 0, "sampler": 0}]));
    assert_eq!(document["images"], json!([{"uri": "a.public.png"}]));
    assert_eq!((&document["nodes"][0]["camera"], &document["cameras"][0]["name"]), (&json!(0), &json!("front")));
}

#[test]
fn keeping_one_surface_of_an_obj_leaves_the_rest_of_a_shared_library_behind() {
    let scratch = Scratch::with("in/a.obj", format!("mtllib all.mtl\ng kept\nusemtl a\n{}", TRIANGLE));
    scratch.write("in/all.mtl", "newmtl a\nKd 1 0 0\nnewmtl unreleased\nmap_Kd unreleased.png\n");
    write_pixel_png(&scratch, "in/unreleased.png", 1);
    scratch.ok("extract in/a.obj --surface kept -o out/a.obj");
    assert_eq!(scratch.listing("out"), ["a.mtl", "a.obj"]);
    assert!(!any_file_contains(&scratch, "out", b"unreleased"));
}

#[test]
fn the_metadata_of_a_dropped_node_goes() {
    let scratch = Scratch::new();
    scratch.ok("convert levels/yard.gltf -o a.gltf");
    let mut document = scratch.document("a.gltf");
    let last = document["nodes"].as_array().unwrap().len() - 1;
    document["nodes"][last]["extensions"] = json!({"KHR_xmp_json_ld": {"packet": 0}});
    document["extensions"] = json!({"KHR_xmp_json_ld": {"packets": [{"dc:title": "unannounced"}]}});
    scratch.write("a.gltf", document.to_string());
    scratch.ok("convert a.gltf -o all.glb");
    scratch.ok(&format!("extract a.gltf --drop --node {last} -o rest.glb"));
    assert!(
        contains_bytes(&scratch.read("all.glb"), b"unannounced")
            && !contains_bytes(&scratch.read("rest.glb"), b"unannounced")
    );
}
