//! Finds the files that an input refers to, and keeps references within bounds.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::text::excerpt;
use crate::{Error, ErrorKind, Result};

/// Where one input's references may lead.
///
/// A reference never reaches the network, and reaches only ordinary files under the input's folder or a root.
#[derive(Debug, Default)]
pub struct Assets {
    input: Option<PathBuf>,
    roots: Vec<PathBuf>,
    found: Mutex<Vec<PathBuf>>,
    consulted: Mutex<Vec<PathBuf>>,
}

impl Assets {
    /// Lets no reference through.
    pub fn none() -> Self {
        Self::default()
    }

    /// References are relative to the folder of `input`, and may also reach into `roots`.
    pub fn new(input: &Path, roots: Vec<PathBuf>) -> Self {
        Self { input: Some(input.to_owned()), roots, ..Self::default() }
    }

    /// The files that references have led to, with links resolved.
    pub fn found(&self) -> Vec<PathBuf> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The paths on whose content or absence the result of a read depends, as the references spell them.
    pub fn consulted(&self) -> Vec<PathBuf> {
        self.consulted.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn consult(&self, path: PathBuf) {
        self.consulted.lock().unwrap_or_else(PoisonError::into_inner).push(path);
    }

    pub(crate) fn folder(&self) -> &Path {
        self.input.as_deref().and_then(Path::parent).filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    pub(crate) fn input_stem(&self) -> Option<String> {
        Some(self.input.as_deref()?.file_stem()?.to_string_lossy().into_owned())
    }

    pub(crate) fn input_has_extension(&self, extension: &str) -> bool {
        self.input.as_deref().and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case(extension))
    }

    /// The file at `reference`, relative to `folder`.
    pub(crate) fn find(&self, folder: &Path, reference: &str) -> Result<PathBuf> {
        let refuse = |why: &str| Err(Error::new(ErrorKind::Reference, format!("'{}' {why}", excerpt(reference))));
        let path = reference.replace('\\', "/");
        let path = path.strip_prefix("file://").filter(|local| local.starts_with('/')).unwrap_or(&path);
        if path.contains("://") || path.starts_with("//") {
            return refuse("is a network address, and none is ever fetched");
        }
        let exact = folder.join(path);
        let spelled = if exact.exists() { Some(exact.clone()) } else { find_in_any_case(folder, path) };
        let Some((spelled, path)) =
            spelled.filter(|it| it.is_file()).and_then(|it| Some((it.clone(), it.canonicalize().ok()?)))
        else {
            self.consult(exact);
            return refuse("was not found");
        };
        let roots = std::iter::once(self.folder()).chain(self.roots.iter().map(PathBuf::as_path));
        let inside = |root: &Path| root.canonicalize().is_ok_and(|root| path.starts_with(root));
        if self.input.is_none() || !roots.into_iter().any(inside) {
            return refuse("lies outside the input's folder and the working directory; allow it with --asset-root");
        }
        self.consult(spelled);
        self.found.lock().unwrap_or_else(PoisonError::into_inner).push(path.clone());
        Ok(path)
    }

    /// The file at `reference`, relative to the input.
    pub(crate) fn find_beside(&self, reference: &str) -> Result<PathBuf> {
        self.find(self.folder(), reference)
    }

    /// As [`find`](Self::find), and then by ever shorter endings of the path, down to the bare file name: exporters
    /// write paths that held only on the artist's machine.
    pub(crate) fn find_moved(&self, folder: &Path, reference: &str) -> Result<PathBuf> {
        self.find(folder, reference).or_else(|error| {
            let endings = reference.match_indices(['/', '\\']).map(|(slash, _)| &reference[slash + 1..]);
            let mut endings: Vec<&str> = endings.rev().take(3).collect();
            endings.insert(0, reference);
            let mut tries = endings.iter().rev().flat_map(|ending| [(folder, ending), (self.folder(), ending)]);
            tries.find_map(|(folder, ending)| self.find(folder, ending).ok()).ok_or(error)
        })
    }
}

/// Follows a relative path that was written on a system where letter case does not matter.
fn find_in_any_case(folder: &Path, path: &str) -> Option<PathBuf> {
    if path.starts_with('/') {
        return None;
    }
    let mut found = folder.to_owned();
    for part in path.split('/') {
        if found.join(part).exists() {
            found.push(part);
            continue;
        }
        let wanted = part.to_lowercase();
        let names = found.read_dir().ok()?.flatten().map(|entry| entry.file_name());
        found.push(names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?);
    }
    Some(found)
}
