//! Makes the archive of a release, and proves the ways to install.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::shell::{self, command, copy};

const BINARY: &str = if cfg!(windows) { "meshtool.exe" } else { "meshtool" };

/// Each shell, with the name under which it looks for its script.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "share/bash-completion/completions/meshtool"),
    ("zsh", "share/zsh/site-functions/_meshtool"),
    ("fish", "share/fish/vendor_completions.d/meshtool.fish"),
    ("elvish", "share/elvish/lib/meshtool.elv"),
    ("powershell", "share/powershell/meshtool.ps1"),
];

/// Builds and packs the release binary, or packs `binary`, and then tries the archive.
pub fn run(binary: Option<PathBuf>) -> Result<()> {
    let binary = match binary {
        Some(binary) => std::path::absolute(binary)?,
        None => build_release()?,
    };
    let name = format!("meshtool-{}-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    let archive = pack(&binary, &name)?;
    let elsewhere = tempfile::tempdir()?;
    shell::run(command("tar", &["-xzf"]).arg(&archive).current_dir(&elsewhere))?;
    let root = elsewhere.path().join(name);
    for file in ["share/man/man1/meshtool-cook.1", "share/doc/meshtool/docs/formats.md", COMPLETIONS[0].1] {
        ensure!(root.join(file).metadata().is_ok_and(|it| it.len() > 0), "the archive lacks {file}");
    }
    run_readme(&root.join("bin").join(BINARY), &root.join("share/doc/meshtool"))?;
    println!("{}", archive.display());
    Ok(())
}

/// On Linux the binary is linked statically, so that it runs whichever C and C++ libraries a machine has.
/// It has the feature `ktx2`, so building it needs libclang.
fn build_release() -> Result<PathBuf> {
    let host = shell::output(&mut command("rustc", &["--print", "host-tuple"]))?;
    // With an explicit target, RUSTFLAGS does not reach procedural macros, which cannot be linked statically.
    let mut build =
        command("cargo", &["build", "--release", "--locked", "--package", "meshtool", "--target", host.trim()]);
    build.args(["--features", "ktx2"]);
    if cfg!(target_os = "linux") {
        let flags = std::env::var("RUSTFLAGS").unwrap_or_default();
        build.env("RUSTFLAGS", format!("{flags} -C target-feature=+crt-static"));
    }
    shell::run(&mut build)?;
    Ok(shell::target().join(host.trim()).join("release").join(BINARY))
}

/// Installs the last commit as a user would, from the repository's URL, and tries the result.
pub fn try_install() -> Result<()> {
    let elsewhere = tempfile::tempdir()?;
    let path = shell::workspace().to_str().context("the path of the checkout is not text")?;
    let url =
        format!("file:///{}", path.replace('\\', "/").replace('%', "%25").replace(' ', "%20").trim_start_matches('/'));
    let commit = shell::output(&mut command("git", &["rev-parse", "HEAD"]))?;
    let arguments = ["install", "--locked", "--git", &url, "--rev", commit.trim(), "meshtool", "--root", "."];
    shell::run(command("cargo", &arguments).current_dir(&elsewhere))?;
    copy(&shell::workspace().join("testdata"), &elsewhere.path().join("testdata"))?;
    run_readme(&elsewhere.path().join("bin").join(BINARY), elsewhere.path())
}

/// Lays the files out as under `/usr/local`.
fn pack(binary: &Path, name: &str) -> Result<PathBuf> {
    let folder = shell::target().join("dist");
    let root = folder.join(name);
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    copy(binary, &root.join("bin").join(BINARY))?;
    for item in ["README.md", "CHANGELOG.md", "docs", "testdata"] {
        copy(&shell::workspace().join(item), &root.join("share/doc/meshtool").join(item))?;
    }
    shell::run(command(binary, &["man", "--out-dir"]).arg(root.join("share/man/man1")))?;
    for (name, file) in COMPLETIONS {
        fs::create_dir_all(root.join(file).with_file_name(""))?;
        fs::write(root.join(file), shell::output(&mut command(binary, &["completions", name]))?)?;
    }
    let archive = format!("{name}.tar.gz");
    shell::run(command("tar", &["-czf", &archive, name]).current_dir(&folder))?;
    Ok(folder.join(archive))
}

/// Runs every command of the README that starts meshtool, in a `folder` that holds `testdata`.
fn run_readme(binary: &Path, folder: &Path) -> Result<()> {
    let readme = fs::read_to_string(shell::workspace().join("README.md"))?;
    let lines =
        readme.lines().filter_map(|it| it.strip_prefix("meshtool ").or(it.strip_prefix("cargo run --release --")));
    for line in lines {
        let words = shlex::split(line).with_context(|| format!("a quote is left open in: {line}"))?;
        shell::run(command(binary, &[]).args(words).arg("--quiet").current_dir(folder))?;
    }
    for file in ["out/crate.glb", "out/web/kettle.glb"] {
        ensure!(fs::read(folder.join(file))?.starts_with(b"glTF"), "{file} is no GLB");
    }
    Ok(())
}
