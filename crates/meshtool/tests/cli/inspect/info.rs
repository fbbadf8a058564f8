//! `info`.

use insta::assert_snapshot;

use std::collections::BTreeMap;

use glam::Vec3;
use serde_json::json;

use crate::support::poses::vector;
use crate::support::{Scratch, assert_contains};

#[test]
fn info_as_text_and_json() {
    let scratch = Scratch::new();
    assert_snapshot!(
        scratch.ok("info characters props").text() + &scratch.ok("info characters/arm.gltf --json").text()
    );
}

#[test]
fn the_size_is_in_metres_where_the_unit_is_known() {
    let scratch = Scratch::new();
    let cart = scratch.json("info collada/cart.dae");
    assert_eq!(json!([cart["size"], cart["meters_per_unit"], cart["up"]]), json!([[1.0, 0.68, 0.5], 0.01, "z"]));
    assert_eq!(cart["draw_calls"], 4);
    assert_contains(&scratch.ok("info props/crate.obj").text(), "in a unit that the file does not state");
    // Rotated, mirrored and skinned meshes, against their every position.
    for name in ["levels/yard.gltf", "characters/arm.gltf"] {
        let corners = scratch.viewer(name).triangles(None).concat();
        let [min, max] = [Vec3::min, Vec3::max].map(|pick| corners.iter().copied().reduce(pick).unwrap());
        assert!(vector(&scratch.json(&format!("info {name}"))["size"]).abs_diff_eq(max - min, 1e-5), "{name}");
    }
}

#[test]
fn images_and_where_the_bytes_go() {
    let scratch = Scratch::new();
    let size = |name: &str| scratch.read(name).len();
    let picture = image::load_from_memory(&scratch.read("props/planks.png")).unwrap();
    scratch.ok("merge props/crate.obj characters/arm.gltf -o a.glb");
    for name in ["props/crate.obj", "a.glb"] {
        let image = &scratch.json(&format!("info {name}"))["images"][0];
        let expected = json!([["base-color"], picture.width(), picture.height(), size("props/planks.png")]);
        assert_eq!(json!([image["roles"], image["width"], image["height"], image["bytes"]]), expected, "{name}");
    }
    let total = size("props/crate.obj") + size("props/crate.mtl") + size("props/planks.png");
    assert_eq!(scratch.json("info props/crate.obj")["bytes"]["total"], total);

    let bytes = &scratch.json("info a.glb")["bytes"];
    let viewer = scratch.viewer("a.glb");
    let keys = viewer.gltf.animations().flat_map(|clip| clip.samplers()).flat_map(|it| [it.input(), it.output()]);
    let keys: BTreeMap<_, _> = keys.map(|accessor| (accessor.index(), accessor.count() * accessor.size())).collect();
    assert_eq!(
        json!([bytes["clips"], bytes["images"]]),
        json!([keys.values().sum::<usize>(), size("props/planks.png")])
    );
    // The rest is the JSON, the headers and some padding.
    let json_length = gltf::Glb::from_slice(&scratch.read("a.glb")).unwrap().json.len() as u64;
    assert!((28..64).contains(&(bytes["other"].as_u64().unwrap() - json_length)), "{bytes}");
    scratch.ok("pack showcase/kettle.glb -o packed.glb");
    let json_length = gltf::Glb::from_slice(&scratch.read("packed.glb")).unwrap().json.len() as u64;
    assert!((28..128).contains(&(scratch.json("info packed.glb")["bytes"]["other"].as_u64().unwrap() - json_length)));
}
