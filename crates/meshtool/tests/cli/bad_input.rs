//! Damaged files get an error or a result, and never a panic.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_contains};

/// Runs the files under `bad` through every writer, and requires that some fail and none does so by a bug.
fn survive(scratch: &Scratch) {
    for command in [
        "convert --to glb",
        "convert --to obj",
        "convert --to mesh --mesh-version 14",
        "flip-yz --to mesh",
        "bounds --to anim",
        "cook",
        "cook --shape convex --to physx",
        "cook --shape capsule --per-node --engine godot --keep-render-mesh",
        "cook --shape box",
        "cook --shape cloth",
        "run --step 'weld --tolerance 1%' --step 'gen-normals --angle 30' --step gen-tangents --step 'simplify --ratio 0.5' --step 'optimize --stats --quantize --compress' --to gltf",
    ] {
        let run = scratch.run(&format!("{command} bad --out-dir out --json"));
        assert_eq!(run.code, 1, "{command}");
        let bugs: Vec<Value> = run.lines().into_iter().filter(|line| line["error"]["code"] == "internal").collect();
        assert!(bugs.is_empty(), "{command}: {bugs:?}");
    }
    // Whatever was written can be read.
    let run = scratch.run("info out --json");
    assert_eq!(run.code, 0, "{:?}", run.stderr.lines().filter(|line| line.starts_with("error")).collect::<Vec<_>>());
}

#[test]
fn truncated_and_mutated_bytes() {
    let scratch = Scratch::new();
    scratch.ok("convert characters/arm.gltf -o a.glb");
    scratch.ok("convert characters/arm.gltf -o ms14.mesh --mesh-version 14");
    scratch.ok("convert characters/arm.gltf -o ms10.mesh --mesh-version 10");
    let mut random = fastrand::Rng::with_seed(6);
    for (kind, name) in
        ["a.glb", "ms14.mesh", "ms10.mesh", "characters/arm_z_up.mesh", "props/crate.obj"].into_iter().enumerate()
    {
        for case in 0..120 {
            let mut bytes = scratch.read(name);
            let at = random.usize(..bytes.len());
            match case % 3 {
                0 => bytes.truncate(at),
                1 => bytes[at] = random.u8(..),
                _ => bytes[at] = *random.choice(b"0129-/ \n\\\x7f\xff").unwrap(),
            }
            scratch.write(format!("bad/{kind}-{case}.{}", name.rsplit('.').next().unwrap()), bytes);
        }
    }
    survive(&scratch);
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Object(members) => members.iter().for_each(|(key, it)| pointers(it, format!("{path}/{key}"), all)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, it)| pointers(it, format!("{path}/{index}"), all))
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn wrong_values_anywhere_in_a_document() {
    let scratch = Scratch::new();
    scratch.write("textured.gltf", scratch.ok("convert props/crate.obj -o - --to gltf").stdout);
    let wrong = [
        json!(null),
        json!(0),
        json!(1),
        json!(3),
        json!(-1),
        json!(1e30),
        json!(4e9),
        json!("x"),
        json!([]),
        json!({}),
    ];
    let (mut random, mut case) = (fastrand::Rng::with_seed(7), 0);
    for document in ["characters/arm.gltf", "levels/yard.gltf", "textured.gltf"].map(|name| scratch.document(name)) {
        let mut all = Vec::new();
        pointers(&document, String::new(), &mut all);
        for pointer in all.iter().flat_map(|pointer| [pointer; 2]) {
            let mut changed = document.clone();
            *changed.pointer_mut(pointer).unwrap() = random.choice(&wrong).unwrap().clone();
            case += 1;
            scratch.write(format!("bad/{case}{}.gltf", pointer.replace('/', "-")), changed.to_string());
        }
    }
    survive(&scratch);
}

#[test]
fn files_without_geometry_are_errors() {
    let cases = [
        ("a.obj", "", "the file is empty"),
        ("a.obj", "# nothing\n", "no-geometry"),
        ("a.obj", "<!DOCTYPE html>\n<html>", "an HTML page"),
        ("a.obj", "v 0 0 0\nv 1 1 1\ncstype bspline\ncurv 0 1 1 2\n", "no-geometry"),
        ("a.obj", "Not Found\n", "not an OBJ file"),
        ("a.glb", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.gltf", r#"{"asset": {"version": "2.0"}}"#, "no-geometry"),
        ("a.gltf", r#"{"name": "package"}"#, "not glTF"),
        ("a.gltf", "{\n\"asset\": ", "line 2, column"),
        ("a.xyz", "1 2 3", "unknown-format"),
    ];
    for (name, text, cause) in cases {
        let scratch = Scratch::with(name, text);
        for command in ["convert -o out/a.glb", "convert -o out/a.mesh", "cook -o out/a.cooked", "bounds"] {
            assert_contains(&scratch.error(&format!("{command} {name}")), cause);
        }
        assert!(!scratch.path("out").exists());
    }
}
