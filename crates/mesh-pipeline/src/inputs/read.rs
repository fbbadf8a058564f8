//! Reads one input of any format.

use std::io::Read;
use std::path::Path;

use mesh_core::{ErrorContext, Scene, Warnings};
use mesh_io::{Assets, Format, ReadOptions, Source};

use crate::Result;

/// A file that was read.
#[derive(Debug)]
pub struct Loaded {
    /// All that it holds.
    pub scene: Scene,
    /// The format that it was in.
    pub format: Format,
    /// What was missing, ignored or repaired.
    pub warnings: Warnings,
}

/// Reads `path`, or standard input for `-`. Without a `format`, the content and the extension tell it.
pub fn read(path: &Path, format: Option<Format>, assets: &Assets, options: &ReadOptions) -> Result<Loaded> {
    let mut warnings = Warnings::default();
    let loaded = read_into(path, format, assets, options, &mut warnings)?;
    Ok(Loaded { warnings, ..loaded })
}

/// As [`read`], but adds to `warnings`, so that those which came before an error are not lost.
pub fn read_into(
    path: &Path,
    format: Option<Format>,
    assets: &Assets,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<Loaded> {
    let source = if path == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        bytes.into()
    } else {
        Source::open(path).with_context(|| "it cannot be read")?
    };
    let format = format.map_or_else(|| Format::detect(&source, path), Ok)?;
    Ok(Loaded { scene: format.read(&source, assets, options, warnings)?, format, warnings: Warnings::default() })
}
