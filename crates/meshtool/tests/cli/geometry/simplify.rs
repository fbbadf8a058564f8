//! `simplify`, and its levels of detail.

use serde_json::json;

use super::bumpy_sheet;
use crate::support::Scratch;

#[test]
fn levels_of_detail_are_files_of_their_own_and_take_later_steps() {
    let scratch = Scratch::with("a.obj", bumpy_sheet(20));
    scratch.ok("run --step 'simplify --lods 0.5,0.25' --step gen-normals a.obj -o out/a.gltf");
    assert_eq!(scratch.listing("out"), ["a.bin", "a.gltf", "a.lod1.bin", "a.lod1.gltf", "a.lod2.bin", "a.lod2.gltf"]);
    for (info, expected) in scratch.ok("info out --json").lines().iter().zip([800, 400, 200]) {
        assert!((expected - 2..=expected).contains(&info["triangles"].as_u64().unwrap()), "{info}");
        assert_eq!(info["surfaces"][0]["attributes"], json!(["normal"]));
    }
}

#[test]
fn a_missed_target_is_said() {
    let scratch = Scratch::with("a.obj", bumpy_sheet(20));
    let report = scratch.json("simplify a.obj --ratio 0.01 --lock-border -o a.glb");
    assert_eq!([&report["target_missed"], &report["warnings"][0]["code"]], [&json!(true), &json!("target-missed")]);
    let kept = scratch.scene("a.glb").meshes.remove(0).surfaces.remove(0).positions;
    assert_eq!(kept.iter().filter(|it| it.x % 20.0 == 0.0 || it.y % 20.0 == 0.0).count(), 80);
}
