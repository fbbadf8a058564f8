//! Records which task reads and which writes each file of a batch, so that no output replaces an input or another output.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use mesh_core::{Remedy, Setting};
use mesh_io::{Format, Roots};

use super::marks::Listings;
use super::paths::{Keys, PathText, key, resolve};
use crate::{Error, ErrorKind, Result};

/// What a file beside an input has to do with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    /// The input refers to it.
    Referenced,
    /// Left by an edit in place that was killed.
    Leftover,
    None,
}

#[derive(Default)]
pub struct Claims {
    pub keys: Keys,
    pub listings: Listings,
    entries: Mutex<Entries>,
    /// Each input, with the folders that its references may reach.
    inputs: Vec<(PathBuf, Roots)>,
    /// The files that the other inputs refer to, which need not be read to learn that.
    known_references: Vec<PathBuf>,
    /// The files that the inputs refer to, with how many do. Found only if an output is about to replace something.
    referenced: OnceLock<HashMap<PathBuf, usize>>,
}

#[derive(Default)]
struct Entries {
    read: HashSet<PathBuf>,
    /// Each output, with the index of the task that writes it.
    written: HashMap<PathBuf, usize>,
    /// For each folder looked into, how many of its glTF and OBJ files refer to each file.
    folder_users: HashMap<PathBuf, HashMap<PathBuf, usize>>,
}

impl Claims {
    pub fn new(keys: Keys) -> Self {
        Self { keys, ..Self::default() }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Marks a file as an input, whose references may reach into `roots`.
    pub fn protect(&mut self, input: &Path, roots: Roots) {
        self.protect_file(input);
        self.inputs.push((input.to_owned(), roots));
    }

    /// Marks files as inputs, whose references are known.
    pub fn protect_known<'a>(&mut self, inputs: impl Iterator<Item = &'a Path>, references: Vec<PathBuf>) {
        for input in inputs {
            self.protect_file(input);
        }
        self.known_references.extend(references);
    }

    /// Marks a file as an input that refers to no others.
    pub fn protect_file(&self, input: &Path) {
        let key = self.keys.of(input);
        self.entries().read.insert(key);
    }

    /// As [`claim`](Self::claim), for a file beside the main output, which must not be one that an input refers to.
    pub fn claim_part(&self, task: usize, part: &Path) -> Result<()> {
        if part.exists() && self.users(part) > 0 {
            return Err(replaces_input(part));
        }
        self.claim(task, part)
    }

    /// How many inputs refer to `file`.
    fn users(&self, file: &Path) -> usize {
        let count = || {
            let mut users = count_users(&self.inputs);
            for file in &self.known_references {
                *users.entry(self.keys.of(file)).or_default() += 1;
            }
            users
        };
        self.referenced.get_or_init(count).get(&self.keys.of(file)).copied().unwrap_or(0)
    }

    /// Lets `task` write `path`, unless that is an input or another task's output.
    pub fn claim(&self, task: usize, path: &Path) -> Result<()> {
        let key = self.keys.of(path);
        let mut entries = self.entries();
        if entries.read.contains(&key) {
            return Err(replaces_input(path));
        }
        if *entries.written.entry(key).or_insert(task) != task {
            return Err(Error::new(
                ErrorKind::OutputCollision,
                format!("another input is also written to '{}'", path.shown()),
            ));
        }
        Ok(())
    }

    /// Lets an edit in place replace `part`, if it is the input's and nothing else's.
    pub fn claim_in_place(&self, task: usize, part: &Path, relation: Relation) -> Result<()> {
        if !part.exists() {
            return self.claim(task, part);
        }
        let part = resolve(part);
        let folder = part.parent().unwrap_or(&part);
        let own_uses = usize::from(relation == Relation::Referenced);
        let is_alone_in_run = self.users(&part) <= own_uses;
        let mut entries = self.entries();
        let users = entries.folder_users.entry(folder.to_owned()).or_insert_with(|| count_users(&documents_in(folder)));
        if is_alone_in_run
            && relation != Relation::None
            && users.get(&key(&part)).is_none_or(|&count| count <= own_uses)
        {
            return Ok(());
        }
        let message = format!("writing '{}' would replace a file that is not this input's alone", part.shown());
        Err(Error::new(ErrorKind::ReplacesInput, message).with_remedy(Remedy::Use(Setting::OutputFolder)))
    }
}

fn replaces_input(path: &Path) -> Error {
    let message = format!("writing '{}' would replace an input", path.shown());
    Error::new(ErrorKind::ReplacesInput, message).with_remedy(Remedy::Use(Setting::InPlace))
}

/// The glTF and OBJ files in `folder`, and in its subfolders, from which a level of detail may refer to `../a.bin`.
fn documents_in(folder: &Path) -> Vec<(PathBuf, Roots)> {
    /// A deeper walk could take minutes from a folder such as the home folder.
    const DEEPEST: usize = 3;
    let files = walkdir::WalkDir::new(folder).max_depth(DEEPEST).into_iter().flatten().map(|entry| entry.into_path());
    let roots = Roots { given: Some(folder.to_owned()), ..Roots::default() };
    files
        .filter(|path| matches!(Format::of_path(path), Some(Format::Gltf | Format::Obj)))
        .map(|path| (path, roots.clone()))
        .collect()
}

fn count_users(inputs: &[(PathBuf, Roots)]) -> HashMap<PathBuf, usize> {
    let count = || {
        let mut users = HashMap::new();
        for (input, roots) in inputs {
            let files = Format::references(input, &mesh_io::Assets::new(input, roots.clone()));
            let keys: HashSet<PathBuf> = files.iter().map(|file| key(file)).collect();
            for file in keys {
                *users.entry(file).or_default() += 1;
            }
        }
        users
    };
    // A worker that waited on parallel work here could pick up another task, and wait on its own lock.
    std::thread::scope(|scope| scope.spawn(count).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
