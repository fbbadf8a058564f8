//! Snapshots of whole glTF and OBJ outputs, so that any change to them is reviewed.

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
