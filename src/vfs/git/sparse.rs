//! A sparse checkout, made whole: what git has left out of the working tree is read from the index.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rustc_hash::FxHashSet;

use super::{GitSnapshot, origin};
use crate::vfs::{Disk, Entry, FileSystem};

struct Sparse {
    index: GitSnapshot,
    /// The files that are left out, and every directory above them in the repository.
    incomplete: FxHashSet<PathBuf>,
}

/// The files on disk, with those that a sparse checkout around `directory` leaves out.
pub fn working_tree(directory: &Path) -> io::Result<Arc<dyn FileSystem>> {
    let Some(top) = origin::top_above(directory).filter(|top| may_be_sparse(top)) else { return Ok(Arc::new(Disk)) };
    let index = GitSnapshot::index(top)?;
    let absent: Vec<_> = index.repository.skipped()?.into_iter().filter(|file| Disk.entry(file).is_err()).collect();
    let incomplete = absent.iter().flat_map(|file| file.ancestors().take_while(|above| above.starts_with(top)));
    Ok(Arc::new(Sparse { incomplete: incomplete.map(Path::to_owned).collect(), index }))
}

/// It starts no program, since nearly every run asks.
fn may_be_sparse(top: &Path) -> bool {
    let pointer = fs::read_to_string(top.join(".git")).unwrap_or_default();
    let git_directory = top.join(pointer.strip_prefix("gitdir:").map_or(".git", str::trim));
    git_directory.join("info/sparse-checkout").exists()
}

impl Sparse {
    fn holder_of(&self, path: &Path) -> &dyn FileSystem {
        if self.incomplete.contains(path) { &self.index } else { &Disk }
    }
}

impl FileSystem for Sparse {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.holder_of(path).entry(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.holder_of(path).read(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        if !self.incomplete.contains(path) {
            return Disk.list(path);
        }
        let mut names = self.index.list(path)?;
        names.retain(|name| self.incomplete.contains(&path.join(name)));
        names.extend(Disk.list(path).unwrap_or_default());
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    fn ignored(&self, directory: &Path) -> Vec<PathBuf> {
        Disk.ignored(directory)
    }

    fn is_stream(&self, path: &Path) -> bool {
        Disk.is_stream(path)
    }

    fn is_on_disk(&self, path: &Path) -> bool {
        !self.incomplete.contains(path)
    }

    fn export(&self, path: &Path, scratch: &Path) -> io::Result<PathBuf> {
        self.holder_of(path).export(path, &scratch.join("index"))
    }
}
