//! The glTF validator, glTF-Transform and libigl judge optimized, compressed and simplified outputs.

use crate::support::corpus::{corpus_root, quoted};
use crate::support::judges::{assert_no_new_validator_errors, judges_folder, models, output_of, script};
use crate::support::viewer::{Viewer, assert_same};
use crate::support::{Scratch, files, testdata};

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

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_baked_levels_in_one_file() {
    let scratch = Scratch::new();
    let mut pairs = Vec::new();
    for (number, source) in ["characters/arm.gltf", "levels/yard.gltf", "showcase/kettle.glb"].into_iter().enumerate() {
        for (name, options) in [("nodes", "--lod-layout nodes"), ("msft", "--lod-layout msft --bake --bake-size 128")] {
            scratch.ok(&format!("simplify {source} --lods 0.5,0.2 {options} -o {name}{number}.glb"));
            pairs.push([scratch.path(source), scratch.path(format!("{name}{number}.glb"))]);
        }
    }
    assert_no_new_validator_errors(&pairs);
}

#[test]
#[ignore = "needs the outside judges"]
fn libigl_finds_every_level_within_two_percent() {
    let scratch = Scratch::new();
    let mut sources = vec![testdata().join("showcase/kettle.glb")];
    sources.extend(corpus_root().iter().flat_map(|it| files(&it.join("art/dungeon/gltf"), &["glb"])).step_by(6));
    for source in sources {
        let report = scratch.json(&format!("simplify {} --lods 0.02 -o a.obj", quoted(&source)));
        let paths = [judges_folder().join("measure_distance.py"), scratch.path("a.obj"), scratch.path("a.lod1.obj")];
        let python = judges_folder().join("python/bin/python");
        let output = output_of(python.to_str().unwrap(), &paths.each_ref().map(|path| path.as_os_str()));
        let measured = serde_json::from_str::<serde_json::Value>(&output).unwrap()["max"].as_f64().unwrap();
        let reported = report["levels"][0]["max_error_percent"].as_f64().unwrap();
        assert!(measured <= 2.0 && measured <= 1.02 * reported, "{source:?}: {measured} for {reported}");
    }
}
