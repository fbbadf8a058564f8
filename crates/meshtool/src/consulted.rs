//! What the outputs of a job depend on, for depfiles and for `build`.

use std::path::{Path, PathBuf};

use mesh_io::Assets;
use xxhash_rust::xxh3::Xxh3;

use crate::ledger;

#[derive(Default)]
pub struct Consulted {
    /// The files that were read, and those that were looked for.
    pub files: Vec<PathBuf>,
    pub searches: Vec<Search>,
}

/// The textures of one input that folders were searched for. A new file in any of those folders may change the result.
pub struct Search {
    pub input: PathBuf,
    /// The folder that was given for the input.
    pub found_in: Option<PathBuf>,
    pub references: Vec<String>,
}

impl Consulted {
    /// Adds `input`, and what was read or looked for on its account.
    pub fn add(&mut self, input: &Path, found_in: Option<&Path>, assets: &Assets) {
        if input != Path::new("-") {
            self.files.push(input.to_owned());
        }
        self.files.extend(assets.consulted().iter().map(|path| ledger::shortened(path)));
        let references = assets.searched();
        if !references.is_empty() {
            self.searches.push(Search { input: input.to_owned(), found_in: found_in.map(Path::to_owned), references });
        }
    }
}

/// A hash of the names of the files that a search for `references` finds.
pub fn search_result(assets: &Assets, references: &[String]) -> u64 {
    let mut hasher = Xxh3::new();
    for file in references.iter().flat_map(|reference| assets.candidates(reference)) {
        hasher.update(ledger::shortened(&file).as_os_str().as_encoded_bytes());
        hasher.update(&[0]);
    }
    hasher.digest()
}
