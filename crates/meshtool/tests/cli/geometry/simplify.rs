//! `simplify`, and its levels of detail.

use serde_json::json;

use super::bumpy_sheet;
use crate::support::viewer::{Viewer, assert_same};
use crate::support::{Scratch, assert_contains, column, numbers};

#[test]
fn levels_of_detail_are_files_of_their_own_and_take_later_steps() {
    let scratch = Scratch::with("a.obj", bumpy_sheet(20));
    scratch.ok("run --step 'simplify --lods 0.5,0.25' --step gen-normals a.obj -o out/a.gltf");
    assert_eq!(scratch.listing("out"), ["a.bin", "a.gltf", "a.lod1.bin", "a.lod1.gltf", "a.lod2.bin", "a.lod2.gltf"]);
    for (info, expected) in scratch.ok("info out --json").lines().iter().zip([800, 400, 200]) {
        assert!((expected - 2..=expected).contains(&info["triangles"].as_u64().unwrap()), "{info}");
        assert_eq!(info["surfaces"][0]["attributes"], json!(["normal"]));
    }
}

#[test]
fn a_missed_target_is_said() {
    let scratch = Scratch::with("a.obj", bumpy_sheet(20));
    let report = scratch.json("simplify a.obj --ratio 0.01 --lock-border -o a.glb");
    assert_eq!([&report["target_missed"], &report["warnings"][0]["code"]], [&json!(true), &json!("target-missed")]);
    let kept = scratch.scene("a.glb").meshes.remove(0).surfaces.remove(0).positions;
    assert_eq!(kept.iter().filter(|it| it.x % 20.0 == 0.0 || it.y % 20.0 == 0.0).count(), 80);
}

#[test]
fn without_a_tolerance_it_stops_at_two_percent() {
    let scratch = Scratch::new();
    scratch.ok("make sphere -o ball.glb");
    let report = scratch.json("simplify ball.glb --triangles 8 -o a.glb");
    let percent = report["max_error_percent"].as_f64().unwrap();
    assert!((1.5..=2.0).contains(&percent) && report["screen_size"] == (100.0 / percent).floor(), "{report}");
    assert_contains(
        report["warnings"][0]["message"].as_str().unwrap(),
        "short of 8, since less would pass the tolerance",
    );
    let report = scratch.json("simplify ball.glb --triangles 8 --tolerance 100% --strict -o a.glb");
    assert_eq!(report["after"]["triangles"], 8);
}

#[test]
fn levels_in_files_of_their_own_share_one_copy_of_each_texture() {
    let scratch = Scratch::new();
    scratch.ok("convert props/crate.obj -o crate.glb");
    for extension in ["gltf", "obj"] {
        scratch.ok(&format!("simplify crate.glb --lods 0.9,0.5 -o {extension}/a.{extension}"));
        scratch.ok(&format!("convert crate.glb -o one-{extension}/a.{extension}"));
        let pictures =
            |folder: &str| Vec::from_iter(scratch.listing(folder).into_iter().filter(|it| it.ends_with(".png")));
        assert!(!pictures(extension).is_empty());
        assert_eq!(pictures(extension), pictures(&format!("one-{extension}")));
        let level = scratch.scene(format!("{extension}/a.lod2.{extension}"));
        assert!(!level.images.is_empty() && level.images.iter().all(|image| !image.data.is_empty()));
    }
}

#[test]
fn levels_in_one_file_share_the_skeleton_and_move_as_their_own_files_do() {
    let scratch = Scratch::new();
    for bake in ["", "--bake --bake-size 64"] {
        let command = format!("simplify characters/arm.gltf --lods 0.8,0.5 --tolerance 100% {bake}");
        scratch.ok(&format!("{command} -o apart/a.glb"));
        scratch.ok(&format!("{command} --lod-layout nodes -o one.glb"));
        let [source, one] = ["characters/arm.gltf", "one.glb"].map(|file| scratch.scene(file));
        assert_eq!((one.skins.len(), one.clips.len()), (source.skins.len(), source.clips.len()));
        for (level, file) in ["characters/arm.gltf", "apart/a.lod1.glb", "apart/a.lod2.glb"].into_iter().enumerate() {
            scratch.ok(&format!("extract one.glb --node *_LOD{level} -o level.glb"));
            let [ours, expected] =
                ["level.glb", file].map(|it| Viewer::open(&scratch.path(it)).triangles(Some((0, 0.5))));
            assert_same(&ours, &expected, 1e-5, file);
        }
    }
}

#[test]
fn msft_lod_lists_the_levels_and_when_each_is_shown() {
    let scratch = Scratch::new();
    scratch.ok("make sphere --name Ball -o ball.glb");
    let report = scratch.json("simplify ball.glb --lods 0.5,0.25 --lod-layout msft -o a.glb");
    let document = scratch.document("a.glb");
    assert_eq!(column(&document["nodes"], "name"), ["Ball", "Ball_LOD0", "Ball_LOD1", "Ball_LOD2"]);
    assert_eq!(document["nodes"][0]["children"], json!([1]));
    assert_eq!(document["nodes"][1]["extensions"]["MSFT_lod"]["ids"], json!([2, 3]));
    assert_eq!(document["extensionsUsed"], json!(["MSFT_lod"]));
    let coverage = numbers(&document["nodes"][1]["extras"]["MSFT_screencoverage"]);
    for (level, share) in coverage[..2].iter().enumerate() {
        let pixels = (share * 1920.0 * 1080.0 * 4.0 / std::f64::consts::PI).sqrt();
        assert!((pixels - report["levels"][level]["screen_size"].as_f64().unwrap()).abs() < 1.01);
    }
    assert_eq!(coverage[2], 0.0);
    assert_contains(
        &scratch.error("simplify a.glb --lods 0.5 --lod-layout nodes -o b.glb"),
        "levels of detail already",
    );
}

#[test]
fn a_baked_model_looks_like_its_source_on_any_thread_count() {
    let scratch = Scratch::new();
    scratch.ok("simplify props/crate.obj --ratio 1 --bake --strict -j 1 -o a.glb");
    assert!(scratch.ok("simplify props/crate.obj --ratio 1 --bake -j 3 --to glb -o -").stdout == scratch.read("a.glb"));
    scratch.ok("simplify props/crate.obj --ratio 1 --bake --strict -o a.obj");
    for baked in ["a.glb", "a.obj"] {
        assert!(picture_difference(&scratch, "props/crate.obj", baked, "35,25") < 0.03);
    }
}

#[test]
fn a_texture_that_cannot_be_decoded_is_not_baked_as_white() {
    let scratch = Scratch::new();
    for file in scratch.listing("props").into_iter().filter(|name| name.ends_with(".png")) {
        let file = format!("props/{file}");
        scratch.write(&file, &scratch.read(&file)[..40]);
    }
    assert_contains(&scratch.error("simplify props/crate.obj --ratio 1 --bake -o a.glb"), "cannot be baked");
}

/// The mean difference between the previews of two models, over the pixels that either covers, from 0 to 1.
pub fn picture_difference(scratch: &Scratch, a: &str, b: &str, view: &str) -> f64 {
    let [a, b] = [a, b].map(|model| {
        let png = scratch.ok(&format!("preview {model} --size 256 --view {view} -o -")).stdout;
        mesh_image::decode(&png, "", mesh_image::ColorSpace::Srgb).unwrap().pixels
    });
    let covered = Vec::from_iter(a.iter().zip(&b).filter(|(ours, theirs)| **ours != a[0] || **theirs != a[0]));
    let gaps = covered.iter().flat_map(|(a, b)| (0..3).map(|channel| f64::from(a[channel].abs_diff(b[channel]))));
    gaps.sum::<f64>() / (3.0 * 255.0 * covered.len() as f64)
}
