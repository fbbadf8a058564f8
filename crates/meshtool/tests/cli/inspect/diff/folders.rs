//! Which file is compared with which.

use crate::support::{Scratch, TRIANGLE, assert_contains};

/// "path other status" of each pair.
fn pairs(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let lines = scratch.run(&format!("diff {arguments} --json")).lines();
    let words =
        |line: &serde_json::Value| ["path", "other", "status"].map(|key| line[key].as_str().unwrap_or("-")).join(" ");
    lines.iter().map(|line| words(line).replace('\\', "/")).collect()
}

#[test]
fn a_folder_and_its_conversion() {
    let scratch = Scratch::with("art/a.obj", TRIANGLE);
    scratch.write("art/deep/a.obj", TRIANGLE.replace("v 1", "v 2"));
    scratch.ok("convert art --out-dir art/build --to gltf");
    let same = ["art/a.obj art/build/a.gltf ok", "art/deep/a.obj art/build/deep/a.gltf ok"];
    assert_eq!(pairs(&scratch, "art art/build"), same);
    assert_eq!(pairs(&scratch, "art/a.obj art/build"), same[..1]);
    assert!(scratch.ok("diff art art/build -q").stdout.is_empty());

    scratch.write("art/b.obj", TRIANGLE);
    scratch.write("art/build/c.obj", TRIANGLE);
    let run = scratch.run("diff art art/build");
    assert_eq!(run.code, 1);
    assert_contains(&run.text(), "b.obj\n  it has no counterpart in 'art/build'");
    assert_contains(&run.text(), "c.obj\n  it has no counterpart in 'art'");
}

#[test]
fn namesakes() {
    let scratch = Scratch::with("a/x.obj", TRIANGLE);
    for output in ["b/x.stl", "b/x.ply"] {
        scratch.ok(&format!("convert a/x.obj -o {output}"));
    }
    assert_eq!(pairs(&scratch, "a b"), ["a/x.obj b/x.ply ok", "a/x.obj b/x.stl ok"]);
    scratch.ok("convert a/x.obj -o a/x.glb");
    assert_eq!(pairs(&scratch, "a b"), ["a/x.glb - error", "a/x.obj - error"]);
    scratch.ok("convert a/x.obj -o a/x.stl");
    assert_eq!(pairs(&scratch, "a b"), ["a/x.stl b/x.stl ok", "a/x.glb b/x.ply ok", "a/x.obj b/x.ply ok"]);
    std::fs::create_dir(scratch.path("empty")).unwrap();
    assert_eq!(pairs(&scratch, "empty b"), ["b/x.ply - differs", "b/x.stl - differs"]);
}

#[test]
fn clips_count_where_both_folders_have_some() {
    let scratch = Scratch::new();
    for it in ["a/arm.mesh", "b/arm.glb", "a/arm.anim"] {
        scratch.ok(&format!("convert characters/arm.gltf -o {it}"));
    }
    assert_eq!(pairs(&scratch, "a b"), ["a/arm.mesh b/arm.glb ok"]);
    scratch.write("b/arm.bend.anim", scratch.read("a/arm.hop.anim"));
    assert_eq!(pairs(&scratch, "a b")[1..], ["a/arm.bend.anim b/arm.bend.anim differs", "a/arm.hop.anim - differs"]);
}

#[test]
fn standard_input_and_mistakes() {
    let scratch = Scratch::with("a.obj", TRIANGLE);
    assert_eq!(["diff - a.obj", "diff a.obj -"].map(|line| scratch.pipe(line, TRIANGLE.as_bytes()).code), [0, 0]);
    for line in ["diff a.obj", "diff a.obj a.obj a.obj", "diff - -", "diff - props"] {
        assert_eq!(scratch.run(line).code, 2, "{line}");
    }
    assert_contains(&scratch.error("diff a.obj gone.obj"), "io | - | reading 'gone.obj'");
    assert_contains(&scratch.error("diff props gone"), "io | ");
}
