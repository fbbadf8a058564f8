//! Turns the arguments into a list of files: folders, globs and lists are expanded, in an order that is the same on
//! every system.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use mesh_io::{Contents, Format};
use walkdir::WalkDir;

use super::Input;
use crate::{Error, ErrorKind};

/// Folders that are not looked into, such as those that outputs go to.
#[derive(Default)]
pub struct SkippedFolders(HashSet<PathBuf>);

impl SkippedFolders {
    /// Skips those of `folders` that exist.
    pub fn new(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(folders.into_iter().filter_map(|folder| folder.as_ref().canonicalize().ok()).collect())
    }

    fn contains(&self, folder: &Path) -> bool {
        !self.0.is_empty() && folder.canonicalize().is_ok_and(|folder| self.0.contains(&folder))
    }
}

/// Which files of a folder or a glob are inputs, where it has both meshes and files of collision shapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The meshes, since the collision files were probably cooked from them.
    Meshes,
    /// The collision files, and robots.
    Colliders,
    /// The robots, since the meshes are probably their parts.
    Robots,
    /// Every one.
    All,
}

/// What some arguments stand for.
pub struct Found {
    /// The files, in order. An argument that stands for none gives an input with an error.
    pub inputs: Vec<Input>,
    /// The folders that were looked into.
    pub folders: Vec<PathBuf>,
}

/// The files that `arguments` stand for: files, folders, globs, `@LIST` files, or `-` for standard input.
pub fn expand(arguments: &[PathBuf], skipped_folder: Option<&Path>, wanted: Wanted) -> Vec<Input> {
    find(arguments, &SkippedFolders::new(skipped_folder), wanted).inputs
}

/// As [`expand`], but skips any number of folders, and tells which were looked into.
pub fn find(arguments: &[PathBuf], skipped: &SkippedFolders, wanted: Wanted) -> Found {
    let mut expander = Expander { inputs: Vec::new(), folders: Vec::new(), wanted, skipped };
    for argument in arguments {
        match argument.to_str().and_then(|text| text.strip_prefix('@')) {
            Some(list) if !argument.exists() => expander.list(argument, list),
            _ => expander.argument(argument),
        }
    }
    // A TetGen pair is one input, even where a shell's glob names both files.
    let elements = expander.inputs.iter().filter(|input| has_extension(&input.path, "ele"));
    let pairs: HashSet<PathBuf> = elements.map(|input| input.path.with_extension("")).collect();
    expander.inputs.retain(|it| !(has_extension(&it.path, "node") && pairs.contains(&it.path.with_extension(""))));
    Found { inputs: expander.inputs, folders: expander.folders }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

struct Expander<'a> {
    inputs: Vec<Input>,
    folders: Vec<PathBuf>,
    wanted: Wanted,
    skipped: &'a SkippedFolders,
}

/// Whether `text` has a character that makes it a glob.
pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// macOS leaves a `._` file of metadata beside each file on other systems' disks.
pub fn is_metadata_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}

/// Whether a file that is found in a folder is an input. Clips and skeletons are not, since they belong to a mesh.
fn is_mesh_file(path: &Path) -> bool {
    let is_input = |format: Format| format.is_readable() && format.contents() != Contents::Companion;
    // The `.ele` stands for a TetGen pair; a `.node` alone is a list of points, or a Node.js library.
    Format::of_path(path).is_some_and(is_input) && !is_metadata_file(path) && !has_extension(path, "node")
}

/// The input that a line of a list names, if any. A `#` at the start or after a space starts a comment, unless it is
/// in quotes or a file of that name exists, such as `Wall #2.obj`.
fn path_in_line(line: &str) -> Option<PathBuf> {
    // The list may have been written on Windows.
    let portable =
        |name: &str| if Path::new(name).exists() { name.into() } else { PathBuf::from(name.replace('\\', "/")) };
    if let Some((name, rest)) = line.strip_prefix('"').and_then(|rest| rest.split_once('"'))
        && (rest.is_empty() || rest.trim_start().starts_with('#'))
    {
        return (!name.is_empty()).then(|| portable(name));
    }
    let hashes = || line.match_indices('#').map(|(at, _)| &line[..at]);
    let mut longest_first = [line].into_iter().chain(hashes().rev()).map(|name| portable(name.trim_end()));
    if line.contains('#')
        && let Some(existing) = longest_first.find(|path| path.exists())
    {
        // `parts#2/a.obj` with a typing error must not stand for all of `parts`.
        let rest = &line[existing.as_os_str().len()..];
        if !(existing.is_dir() && rest.starts_with('#')) {
            return Some(existing);
        }
    }
    let name = hashes().find(|name| name.is_empty() || name.ends_with(char::is_whitespace)).unwrap_or(line).trim_end();
    (!name.is_empty()).then(|| portable(name))
}

impl Expander<'_> {
    fn fail(&mut self, path: &Path, kind: ErrorKind, message: impl ToString) {
        let error = Some(Error::new(kind, message.to_string()));
        self.inputs.push(Input { path: path.to_owned(), relative: PathBuf::new(), found_in: None, error });
    }

    fn list(&mut self, argument: &Path, list: &str) {
        let mut bytes = Vec::new();
        let read = if list == "-" {
            std::io::stdin().read_to_end(&mut bytes)
        } else {
            std::fs::File::open(list).and_then(|mut it| it.read_to_end(&mut bytes))
        };
        if let Err(error) = read {
            return self.fail(argument, ErrorKind::Io, format!("the list cannot be read: {error}"));
        }
        let before = self.inputs.len();
        for line in mesh_io::decode_text(&bytes).split(['\n', '\r', '\0']) {
            if let Some(path) = path_in_line(line.trim()) {
                self.argument(&path);
            }
        }
        if self.inputs.len() == before {
            self.fail(argument, ErrorKind::NoMatch, "the list names no input");
        }
    }

    fn argument(&mut self, path: &Path) {
        let before = self.inputs.len();
        if path == Path::new("-") {
            self.inputs.push(Input { path: path.to_owned(), relative: "stdin".into(), found_in: None, error: None });
        } else if path.is_dir() {
            self.take_folder(path, path);
        } else if let Some(pattern) = path.to_str().filter(|text| has_wildcard(text) && !path.exists()) {
            self.glob(path, pattern);
        } else {
            self.inputs.push(Input::named(path.to_owned()));
        }
        let is_wanted = |input: &Input| {
            let format = Format::of_path(&input.path);
            let is_collision_file = format.is_some_and(|format| format.contents() == Contents::Colliders);
            let is_robot = format.is_some_and(Format::holds_joints);
            match self.wanted {
                Wanted::Meshes => !is_collision_file,
                Wanted::Colliders => is_collision_file || is_robot,
                Wanted::Robots => is_robot,
                Wanted::All => true,
            }
        };
        if self.inputs[before..].iter().any(is_wanted) {
            let found = self.inputs.split_off(before);
            self.inputs.extend(found.into_iter().filter(is_wanted));
        }
        if self.inputs.len() == before {
            self.fail(path, ErrorKind::NoMatch, "no mesh file was found there");
        }
    }

    fn take(&mut self, file: &Path, root: &Path) {
        let relative = file.strip_prefix(root).unwrap_or(file).to_owned();
        self.inputs.push(Input { path: file.to_owned(), relative, found_in: Some(root.to_owned()), error: None });
    }

    fn take_folder(&mut self, folder: &Path, root: &Path) {
        self.walk(folder, folder, usize::MAX, &mut |this, entry, is_folder| {
            if !is_folder && is_mesh_file(entry) {
                this.take(entry, root);
            }
        });
    }

    fn glob(&mut self, path: &Path, text: &str) {
        let root: PathBuf =
            path.components().take_while(|part| !has_wildcard(&part.as_os_str().to_string_lossy())).collect();
        let parts: Vec<_> =
            path.components().skip(root.components().count()).map(|it| it.as_os_str().to_string_lossy()).collect();
        let matcher = match globset::GlobBuilder::new(&parts.join("/")).literal_separator(true).build() {
            Ok(glob) => glob.compile_matcher(),
            Err(error) => {
                return self.fail(
                    path,
                    ErrorKind::NoMatch,
                    format!("it is neither a file nor a glob: {}", error.kind()),
                );
            }
        };
        // A pattern that spells out an extension asks for those files, whatever they are.
        let names_extension = path.extension().is_some_and(|it| !it.to_string_lossy().contains(['*', '?']));
        let depth = if text.contains("**") { usize::MAX } else { parts.len() };
        let folder = if root.as_os_str().is_empty() { Path::new(".") } else { &root };
        if !folder.is_dir() {
            return;
        }
        self.walk(folder, &root, depth, &mut |this, entry, is_folder| {
            if !matcher.is_match(entry.strip_prefix(&root).unwrap_or(entry)) {
                return;
            }
            if !is_folder && (names_extension || is_mesh_file(entry)) {
                this.take(entry, &root);
            } else if is_folder && depth != usize::MAX {
                this.take_folder(entry, &root);
            }
        });
    }

    /// Visits what lies under `folder`, spelled as under `shown_as`, and says whether it is a folder. Links to folders
    /// are not followed.
    fn walk(&mut self, folder: &Path, shown_as: &Path, depth: usize, visit: &mut dyn FnMut(&mut Self, &Path, bool)) {
        let skipped = self.skipped;
        let is_output = |entry: &walkdir::DirEntry| entry.file_type().is_dir() && skipped.contains(entry.path());
        self.folders.push(folder.to_owned());
        // Siblings differ only in their names, and whole paths are compared without being taken apart.
        let by_name = |a: &walkdir::DirEntry, b: &walkdir::DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by(by_name);
        for entry in entries.into_iter().filter_entry(|entry| !is_output(entry)) {
            match entry {
                // Opening a named pipe would wait for ever.
                Ok(entry)
                    if !(entry.file_type().is_file() || entry.file_type().is_dir() || entry.path_is_symlink()) => {}
                Ok(entry) => {
                    let path = shown_as.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
                    if entry.file_type().is_dir() && entry.depth() < depth {
                        self.folders.push(path.clone());
                    }
                    visit(self, &path, entry.file_type().is_dir() || (entry.path_is_symlink() && path.is_dir()));
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.fail(&path, ErrorKind::Io, std::io::Error::from(error));
                }
            }
        }
    }
}
