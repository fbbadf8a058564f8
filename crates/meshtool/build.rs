//! Links GCC's C++ library and its unwinder statically where they are installed in that form.
//!
//! meshoptimizer needs little more of them than `new` and `delete`. Loading them at run time is a fifth of the
//! start-up, and ties the binary to machines that have them.

use std::env;
use std::path::{Path, PathBuf};

/// Each library, and the archives that stand in for it. On ARM, the atomics of C code are in `libgcc.a`.
const LIBRARIES: [(&str, &[&str]); 2] =
    [("libstdc++.a", &["libstdc++.a"]), ("libgcc_s.a", &["libgcc_eh.a", "libgcc.a"])];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux")
        && let Some(folder) = env::var_os("OUT_DIR").map(PathBuf::from)
    {
        // A C++ library that is loaded must share its unwinder, so the first that is missing ends it.
        LIBRARIES.iter().try_for_each(|(name, archives)| write_linker_script(&folder.join(name), archives));
        // The linker takes the first folder that has a library in any form.
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
}

fn write_linker_script(script: &Path, archives: &[&str]) -> Option<()> {
    let quoted = archives.iter().map(|name| Some(format!("\"{}\"", find_archive(name)?)));
    std::fs::write(script, format!("GROUP({})\n", quoted.collect::<Option<Vec<_>>>()?.join(" "))).ok()
}

fn find_archive(name: &str) -> Option<String> {
    let mut compiler = cc::Build::new().cpp(true).try_get_compiler().ok()?.to_command();
    let answer = String::from_utf8(compiler.arg(format!("-print-file-name={name}")).output().ok()?.stdout).ok()?;
    let path = Some(answer.trim_end()).filter(|path| Path::new(path).is_file())?;
    // A new compiler has its archives elsewhere.
    println!("cargo::rerun-if-changed={path}");
    Some(path.to_owned())
}
