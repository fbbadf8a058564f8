//! Links GCC's C++ library and its unwinder statically where they are installed in that form.
//!
//! meshoptimizer needs little more of them than `new` and `delete`. Loading them at run time is a fifth of the
//! start-up, and ties the binary to machines that have them.

use std::env;
use std::path::{Path, PathBuf};

/// Each archive, and the library that it stands in for.
const ARCHIVES: [[&str; 2]; 2] = [["libstdc++.a", "libstdc++.a"], ["libgcc_eh.a", "libgcc_s.a"]];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux")
        && let Some(folder) = env::var_os("OUT_DIR").map(PathBuf::from)
    {
        // A C++ library that is loaded must share its unwinder, so the first that is missing ends it.
        ARCHIVES.iter().try_for_each(|[archive, name]| copy_archive(archive, &folder.join(name)));
        // The linker takes the first folder that has a library in any form.
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
}

fn copy_archive(archive: &str, target: &Path) -> Option<()> {
    let mut compiler = cc::Build::new().cpp(true).try_get_compiler().ok()?.to_command();
    let answer = String::from_utf8(compiler.arg(format!("-print-file-name={archive}")).output().ok()?.stdout).ok()?;
    std::fs::copy(answer.trim_end(), target).ok().map(drop)
}
