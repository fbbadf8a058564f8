//! Pins the result of every command and every format, so that no change to an output goes unnoticed.
//!
//! The checksums hold on any machine and at any thread count. `cargo xtask compare` shows what has changed.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::Scratch;

/// Each line is run with `--json`, and writes what it writes under `out`.
const COMMANDS: &[&str] = &[
    "convert characters fbx props --out-dir out --to glb --match-axes",
    "run --step weld --step 'transform --fit 1' --step 'cook --shape convex' props levels --out-dir out",
    "info characters fbx levels props tets --tree",
    "bounds characters --per-surface --animation bend",
    "bounds levels --out-dir out --to mesh",
    "raycast levels --start 0.5,9,0.1 --end 0.5,-9,0.1",
    "check collision fbx props showcase --warn all",
    "diff characters/arm.gltf characters/arm_z_up.mesh --match-axes --exact",
    "preview showcase props --size 64 --out-dir out",
    "preview levels characters --mode wireframe --size 48 -o out/sheet.png",
    "repair collision levels --orient outward --out-dir out --to glb",
    "repair collision props --solid --out-dir out --to glb",
    "weld showcase --tolerance 2% --normal-angle 30 --out-dir out",
    "gen-normals showcase characters --angle 40 --out-dir out --to glb",
    "gen-tangents props characters --out-dir out --to glb",
    "gen-uv props levels --resolution 128 --out-dir out --to glb",
    "optimize showcase --stats --compress --quantize --out-dir out",
    "simplify showcase --lods 0.5,0.2 --out-dir out",
    "cook levels/stairs.obj --shape primitives --gpu -o out/a.cooked",
    "cook characters/arm.gltf --per-bone -o out/a.glb",
    "simplify props/crate.obj characters/arm.gltf --lods 0.5 --bake --bake-size 64 --lod-layout msft --out-dir out --to glb",
    "textures props --images webp --out-dir out --to glb",
    "transform characters levels --scale 1,2,3 --rotate 10,20,30 --origin bottom --out-dir out --to glb",
    "flip-yz characters --out-dir out --to glb",
    "pose characters/arm.gltf --animation bend --morph flex=0.3 --all-frames --fps 2 -o out/arm.glb",
    "skin characters --rebind --animation bend --time 0.5 --max-influences 1 --out-dir out --to glb",
    "merge props levels characters/arm.gltf -o out/all.glb",
    "extract fbx/crane.fbx --each --out-dir out --to glb",
    "rename characters --bone *=left_* --animation 0=wave --sort --out-dir out --to glb",
    "make capsule --stacks 4 --slices 6 -o out/capsule.glb",
    "clip characters --trim 0.2,0.9 --root-motion remove --speed 2 --reduce 0.5% --out-dir out --to glb",
    "pack characters/arm.gltf fbx/crane.fbx levels props showcase --out-dir out",
    "prune levels props --drop-unused-uvs --out-dir out --to glb",
    "join levels --out-dir out --to glb",
    "quantize characters/arm.gltf showcase --for plain --out-dir out",
    "cook levels/stairs.obj --shape decompose --out-dir out",
    "cook collision --authored --out-dir out",
    "cook showcase --shape cylinder --mass 2 --out-dir out",
    "cook props --shape cloth --out-dir out",
    "cook props --engine unreal --keep-render-mesh --out-dir out --to glb",
    "cook levels --engine godot --per-node --out-dir out --to glb",
    "boundary tets/blocks.msh --tetuv out/blocks.tetuv -o out/blocks.glb",
    "pose robots/picker/urdf/picker.urdf --joint elbow=0.5 --joint grip=0.01 -o out/a.glb",
    "cook robots --shape convex --keep-render-mesh --out-dir out --to urdf",
    "build",
];

/// Commands whose standard output is their product.
const PRINTING_COMMANDS: &[&str] = &["dump characters fbx levels props tets/blocks.msh"];

/// Commands that print only the wording of the help, which is free to change.
const HELP_COMMANDS: [&str; 2] = ["completions", "man"];

const WRITTEN_FORMATS: &[&str] = &[
    "convert characters props --out-dir out --to mesh",
    "convert characters --mesh-version 15 --out-dir out --to mesh",
    "convert characters/arm.gltf --out-dir out --to anim",
    "convert characters/arm.gltf --out-dir out --to mesh_skinned",
    "convert characters/arm.gltf --out-dir out --to skeleton",
    "convert characters props --out-dir out --to gltf",
    "convert characters props --out-dir out --to glb",
    "convert characters props --out-dir out --to obj",
    "convert levels --out-dir out --to stl",
    "convert levels --encoding text --out-dir out --to stl",
    "convert characters props --out-dir out --to ply",
    "convert characters props --encoding text --out-dir out --to ply",
    "cook levels --out-dir out --to cooked",
    "cook levels --out-dir out --to physx",
    "cook levels --shape convex --out-dir out --to physx",
    "cook levels --per-node --out-dir out --to xml",
    "cook props --body dynamic --friction 0.5 --keep-render-mesh --out-dir out --to xml",
    "cook props --body dynamic --friction 0.5 --keep-render-mesh --out-dir out --to glb",
    "convert characters levels props --out-dir out --to usda",
    "cook props --body dynamic --friction 0.5 --keep-render-mesh --out-dir out --to usdz",
    "convert robots --out-dir out --to urdf",
    "convert robots --out-dir out --to xml",
    "convert robots/picker/urdf --out-dir out --to usda",
    "preview levels --size 48 --out-dir out --to png",
];

/// Each format that is read, and a file of it. Those in `made` are converted from the arm or cooked from the stairs.
const READ_FORMATS: &[(&str, &str)] = &[
    ("mesh", "characters/arm_z_up.mesh"),
    ("anim", "made/arm.bend.anim"),
    ("mesh_skinned", "made/arm.mesh_skinned"),
    ("skeleton", "made/arm.skeleton"),
    ("gltf", "levels/yard.gltf"),
    ("glb", "showcase/kettle.glb"),
    ("obj", "props/crate.obj"),
    ("stl", "made/arm.stl"),
    ("ply", "made/arm.ply"),
    ("fbx", "fbx/crane_binary.fbx"),
    ("dae", "collada/cart.dae"),
    ("urdf", "robots/picker/urdf/picker.urdf"),
    ("tetgen", "tets/blocks.ele"),
    ("gmsh", "tets/blocks.msh"),
    ("medit", "tets/blocks.mesh"),
    ("vtk", "tets/blocks.vtk"),
    ("cooked", "made/stairs.cooked"),
    ("physx", "made/stairs.physx"),
];

const PROJECT: &str =
    "[[rule]]\nname = 'render'\ninputs = 'props'\nsteps = ['weld', 'optimize']\nout-dir = 'out'\nto = 'glb'\n";

fn checksum(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

/// Removes the sentences for people, and writes paths alike on every system.
fn remove_wording(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace('\\', "/"),
        Value::Array(items) => {
            for item in items {
                remove_wording(item);
            }
        }
        Value::Object(fields) => {
            fields.retain(|key, _| key != "message" && key != "hint");
            for field in fields.values_mut() {
                remove_wording(field);
            }
        }
        _ => {}
    }
}

/// The line, its exit status, and the checksums of its JSON report and of each file that it writes.
fn row(line: &str) -> String {
    let scratch = Scratch::with("meshtool.toml", PROJECT);
    let run = scratch.run(&format!("{line} --json"));
    let reports = run.lines();
    assert!(!reports.is_empty() && reports.iter().all(|report| report["error"].is_null()), "{line}: {}", run.stderr);
    let mut reports = Value::Array(reports);
    remove_wording(&mut reports);
    let mut row = format!("{line}\n  exit {}, report {}\n", run.code, checksum(reports.to_string().as_bytes()));
    for name in scratch.listing("out") {
        let bytes = scratch.read(format!("out/{name}"));
        row += &format!("  {name} {} {}\n", bytes.len(), checksum(&bytes));
    }
    row
}

fn printed_row(scratch: &Scratch, line: &str) -> String {
    format!("{line}\n  printed {}\n", checksum(&scratch.ok(line).stdout))
}

/// The formats that `--to` or `--from` takes, from the list that ends the error for an unknown one.
fn formats_of(flag: &str) -> Vec<String> {
    let stderr = Scratch::new().run(&format!("convert props {flag} unknown")).stderr;
    let first_line = stderr.lines().next().unwrap();
    let formats: Vec<String> = first_line.split(", ").map(|part| part.rsplit(' ').next().unwrap().to_owned()).collect();
    assert!(formats.iter().any(|format| format == "glb"), "{stderr}");
    formats
}

#[test]
fn commands() {
    let mut rows: String = COMMANDS.iter().map(|line| row(line)).collect();
    for line in PRINTING_COMMANDS {
        rows += &printed_row(&Scratch::new(), line);
    }
    assert_snapshot!(rows);
}

#[test]
fn written_formats() {
    assert_snapshot!(WRITTEN_FORMATS.iter().map(|line| row(line)).collect::<String>());
}

#[test]
fn read_formats() {
    let scratch = Scratch::new();
    for format in ["anim", "mesh_skinned", "stl", "ply"] {
        scratch.ok(&format!("convert characters/arm.gltf --out-dir made --to {format}"));
    }
    for format in ["cooked", "physx"] {
        scratch.ok(&format!("cook levels/stairs.obj --out-dir made --to {format}"));
    }
    let mut rows = String::new();
    for (format, file) in READ_FORMATS {
        rows += &printed_row(&scratch, &format!("dump {file} --from {format} --digits 9"));
    }
    assert_snapshot!(rows);
}

#[test]
fn every_command_has_a_checksum() {
    for command in Scratch::new().commands() {
        let is_pinned = COMMANDS.iter().chain(PRINTING_COMMANDS).any(|line| line.split(' ').next() == Some(&command));
        assert!(is_pinned || HELP_COMMANDS.contains(&command.as_str()), "add a line for `{command}` to COMMANDS");
    }
}

#[test]
fn every_format_has_a_checksum() {
    for format in formats_of("--to") {
        let is_pinned = WRITTEN_FORMATS.iter().any(|line| line.ends_with(&format!("--to {format}")));
        assert!(is_pinned, "add a line for {format} to WRITTEN_FORMATS");
    }
    for format in formats_of("--from") {
        assert!(READ_FORMATS.iter().any(|(name, _)| *name == format), "add a file of {format} to READ_FORMATS");
    }
}

/// Pins the bytes of the binary formats, on any machine and at any thread count.
#[test]
fn checksums_of_binary_outputs() {
    let scratch = Scratch::new();
    let mut lines = Vec::new();
    for (folder, command) in [
        ("glb", "convert --to glb"),
        ("ms12", "convert --to mesh"),
        ("ms14", "convert --to mesh --mesh-version 14"),
        ("cooked", "cook"),
        ("mesh", "cook --to physx"),
        ("hull", "cook --shape convex --max-vertices 8 --to physx"),
        ("capsule", "cook --shape capsule"),
        (
            "ready",
            "run --step gen-tangents --step 'simplify --ratio 0.8' --step 'optimize --compress --quantize' --to glb",
        ),
    ] {
        scratch.ok(&format!("{command} props levels characters --out-dir out/{folder} --match-axes"));
    }
    for name in scratch.listing("out") {
        let bytes = scratch.read(format!("out/{name}"));
        lines.push(format!("{name} {} {:08x}", bytes.len(), crc32fast::hash(&bytes)));
    }
    assert_snapshot!(lines.join("\n"));
}
