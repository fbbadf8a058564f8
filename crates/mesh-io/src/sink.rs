use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::Path;

use mesh_core::Stream;
use mesh_geom::GRAIN;
use mesh_geom::parallel::Jobs;

/// Where a writer puts its files: the main one, and any parts beside it.
pub trait Sink {
    /// The main file.
    fn main(&mut self) -> io::Result<&mut dyn Write>;

    /// A new file beside the main one, named `STEM.suffix`.
    fn part(&mut self, suffix: &str) -> io::Result<&mut dyn Write>;

    /// The main file's folder, absolute and with links resolved, and its name without the extension. `None` for a
    /// stream, which has no parts.
    fn location(&self) -> Option<(&Path, &str)>;

    /// The textures that have been written beside the main file, if several scenes, such as levels of detail, are to
    /// share them.
    fn shared_textures(&mut self) -> Option<&mut SharedTextures> {
        None
    }
}

/// The names of texture files that have been written, by their bytes.
#[derive(Default)]
pub struct SharedTextures(foldhash::HashMap<u64, Vec<(Stream<u8>, String)>>);

impl SharedTextures {
    fn hash(data: &[u8]) -> u64 {
        foldhash::fast::FixedState::default().hash_one(data)
    }

    pub(crate) fn find(&self, data: &Stream<u8>) -> Option<String> {
        self.0.get(&Self::hash(data))?.iter().find(|(known, _)| known == data).map(|(_, name)| name.clone())
    }

    pub(crate) fn add(&mut self, data: &Stream<u8>, name: &str) {
        self.0.entry(Self::hash(data)).or_default().push((data.clone(), name.to_owned()));
    }
}

/// A sink that only counts the bytes of all the files.
#[derive(Default)]
pub struct CountingSink {
    /// How many have been written.
    pub bytes: u64,
}

impl Write for CountingSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for CountingSink {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        Ok(self)
    }

    fn part(&mut self, _suffix: &str) -> io::Result<&mut dyn Write> {
        Ok(self)
    }

    /// No texture lies in this folder, so each is copied and counted.
    fn location(&self) -> Option<(&Path, &str)> {
        Some((Path::new("-"), "model"))
    }
}

/// A sink that collects the main file in memory.
#[derive(Default)]
pub struct StreamSink {
    /// What has been written.
    pub bytes: Vec<u8>,
}

impl Sink for StreamSink {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        Ok(&mut self.bytes)
    }

    fn part(&mut self, _suffix: &str) -> io::Result<&mut dyn Write> {
        Err(io::Error::other("the output needs several files, but a stream holds only one; write to a file instead"))
    }

    fn location(&self) -> Option<(&Path, &str)> {
        None
    }
}

/// `name` as a piece of a file name: safe on every system, with no path separator.
pub fn file_name_part(name: &str) -> String {
    /// In bytes. Leaves room for a stem and an extension within the usual limit of 255.
    const MAX_LENGTH: usize = 96;
    let mut safe = String::new();
    for character in name.trim().trim_matches('.').chars() {
        if safe.len() < MAX_LENGTH {
            safe.push(if character.is_alphanumeric() || "-+.".contains(character) { character } else { '_' });
        }
    }
    safe
}

/// Encodes rows `0..count` on all threads, a bounded number at a time, and writes them in order.
pub(crate) fn write_rows(
    out: &mut dyn Write,
    count: usize,
    encode: impl Fn(&mut Vec<u8>, usize) + Sync,
) -> io::Result<()> {
    let block = |&start: &usize| {
        let mut bytes = Vec::new();
        for row in start..count.min(start + GRAIN) {
            encode(&mut bytes, row);
        }
        bytes
    };
    let starts: Vec<usize> = (0..count).step_by(GRAIN).collect();
    for batch in starts.chunks(4 * rayon::current_num_threads()) {
        for bytes in batch.iter().par_map(block) {
            out.write_all(&bytes)?;
        }
    }
    Ok(())
}
