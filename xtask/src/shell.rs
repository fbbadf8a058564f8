//! Running other programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

pub fn target() -> PathBuf {
    workspace().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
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
