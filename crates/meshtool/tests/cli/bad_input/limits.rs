//! A small file that claims to be huge is refused, with the limit and the flag that raises it.

use serde_json::{Value, json};

use super::with_seeds;
use crate::support::{Builder, Scratch, assert_contains};

#[track_caller]
fn assert_refused(scratch: &Scratch, command: &str, flag: &str) {
    let error = scratch.error(command);
    assert!(error.starts_with("too-large") && error.contains("limit of") && error.contains(flag), "{command}: {error}");
}

/// An accessor without data, which stands for zeros.
fn zeros(builder: &mut Builder, count: usize, component: u32, shape: &str) -> usize {
    builder.accessors.push(json!({"componentType": component, "type": shape, "count": count}));
    builder.accessors.len() - 1
}

/// A triangle, and whatever `rest` adds to its document.
fn triangle_with(rest: impl FnOnce(&mut Builder) -> Value) -> String {
    let mut builder = Builder::default();
    let (primitive, rest) = (json!({"attributes": {"POSITION": builder.triangle()}}), rest(&mut builder));
    builder.finish(primitive, rest)
}

fn primitives(primitive: Value, count: usize) -> Value {
    json!({"meshes": [{"primitives": vec![primitive; count]}]})
}

#[test]
fn sparse_and_shared_accessors_count_as_decoded_data() {
    let points = |builder: &mut Builder, count| json!({"POSITION": zeros(builder, count, 5126, "VEC3")});
    let cases: [&dyn Fn(&mut Builder) -> Value; 6] = [
        &|builder| {
            let (attributes, view) = (points(builder, 2_000_000_000), builder.view(&[0u32; 3]));
            builder.accessors[1]["sparse"] = json!({"count": 1, "indices": {"bufferView": view, "componentType": 5125}, "values": {"bufferView": view}});
            primitives(json!({"attributes": attributes}), 1)
        },
        &|builder| primitives(json!({"attributes": points(builder, 300_000), "mode": 0}), 200),
        &|builder| {
            let attributes = points(builder, 300_000);
            primitives(json!({"attributes": attributes, "targets": vec![&attributes; 200]}), 1)
        },
        &|builder| {
            let indices = zeros(builder, 200_000_000, 5121, "SCALAR");
            primitives(json!({"attributes": {"POSITION": 0}, "indices": indices, "mode": 6}), 1)
        },
        &|builder| {
            let instancing = json!({"attributes": {"_ID": zeros(builder, 100_000_000, 5121, "SCALAR")}});
            json!({"nodes": [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": instancing}}]})
        },
        &|builder| {
            let [input, output] = ["SCALAR", "VEC3"].map(|shape| zeros(builder, 100_000, 5126, shape));
            let channels = vec![json!({"sampler": 0, "target": {"node": 0, "path": "scale"}}); 500];
            json!({"animations": [{"samplers": [{"input": input, "output": output}], "channels": channels}]})
        },
    ];
    let scratch = Scratch::new();
    for case in cases {
        scratch.write("a.gltf", triangle_with(case));
        assert_refused(&scratch, "info a.gltf", "--max-decoded");
    }
    scratch.write("a.gltf", triangle_with(|it| primitives(json!({"attributes": points(it, 300_000)}), 1)));
    assert_refused(&scratch, "info a.gltf --max-decoded 50M", "50 MiB plus 64 times");
    assert_eq!(scratch.json("info a.gltf --max-decoded 100M")["triangles"], 100_000);
}

#[test]
fn primitives_may_each_use_a_part_of_shared_vertices() {
    let text = triangle_with(|builder| {
        let (positions, indices) = (zeros(builder, 300_000, 5126, "VEC3"), zeros(builder, 3, 5125, "SCALAR"));
        primitives(json!({"attributes": {"POSITION": positions}, "indices": indices}), 200)
    });
    assert_eq!(Scratch::with("a.gltf", text).json("info a.gltf")["triangles"], 200);
}

#[test]
fn compressed_data_is_measured_before_it_is_unpacked() {
    const STORED: usize = 1 << 20;
    let scratch = with_seeds();
    let meshopt = triangle_with(|builder| {
        builder.view(&vec![0u8; STORED]);
        let stream =
            json!({"buffer": 0, "byteLength": STORED, "byteStride": 12, "mode": "ATTRIBUTES", "count": 80 * STORED});
        json!({"bufferViews": [{"buffer": 0, "byteLength": 36, "extensions": {"EXT_meshopt_compression": stream}}]})
    });
    scratch.write("meshopt.gltf", meshopt);

    let after =
        |bytes: &[u8], mark: &[u8]| bytes[1..].windows(mark.len()).position(|it| it == mark).unwrap() + 1 + mark.len();
    let mut mesh = scratch.ok("convert props/crate.obj --mesh-version 14 -o - --to mesh").stdout;
    mesh.truncate(after(&mesh, b"ms14"));
    mesh.extend([250 * STORED as u64, STORED as u64].map(u64::to_le_bytes).as_flattened());
    scratch.write("lz4.mesh", [mesh, vec![0; STORED]].concat());

    // The counts of points, faces, attributes, symbols and splits follow the header of an Edgebreaker stream, in seven bits to a byte.
    let mut draco = scratch.read("draco.glb");
    let counts = after(&draco, b"DRACO\x02\x02\x01\x01\0\0\0");
    let many = b"\xff\xff\xff\x3f";
    draco[counts..][..14].copy_from_slice(&[&many[..], many, b"\0", many, b"\0"].concat());
    scratch.write("draco.glb", draco);
    for name in ["meshopt.gltf", "lz4.mesh", "draco.glb"] {
        assert_refused(&scratch, &format!("info {name}"), "--max-decoded");
    }
}

#[test]
fn a_file_that_is_named_again_counts_again() {
    let images = triangle_with(|_| json!({"images": vec![json!({"uri": "large.png"}); 100]}));
    let scratch = Scratch::with("a.gltf", images);
    scratch.write("large.png", [scratch.read("props/planks.png"), vec![0; 1 << 16]].concat());
    assert_refused(&scratch, "convert a.gltf -o a.glb --max-decoded 0", "--max-decoded");
}

#[test]
fn instances_are_counted_wherever_they_are_copied() {
    let forest = |trees: usize| {
        triangle_with(|builder| {
            let instancing = json!({"attributes": {"TRANSLATION": zeros(builder, trees, 5126, "VEC3")}});
            json!({"nodes": vec![json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": instancing}}); 2]})
        })
    };
    let scratch = Scratch::with("large.gltf", forest(1_000_000));
    scratch.write("small.gltf", forest(100));
    scratch.ok("convert large.gltf -o a.glb");
    assert_refused(&scratch, "convert large.gltf -o a.obj", "limit of 1 GiB; raise --max-instanced");
    for command in ["convert -o a.stl", "bounds", "cook -o a.cooked", "pose -o a.glb"] {
        assert_refused(&scratch, &format!("{command} small.gltf --max-instanced 100K"), "--max-instanced");
        scratch.ok(&format!("{command} small.gltf --max-instanced 1M"));
    }
}

#[test]
fn nesting_has_a_limit_and_needs_no_stack() {
    const DEPTH: usize = 20_000;
    let link = |node| if node < DEPTH { json!({"children": [node]}) } else { json!({"mesh": 0}) };
    let scratch = Scratch::with("a.gltf", triangle_with(|_| json!({"nodes": Vec::from_iter((1..=DEPTH).map(link))})));
    assert_refused(&scratch, "info a.gltf", "4096 levels; raise --max-depth");
    assert_refused(&scratch, &format!("info a.gltf --max-depth {}", DEPTH - 1), "--max-depth");
    for command in ["convert -o a.mesh", "transform --scale 2 -o a.glb", "bounds"] {
        scratch.ok(&format!("{command} a.gltf --max-depth {DEPTH}"));
    }
    scratch.write("a.gltf", format!("{{\"extras\": {}", "[".repeat(100_000)));
    assert_refused(&scratch, "info a.gltf", "JSON nests");
}

#[test]
fn clips_are_measured_together_before_they_are_sampled() {
    let clips = |count: usize, seconds: f32| {
        triangle_with(|builder| {
            let sampler = json!({"input": builder.floats(&[[seconds]]), "output": builder.floats(&[[1.0; 3]])});
            let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
            json!({"animations": vec![json!({"samplers": [sampler], "channels": [channel]}); count]})
        })
    };
    let scratch = Scratch::with("long.gltf", clips(1, 1e9));
    for command in ["convert -o a.mesh", "convert -o a.anim", "pose --all-frames -o a.obj"] {
        assert_refused(&scratch, &format!("{command} long.gltf"), "--max-frames");
    }
    scratch.ok("bounds long.gltf --animation 0 --max-frames 2");
    assert_refused(&scratch, "bounds long.gltf --animation 0 --max-frames 1", "--max-frames");
    // A second is 31 frames.
    scratch.write("many.gltf", clips(10, 1.0));
    assert_refused(&scratch, "convert many.gltf -o a.anim --max-frames 309", "--max-frames");
    scratch.ok("convert many.gltf -o a.anim --max-frames 310");
}

#[test]
fn cycles_of_nodes_and_bones_are_errors() {
    let nodes = json!({"nodes": [{"mesh": 0}, {"children": [2]}, {"children": [1]}]});
    let scratch = Scratch::with("a.gltf", triangle_with(|_| nodes));
    let mut mesh = scratch.read("characters/arm_z_up.mesh");
    // The first bone follows the tag, the bounds and the count, and its parent follows its name.
    let parent = 46 + usize::from(mesh[45]);
    assert_eq!(mesh[parent..][..2], (-1i16).to_le_bytes());
    mesh[parent..][..2].copy_from_slice(&1i16.to_le_bytes());
    scratch.write("a.mesh", mesh);
    let models = "Model: 1, \"Model::a\", \"Null\" {\n}\nModel: 2, \"Model::b\", \"Null\" {\n}";
    let links = "C: \"OO\",1,2\nC: \"OO\",2,1";
    scratch
        .write("a.fbx", format!("; FBX 7.4.0 project file\nObjects: {{\n{models}\n}}\nConnections: {{\n{links}\n}}\n"));
    for name in ["a.gltf", "a.mesh", "a.fbx"] {
        let error = scratch.error(&format!("info {name}"));
        assert_contains(&error, "invalid-input");
        assert_contains(&error, "cycle");
    }
}
