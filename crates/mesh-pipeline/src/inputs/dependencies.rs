//! What the outputs of a task depend on, for depfiles and for incremental builds.

use std::path::{Path, PathBuf};

use mesh_io::Assets;

use crate::files::shortened;

/// Everything on which the outputs of a task depend, besides the pipeline.
#[derive(Debug, Default)]
pub struct Dependencies {
    /// The files that were read, and those that were looked for and not found.
    pub files: Vec<PathBuf>,
    /// The searches for textures with stale paths.
    pub searches: Vec<TextureSearch>,
}

/// The textures of one input that folders were searched for. A new file in any of those folders may change the result.
#[derive(Debug)]
pub struct TextureSearch {
    /// The file that refers to them.
    pub input: PathBuf,
    /// The folder that was given for that input.
    pub found_in: Option<PathBuf>,
    /// Their paths, as the input spells them.
    pub references: Vec<String>,
}

impl Dependencies {
    /// Adds `input`, and what was read or looked for on its account.
    pub(crate) fn add(&mut self, input: &Path, found_in: Option<&Path>, assets: &Assets) {
        if input != Path::new("-") {
            self.files.push(input.to_owned());
        }
        self.files.extend(assets.consulted().iter().map(|path| shortened(path)));
        let references = assets.searched();
        if !references.is_empty() {
            let found_in = found_in.map(Path::to_owned);
            self.searches.push(TextureSearch { input: input.to_owned(), found_in, references });
        }
    }
}
