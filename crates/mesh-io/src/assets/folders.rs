//! Lists each folder once, however many references are looked for in it.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::bounds::is_hidden;
use super::search::endings;
use crate::Format;

/// The contents of folders, as they were when each was first needed. Make a new one for each run.
#[derive(Debug, Default)]
pub struct Folders {
    listings: Memo<Listing>,
    trees: Memo<Index>,
    subfolders: Memo<Index>,
}

#[derive(Debug, Default)]
struct Listing {
    /// By name in lower case. `None` where several names differ only in case, so that none can be chosen.
    names: HashMap<String, Option<OsString>>,
    /// In byte order, without those that are hidden. A link counts as a file, so that no walk follows one.
    files: Vec<OsString>,
    folders: Vec<OsString>,
}

/// Files by each of the [`endings`] of their paths, in lower case and with forward slashes.
pub(super) type Index = HashMap<String, Vec<PathBuf>>;

/// A cache that computes the value for each folder once, however many threads ask for it.
#[derive(Debug, Default)]
struct Memo<T>(Mutex<HashMap<PathBuf, Arc<OnceLock<Arc<T>>>>>);

impl<T> Memo<T> {
    fn get(&self, folder: &Path, make: impl FnOnce() -> T) -> Arc<T> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(folder.to_owned()).or_default().clone();
        cell.get_or_init(|| Arc::new(make())).clone()
    }
}

impl Folders {
    /// Follows a relative path with forward slashes, which was written on a system where letter case does not matter.
    pub fn find_in_any_case(&self, folder: &Path, path: &str) -> Option<PathBuf> {
        if path.starts_with('/') {
            return None;
        }
        let mut found = folder.to_owned();
        for part in path.split('/') {
            if found.join(part).exists() {
                found.push(part);
            } else {
                let listing = self.listing(&found);
                found.push(listing.names.get(&part.to_lowercase())?.as_ref()?);
            }
        }
        Some(found)
    }

    /// The folders directly in `folder`.
    pub(super) fn subfolders_of(&self, folder: &Path) -> Vec<PathBuf> {
        self.listing(folder).folders.iter().map(|name| folder.join(name)).collect()
    }

    /// Every file under `root`, at any depth.
    pub(super) fn tree(&self, root: &Path) -> Arc<Index> {
        self.trees.get(root, || {
            let mut index = Index::new();
            let mut pending = vec![root.to_owned()];
            while let Some(folder) = pending.pop() {
                let listing = self.listing(&folder);
                add_files(&mut index, &folder, &listing);
                pending.extend(listing.folders.iter().rev().map(|name| folder.join(name)));
            }
            index
        })
    }

    /// The files in `folder` and in those of its direct subfolders that hold no models. A `diffuse.png` beside
    /// another model is that model's.
    pub(super) fn texture_folders(&self, folder: &Path) -> Arc<Index> {
        self.subfolders.get(folder, || {
            let mut index = Index::new();
            let listing = self.listing(folder);
            add_files(&mut index, folder, &listing);
            for subfolder in listing.folders.iter().map(|name| folder.join(name)) {
                let listing = self.listing(&subfolder);
                if !listing.files.iter().any(|name| Format::of_path(Path::new(name)).is_some_and(Format::is_readable)) {
                    add_files(&mut index, &subfolder, &listing);
                }
            }
            index
        })
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        self.listings.get(folder, || {
            let mut entries = Vec::new();
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                entries.push((entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir())));
            }
            entries.sort();
            let mut listing = Listing::default();
            for (name, is_folder) in entries {
                listing.names.entry(lower_case(&name)).and_modify(|only| *only = None).or_insert(Some(name.clone()));
                if is_hidden(&name) {
                    continue;
                }
                if is_folder {
                    listing.folders.push(name);
                } else {
                    listing.files.push(name);
                }
            }
            listing
        })
    }
}

fn lower_case(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

fn add_files(index: &mut Index, folder: &Path, listing: &Listing) {
    for file in listing.files.iter().map(|name| folder.join(name)) {
        for ending in endings(&lower_case(file.as_os_str()).replace('\\', "/")) {
            index.entry(ending.to_owned()).or_default().push(file.clone());
        }
    }
}
