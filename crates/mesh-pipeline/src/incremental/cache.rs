//! What earlier builds made, and from what.
//!
//! It is a journal of JSON lines. A build appends to it as it goes, and rewrites it in one step when it ends, so a
//! killed build loses at most the line that it was writing. A line that cannot be read only causes a rebuild.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::stamp::{Stamp, StoredPath, fingerprint};
use crate::{Warning, files};

/// How one target was last built.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The output that was planned for it, which tells it from all others.
    pub key: StoredPath,
    /// The version of meshtool that built it.
    pub version: String,
    /// A hash of the command, its options and the inputs' names.
    pub recipe: u64,
    /// The files that were read or looked for.
    pub read: Vec<Stamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<SearchRecord>,
    /// The files that were written, the main one first.
    pub written: Vec<Stamp>,
    pub warnings: Vec<Warning>,
}

/// A [`TextureSearch`](crate::inputs::TextureSearch), with a hash of what it found.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchRecord {
    pub input: StoredPath,
    pub found_in: Option<StoredPath>,
    pub references: Vec<String>,
    pub result: u64,
}

/// One line of the journal.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry<R = Record> {
    /// A build began, in the process with this number.
    Started(u32),
    /// A folder is about to be made.
    Folder(StoredPath),
    /// Files are about to get their names.
    Writing(Vec<Stamp>),
    Built(R),
}

/// What the lines of the journal add up to.
#[derive(Default)]
pub struct Cache {
    pub records: BTreeMap<StoredPath, Record>,
    /// The folders that builds have made.
    pub folders: BTreeSet<StoredPath>,
    /// Files that a killed build may have written, and those that a later one left behind.
    pub strays: Vec<Stamp>,
    /// The processes of builds that never ended.
    pub killed: Vec<u32>,
}

impl Cache {
    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Started(process) => self.killed.push(process),
            Entry::Folder(folder) => drop(self.folders.insert(folder)),
            Entry::Writing(files) => self.strays.extend(files),
            Entry::Built(record) => drop(self.records.insert(record.key.clone(), record)),
        }
    }

    /// Every file that a build wrote, as it wrote it.
    pub fn outputs(&self) -> impl Iterator<Item = &Stamp> {
        self.records.values().flat_map(|record| &record.written).chain(&self.strays)
    }
}

/// The cache's files.
pub struct Store {
    folder: PathBuf,
    journal_path: PathBuf,
    lock_path: PathBuf,
    lock: Option<File>,
    journal: Mutex<Option<File>>,
}

impl Store {
    /// Each project file in a folder has a journal of its own, called after it.
    pub fn new(folder: &Path, project: &str) -> Self {
        let [journal_path, lock_path] = ["journal", "lock"].map(|ending| folder.join(format!("{project}.{ending}")));
        Self { folder: folder.to_owned(), journal_path, lock_path, lock: None, journal: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps other builds out until this is dropped, or the process dies.
    pub fn lock(&mut self, on_waiting: impl Fn()) -> io::Result<()> {
        while self.lock.is_none() {
            if !self.folder.is_dir() {
                fs::create_dir_all(&self.folder)?;
                fs::write(self.folder.join(".gitignore"), "*\n")?;
            }
            let file = File::options().append(true).create(true).open(&self.lock_path)?;
            if file.try_lock().is_err() {
                on_waiting();
                file.lock()?;
            }
            // The build that was waited for may have been a --clean, which removes the file.
            let held = fingerprint(&file.metadata()?);
            self.lock = self.lock_path.metadata().is_ok_and(|there| fingerprint(&there) == held).then_some(file);
        }
        Ok(())
    }

    pub fn load(&self) -> io::Result<Cache> {
        let bytes = match fs::read(&self.journal_path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let lines = bytes.par_split(|&byte| byte == b'\n');
        let entries: Vec<Entry> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let mut cache = Cache::default();
        for entry in entries {
            cache.add(entry);
        }
        Ok(cache)
    }

    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        // The line's end comes first, to close one that a killed build left open.
        let line = [&b"\n"[..], &serde_json::to_vec(entry)?].concat();
        let mut journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *journal {
            Some(file) => file,
            None => journal.insert(File::options().append(true).create(true).open(&self.journal_path)?),
        }
        .write_all(&line)
    }

    /// Replaces the journal with the shortest one that says the same as `cache`.
    pub fn save(&self, cache: &Cache) -> io::Result<()> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner).take();
        let folders = cache.folders.iter().cloned().map(Entry::Folder);
        let mut bytes = Vec::new();
        for entry in
            folders.chain([Entry::Writing(cache.strays.clone())]).chain(cache.records.values().map(Entry::Built))
        {
            serde_json::to_writer(&mut bytes, &entry)?;
            bytes.push(b'\n');
        }
        files::write_file(&self.journal_path, &bytes)
    }

    /// Removes the cache, and its folder if nothing else is in it.
    pub fn remove(self) {
        // What stays behind is harmless.
        drop(fs::remove_file(&self.journal_path));
        drop(fs::remove_file(&self.lock_path));
        // Windows may list a removed file until it is closed.
        drop((self.journal, self.lock));
        let ignore = self.folder.join(".gitignore");
        if self.folder.read_dir().is_ok_and(|entries| entries.count() == 1)
            && fs::read(&ignore).is_ok_and(|it| it == b"*\n")
        {
            drop(fs::remove_file(ignore).and_then(|()| fs::remove_dir(&self.folder)));
        }
    }
}
