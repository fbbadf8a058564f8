//! assimp, gltfpack and the glTF validator judge conversions of `testdata`, and of the corpus where there is one.

use std::path::{Path, PathBuf};

use glam::Vec3;

use super::ply::{big_endian, concave_quad};
use super::unigine_split::{an12, mesh_skinned, skeleton};
use crate::support::corpus::{corpus_root, quoted};
use crate::support::judges::{assert_no_new_validator_errors, models, output_of, script};
use crate::support::viewer::{Triangle, Viewer, area, assert_same, obj_triangles, volume};
use crate::support::{Scratch, files};

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_reports_a_broken_file() {
    let scratch = Scratch::new();
    let mut document = scratch.document("levels/yard.gltf");
    document["accessors"][0]["max"][0] = 7.into();
    scratch.write("a.gltf", document.to_string());
    assert_eq!(script("validate.mjs", &[scratch.path("a.gltf")])[0][0]["code"], "ACCESSOR_MAX_MISMATCH");
}

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_finds_no_new_error_from_any_format() {
    let (scratch, mut pairs) = (Scratch::new(), Vec::new());
    for (number, source) in models(&["mesh", "anim", "obj", "gltf", "glb"]).into_iter().enumerate() {
        let mut convert = |from: &Path, name: &str, command: &str| {
            let output = scratch.path(format!("{number}/{name}"));
            scratch.ok(&format!("{command} {} -o {}", quoted(from), quoted(&output)));
            pairs.extend(name.contains(".gl").then(|| [from.to_owned(), output.clone()]));
            output
        };
        convert(&source, "a.glb", "convert");
        convert(&source, "a.gltf", "flip-yz");
        // Baking thousands of instances proves no more than baking hundreds.
        let is_huge = source.to_string_lossy().contains("24_gpu");
        for between in
            ["b.mesh", "b.obj"].into_iter().filter(|_| !is_huge && source.extension() != Some("anim".as_ref()))
        {
            let between_path = convert(&source, between, "convert");
            convert(&between_path, &format!("{between}.glb"), "convert --match-axes");
        }
    }
    assert_no_new_validator_errors(&pairs);
}

#[test]
#[ignore = "needs the outside judges"]
fn assimp_sees_the_same_surface_in_each_model_as_glb_and_as_obj() {
    let scratch = Scratch::new();
    for source in models(&["obj", "mesh"]) {
        scratch.ok(&format!("convert {} -o a.glb", quoted(&source)));
        scratch.ok("convert a.glb -o a.obj");
        // assimp 5.2 trips over some statements of MTL's PBR extension.
        scratch.write("a.mtl", "");
        let ours = area(&Viewer::open(&scratch.path("a.glb")).triangles(None));
        for input in ["a.glb", "a.obj"].map(|name| scratch.path(name)) {
            output_of("assimp", &["export".as_ref(), input.as_ref(), scratch.path("b.obj").as_ref()]);
            let theirs = area(&obj_triangles(&scratch.path("b.obj")));
            assert!((theirs / ours - 1.0).abs() < 1e-3, "{source:?} as {input:?}: {ours} and {theirs}");
        }
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn what_gltfpack_compresses_decodes_to_the_same_model() {
    let scratch = Scratch::new();
    for input in ["characters/arm.gltf", "levels/stairs.obj"] {
        scratch.ok(&format!("convert {input} -o plain.glb"));
        let [plain, packed] = ["plain.glb", "packed.glb"].map(|name| scratch.path(name));
        output_of("gltfpack", &["-cc".as_ref(), "-i".as_ref(), plain.as_ref(), "-o".as_ref(), packed.as_ref()]);
        assert!(scratch.document(&packed)["extensionsRequired"].to_string().contains("meshopt"));
        scratch.ok("convert packed.glb -o a.glb");
        let at = input.ends_with("gltf").then_some((0, 0.5));
        let [before, after] = [plain, scratch.path("a.glb")].map(|path| area(&Viewer::open(&path).triangles(at)));
        assert!((after / before - 1.0).abs() < 5e-3, "{input}: {before} and {after}");
    }
}

fn corpus_files(extensions: &[&str]) -> Vec<PathBuf> {
    corpus_root().into_iter().flat_map(|corpus| files(&corpus.join("other"), extensions)).collect()
}

fn assimp(input: &Path, output: &Path) {
    output_of("assimp", &["export".as_ref(), input.as_ref(), output.as_ref()]);
}

/// The farthest that a corner of either lies from the other's nearest, as a share of the largest coordinate.
fn corner_gap(ours: &[Triangle], theirs: &[Triangle]) -> f32 {
    let [ours, theirs] = [ours, theirs].map(|triangles| {
        let mut corners = triangles.as_flattened().to_vec();
        corners.sort_by_key(|corner| corner.to_array().map(f32::to_bits));
        corners.dedup();
        corners
    });
    let gap = |from: &[Vec3], to: &[Vec3]| {
        let nearest = |corner: &Vec3| to.iter().map(|it| it.distance_squared(*corner)).fold(f32::MAX, f32::min);
        from.iter().map(nearest).fold(0.0, f32::max).sqrt()
    };
    gap(&ours, &theirs).max(gap(&theirs, &ours)) / ours.iter().map(|it| it.abs().max_element()).fold(0.0, f32::max)
}

#[test]
#[ignore = "needs the outside judges"]
fn assimp_sees_the_same_triangles_in_stl_and_ply() {
    let scratch = Scratch::new();
    for source in corpus_files(&["stl", "STL", "ply"]).into_iter().chain([scratch.path("props/crate.obj")]) {
        scratch.ok(&format!("convert {} -o a.obj", quoted(&source)));
        let ours = obj_triangles(&scratch.path("a.obj"));
        let mut inputs = vec![source.clone()];
        for name in ["text.stl", "binary.stl", "text.ply", "binary.ply"] {
            scratch.ok(&format!("convert {} -o {name} --encoding {}", quoted(&source), &name[..name.len() - 4]));
            inputs.push(scratch.path(name));
        }
        for input in inputs {
            assimp(&input, &scratch.path("b.obj"));
            let theirs = obj_triangles(&scratch.path("b.obj"));
            let what = format!("{source:?} as {input:?}");
            assert_eq!(theirs.len(), ours.len(), "{what}");
            assert!((area(&theirs) / area(&ours) - 1.0).abs() < 1e-3, "{what}");
            assert!((volume(&theirs) - volume(&ours)).abs() < 1e-3 * area(&ours).powf(1.5), "{what}");
            assert!(corner_gap(&ours, &theirs) < 1e-6, "{what}");
        }
    }
}

/// Joints rather than vertices, since assimp's own glTF writer keeps four weights and misplaces some skins.
#[test]
#[ignore = "needs the outside judges"]
fn assimp_puts_the_joints_of_fbx_in_the_same_places() {
    let scratch = Scratch::new();
    for source in corpus_files(&["fbx"]).into_iter().chain([scratch.path("fbx/crane.fbx")]) {
        scratch.ok(&format!("convert {} -o ours.glb --keep-axes", quoted(&source)));
        assimp(&source, &scratch.path("theirs.glb"));
        let [ours, theirs] = ["ours.glb", "theirs.glb"].map(|name| Viewer::open(&scratch.path(name)));
        let corners = |viewer: &Viewer| {
            let shown = viewer.gltf.nodes().filter_map(|node| node.mesh()).flat_map(|mesh| mesh.primitives());
            shown.map(|primitive| primitive.indices().unwrap().count()).sum::<usize>()
        };
        assert_eq!(corners(&ours), corners(&theirs), "{source:?}");
        let joints: Vec<_> = ours.gltf.skins().flat_map(|skin| skin.joints()).map(|joint| joint.name()).collect();
        let places = |viewer: &Viewer, at| {
            let worlds = viewer.worlds(at);
            let place = |name| worlds[viewer.gltf.nodes().find(|node| node.name() == name).unwrap().index()].w_axis;
            joints.iter().map(|&name| [place(name).truncate(); 3]).collect::<Vec<Triangle>>()
        };
        let ends = ours.gltf.animations().map(|clip| Some((clip.index(), f32::MAX)));
        // assimp plays the crane's whole curve, and not only its take.
        for at in [None].into_iter().chain(ends.filter(|_| !source.ends_with("crane.fbx"))) {
            assert_same(&places(&ours, at), &places(&theirs, at), 1e-4, (&source, at));
        }
    }
}

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_what_is_made_from_them() {
    let (scratch, mut pairs) = (Scratch::new(), Vec::new());
    scratch.write("own/a.ply", concave_quad());
    scratch.write("own/b.ply", big_endian());
    scratch.write("own/c.mesh_skinned", mesh_skinned());
    scratch.write("own/d.skeleton", skeleton());
    scratch.write("own/e.anim", an12());
    let own = ["own", "fbx"].into_iter().flat_map(|folder| files(&scratch.path(folder), &[]));
    for (number, source) in own.chain(corpus_files(&["stl", "STL", "ply", "fbx"])).enumerate() {
        for (name, flags) in [("plain", ""), ("matched", "--match-axes")] {
            scratch.ok(&format!("convert {} -o {name}{number}.glb {flags}", quoted(&source)));
            pairs.push([source.clone(), scratch.path(format!("{name}{number}.glb"))]);
        }
    }
    assert_no_new_validator_errors(&pairs);
}
