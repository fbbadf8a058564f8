//! Running other programs, and copying and listing files.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

pub fn target() -> PathBuf {
    workspace().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn debug_binary() -> PathBuf {
    target().join(format!("debug/meshtool{}", std::env::consts::EXE_SUFFIX))
}

/// The files under `folder`, relative to it, in order.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.path().is_file() {
            files.push(entry.path().strip_prefix(folder)?.to_owned());
        }
    }
    Ok(files)
}

/// Copies a file, or the files under a folder.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        for file in files_under(from)? {
            copy(&from.join(&file), &to.join(&file))?;
        }
        return Ok(());
    }
    fs::create_dir_all(to.with_file_name(""))?;
    fs::copy(from, to).with_context(|| format!("{} cannot be copied", from.display()))?;
    Ok(())
}

pub fn make_empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

pub fn command(program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(workspace());
    command
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("{command:?} cannot be started"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?} cannot be started"))?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    ensure!(output.status.success(), "{text}\n{command:?} failed: {}", output.status);
    Ok(text)
}

/// Runs the ignored tests whose names hold `filter`, and fails if there are none.
pub fn run_ignored_tests(filter: &str, variables: &[(&str, &Path)]) -> Result<()> {
    let arguments = ["test", "--locked", "--workspace", "--tests", "--", "--ignored", filter];
    let text = output(command("cargo", &arguments).envs(variables.iter().copied()))?;
    print!("{text}");
    ensure!(text.lines().any(|line| line.contains(filter) && line.ends_with("... ok")), "no '{filter}' test ran");
    Ok(())
}
