//! Installs the outside programs that judge meshtool's output, or that it is timed against.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::shell::{self, command};

/// What `score_hulls.py` needs.
pub const SCORING: [&str; 3] = ["libigl~=2.6", "numpy", "scipy"];

/// What `judge_solids.py` needs.
pub const SOLIDS: [&str; 3] = ["manifold3d", "numpy", "tetgen~=0.8"];

/// Installs the Debian package of each program that is not on the path.
pub fn install_programs(programs: &[(&str, &str)]) -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_present = |program: &str| std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
    let missing: Vec<&str> =
        programs.iter().filter(|(program, _)| !is_present(program)).map(|&(_, package)| package).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let is_root = shell::output(&mut command("id", &["-u"]))?.trim() == "0";
    let apt = |arguments: &[&str]| {
        let mut apt = if is_root { command("apt-get", &[]) } else { command("sudo", &["apt-get"]) };
        shell::run(apt.args(arguments).env("DEBIAN_FRONTEND", "noninteractive").stdout(Stdio::null()))
    };
    apt(&["update"])
        .and_then(|()| apt(&[&["install", "--yes", "--no-install-recommends"], &missing[..]].concat()))
        .with_context(|| format!("install {} by hand", missing.join(", ")))
}

/// Copies the judges' scripts into the target folder, installs their packages beside them, and returns the folder.
pub fn install_scripts() -> Result<PathBuf> {
    let folder = shell::target().join("judges");
    std::fs::create_dir_all(&folder)?;
    for entry in shell::workspace().join("xtask/judges").read_dir()? {
        let entry = entry?;
        std::fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    install_packages("judges", &[])
}

/// Installs npm packages into a folder of their own in the target folder, and returns it.
pub fn install_packages(name: &str, packages: &[&str]) -> Result<PathBuf> {
    install_programs(&[("node", "nodejs"), ("npm", "npm")])?;
    let folder = shell::target().join(name);
    std::fs::create_dir_all(&folder)?;
    let mut npm = command("npm", &["install", "--silent", "--no-audit", "--no-fund", "--prefix", "."]);
    shell::run(npm.args(packages).current_dir(&folder))?;
    Ok(folder)
}

/// Installs what the judges need, lints their scripts, and returns their folder.
pub fn prepare() -> Result<PathBuf> {
    install_programs(&[
        ("assimp", "assimp-utils"),
        ("gltfpack", "gltfpack"),
        ("qconvex", "qhull-bin"),
        ("python3", "python3"),
        ("ninja", "ninja-build"),
        ("make", "make"),
        ("groff", "groff-base"),
        ("strace", "strace"),
    ])?;
    let folder = install_scripts()?;
    shell::run(command("npx", &["eslint", "--max-warnings", "0", "."]).current_dir(&folder))?;
    let packages = ["mujoco~=4.2", "mypy", "pillow", "pybullet", "ruff", "shapely", "usd-core~=26.11", "yourdfpy"];
    lint_python(&folder, &install_python(&[&SCORING[..], &SOLIDS, &packages].concat())?)?;
    Ok(folder)
}

/// Runs the tests that need the judges. Unless `is_prepared`, it installs the judges first.
pub fn test(is_prepared: bool) -> Result<()> {
    let folder = if is_prepared { shell::target().join("judges") } else { prepare()? };
    shell::run_ignored_tests("judges", &[("MESHTOOL_JUDGES", &folder)])
}

/// Lints and tests the feature `ktx2`, with the judges. It needs libclang.
pub fn test_ktx2() -> Result<()> {
    let folder = prepare()?;
    let cargo = |task: &str, rest: &[&str]| {
        let mut cargo = command("cargo", &[task, "--locked", "--workspace", "--features", "meshtool/ktx2"]);
        shell::run(cargo.args(rest).env("MESHTOOL_JUDGES", &folder))
    };
    cargo("clippy", &["--all-targets", "--", "-D", "warnings"])?;
    cargo("test", &["--test", "cli", "--", "--include-ignored", "textures::"])
}

/// Installs PyPI packages into the judges' environment, and returns its interpreter.
pub fn install_python(packages: &[&str]) -> Result<PathBuf> {
    let folder = shell::target().join("judges/python");
    let create = || shell::run(command("python3", &["-m", "venv"]).arg(&folder));
    if !folder.join("bin/pip").exists() {
        create().or_else(|_| install_programs(&[("venv", "python3-venv")]).and_then(|()| create()))?;
    }
    let python = folder.join("bin/python");
    shell::run(command(&python, &["-m", "pip", "install", "--quiet", "--no-compile"]).args(packages))?;
    Ok(python)
}

fn lint_python(folder: &Path, python: &Path) -> Result<()> {
    let mut scripts = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
    for line in ["ruff check", "mypy --strict --ignore-missing-imports --follow-imports=skip"] {
        shell::run(command(python, &["-m"]).args(line.split(' ')).args(&scripts).current_dir(folder))?;
    }
    Ok(())
}
