//! What the bytes of a GLB are spent on.

use std::io::{self, Write};
use std::path::Path;

use mesh_core::{Scene, Warnings};

use super::container::Container;
use crate::{Result, Sink, WriteOptions};

/// The bytes of a GLB, by what they hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// The image files.
    pub images: u64,
    /// Vertices, indices, morph targets, inverse bind matrices and instances.
    pub geometry: u64,
    /// The times and values of animation keys.
    pub clips: u64,
    /// The JSON, and the headers of the file.
    pub json: u64,
}

impl Sizes {
    /// The size of the whole file.
    pub fn total(&self) -> u64 {
        self.images + self.geometry + self.clips + self.json
    }
}

/// A sink that only counts the bytes of the main file.
struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Counter {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        Ok(self)
    }

    fn part(&mut self, _suffix: &str) -> io::Result<&mut dyn Write> {
        Err(io::Error::other("a GLB with its images inside is one file"))
    }

    fn location(&self) -> Option<(&Path, &str)> {
        None
    }
}

/// The sizes that `scene` has as a GLB with its images inside. It must be fit for glTF, as for writing.
pub fn glb_sizes(scene: &Scene, options: &WriteOptions) -> Result<Sizes> {
    let mut counter = Counter(0);
    let binary = super::write::write(scene, Container::Binary, &mut counter, options, &mut Warnings::default())?;
    Ok(Sizes { json: counter.0 - binary.total(), ..binary })
}
