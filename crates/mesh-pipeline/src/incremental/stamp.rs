//! What a file held, and how to learn quickly that it still does.
//!
//! A file is hashed only when its size, times or inode have changed. Times are coarse, so they vouch for a file only
//! once the clock has moved on from its last change.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Longer than a step of the clock that file times come from.
const TICK: Duration = Duration::from_millis(20);

/// The same, for a file system that keeps whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A path, which unlike a `PathBuf` can be stored even if it is not text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Spelling", into = "Spelling")]
pub struct StoredPath(pub PathBuf);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Other(OsString),
}

impl From<StoredPath> for Spelling {
    fn from(name: StoredPath) -> Self {
        name.0.into_os_string().into_string().map_or_else(Self::Other, Self::Text)
    }
}

impl From<Spelling> for StoredPath {
    fn from(spelling: Spelling) -> Self {
        match spelling {
            Spelling::Text(text) => Self(text.into()),
            Spelling::Other(other) => Self(other.into()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Hash(u128),
    Absent,
    /// It could not be read, or changed while it was in use.
    Unknown,
}

/// What a file held at some moment.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub path: StoredPath,
    pub content: Content,
    /// While the file has this [`fingerprint`], it still has that content.
    fingerprint: Option<u64>,
}

impl Stamp {
    /// For a file that is yet to get its name.
    pub fn of_staged(path: &Path, file: File) -> io::Result<Self> {
        Ok(Self { path: StoredPath(path.to_owned()), content: hash(file)?, fingerprint: None })
    }

    /// Notes the times of a file that was just written. They vouch for it provided that [`wait_for_next_tick`] follows.
    pub fn committed(self) -> Self {
        let metadata = self.path.0.metadata().ok().filter(|metadata| tick(metadata) == TICK);
        Self { fingerprint: metadata.as_ref().map(fingerprint), ..self }
    }

    pub fn agrees_with(&self, now: &Self) -> bool {
        self.content == now.content && self.content != Content::Unknown
    }
}

/// Waits until a change to a file would get a later time than `moment`.
pub fn wait_for_next_tick(moment: SystemTime) {
    std::thread::sleep(TICK.saturating_sub(moment.elapsed().unwrap_or_default()));
}

fn hash(file: File) -> io::Result<Content> {
    let mut hasher = Xxh3::new();
    io::copy(&mut BufReader::with_capacity(1 << 16, file), &mut hasher)?;
    Ok(Content::Hash(hasher.digest128()))
}

/// When the file last changed, by a time that programs cannot set, where there is one.
fn changed(metadata: &Metadata) -> Duration {
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
    };
    #[cfg(not(unix))]
    metadata.modified().map(since_epoch).unwrap_or_default()
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

fn tick(metadata: &Metadata) -> Duration {
    if changed(metadata).subsec_nanos() == 0 { COARSE_TICK } else { TICK }
}

/// Changes when a file is edited or replaced.
pub fn fingerprint(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0;
    let modified = metadata.modified().map(since_epoch).unwrap_or_default();
    let facts = [metadata.len(), inode, modified.as_nanos() as u64, changed(metadata).as_nanos() as u64];
    xxh3_64(facts.map(u64::to_le_bytes).as_flattened())
}

/// Works out each value once, though many threads ask for it.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
}

/// The files as one build sees them. A texture that many assets share is hashed once.
pub struct Files {
    pub began: SystemTime,
    stamps: Memo<(PathBuf, u64), Stamp>,
    folders: mesh_io::Folders,
}

impl Files {
    pub fn new() -> Self {
        Self { began: SystemTime::now(), stamps: Memo(Mutex::default()), folders: Default::default() }
    }

    /// The stamp that the file of `old` has now.
    pub fn restamp(&self, old: &Stamp) -> Stamp {
        match old.path.0.metadata() {
            Ok(metadata) if old.fingerprint == Some(fingerprint(&metadata)) => old.clone(),
            metadata => self.stamp(&old.path.0, metadata.ok(), old.content == Content::Absent),
        }
    }

    /// The stamps of the files that a task has read or looked for.
    pub fn stamp_inputs(&self, paths: &[PathBuf]) -> Vec<Stamp> {
        let stamp = |path: &PathBuf| {
            let metadata = path.metadata().ok().filter(Metadata::is_file);
            let during = since_epoch(self.began)..=since_epoch(SystemTime::now());
            if metadata.as_ref().is_some_and(|metadata| during.contains(&changed(metadata))) {
                return Stamp { path: StoredPath(path.clone()), content: Content::Unknown, fingerprint: None };
            }
            self.stamp(path, metadata, true)
        };
        let mut seen = HashSet::new();
        paths.iter().filter(|path| seen.insert(*path)).map(stamp).collect()
    }

    /// With `any_case`, a file that a reader would find under another spelling counts as there.
    fn stamp(&self, path: &Path, metadata: Option<Metadata>, any_case: bool) -> Stamp {
        let name = StoredPath(path.to_owned());
        let Some(metadata) = metadata.filter(Metadata::is_file) else {
            let is_there = any_case && self.in_any_case(path).is_some_and(|path| path.is_file());
            return Stamp {
                path: name,
                content: if is_there { Content::Unknown } else { Content::Absent },
                fingerprint: None,
            };
        };
        self.stamps.get((path.to_owned(), fingerprint(&metadata)), || {
            let is_settled = changed(&metadata) + tick(&metadata) < since_epoch(SystemTime::now());
            let content = File::open(path).and_then(hash).unwrap_or(Content::Unknown);
            Stamp {
                path: name,
                content,
                fingerprint: (is_settled && content != Content::Unknown).then(|| fingerprint(&metadata)),
            }
        })
    }

    fn in_any_case(&self, path: &Path) -> Option<PathBuf> {
        let folder = Path::new(".").join(path.parent()?);
        let folder = if folder.is_dir() { folder } else { self.in_any_case(path.parent()?)? };
        self.folders.find_in_any_case(&folder, path.file_name()?.to_str()?)
    }
}
