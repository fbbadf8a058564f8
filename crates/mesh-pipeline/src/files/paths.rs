//! Tells whether two paths are one file, and shows a path the same way on every system.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// `path`, absolute and with links resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved =
        absolute.ancestors().find_map(|start| Some((start.canonicalize().ok()?, absolute.strip_prefix(start).ok()?)));
    let Some((mut resolved, rest)) = resolved else { return absolute };
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// A path that is the same for all spellings of one file.
pub fn key(path: &Path) -> PathBuf {
    fold_case(resolve(path))
}

fn fold_case(resolved: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { resolved.to_string_lossy().to_lowercase().into() } else { resolved }
}

/// `path`, relative to the working directory if it is an absolute one that lies under it.
pub fn shortened(path: &Path) -> PathBuf {
    if path.is_absolute()
        && let Ok(relative) = path.strip_prefix(resolve(Path::new(".")))
    {
        return without_dots(relative);
    }
    without_dots(path)
}

/// `path` without its `.` parts, for comparing paths without asking the file system.
pub fn without_dots(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().filter(|part| *part != Component::CurDir).collect()
}

/// Gives each path its [`key`], and asks the file system as little as it can.
#[derive(Default)]
pub struct Keys {
    known: HashMap<PathBuf, PathBuf>,
    folders: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Keys {
    /// Works out the keys of `paths` at once, on all threads.
    pub fn knowing(paths: Vec<&Path>) -> Self {
        let mut keys = Self::default();
        let known: Vec<_> = paths.par_iter().with_min_len(64).map(|&path| (path.to_owned(), keys.of(path))).collect();
        keys.known.extend(known);
        keys
    }

    pub fn of(&self, path: &Path) -> PathBuf {
        match (self.known.get(path), path.parent().zip(path.file_name())) {
            (Some(known), _) => known.clone(),
            (None, Some((folder, name))) if !path.is_symlink() => fold_case(self.folder(folder).join(name)),
            (None, _) => key(path),
        }
    }

    /// As [`resolve`], for a folder that many files share.
    pub fn folder(&self, folder: &Path) -> PathBuf {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        folders.entry(folder.to_owned()).or_insert_with(|| resolve(&Path::new(".").join(folder))).clone()
    }
}

/// A path as text for a report or an output.
pub trait PathText {
    /// With forward slashes on Windows too, so that reports and outputs are the same on every system.
    fn shown(&self) -> Cow<'_, str>;
}

impl PathText for Path {
    fn shown(&self) -> Cow<'_, str> {
        with_slashes(self.to_string_lossy(), MAIN_SEPARATOR)
    }
}

fn with_slashes(text: Cow<'_, str>, separator: char) -> Cow<'_, str> {
    // After this prefix Windows takes a slash for part of a name.
    if separator == '/' || text.starts_with(r"\\?\") { text } else { text.replace(separator, "/").into() }
}

#[test]
fn only_separators_become_slashes() {
    assert_eq!(with_slashes(r"C:\art/props\a.obj".into(), '\\'), "C:/art/props/a.obj");
    assert_eq!(with_slashes(r"\\?\C:\a.obj".into(), '\\'), r"\\?\C:\a.obj");
    assert_eq!(with_slashes(r"art/a\b.obj".into(), '/'), r"art/a\b.obj");
}
