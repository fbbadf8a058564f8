//! `weld`, `gen-normals`, `gen-tangents`, `optimize`, `simplify` and `run`, through files.

use serde_json::json;

use crate::support::{Scratch, assert_contains, column};
use crate::viewer::{Triangle, Viewer, assert_same};

/// A bumpy sheet of quads.
fn sheet(side: usize) -> String {
    let points = (0..=side).flat_map(|y| (0..=side).map(move |x| format!("v {x} {y} {}\n", (x * y % 7) as f32 / 50.0)));
    let firsts = (0..side * side).map(|cell| cell / side * (side + 1) + cell % side + 1);
    points.chain(firsts.map(|at| format!("f {at} {} {} {}\n", at + 1, at + side + 2, at + side + 1))).collect()
}

fn lines_of(text: &str, keyword: &str) -> usize {
    text.lines().filter(|line| line.split(' ').next() == Some(keyword)).count()
}

#[test]
fn split_and_weld_undo_each_other_through_a_pipe() {
    let scratch = Scratch::new();
    let soup = scratch.ok("weld levels/stairs.obj --split -o - --to obj").text();
    assert_eq!((lines_of(&soup, "v"), lines_of(&soup, "f")), (84, 28));
    let welded = scratch.pipe("weld - -o - --to obj", soup.as_bytes());
    assert_eq!(lines_of(&welded.text(), "v"), 16);
    assert_contains(&welded.stderr, "positions 84 -> 16");
}

#[test]
fn an_obj_keeps_its_quads_and_shared_positions_where_the_edit_allows() {
    let scratch = Scratch::new();
    scratch.write("props/a.obj", scratch.text("props/crate.obj") + "v 9 9 9\n");
    for (command, positions) in [("weld", 8), ("gen-normals --flat", 9), ("gen-normals", 9)] {
        let text = scratch.ok(&format!("{command} props/a.obj -o - --to obj")).text();
        assert_eq!((lines_of(&text, "v"), lines_of(&text, "f")), (positions, 6), "{command}");
    }
    assert_contains(&scratch.ok("weld props/a.obj --single-index -o - --to obj").text(), "f 1/1/1 2/2/2 3/3/3 4/4/4\n");
}

#[test]
fn a_tolerance_is_in_world_units() {
    let scratch = Scratch::new();
    let mut document = scratch.document("levels/yard.gltf");
    document["nodes"] = json!([{"mesh": 0, "scale": [0.01, 0.01, 0.01]}]);
    (document["scenes"], document["animations"]) = (json!([{"nodes": [0]}]), json!([]));
    scratch.write("a.gltf", document.to_string());
    let collapsed = |tolerance: &str| {
        scratch.json(&format!("weld a.gltf --tolerance {tolerance} -o a.mesh --surface 0"))["collapsed"].clone()
    };
    assert_eq!(["0.009", "50%"].map(collapsed), [0, 0]);
    assert_contains(&scratch.error("weld a.gltf --tolerance 0.011 -o a.mesh"), "no-geometry");
}

fn sorted(mut triangles: Vec<Triangle>) -> Vec<Triangle> {
    triangles.sort_by_key(|triangle| triangle.map(|corner| (corner * 1e3).round().to_array().map(|it| it as i32)));
    triangles
}

#[test]
fn a_character_made_ready_still_moves_the_same() {
    let scratch = Scratch::new();
    let report = scratch.json("run --step weld --step 'gen-normals --angle 40' --step gen-tangents --step optimize characters/arm.gltf -o a.glb");
    assert_eq!(column(&report["steps"], "step"), ["weld", "gen-normals", "gen-tangents", "optimize"]);
    let [before, after] = ["characters/arm.gltf", "a.glb"]
        .map(|name| sorted(Viewer::open(&scratch.path(name)).triangles(Some((0, 0.4)))));
    assert_same(&after, &before, 0.0, "arm");
    let target = &scratch.document("a.glb")["meshes"][0]["primitives"][0]["targets"][0];
    assert!(target.as_object().unwrap().keys().eq(["POSITION", "NORMAL", "TANGENT"]));
}

#[test]
fn run_gives_the_bytes_of_its_steps_in_turn() {
    let scratch = Scratch::new();
    let first = scratch.ok("gen-normals characters/arm.gltf --angle 30 -o -").stdout;
    let second = scratch.pipe("flip-yz - -o -", &first).stdout;
    assert!(scratch.ok("run --step 'gen-normals --angle 30' --step flip-yz characters/arm.gltf -o -").stdout == second);
    scratch.ok("run --step weld --step cook props --out-dir out");
    assert_eq!(scratch.listing("out"), ["crate.cooked"]);
}

#[test]
fn a_mistyped_step_fails_before_any_file_is_read() {
    let cases = [
        ("--step wled", "weld"),
        ("--step 'weld --tolerence 1'", "--tolerance"),
        ("--step 'gen-normals --angle 400'", "from 0 to 180"),
        ("--step 'weld -o a.glb'", "unexpected argument"),
        ("--step info", "the steps are"),
        ("--step simplify", "--ratio"),
        ("--step cook --step weld", "cook must be the last"),
    ];
    for (steps, cause) in cases {
        let run = Scratch::new().run(&format!("run {steps} missing.obj --out-dir out"));
        assert_eq!(run.code, 2, "{steps}");
        assert_contains(&run.stderr, cause);
    }
}

#[test]
fn a_surface_without_uvs_is_skipped_with_a_warning() {
    let scratch = Scratch::new();
    assert_eq!(scratch.warnings("gen-tangents levels/stairs.obj -o a.glb"), ["skipped"]);
    assert_eq!(scratch.json("info a.glb")["surfaces"][0]["attributes"], json!([]));
}

#[test]
fn statistics_show_the_gain() {
    let stats = Scratch::with("a.obj", sheet(60)).json("optimize a.obj --stats -o a.glb")["stats"].clone();
    let [before, after] = ["before", "after"].map(|when| stats[when]["cache_miss_ratio"].as_f64().unwrap());
    // Each row of quads shades both of its rows of vertices.
    assert!((before - 61.0 / 60.0).abs() < 1e-3 && after < 0.7, "{stats}");
}

#[test]
fn compression_and_quantisation_come_only_on_request() {
    let scratch = Scratch::new();
    for input in ["characters/arm.gltf", "levels/yard.gltf"] {
        scratch.ok(&format!("optimize {input} -o plain.glb"));
        assert!(scratch.document("plain.glb").get("extensionsRequired").is_none());
        scratch.ok(&format!("optimize {input} --quantize -o a.glb"));
        scratch.ok("optimize a.glb --quantize --compress -o b.glb");
        let [once, twice] = ["a.glb", "b.glb"].map(|name| scratch.document(name));
        assert_eq!(twice["extensionsRequired"], json!(["KHR_mesh_quantization", "EXT_meshopt_compression"]));
        assert_eq!((&once["nodes"], &once["accessors"][0]["componentType"]), (&twice["nodes"], &json!(5122)));
        scratch.ok("convert a.glb -o back.glb");
        let [plain, back] =
            ["plain.glb", "back.glb"].map(|name| Viewer::open(&scratch.path(name)).triangles(Some((0, 0.4))));
        assert_same(&back, &plain, 3e-5, input);
    }
    assert_eq!(scratch.warnings("optimize levels/stairs.obj --compress -o a.obj"), ["skipped"]);
}

#[test]
fn levels_of_detail_are_files_of_their_own_and_take_later_steps() {
    let scratch = Scratch::with("a.obj", sheet(20));
    scratch.ok("run --step 'simplify --lods 0.5,0.25' --step gen-normals a.obj -o out/a.gltf");
    assert_eq!(scratch.listing("out"), ["a.bin", "a.gltf", "a.lod1.bin", "a.lod1.gltf", "a.lod2.bin", "a.lod2.gltf"]);
    for (info, expected) in scratch.ok("info out --json").lines().iter().zip([800, 400, 200]) {
        assert!((expected - 2..=expected).contains(&info["triangles"].as_u64().unwrap()), "{info}");
        assert_eq!(info["surfaces"][0]["attributes"], json!(["normal"]));
    }
}

#[test]
fn a_missed_target_is_said() {
    let scratch = Scratch::with("a.obj", sheet(20));
    let report = scratch.json("simplify a.obj --ratio 0.01 --lock-border -o a.glb");
    assert_eq!([&report["target_missed"], &report["warnings"][0]["code"]], [&json!(true), &json!("target-missed")]);
    let kept = scratch.scene("a.glb").meshes.remove(0).surfaces.remove(0).positions;
    assert_eq!(kept.iter().filter(|it| it.x % 20.0 == 0.0 || it.y % 20.0 == 0.0).count(), 80);
}
