//! Seeds and runs the targets in `xtask/fuzz`, one at a time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{self, command, workspace};

/// Each target, with the extensions of its seeds and the source whose short strings make its dictionary.
const TARGETS: [(&str, &[&str], &str); 15] = [
    ("gltf", &["gltf", "glb"], "mesh-io/src/gltf"),
    ("unigine", &["mesh", "anim", "mesh_skinned", "skeleton"], "mesh-io/src/unigine"),
    ("obj", &["obj"], "mesh-io/src/obj"),
    ("fbx", &["fbx"], "mesh-io/src/fbx"),
    ("ply", &["ply"], "mesh-io/src/ply"),
    ("cooked", &["cooked"], "mesh-cook/src/cooked"),
    ("physx", &["physx"], "mesh-cook/src/physx"),
    ("mtl", &["mtl"], "mesh-io/src/obj"),
    ("gmsh", &["msh"], "mesh-io/src/tets"),
    ("vtk", &["vtk"], "mesh-io/src/tets"),
    ("stl", &["stl"], "mesh-io/src/stl"),
    ("medit", &["mesh"], "mesh-io/src/tets"),
    ("tetgen", &["node"], "mesh-io/src/tets"),
    ("glb", &["glb"], "mesh-io/src/gltf"),
    ("tetuv", &["tetuv"], "mesh-ops/src/boundary"),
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
    let (fuzz, work) = (workspace().join("xtask/fuzz"), shell::target().join("fuzz"));
    let samples = make_samples(&fuzz.join("seeds"), &work)?;
    let mut failed = Vec::new();
    for &(name, extensions, source) in targets {
        let (corpus, findings) = (fuzz.join("corpus").join(name), fuzz.join("artifacts").join(name));
        fs::create_dir_all(&corpus)?;
        for sample in
            samples.iter().filter(|it| extensions.iter().any(|wanted| it.extension() == Some(wanted.as_ref())))
        {
            fs::write(corpus.join(sample.file_name().unwrap_or_default()), seed(name, sample)?)?;
        }
        let dictionary = work.join("dictionary");
        fs::write(&dictionary, dictionary_of(&workspace().join("crates").join(source))?)?;
        // The parsers are safe Rust, so a sanitizer would only slow them down. Overflow checks are on.
        let mut fuzzer =
            command("cargo", &["+nightly", "fuzz", "run", "--fuzz-dir", "xtask/fuzz", "--sanitizer", "none"]);
        fuzzer.args(["--codegen-units", "16", name, "--", "-fork=1", "-timeout=10", "-rss_limit_mb=1024"]);
        fuzzer.args(["-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1", "-max_len=16384"]);
        fuzzer.args([format!("-max_total_time={seconds}"), format!("-dict={}", dictionary.display())]);
        let ran = shell::run(fuzzer.env("TMPDIR", &work));
        if ran.is_err() || fs::read_dir(&findings).is_ok_and(|mut entries| entries.next().is_some()) {
            failed.push(name);
        }
    }
    if !failed.is_empty() {
        bail!("these targets failed; xtask/fuzz/artifacts has their findings: {}", failed.join(", "));
    }
    Ok(())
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
    shell::run(&mut command("cargo", &["build", "--locked", "--workspace"]))?;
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
