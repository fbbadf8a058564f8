//! `check` and `repair` on real files.

use serde_json::Value;

use crate::support::corpus::{corpus_path, quoted};
use crate::support::{Scratch, files};

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn repair_leaves_nothing_that_it_is_said_to_mend() {
    let scratch = Scratch::new();
    let models = [files(&corpus_path("collision"), &["obj"]), files(&corpus_path("gltf"), &["glb"])].concat();
    assert!(models.len() > 10);
    for model in models {
        scratch.ok(&format!("repair {} -o once.glb", quoted(&model)));
        scratch.ok("repair once.glb -o twice.glb");
        scratch.ok("convert once.glb -o same.glb");
        assert!(scratch.read("twice.glb") == scratch.read("same.glb"), "{}", model.display());
        let report = scratch.json("check --warn all once.glb --allow uv-overlap");
        let is_left =
            |it: &&Value| it["fix"] == "meshtool repair once.glb --in-place" || it["rule"] == "duplicate-vertices";
        assert_eq!(report["findings"].as_array().unwrap().iter().find(is_left), None, "{}", model.display());
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn nine_in_ten_shipped_models_pass_strict() {
    for folder in ["art/dungeon", "art", "gltf", "unigine"] {
        let lines = Scratch::new().run(&format!("check {} --strict --json", quoted(&corpus_path(folder)))).lines();
        let passed = lines.iter().filter(|line| line["status"] == "ok").count();
        assert!(lines.len() > 20 && 10 * passed >= 9 * lines.len(), "{folder}: {passed} of {}", lines.len());
    }
}
