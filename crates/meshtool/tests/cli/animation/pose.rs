//! `pose`.

use glam::Quat;
use serde_json::{Value, json};

use crate::support::poses::{assert_same_pose, assert_same_pose_within, transformed};
use crate::support::rigs::{bone_chain, random_rig};
use crate::support::viewer::{assert_same, obj_triangles, y_up_to_z_up};
use crate::support::{Scratch, assert_contains};

#[test]
fn a_pose_is_what_the_viewer_shows_at_that_time() {
    let scratch = Scratch::new();
    for seed in 0..12 {
        scratch.write("a.gltf", random_rig(seed));
        for (flags, at) in
            [("", None), ("--animation move --time 0.3", Some((0, 0.3))), ("--frame 8 --fps 10", Some((0, 0.8)))]
        {
            scratch.ok(&format!("pose a.gltf {flags} -o b.glb"));
            let (posed, mut expected) = (scratch.posed("b.glb", None), scratch.posed("a.gltf", at));
            for corner in expected.as_flattened_mut() {
                corner.tangent = glam::Vec3::ZERO;
            }
            assert_same_pose(&posed, &expected, (seed, flags));
            assert!(
                posed
                    .as_flattened()
                    .iter()
                    .all(|it| it.normal.dot(it.tangent).abs() < 1e-4 && it.tangent.is_normalized())
            );
            assert!(
                scratch.world("b.glb", "eye", None).w_axis.abs_diff_eq(scratch.world("a.gltf", "eye", at).w_axis, 1e-3)
            );
            let text = scratch.document("b.glb").to_string();
            assert!(
                ["skin", "animations", "targets", "eights", "JOINTS"].iter().all(|word| !text.contains(word)),
                "{text}"
            );
        }
    }
}

#[test]
fn skinned_tangents_follow_their_bones() {
    let scratch = Scratch::new();
    scratch.ok("gen-tangents characters/arm.gltf -o a.glb");
    scratch.ok("pose a.glb --animation bend --time 0.7 -o b.glb");
    assert_same_pose(&scratch.posed("b.glb", None), &scratch.posed("a.glb", Some((0, 0.7))), "bend");
}

#[test]
fn overrides_are_the_same_as_editing_the_file() {
    let scratch = Scratch::new();
    let check = |flags: &str, edit: &dyn Fn(&mut Value)| {
        let mut document = scratch.document("characters/arm.gltf");
        edit(&mut document);
        scratch.write("a.gltf", document.to_string());
        scratch.ok(&format!("pose characters/arm.gltf {flags} -o b.glb"));
        assert_same_pose(&scratch.posed("b.glb", None), &scratch.posed("a.gltf", None), flags);
    };
    let turn = |degrees: f32| json!(Quat::from_rotation_z(degrees.to_radians()).to_array());
    check("--morph flex=0.5", &|it| it["meshes"][0]["weights"] = json!([0.5]));
    check("--bone elbow:rotation=0,0,30 --bone 1:rotation+=0,0,15", &|it| it["nodes"][2]["rotation"] = turn(45.0));
    check("--bone el*:translation+=1,0,0", &|it| it["nodes"][2]["translation"] = json!([1, 1, 0]));
    check("--bone rig:scale=1,2,3", &|it| it["nodes"][0]["scale"] = json!([1, 2, 3]));
    check("--animation bend --time 1 --bone elbow:rotation=0,0,0,1", &|_| {});

    check("--bone elbow:rotation=0,0,70", &|it| it["nodes"][2]["rotation"] = turn(70.0));
    scratch.ok("pose a.gltf --rest -o b.glb");
    assert_same_pose(&scratch.posed("b.glb", None), &scratch.posed("characters/arm.gltf", None), "rest");
}

#[test]
fn flipping_then_posing_is_posing_then_flipping() {
    let scratch = Scratch::new();
    for seed in 0..8 {
        scratch.write("a.gltf", random_rig(seed));
        scratch.ok("run --step flip-yz --step 'pose --time 0.3' a.gltf -o first.glb");
        scratch.ok("run --step 'pose --time 0.3' --step flip-yz a.gltf -o second.glb");
        assert_same_pose(&scratch.posed("first.glb", None), &scratch.posed("second.glb", None), seed);
        let turn = glam::Mat4::from_rotation_x(90f32.to_radians());
        assert_same_pose_within(
            &scratch.posed("first.glb", None),
            &transformed(&scratch.posed("a.gltf", Some((0, 0.3))), &turn),
            5e-5,
            2.0,
            seed,
        );
    }
}

#[test]
fn a_character_poses_the_same_after_a_trip_through_mesh() {
    let scratch = Scratch::with("tail.gltf", bone_chain(12));
    for (input, flags) in [("characters/arm.gltf", "--animation bend"), ("tail.gltf", "--morph 0=0")] {
        for version in [10, 12] {
            scratch.ok(&format!("convert {input} -o a.mesh --mesh-version {version} --match-axes"));
            scratch.ok(&format!("pose a.mesh {flags} --frame 21 -o a.glb --match-axes"));
            scratch.ok(&format!("pose {input} {flags} --frame 21 -o b.glb"));
            assert_same_pose_within(
                &scratch.posed("a.glb", None),
                &scratch.posed("b.glb", None),
                3e-4,
                5e-3,
                (input, version),
            );
        }
    }
}

#[test]
fn all_frames_are_written_as_a_sequence() {
    let scratch = Scratch::new();
    let flags = "--animation bend --all-frames";
    assert_eq!(scratch.json(&format!("pose characters/arm.gltf {flags} --fps 2 -o one/a.obj --up-out z"))["frames"], 3);
    scratch.ok(&format!("run --step 'pose {flags}' --step flip-yz characters/arm.gltf --fps 2 -o two/a.obj"));
    for folder in ["one", "two"] {
        assert_eq!(scratch.listing(folder), ["a.0000.obj", "a.0001.obj", "a.0002.obj"]);
        for frame in 0..3 {
            let expected = y_up_to_z_up(scratch.viewer("characters/arm.gltf").triangles(Some((0, frame as f32 / 2.0))));
            assert_same(&obj_triangles(&scratch.path(format!("{folder}/a.000{frame}.obj"))), &expected, 1e-5, frame);
        }
    }
    for output in ["-o -", "--in-place"] {
        assert_eq!(scratch.run(&format!("pose characters/arm.gltf {flags} {output}")).code, 2);
    }
}

#[test]
fn a_pose_that_is_not_there_is_explained() {
    let scratch = Scratch::new();
    let error = |flags: &str| scratch.error(&format!("pose characters/arm.gltf {flags} -o a.glb"));
    assert_contains(&error("--animation bent"), "nearest names are 'bend'");
    assert_contains(&error("--time 1"), "0 'bend', 1 'hop'");
    assert_contains(&error("--bone elbw:scale=2"), "nearest names are 'elbow'");
    assert_contains(&error("--morph flax=1"), "nearest names are 'flex'");
    assert_contains(&scratch.error("pose props/crate.obj --frame 1 -o a.glb"), "no clips");
    assert_eq!(scratch.run("pose characters/arm.gltf --bone elbow=2 -o a.glb").code, 2);
    assert_eq!(scratch.warnings("pose characters/arm.gltf --animation hop --frame 31 -o a.glb"), ["suspicious"]);
    assert!(scratch.warnings("pose characters/arm.gltf --animation hop --frame 30 -o a.glb").is_empty());
}
