//! Packed files as three.js plays them, and as the Khronos validator reads them.

use std::path::PathBuf;

use super::{number, worm};
use crate::support::Scratch;
use crate::support::judges::{assert_no_new_validator_errors, script};
use crate::support::rigs::{bone_chain, random_rig};

/// Packs each of `sources` for both targets, and has the results judged at `frames` times in each clip.
fn assert_judges_agree(scratch: &Scratch, sources: &[PathBuf], frames: usize) {
    let mut pairs = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        let mut arguments = vec![frames.to_string().into(), source.clone()];
        for (name, options) in [("web", ""), ("plain", "--for plain"), ("joined", "--join")] {
            let result = format!("{name}{index}.glb");
            scratch.ok(&format!("pack '{}' {options} --images keep -o {result}", source.display()));
            pairs.push([source.clone(), scratch.path(&result)]);
            arguments.push(scratch.path(&result));
        }
        for (drift, result) in script("drift.mjs", &arguments).iter().zip(&arguments[2..]) {
            assert!(
                number(drift, "vertices") <= 0.05 && number(drift, "seconds") == 0.0,
                "{source:?} {result:?} {drift}"
            );
        }
    }
    assert_no_new_validator_errors(&pairs);
}

#[test]
#[ignore = "needs the outside judges"]
fn three_js_shows_every_vertex_within_the_tolerance_and_the_validator_finds_no_error() {
    let scratch = Scratch::with("worm.gltf", worm());
    scratch.write("chain.gltf", bone_chain(30));
    let mut names = vec!["worm.gltf".to_owned(), "chain.gltf".to_owned(), "levels/yard.gltf".to_owned()];
    for seed in 0..3 {
        names.push(format!("random{seed}.gltf"));
        scratch.write(format!("random{seed}.gltf"), random_rig(seed));
    }
    assert_judges_agree(&scratch, &Vec::from_iter(names.iter().map(|name| scratch.path(name))), 100);
}

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_edited_clips() {
    let scratch = Scratch::new();
    let mut pairs = Vec::new();
    for seed in 0..4 {
        let [source, result] = ["a", "b"].map(|name| format!("{name}{seed}.gltf"));
        scratch.write(&source, random_rig(seed));
        scratch.ok(&format!(
            "clip {source} --split a=0.1,0.5 --split b=0.5,2 --speed 0.7 --root-motion remove --reduce 1% -o {result}"
        ));
        pairs.push([source, result].map(|name| scratch.path(name)));
    }
    assert_no_new_validator_errors(&pairs);
}
