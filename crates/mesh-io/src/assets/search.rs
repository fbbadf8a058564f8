//! Searches for a texture whose path is valid only on the artist's machine.
//!
//! The asset roots are searched first, so that naming one settles an ambiguity. Then come the places where art packs
//! keep their textures: a subfolder of the model's folder, a sibling of it, and a folder further up. In each place, the
//! files that share the longest ending with the reference are the candidates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folders::Index;
use super::{Assets, Kind};
use crate::text::path_excerpt;

/// How many parts of a path, from its end, are compared.
const MAX_ENDING_PARTS: usize = 3;

/// A search stops at this many candidates, and reports them as ambiguous without comparing their
/// contents.
const MAX_CANDIDATES: usize = 8;

/// The last three, two and one parts of `path`, as far as it has that many.
pub(super) fn endings(path: &str) -> Vec<&str> {
    let starts = path.match_indices(['/', '\\']).map(|(slash, _)| slash + 1);
    let mut endings: Vec<&str> =
        [0].into_iter().chain(starts).rev().take(MAX_ENDING_PARTS).map(|at| &path[at..]).collect();
    endings.reverse();
    endings
}

impl Assets {
    /// The images within bounds that a search finds for `reference`, with links resolved.
    pub fn candidates(&self, reference: &str) -> Vec<PathBuf> {
        let bounds = self.bounds();
        let folders = &self.roots.folders;
        let reference = reference.replace('\\', "/").to_lowercase();
        let endings = endings(&reference);

        let trees: Vec<Arc<Index>> = bounds.assets.iter().map(|root| folders.tree(root)).collect();
        let found = self.best_matches(&endings, &trees);
        if !found.is_empty() {
            return found;
        }
        let in_bounds = bounds.own.ancestors().take_while(|folder| bounds.admit(folder, Kind::Image).is_ok());
        for (levels_up, folder) in in_bounds.enumerate() {
            // Far from the model, a matching file name is not enough: the name of its folder must
            // match too.
            let with_folder = endings.iter().filter(|ending| ending.contains('/') && !ending.contains(".."));
            let mut files = with_folder.filter_map(|ending| folders.find_in_any_case(folder, ending));
            if let Some(file) = files.find_map(|file| self.admit_candidate(&file)) {
                return vec![file];
            }
            if levels_up <= 1 {
                let found = self.best_matches(&endings, &[folders.texture_folders(folder)]);
                if !found.is_empty() {
                    return found;
                }
            }
        }
        Vec::new()
    }

    fn admit_candidate(&self, file: &Path) -> Option<PathBuf> {
        if file.is_file() { self.admit(file, Kind::Image).ok() } else { None }
    }

    /// The images in `indexes` that match the longest of `endings` with any match.
    fn best_matches(&self, endings: &[&str], indexes: &[Arc<Index>]) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for &ending in endings {
            let files = indexes.iter().filter_map(|index| index.get(ending)).flatten();
            for file in files.filter_map(|file| self.admit_candidate(file)) {
                // Asset roots may overlap.
                if !found.contains(&file) {
                    found.push(file);
                }
                if found.len() == MAX_CANDIDATES {
                    break;
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found
    }
}

/// Whether all `candidates` hold the same bytes, as when a pack has a copy of its atlas for each format.
pub(super) fn are_copies(candidates: &[PathBuf]) -> bool {
    match candidates {
        [_] => true,
        [first, others @ ..] if candidates.len() < MAX_CANDIDATES => std::fs::read(first)
            .is_ok_and(|bytes| others.iter().all(|other| std::fs::read(other).is_ok_and(|other| other == bytes))),
        _ => false,
    }
}

/// The message for an ambiguous reference. It lists the candidates relative to their common folder.
pub(super) fn describe_ambiguity(reference: &str, candidates: &[PathBuf]) -> String {
    let holds_all = |folder: &&Path| candidates.iter().all(|file| file.starts_with(folder));
    let common = candidates[0].ancestors().find(holds_all).unwrap_or(Path::new(""));
    let mut names = Vec::new();
    for file in candidates {
        names.push(format!("'{}'", file.strip_prefix(common).unwrap_or(file).to_string_lossy().replace('\\', "/")));
    }
    let reference = path_excerpt(reference);
    let names = names.join(" or ");
    format!("'{reference}' is ambiguous: it could be {names}")
}
