//! Who reads and who writes each file of a run, so that no output replaces an input or another output.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use mesh_io::Roots;
use rayon::prelude::*;

use crate::path_text::PathText;
use crate::problem::Problem;
use crate::staging::marks::Listings;

/// `path`, absolute and with links resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved =
        absolute.ancestors().find_map(|start| Some((start.canonicalize().ok()?, absolute.strip_prefix(start).ok()?)));
    let Some((mut resolved, rest)) = resolved else { return absolute };
    for part in rest.components() {
        match part {
            std::path::Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

/// The same for all spellings of one file.
pub fn key(path: &Path) -> PathBuf {
    fold_case(resolve(path))
}

fn fold_case(resolved: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { resolved.to_string_lossy().to_lowercase().into() } else { resolved }
}

/// `path`, relative to the working directory if it is an absolute one that lies under it.
pub fn shortened(path: &Path) -> PathBuf {
    let here = path.is_absolute().then(|| resolve(Path::new(".")));
    let rest = here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    rest.components().filter(|part| *part != std::path::Component::CurDir).collect()
}

/// Gives each path its [`key`], and asks the file system as little as it can.
#[derive(Default)]
pub struct Keys {
    known: HashMap<PathBuf, PathBuf>,
    folders: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Keys {
    /// Works out those of `paths` at once, on all threads.
    pub fn knowing(paths: Vec<&Path>) -> Self {
        let mut keys = Self::default();
        let known: Vec<_> = paths.par_iter().with_min_len(64).map(|&path| (path.to_owned(), keys.of(path))).collect();
        keys.known.extend(known);
        keys
    }

    pub fn of(&self, path: &Path) -> PathBuf {
        match (self.known.get(path), path.parent().zip(path.file_name())) {
            (Some(known), _) => known.clone(),
            (None, Some((folder, name))) if !path.is_symlink() => fold_case(self.folder(folder).join(name)),
            (None, _) => key(path),
        }
    }

    /// As [`resolve`].
    pub fn folder(&self, folder: &Path) -> PathBuf {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        folders.entry(folder.to_owned()).or_insert_with(|| resolve(&Path::new(".").join(folder))).clone()
    }
}

/// What a file beside an input has to do with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Tie {
    Used,
    /// Left by an edit in place that was killed.
    Leftover,
    Foreign,
}

#[derive(Default)]
pub struct Ledger {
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
    /// With the task that writes it.
    written: HashMap<PathBuf, usize>,
    /// For each folder looked into, how many of its glTF and OBJ files refer to each file.
    folder_users: HashMap<PathBuf, HashMap<PathBuf, usize>>,
}

impl Ledger {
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
        inputs.for_each(|input| self.protect_file(input));
        self.known_references.extend(references);
    }

    /// Marks a file as an input that refers to no others.
    pub fn protect_file(&self, input: &Path) {
        let key = self.keys.of(input);
        self.entries().read.insert(key);
    }

    /// As [`claim`](Self::claim), for a file beside the main output, which must not be one that an input refers to.
    pub fn claim_part(&self, task: usize, part: &Path) -> Result<(), Problem> {
        if part.exists() && self.users(part) > 0 {
            return Err(replaces_input(part));
        }
        self.claim(task, part)
    }

    fn users(&self, file: &Path) -> usize {
        let count = || {
            let mut users = count_users(&self.inputs);
            self.known_references.iter().for_each(|file| *users.entry(self.keys.of(file)).or_default() += 1);
            users
        };
        self.referenced.get_or_init(count).get(&self.keys.of(file)).copied().unwrap_or(0)
    }

    /// Lets `task` write `path`, unless that is an input or another task's output.
    pub fn claim(&self, task: usize, path: &Path) -> Result<(), Problem> {
        let key = self.keys.of(path);
        let mut entries = self.entries();
        if entries.read.contains(&key) {
            return Err(replaces_input(path));
        }
        if *entries.written.entry(key).or_insert(task) != task {
            return Err(Problem::new(
                "output-collision",
                format!("another input is also written to '{}'", path.shown()),
            ));
        }
        Ok(())
    }

    /// Lets an edit in place replace `part`, if it is the input's and nothing else's.
    pub fn claim_in_place(&self, task: usize, part: &Path, tie: Tie) -> Result<(), Problem> {
        if !part.exists() {
            return self.claim(task, part);
        }
        let part = resolve(part);
        let folder = part.parent().unwrap_or(&part);
        let own_uses = usize::from(tie == Tie::Used);
        let is_alone_in_run = self.users(&part) <= own_uses;
        let mut entries = self.entries();
        let users = entries.folder_users.entry(folder.to_owned()).or_insert_with(|| count_users(&documents_in(folder)));
        if is_alone_in_run && tie != Tie::Foreign && users.get(&key(&part)).is_none_or(|&count| count <= own_uses) {
            return Ok(());
        }
        let message =
            format!("writing '{}' would replace a file that is not this input's alone; use --out-dir", part.shown());
        Err(Problem::new("replaces-input", message))
    }
}

fn replaces_input(path: &Path) -> Problem {
    Problem::new(
        "replaces-input",
        format!("writing '{}' would replace an input; only --in-place does that", path.shown()),
    )
}

/// The glTF and OBJ files in `folder`, and in its subfolders, from which a level of detail may refer to `../a.bin`.
fn documents_in(folder: &Path) -> Vec<(PathBuf, Roots)> {
    /// A deeper walk could take minutes from a folder such as the home folder.
    const DEEPEST: usize = 3;
    let files = walkdir::WalkDir::new(folder).max_depth(DEEPEST).into_iter().flatten().map(|entry| entry.into_path());
    let roots = Roots { given: Some(folder.to_owned()), ..Roots::default() };
    files
        .filter(|path| matches!(mesh_io::Format::of_path(path), Some(mesh_io::Format::Gltf | mesh_io::Format::Obj)))
        .map(|path| (path, roots.clone()))
        .collect()
}

fn count_users(inputs: &[(PathBuf, Roots)]) -> HashMap<PathBuf, usize> {
    let count = || {
        let mut users = HashMap::new();
        for (input, roots) in inputs {
            let files = mesh_io::Format::references(input, &mesh_io::Assets::new(input, roots.clone()));
            let keys: HashSet<PathBuf> = files.iter().map(|file| key(file)).collect();
            keys.into_iter().for_each(|file| *users.entry(file).or_default() += 1);
        }
        users
    };
    // A worker that waited on parallel work here could pick up another task, and wait on its own lock.
    std::thread::scope(|scope| scope.spawn(count).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
