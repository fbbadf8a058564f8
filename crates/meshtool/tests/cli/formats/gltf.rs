//! glTF as real exporters write it, and what a conversion keeps of it.

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use crate::support::viewer::{Viewer, assert_same, obj_triangles};
use crate::support::{Builder, Scratch, assert_contains, column};

#[test]
fn names_extras_cameras_and_unknown_extensions_keep_their_numbers() {
    let scratch = Scratch::new();
    assert!(scratch.warnings("convert levels/yard.gltf -o a.glb").is_empty());
    let (before, after) = (scratch.document("levels/yard.gltf"), scratch.document("a.glb"));
    for key in ["asset", "nodes", "scenes", "meshes", "materials", "cameras", "animations", "extensionsUsed"] {
        assert_eq!(before[key], after[key], "{key}");
    }
    let waypoints = after["nodes"][3]["extensions"]["EXAMPLE_patrol"]["waypoints"].as_u64().unwrap() as usize;
    let gltf = Viewer::open(&scratch.path("a.glb")).gltf;
    let values =
        gltf::accessor::Iter::<[f32; 3]>::new(gltf.accessors().nth(waypoints).unwrap(), |_| gltf.blob.as_deref());
    assert_eq!(values.unwrap().collect::<Vec<_>>(), [[0.0; 3], [4.0, 0.0, 2.0]]);
}

#[test]
fn a_spare_view_is_kept_only_where_an_extension_may_need_it() {
    for (extensions, kept) in [(json!({"EXAMPLE_blob": {"view": 0}}), true), (Value::Null, false)] {
        let mut builder = Builder::default();
        builder.view(b"private data");
        let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
        let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"extensions": extensions})));
        scratch.ok("convert a.gltf -o b.gltf");
        let first_view = &scratch.document("b.gltf")["bufferViews"][0];
        assert_eq!(scratch.read("b.bin").starts_with(b"private data") && first_view["byteLength"] == 12, kept);
    }
}

#[test]
fn every_component_type_is_read_as_declared() {
    let mut builder = Builder::default();
    let attributes = json!({
        "POSITION": builder.accessor(&[[0i16, 0, 0], [-300, 0, 0], [0, 7, 0]], 5122, "VEC3"),
        "NORMAL": builder.accessor(&[[0i8, 0, -128]; 3], 5120, "VEC3"),
        "TEXCOORD_0": builder.accessor(&[[65535u16, 0]; 3], 5123, "VEC2"),
        "JOINTS_0": builder.accessor(&[[0u32, 1]; 3], 5125, "VEC2"),
        "WEIGHTS_0": builder.floats(&[[0.25, 0.75]; 3]),
        "_HEAT": builder.accessor(&[7u8, 8, 9], 5121, "SCALAR"),
    });
    for accessor in 1..3 {
        builder.accessors[accessor]["normalized"] = true.into();
    }
    let primitive = json!({"attributes": attributes, "indices": builder.accessor(&[2u8, 1, 0], 5121, "SCALAR")});
    let quantized =
        json!({"extensionsUsed": ["KHR_mesh_quantization"], "extensionsRequired": ["KHR_mesh_quantization"]});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, quantized));
    scratch.ok("convert a.gltf -o b.glb");
    assert!(scratch.document("b.glb").get("extensionsRequired").is_none());
    let surface = scratch.scene("b.glb").meshes.remove(0).surfaces.remove(0);
    assert_eq!(
        (surface.positions[1], surface.normals[0], surface.uv_sets[0][0]),
        (Vec3::X * -300.0, Vec3::NEG_Z, Vec2::X)
    );
    assert_eq!(surface.weights.unwrap().of(2).collect::<Vec<_>>(), [(0, 0.25), (1, 0.75)]);
    assert_eq!((&surface.custom[0].data[..], &surface.position_indices[..]), (&[7, 8, 9][..], &[2, 1, 0][..]));
}

#[test]
fn sparse_rows_and_default_morph_weights_shape_the_bounds() {
    let mut builder = Builder::default();
    let positions = builder.triangle();
    let indices = json!({"bufferView": builder.view(&[2u16]), "componentType": 5123});
    let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": builder.view(&[0f32, 0.0, 8.0])}});
    builder.accessors.push(json!({"componentType": 5126, "count": 3, "type": "VEC3", "sparse": sparse}));
    builder.accessors[positions]["max"] = json!([99, 99, 99]);
    let primitive = json!({"attributes": {"POSITION": positions}, "targets": [{"POSITION": 1}]});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"nodes": [{"mesh": 0, "weights": [0.5]}]})));
    for output in ["b.glb", "b.mesh", "b.obj"] {
        scratch.ok(&format!("convert a.gltf -o {output} --keep-axes"));
        assert_eq!(scratch.json(&format!("bounds {output}"))["max"], json!([1.0, 1.0, 4.0]), "{output}");
    }
    assert_eq!(scratch.document("b.glb")["accessors"][0]["max"], json!([1, 1, 0]));
    let surface = scratch.scene("b.mesh").meshes.remove(0).surfaces.remove(0);
    assert_eq!(surface.positions[2] + surface.morphs[0].positions[2], Vec3::new(0.0, 1.0, 8.0));
}

#[test]
fn primitives_go_on_sharing_their_vertices() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    let meshes = json!({"meshes": [{"primitives": [primitive, primitive, primitive]}]});
    let scratch = Scratch::with("a.gltf", builder.finish(Value::Null, meshes));
    scratch.ok("flip-yz a.gltf -o b.gltf");
    assert_eq!(scratch.read("b.bin").len(), 36);
}

#[test]
fn instances_are_kept_or_baked() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}});
    let attributes = json!({"TRANSLATION": builder.floats(&[[0.0; 3], [0.0, 0.0, 5.0]]), "SCALE": builder.floats(&[[1.0; 3], [3.0; 3]])});
    let node = json!({"name": "tree", "mesh": 0, "scale": [1, 1, 2], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"nodes": [node]})));
    scratch.ok("convert a.gltf -o b.glb");
    scratch.ok("convert b.glb -o b.mesh --keep-axes");
    assert_eq!(scratch.json("info b.glb")["triangles"], 1);
    assert_eq!(column(&scratch.json("info b.mesh")["surfaces"], "name"), ["tree", "tree_2"]);
    assert_eq!(scratch.json("bounds b.mesh")["max"], json!([3.0, 3.0, 10.0]));
}

#[test]
fn an_index_is_never_its_types_maximum() {
    for (count, component) in [(65_535, 5123), (65_536, 5125)] {
        let scratch = Scratch::with("a.obj", "v 0 0 0\n".repeat(count) + &format!("f 1 2 {count}\n"));
        scratch.ok("convert a.obj -o a.glb");
        assert_eq!(scratch.document("a.glb")["accessors"][1]["componentType"], component);
    }
}

#[test]
fn shear_and_mirrors_are_baked_with_faces_still_outward() {
    let scratch = Scratch::new();
    scratch.ok("convert levels/yard.gltf -o a.obj");
    let expected = Viewer::open(&scratch.path("levels/yard.gltf")).triangles(None);
    assert_same(&obj_triangles(&scratch.path("a.obj")), &expected, 1e-6, "yard");
}

#[test]
fn paths_are_percent_encoded() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o 'ä 100%.gltf'");
    assert_eq!(scratch.document("ä 100%.gltf")["buffers"][0]["uri"], "%C3%A4%20100%25.bin");
    assert!(scratch.warnings("convert 'ä 100%.gltf' -o b.glb").is_empty());
}

#[test]
fn a_pointer_channel_survives() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}, "material": 0});
    let target =
        json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}}});
    let sampler = json!({"input": builder.floats(&[[0.0], [1.0]]), "output": builder.floats(&[[0.0; 3], [1.0; 3]])});
    let animations = json!([{"channels": [{"sampler": 0, "target": target}], "samplers": [sampler]}]);
    let scratch = Scratch::with(
        "a.gltf",
        builder.finish(primitive, json!({"materials": [{}], "animations": animations, "scenes": [{}]})),
    );
    scratch.ok("convert a.gltf -o b.glb");
    assert_eq!(scratch.document("b.glb")["animations"], animations);
}

#[test]
fn errors_give_the_json_path() {
    let cases = [
        ("/accessors/0/count", json!(1_000_000_000), "invalid-input | /accessors/0 | it needs 12000000000 bytes"),
        (
            "/meshes/0/primitives/0/attributes/POSITION",
            json!(9),
            "/meshes/0/primitives/0/attributes/POSITION | it refers to number 9",
        ),
        ("/accessors/0/count", json!(2), "/meshes/0/primitives/0 | an index is past the last position"),
        ("/nodes/0/children", json!([0, 1]), "cycle"),
        ("/nodes/1/rotation", json!([1, 2]), "/nodes/1/rotation | expected 4 numbers"),
        ("/buffers/0/uri", json!("gone.bin"), "bad-reference | /buffers/0/uri | 'gone.bin' was not found"),
        ("/buffers/0/uri", json!("http://example.com/a.bin"), "network address"),
        (
            "/accessors/0",
            json!({"componentType": 5126, "type": "VEC3", "count": 4_000_000_000u64}),
            "too-large | /accessors/0",
        ),
        ("/asset/version", json!("1.0"), "unsupported | /asset/version"),
    ];
    let scratch = Scratch::new();
    for (pointer, value, expected) in cases {
        let mut document = scratch.document("levels/yard.gltf");
        *document.pointer_mut(pointer).unwrap() = value;
        scratch.write("a.gltf", document.to_string());
        assert_contains(&scratch.error("info a.gltf"), expected);
    }
}

#[test]
fn a_baked_surface_takes_only_the_shared_vertices_that_it_uses() {
    let mut builder = Builder::default();
    let attributes = json!({"POSITION": builder.floats(&[0.0, 1.0, 2.0, 3.0, 4.0].map(|x| [x, x * x, 0.0]))});
    let primitives = [[0u8, 1, 2], [2, 3, 4]]
        .map(|it| json!({"attributes": attributes, "indices": builder.accessor(&it, 5121, "SCALAR")}));
    let scratch = Scratch::with("a.gltf", builder.finish(Value::Null, json!({"meshes": [{"primitives": primitives}]})));
    scratch.ok("convert a.gltf -o a.mesh");
    assert_eq!(column(&scratch.json("info a.mesh")["surfaces"], "positions"), [3, 3]);
}
