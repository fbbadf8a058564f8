use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use mesh_geom::parallel::Jobs;

/// Files up to this size are read in one go.
const SMALL_FILE: u64 = 1 << 20;

/// Bytes that each thread reads at a time.
const READ_CHUNK_BYTES: usize = 4 << 20;

/// The bytes of an input. A large file is read piece by piece, so that it and its scene need not
/// both fit in memory.
pub struct Source(Storage);

enum Storage {
    Memory(Vec<u8>),
    File { file: File, size: u64 },
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Memory(bytes))
    }
}

impl Source {
    /// Opens a file or a named pipe.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > SMALL_FILE {
            return Ok(Self(Storage::File { file, size }));
        }
        // Asking for one byte too many shows, in a single call, that the file ends where it should.
        // A pipe reports size 0.
        let mut bytes = vec![0; size as usize + 1];
        let length = (&file).read(&mut bytes)?;
        bytes.truncate(length);
        if length as u64 != size {
            (&file).read_to_end(&mut bytes)?;
        }
        Ok(bytes.into())
    }

    /// The number of bytes.
    pub fn size(&self) -> u64 {
        match &self.0 {
            Storage::Memory(bytes) => bytes.len() as u64,
            Storage::File { size, .. } => *size,
        }
    }

    /// Up to `length` bytes from `offset`: fewer at the end.
    pub fn slice(&self, offset: u64, length: usize) -> io::Result<Cow<'_, [u8]>> {
        let offset = offset.min(self.size());
        let length = (length as u64).min(self.size() - offset) as usize;
        if let Storage::Memory(bytes) = &self.0 {
            return Ok(bytes[offset as usize..][..length].into());
        }
        let mut bytes = vec![0; length];
        self.read_at(offset, &mut bytes)?;
        Ok(bytes.into())
    }

    /// All the bytes.
    pub fn all(&self) -> io::Result<Cow<'_, [u8]>> {
        self.slice(0, usize::MAX)
    }

    /// Fills `out` from `offset`.
    pub(crate) fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        match &self.0 {
            Storage::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read_exact(out),
            Storage::File { file, .. } => out
                .chunks_mut(READ_CHUNK_BYTES)
                .enumerate()
                .par_map(|(part, out)| read_exact_at(file, offset + (part * READ_CHUNK_BYTES) as u64, out))
                .collect(),
        }
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    let mut filled = 0;
    while filled < out.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut out[filled..], offset + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
    }
    Ok(())
}
