//! Turns the arguments into a list of files: folders, globs and lists are expanded, in an order that is the same on
//! every system.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::formats::Format;
use crate::problem::Problem;

pub struct Input {
    /// As the user would write it; `-` for standard input.
    pub path: PathBuf,
    /// Where it goes under an output folder.
    pub relative: PathBuf,
    /// The folder that it was found in, if one was given.
    pub root: Option<PathBuf>,
    /// Why it cannot be processed.
    pub problem: Option<Problem>,
}

impl Input {
    /// A file that was named, rather than found.
    pub fn named(path: PathBuf) -> Self {
        Self { relative: path.file_name().unwrap_or_default().into(), path, root: None, problem: None }
    }

    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }
}

/// Folders that are not looked into.
pub struct Skipped(HashSet<PathBuf>);

impl Skipped {
    pub fn folders(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(folders.into_iter().filter_map(|folder| folder.as_ref().canonicalize().ok()).collect())
    }

    fn holds(&self, folder: &Path) -> bool {
        !self.0.is_empty() && folder.canonicalize().is_ok_and(|folder| self.0.contains(&folder))
    }
}

pub struct Found {
    pub inputs: Vec<Input>,
    /// Those that were looked into.
    pub folders: Vec<PathBuf>,
}

/// Cooked files count in a folder or a glob that has no others, or always `with_shapes`.
pub fn expand(arguments: &[PathBuf], output_folder: Option<&Path>, with_shapes: bool) -> Vec<Input> {
    find(arguments, &Skipped::folders(output_folder), with_shapes).inputs
}

/// As [`expand`], with more to skip and more to tell.
pub fn find(arguments: &[PathBuf], skipped: &Skipped, with_shapes: bool) -> Found {
    let mut expander = Expander { inputs: Vec::new(), folders: Vec::new(), with_shapes, skipped };
    for argument in arguments {
        match argument.to_str().and_then(|text| text.strip_prefix('@')).filter(|_| !argument.exists()) {
            Some(list) => expander.list(argument, list),
            None => expander.argument(argument),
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
    with_shapes: bool,
    skipped: &'a Skipped,
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

fn is_mesh_file(path: &Path) -> bool {
    // macOS leaves a `._` file of metadata beside each file on other systems' disks.
    let is_metadata = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    // The `.ele` stands for a TetGen pair; a `.node` alone is a list of points, or a Node.js library.
    Format::of_path(path).is_some_and(Format::is_taken_from_folders) && !is_metadata && !has_extension(path, "node")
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
    fn fail(&mut self, path: &Path, code: &'static str, message: impl ToString) {
        let problem = Some(Problem::new(code, message.to_string()));
        self.inputs.push(Input { path: path.to_owned(), relative: PathBuf::new(), root: None, problem });
    }

    fn list(&mut self, argument: &Path, list: &str) {
        let mut bytes = Vec::new();
        let read = if list == "-" {
            std::io::stdin().read_to_end(&mut bytes)
        } else {
            std::fs::File::open(list).and_then(|mut it| it.read_to_end(&mut bytes))
        };
        if let Err(error) = read {
            return self.fail(argument, "io", format!("the list cannot be read: {error}"));
        }
        let before = self.inputs.len();
        for line in mesh_io::decode_text(&bytes).split(['\n', '\r', '\0']) {
            if let Some(path) = path_in_line(line.trim()) {
                self.argument(&path);
            }
        }
        if self.inputs.len() == before {
            self.fail(argument, "no-match", "the list names no input");
        }
    }

    fn argument(&mut self, path: &Path) {
        let before = self.inputs.len();
        if path == Path::new("-") {
            self.inputs.push(Input { path: path.to_owned(), relative: "stdin".into(), root: None, problem: None });
        } else if path.is_dir() {
            self.take_folder(path, path);
        } else if let Some(pattern) = path.to_str().filter(|text| has_wildcard(text) && !path.exists()) {
            self.glob(path, pattern);
        } else {
            self.inputs.push(Input::named(path.to_owned()));
        }
        let holds_shapes = |input: &Input| Format::of_path(&input.path).is_some_and(Format::holds_shapes);
        if !self.with_shapes && !self.inputs[before..].iter().all(holds_shapes) {
            self.inputs.extract_if(before.., |input| holds_shapes(input)).for_each(drop);
        }
        if self.inputs.len() == before {
            self.fail(path, "no-match", "no mesh file was found there");
        }
    }

    fn take(&mut self, file: &Path, root: &Path) {
        let relative = file.strip_prefix(root).unwrap_or(file).to_owned();
        self.inputs.push(Input { path: file.to_owned(), relative, root: Some(root.to_owned()), problem: None });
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
                return self.fail(path, "no-match", format!("it is neither a file nor a glob: {}", error.kind()));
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
        let is_output = |entry: &walkdir::DirEntry| entry.file_type().is_dir() && skipped.holds(entry.path());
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
                    self.folders.extend((entry.file_type().is_dir() && entry.depth() < depth).then(|| path.clone()));
                    visit(self, &path, entry.file_type().is_dir() || (entry.path_is_symlink() && path.is_dir()));
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.fail(&path, "io", std::io::Error::from(error));
                }
            }
        }
    }
}
