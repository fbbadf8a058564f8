//! `skin`.

use glam::Mat4;
use serde_json::{Value, json};

use crate::support::poses::{PosedTriangles, assert_same_pose, assert_same_pose_within, points};
use crate::support::rigs::{bone_chain, random_rig};
use crate::support::{Scratch, assert_contains, column};

/// The triangles of `file` with its skins removed.
fn unskinned(scratch: &Scratch, file: &str) -> PosedTriangles {
    let mut document = scratch.document(file);
    for node in document["nodes"].as_array_mut().unwrap() {
        node.as_object_mut().unwrap().remove("skin");
    }
    scratch.write("unskinned.gltf", document.to_string());
    scratch.posed("unskinned.gltf", None)
}

#[test]
fn after_rebinding_the_bones_deform_nothing() {
    let scratch = Scratch::new();
    for seed in 0..8 {
        scratch.write("a.gltf", random_rig(seed));
        scratch.ok("extract a.gltf --drop --morph * -o plain.glb");
        for (flags, at) in [("", None), ("--time 0.3", Some((0, 0.3)))] {
            scratch.ok(&format!("skin plain.glb --rebind {flags} -o b.gltf"));
            assert_same_pose(&scratch.posed("b.gltf", None), &scratch.posed("plain.glb", at), (seed, flags));
            assert_same_pose(&unskinned(&scratch, "b.gltf"), &scratch.posed("plain.glb", at), (seed, flags));
            assert!(
                scratch
                    .world("b.gltf", "b2", Some((0, 0.8)))
                    .abs_diff_eq(scratch.world("a.gltf", "b2", Some((0, 0.8))), 1e-4)
            );
        }
        scratch.ok("skin a.gltf --rebind -o b.gltf");
        assert_same_pose(&unskinned(&scratch, "b.gltf"), &scratch.posed("a.gltf", None), seed);
    }
}

#[test]
fn clips_keep_the_old_pose_of_the_bones_that_they_do_not_move() {
    let scratch = Scratch::new();
    scratch.ok("skin characters/arm.gltf --rebind --bone elbow:rotation=0,0,40 -o a.glb");
    let elbow = |file: &str, at| scratch.world(file, "elbow", at);
    assert!(!elbow("a.glb", None).abs_diff_eq(elbow("characters/arm.gltf", None), 0.1));
    assert!(elbow("a.glb", Some((1, 0.5))).abs_diff_eq(elbow("characters/arm.gltf", Some((1, 0.5))), 1e-6));
}

#[test]
fn a_mesh_that_was_moved_away_from_its_skeleton_is_mended() {
    let scratch = Scratch::with("whole.gltf", bone_chain(8));
    let mut document = scratch.document("whole.gltf");
    document["nodes"][8]["translation"] = json!([5, 0, 0]);
    scratch.write("node.gltf", document.to_string());
    scratch.ok("skin node.gltf --rebind -o a.glb");
    scratch.assert_same_animation("a.glb", "whole.gltf", "its node was moved");
    assert_eq!(scratch.world("a.glb", "tail", None), Mat4::IDENTITY);

    // The vertices and the bones were moved, and the bind matrices forgotten.
    scratch.ok("run --step 'transform --surface 0 --translate 0,0,5' --step 'transform --node 0 --translate 0,0,5' whole.gltf -o stale.glb");
    scratch.ok("transform whole.gltf --translate 0,0,5 -o right.glb");
    assert_ne!(points(&scratch.posed("stale.glb", None)), points(&scratch.posed("right.glb", None)));
    scratch.ok("skin stale.glb --rebind --keep-shape -o a.glb");
    scratch.assert_same_animation("a.glb", "right.glb", "its bind matrices were stale");
}

#[test]
fn weak_influences_go_and_the_error_is_the_true_one() {
    let scratch = Scratch::with("a.gltf", bone_chain(9));
    for (flags, kept, dropped) in [
        ("--max-influences 1", &[1.0][..], 0.4),
        ("--min-weight 0.2", &[2.0 / 3.0, 1.0 / 3.0], 0.1),
        ("--min-weight 0.9", &[1.0], 0.4),
    ] {
        let report = scratch.json(&format!("skin a.gltf {flags} -o b.glb"));
        let scene = scratch.scene("b.glb");
        let weights: Vec<(u16, f32)> = scene.meshes[0].surfaces[0].weights.as_ref().unwrap().of(4).collect();
        assert!(
            weights.len() == kept.len()
                && (2..).zip(kept).zip(&weights).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-6)
        );
        let error_at = |frame: u8| {
            let [old, new] =
                ["a.gltf", "b.glb"].map(|file| points(&scratch.posed(file, Some((0, f32::from(frame) / 30.0)))));
            old.iter().zip(new).map(|(old, new)| old.distance(new)).fold(0.0, f32::max)
        };
        let error = f64::from((0..=30).map(error_at).fold(0.0, f32::max));
        assert!(error > 0.01 && (report["max_error"].as_f64().unwrap() - error).abs() < 1e-5, "{report}, not {error}");
        assert!(
            (report["dropped_weight"].as_f64().unwrap() - dropped).abs() < 1e-6 && report["positions_changed"] == 10
        );
    }
    assert_eq!(scratch.json("skin a.gltf --normalize -o b.glb")["max_error"], 0.0);
    assert_eq!(scratch.warnings("skin props/crate.obj --normalize -o b.glb"), ["skipped"]);
}

#[test]
fn pruning_removes_only_bones_that_serve_nothing() {
    let scratch = Scratch::with("a.gltf", bone_chain(9));
    assert_eq!(scratch.json("skin a.gltf --prune-bones -o b.glb")["pruned"], json!(["tip", "end"]));
    scratch.assert_same_animation("b.glb", "a.gltf", "pruned");
    assert_eq!(scratch.document("b.glb")["nodes"].as_array().unwrap().len(), 8);
    assert_eq!(
        scratch.json("skin a.gltf --max-influences 1 --prune-bones -o b.glb")["pruned"],
        json!(["bone5", "bone6", "tip", "end"])
    );

    let mut document = scratch.document("a.gltf");
    document["nodes"].as_array_mut().unwrap().push(json!({"name": "socket"}));
    document["nodes"][7]["children"] = json!([8, 10]);
    scratch.write("a.gltf", document.to_string());
    assert_eq!(scratch.json("skin a.gltf --prune-bones -o b.glb")["pruned"], json!(["end"]));
}

pub fn largest_skin(document: &Value) -> usize {
    column(&document["skins"], "joints").iter().map(|joints| joints.as_array().unwrap().len()).max().unwrap()
}

#[test]
fn sections_are_as_few_as_can_be_and_pose_the_same() {
    let scratch = Scratch::with("a.gltf", bone_chain(41));
    // Each of the 36 quads needs four bones in a row, so a section of N bones holds N - 3 quads.
    for (limit, sections) in [(4, 36), (7, 9), (12, 4), (21, 2), (39, 1), (41, 1)] {
        let report = scratch.json(&format!("skin a.gltf --max-bones {limit} -o b.glb"));
        assert_eq!(
            (report["sections"].as_array().unwrap().len(), &report["vertices_added"]),
            (sections, &json!(2 * (sections - 1)))
        );
        assert_eq!(report["sections"][sections - 1]["first_triangle"], 72 - 72 / sections);
        assert!(largest_skin(&scratch.document("b.glb")) <= limit);
        scratch.assert_same_animation("b.glb", "a.gltf", limit);
    }
    assert_contains(&scratch.error("skin a.gltf --max-bones 3 -o b.glb"), "needs 4 bones");
}

#[test]
fn several_skins_on_one_skeleton_survive_mesh_files_and_more_splitting() {
    let scratch = Scratch::with("tail.gltf", bone_chain(41));
    scratch.ok("extract tail.gltf --drop --morph * -o a.glb");
    scratch.ok("run --step 'skin --max-bones 12' --step 'skin --max-bones 6' a.glb -o b.glb");
    scratch.assert_same_animation("b.glb", "a.glb", "split twice");
    scratch.ok("convert b.glb -o b.mesh");
    scratch.ok("convert b.mesh -o c.glb");
    // Each of the 41 rotations in the chain is rounded to 16 bits.
    assert_same_pose_within(
        &scratch.posed("c.glb", Some((0, 0.8))),
        &scratch.posed("a.glb", Some((0, 0.8))),
        41.0 / 32767.0,
        0.0,
        ".mesh",
    );
    scratch.ok("merge b.glb -o c.glb");
    scratch.assert_same_animation("c.glb", "a.glb", "joined again");
    assert_eq!(scratch.names("c.glb", "surfaces").len(), 1);

    scratch.ok("skin a.glb --max-bones 12 -o a.mesh");
    assert_eq!(scratch.names("a.mesh", "bones"), scratch.names("a.glb", "bones"));
    assert_eq!(scratch.names("a.mesh", "surfaces").len(), 4);
}
