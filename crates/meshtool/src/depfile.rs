//! Tells Make and Ninja which files each output was made from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::flags::{DepfileFlags, DepfileFormat};
use crate::job::Outcome;
use crate::path_text::PathText;
use crate::{ledger, staging};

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
    pub fn new(flags: &DepfileFlags, project: Option<&Path>) -> Result<Option<Self>> {
        let Some(path) = flags.depfile.as_ref().map(std::path::absolute).transpose()? else { return Ok(None) };
        let collides = project.is_some_and(|project| ledger::key(project) == ledger::key(&path));
        let (target, project) = (flags.depfile_target.clone(), project.map(Path::to_owned));
        let format = flags.depfile_format.unwrap_or(DepfileFormat::Make);
        Ok(Some(Self { path, target, format, project, rules: Vec::new(), collides }))
    }

    pub fn add(&mut self, outcome: &Outcome) {
        let Some(main) = outcome.outputs.first() else { return };
        let is_this =
            |path: &PathBuf| path.file_name() == self.path.file_name() && ledger::key(path) == ledger::key(&self.path);
        self.collides |= outcome.consulted.files.iter().chain(&outcome.outputs).any(is_this);
        let folder = self.project.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let target = self.target.clone().unwrap_or_else(|| folder.join(main));
        // To Make a missing file is an error, and to Ninja a reason to run every time.
        let read = outcome.consulted.files.iter().filter(|path| path.is_file());
        let written = outcome.outputs.iter().filter(|_| self.target.is_some());
        let mut seen = BTreeSet::from([target.clone()]);
        let needs = read.chain(written).map(|path| folder.join(path)).chain(self.project.clone());
        self.rules.push((target, needs.filter(|path| seen.insert(path.clone())).collect()));
    }

    pub fn write(self) -> Result<()> {
        ensure!(!self.collides, "the depfile '{}' would replace an input or an output", self.path.shown());
        let mut text = Vec::new();
        for (target, needs) in &self.rules {
            self.spell(target, Role::Output, &mut text)?;
            text.push(b':');
            for need in needs {
                text.push(b' ');
                self.spell(need, Role::Input, &mut text)?;
            }
            text.push(b'\n');
        }
        // With an empty rule of its own, a file that was deleted is no error to Make.
        let needs: BTreeSet<&PathBuf> = self.rules.iter().flat_map(|(_, needs)| needs).collect();
        for need in needs {
            self.spell(need, Role::Input, &mut text)?;
            text.extend(b":\n");
        }
        staging::write_file(&self.path, &text).with_context(|| format!("'{}' cannot be written", self.path.shown()))
    }

    /// Appends `path` as compilers spell it in such files, and for Make with its other special characters defused.
    fn spell(&self, path: &Path, role: Role, text: &mut Vec<u8>) -> Result<()> {
        let bytes = path.as_os_str().as_encoded_bytes();
        let is_nameable = !bytes.iter().any(u8::is_ascii_control) && !bytes.ends_with(b"\\");
        ensure!(is_nameable, "a depfile cannot name '{}'", path.shown());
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
