use std::io::{self, Write};
use std::path::Path;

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
