//! Edits of real animated models, checked with the reference viewer.

use crate::inspect::bounds::assert_tight;
use crate::scene::transform::cases;
use crate::support::Scratch;
use crate::support::corpus::corpus_path;
use crate::support::poses::{assert_same_pose_within, transformed};

fn path(name: &str) -> String {
    corpus_path(name).display().to_string()
}

const ANIMATED: [&str; 7] = [
    "gltf/Fox.glb",
    "gltf/CesiumMan/CesiumMan.gltf",
    "gltf/RiggedFigure.glb",
    "gltf/CesiumMilkTruck.glb",
    "gltf/AnimatedMorphCube.glb",
    "gltf/MorphStressTest/MorphStressTest.gltf",
    "gltf/InterpolationTest.glb",
];

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn edits_keep_real_clips_right() {
    let scratch = Scratch::new();
    let unmoved = ["transform --flatten", "merge --single", "skin --prune-bones --max-bones 9", "rename --sort"];
    let transforms = cases().into_iter().skip(4).map(|(flags, matrix)| (format!("transform {flags}"), matrix));
    for (command, matrix) in transforms.chain(unmoved.map(|it| (it.to_owned(), glam::Mat4::IDENTITY))) {
        for input in ANIMATED.map(path) {
            scratch.ok(&format!("{command} '{input}' -o a.glb"));
            let (before, after) = (scratch.viewer(&input), scratch.viewer("a.glb"));
            let name = before.gltf.animations().next().unwrap().name();
            let clip = after.gltf.animations().position(|clip| clip.name() == name).unwrap();
            let expected = transformed(&before.shaded(Some((0, 0.61))), &matrix);
            assert_same_pose_within(&after.shaded(Some((clip, 0.61))), &expected, 5e-5, 0.01, (&command, &input));
        }
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn real_characters_pose_the_same_after_a_trip_through_mesh() {
    let scratch = Scratch::new();
    for input in ANIMATED[..4].iter().map(|name| path(name)) {
        scratch.ok(&format!("convert '{input}' -o a.mesh --match-axes"));
        scratch.ok("run --step 'pose --animation 0 --frame 18' --step 'extract --drop --attribute tangent' a.mesh -o a.glb --match-axes");
        assert_same_pose_within(
            &scratch.posed("a.glb", None),
            &scratch.posed(&input, Some((0, 0.6))),
            1e-4,
            0.01,
            &input,
        );
    }
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn the_bounds_of_a_run_cover_it() {
    assert_tight(&Scratch::new(), &path("gltf/Fox.glb"), 2, (0..=280).map(|it| it as f32 / 240.0), 1e-3);
}
