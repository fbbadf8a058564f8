//! `flip-yz`.

use glam::Vec3;
use serde_json::json;

use crate::support::viewer::{Viewer, assert_same, y_up_to_z_up};
use crate::support::{Scratch, assert_contains, column};

#[test]
fn flipping_then_posing_is_posing_then_flipping() {
    let scratch = Scratch::new();
    for input in ["characters/arm.gltf", "levels/yard.gltf"] {
        scratch.ok(&format!("flip-yz {input} -o a.glb"));
        let (before, after) = (Viewer::open(&scratch.path(input)), Viewer::open(&scratch.path("a.glb")));
        for at in [None, Some((0, 0.4))] {
            assert_same(&after.triangles(at), &y_up_to_z_up(before.triangles(at)), 1e-6, input);
        }
        assert_eq!(after.gltf.nodes().len(), before.gltf.nodes().len());
    }
}

#[test]
fn a_flipped_camera_still_looks_at_the_scene() {
    let scratch = Scratch::new();
    let mut document = scratch.document("levels/yard.gltf");
    document["nodes"][0]["camera"] = 0.into();
    scratch.write("a.gltf", document.to_string());
    scratch.ok("flip-yz a.gltf -o a.glb");
    let viewer = Viewer::open(&scratch.path("a.glb"));
    let cameras = viewer.gltf.nodes().filter(|node| node.camera().is_some());
    let looks: Vec<Vec3> =
        cameras.map(|node| viewer.worlds(None)[node.index()].transform_vector3(Vec3::NEG_Z)).collect();
    assert!(looks.len() == 2 && looks.iter().all(|look| look.abs_diff_eq(Vec3::Y, 1e-6)), "{looks:?}");
}

#[test]
fn the_inverse_flip_restores_the_bytes() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o props/a.obj");
    scratch.ok("convert characters/arm.gltf -o a.glb");
    for file in ["characters/arm_z_up.mesh", "props/a.obj", "a.glb"] {
        // The frames of a `.mesh` are quantised anew, so there only the positions count.
        let bytes = || match file.ends_with(".mesh") {
            true => scratch.scene(file).meshes[0].surfaces[0].positions.bytes().to_vec(),
            false => scratch.read(file),
        };
        let before = bytes();
        scratch.ok(&format!("flip-yz {file} --in-place"));
        assert_ne!(bytes(), before);
        scratch.ok(&format!("flip-yz {file} --in-place --inverse"));
        assert!(bytes() == before, "{file}");
    }
}

#[test]
fn flipping_one_surface_leaves_the_rest() {
    let scratch = Scratch::new();
    scratch.ok("flip-yz props/crate.obj --surface 1 -o a.obj");
    let bounds = scratch.json("bounds a.obj --per-surface");
    assert_eq!(column(&bounds["surfaces"], "max"), [&json!([0.5, 1.0, 0.5]), &json!([0.5, 0.5, 1.0])]);
    assert_contains(&scratch.error("flip-yz characters/arm.gltf --surface a* -o a.glb"), "is skinned");
    assert_contains(&scratch.error("flip-yz props/crate.obj --surface crat -o a.glb"), "nearest names are 'crate'");
}
