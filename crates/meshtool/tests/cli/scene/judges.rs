//! three.js poses the same files, and the Khronos validator reads what the commands write.

use std::path::PathBuf;

use glam::Vec3;

use super::make::solids;
use crate::support::Scratch;
use crate::support::corpus::{corpus_root, quoted};
use crate::support::judges::{assert_no_new_validator_errors, script};
use crate::support::poses::{points, vector};
use crate::support::rigs::{bone_chain, random_rig};

const TIMES: [f32; 2] = [0.23, 0.61];

fn corpus_files(names: &[&str]) -> Vec<PathBuf> {
    corpus_root().into_iter().flat_map(|corpus| names.iter().map(move |name| corpus.join(name))).collect()
}

/// The generated files, and the real ones where there is a corpus.
fn characters(scratch: &Scratch) -> Vec<PathBuf> {
    scratch.write("tail.gltf", bone_chain(20));
    // three.js lets a channel morph the meshes of a node's descendants too, which glTF does not.
    let mut document: serde_json::Value = serde_json::from_str(&random_rig(4)).unwrap();
    document["animations"][0]["channels"].as_array_mut().unwrap().retain(|it| it["target"]["path"] != "weights");
    scratch.write("tangle.gltf", document.to_string());
    let mut files = ["characters/arm.gltf", "tail.gltf", "tangle.gltf"].map(|name| scratch.path(name)).to_vec();
    let rigged = ["gltf/Fox.glb", "gltf/CesiumMan/CesiumMan.gltf", "gltf/CesiumMilkTruck.glb"];
    files.extend(
        corpus_files(&rigged)
            .into_iter()
            .chain(corpus_files(&["gltf/AnimatedMorphCube.glb", "gltf/MorphStressTest/MorphStressTest.gltf"])),
    );
    files
}

/// The farthest that a point of `from` is from all of `to`, where that is within `near`; else infinity.
fn gap(from: &[Vec3], to: &[Vec3], near: f32) -> f32 {
    let key = |point: &Vec3| point.dot(Vec3::new(0.48, 0.6, 0.64));
    let mut to = to.to_vec();
    to.sort_by(|a, b| key(a).total_cmp(&key(b)));
    let nearest = |point: &Vec3| {
        let close = to[to.partition_point(|it| key(it) < key(point) - near)..]
            .iter()
            .take_while(|it| key(it) <= key(point) + near);
        close.map(|it| it.distance(*point)).fold(f32::INFINITY, f32::min)
    };
    from.iter().map(nearest).fold(0.0, f32::max)
}

#[test]
#[ignore = "needs the outside judges"]
fn three_js_poses_as_meshtool_does() {
    let scratch = Scratch::new();
    // Each pair is what three.js plays, and the arguments with which meshtool poses the same.
    let mut pairs: Vec<(PathBuf, String)> =
        characters(&scratch).into_iter().map(|file| (file.clone(), quoted(&file))).collect();
    let engine_files = corpus_files(&[
        "unigine/ms11/actor_00.mesh",
        "unigine/an10/walk_fwd.anim",
        "unigine/ms13/rabbit.mesh",
        "unigine/an11/rabbit_clip.anim",
    ]);
    for (number, [mesh, clip]) in engine_files.as_chunks().0.iter().enumerate() {
        scratch.ok(&format!("extract {} --drop --animation * -o {number}.mesh", quoted(mesh)));
        let input = format!("{number}.mesh --attach-anim {} --match-axes", quoted(clip));
        scratch.ok(&format!("convert {input} -o {number}.glb"));
        pairs.push((scratch.path(format!("{number}.glb")), input));
    }
    let times = PathBuf::from(TIMES.map(|time| time.to_string()).join(","));
    let posed =
        script("pose.mjs", &[times].into_iter().chain(pairs.iter().map(|pair| pair.0.clone())).collect::<Vec<_>>());
    assert_eq!(posed.len(), pairs.len());
    for ((_, input), theirs) in pairs.iter().zip(posed) {
        let theirs: Vec<Vec<Vec3>> =
            theirs.as_array().unwrap().iter().map(|it| it.as_array().unwrap().iter().map(vector).collect()).collect();
        let size = mesh_core::Aabb::of(&theirs[0]).diagonal() as f32;
        assert!(gap(&theirs[0], &theirs[1], 1e-3 * size) > 1e-3 * size, "{input} stands still");
        for (time, theirs) in TIMES.iter().zip(&theirs) {
            scratch.ok(&format!("pose {input} --animation 0 --time {time} -o posed.glb"));
            let ours = points(&scratch.posed("posed.glb", None));
            let worst = gap(&ours, theirs, 1e-4 * size).max(gap(theirs, &ours, 1e-4 * size)) / size;
            println!("{input} at {time}: {worst:e} of the diagonal");
            assert!(worst < 1e-5, "{input} at {time}: {worst}");
        }
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_what_the_scene_commands_write() {
    let (scratch, mut pairs) = (Scratch::new(), Vec::new());
    let commands = [
        "transform --scale 1,2,-3 --rotate 10,20,30",
        "transform --flatten",
        "pose --animation 0 --time 0.3",
        "skin --rebind --max-influences 2 --prune-bones --max-bones 6",
        "merge --single",
        "merge characters/arm.gltf props/crate.obj --by-material",
        "extract --drop --morph * --attribute *",
        "extract --surface 0",
    ];
    for input in characters(&scratch) {
        for command in commands {
            let output = scratch.path(format!("{}.glb", pairs.len()));
            scratch.ok(&format!("{command} {} -o {}", quoted(&input), quoted(&output)));
            pairs.push([input.clone(), output]);
        }
    }
    for (shape, _) in solids() {
        let output = scratch.path(format!("{}.glb", pairs.len()));
        scratch.ok(&format!("make {shape} -o {}", quoted(&output)));
        pairs.push([shape.into(), output]);
    }
    assert_no_new_validator_errors(&pairs);
}
