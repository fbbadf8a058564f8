//! Finds the files that an input refers to, and keeps references within bounds.
//!
//! An input may come from anyone, and what it refers to is copied into the output. So a reference never reaches the
//! network, and reaches a file only where `bounds` allows. `search` finds textures whose paths are stale, and
//! `packages` the files of a robot.

mod bounds;
mod folders;
mod packages;
mod search;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use mesh_core::{Remedy, Setting};

use crate::text::path_excerpt;
use crate::{Error, ErrorKind, Result};
use bounds::Bounds;
pub use folders::Folders;

/// The folders that an input's references may reach, besides its own.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    /// The folder that the user gave, and that the input was found in.
    pub given: Option<PathBuf>,
    /// Folders that the user named for assets. They are also searched for missing textures, at any depth.
    pub assets: Vec<PathBuf>,
    /// The folder of each ROS package that the user named.
    pub packages: Vec<(String, PathBuf)>,
    /// The working directory. Only images and a robot's meshes are read from it, only for an input under it, and not if
    /// it is the root of the file system or the home folder.
    pub working: Option<PathBuf>,
    /// Cached folder listings. The inputs of a batch share them, so that each folder is listed
    /// once.
    pub folders: Arc<Folders>,
}

/// What a reference is meant to lead to.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Image,
    /// A mesh of a robot. Its reader checks that it is one.
    Mesh,
    /// A buffer, a material library, or the other file of a pair.
    Data,
}

/// Why a reference was not followed.
#[derive(Clone, Copy, PartialEq)]
enum Refusal {
    Network,
    Missing,
    OutOfBounds,
    Hidden,
    NotAnImage,
}

/// Follows the references of one input, and remembers where they led.
#[derive(Debug, Default)]
pub struct Assets {
    input: Option<PathBuf>,
    roots: Roots,
    /// Worked out when first needed, since most inputs refer to nothing.
    bounds: OnceLock<Bounds>,
    log: Mutex<Log>,
}

#[derive(Debug, Default)]
struct Log {
    found: Vec<PathBuf>,
    consulted: Vec<PathBuf>,
    searched: Vec<String>,
}

impl Assets {
    /// Refuses every reference.
    pub fn none() -> Self {
        Self::default()
    }

    /// References are relative to the folder of `input`, and may also reach into `roots`.
    pub fn new(input: &Path, roots: Roots) -> Self {
        Self { input: Some(input.to_owned()), roots, ..Self::default() }
    }

    /// The files that references have led to, with links resolved.
    pub fn found(&self) -> Vec<PathBuf> {
        self.log().found.clone()
    }

    /// The paths whose content or absence affected the read, as the references spell them.
    /// Incremental builds watch these.
    pub fn consulted(&self) -> Vec<PathBuf> {
        self.log().consulted.clone()
    }

    /// The texture references that folders were searched for. The result of a read also depends on the
    /// [`candidates`](Self::candidates) for each.
    pub fn searched(&self) -> Vec<String> {
        self.log().searched.clone()
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn bounds(&self) -> &Bounds {
        self.bounds.get_or_init(|| match &self.input {
            Some(input) => Bounds::new(input, self.folder(), &self.roots),
            None => Bounds::default(),
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.input.as_deref().and_then(Path::parent).filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    pub(crate) fn input_stem(&self) -> Option<String> {
        Some(self.input.as_deref()?.file_stem()?.to_string_lossy().into_owned())
    }

    pub(crate) fn input_has_extension(&self, extension: &str) -> bool {
        self.input.as_deref().and_then(Path::extension).is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    /// The buffer or library at `reference`, relative to the input.
    pub(crate) fn find_data(&self, reference: &str) -> Result<PathBuf> {
        self.follow(self.folder(), reference, Kind::Data).map_err(|refusal| explain(reference, refusal, Kind::Data))
    }

    /// As [`find_data`](Self::find_data), for a path that may be valid only on the artist's
    /// machine.
    pub(crate) fn find_moved_data(&self, reference: &str) -> Result<PathBuf> {
        self.follow_or_shorten(self.folder(), reference, Kind::Data)
            .map_err(|refusal| explain(reference, refusal, Kind::Data))
    }

    /// The image at `reference`, relative to `folder`; or else the one image that a search finds for it.
    pub(crate) fn find_texture(&self, folder: &Path, reference: &str) -> Result<PathBuf> {
        let refusal = match self.follow_or_shorten(folder, reference, Kind::Image) {
            Ok(path) => return Ok(path),
            Err(refusal) => refusal,
        };
        // A file that exists but is refused must be reported, not replaced by another of the same
        // name.
        let is_stale = matches!(refusal, Refusal::Missing | Refusal::Network) || Path::new(reference).is_absolute();
        if !is_stale {
            return Err(explain(reference, refusal, Kind::Image));
        }
        let candidates = self.candidates(reference);
        self.log().searched.push(reference.to_owned());
        self.log().consulted.extend(candidates.iter().cloned());
        match candidates.first() {
            None => Err(explain(reference, refusal, Kind::Image)),
            Some(first) if search::are_copies(&candidates) => {
                self.log().found.push(first.clone());
                Ok(first.clone())
            }
            Some(_) => Err(Error::new(ErrorKind::Reference, search::describe_ambiguity(reference, &candidates))
                .with_remedy(Remedy::Use(Setting::AssetRoot))),
        }
    }

    /// Tries `reference` as written, and then with leading folders dropped, down to the bare file
    /// name.
    fn follow_or_shorten(&self, folder: &Path, reference: &str, kind: Kind) -> std::result::Result<PathBuf, Refusal> {
        let mut refusal = match self.follow(folder, reference, kind) {
            Ok(path) => return Ok(path),
            Err(refusal) => refusal,
        };
        let mut attempts = Vec::new();
        for ending in search::endings(reference) {
            attempts.extend([(folder, ending), (self.folder(), ending)]);
        }
        attempts.push((self.folder(), reference));
        attempts.dedup();
        for (base, path) in attempts.into_iter().filter(|&attempt| attempt != (folder, reference)) {
            match self.follow(base, path, kind) {
                Ok(path) => return Ok(path),
                Err(other) if refusal == Refusal::Missing => refusal = other,
                Err(_) => {}
            }
        }
        Err(refusal)
    }

    /// The file at `reference`, relative to `folder`, in any letter case.
    fn follow(&self, folder: &Path, reference: &str, kind: Kind) -> std::result::Result<PathBuf, Refusal> {
        let path = reference.replace('\\', "/");
        let path = path.strip_prefix("file://").filter(|local| local.starts_with('/')).unwrap_or(&path);
        if path.contains("://") || path.starts_with("//") {
            return Err(Refusal::Network);
        }
        let exact = folder.join(path);
        let spelled =
            if exact.exists() { Some(exact.clone()) } else { self.roots.folders.find_in_any_case(folder, path) };
        let Some(spelled) = spelled.filter(|spelled| spelled.is_file()) else {
            self.log().consulted.push(exact);
            return Err(Refusal::Missing);
        };
        let admitted = self.admit(&spelled, kind);
        if matches!(admitted, Ok(_) | Err(Refusal::NotAnImage)) {
            self.log().consulted.push(spelled);
        }
        self.log().found.extend(admitted.iter().cloned());
        admitted
    }

    /// Resolves the links in `file`, and checks that a reference of this kind may reach it.
    fn admit(&self, file: &Path, kind: Kind) -> std::result::Result<PathBuf, Refusal> {
        let resolved = file.canonicalize().map_err(|_| Refusal::Missing)?;
        self.bounds().admit(&resolved, kind)?;
        // A file that cannot be opened passes here, so that loading it reports the system's reason.
        if kind == Kind::Image && is_image_file(&resolved).is_ok_and(|is_image| !is_image) {
            return Err(Refusal::NotAnImage);
        }
        Ok(resolved)
    }
}

fn explain(reference: &str, refusal: Refusal, kind: Kind) -> Error {
    let (cause, asset_root_helps) = match refusal {
        Refusal::Network => ("is a network address, and none is ever fetched", false),
        Refusal::Missing => ("was not found", kind == Kind::Image),
        Refusal::OutOfBounds => ("lies outside the input's folder", true),
        Refusal::Hidden => ("is a hidden file or lies in a hidden folder", true),
        Refusal::NotAnImage => ("is not an image file", false),
    };
    let error = Error::new(ErrorKind::Reference, format!("'{}' {cause}", path_excerpt(reference)));
    if asset_root_helps { error.with_remedy(Remedy::Use(Setting::AssetRoot)) } else { error }
}

/// Whether the file at `path` holds an image, whatever its name.
pub fn is_image_file(path: &Path) -> std::io::Result<bool> {
    use std::io::Read;
    let mut head = Vec::with_capacity(mesh_image::SIGNATURE_SIZE);
    std::fs::File::open(path)?.take(mesh_image::SIGNATURE_SIZE as u64).read_to_end(&mut head)?;
    Ok(mesh_image::is_image(&head))
}
