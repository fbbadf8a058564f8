//! `weld`.

use serde_json::json;

use crate::support::{Scratch, assert_contains};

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
