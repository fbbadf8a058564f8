//! Writes an output's files out of sight, and gives them their names together once all are whole.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mesh_io::SharedTextures;

use super::comparison::{Change, Comparison, Effect};
use super::paths::{Keys, PathText, resolve};
use super::temporary::{self, Temporary};

/// How many whole files of one output may each hold a file descriptor.
const MOST_OPEN: usize = 8;

const BUFFER_SIZE: usize = 64 << 10;

/// What the parts of a stand-in have in their names, after the stem.
const INTERIM: &str = "meshtool-interim";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Write,
    /// As `Write`, where the main file is the input, and so must exist at every moment.
    WriteInPlace,
    /// Writes nothing, and finds what would change.
    Check,
}

/// The files of one output, from the first byte until they are committed.
pub struct Staging {
    mode: Mode,
    main: PathBuf,
    resolved_folder: PathBuf,
    /// The file that a writer takes for the main one, and its stem.
    current: PathBuf,
    stem: String,
    targets: Vec<PathBuf>,
    /// The same paths, for looking one up.
    target_set: HashSet<PathBuf>,
    /// A temporary file for each target; none in [`Mode::Check`].
    staged: Vec<Temporary>,
    /// Files of an earlier run that the new ones make obsolete.
    obsolete: BTreeSet<PathBuf>,
    /// See [`Staging::stand_in`].
    stand_in: Option<Box<Staging>>,
    shared_textures: Option<SharedTextures>,
    changes: Vec<Change>,
    writing: Option<BufWriter<File>>,
    comparing: Option<Comparison>,
}

pub struct Committed {
    /// The files that were written, the main one first.
    pub outputs: Vec<PathBuf>,
    /// What a check found.
    pub changes: Vec<Change>,
}

/// Writes one file, which is old or new at every moment, and never half written.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut staging = Staging::new(path, Mode::Write, &Keys::default());
    staging.create(path.to_owned())?.write_all(bytes)?;
    staging.commit().map(drop)
}

/// What a stand-in for `main` calls `part`, which may be that name already; `None` if that is not named after `main`.
pub fn interim_name(main: &Path, part: &Path) -> Option<PathBuf> {
    let stem = main.file_stem()?.to_string_lossy();
    let suffix = part.file_name()?.to_str()?.strip_prefix(&format!("{stem}."))?;
    let suffix = suffix.strip_prefix(&format!("{INTERIM}.")).unwrap_or(suffix);
    Some(part.with_file_name(format!("{stem}.{INTERIM}.{suffix}")))
}

impl Staging {
    pub fn new(main: &Path, mode: Mode, keys: &Keys) -> Self {
        Self {
            mode,
            main: main.to_owned(),
            resolved_folder: keys.folder(&main.with_file_name(".")),
            current: main.to_owned(),
            stem: main.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            targets: Vec::new(),
            target_set: HashSet::new(),
            staged: Vec::new(),
            obsolete: BTreeSet::new(),
            stand_in: None,
            shared_textures: None,
            changes: Vec::new(),
            writing: None,
            comparing: None,
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Has the main file and its parts use one copy of each texture.
    pub fn share_textures(&mut self) {
        self.shared_textures.get_or_insert_default();
    }

    /// Makes `STEM.name.EXT` the main file of what is written next.
    pub fn begin_part(&mut self, name: &str) {
        self.stem = format!("{}.{name}", self.main.file_stem().unwrap_or_default().to_string_lossy());
        let extension = self.main.extension().map(|it| format!(".{}", it.to_string_lossy())).unwrap_or_default();
        self.current = self.main.with_file_name(self.stem.clone() + &extension);
    }

    /// Where the staged files will be.
    pub fn targets(&self) -> impl Iterator<Item = &PathBuf> {
        self.targets.iter()
    }

    pub fn has_target(&self, file: &Path) -> bool {
        self.target_set.contains(file)
    }

    /// Each target, with what it is to hold.
    pub fn contents(&mut self) -> io::Result<impl Iterator<Item = (&PathBuf, io::Result<File>)>> {
        self.close()?;
        Ok(self.targets.iter().zip(self.staged.iter().map(Temporary::open)))
    }

    /// Whether the commit would alter one of `files`, whose paths are resolved.
    pub fn would_alter(&mut self, files: &HashSet<PathBuf>) -> io::Result<bool> {
        self.close()?;
        for (target, staged) in self.targets.iter().zip(&self.staged) {
            if files.contains(&resolve(target)) {
                let mut comparison = Comparison::with(target)?;
                io::copy(&mut staged.open()?, &mut comparison)?;
                if comparison.finish()?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A place to write the main file again, with its parts under other names. No file system replaces two files in
    /// one step, so this copy takes the input's place while the input's parts are replaced.
    pub fn stand_in(&mut self, keys: &Keys) -> &mut Self {
        let stem = format!("{}.{INTERIM}", self.main.file_stem().unwrap_or_default().to_string_lossy());
        self.stand_in.insert(Box::new(Self { stem, ..Self::new(&self.main, self.mode, keys) }))
    }

    /// Has `file` removed with the commit, unless it is staged anew.
    pub fn remove_on_commit(&mut self, file: PathBuf) {
        if !self.has_target(&file) {
            self.obsolete.insert(file);
        }
    }

    /// Ends the file that is being written or compared.
    fn close(&mut self) -> io::Result<()> {
        if let Some(comparison) = self.comparing.take()
            && let Some(effect) = comparison.finish()?
            && let Some(path) = self.targets.last()
        {
            self.changes.push(Change { path: path.clone(), effect });
        }
        if let Some(mut file) = self.writing.take() {
            file.flush()?;
        }
        if let Some([.., last]) = self.staged.get_mut(MOST_OPEN..) {
            last.release_descriptor()?;
        }
        Ok(())
    }

    /// Stages a file in any folder.
    pub fn create(&mut self, target: PathBuf) -> io::Result<&mut dyn Write> {
        self.close()?;
        let old = target.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other(format!("'{}' is in the way, and is not a file", target.shown())));
        }
        self.target_set.insert(target.clone());
        if self.mode == Mode::Check {
            let comparison = Comparison::with(&target)?;
            self.targets.push(target);
            return Ok(self.comparing.insert(comparison));
        }
        let folder = if target.parent() == self.main.parent() {
            self.resolved_folder.clone()
        } else {
            resolve(&target.with_file_name("."))
        };
        if old.is_none() && !folder.is_dir() {
            fs::create_dir_all(&folder)?;
        }
        let (temporary, file) = Temporary::create(folder)?;
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        self.targets.push(target);
        self.staged.push(temporary);
        Ok(self.writing.insert(BufWriter::with_capacity(BUFFER_SIZE, file)))
    }

    /// Ends the writing, and puts the main file first.
    fn finish(&mut self) -> io::Result<()> {
        self.close()?;
        if let Some(main) = self.targets.iter().position(|target| *target == self.main) {
            self.targets[..=main].rotate_right(1);
            if let Some(staged) = self.staged.get_mut(..=main) {
                staged.rotate_right(1);
            }
        }
        Ok(())
    }

    /// Gives the files their names, the main one last.
    pub fn commit(mut self) -> io::Result<Committed> {
        self.finish()?;
        if self.mode == Mode::Check {
            self.changes.extend(self.obsolete.into_iter().map(|path| Change { path, effect: Effect::Removed }));
            return Ok(Committed { outputs: self.targets, changes: self.changes });
        }
        let _uninterrupted = (self.staged.len() + self.obsolete.len() > 1).then(temporary::defer_interrupts);
        if let Some(mut stand_in) = self.stand_in.take() {
            stand_in.finish()?;
            stand_in.give_names()?;
            for file in stand_in.targets {
                self.remove_on_commit(file);
            }
        }
        self.give_names()?;
        for file in &self.obsolete {
            // One file may be listed under two spellings of its path.
            match fs::remove_file(file) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(Committed { outputs: self.targets, changes: Vec::new() })
    }

    fn give_names(&mut self) -> io::Result<()> {
        if self.staged.len() > 1 && self.targets[0] == self.main {
            // Build tools take a file that is older than its parts for outdated.
            drop(self.staged[0].open().and_then(|file| file.set_modified(SystemTime::now())));
            // Killed between two renames, this leaves no main file rather than an old one among new parts.
            if self.mode == Mode::Write {
                drop(fs::remove_file(&self.main));
            }
        }
        let mut files = self.staged.drain(..).zip(&self.targets).rev();
        files.try_for_each(|(temporary, target)| temporary.keep_as(target.file_name().unwrap_or_default()))
    }
}

impl mesh_io::Sink for Staging {
    fn main(&mut self) -> io::Result<&mut dyn Write> {
        self.create(self.current.clone())
    }

    fn part(&mut self, suffix: &str) -> io::Result<&mut dyn Write> {
        self.create(self.main.with_file_name(format!("{}.{suffix}", self.stem)))
    }

    fn location(&self) -> Option<(&Path, &str)> {
        Some((&self.resolved_folder, &self.stem))
    }

    fn shared_textures(&mut self) -> Option<&mut SharedTextures> {
        self.shared_textures.as_mut()
    }
}
