//! `clip`.

use glam::Vec3;
use serde_json::{Value, json};

use super::{BONES, drift, frames, number, worm};
use crate::support::poses::{assert_same_pose, assert_same_pose_within};
use crate::support::rigs::{accessor_with_bounds, random_rig};
use crate::support::{Builder, Scratch, assert_contains, column};

fn durations(scratch: &Scratch, name: &str) -> Vec<f32> {
    scratch.scene(name).clips.iter().map(|clip| clip.duration()).collect()
}

#[test]
fn a_trimmed_and_faster_clip_plays_the_same_poses() {
    let scratch = Scratch::new();
    for seed in 0..6 {
        scratch.write("a.gltf", random_rig(seed));
        scratch.ok("clip a.gltf --trim 0.2,0.9 --speed 2 -o b.gltf --strict");
        assert!((durations(&scratch, "b.gltf")[0] - 0.35).abs() < 1e-6);
        for time in [0.0, 0.07, 0.2, 0.33] {
            let expected = scratch.posed("a.gltf", Some((0, 0.2 + 2.0 * time)));
            assert_same_pose_within(&scratch.posed("b.gltf", Some((0, time))), &expected, 2e-4, 5e-3, (seed, time));
        }
    }
}

#[test]
fn splitting_replaces_one_clip_by_its_named_parts() {
    let scratch = Scratch::with("a.gltf", worm());
    scratch.ok("clip a.gltf --animation wave --split in=0,0.5 --split out=15f,99 -o b.gltf");
    assert_eq!(column(&scratch.document("b.gltf")["animations"], "name"), ["in", "out", "idle", "walk"]);
    assert_eq!(durations(&scratch, "b.gltf"), [0.5, 1.0, 1.5, 1.5]);
    assert_same_pose(&scratch.posed("b.gltf", Some((1, 0.31))), &scratch.posed("a.gltf", Some((0, 0.81))), "out");

    assert_contains(&scratch.error("clip a.gltf --split in=0,1 -o b.gltf"), "there are 3 clips");
    assert_contains(
        &scratch.error("clip a.gltf --animation wave --split idle=0,1 -o b.gltf"),
        "two clips called 'idle'",
    );
    assert_contains(&scratch.error("clip a.gltf --trim 2,3 -o b.gltf"), "it lasts 1.5 s");
    for mistake in ["--trim 1,1", "--trim 1", "--split 0,1", "--speed 0", "--trim=-1,1", ""] {
        assert_eq!(scratch.run(&format!("clip a.gltf {mistake} -o b.gltf")).code, 2, "{mistake}");
    }
}

#[test]
fn reducing_keeps_the_bound_the_lengths_and_what_blending_needs() {
    let scratch = Scratch::with("a.gltf", worm());
    let report = scratch.json("clip a.gltf --reduce 0.05 -o b.glb");
    assert!(drift(&scratch, "a.gltf", "b.glb", &frames(3, 1.5, 41)) <= 0.05);
    assert!(number(&report["after"], "keys") < number(&report["before"], "keys") / 6.0, "{report}");
    assert_eq!(durations(&scratch, "b.glb"), [1.5; 3]);
    // Every clip sets each property that any clip moves, and no other: the rotations, and the root's translation.
    let document = scratch.document("b.glb");
    let targets =
        Vec::from_iter(column(&document["animations"], "channels").into_iter().map(|it| column(it, "target")));
    assert!(targets.iter().all(|it| *it == targets[0] && it.len() == BONES + 1), "{targets:?}");
}

#[test]
fn a_clip_that_moves_nothing_still_has_its_length() {
    let scratch = Scratch::with("a.gltf", worm());
    scratch.ok("extract a.gltf --animation idle -o idle.gltf");
    assert_eq!(scratch.json("pack idle.gltf -o b.glb")["clips_after"], json!({"channels": 1, "keys": 2}));
    assert_eq!(durations(&scratch, "b.glb"), [1.5]);
}

#[test]
fn removing_root_motion_keeps_the_bob_and_the_sway_whatever_is_up() {
    let mut document: Value = serde_json::from_str(&worm()).unwrap();
    let scratch = Scratch::with("a.gltf", document.to_string());
    let report = scratch.json("clip a.gltf --root-motion remove -o b.gltf");
    let travels = column(&report["clips"], "root_motion").into_iter().map(|it| it.as_f64().unwrap().round());
    assert_eq!(Vec::from_iter(travels), [0.0, 0.0, 3.0]);
    let root = |file, time| scratch.world(file, "bone0", Some((2, time))).w_axis.truncate();
    for time in [0.0, 0.4, 1.1, 1.5] {
        assert!(root("b.gltf", time).abs_diff_eq(root("a.gltf", time) - Vec3::Z * 2.0 * time, 1e-5), "{time}");
    }

    // Under this parent the travel is a climb, which stays.
    let lying =
        json!({"children": [0], "rotation": glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2).to_array()});
    document["nodes"].as_array_mut().unwrap().push(lying);
    document["scenes"][0]["nodes"][0] = (BONES + 2).into();
    scratch.write("a.gltf", document.to_string());
    scratch.ok("clip a.gltf --root-motion remove -o b.gltf");
    assert!(root("b.gltf", 1.5).abs_diff_eq(Vec3::Y * 3.0, 1e-4));
}

#[test]
fn a_root_above_the_hips_is_held_still_on_a_curved_path() {
    let mut document: Value = serde_json::from_str(&worm()).unwrap();
    document["nodes"].as_array_mut().unwrap().push(json!({"name": "root", "children": [0]}));
    document["scenes"][0]["nodes"][0] = (BONES + 2).into();
    document["animations"][2]["channels"][0]["target"]["node"] = (BONES + 2).into();
    let scratch = Scratch::with("a.gltf", document.to_string());
    scratch.ok("clip a.gltf --root-motion remove -o b.gltf");
    let [before, after] =
        ["a.gltf", "b.gltf"].map(|file| scratch.world(file, "root", Some((2, 0.4))).w_axis.truncate());
    assert!(before.x > 0.05 && after.abs_diff_eq(before * Vec3::Y, 1e-6), "{before} {after}");
}

#[test]
fn an_animated_material_is_cut_too() {
    let mut builder = Builder::default();
    let primitive = json!({"attributes": {"POSITION": builder.triangle()}, "material": 0});
    let input = accessor_with_bounds(&mut builder, &[[0.0], [1.0], [2.0]]);
    let output = builder.floats(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.5], [0.0, 0.0, 0.0]]);
    let target =
        json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}}});
    let clip =
        json!({"channels": [{"sampler": 0, "target": target}], "samplers": [{"input": input, "output": output}]});
    let scratch = Scratch::with("a.gltf", builder.finish(primitive, json!({"materials": [{}], "animations": [clip]})));
    scratch.ok("clip a.gltf --trim 0.5,1 -o b.gltf");
    assert_eq!(scratch.scene("b.gltf").clips[0].channels[0].values[..], [0.5, 0.0, 0.25, 1.0, 0.0, 0.5]);
    assert_eq!(scratch.document("b.gltf")["accessors"].as_array().unwrap().last().unwrap()["type"], "VEC3");
}
