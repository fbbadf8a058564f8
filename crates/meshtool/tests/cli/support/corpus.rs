//! Paths of the real files in the folder that `MESHTOOL_CORPUS` names.

use std::path::{Path, PathBuf};

pub fn corpus_path(name: &str) -> PathBuf {
    corpus_root().expect("MESHTOOL_CORPUS is not set").join(name)
}

pub fn quoted(path: &Path) -> String {
    format!("'{}'", path.display())
}

pub fn corpus_root() -> Option<PathBuf> {
    std::env::var_os("MESHTOOL_CORPUS").map(PathBuf::from)
}
