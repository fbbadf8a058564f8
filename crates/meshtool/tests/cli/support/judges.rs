//! Runs the judges: other people's programs, which `cargo xtask judges` installs.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::corpus::corpus_root;
use super::{files, testdata};

pub fn models(extensions: &[&str]) -> Vec<PathBuf> {
    let real = corpus_root()
        .into_iter()
        .flat_map(|corpus| ["unigine", "obj", "gltf", "collision"].map(|name| corpus.join(name)));
    let all = [testdata()].into_iter().chain(real).flat_map(|folder| files(&folder, extensions));
    // Medit's files of tetrahedra are called `.mesh` too.
    all.filter(|path| !path.starts_with(testdata().join("tets"))).collect()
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

/// The JSON that one of the judges' Python scripts prints.
pub fn python(script: &str, files: &[PathBuf]) -> Value {
    let (program, script) = (judges_folder().join("python/bin/python"), judges_folder().join(script));
    let arguments: Vec<_> = [&script].into_iter().chain(files).map(|path| path.as_os_str()).collect();
    serde_json::from_str(&output_of(program.to_str().unwrap(), &arguments)).unwrap()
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
