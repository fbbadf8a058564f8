//! USD layers and packages. `usd_judges` has OpenUSD read them.

use serde_json::json;

use super::materials::paint;
use crate::support::contents::contains_bytes;
use crate::support::{Builder, Scratch, assert_contains};

#[test]
fn a_stage_declares_the_space_that_it_is_in() {
    let scratch = Scratch::new();
    for (arguments, unit, up) in [
        ("levels/yard.gltf", "1", "Y"),
        ("characters/arm_z_up.mesh", "1", "Y"),
        ("levels/yard.gltf --up-out z --unit-out cm", "0.01", "Z"),
    ] {
        scratch.ok(&format!("convert {arguments} -o a.usda"));
        assert_contains(&scratch.text("a.usda"), &format!("metersPerUnit = {unit}\n    upAxis = \"{up}\""));
    }
    assert_contains(&scratch.error("convert levels/yard.gltf --up-out x -o a.usda"), "Y or Z");
}

#[test]
fn a_package_holds_its_textures_and_a_layer_has_them_beside_it() {
    let scratch = Scratch::new();
    scratch.ok("convert props --out-dir text --to usda --strict");
    assert_eq!(scratch.listing("text"), ["crate.planks.png", "crate.usda"]);
    scratch.ok("convert props/crate.obj -o props/crate.usdz --textures reference --strict");
    assert!(contains_bytes(&scratch.read("props/crate.usdz"), &scratch.read("props/planks.png")));
    assert!(scratch.ok("convert props/crate.obj -o - --to usdz").stdout.starts_with(b"PK"));
}

#[test]
fn a_leaf_is_double_sided_and_keeps_its_cutoff() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}, "material": 0});
    let leaf = json!({"doubleSided": true, "alphaMode": "MASK", "alphaCutoff": 0.25});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"materials": [leaf]})));
    scratch.ok("convert a.gltf -o a.usda --strict");
    for part in ["doubleSided = true", "opacityThreshold = 0.25"] {
        assert_contains(&scratch.text("a.usda"), part);
    }
}

#[test]
fn what_usd_is_not_given_is_named() {
    let warnings = Scratch::new().warnings("convert characters/arm.gltf -o a.usda");
    for code in ["lost-animation", "lost-skin", "lost-morph"] {
        assert!(warnings.iter().any(|warning| warning == code), "{warnings:?}");
    }
}

#[test]
fn the_strength_of_a_normal_map_is_in_its_pixels() {
    let scratch = Scratch::with("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n");
    scratch.write("a.mtl", "newmtl a\nnorm -bm 0.5 n.png\n");
    // A slope of 4/3 along X becomes one of 2/3.
    paint(&scratch, "n.png", [230, 128, 204]);
    scratch.ok("convert a.obj -o out/a.usda --strict");
    let picture = mesh_image::decode(&scratch.read("out/a.n.png"), "a.png", mesh_image::ColorSpace::Linear).unwrap();
    let [x, _, z, _] = picture.pixels[0].map(|byte| f64::from(byte) / 127.5 - 1.0);
    assert!((x / z - 2.0 / 3.0).abs() < 0.02, "{x} {z}");
}
