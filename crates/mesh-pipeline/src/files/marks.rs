//! Tells which files an earlier run wrote for an output, so that those which it no longer has can be removed.
//!
//! A name does not tell: `hero.lod2.glb` may be a surplus level or an artist's own work. A list beside the output would
//! ship with it. So each file of an output with several gets an extended attribute, which names the output and holds
//! the file's size and time. An edit or a copy voids the mark, and such a file is never removed. Where the system has
//! no extended attributes, nothing is marked. Nor is a texture, since a model anywhere else may have come to use it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

const ATTRIBUTE: &str = "user.meshtool";

/// The names in each output folder, which a batch lists once.
#[derive(Default)]
pub struct Listings(Mutex<HashMap<PathBuf, Arc<BTreeSet<String>>>>);

impl Listings {
    fn of(&self, folder: &Path) -> Arc<BTreeSet<String>> {
        let list = || {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            Arc::new(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(folder.to_owned()).or_insert_with(list).clone()
    }
}

/// The marks of one output.
pub struct Marks {
    main: PathBuf,
    owner: String,
}

impl Marks {
    /// A series, such as the frames `a.0000.glb` and so on, is another output than `a.glb` with its parts.
    pub fn of(main: &Path, is_series: bool) -> Self {
        let name = main.file_name().unwrap_or_default().to_string_lossy();
        Self { main: main.to_owned(), owner: if is_series { format!("{name}/series") } else { name.into_owned() } }
    }

    /// Whether `file` was written for this output, and has not changed since.
    pub fn is_on(&self, file: &Path) -> bool {
        owner_of(file).is_some_and(|owner| owner == self.owner)
    }

    /// The files beside the output that have its mark.
    pub fn earlier_files(&self, listings: &Listings) -> Vec<PathBuf> {
        let prefix = format!("{}.", self.main.file_stem().unwrap_or_default().to_string_lossy());
        let names = listings.of(&self.main.with_file_name("."));
        let named_after_main = names.range(prefix.clone()..).take_while(|name| name.starts_with(&prefix));
        named_after_main.map(|name| self.main.with_file_name(name)).filter(|file| self.is_on(file)).collect()
    }

    /// Marks `files`, which have just been written.
    pub fn apply(&self, files: &[PathBuf]) {
        for file in files {
            if mesh_io::is_image_file(file).is_ok_and(|is_image| !is_image)
                && let Some(state) = state_of(file)
            {
                // A file without a mark is whole all the same. It only stays when it is outdated.
                drop(xattr::set(file, ATTRIBUTE, (state + &self.owner).as_bytes()));
            }
        }
    }
}

/// The size and the time of `file`, with which its mark starts.
fn state_of(file: &Path) -> Option<String> {
    let metadata = file.symlink_metadata().ok()?;
    let modified = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(format!("{:x} {:x} ", metadata.len(), modified.as_nanos()))
}

fn owner_of(file: &Path) -> Option<String> {
    let mark = String::from_utf8(xattr::get(file, ATTRIBUTE).ok()??).ok()?;
    mark.strip_prefix(&state_of(file)?).map(str::to_owned)
}
