//! Links GCC's C++ library statically where it is installed in that form.
//!
//! meshoptimizer needs little more of it than `new` and `delete`. Loading it at run time is a sixth of the start-up,
//! and ties the binary to machines that have it.

use std::env;
use std::path::{Path, PathBuf};

const ARCHIVE: &str = "libstdc++.a";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux")
        && let Some(folder) = folder_with_archive()
    {
        // The linker takes the first folder that has the library in any form.
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
}

fn folder_with_archive() -> Option<PathBuf> {
    let mut compiler = cc::Build::new().cpp(true).try_get_compiler().ok()?.to_command();
    let answer = String::from_utf8(compiler.arg(format!("-print-file-name={ARCHIVE}")).output().ok()?.stdout).ok()?;
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    std::fs::copy(Path::new(answer.trim_end()), folder.join(ARCHIVE)).ok()?;
    Some(folder)
}
