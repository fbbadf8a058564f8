//! How the time of a command grows with the number of files, nodes, skins and textures.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::measure::Runner;
use super::table::rounded;

/// Ten times the input may take this many times as long.
const MOST_GROWTH: f64 = 15.0;

struct Case {
    /// What is counted.
    noun: &'static str,
    /// The smaller count. The larger is ten times as many.
    count: usize,
    /// Fills the folder that `IN` stands for.
    make: fn(&Path, usize) -> Result<()>,
    lines: &'static [&'static str],
}

const TO_GLB: &[&str] = &["convert IN --out-dir out --to glb"];

const CASES: &[Case] = &[
    Case {
        noun: "files",
        count: 1000,
        make: |folder, count| obj_files(folder, count, "mtl", "png"),
        lines: &["convert IN --out-dir out --to glb", "convert IN --out-dir out", "merge IN -o out/a.glb"],
    },
    Case {
        noun: "files without their MTL",
        count: 1000,
        make: |folder, count| obj_files(folder, count, "old", "png"),
        lines: TO_GLB,
    },
    Case {
        noun: "files without their texture",
        count: 1000,
        make: |folder, count| obj_files(folder, count, "mtl", "old"),
        lines: TO_GLB,
    },
    Case {
        noun: "files with miscased textures",
        count: 1000,
        make: |folder, count| obj_files(folder, count, "mtl", "PNG"),
        lines: TO_GLB,
    },
    Case {
        noun: "files of one skin",
        count: 1000,
        make: skinned_files,
        lines: &["merge IN -o out/a.glb", "merge IN --keep-skeletons -o out/a.glb"],
    },
    Case {
        noun: "nodes",
        count: 5000,
        make: |folder, count| many_nodes(folder, count, false),
        lines: &[
            "convert IN -o out/a.glb",
            "convert IN -o out/a.obj",
            "transform IN --flatten -o out/a.glb",
            "merge IN -o out/a.glb",
            "cook IN --per-node -o out/a.cooked",
        ],
    },
    Case {
        noun: "skins",
        count: 2000,
        make: |folder, count| many_nodes(folder, count, true),
        lines: &[
            "convert IN -o out/a.mesh",
            "pose IN -o out/a.glb",
            "transform IN --flatten -o out/a.glb",
            "merge IN --single -o out/a.glb",
            "skin IN --prune-bones -o out/a.glb",
        ],
    },
    Case {
        noun: "textures",
        count: 2000,
        make: many_textures,
        lines: &[
            "convert IN -o out/a.glb",
            "textures IN -o out/a.glb",
            "convert IN -o out/a.gltf",
            "convert IN -o out/a.obj",
            "convert IN -o out/a.ply",
            "merge IN -o out/a.glb",
        ],
    },
];

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n";

/// A small PNG, which the bytes after its end make different for each `number`.
fn png(number: usize) -> Vec<u8> {
    [&include_bytes!("../../../testdata/props/planks.png")[..], &number.to_le_bytes()].concat()
}

/// Each OBJ names an `.mtl`, and that a `.png`. The files have the extensions that are given.
fn obj_files(folder: &Path, count: usize, library: &str, texture: &str) -> Result<()> {
    for number in 0..count {
        let file = |extension: &str| folder.join(format!("{number}.{extension}"));
        std::fs::write(file("obj"), format!("mtllib {number}.mtl\n{TRIANGLE}usemtl a\nf 1/1 2/1 3/1\n"))?;
        std::fs::write(file(library), format!("newmtl a\nmap_Kd {number}.png\n"))?;
        std::fs::write(file(texture), png(number))?;
    }
    Ok(())
}

fn many_textures(folder: &Path, count: usize) -> Result<()> {
    let (mut model, mut library) = (format!("mtllib a.mtl\n{TRIANGLE}"), String::new());
    for number in 0..count {
        writeln!(model, "g part{number}\nusemtl m{number}\nf 1/1 2/1 3/1")?;
        writeln!(library, "newmtl m{number}\nmap_Kd {number}.png")?;
        std::fs::write(folder.join(format!("{number}.png")), png(number))?;
    }
    std::fs::write(folder.join("a.mtl"), library)?;
    Ok(std::fs::write(folder.join("a.obj"), model)?)
}

/// Writes the buffer of a triangle with weights, and returns a document that shows it `count` times.
fn triangles(folder: &Path, count: usize, is_skinned: bool) -> Result<Value> {
    let positions: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let floats = positions.into_iter().chain([[1.0, 0.0, 0.0, 0.0]; 3].concat()).flat_map(f32::to_le_bytes);
    std::fs::write(folder.join("triangle.bin"), Vec::from_iter(floats.chain([0; 12])))?;
    let accessor = |view: usize, shape: &str, component: u32| json!({"bufferView": view, "count": 3, "type": shape, "componentType": component});
    let view = |offset: usize, length: usize| json!({"buffer": 0, "byteOffset": offset, "byteLength": length});
    let attributes =
        if is_skinned { json!({"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2}) } else { json!({"POSITION": 0}) };
    let (mut nodes, mut skins) = (Vec::new(), Vec::new());
    for number in 0..count {
        let place = json!([number % 100, 0, number / 100]);
        if is_skinned {
            skins.push(json!({"joints": [nodes.len()], "skeleton": nodes.len()}));
            nodes.push(json!({"name": format!("bone{number}"), "translation": place}));
            nodes.push(json!({"mesh": number, "skin": number}));
        } else {
            nodes.push(json!({"name": format!("part{number}"), "mesh": number, "translation": place}));
        }
    }
    Ok(json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "skins": skins,
        "meshes": vec![json!({"primitives": [{"attributes": attributes}]}); count],
        "accessors": [accessor(0, "VEC3", 5126), accessor(1, "VEC4", 5126), accessor(2, "VEC4", 5121)],
        "bufferViews": [view(0, 36), view(36, 48), view(84, 12)],
        "buffers": [{"uri": "triangle.bin", "byteLength": 96}],
    }))
}

fn many_nodes(folder: &Path, count: usize, is_skinned: bool) -> Result<()> {
    Ok(std::fs::write(folder.join("a.gltf"), triangles(folder, count, is_skinned)?.to_string())?)
}

fn skinned_files(folder: &Path, count: usize) -> Result<()> {
    let text = triangles(folder, 1, true)?.to_string();
    for number in 0..count {
        std::fs::write(folder.join(format!("{number}.gltf")), &text)?;
    }
    Ok(())
}

/// Prints a row for each line that has one of `filters` in it or in its noun, or for all.
pub fn run(runner: &Runner, filters: &[String]) -> Result<()> {
    println!("| command | input | seconds | times those at a tenth |\n{}|", "|---".repeat(4));
    for case in CASES {
        let is_chosen =
            |line: &&&str| filters.is_empty() || filters.iter().any(|it| line.contains(it) || case.noun.contains(it));
        for line in case.lines.iter().filter(is_chosen) {
            let mut lines = Vec::new();
            for count in [case.count, 10 * case.count] {
                let name = format!("{count}-{}", case.noun.replace(' ', "-"));
                if !runner.folder.join(&name).exists() {
                    // Under another name until it is whole, so that an interrupted run leaves no half.
                    let partial = runner.folder.join(format!("{name}.partial"));
                    std::fs::create_dir_all(&partial)?;
                    (case.make)(&partial, count)?;
                    std::fs::rename(partial, runner.folder.join(&name))?;
                }
                lines.push(format!("meshtool {} -q -j 2", line.replace("IN", &name)));
            }
            let measures = runner.side_by_side(&lines)?;
            let (seconds, growth) = (measures[1].seconds, measures[1].seconds / measures[0].seconds);
            let verdict = if growth > MOST_GROWTH { ", too steep" } else { "" };
            let (command, input) = (line.replace("out/a.", "OUT."), format!("{} {}", 10 * case.count, case.noun));
            println!("| `{command}` | {input} | {} | {}{verdict} |", rounded(seconds), rounded(growth));
        }
    }
    Ok(())
}
