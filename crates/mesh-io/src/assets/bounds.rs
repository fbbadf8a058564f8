//! Decides which files a reference may reach. All paths here are absolute, with links resolved.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Kind, Refusal, Roots};

#[derive(Debug, Default)]
pub(super) struct Bounds {
    /// The folder of the input.
    pub own: PathBuf,
    /// The asset roots.
    pub assets: Vec<PathBuf>,
    /// The folders from which any file may be read: the input's own, the given one and the asset
    /// roots.
    trusted: Vec<PathBuf>,
    /// The working directory, if images and meshes may be read from it.
    pub project: Option<PathBuf>,
    /// `STEM.`, if the user named the input. Files such as `.draft.bin` are allowed for the hidden
    /// input `.draft.gltf`.
    part_prefix: Option<String>,
}

impl Bounds {
    pub fn new(input: &Path, folder: &Path, roots: &Roots) -> Self {
        let Ok(own) = folder.canonicalize() else { return Self::default() };
        let assets: Vec<PathBuf> = roots.assets.iter().filter_map(|root| root.canonicalize().ok()).collect();
        let mut trusted = vec![own.clone()];
        trusted.extend(roots.given.as_ref().and_then(|given| given.canonicalize().ok()));
        trusted.extend(assets.iter().cloned());

        let working = roots.working.as_ref().and_then(|working| working.canonicalize().ok());
        let project = working.filter(|working| own.starts_with(working) && !holds_more_than_a_project(working));
        let part_prefix = match input.file_stem() {
            Some(stem) if roots.given.is_none() => Some(format!("{}.", stem.to_string_lossy())),
            _ => None,
        };
        Self { own, assets, trusted, project, part_prefix }
    }

    /// Checks that a reference of this kind may reach `path`, which may be a folder.
    pub fn admit(&self, path: &Path, kind: Kind) -> Result<(), Refusal> {
        let project = if kind != Kind::Data { self.project.as_ref() } else { None };
        let mut refusal = Refusal::OutOfBounds;
        for root in self.trusted.iter().chain(project).filter(|root| path.starts_with(root)) {
            // The root and the folders that lead to the input may be hidden, since the user named
            // them.
            let shared_with_input = path.iter().zip(&self.own).take_while(|(a, b)| a == b).count();
            let named = shared_with_input.max(root.iter().count());
            if !path.iter().skip(named).any(is_hidden) || self.is_part_of_input(path) {
                return Ok(());
            }
            refusal = Refusal::Hidden;
        }
        Err(refusal)
    }

    fn is_part_of_input(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.parent() == Some(&self.own) && self.part_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix))
    }
}

pub(super) fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Whether `folder` is the root of a file system, the home folder, or one that the home folder lies in.
pub(super) fn holds_more_than_a_project(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}
