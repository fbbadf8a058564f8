//! Tells Make and Ninja which files each output was made from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mesh_core::ErrorContext;

use crate::files::{self, PathText};
use crate::{Error, ErrorKind, Outcome, Result};

/// The program that is to read a depfile. The two differ only for names with `%`, `=`, `;` or `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepfileFormat {
    /// GNU Make.
    #[default]
    Make,
    /// Ninja.
    Ninja,
}

/// Collects the rules of a run, and writes them at its end.
pub struct Depfile {
    /// Absolute, since a build changes the working directory.
    path: PathBuf,
    target: Option<PathBuf>,
    format: DepfileFormat,
    /// The file of a build. Everything depends on it, and the paths of outcomes are relative to it.
    project: Option<PathBuf>,
    rules: Vec<(PathBuf, Vec<PathBuf>)>,
    /// Whether its own path is among the files that were read or written.
    collides: bool,
}

impl Depfile {
    /// A depfile at `path`. With a `target`, that is its one target, which then also depends on the outputs. With a
    /// `project` file, everything depends on that, and the paths of outcomes are relative to its folder.
    pub fn new(path: &Path, target: Option<PathBuf>, format: DepfileFormat, project: Option<&Path>) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let collides = project.is_some_and(|project| files::key(project) == files::key(&path));
        Ok(Self { path, target, format, project: project.map(Path::to_owned), rules: Vec::new(), collides })
    }

    /// Adds the rule for one input.
    pub fn add(&mut self, outcome: &Outcome) {
        let Some(main) = outcome.outputs.first() else { return };
        let is_this =
            |path: &PathBuf| path.file_name() == self.path.file_name() && files::key(path) == files::key(&self.path);
        self.collides |= outcome.dependencies.files.iter().chain(&outcome.outputs).any(is_this);
        let folder = self.project.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let target = self.target.clone().unwrap_or_else(|| folder.join(main));
        // To Make a missing file is an error, and to Ninja a reason to run every time.
        let read = outcome.dependencies.files.iter().filter(|path| path.is_file());
        let written = if self.target.is_some() { &outcome.outputs[..] } else { &[] };
        let mut seen = BTreeSet::from([target.clone()]);
        let prerequisites = read.chain(written).map(|path| folder.join(path)).chain(self.project.clone());
        self.rules.push((target, prerequisites.filter(|path| seen.insert(path.clone())).collect()));
    }

    /// Writes the rules that were added.
    pub fn write(self) -> Result<()> {
        if self.collides {
            let message = format!("the depfile '{}' would replace an input or an output", self.path.shown());
            return Err(Error::new(ErrorKind::OutputCollision, message));
        }
        let mut text = Vec::new();
        for (target, prerequisites) in &self.rules {
            self.spell(target, Role::Output, &mut text)?;
            text.push(b':');
            for prerequisite in prerequisites {
                text.push(b' ');
                self.spell(prerequisite, Role::Input, &mut text)?;
            }
            text.push(b'\n');
        }
        // With an empty rule of its own, a file that was deleted is no error to Make.
        let prerequisites: BTreeSet<&PathBuf> =
            self.rules.iter().flat_map(|(_, prerequisites)| prerequisites).collect();
        for prerequisite in prerequisites {
            self.spell(prerequisite, Role::Input, &mut text)?;
            text.extend(b":\n");
        }
        files::write_file(&self.path, &text).with_context(|| format!("'{}' cannot be written", self.path.shown()))
    }

    /// Appends `path` as compilers spell it in such files, and for Make with its other special characters defused.
    fn spell(&self, path: &Path, role: Role, text: &mut Vec<u8>) -> Result<()> {
        let bytes = path.as_os_str().as_encoded_bytes();
        let is_nameable = !bytes.iter().any(u8::is_ascii_control) && !bytes.ends_with(b"\\");
        if !is_nameable {
            return Err(Error::cannot_hold(format!("a depfile cannot name '{}'", path.shown())));
        }
        let for_make = self.format == DepfileFormat::Make;
        let has_wildcard = bytes.contains(&b'%') || bytes.contains(&b'|');
        let mut backslashes = 0;
        for (at, &byte) in bytes.iter().enumerate() {
            let byte = if cfg!(windows) && byte == b'\\' { b'/' } else { byte };
            match byte {
                b' ' => text.extend(std::iter::repeat_n(b'\\', backslashes + 1).chain([byte])),
                b':' if cfg!(windows) && at == 1 => text.push(byte),
                b'#' | b':' => text.extend([b'\\', byte]),
                b'$' => text.extend(b"$$"),
                // Make looks for a recipe twice, and takes off a level of backslashes each time.
                b';' if for_make => text.extend(br"\\\;"),
                // It looks for an assignment before it expands functions, and knows no escape there.
                b'=' if for_make => text.extend(b"$(strip =)"),
                // An input is both a prerequisite and a target. Make escapes these two differently in each place,
                // and Ninja rejects a file with two spellings. A wildcard is right in both places.
                b'%' | b'|' if for_make && role == Role::Input => text.push(b'?'),
                // Beside a wildcard, a bracket would open a set of characters.
                b'[' if for_make && role == Role::Input && has_wildcard => text.push(b'?'),
                b'%' if for_make => text.extend(br"\%"),
                // "&:" would group the targets.
                b'&' if at + 1 == bytes.len() => text.extend(b"& "),
                _ => text.push(byte),
            }
            backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Output,
    Input,
}
