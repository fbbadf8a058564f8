//! The glTF validator and glTF-Transform judge optimized and compressed outputs.

use crate::support::Scratch;
use crate::support::corpus::quoted;
use crate::support::judges::{assert_no_new_validator_errors, models, script};
use crate::support::viewer::{Viewer, assert_same};

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_every_model_made_ready_to_render() {
    let ready = "run --step weld --step 'gen-normals --angle 40' --step gen-tangents --step optimize";
    let small = "run --step 'simplify --ratio 0.5' --step 'optimize --quantize'";
    let (scratch, mut pairs) = (Scratch::new(), Vec::new());
    for (number, source) in models(&["mesh", "obj", "gltf", "glb"]).into_iter().enumerate() {
        for (name, command) in [("ready", ready), ("small", small), ("packed", "optimize --compress")] {
            scratch.ok(&format!("{command} {} -o {name}{number}.glb -j 2", quoted(&source)));
            pairs.push([source.clone(), scratch.path(format!("{name}{number}.glb"))]);
        }
        let alone = scratch.ok(&format!("{ready} {} -o - -j 1", quoted(&source))).stdout;
        assert!(alone == scratch.read(format!("ready{number}.glb")), "{source:?}");
    }
    assert_no_new_validator_errors(&pairs);
}

#[test]
#[ignore = "needs the outside judges"]
fn gltf_transform_decodes_what_is_compressed() {
    let scratch = Scratch::new();
    for input in ["characters/arm.gltf", "levels/stairs.obj"] {
        scratch.ok(&format!("optimize {input} --compress -o packed.glb"));
        scratch.ok(&format!("optimize {input} -o ours.glb"));
        script("decompress.mjs", &["packed.glb", "theirs.glb"].map(|name| scratch.path(name)));
        // The codec may start a triangle at any of its corners.
        let centroids = |name| -> Vec<_> {
            let triangles = Viewer::open(&scratch.path(name)).triangles(input.ends_with("gltf").then_some((0, 0.5)));
            triangles.into_iter().map(|[a, b, c]| [a + b + c, (b - a).cross(c - a), glam::Vec3::ZERO]).collect()
        };
        assert_same(&centroids("theirs.glb"), &centroids("ours.glb"), 1e-6, input);
    }
}
