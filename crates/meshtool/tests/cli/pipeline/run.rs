//! `run`.

use crate::support::viewer::{Triangle, Viewer, assert_same};
use crate::support::{Scratch, assert_contains, column};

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
        ("--step cook --step weld", "weld works on meshes"),
    ];
    for (steps, cause) in cases {
        let run = Scratch::new().run(&format!("run {steps} missing.obj --out-dir out"));
        assert_eq!(run.code, 2, "{steps}");
        assert_contains(&run.stderr, cause);
    }
}

#[test]
fn a_check_step_can_ask_for_json() {
    let scratch = Scratch::new();
    let run = scratch.ok("run props/crate.obj --step weld --step 'check --format json' -o a.glb");
    let steps = &run.lines()[0]["steps"];
    assert_eq!(steps[1]["step"], "check");
    assert!(steps[1]["findings"].is_array() && steps[0]["before"].is_object());
}
