//! Temporary files. They are for their owner alone, and an interrupt removes them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::{fs, io};

/// What an interrupt has to clean up.
struct Leftovers {
    paths: BTreeSet<PathBuf>,
    /// Programs in a process group of their own, which a terminal's interrupt does not reach.
    groups: BTreeSet<u32>,
}

const PREFIX: &str = ".render-";

static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { paths: BTreeSet::new(), groups: BTreeSet::new() });
/// Read while work must not be cut short, and written by the interrupt.
static GATE: RwLock<()> = RwLock::new(());

/// A run that makes nothing temporary never pays for the handler.
fn leftovers() -> MutexGuard<'static, Leftovers> {
    #[cfg(unix)]
    {
        static HANDLER: std::sync::Once = std::sync::Once::new();
        HANDLER.call_once(handle_interrupts);
    }
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn handle_interrupts() {
    use rustix::process::{Pid, Signal, kill_process_group};
    use signal_hook::consts::{SIGINT, SIGTERM};

    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // Both locks are held to the end, so that nothing new is made.
        let _gate = GATE.write();
        let leftovers = leftovers();
        for group in leftovers.groups.iter().filter_map(|&id| Pid::from_raw(id.cast_signed())) {
            _ = kill_process_group(group, Signal::KILL);
        }
        // Another thread or program may still be writing there, and makes a try fail.
        for path in &leftovers.paths {
            _ = (0..10).find(|_| remove(path).is_ok());
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    });
}

pub(super) fn remove(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

/// An interrupt waits until `work` is done.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _gate = GATE.read();
    work()
}

/// An interrupt during `wait` ends the process group `id` too.
pub fn with_process_group<T>(id: u32, wait: impl FnOnce() -> T) -> T {
    leftovers().groups.insert(id);
    let result = wait();
    leftovers().groups.remove(&id);
    result
}

/// A file or directory that is removed when this is dropped, unless it has been renamed.
pub struct Temporary(PathBuf);

impl Temporary {
    /// `create` is given a new hidden name in `parent`, and must fail if that is taken.
    pub fn make_in<T>(parent: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        let mut leftovers = leftovers();
        let made = tempfile::Builder::new().prefix(PREFIX).suffix(".tmp").make_in(parent, create)?;
        let (value, path) = made.keep()?;
        leftovers.paths.insert(path.clone());
        Ok((Self(path), value))
    }

    /// Its path holds no links.
    pub fn directory_in(parent: &Path) -> io::Result<Self> {
        Ok(Self::make_in(&fs::canonicalize(parent)?, |path| private_directory().create(path))?.0)
    }

    /// In the system's place for temporary files.
    pub fn directory() -> io::Result<Self> {
        Self::directory_in(&std::env::temp_dir())
    }

    pub(super) fn may_be_named(name: &std::ffi::OsStr) -> bool {
        name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = remove(&self.0);
        leftovers().paths.remove(&self.0);
    }
}

pub(super) fn private_directory() -> fs::DirBuilder {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}
