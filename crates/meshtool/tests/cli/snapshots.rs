//! Whole outputs, so that any change to them is seen and meant.

use insta::assert_snapshot;

use crate::support::Scratch;

#[test]
fn obj_to_gltf() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o out/crate.gltf");
    assert_eq!(scratch.listing("out"), ["crate.bin", "crate.gltf", "crate.planks.png"]);
    assert_snapshot!(scratch.text("out/crate.gltf"));
}

#[test]
fn gltf_to_obj() {
    let scratch = Scratch::new();
    let run = scratch.ok("convert levels/yard.gltf -o yard.obj");
    assert_snapshot!([run.stderr, scratch.text("yard.obj"), scratch.text("yard.mtl")].join("---\n"));
}

#[test]
fn obj_to_obj() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o out/crate.obj");
    assert_snapshot!([scratch.text("out/crate.obj"), scratch.text("out/crate.mtl")].join("---\n"));
}

#[test]
fn mesh_to_obj() {
    assert_snapshot!(Scratch::new().ok("convert characters/arm_z_up.mesh -o - --to obj --match-axes").text());
}

#[test]
fn info_as_text_and_json() {
    let scratch = Scratch::new();
    assert_snapshot!(
        scratch.ok("info characters props").text() + &scratch.ok("info characters/arm.gltf --json").text()
    );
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
