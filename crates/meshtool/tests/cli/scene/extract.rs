//! `extract`.

use serde_json::json;

use crate::support::poses::{CLIP_TIMES, assert_same_pose, assert_same_pose_within};
use crate::support::rigs::{bone_chain, random_rig};
use crate::support::{Scratch, assert_contains, column};

#[test]
fn what_is_kept_and_what_is_dropped_make_up_the_whole() {
    let scratch = Scratch::new();
    for seed in 0..8 {
        scratch.write("a.gltf", random_rig(seed));
        for flags in ["--surface body", "--surface 1", "--node prop", "--node body", "--node n1"] {
            scratch.ok(&format!("extract a.gltf {flags} -o kept.glb"));
            scratch.ok(&format!("extract a.gltf {flags} --drop -o rest.glb"));
            for at in CLIP_TIMES {
                let part =
                    |file: &str| scratch.posed(file, at.filter(|_| scratch.viewer(file).gltf.animations().len() > 0));
                assert_same_pose(
                    &[part("kept.glb"), part("rest.glb")].concat(),
                    &scratch.posed("a.gltf", at),
                    (seed, flags, at),
                );
            }
        }
    }
    scratch.ok("extract a.gltf --node body -o b.glb");
    assert_eq!(scratch.names("b.glb", "tree"), ["n0", "b0", "b1", "b2", "body"]);
    assert_eq!(
        (scratch.names("b.glb", "materials"), &scratch.document("b.glb")["skins"][0]["skeleton"]),
        (vec!["red".to_owned()], &json!(1))
    );
    assert_contains(&scratch.error("extract a.gltf --drop --node b2 -o b.glb"), "bone 'b2' moves a mesh that stays");
    assert_contains(&scratch.error("extract a.gltf --node bodi -o b.glb"), "nearest names are 'body'");
}

#[test]
fn unweighted_bones_and_whole_meshes_can_go() {
    let scratch = Scratch::with("a.gltf", bone_chain(8));
    scratch.ok("extract a.gltf --drop --node tip -o b.glb");
    scratch.assert_same_animation("b.glb", "a.gltf", "no tip");
    assert_eq!(scratch.names("b.glb", "bones").len(), 6);
    scratch.ok("extract a.gltf --drop --surface * -o b.glb");
    assert_eq!([scratch.names("b.glb", "bones").len(), scratch.names("b.glb", "animations").len()], [8, 1]);
}

#[test]
fn nodes_keep_their_numbers_for_an_unknown_extension() {
    let scratch = Scratch::new();
    scratch.ok("extract levels/yard.gltf --drop --node rock -o a.gltf");
    assert_eq!(
        column(&scratch.document("a.gltf")["nodes"], "name"),
        [&json!("rocks"), &json!(null), &json!("mirrored rock"), &json!("vane"), &json!("eye")]
    );
}

#[test]
fn clips_and_morph_targets_go_with_their_weights() {
    let scratch = Scratch::with("a.gltf", random_rig(4));
    scratch.ok("extract characters/arm.gltf --animation hop -o b.glb");
    assert_same_pose(
        &scratch.posed("b.glb", Some((0, 0.5))),
        &scratch.posed("characters/arm.gltf", Some((1, 0.5))),
        "hop",
    );
    scratch.ok("extract props/crate.obj --drop --animation * -o b.glb");

    scratch.ok("extract a.gltf --morph frown -o b.glb");
    assert_contains(&scratch.text("a.gltf"), r#""path":"weights""#);
    scratch.ok("pose a.gltf --time 0.3 --morph smile=0 -o c.glb");
    assert_same_pose_within(&scratch.posed("b.glb", Some((0, 0.3))), &scratch.posed("c.glb", None), 5e-5, 2.0, "frown");
    assert_eq!(scratch.document("b.glb")["meshes"][0]["extras"]["targetNames"], json!(["frown"]));
}

#[test]
fn attributes_go_and_the_shape_stays() {
    let scratch = Scratch::new();
    let left = |flags: &str| {
        scratch.ok(&format!("run --step gen-tangents --step 'extract {flags}' characters/arm.gltf -o a.glb"));
        assert_same_pose(&scratch.posed("a.glb", None), &scratch.posed("characters/arm.gltf", None), flags);
        let info = scratch.json("info a.glb");
        json!([info["surfaces"][0]["attributes"], info["bones"].as_array().unwrap().len()])
    };
    assert_eq!(left("--drop --attribute normal"), json!([["uv0", "weights"], 2]));
    assert_eq!(left("--attribute normal --attribute uv*"), json!([["normal", "uv0"], 0]));
    assert_contains(&scratch.error("extract a.glb --attribute uv -o b.glb"), "nearest names are 'uv0'");
}

#[test]
fn each_surface_gets_a_file_with_only_what_it_needs() {
    let scratch =
        Scratch::with("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\no ../up\nf 1 2 3\no Lid\nf 1 2 3\no lid\nf 3 2 1\n");
    let outputs = scratch.json("extract a.obj --each --out-dir .")["outputs"].clone();
    assert_eq!(outputs, json!(["./a._up.obj", "./a.Lid.obj", "./a.lid_2.obj"]));
    scratch.ok("extract props/crate.obj --each -o out/a.glb");
    let images = |file: &str| {
        (scratch.document(file)["images"].as_array().map_or(0, Vec::len), scratch.names(file, "materials").len())
    };
    assert_eq!(
        scratch.listing("out").iter().map(|file| images(&format!("out/{file}"))).collect::<Vec<_>>(),
        [(1, 1), (0, 1)]
    );

    scratch.write("a.gltf", random_rig(1));
    scratch.ok("extract a.gltf --each --surface body --surface 0 -o parts/a.glb");
    assert_eq!(scratch.names("parts/a.body.glb", "tree"), ["n0", "b0", "b1", "b2", "body"]);
    assert_eq!(scratch.listing("parts"), ["a.body.glb", "a.pair.glb"]);
}

#[test]
fn dropping_passes_a_file_that_has_nothing_to_drop() {
    let scratch = Scratch::new();
    let line = "extract characters/arm.gltf props/crate.obj --animation hop --animation gone --out-dir out --to glb";
    let run = scratch.ok(&format!("{line} --drop --strict"));
    assert!(run.text().contains("nothing to drop: no clip matches 'gone'; the nearest names are"), "{}", run.text());
    assert_eq!(scratch.names("out/arm.glb", "animations"), ["bend"]);
    scratch.ok("convert props/crate.obj -o crate.glb");
    assert!(scratch.read("out/crate.glb") == scratch.read("crate.glb"));
    assert_eq!(scratch.run(line).code, 1);
}
