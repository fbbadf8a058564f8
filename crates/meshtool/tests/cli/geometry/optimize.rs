//! `optimize`.

use serde_json::json;

use super::bumpy_sheet;
use crate::support::Scratch;
use crate::support::viewer::{Viewer, assert_same};

#[test]
fn statistics_show_the_gain() {
    let stats = Scratch::with("a.obj", bumpy_sheet(60)).json("optimize a.obj --stats -o a.glb")["stats"].clone();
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
        // These are too small to gain from compression.
        assert_eq!(twice["extensionsRequired"], json!(["KHR_mesh_quantization"]));
        assert_eq!((&once["nodes"], &once["accessors"][0]["componentType"]), (&twice["nodes"], &json!(5122)));
        scratch.ok("convert a.glb -o back.glb");
        let [plain, back] =
            ["plain.glb", "back.glb"].map(|name| Viewer::open(&scratch.path(name)).triangles(Some((0, 0.4))));
        assert_same(&back, &plain, 3e-5, input);
    }
    scratch.ok("optimize showcase/kettle.glb --compress -o a.glb");
    assert_eq!(scratch.document("a.glb")["extensionsRequired"], json!(["EXT_meshopt_compression"]));
    assert_eq!(scratch.warnings("optimize levels/stairs.obj --compress -o a.obj"), ["skipped"]);
}
