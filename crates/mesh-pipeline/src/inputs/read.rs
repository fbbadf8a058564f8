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

/// Opens `path`, or standard input for `-`. Without a `format`, the content and the extension tell it.
pub fn open(path: &Path, format: Option<Format>) -> Result<(Source, Format)> {
    let source = if path == Path::new("-") {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        bytes.into()
    } else {
        Source::open(path).with_context(|| "it cannot be read")?
    };
    let format = format.map_or_else(|| Format::detect(&source, path), Ok)?;
    Ok((source, format))
}

/// Reads a file that [`open`] returned.
pub fn read((source, format): (Source, Format), assets: &Assets, options: &ReadOptions) -> Result<Loaded> {
    let mut warnings = Warnings::default();
    let scene = format.read(&source, assets, options, &mut warnings)?;
    Ok(Loaded { scene, format, warnings })
}
