//! Generated tangents against those that real files come with, and a real model baked.

use std::path::Path;

use super::simplify::picture_difference;
use crate::support::corpus::{corpus_path, quoted};
use crate::support::{Scratch, files};

/// For each corner of a model, the tangent that it has and the one that is generated.
fn tangent_pairs(scratch: &Scratch, path: &Path) -> Vec<[glam::Vec4; 2]> {
    scratch.ok(&format!("gen-tangents {} -o a.glb", quoted(path)));
    let corners = |scene: mesh_core::Scene| -> Vec<glam::Vec4> {
        let mapped = scene.surfaces().filter(|surface| surface.uv_set(0).is_some());
        mapped.flat_map(|it| it.corner_vertices().iter().map(|&vertex| it.tangents[vertex as usize])).collect()
    };
    corners(scratch.scene(path)).into_iter().zip(corners(scratch.scene("a.glb"))).map(Into::into).collect()
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn tangents_agree_with_those_supplied() {
    let pairs =
        tangent_pairs(&Scratch::new(), &corpus_path("gltf/NormalTangentMirrorTest/NormalTangentMirrorTest.gltf"));
    let worst = pairs.iter().map(|[supplied, ours]| supplied.distance(*ours)).fold(0.0, f32::max);
    println!("the worst of {} corners differs by {worst}", pairs.len());
    assert!(worst < 1e-2 && pairs.iter().any(|[supplied, _]| supplied.w < 0.0));
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn tangent_signs_agree_with_the_engines() {
    let (scratch, mut agreeing, mut total) = (Scratch::new(), 0, 0);
    for path in files(&corpus_path("unigine"), &["mesh"]) {
        let pairs = tangent_pairs(&scratch, &path);
        let same = pairs.iter().filter(|[engine, ours]| engine.w == ours.w).count();
        if same < pairs.len() {
            println!("{path:?}: {same} of {}", pairs.len());
        }
        (agreeing, total) = (agreeing + same, total + pairs.len());
    }
    println!("{agreeing} of {total} signs agree");
    assert!(agreeing as f64 > 0.98 * total as f64);
}

#[test]
#[ignore = "needs MESHTOOL_CORPUS"]
fn the_baked_flight_helmet_looks_like_its_source() {
    let scratch = Scratch::new();
    let source = quoted(&corpus_path("art/FlightHelmet/FlightHelmet.gltf"));
    scratch.ok(&format!("simplify {source} --triangles 2000 --bake --bake-size 384 --strict -o baked.glb"));
    scratch.ok(&format!("simplify {source} --triangles 2000 --strict -o plain.glb"));
    let [baked, plain] = ["baked.glb", "plain.glb"].map(|level| picture_difference(&scratch, &source, level, "35,25"));
    println!("the previews differ by {baked:.4} with baking, and by {plain:.4} without");
    assert!(baked < 0.04 && baked < plain);
}
