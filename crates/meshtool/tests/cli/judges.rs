//! Other people's programs judge the output, for `testdata` and for the corpus where there is one.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::corpus::quoted;
use crate::support::{self, Scratch, files};
use crate::viewer::{Viewer, area, obj_triangles};

pub fn models(extensions: &[&str]) -> Vec<PathBuf> {
    let real = support::corpus()
        .into_iter()
        .flat_map(|corpus| ["unigine", "obj", "gltf", "collision"].map(|name| corpus.join(name)));
    let all = [support::testdata()].into_iter().chain(real).flat_map(|folder| files(&folder, extensions));
    // Medit's files of tetrahedra are called `.mesh` too.
    all.filter(|path| !path.starts_with(support::testdata().join("tets"))).collect()
}

pub fn output_of(program: &str, arguments: &[&OsStr]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap_or_else(|error| panic!("{program}: {error}"));
    assert!(output.status.success(), "{program} {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn judges_folder() -> PathBuf {
    std::env::var_os("MESHTOOL_JUDGES").expect("run `cargo xtask judges`").into()
}

/// The JSON lines that one of the judges' scripts prints.
pub fn script(name: &str, paths: &[PathBuf]) -> Vec<Value> {
    let script = judges_folder().join(name);
    let arguments: Vec<&OsStr> = [&script].into_iter().chain(paths).map(|path| path.as_os_str()).collect();
    output_of("node", &arguments).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each pair is a source and an output made from it.
pub fn assert_no_new_validator_errors(pairs: &[[PathBuf; 2]]) {
    let is_gltf = |path: &Path| path.extension().is_some_and(|it| it == "gltf" || it == "glb");
    let paths = Vec::from_iter(BTreeSet::from_iter(pairs.as_flattened().iter().filter(|it| is_gltf(it)).cloned()));
    let reports = script("validate.mjs", &paths);
    assert_eq!(reports.len(), paths.len());
    let errors = |path| paths.binary_search(path).map(|at| reports[at].as_array().unwrap());
    let new_errors = pairs.iter().filter_map(|[source, output]| {
        let is_known = |error: &Value| errors(source).into_iter().flatten().any(|it| it["code"] == error["code"]);
        let new = errors(output).unwrap().iter().find(|error| !is_known(error))?;
        Some(format!("{source:?} as {output:?}: {new}"))
    });
    assert_eq!(new_errors.collect::<Vec<_>>(), Vec::<String>::new());
}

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

#[test]
#[ignore = "needs the outside judges"]
fn the_validator_accepts_every_model_made_ready_to_render() {
    let ready = "run --step weld --step 'gen-normals --angle 40' --step gen-tangents --step optimize";
    let small = "run --step 'simplify --ratio 0.5' --step 'optimize --quantize'";
    let (scratch, mut pairs) = (Scratch::new(), Vec::new());
    for (number, source) in models(&["mesh", "obj", "gltf", "glb"]).into_iter().enumerate() {
        for (name, command) in [("ready", ready), ("small", small), ("packed", "optimize --compress")] {
            scratch.ok(&format!("{command} {} -o {name}{number}.glb -j 2", quoted(&source)));
            pairs.push([source.clone(), scratch.path(format!("{name}{number}.glb"))]);
        }
        let alone = scratch.ok(&format!("{ready} {} -o - -j 1", quoted(&source))).stdout;
        assert!(alone == scratch.read(format!("ready{number}.glb")), "{source:?}");
    }
    assert_no_new_validator_errors(&pairs);
}

#[test]
#[ignore = "needs the outside judges"]
fn gltf_transform_decodes_what_is_compressed() {
    let scratch = Scratch::new();
    for input in ["characters/arm.gltf", "levels/stairs.obj"] {
        scratch.ok(&format!("optimize {input} --compress -o packed.glb"));
        scratch.ok(&format!("optimize {input} -o ours.glb"));
        script("decompress.mjs", &["packed.glb", "theirs.glb"].map(|name| scratch.path(name)));
        // The codec may start a triangle at any of its corners.
        let centroids = |name| -> Vec<_> {
            let triangles = Viewer::open(&scratch.path(name)).triangles(input.ends_with("gltf").then_some((0, 0.5)));
            triangles.into_iter().map(|[a, b, c]| [a + b + c, (b - a).cross(c - a), glam::Vec3::ZERO]).collect()
        };
        crate::viewer::assert_same(&centroids("theirs.glb"), &centroids("ours.glb"), 1e-6, input);
    }
}
