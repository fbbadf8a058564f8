//! Checks that the Rapier physics engine can use what `cook` writes.

use anyhow::{Result, ensure};

use crate::shell::{self, command};

/// Builds and lints the programs in `xtask/rapier`, and drops a cooked crate on cooked stairs.
pub fn run() -> Result<()> {
    // With Clippy as the compiler, one pass over Rapier's many dependencies serves both the lints and the build.
    let mut build = command("cargo", &["build", "--locked", "--package", "meshtool-rapier", "--features", "programs"]);
    shell::run(build.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver").env("CLIPPY_ARGS", "-Dwarnings"))?;

    let meshtool = shell::debug_binary();
    ensure!(meshtool.exists(), "build meshtool first, with `cargo build` or `cargo test`");
    let folder = tempfile::tempdir()?;
    let level = folder.path().join("level.cooked");
    let hull = folder.path().join("hull.cooked");
    shell::run(command(&meshtool, &["cook", "testdata/levels/stairs.obj", "-o"]).arg(&level))?;
    let expected = "it weighs 3.00 kg and rests at height 1.00";
    for shape in ["convex", "box"] {
        shell::run(command(&meshtool, &["cook", "testdata/props", "--mass", "3", "--shape", shape, "-o"]).arg(&hull))?;
        let text = shell::output(command(shell::target().join("debug/drop_in_rapier"), &[]).args([&level, &hull]))?;
        ensure!(text.trim() == expected, "the crate should rest on the middle step with its mass, but {text}");
    }
    Ok(())
}
