//! What packing keeps, merges and removes, and how the file is laid out.

use serde_json::{Value, json};

use super::{number, sheet, total, worm};
use crate::support::rigs::{accessor_with_bounds, random_rig};
use crate::support::{Builder, Scratch, TRIANGLE, assert_contains, column};

fn count(document: &Value, list: &str) -> usize {
    document[list].as_array().map_or(0, Vec::len)
}

#[test]
fn a_character_shrinks_keeps_its_nodes_and_is_read_again() {
    let scratch = Scratch::with("art/a.gltf", worm());
    let report = scratch.json("pack art --out-dir web --strict");
    scratch.ok("convert art/a.gltf -o plain.glb");
    let [before, after] = ["plain.glb", "web/a.glb"].map(|name| scratch.read(name).len());
    assert_eq!([total(&report["before"]), total(&report["after"])], [before, after]);
    assert!(after < before / 4, "{report}");

    let [source, packed] = ["art/a.gltf", "web/a.glb"].map(|name| scratch.document(name));
    for key in ["name", "children", "extras", "mesh", "skin"] {
        assert_eq!(column(&source["nodes"], key), column(&packed["nodes"], key));
    }
    assert_eq!(packed["extensionsRequired"], json!(["KHR_mesh_quantization", "EXT_meshopt_compression"]));
    let text = packed["bufferViews"].to_string();
    assert!(["OCTAHEDRAL", "QUATERNION", "EXPONENTIAL"].iter().all(|filter| text.contains(filter)), "{text}");
    assert!(count(&packed, "bufferViews") <= 14 && count(&packed, "accessors") < count(&source, "accessors") / 2);
    scratch.ok("preview web/a.glb --size 32 -o a.png");
    scratch.ok("diff art/a.gltf web/a.glb --tolerance 0.05% --angle-tolerance 1 --attribute-tolerance 0.01");
}

#[test]
fn the_steps_alone_give_the_same_file_on_any_number_of_threads() {
    let scratch = Scratch::with("a.gltf", worm());
    for input in ["a.gltf", "showcase/kettle.glb"] {
        scratch.ok(&format!("pack {input} -j 1 -o one.glb"));
        scratch.ok(&format!("pack {input} -j 5 -o five.glb"));
        scratch.ok(&format!(
            "run --step prune --step quantize --step 'optimize --order size' --step textures {input} -o run.glb"
        ));
        assert!(
            scratch.read("one.glb") == scratch.read("five.glb") && scratch.read("one.glb") == scratch.read("run.glb")
        );
    }
}

#[test]
fn a_plain_file_needs_no_extension_even_if_its_source_did() {
    let scratch = Scratch::with("a.gltf", worm());
    scratch.ok("merge a.gltf props/crate.obj levels/yard.gltf -o all.glb");
    scratch.ok("pack all.glb --images webp -o web.glb");
    scratch.ok("pack web.glb --for plain --join --in-place");
    let document = scratch.document("web.glb");
    assert!(document.get("extensionsRequired").is_none() && document.get("extensionsUsed").is_none(), "{document}");
    assert!(!scratch.viewer("web.glb").triangles(Some((0, 0.5))).is_empty());
}

/// One triangle, and a clip of eighteen constant channels.
fn tiny_rig() -> String {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    let input = accessor_with_bounds(&mut builder, &[[0.0], [1.0]]);
    let channel = |node: usize| json!({"sampler": node, "target": {"node": node, "path": "translation"}});
    let samplers =
        Vec::from_iter((0..18).map(|it| json!({"input": input, "output": builder.floats(&[[it as f32; 3]; 2])})));
    let clip = json!({"channels": Vec::from_iter((0..18).map(channel)), "samplers": samplers});
    builder.finish(primitive, json!({"nodes": vec![json!({"mesh": 0}); 18], "animations": [clip]}))
}

#[test]
fn no_result_is_larger_than_a_conversion() {
    let scratch = Scratch::with("rig.gltf", tiny_rig());
    scratch.write("worm.gltf", worm());
    scratch.write("random.gltf", random_rig(3));
    scratch.write("lit.obj", TRIANGLE.replace("f 1 2 3", "vn 0 0 1\nf 1//1 2//1 3//1"));
    for input in ["rig.gltf", "worm.gltf", "random.gltf", "lit.obj", "props/crate.obj", "levels/yard.gltf"] {
        for output in ["out/a.glb", "out/a.gltf"] {
            let size = |command: &str| {
                let outputs = scratch.json(&format!("{command} {input} -o {output}"))["outputs"].clone();
                outputs.as_array().unwrap().iter().map(|it| scratch.read(it.as_str().unwrap()).len()).sum::<usize>()
            };
            let converted = size("convert");
            assert!(size("pack") <= converted && size("pack --for plain") <= converted, "{input} {output}");
            assert!(size("optimize --compress") <= size("optimize"), "{input} {output}");
            assert!(input != "rig.gltf" || size("optimize --compress") <= converted, "{output}");
        }
    }
}

/// Equal and unused objects of every kind. The third mesh and material differ from the first only in their names.
fn cluttered(extensions: Value) -> String {
    let mut builder = Builder::default();
    let mesh = |builder: &mut Builder, name: &str, material: usize| {
        let mut primitive = sheet(builder, 9, |x, y| x * y);
        primitive["attributes"]["TEXCOORD_0"] = builder.floats(&[[0.5; 2]; 81]).into();
        primitive["attributes"]["TEXCOORD_1"] = builder.floats(&[[0.25; 2]; 81]).into();
        primitive["attributes"]["TANGENT"] = builder.floats(&[[1.0, 0.0, 0.0, 1.0]; 81]).into();
        primitive["material"] = material.into();
        json!({"name": name, "primitives": [primitive]})
    };
    let meshes = [("rock", 0), ("rock", 1), ("stone", 2), ("spare", 3)].map(|(name, it)| mesh(&mut builder, name, it));
    let material = |(name, texture): (&str, usize)| json!({"name": name, "emissiveTexture": {"index": texture}});
    let document = json!({
        "nodes": [{"mesh": 0}, {"mesh": 1, "translation": [2, 0, 0]}, {"mesh": 2, "translation": [4, 0, 0]}, {"name": "spawn"}],
        "meshes": meshes,
        "materials": ([("grey", 0), ("grey", 1), ("gray", 1), ("spare", 0)].map(material)),
        "textures": [{"source": 0, "sampler": 0}, {"source": 1, "sampler": 1}],
        "samplers": [{"wrapS": 33071}, {"wrapS": 33071}],
        "images": [{"uri": "props/planks.png"}, {"uri": "copy.png"}],
        "extensions": extensions,
    });
    builder.finish(Value::Null, document)
}

fn with_clutter(extensions: Value) -> Scratch {
    let scratch = Scratch::with("a.gltf", cluttered(extensions));
    scratch.write("copy.png", scratch.read("props/planks.png"));
    scratch
}

#[test]
fn equal_and_unused_objects_go_but_no_name_that_is_in_use() {
    let scratch = with_clutter(json!({}));
    scratch.ok("pack a.gltf --images keep -o b.glb");
    let packed = scratch.document("b.glb");
    assert_eq!(["nodes", "textures", "samplers", "images", "accessors"].map(|it| count(&packed, it)), [4, 1, 1, 1, 5]);
    assert_eq!(column(&packed["meshes"], "name"), ["rock", "stone"]);
    assert_eq!(column(&packed["materials"], "name"), ["grey", "gray"]);
    let attributes = |name| scratch.scene(name).meshes[0].surfaces[0].attribute_names();
    assert_eq!(attributes("b.glb"), ["normal", "uv0", "uv1"]);
    assert_eq!(scratch.json("prune a.gltf --drop-unused-uvs -o c.glb")["meshes"], 2);
    assert_eq!(attributes("c.glb"), ["normal", "uv0"]);
}

#[test]
fn an_unknown_extension_finds_every_object_where_it_was() {
    let extension = json!({"VENDOR_spare": {"mesh": 3, "material": 3, "accessor": 18}});
    let scratch = with_clutter(extension.clone());
    assert_eq!(scratch.warnings("pack a.gltf --join --images keep -o b.glb"), ["skipped"]);
    let [source, packed] = ["a.gltf", "b.glb"].map(|name| scratch.document(name));
    assert_eq!(packed["extensions"], extension);
    for list in ["meshes", "materials"] {
        assert_eq!(column(&packed[list], "name"), column(&source[list], "name"));
    }
    assert_eq!(packed["meshes"][3]["primitives"][0]["attributes"]["POSITION"], 18);
}

#[test]
fn joining_leaves_fewer_draw_calls_and_the_same_triangles() {
    let mut builder = Builder::default();
    let meshes = Vec::from_iter(
        [0.1, 0.2, 0.3].map(|bulge| json!({"primitives": [sheet(&mut builder, 6, |x, y| bulge * x * y)]})),
    );
    let mut nodes = Vec::from_iter((0..5).map(|it| json!({"name": "tree", "mesh": 0, "translation": [2 * it, 0, 3]})));
    nodes.extend([
        json!({"name": "wall", "mesh": 1, "scale": [-1, 2, 1]}),
        json!({"name": "roof", "mesh": 2, "translation": [0, 5, 0]}),
        json!({"name": "door", "mesh": 1, "translation": [7, 7, 0], "extras": {"opens": true}}),
        json!({"name": "spawn"}),
    ]);
    let scratch = Scratch::with("a.gltf", builder.finish(Value::Null, json!({"meshes": meshes, "nodes": nodes})));
    let report = scratch.json("pack a.gltf --join -o b.glb");
    assert_eq!(report["joined"], json!({"draw_calls_before": 8, "draw_calls_after": 3, "instances": 5}));
    let packed = scratch.document("b.glb");
    assert_eq!(column(&packed["nodes"], "name"), ["door", "spawn", "tree", "joined"]);
    assert_contains(&packed["extensionsRequired"].to_string(), "EXT_mesh_gpu_instancing");
    scratch.ok("convert a.gltf -o a.stl");
    scratch.ok("convert b.glb -o b.stl");
    scratch.ok("diff a.stl b.stl --tolerance 0.05% --angle-tolerance 2");
    assert_eq!(scratch.json("join a.gltf --no-instances -o c.glb")["draw_calls_after"], 7);
}

#[test]
fn joining_changes_no_pose() {
    let scratch = Scratch::new();
    let mut saved = 0.0;
    for seed in 0..8 {
        let mut document: Value = serde_json::from_str(&random_rig(seed)).unwrap();
        // Meshes with morph targets are never joined.
        for mesh in document["meshes"].as_array_mut().unwrap() {
            *mesh = json!({"primitives": mesh["primitives"]});
            for primitive in mesh["primitives"].as_array_mut().unwrap() {
                primitive.as_object_mut().unwrap().remove("targets");
                primitive["attributes"].as_object_mut().unwrap().remove("TANGENT");
            }
        }
        document["animations"][0]["channels"].as_array_mut().unwrap().retain(|it| it["target"]["path"] != "weights");
        scratch.write("a.gltf", document.to_string());
        let report = scratch.json("join a.gltf -o b.gltf");
        saved += number(&report, "draw_calls_before") - number(&report, "draw_calls_after");
        scratch.assert_same_animation("b.gltf", "a.gltf", seed);
    }
    assert!(saved > 0.0);
}

#[test]
fn only_gltf_is_written() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("pack props/crate.obj -o a.obj").code, 2);
    let source = scratch.read("props/crate.obj");
    assert_contains(&scratch.error("pack props/crate.obj --in-place"), "cannot-hold");
    assert_eq!(scratch.read("props/crate.obj"), source);
    scratch.ok("pack characters/arm.gltf --in-place");
    assert!(scratch.text("characters/arm.gltf").starts_with("{\""));
}
