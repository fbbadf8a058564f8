//! assimp reads the same COLLADA files, and writes some from glTF.

use std::path::Path;

use glam::Vec3;

use crate::support::corpus::{corpus_root, quoted};
use crate::support::judges::{assert_no_new_validator_errors, output_of};
use crate::support::viewer::{Triangle, Viewer, area, obj_triangles};
use crate::support::{Scratch, files};

fn assimp(input: &Path, output: &Path, format: &str) {
    output_of("assimp", &["export".as_ref(), input.as_ref(), output.as_ref(), format.as_ref(), "-tri".as_ref()]);
}

#[track_caller]
fn assert_same_area_and_extents(ours: &[Triangle], theirs: &[Triangle], what: impl std::fmt::Debug) {
    let extents = |triangles: &[Triangle]| {
        [Vec3::min, Vec3::max].map(|pick| triangles.as_flattened().iter().copied().reduce(pick).unwrap())
    };
    let ([min, max], [their_min, their_max]) = (extents(ours), extents(theirs));
    let slack = 1e-4 * min.distance(max);
    assert!(min.abs_diff_eq(their_min, slack) && max.abs_diff_eq(their_max, slack), "{what:?}: {min} to {max}");
    assert!((area(ours) / area(theirs) - 1.0).abs() < 1e-3, "{what:?}: {} and {}", area(ours), area(theirs));
}

#[test]
#[ignore = "needs the outside judges"]
fn assimp_sees_the_same_area_and_extents() {
    let scratch = Scratch::new();
    // assimp reads no holes in polygons, and takes a fan for a polygon.
    let cart = scratch.text("collada/cart.dae").replace("<ph>", "").replace("<h>4 0  5 0  6 0  7 0</h></ph>", "");
    scratch.write(
        "solid_cart.dae",
        cart.replace("trifans", "tristrips").replace("2 1 0</p>", "2</p>").replace("2 3 0</p>", "2</p>"),
    );
    let folders = corpus_root().into_iter().flat_map(|corpus| ["collada", "robots"].map(|name| corpus.join(name)));
    let mut pairs = Vec::new();
    for source in folders.flat_map(|folder| files(&folder, &["dae", "DAE"])).chain([scratch.path("solid_cart.dae")]) {
        let ours = scratch.path(format!("{}.glb", pairs.len()));
        scratch.ok(&format!("convert {} -o {}", quoted(&source), quoted(&ours)));
        // Nor does it read convex meshes or UTF-16.
        let text = mesh_io::decode_text(&std::fs::read(&source).unwrap())
            .replace("utf-16", "utf-8")
            .replace("UTF-16", "utf-8");
        if !text.contains("<convex_mesh") {
            scratch.write("theirs.dae", &text);
            assimp(&scratch.path("theirs.dae"), &scratch.path("theirs.obj"), "-fobjnomtl");
            let mut both = [Viewer::open(&ours).triangles(None), obj_triangles(&scratch.path("theirs.obj"))];
            // It exports a skinned mesh where its node is, and not where its bones put it.
            for triangles in both.iter_mut().filter(|_| text.contains("<skin ")) {
                let lowest = triangles.as_flattened().iter().copied().reduce(Vec3::min).unwrap();
                triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner -= lowest);
            }
            assert_same_area_and_extents(&both[0], &both[1], &source);
        }
        pairs.push([source, ours]);
    }
    assert_no_new_validator_errors(&pairs);
}

#[test]
#[ignore = "needs the outside judges"]
fn a_character_that_assimp_exports_moves_as_its_gltf_does() {
    let scratch = Scratch::new();
    let real = corpus_root().map(|corpus| corpus.join("gltf/CesiumMan/CesiumMan.gltf"));
    for source in real.into_iter().chain([scratch.path("characters/arm.gltf")]) {
        assimp(&source, &scratch.path("a.dae"), "-fcollada");
        scratch.ok("convert a.dae -o a.glb");
        let (ours, original) = (scratch.viewer("a.glb"), Viewer::open(&source));
        assert_same_area_and_extents(&ours.triangles(None), &original.triangles(None), &source);
        // assimp 5.2 leaves out the keys of the arm, and writes milliseconds where seconds belong.
        if source.ends_with("CesiumMan.gltf") {
            let speed = scratch.scene("a.glb").clips[0].duration() / scratch.scene(&source).clips[0].duration();
            for time in [0.3, 1.0, 1.7] {
                let posed = ours.triangles(Some((0, speed * time)));
                assert_same_area_and_extents(&posed, &original.triangles(Some((0, time))), time);
            }
        }
    }
}
