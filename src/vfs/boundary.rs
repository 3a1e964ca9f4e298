//! What a run may read. Whoever opens a pull request can name any path in a file, so the files decide nothing here.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::{fmt, io};

use rustc_hash::FxHashSet;

use super::{Disk, Entry, FileSystem, origin, resolve};
use crate::base::memo::Once;
use crate::base::paths;

/// The places that this run has been allowed to read.
#[derive(Default)]
pub struct Boundary {
    admitted: RwLock<Admitted>,
    /// What git tracks in each of the `sources`, with the directories that hold it.
    tracked: Once<PathBuf, Arc<FxHashSet<PathBuf>>>,
}

#[derive(Default)]
struct Admitted {
    /// Without a repository there is no pull request, and nothing says where the user's files end.
    has_repository: bool,
    /// Each with all that is in it.
    whole: FxHashSet<PathBuf>,
    sources: FxHashSet<PathBuf>,
}

/// Why a path is not read.
#[derive(Debug)]
pub enum Private {
    GitDirectory,
    Outside,
    Untracked,
}

pub fn is_git_directory(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

impl Boundary {
    fn change(&self) -> RwLockWriteGuard<'_, Admitted> {
        self.admitted.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Admits the repository that holds `path`, if there is one. A submodule is a part of the one around it.
    pub fn admit_repository_of(&self, path: &Path) {
        let tops = std::iter::successors(origin::top_above(path), |top| {
            if top.join(".git").is_file() { top.parent().and_then(origin::top_above) } else { None }
        });
        for top in tops {
            let mut admitted = self.change();
            admitted.has_repository = true;
            admitted.whole.insert(top.to_owned());
        }
    }

    /// A search that began outside any repository has come to one.
    pub fn notice_repository(&self, top: &Path) {
        if !self.has_repository() {
            self.admit_repository_of(top);
        }
    }

    pub fn has_repository(&self) -> bool {
        self.admitted.read().unwrap_or_else(PoisonError::into_inner).has_repository
    }

    /// Admits an absolute path that a flag names, or that this run has fetched, and gives its real place.
    /// A link in a repository may be a pull request's, so where such a one leads is not admitted.
    pub fn admit(&self, path: &Path) -> PathBuf {
        let link_in_repository = std::cell::OnceCell::new();
        let entry_at = |path: &Path| match Disk.entry(path) {
            Ok(Entry::Symlink(_)) if path.parent().and_then(origin::top_above).is_some() => {
                link_in_repository.get_or_init(|| path.parent().unwrap_or(path).to_owned());
                Err(io::ErrorKind::PermissionDenied.into())
            }
            entry => entry.or(Ok(Entry::File(0))),
        };
        let Ok((real, _)) = resolve(entry_at, Path::new(""), path) else {
            return link_in_repository.into_inner().unwrap_or_default();
        };
        let inside = origin::top_above(&real).and_then(|top| real.strip_prefix(top).ok());
        if !inside.is_some_and(|inside| inside.iter().any(is_git_directory)) {
            self.change().whole.insert(real.clone());
        }
        real
    }

    /// Admits what git tracks at `path`, which holds no links.
    pub fn admit_tracked(&self, path: &Path) {
        self.change().sources.insert(path.to_owned());
    }

    /// `path` holds no links.
    pub fn judge(&self, path: &Path) -> Result<(), Private> {
        let admitted = self.admitted.read().unwrap_or_else(PoisonError::into_inner);
        // A run mostly has one repository, and hashing each directory above a path is slow.
        if admitted.whole.iter().take(4).any(|top| paths::is_plainly_in(path, top)) {
            return Ok(());
        }
        let mut source = None;
        for above in path.ancestors() {
            if admitted.whole.contains(above) {
                return Ok(());
            } else if above.file_name().is_some_and(is_git_directory) {
                return Err(Private::GitDirectory);
            } else if admitted.sources.contains(above) {
                source = Some(above);
            }
        }
        if !admitted.has_repository {
            return Ok(());
        }
        drop(admitted);
        let source = source.ok_or(Private::Outside)?;
        let tracked = self.tracked.get_or_make(source.to_owned(), || {
            let files = origin::tracked_at(source);
            Arc::new(files.iter().flat_map(|file| file.ancestors()).map(Path::to_owned).collect())
        });
        if tracked.contains(path) { Ok(()) } else { Err(Private::Untracked) }
    }
}

impl Private {
    pub fn in_error(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    pub fn hint(&self) -> &'static str {
        match self {
            Self::GitDirectory => "it may hold credentials, so only `render build` reads it",
            Self::Outside => "move it in, name it with a flag, or list its git checkout under `sources` in render.yaml",
            Self::Untracked => "run `git add` for it there; a source outside the repository must be a git checkout",
        }
    }
}

impl fmt::Display for Private {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitDirectory => "it is in a .git directory",
            Self::Outside => "it lies outside the repository",
            Self::Untracked => "it lies outside the repository, and git does not track it",
        })
    }
}

impl std::error::Error for Private {}

impl From<Private> for io::Error {
    fn from(private: Private) -> Self {
        Self::new(io::ErrorKind::PermissionDenied, private)
    }
}
