//! What earlier builds made, and from what.
//!
//! It is a journal of JSON lines. A build appends to it as it goes, and rewrites it in one step when it ends, so a
//! killed build loses at most the line that it was writing. A line that cannot be read only causes a rebuild.
//!
//! The shards of a build run at the same time, often on machines that share the folder. So each has a journal of its
//! own for what it changes, which the next build of the whole project takes into the main one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::stamp::{Stamp, StoredPath, fingerprint};
use crate::inputs::Shard;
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
    /// The keys of the records that the main journal does not have as they are.
    pub newer: BTreeSet<StoredPath>,
}

impl Cache {
    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Started(process) => self.killed.push(process),
            Entry::Folder(folder) => drop(self.folders.insert(folder)),
            Entry::Writing(files) => self.strays.extend(files),
            Entry::Built(record) => {
                self.newer.insert(record.key.clone());
                self.records.insert(record.key.clone(), record);
            }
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
    project: String,
    /// What the names of the files of this build's shard start with.
    shard: Option<String>,
    /// The journal that this build writes.
    journal_path: PathBuf,
    locks: Vec<File>,
    journal: Mutex<Option<File>>,
}

impl Store {
    /// Each project file in a folder has a journal of its own, called after it.
    pub fn new(folder: &Path, project: &str, shard: Option<Shard>) -> Self {
        let shard = shard.map(|shard| format!("{project}.shard-{}", shard.to_string().replace('/', "-of-")));
        let journal_path = folder.join(format!("{}.journal", shard.as_deref().unwrap_or(project)));
        let (folder, project) = (folder.to_owned(), project.to_owned());
        Self { folder, project, shard, journal_path, locks: Vec::new(), journal: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Keeps out other builds, except those of other shards, until this is dropped or the process dies.
    pub fn lock(&mut self, on_waiting: impl Fn()) -> io::Result<()> {
        self.locks.push(self.take_lock(&self.project, self.shard.is_some(), &on_waiting)?);
        if let Some(shard) = &self.shard {
            self.locks.push(self.take_lock(shard, false, &on_waiting)?);
        }
        Ok(())
    }

    fn take_lock(&self, name: &str, is_shared: bool, on_waiting: &dyn Fn()) -> io::Result<File> {
        let path = self.folder.join(format!("{name}.lock"));
        loop {
            if !self.folder.is_dir() {
                fs::create_dir_all(&self.folder)?;
                fs::write(self.folder.join(".gitignore"), "*\n")?;
            }
            // NFS grants a shared lock only on a file that is open for reading.
            let file = File::options().read(true).append(true).create(true).open(&path)?;
            let attempt = if is_shared { file.try_lock_shared() } else { file.try_lock() };
            if attempt.is_err() {
                on_waiting();
                if is_shared { file.lock_shared() } else { file.lock() }?;
            }
            // The build that was waited for may have been a --clean, which removes the file.
            let held = fingerprint(&file.metadata()?);
            if path.metadata().is_ok_and(|there| fingerprint(&there) == held) {
                return Ok(file);
            }
        }
    }

    /// The journals and the locks of all shards, the oldest first.
    pub fn files_of_shards(&self) -> Vec<PathBuf> {
        let prefix = format!("{}.shard-", self.project);
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let own = entries.filter(|entry| entry.file_name().to_str().is_some_and(|name| name.starts_with(&prefix)));
        let mut paths = Vec::from_iter(own.map(|entry| entry.path()));
        paths.sort_by_cached_key(|path| (path.metadata().and_then(|it| it.modified()).ok(), path.clone()));
        paths
    }

    pub fn load(&self) -> io::Result<Cache> {
        let mut cache = Cache::default();
        read_journal(&self.folder.join(format!("{}.journal", self.project)), &mut cache)?;
        cache.newer.clear();
        let further = if self.shard.is_some() { vec![self.journal_path.clone()] } else { self.files_of_shards() };
        for path in further {
            read_journal(&path, &mut cache)?;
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
        let records = cache.records.values().filter(|it| self.shard.is_none() || cache.newer.contains(&it.key));
        for entry in folders.chain([Entry::Writing(cache.strays.clone())]).chain(records.map(Entry::Built)) {
            serde_json::to_writer(&mut bytes, &entry)?;
            bytes.push(b'\n');
        }
        files::write_file(&self.journal_path, &bytes)?;
        if self.shard.is_none() {
            self.files_of_shards().into_iter().try_for_each(fs::remove_file)?;
        }
        Ok(())
    }

    /// Removes the cache, and its folder if nothing else is in it.
    pub fn remove(self) {
        // What stays behind is harmless.
        let own = [self.journal_path.clone(), self.folder.join(format!("{}.lock", self.project))];
        for path in self.files_of_shards().into_iter().chain(own) {
            drop(fs::remove_file(path));
        }
        // Windows may list a removed file until it is closed.
        drop((self.journal, self.locks));
        let ignore = self.folder.join(".gitignore");
        if self.folder.read_dir().is_ok_and(|entries| entries.count() == 1)
            && fs::read(&ignore).is_ok_and(|it| it == b"*\n")
        {
            drop(fs::remove_file(ignore).and_then(|()| fs::remove_dir(&self.folder)));
        }
    }
}

fn read_journal(path: &Path, cache: &mut Cache) -> io::Result<()> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes?,
    };
    let lines = bytes.par_split(|&byte| byte == b'\n');
    let entries: Vec<Entry> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
    for entry in entries {
        cache.add(entry);
    }
    Ok(())
}
