//! Every ratified glTF extension, and `MSFT_lod`, against every edit.

mod facts;
pub mod samples;

use glam::{DMat4, DVec3};
use serde_json::json;

use crate::support::corpus::{corpus_path, quoted};
use crate::support::judges::assert_no_new_validator_errors;
use crate::support::{Scratch, column};
use facts::facts;

/// Each edit, with what it does to everything in the world that is not called `spare`.
fn edits() -> Vec<(&'static str, DMat4)> {
    let scale = |factor: f64| DMat4::from_scale(DVec3::splat(factor));
    let turn = DMat4::from_rotation_y(30f64.to_radians());
    let mut edits = vec![
        ("transform --scale 100", scale(100.0)),
        ("transform --scale 0.25 --flatten", scale(0.25)),
        ("transform --rotate 0,30,0 --translate 1,2,3", DMat4::from_translation(DVec3::new(1.0, 2.0, 3.0)) * turn),
        ("transform --mirror x", DMat4::from_scale(DVec3::new(-1.0, 1.0, 1.0))),
        ("transform --node Stand --scale 2 --rotate 0,30,0", turn * scale(2.0)),
        ("flip-yz", DMat4::from_rotation_x(90f64.to_radians())),
    ];
    let keep_the_look = [
        "convert",
        "transform --flatten",
        "pose",
        "merge --by-material",
        "merge first.gltf",
        "extract --node Stand",
        "extract --drop --node spare",
        "extract --drop --surface spare",
        "rename --sort",
        "weld",
        "repair",
        "gen-normals",
        "gen-tangents",
        "gen-uv",
        "textures --images keep",
        "simplify --ratio 1",
        "optimize",
        "optimize --quantize",
        "optimize --order size",
        "prune",
        "join",
        "pack --tolerance 0.001% --images keep --to gltf",
    ];
    edits.extend(keep_the_look.map(|edit| (edit, DMat4::IDENTITY)));
    edits
}

/// A folder with the samples in `in`, and a file of spare objects to merge them into. Returns their names too.
fn scratch_with_samples() -> (Scratch, Vec<String>) {
    let first = samples::sample(|sample| {
        sample.json["materials"][samples::SHARED]["name"] = "spare too".into();
    });
    let scratch = Scratch::with("first.gltf", first);
    let all = samples::all(false);
    for (name, text) in &all {
        scratch.write(format!("in/{name}.gltf"), text);
    }
    (scratch, all.into_iter().map(|(name, _)| name).collect())
}

/// Applies `edit` to the samples called `names`. Returns the codes of each one's warnings.
fn apply(scratch: &Scratch, edit: &str, names: &[String], folder: &str) -> Vec<Vec<serde_json::Value>> {
    let reports = if edit == "merge first.gltf" {
        names.iter().map(|name| scratch.json(&format!("{edit} in/{name}.gltf -o {folder}/{name}.gltf"))).collect()
    } else {
        let inputs = Vec::from_iter(names.iter().map(|name| format!("in/{name}.gltf"))).join(" ");
        scratch.ok(&format!("{edit} {inputs} --out-dir {folder} --json")).lines()
    };
    reports[..names.len()].iter().map(|it| column(&it["warnings"], "code").into_iter().cloned().collect()).collect()
}

#[test]
fn every_edit_keeps_the_meaning_of_every_extension() {
    let (scratch, names) = scratch_with_samples();
    let mut faults = Vec::new();
    for (number, (edit, matrix)) in edits().into_iter().enumerate() {
        let folder = format!("out{number}");
        for (name, warnings) in names.iter().zip(apply(&scratch, edit, &names, &folder)) {
            // Only the first file of a merge keeps its metadata.
            if (edit, &name[..]) == ("merge first.gltf", "KHR_xmp_json_ld") {
                assert_eq!(warnings, ["lost-data"]);
                continue;
            }
            let expected = facts(&scratch.path(format!("in/{name}.gltf")), edit != "pose");
            assert!(expected.len() >= 2, "{name}");
            let mut found = facts(&scratch.path(format!("{folder}/{name}.gltf")), true);
            for fact in expected.iter().map(|fact| fact.transformed(&matrix)) {
                match found.iter().position(|other| fact.is_same(other)) {
                    Some(at) => drop(found.remove(at)),
                    None => faults
                        .push(format!("{edit}, {name}: lacks {} at {} with {:?}", fact.what, fact.point, fact.lengths)),
                }
            }
            faults.extend(
                found
                    .iter()
                    .map(|it| format!("{edit}, {name}: gains {} at {} with {:?}", it.what, it.point, it.lengths)),
            );
            // Points cannot be unwrapped or simplified.
            if warnings.iter().any(|code| code != "skipped" || name != "KHR_gaussian_splatting") {
                faults.push(format!("{edit}, {name}: warns of {warnings:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Under an animated node, flattening and merging make skins, which `diff` follows.
#[test]
fn diff_finds_a_rearranged_extension_the_same() {
    for is_animated in [false, true] {
        let scratch = Scratch::new();
        let mut all = samples::all(is_animated);
        // Splats cannot be skinned.
        all.retain(|(name, _)| !is_animated || name != "KHR_gaussian_splatting");
        for (name, text) in &all {
            scratch.write(format!("in/{name}.gltf"), text);
        }
        let edits = ["transform --flatten", "merge --by-material", "optimize --quantize"];
        for (number, edit) in edits.into_iter().enumerate() {
            scratch.ok(&format!("{edit} in --strict --out-dir out{number}"));
            let run = scratch.run(&format!("diff in out{number} --tolerance 0.001 --angle-tolerance 1"));
            assert_eq!(run.code, 0, "{edit}: {}{}", run.text(), run.stderr);
        }
    }
}

/// Compression and quantisation are undone on reading, so an edit gives what it gives for the plain file.
#[test]
fn every_edit_sees_through_every_encoding() {
    let text = samples::sample(|sample| {
        samples::variants(sample);
        // Only a buffer view that is large enough to gain from it is compressed.
        let row =
            Vec::from_iter((0..300).map(|corner| [(corner / 3 + corner % 3 % 2) as f32, (corner % 3 / 2) as f32, 0.0]));
        let attributes =
            json!({"POSITION": sample.data.floats(&row), "TEXCOORD_0": sample.data.floats(&[[0.0; 2]; 300])});
        sample.json["meshes"][0]["primitives"][0]["attributes"] = attributes;
    });
    let scratch = Scratch::with("in/plain.gltf", text);
    scratch.ok("optimize in/plain.gltf --compress -o in/meshopt.gltf");
    assert!(scratch.text("in/meshopt.gltf").contains("EXT_meshopt_compression"));
    scratch.ok("optimize in/plain.gltf --quantize -o in/quantized.gltf");
    let names = ["plain", "meshopt", "quantized"].map(str::to_owned);
    // The facts of a compressed result cannot be read.
    let is_comparable = |edit: &str| !edit.contains("first") && !edit.starts_with("pack");
    for (number, (edit, _)) in edits().into_iter().enumerate().filter(|(_, (edit, _))| is_comparable(edit)) {
        apply(&scratch, edit, &names, &format!("out{number}"));
        let [plain, others @ ..] =
            names.each_ref().map(|name| facts(&scratch.path(format!("out{number}/{name}.gltf")), true));
        // The step of the grid grows with the model.
        let shrink = DMat4::from_scale(DVec3::splat(if edit.contains("100") { 0.01 } else { 1.0 }));
        for other in others {
            assert_eq!(other.len(), plain.len(), "{edit}");
            let is_found =
                |fact: &facts::Fact| other.iter().any(|it| it.transformed(&shrink).is_same(&fact.transformed(&shrink)));
            assert!(plain.iter().all(is_found), "{edit}: {other:?}");
        }
    }
}

/// A behaviour graph may hold any index or coordinate, so it is kept as it is, with a warning where that matters.
#[test]
fn an_edit_warns_of_a_behaviour_graph() {
    let graph = json!({"graphs": [{"nodes": []}]});
    let text = samples::sample(|sample| sample.json["extensions"]["KHR_interactivity"] = graph.clone());
    let scratch = Scratch::with("a.gltf", text);
    for edit in ["transform --scale 2", "flip-yz", "merge", "extract --node Stand"] {
        assert_eq!(scratch.warnings(&format!("{edit} a.gltf -o b.gltf")), ["suspicious"], "{edit}");
        assert_eq!(scratch.document("b.gltf")["extensions"]["KHR_interactivity"], graph);
    }
}

mod on_the_corpus {
    use super::*;

    #[test]
    #[ignore = "needs MESHTOOL_CORPUS"]
    fn every_edit_sees_through_draco() {
        let scratch = Scratch::new();
        let draco = quoted(&corpus_path("gltf/CesiumMilkTruckDraco/CesiumMilkTruck.gltf"));
        scratch.ok(&format!("convert {draco} -o plain.glb"));
        let names_an_object = |edit: &str| ["Stand", "spare", "first"].iter().any(|name| edit.contains(name));
        for (edit, _) in edits().into_iter().filter(|(edit, _)| !names_an_object(edit)) {
            let edit = edit.replace("--to gltf", "");
            scratch.ok(&format!("{edit} {draco} -o a.glb"));
            scratch.ok(&format!("{edit} plain.glb -o b.glb"));
            scratch.ok("diff a.glb b.glb --exact");
        }
    }
}

mod by_judges {
    use super::*;

    #[test]
    #[ignore = "needs the outside judges"]
    fn the_validator_accepts_every_edit_of_every_extension() {
        let (scratch, names) = scratch_with_samples();
        let mut pairs = Vec::new();
        for (number, (edit, _)) in edits().into_iter().enumerate() {
            apply(&scratch, edit, &names, &format!("out{number}"));
            let pair =
                |name| [format!("in/{name}.gltf"), format!("out{number}/{name}.gltf")].map(|it| scratch.path(it));
            pairs.extend(names.iter().map(pair));
        }
        assert_no_new_validator_errors(&pairs);
    }
}
