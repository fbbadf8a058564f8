//! `--check`, which compares outputs instead of writing them.

use serde_json::json;

use super::contents;
use crate::support::Scratch;

#[test]
fn check_tells_of_each_file_and_writes_nothing() {
    let (scratch, line) = (Scratch::new(), "convert props/crate.obj -o out/crate.gltf");
    let changes = || {
        let before = contents(&scratch, ".");
        let run = scratch.run(&format!("{line} --check --json --depfile a.d"));
        assert!(contents(&scratch, ".") == before);
        let report = run.lines().remove(0);
        let expected = if report["changes"] == json!([]) { (0, "ok") } else { (1, "differs") };
        assert_eq!((run.code, report["status"].as_str().unwrap()), expected);
        report["changes"].clone()
    };
    assert_eq!(changes().as_array().unwrap().len(), 3);
    assert!(!scratch.path("out").exists());
    scratch.ok(line);
    assert_eq!(changes(), json!([]));
    let whole = scratch.read("out/crate.bin");
    let flipped = [&whole[..whole.len() - 1], &[!whole[whole.len() - 1]]].concat();
    for altered in [&whole[..whole.len() - 1], &[&whole[..], &[0]].concat(), &flipped, &[]] {
        scratch.write("out/crate.bin", altered);
        assert_eq!(changes(), json!([{"path": "out/crate.bin", "effect": "changed"}]));
    }
    assert!(scratch.run(&format!("{line} --check -q")).text().ends_with("  'out/crate.bin' would change\n"));
}

#[test]
fn check_works_for_every_kind_of_output() {
    let scratch = Scratch::new();
    for line in [
        "make capsule -o out/capsule.obj",
        "cook levels/yard.gltf --per-node -o out/yard.physx",
        "pose characters/arm.gltf --animation 0 --all-frames -o out/arm.obj",
        "boundary tets/blocks.msh --tetuv out/blocks.tetuv -o out/blocks.glb",
        "preview props levels --size 32 -o out/sheet.png",
        "weld props/crate.obj --split --in-place",
    ] {
        assert_eq!(scratch.run(&format!("{line} --check")).code, 1, "{line}");
        scratch.ok(line);
        scratch.ok(&format!("{line} --check"));
    }
    let report = scratch.run("cook levels/yard.gltf -o out/yard.physx --check --json").lines().remove(0);
    assert!(report["changes"].as_array().unwrap().contains(&json!({"path": "out/yard.0.physx", "effect": "removed"})));
    assert_eq!(scratch.run("convert props -o - --check").code, 2);
}
