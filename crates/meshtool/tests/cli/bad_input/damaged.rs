//! Truncated and mutated files of every format get an error or a result, and never a panic.

use mesh_io::Format;
use serde_json::{Value, json};

use super::{assert_outputs_readable, run_without_crash, with_seeds};
use crate::support::{Scratch, assert_contains};

const CASES_PER_SAMPLE: usize = 8;

/// Runs the files under `bad` through every writer, and through the operations that call C++.
fn convert_all(scratch: &Scratch) {
    let commands = [
        "convert --to glb --match-axes",
        "convert --to obj",
        "convert --to ply",
        "convert --to stl --encoding text",
        "convert --to mesh --mesh-version 14",
        "convert --to mesh_skinned",
        "flip-yz --to mesh",
        "bounds --to anim",
        "boundary --to glb",
        "preview --size 16",
        "cook",
        "cook --shape convex --to physx",
        "cook --shape capsule --per-node --engine godot --keep-render-mesh",
        "cook --shape cloth",
        "run --step 'weld --tolerance 1%' --step 'gen-normals --angle 30' --step gen-tangents \
         --step 'simplify --ratio 0.5' --step 'optimize --stats --quantize --compress' --to gltf",
    ];
    let lines = run_without_crash(scratch, "info bad/*.*");
    assert!(lines.iter().any(|line| line["status"] == "error"));
    // The others would fail in the same way each time.
    let readable = lines.iter().filter(|line| line["status"] == "ok").map(|line| line["path"].as_str().unwrap());
    scratch.write("readable.txt", Vec::from_iter(readable).join("\n"));
    scratch.write("bad/blocks.msh", scratch.read("tets/blocks.msh"));
    for command in commands {
        run_without_crash(scratch, &format!("{command} @readable.txt bad/blocks.msh --out-dir out"));
    }
    run_without_crash(scratch, "repair @readable.txt --out-dir out/repaired --to glb");
    let budgets = "check bad/*.* --max-size 1 --max-texture 8 --max-materials 1 --max-draw-calls 1 --max-influences 1";
    for command in ["check bad/*.* --warn all", budgets, "dump @readable.txt", "diff bad out/repaired"] {
        run_without_crash(scratch, command);
    }
    assert_outputs_readable(scratch);
}

fn damage(mut bytes: Vec<u8>, case: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    let at = random.usize(..bytes.len());
    match case % 4 {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.u8(..),
        2 => bytes[at] = *random.choice(b"0129-e/ \n\\\0\x7f\xff").unwrap(),
        _ => {
            for byte in bytes.iter_mut().skip(at & !3).take(4) {
                *byte = [0, 0x7f, 0xff][case % 3];
            }
        }
    }
    // Recompute the checksum of a `.cooked` file, or the loader would refuse it before its other checks.
    if let Some((head, rest)) = bytes.split_at_mut_checked(16).filter(|(head, _)| head.starts_with(b"MTCOOKED")) {
        head[12..].copy_from_slice(&crc32fast::hash(rest).to_le_bytes());
    }
    bytes
}

#[test]
fn truncated_and_mutated_bytes() {
    let scratch = with_seeds();
    for line in scratch.text("conversions.txt").lines().filter(|line| !line.starts_with('#')) {
        scratch.ok(line);
    }
    scratch.write("samples.txt", scratch.listing("").join("\n"));
    let formats =
        Vec::from_iter(run_without_crash(&scratch, "info @samples.txt").iter().map(|line| line["format"].clone()));
    for name in Format::ALL.iter().filter(|format| format.is_readable()).map(|format| format.name()) {
        assert!(formats.contains(&json!(name)), "no sample is in the format {name}");
    }
    let mut random = fastrand::Rng::with_seed(6);
    for (number, sample) in scratch.listing("").iter().enumerate() {
        let extension = sample.rsplit('.').next().unwrap();
        // A side file is only read through its main file, so that is written beside it.
        let partner = match extension {
            "node" => Some(("ele", scratch.read("tets/blocks.ele"))),
            "ele" => Some(("node", scratch.read("tets/blocks.node"))),
            "mtl" => Some(("obj", scratch.read("features.obj"))),
            "geo" | "json" | "png" | "tetuv" | "txt" => continue,
            _ => None,
        };
        for case in 0..CASES_PER_SAMPLE {
            scratch.write(format!("bad/{number}-{case}.{extension}"), damage(scratch.read(sample), case, &mut random));
            if let Some((extension, bytes)) = &partner {
                scratch.write(format!("bad/{number}-{case}.{extension}"), bytes);
            }
        }
    }
    scratch.write("bad/planks.png", scratch.read("props/planks.png"));
    convert_all(&scratch);
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            for (key, it) in members.iter() {
                pointers(it, format!("{path}/{key}"), all);
            }
        }
        Value::Array(items) => {
            for (index, it) in items.iter().enumerate() {
                pointers(it, format!("{path}/{index}"), all);
            }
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
        for pointer in &all {
            let mut changed = document.clone();
            *changed.pointer_mut(pointer).unwrap() = random.choice(&wrong).unwrap().clone();
            case += 1;
            scratch.write(format!("bad/{case}{}.gltf", pointer.replace('/', "-")), changed.to_string());
        }
    }
    convert_all(&scratch);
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
