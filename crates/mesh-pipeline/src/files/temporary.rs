//! Files that are not yet outputs, and that do not outlive the run.
//!
//! On Linux they have no name at all, so that not even `kill -9` leaves one. Those that need a name are removed on
//! Ctrl-C.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock, RwLockReadGuard};

static NAMED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Shared by all work that an interrupt must wait for.
static INTERRUPT: RwLock<()> = RwLock::new(());

fn named() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    NAMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How the names of the temporary files of a process begin.
pub fn prefix(process: u32) -> String {
    format!(".meshtool-{process}-")
}

/// Holds back Ctrl-C until the guard is dropped.
pub fn defer_interrupts() -> RwLockReadGuard<'static, ()> {
    watch_for_interrupts();
    INTERRUPT.read().unwrap_or_else(PoisonError::into_inner)
}

fn watch_for_interrupts() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        on_interrupt(|die| {
            let _no_commits = INTERRUPT.write();
            let named = named();
            for path in named.iter() {
                drop(fs::remove_file(path));
            }
            die();
        });
    });
}

/// Has `tidy` called on a thread of its own, with a function that ends the process as the interrupt would have.
#[cfg(unix)]
fn on_interrupt(tidy: fn(&dyn Fn())) {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // Dying of the signal, rather than exiting, also stops a shell's loop.
        tidy(&|| drop(signal_hook::low_level::emulate_default_handler(signal)));
    });
}

#[cfg(windows)]
fn on_interrupt(tidy: fn(&dyn Fn())) {
    const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();
    drop(ctrlc::set_handler(move || tidy(&|| std::process::exit(STATUS_CONTROL_C_EXIT))));
}

pub struct Temporary {
    folder: PathBuf,
    state: State,
}

enum State {
    Nameless(File),
    Named(PathBuf),
    Kept,
}

impl Temporary {
    /// A new file in `folder`, and a handle to write it with.
    pub fn create(folder: PathBuf) -> io::Result<(Self, File)> {
        if let Some(file) = nameless::create(&folder) {
            return Ok((Self { folder, state: State::Nameless(file.try_clone()?) }, file));
        }
        let (file, path) = under_new_name(&folder, |path| File::create_new(path))?;
        Ok((Self { folder, state: State::Named(path) }, file))
    }

    /// Gives it a name, so that it takes no file descriptor.
    pub fn release_descriptor(&mut self) -> io::Result<()> {
        if let State::Nameless(file) = &self.state {
            self.state = State::Named(under_new_name(&self.folder, |path| nameless::link(file, path))?.1);
        }
        Ok(())
    }

    /// The file, from its start.
    pub fn open(&self) -> io::Result<File> {
        match &self.state {
            State::Nameless(file) => file.try_clone().and_then(|mut file| file.rewind().map(|()| file)),
            State::Named(path) => File::open(path),
            State::Kept => unreachable!("keeping it consumes it"),
        }
    }

    /// Makes it the file called `name` in its folder, in one step.
    pub fn keep_as(mut self, name: &std::ffi::OsStr) -> io::Result<()> {
        let destination = self.folder.join(name);
        if matches!(&self.state, State::Nameless(file) if nameless::link(file, &destination).is_ok()) {
            return Ok(());
        }
        // Only a rename can replace a file.
        self.release_descriptor()?;
        if let State::Named(path) = &self.state {
            fs::rename(path, destination)?;
            named().remove(path);
        }
        self.state = State::Kept;
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let State::Named(path) = &self.state {
            drop(fs::remove_file(path));
            named().remove(path);
        }
    }
}

fn under_new_name<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, PathBuf)> {
    watch_for_interrupts();
    // Locked first, so that an interrupt cannot come between making the file and listing it.
    let mut named = named();
    let prefix = prefix(std::process::id());
    let (made, path) = tempfile::Builder::new().prefix(&prefix).suffix(".tmp").make_in(folder, make)?.keep()?;
    named.insert(path.clone());
    Ok((made, path))
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;
    use std::sync::LazyLock;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    /// `None` where the file system has no such files, or they could not be given a name later.
    pub fn create(folder: &Path) -> Option<File> {
        static CAN_LINK: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/fd").is_dir());
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        CAN_LINK.then(|| rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok())?.map(File::from)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_folder: &Path) -> Option<File> {
        None
    }

    pub fn link(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
