//! A second run removes the side files of the first that it does not write again.

use crate::support::Scratch;

/// Runs both lines, and checks that `out` then holds just what the second wrote.
#[track_caller]
fn assert_second_replaces_first(first: &str, second: &str) {
    let scratch = Scratch::new();
    scratch.ok(first);
    let before = scratch.listing("out");
    let report = scratch.json(second);
    let outputs = report["outputs"].as_array().unwrap().iter();
    let mut written = Vec::from_iter(outputs.map(|path| path.as_str().unwrap().strip_prefix("out/").unwrap()));
    written.sort_unstable();
    assert!(before.iter().any(|name| !written.contains(&&name[..])), "{first} leaves nothing to remove");
    let is_left = |name: &String| !name.ends_with(".png") || written.contains(&&name[..]);
    assert_eq!(Vec::from_iter(scratch.listing("out").into_iter().filter(is_left)), written, "{first}; {second}");
}

#[test]
fn a_second_cook_removes_the_surplus_hulls() {
    for output in ["--engine mujoco -o out/a.xml", "--shape convex -o out/a.physx"] {
        let cook = format!("cook levels/yard.gltf {output}");
        assert_second_replaces_first(&format!("{cook} --per-node"), &cook);
    }
}

#[test]
fn a_copied_mujoco_model_still_names_its_hulls_and_no_others() {
    let scratch = Scratch::new();
    scratch.ok("cook levels/yard.gltf --engine mujoco --per-node -o first/a.xml");
    for name in scratch.listing("first") {
        scratch.write(format!("out/{name}"), scratch.read(format!("first/{name}")));
    }
    scratch.write("out/a.99.obj", "mine");
    scratch.ok("cook levels/yard.gltf --engine mujoco -o out/a.xml");
    assert_eq!(scratch.listing("out"), ["a.0.obj", "a.99.obj", "a.xml"]);
}

#[cfg(unix)]
#[test]
fn so_does_every_other_output_of_many_parts() {
    let lods = |ratios: &str| format!("simplify props/crate.obj --lods {ratios} -o out/a.gltf");
    assert_second_replaces_first(&lods("0.9,0.8,0.7"), &lods("0.9"));
    assert_second_replaces_first(&lods("0.9"), "convert levels/stairs.obj -o out/a.gltf");
    let frames = |fps: u8| format!("pose characters/arm.gltf --animation 0 --all-frames --fps {fps} -o out/a.obj");
    assert_second_replaces_first(&frames(10), &frames(2));
    assert_second_replaces_first(
        "extract levels/yard.gltf --each -o out/a.glb",
        "extract props/crate.obj --each -o out/a.glb",
    );
    let (all_clips, one_clip) =
        ("convert characters/arm.gltf -o out/a.anim", "extract characters/arm.gltf --animation 0 -o out/a.anim");
    assert_second_replaces_first(all_clips, one_clip);
    assert_second_replaces_first(one_clip, all_clips);
    assert_second_replaces_first("convert props/crate.obj -o out/a.obj", "convert levels/stairs.obj -o out/a.obj");
}

#[cfg(unix)]
#[test]
fn what_someone_else_made_edited_or_needs_stays() {
    let scratch = Scratch::new();
    scratch.ok("simplify props/crate.obj --lods 0.9,0.8,0.7 -o out/a.glb");
    scratch.write("out/a.lod2.glb", "touched up by hand");
    scratch.write("out/a.lod4.glb", "made by hand");
    scratch.ok("weld out/a.glb --in-place");
    let check = scratch.run("simplify props/crate.obj --lods 0.9 -o out/a.glb --check");
    assert!(check.text().contains("a.lod3.glb' would be removed") && scratch.path("out/a.lod3.glb").exists());
    scratch.ok("simplify props/crate.obj --lods 0.9 -o out/a.glb");
    assert_eq!(scratch.listing("out"), ["a.glb", "a.lod1.glb", "a.lod2.glb", "a.lod4.glb"]);

    for line in ["props/crate.obj -o both/a.obj", "props/crate.obj -o both/a.gltf", "levels/stairs.obj -o both/a.gltf"]
    {
        scratch.ok(&format!("convert {line}"));
    }
    scratch.ok("extract props/crate.obj --each -o both/a.obj");
    scratch.ok("info both/a.obj --strict");

    scratch.ok("convert props/crate.obj -o art/a.gltf");
    scratch.ok("weld art/a.gltf -o art/welded.gltf");
    scratch.ok("make box -o art/a.gltf");
    scratch.ok("info art/welded.gltf --strict");
}

#[test]
fn a_manifest_never_replaces_other_json() {
    let scratch = Scratch::with("a.json", r#"{"author": "me"}"#);
    assert!(
        scratch.error("cook levels/yard.gltf --shape convex --per-node -o a.physx").starts_with("output-collision")
    );
    assert_eq!(scratch.text("a.json"), r#"{"author": "me"}"#);
}
