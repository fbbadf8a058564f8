//! Seeds and runs the targets in `xtask/fuzz`, as many at once as there are cores.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::shell::{self, command, workspace};

/// A name, the extensions of its seeds, and the source whose short strings make its dictionary.
type Target = (&'static str, &'static [&'static str], &'static str);

const TARGETS: [Target; 17] = [
    ("gltf", &["gltf", "glb"], "mesh-io/src/formats/gltf"),
    ("unigine", &["mesh", "anim", "mesh_skinned", "skeleton"], "mesh-io/src/formats/unigine"),
    ("obj", &["obj"], "mesh-io/src/formats/obj"),
    ("fbx", &["fbx"], "mesh-io/src/formats/fbx"),
    ("collada", &["dae"], "mesh-io/src/formats/collada"),
    ("urdf", &["urdf"], "mesh-io/src/formats/urdf"),
    ("ply", &["ply"], "mesh-io/src/formats/ply"),
    ("cooked", &["cooked"], "mesh-shapes/src"),
    ("physx", &["physx"], "mesh-io/src/formats/physx"),
    ("mtl", &["mtl"], "mesh-io/src/formats/obj"),
    ("gmsh", &["msh"], "mesh-io/src/formats/tets"),
    ("vtk", &["vtk"], "mesh-io/src/formats/tets"),
    ("stl", &["stl"], "mesh-io/src/formats/stl"),
    ("medit", &["mesh"], "mesh-io/src/formats/tets"),
    ("tetgen", &["node"], "mesh-io/src/formats/tets"),
    ("glb", &["glb"], "mesh-io/src/formats/gltf"),
    ("tetuv", &["tetuv"], "mesh-ops/src/volume"),
];

const EDGE_NUMBERS: [&str; 12] = [
    "-1",
    "255",
    "65535",
    "2147483647",
    "4294967295",
    "18446744073709551615",
    "3e38",
    "1e30",
    "1e-30",
    "1e308",
    "nan",
    "inf",
];

pub fn run(only: Option<&str>, seconds: u32) -> Result<()> {
    let targets = Vec::from_iter(TARGETS.iter().filter(|(name, ..)| only.is_none_or(|only| only == *name)));
    ensure!(!targets.is_empty(), "the targets are {}", TARGETS.map(|(name, ..)| name).join(", "));
    let work = shell::target().join("fuzz");
    let samples = make_samples(&workspace().join("xtask/fuzz/seeds"), &work)?;
    shell::run(cargo_fuzz("build").args(only))?;
    let failed = targets.into_iter().par_bridge().filter_map(|target| {
        let result = fuzz(target, &samples, &work, seconds);
        println!("{}: {}", target.0, result.as_ref().map_or_else(|error| format!("{error:#}"), String::clone));
        result.is_err().then_some(target.0)
    });
    let failed: Vec<&str> = failed.collect();
    ensure!(failed.is_empty(), "these targets failed: {}; their logs are in {}", failed.join(", "), work.display());
    Ok(())
}

fn cargo_fuzz(verb: &str) -> Command {
    // The parsers are safe Rust, so a sanitizer would only slow them down. Overflow checks are on.
    let options = ["--fuzz-dir", "xtask/fuzz", "--sanitizer", "none", "--codegen-units", "16"];
    let mut cargo = command("cargo", &["+nightly", "fuzz", verb, "--features", "targets,libfuzzer-sys/link_libfuzzer"]);
    // Instrumentation, not optimisation, sets the pace of a run.
    cargo.args(options).envs([("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1"), ("CARGO_PROFILE_RELEASE_LTO", "false")]);
    cargo
}

/// Returns the fuzzer's last line of statistics.
fn fuzz(&(name, extensions, source): &Target, samples: &[PathBuf], work: &Path, seconds: u32) -> Result<String> {
    let [corpus, findings] = ["corpus", "artifacts"].map(|it| workspace().join("xtask/fuzz").join(it).join(name));
    fs::create_dir_all(&corpus)?;
    for sample in samples.iter().filter(|it| extensions.iter().any(|wanted| it.extension() == Some(wanted.as_ref()))) {
        fs::write(corpus.join(sample.file_name().unwrap_or_default()), seed(name, sample)?)?;
    }
    let [dictionary, log] = ["dict", "log"].map(|extension| work.join(name).with_extension(extension));
    fs::write(&dictionary, dictionary_of(&workspace().join("crates").join(source))?)?;
    let mut fuzzer = cargo_fuzz("run");
    fuzzer.args([name, "--", "-fork=1", "-timeout=10", "-rss_limit_mb=1024"]);
    fuzzer.args(["-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1", "-max_len=16384"]);
    fuzzer.args([format!("-max_total_time={seconds}"), format!("-dict={}", dictionary.display())]);
    let ran = shell::run(fuzzer.env("TMPDIR", work).stderr(fs::File::create(&log)?));
    let has_findings = fs::read_dir(&findings).is_ok_and(|mut entries| entries.next().is_some());
    ensure!(!has_findings, "there are findings in {}", findings.display());
    ran?;
    let log = fs::read(log)?;
    Ok(String::from_utf8_lossy(&log).lines().rfind(|line| line.starts_with('#')).context("nothing ran")?.to_owned())
}

/// Fills `folder` anew with `testdata`, the files in `seeds`, and their conversions.
fn make_samples(seeds: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    _ = fs::remove_dir_all(folder);
    for source in [&workspace().join("testdata"), seeds] {
        for file in files_under(source)? {
            let copy = folder.join(file.strip_prefix(source)?);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::copy(file, copy)?;
        }
    }
    // The binary of the tests, which is likely to be there already.
    shell::run(&mut command("cargo", &["test", "--locked", "--workspace", "--no-run"]))?;
    for line in fs::read_to_string(seeds.join("conversions.txt"))?.lines().filter(|line| !line.starts_with('#')) {
        let mut meshtool = command(shell::target().join("debug/meshtool"), &Vec::from_iter(line.split(' ')));
        shell::run(meshtool.arg("--quiet").current_dir(folder))?;
    }
    files_under(folder)
}

/// The bytes of `sample` as `target` takes them.
fn seed(target: &str, sample: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs::read(sample)?;
    match target {
        "tetgen" => bytes.extend([vec![0], fs::read(sample.with_extension("ele"))?].concat()),
        // The twelve UVs of one tetrahedron.
        "tetuv" => bytes.truncate(12 * 8),
        _ => {}
    }
    Ok(bytes)
}

fn dictionary_of(source: &Path) -> Result<String> {
    let mut words = BTreeSet::from(EDGE_NUMBERS.map(str::to_owned));
    let is_keyword =
        |it: &&str| (1..32).contains(&it.len()) && it.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    for file in files_under(source)? {
        for line in fs::read_to_string(file)?.lines() {
            words.extend(line.split('"').skip(1).step_by(2).filter(is_keyword).map(str::to_owned));
        }
    }
    Ok(words.iter().map(|word| format!("\"{word}\"\n")).collect())
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("{} cannot be listed", folder.display()))? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    Ok(files)
}
